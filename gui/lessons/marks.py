"""A class's marks, and the answers of the student who is chosen among them."""

from pathlib import Path

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from analysis.core.text import current_language, joined, msg, plural, render, tr
from analysis.lessons.catalogue import bundled_name
from analysis.lessons.mark_tables import answers_table, marks_table
from analysis.lessons.marking import Marks
from gui.manual.dialog import Dialog
from gui.results.table_output import save_as_workbook
from gui.results.table_view import ResultTableView
from gui.widgets.layouts import Part, column, em, frame, row
from gui.widgets.messages import button, label


class MarksWindow(Dialog):
    hand_in_requested = Signal(Path)

    def __init__(self, parent: QWidget, marks: Marks) -> None:
        super().__init__(parent, tr("Marks"), "teaching", "Mark a class")
        self._marks, self._chosen, self._table = marks, marks.scripts[0], marks_table(marks)
        self.marks, self.answers = ResultTableView(), ResultTableView()
        self.marks.show_table(self._table)
        self.marks.selectionModel().currentRowChanged.connect(self._choose)
        self._student = label(role="heading", wrap=True)
        self._open = button(tr("Open this hand-in"), lambda: self.hand_in_requested.emit(self._chosen.path))
        marked = sum(bool(script.questions) for script in marks.scripts)
        count = plural(
            "{n} hand-in marked, of {total}.", "{n} hand-ins marked, of {total}.", marked, total=len(marks.scripts)
        )
        source = marks.lesson.title if bundled_name(marks.lesson_path) else str(marks.lesson_path)
        heading = row(self._student, self._open)
        heading.setStretch(0, 1)
        above = _scrolling(
            label(marks.lesson.title, "title", wrap=True),
            label(joined(" ", (count, msg("The right answers come from “{path}”.", path=source))), "muted", wrap=True),
            self.marks,
            label(render(self._table.notes[0]), "muted", wrap=True),
        )
        save = button(tr("Save as an Excel workbook…"), self._save, "primary")
        last = row(None, save, button(tr("Close"), self.close), margin=10)
        whole = column(above, frame("rule"), _scrolling(heading, self.answers), last, on=self, spacing=0)
        whole.setStretch(0, 3)
        whole.setStretch(2, 2)
        room = self.screen().availableSize()
        self.resize(min(em(self, 64), room.width()), min(em(self, 40), room.height() - em(self, 2)))
        self._show_answers()

    def _choose(self, index: QModelIndex) -> None:
        if 0 <= index.row() < len(self._marks.scripts):
            self._chosen = self._marks.scripts[index.row()]
            self._show_answers()

    def _show_answers(self) -> None:
        self._student.setText(self._chosen.student or self._chosen.path.name)
        self._open.setEnabled(bool(self._chosen.student))
        self.answers.show_table(answers_table(self._marks, self._chosen))
        self.answers.setVisible(bool(self._chosen.questions))

    def _save(self) -> None:
        save_as_workbook(self, self._table, current_language())


def _scrolling(*parts: Part) -> QScrollArea:
    page, scroll = frame("paper"), QScrollArea(widgetResizable=True)
    column(*parts, None, on=page, margin=14, spacing=8)
    scroll.setWidget(page)
    return scroll
