"""The list of analyses and the project's notes. In a narrow window, it gives way to a strip of numbers."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.core.text import tr
from gui.project.document import Document
from gui.shell.analysis_list import AnalysisList
from gui.widgets import preferences
from gui.widgets.buttons import PushButton
from gui.widgets.layouts import Fold, column, em, row
from gui.widgets.messages import icon_button, tooltip
from gui.widgets.note_edit import NoteEdit

# A window narrower than this has no room for the list, the options and a table side by side.
ROOMY_EM = 92
UNBOUNDED = 2**24 - 1


class Sidebar(QWidget):
    reshaped = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.is_slim = False
        self._document = document
        self.new_button = PushButton(tr("New analysis"))
        self.new_button.setProperty("role", "primary")
        self.new_button.setAccessibleName(tr("New analysis"))
        self.analyses = AnalysisList(document)
        self.analyses.room_needed.connect(self.toggle)
        self.notes = NoteEdit(tr("Project notes"), tr("Your notes on the whole project."), 9)
        self.notes.edited.connect(document.set_notes)
        self.notes_fold = Fold(tr("Project notes"), self.notes, folded=not document.project.notes)
        self.toggle_button = icon_button("sidebar", tr("Show or hide the list of analyses"), self.toggle)
        self.notes_button = icon_button("note", tr("Project notes"), self._open_notes)
        self.notes_button.hide()
        buttons = (row(each, None) for each in (self.notes_button, self.toggle_button))
        self._column = column(self.new_button, self.analyses, self.notes_fold, *buttons, on=self, margin=8, spacing=8)
        self._column.setStretch(1, 1)

    @property
    def liked_width(self) -> int:
        return em(self, 2.2) + 12 if self.is_slim else min(em(self, 12), 220)

    def toggle(self) -> None:
        """The user's choice holds from then on, whatever the window's width."""
        preferences.store().setValue("sidebar", "full" if self.is_slim else "slim")
        self.follow_width()

    def _open_notes(self) -> None:
        self.toggle()
        self.notes_fold.heading.setChecked(True)
        self.notes.setFocus()

    def follow_width(self) -> None:
        is_cramped = bool(self._document.project.analyses) and self.window().width() < em(self, ROOMY_EM)
        slim = {"slim": True, "full": False}.get(preferences.get("sidebar"), is_cramped)
        if slim == self.is_slim:
            return
        self.is_slim = slim
        self.analyses.show_numbers_only(slim)
        self.notes_fold.setHidden(slim)
        self.notes_button.setVisible(slim)
        self.new_button.setText("+" if slim else tr("New analysis"))
        self.new_button.setToolTip(tooltip(tr("New analysis") if slim else ""))
        self.new_button.setStyleSheet("QPushButton { padding: 4px 0; }" if slim else "")
        self._column.setContentsMargins(*[6 if slim else 8, 8] * 2)
        self.setMinimumWidth(self.liked_width if slim else 0)
        self.setMaximumWidth(self.liked_width if slim else UNBOUNDED)
        self.reshaped.emit()
