"""The dialog that joins a folder of recordings to a table of diagnoses, and shows what matches."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from analysis.core.errors import Refusal
from analysis.core.text import Text, joined, render, tr
from analysis.data.recording_names import Names, Reading
from analysis.data.recordings import Folder, read_folder
from analysis.data.recordings_table import Assembly, Choices, assemble, force_names, likely_diagnoses, name_parts
from analysis.data.table import Table
from gui.builder.inputs import Chooser
from gui.curves.name_parts import NameParts
from gui.importing import file_filter, import_file
from gui.manual.dialog import Dialog
from gui.prepare.step_dialog import dialog_buttons
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import button, label
from gui.widgets.open_dialog import Mode, ask_what_to_open

_READING, _ASSEMBLING = "read recordings", "assemble recordings"
# It gets the long table, the options with which an analysis of curves reads it, and the folder's name.
Opened = Callable[[Table, dict[str, Any], str], object]


class FolderDialog(Dialog):
    def __init__(self, parent: QWidget, done: Opened) -> None:
        super().__init__(parent, tr("Open a folder of recordings"), "force-curves", "Bring the curves in")
        self._done, self._runner = done, runner_of(parent)
        self._location: Path | None = None
        self._folder: Folder | None = None
        self._diagnoses: Table | None = None
        self._choices = Choices()
        self._assembly: Assembly | None = None
        self.folder_name, self.diagnoses_name = QLineEdit(readOnly=True), QLineEdit(readOnly=True)
        self.diagnoses_name.setPlaceholderText(tr("Optional: one row for each patient"))
        self.force, self.key = Chooser(tr("Column of the force")), Chooser(tr("Column of the ids"))
        self.parts = NameParts()
        self.summary = label(role="strong", wrap=True)
        self.problems = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.problems.setAccessibleName(tr("Problems"))
        self._buttons = dialog_buttons(self, tr("Open"))
        self.open_button = self._buttons.button(QDialogButtonBox.StandardButton.Ok)
        self._lay_out()
        self.force.chosen.connect(lambda name: self._change(force=name))
        self.key.chosen.connect(lambda name: self._change(key=name))
        self.parts.changed.connect(lambda reading: self._change(reading=reading))
        self.finished.connect(self._close)
        self._show_state("")

    def _lay_out(self) -> None:
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, field, verb, ask in (
            (tr("Recordings"), self.folder_name, tr("Choose the folder…"), self._ask_for_folder),
            (tr("Diagnoses"), self.diagnoses_name, tr("Choose the table…"), self._ask_for_diagnoses),
        ):
            field.setAccessibleName(title)
            field.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.form.addRow(title, row(field, button(verb, ask)))
        for chooser in (self.key, self.force):
            self.form.addRow(chooser.accessibleName(), chooser)
        self.form.addRow(tr("Parts of the names"), self.parts)
        advice = tr(
            "Each file holds one recording, with its times and forces, and is named after the patient: P012.csv, or "
            "P012_L_V1_2.csv with a hand, a visit and a squeeze’s number."
        )
        parts = label(advice, "muted", wrap=True), self.form, self.summary, self.problems, None, self._buttons
        column(*parts, on=self, margin=16, spacing=12)
        self.resize(em(self, 46), em(self, 26))

    def _ask_for_folder(self) -> None:
        ask_what_to_open(self, self.windowTitle(), "", self.read_folder, Mode.Directory)

    def _ask_for_diagnoses(self) -> None:
        def read(path: Path) -> None:
            import_file(self, path, lambda imported: self._use_diagnoses(path, imported.table))

        ask_what_to_open(self, tr("Diagnoses"), file_filter(), read, folder=self._location)

    def read_folder(self, location: Path) -> None:
        self._location, self._folder = location, None
        self._choices = Choices(self._choices.diagnoses, self._choices.key)
        self.folder_name.setText(location.name)
        self._runner.cancel(_ASSEMBLING)
        self._show_state(reading := tr("Reading the recordings…"))
        self._runner.submit(_READING, partial(_read, location), self._use_folder, self._refused, title=reading)

    def _use_folder(self, read: tuple[Folder, tuple[Path, Table] | None]) -> None:
        self._folder, diagnoses = read
        if diagnoses and self._diagnoses is None:
            self._use_diagnoses(*diagnoses)
        else:
            self._change()

    def _use_diagnoses(self, path: Path, table: Table) -> None:
        self._diagnoses = table
        self.diagnoses_name.setText(path.name)
        self._change(diagnoses=path, key="")

    def _change(self, **changes: Any) -> None:
        self._choices = replace(self._choices, **changes)
        if self._folder:
            self.open_button.setEnabled(False)
            work = partial(_assembled, self._folder, self._diagnoses, self._choices)
            self._runner.submit(_ASSEMBLING, work, self._assembled, self._refused, title="")

    def _assembled(self, outcome: tuple[Names, Reading, Assembly | Refusal]) -> None:
        names, reading, assembly = outcome
        self.parts.show_reading(names, reading)
        if isinstance(assembly, Refusal):
            self._show_state(assembly.message, has_names=True)
            return
        self._show_state(joined(" · ", assembly.summary), assembly, has_names=True)
        if isinstance(self.focusWidget(), QPushButton) and self._diagnoses is not None:
            self.open_button.setFocus()

    def _refused(self, refusal: Refusal) -> None:
        self._show_state(refusal.message)

    def _show_state(self, summary: Text, assembly: Assembly | None = None, has_names: bool = False) -> None:
        self._assembly = assembly
        choices = assembly.choices if assembly else self._choices
        forces = force_names(self._folder) if self._folder else []
        keys = self._diagnoses.names if self._diagnoses else []
        for chooser, names, current in ((self.force, forces, choices.force), (self.key, keys, choices.key)):
            chooser.offer(zip(names, names, strict=True), current)
            self.form.setRowVisible(chooser, len(names) > 1)
        self.form.setRowVisible(self.parts, has_names)
        self.summary.setText(render(summary))
        self.problems.setPlainText("\n".join(map(render, assembly.problems)) if assembly else "")
        self.problems.setVisible(bool(assembly and assembly.problems))
        self.open_button.setEnabled(assembly is not None)

    def accept(self) -> None:
        if assembly := self._assembly:
            super().accept()
            self._done(assembly.table, assembly.roles, self.folder_name.text())

    def _close(self) -> None:
        for slot in (_READING, _ASSEMBLING):
            self._runner.cancel(slot)


def _assembled(folder: Folder, diagnoses: Table | None, choices: Choices) -> tuple[Names, Reading, Assembly | Refusal]:
    """The parts of the names come even with a refusal, since another reading may be its remedy."""
    names, reading = name_parts(folder, diagnoses, choices)
    try:
        return names, reading, assemble(folder, diagnoses, replace(choices, reading=reading))
    except Refusal as refusal:
        return names, reading, refusal


def _read(location: Path) -> tuple[Folder, tuple[Path, Table] | None]:
    """The folder, and the table of diagnoses where it holds an obvious one that opens without a question."""
    folder = read_folder(location)
    return folder, likely_diagnoses(folder)
