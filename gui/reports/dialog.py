"""The dialog that chooses what a report holds, and shows its progress."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QWidget,
)

from analysis.core.errors import Refusal
from analysis.core.progress import stage
from analysis.core.text import LANGUAGES, current_language, plural, render, tr
from analysis.data.project import Analysis
from analysis.reports.project_results import ProjectResults
from analysis.results.result import Result
from gui.manual import offer_help
from gui.project.document import Document
from gui.project.names import full_name
from gui.reports.export import FORMATS, export_report
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, em
from gui.widgets.messages import label
from gui.widgets.save_dialog import ask_where_to_save

Outcome = Result | Refusal
Role = QDialogButtonBox.ButtonRole


class ExportDialog(QDialog):
    exported = Signal(Path)

    def __init__(
        self, window: QWidget, document: Document, known: Callable[[Analysis], Outcome | None] = lambda _: None
    ) -> None:
        """`known` gives the outcomes that the window already has, which need not be computed again."""
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Export a report"))
        offer_help(self, "reports", "Export a report")
        self._document, self._known, self._runner = document, known, runner_of(window)
        self._offered = document.project.analyses
        self._written: Path | None = None
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._show_progress)
        self.choices = self._make_choices()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Progress"))
        self.status = label(wrap=True)
        column(self.choices, self.status, self.progress, self._make_buttons(), on=self, margin=16, spacing=10)
        self.setMinimumWidth(em(self, 34))
        self.analyses.itemChanged.connect(self._show_ready)
        self._runner.abandoned.connect(self._abandoned)
        self._show_ready()

    def _make_choices(self) -> QWidget:
        self.analyses = QListWidget()
        self.analyses.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Otherwise the rows are placed without the theme's padding, and overlap.
        self.analyses.ensurePolished()
        for analysis in self._offered:
            QListWidgetItem(full_name(analysis), self.analyses).setCheckState(Qt.CheckState.Checked)
        self.title = QLineEdit(placeholderText=tr("Statistical report"))
        self.format, self.language = QComboBox(), QComboBox()
        for suffix, description in FORMATS.items():
            self.format.addItem(f"{render(description)} ({suffix})", suffix)
        for code, name in LANGUAGES.items():
            self.language.addItem(name, code)
        self.language.setCurrentIndex(self.language.findData(current_language()))
        self.personal = QCheckBox(tr("Include patient ids and per-row tables"))
        choices = QWidget()
        form = QFormLayout(choices)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(tr("Analyses"), self.analyses)
        form.addRow(tr("Title"), self.title)
        form.addRow(tr("Format"), self.format)
        form.addRow(tr("Language"), self.language)
        form.addRow("", self.personal)
        return choices

    def _make_buttons(self) -> QDialogButtonBox:
        buttons = QDialogButtonBox()
        self.open_button = buttons.addButton(tr("Open the report"), Role.ActionRole)
        self.open_button.clicked.connect(self._open_report)
        self.export_button = buttons.addButton(tr("Export…"), Role.AcceptRole)
        self.close_button = buttons.addButton("", Role.RejectRole)
        buttons.accepted.connect(self._ask_where)
        buttons.rejected.connect(self.reject)
        return buttons

    def _chosen(self) -> list[Analysis]:
        ticks = (self.analyses.item(row).checkState() for row in range(self.analyses.count()))
        return [analysis for analysis, tick in zip(self._offered, ticks, strict=True) if tick == Qt.CheckState.Checked]

    def _show_ready(self) -> None:
        self._show_state("" if self._offered else tr("This project has no analysis yet."))

    def _show_state(self, status: str, *, busy: bool = False) -> None:
        self.status.setText(status)
        self.status.setVisible(bool(status))
        self.progress.setVisible(busy)
        self.choices.setEnabled(not busy)
        self.export_button.setEnabled(not busy and bool(self._chosen()))
        self.open_button.setVisible(self._written is not None and not busy)
        (self.open_button if self._written else self.export_button).setDefault(True)
        self.close_button.setText(tr("Cancel") if busy or self._written is None else tr("Close"))
        (self._poll.start if busy else self._poll.stop)()

    def _ask_where(self) -> None:
        suffix, project = self.format.currentData(), self._document.path
        name = self.title.text() or (project.stem if project else self.title.placeholderText())
        formats = {suffix: render(FORMATS[suffix])}
        ask_where_to_save(self, self.windowTitle(), name, formats, self.export_to, project.parent if project else None)

    def export_to(self, path: Path) -> None:
        project = self._document.project
        results = ProjectResults(self._offered, self._document.analysed, self._known, project.steps, project.colours)
        chosen, notes = self._chosen(), self._document.project.notes
        language, title, personal = self.language.currentData(), self.title.text().strip(), self.personal.isChecked()

        def work() -> int:
            analyses = []
            for position, analysis in enumerate(chosen):
                with stage(position / len(chosen) / 2, (position + 1) / len(chosen) / 2):
                    analyses.append(results.reported(analysis))
            with stage(0.5, 1.0):
                export_report(path, analyses, language, title=title, notes=notes, personal=personal)
            return sum(isinstance(each.result, Refusal) for each in analyses)

        self._written = None
        self.progress.reset()
        self._runner.submit(self, work, partial(self._succeeded, path), self._failed, title="", vital=True)
        self._show_state(tr("Writing the report…"), busy=True)

    def _show_progress(self) -> None:
        for job in self._runner.jobs:
            if job.slot is self:
                self.progress.setValue(round(100 * (job.fraction or 0)))

    def _succeeded(self, path: Path, refused: int) -> None:
        self._written = path
        warning = plural(
            "{n} analysis could not be run; the report says why.",
            "{n} analyses could not be run; the report says why.",
            refused,
        )
        self._show_state(tr("“{name}” is ready.", name=path.name) + (f" {render(warning)}" if refused else ""))
        self.open_button.setFocus()
        self.exported.emit(path)

    def _failed(self, refusal: Refusal) -> None:
        self._show_state(render(refusal.message))

    def _abandoned(self, slot: Hashable) -> None:
        if slot is self:
            self._show_ready()

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written)))
        self.accept()

    def done(self, result: int) -> None:
        self._runner.cancel(self)
        super().done(result)
