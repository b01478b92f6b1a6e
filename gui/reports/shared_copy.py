"""Saving a de-identified copy of the project: what becomes of each variable is shown first."""

from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, first_few, msg, tr
from analysis.data.deidentifying import SharingPlan
from analysis.data.names import likely_id
from analysis.data.project_file import SUFFIX, save
from analysis.reports.shared_copy import copy_plan, shared_copy
from gui.manual.dialog import Dialog
from gui.prepare.fields import Pick, form
from gui.prepare.step_dialog import Banner, dialog_buttons
from gui.project.document import Document
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, em
from gui.widgets.messages import announce, label, show_refusal
from gui.widgets.save_dialog import ask_where_to_save

MOST_NAMED = 12


class SharedCopyDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent.window(), tr("Save a de-identified copy"), "privacy", "A de-identified copy")
        self._window, self._document, table = parent.window(), document, document.table
        ids: list[tuple[str, Text]] = [
            ("", msg("None: each row is a patient")),
            *((name, name) for name in table.names),
        ]
        self.id = Pick(tr("Patient id"), ids, table.id or likely_id(table.names))
        self.changes = Banner("info")
        limit = tr(
            "Your own project does not change. A rare diagnosis or a great age can still single out a patient: "
            "read the copy before you send it."
        )
        buttons = dialog_buttons(self, tr("Save the copy…"))
        buttons.button(QDialogButtonBox.StandardButton.Ok).setProperty("role", "primary")
        column(
            form(self.id), self.changes, label(limit, "muted", wrap=True), None, buttons, on=self, margin=16, spacing=12
        )
        self.resize(em(self, 38), em(self, 17))
        self.id.chosen.connect(self._show_plan)
        document.data_changed.connect(self.reject)
        self._show_plan()

    def _plan(self) -> SharingPlan:
        return copy_plan(self._document.project, self._document.table, self.id.value)

    def _show_plan(self) -> None:
        plan = self._plan()
        kept = [
            name for name in self._document.table.names if name not in (*plan.removed, *plan.renumbered, *plan.shifted)
        ]
        removed, renumbered, shifted, others = (
            first_few(names, MOST_NAMED) for names in (plan.removed, plan.renumbered, plan.shifted, kept)
        )
        lines = [
            removed and msg("Removed: {names}.", names=removed),
            renumbered and msg("Replaced by random numbers: {names}.", names=renumbered),
            shifted and msg("Shifted by up to a year, alike for all of a patient’s dates: {names}.", names=shifted),
            others and msg("Kept with their present values: {names}.", names=others),
            msg("Deleted rows, former values, the log and the notes are left out."),
        ]
        self.changes.say([line for line in lines if not isinstance(line, list)])

    def accept(self) -> None:
        window, project, sheet, plan = self._window, self._document.project, self._document.sheet, self._plan()
        own = self._document.path
        super().accept()

        def write(path: Path) -> None:
            if own and path.exists() and own.exists() and path.samefile(own):
                show_refusal(window, Refusal(msg("The copy would overwrite your project. Choose another name.")))
                return
            said = msg("De-identified copy saved as “{name}”.", name=path.name)
            runner_of(window).submit(
                ("shared copy", path),
                lambda: save(shared_copy(project, sheet, plan), path),
                lambda _: announce(window, said),
                title=tr("Saving “{name}”…", name=path.name),
                vital=True,
            )

        name = tr("{name} de-identified", name=Path(own or project.origin).stem)
        formats = {SUFFIX: tr("Clinistat project")}
        ask_where_to_save(window, tr("Save a de-identified copy"), name, formats, write, own and own.parent)
