"""Taking next month's export: what can be reapplied is shown before anything changes."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialogButtonBox, QScrollArea, QWidget

from analysis.core.text import Text, first_few, msg, tr
from analysis.data.checks import new_findings
from analysis.data.checks.finding import Finding
from analysis.data.project import MadeFrom
from analysis.data.readers.settings import Imported, Note
from analysis.data.replace import Replacement, declared_id, names_rows, replace_data
from analysis.data.steps import Join
from gui.manual.dialog import Dialog
from gui.prepare.fields import Pick, form
from gui.prepare.step_dialog import Banner, dialog_buttons
from gui.project.background import INSTANT_CELLS, compute
from gui.project.document import Document
from gui.widgets.layouts import column, em, frame, row
from gui.widgets.messages import button, label

MOST_FINDINGS, MOST_NOTES = 6, 200


class ReplaceDialog(Dialog):
    # The dialog has closed, for the file to be read again without this change.
    undo_requested = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        document: Document,
        data: Imported,
        joins: dict[int, Join],
        name: str,
        made_from: MadeFrom | None = None,
    ) -> None:
        """`name` is the new file's. Where it renews only a joined sheet, `data` are the project's own."""
        super().__init__(parent.window(), tr("Replace the data"), "projects", "Next month's export")
        self._document, self._data, self._joins = document, data, joins
        self._made_from = made_from
        self._replacement: Replacement | None = None
        self._needs_checking = False
        project = document.project
        ids: list[tuple[str, Text]] = [("", msg("All their values")), *((name, name) for name in project.source.names)]
        self.id = Pick(tr("Recognise patients by"), ids, declared_id(project))
        self.problems, self.remarks, report, rows = Banner("warning"), Banner("info"), QWidget(), QWidget()
        why = tr(
            "Your edits and deletions are made again only on the same patient. An id finds those whose values changed."
        )
        column(form(self.id), label(why, "muted", wrap=True), on=rows)
        column(self.problems, self.remarks, *map(self._note_line, data.notes[:MOST_NOTES]), None, on=report)
        scrolled, buttons = QScrollArea(widgetResizable=True), dialog_buttons(self, tr("Replace"))
        scrolled.setWidget(report)
        self.ok = buttons.button(QDialogButtonBox.StandardButton.Ok)
        explanation = tr("“{name}” replaces the data. Every step is reapplied and every analysis refitted.", name=name)
        column(label(explanation, wrap=True), rows, scrolled, buttons, on=self, margin=16, spacing=12)
        rows.setVisible(any(map(names_rows, project.steps)))
        self.resize(em(self, 38), em(self, 24))
        self.id.chosen.connect(self._compare)
        document.data_changed.connect(self.reject)
        self._compare()

    def _note_line(self, note: Note) -> QWidget:
        def undo() -> None:
            self.reject()
            self.undo_requested.emit(note)

        line, words = frame("info"), label(note.message, wrap=True, selectable=True)
        links = [button(msg("Undo this"), undo, "link")] if note.switch else []
        for link in links:
            link.setAutoDefault(False)
        row(words, *links, on=line, margin=8).setStretchFactor(words, 1)
        return line

    def _compare(self) -> None:
        project, sheet, table, id_name = self._document.project, self._document.sheet, self._data.table, self.id.value
        self.ok.setEnabled(False)
        larger = max(table, project.source, key=len)
        title = tr("Reapplying the steps…")

        def work() -> tuple[Replacement, list[Finding]]:
            replacement = replace_data(project, table, id_name, self._joins)
            is_small = len(larger) * len(larger.columns) <= INSTANT_CELLS
            return replacement, new_findings(sheet, replacement.sheet) if is_small else []

        compute(self, larger, "replace", work, lambda found: self._show(*found), title=title)

    def _show(self, replacement: Replacement, findings: list[Finding]) -> None:
        self._replacement, self._needs_checking = replacement, bool(findings)
        titles = first_few((each.title for each in findings), MOST_FINDINGS)
        unchecked = [msg("To check next: {finding:inline}.", finding=title) for title in titles]
        whole = [] if replacement.problems else [msg("Every step can be reapplied.")]
        self.problems.say([*replacement.problems, *unchecked])
        self.remarks.say([*whole, *replacement.remarks])
        self.ok.setEnabled(True)

    def accept(self) -> None:
        super().accept()
        if self._replacement:
            project = replace(self._replacement.project, origin=self._data.origin, settings=self._data.settings)
            project = replace(project, analyses=self._document.project.analyses, notes=self._document.project.notes)
            project = replace(project, made_from=self._made_from or project.made_from)
            self._document.change(tr("Replace the data"), project, self._replacement.sheet)
            if self._needs_checking:
                self._document.needs_checking.emit()
