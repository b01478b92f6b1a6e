"""Around the result: its title and note, and the bars that say when it is out of date or which rows were picked."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QToolButton, QWidget

from analysis.data.table import Table
from analysis.results.result import Result
from analysis.text import Text, joined, msg, plural, render, tr
from gui.messages import button, icon_button, label, literal
from gui.note_edit import NoteEdit
from gui.theme import colours
from gui.widgets import column, frame, row

# A refit quicker than this replaces the result before anyone could misread it.
PATIENCE_MS = 200
MOST_VALUES_QUOTED = 8


class Heading(QFrame):
    save_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "masthead")
        self.title = label(role="title", wrap=True)
        self.outline_button = icon_button("outline", tr("Go to a section"))
        self.outline_menu = QMenu(self.outline_button)
        self.outline_button.setMenu(self.outline_menu)
        self.outline_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.options_button = icon_button("options", tr("Show or hide the options"))
        self.options_button.setCheckable(True)
        self.options_button.setChecked(True)
        self.note = NoteEdit(tr("Note on this analysis"), tr("Your note on this analysis. It goes in the report."), 3)
        self.note_button = icon_button("note", tr("Note on this analysis"))
        self.note_button.setCheckable(True)
        self.save_button = QPushButton(tr("Save as column"))
        self.save_button.setProperty("role", "menu")
        self.save_menu = QMenu(self.save_button)
        self.save_button.setMenu(self.save_menu)
        line = row(self.options_button, self.title, self.outline_button, self.note_button, self.save_button)
        line.setStretchFactor(self.title, 1)
        column(line, self.note, on=self).setContentsMargins(12, 7, 12, 7)
        self.note.hide()
        self.offer(None)
        self.note_button.toggled.connect(self.note.setVisible)
        self.note_button.clicked.connect(self._start_writing)

    def _start_writing(self) -> None:
        if self.note.isVisible():
            self.note.setFocus()

    def offer(self, result: Result | None) -> None:
        savable = result.savable if result else ()
        self.outline_button.setVisible(result is not None and len(result.sections) > 1)
        self.save_menu.clear()
        for each in savable:
            self.save_menu.addAction(literal(each.label), partial(self.save_requested.emit, each))
        self.save_button.setVisible(bool(savable))


class Veil(QWidget):
    """Fades a result that no longer matches the data or the options, and says so."""

    retry_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = label(role="strong")
        self.retry = button(tr("Compute"), self.retry_requested.emit, "primary")
        card = frame("warning")
        row(self.text, self.retry, on=card, margin=10, spacing=10)
        column(row(None, card, None), None, on=self, margin=40)
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(self._say_computing)

    def fall_soon(self) -> None:
        if not self.isHidden():
            self._say_computing()
        elif not self._patience.isActive():
            self._patience.start()

    def _say_computing(self) -> None:
        self._fall(tr("Computing…"), retry=False)

    def say_stopped(self) -> None:
        self._fall(tr("Stopped: this result is not up to date."), retry=True)

    def _fall(self, text: str, *, retry: bool) -> None:
        self._patience.stop()
        self.text.setText(text)
        self.retry.setVisible(retry)
        self.show()
        self.raise_()

    def lift(self) -> None:
        self._patience.stop()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        haze = QColor(colours().paper)
        haze.setAlphaF(0.72)
        QPainter(self).fillRect(self.rect(), haze)


class PickedRows(QFrame):
    """Says which rows a click on the result selected in the grid, which is on another tab."""

    grid_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "info")
        self.text = label(wrap=True, selectable=True)
        self.show_button = button(tr("Show in the data"), self.grid_requested.emit)
        line = row(self.text, self.show_button, icon_button("close", tr("Close"), self.hide), on=self, margin=8)
        line.setStretchFactor(self.text, 1)
        line.setAlignment(self.show_button, Qt.AlignmentFlag.AlignVCenter)

    def show_rows(self, table: Table, rows: NDArray[np.intp], names: list[str]) -> None:
        """Quotes the analysis's variables on which those rows agree."""
        columns = [table[name] for name in names if name in table] if len(rows) else []
        shared = [each for each in columns if (each.values[rows] == each.values[rows[0]]).all()][:MOST_VALUES_QUOTED]
        values: list[Text] = [msg("{name}: {value}", name=each.name, value=each.cell(rows[0])) for each in shared]
        count = plural("{n} row selected", "{n} rows selected", len(rows))
        self.text.setText(render(joined("  ·  ", [count, *values])))
        self.setVisible(bool(len(rows)))
