"""Around the result: its buttons, and the bars that say when it is out of date or which rows were picked."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from analysis.core.text import Text, joined, msg, number, plural, render, tr
from analysis.data.table import Column, Kind, Table
from analysis.results.result import Result
from gui.widgets.layouts import column, frame, row
from gui.widgets.messages import button, icon_button, label, literal
from gui.widgets.theme import colours, icon

# A refit quicker than this replaces the result before anyone could misread it.
PATIENCE_MS = 200
MOST_VALUES_QUOTED = 8


def _tool(icon_name: str, text: str, purpose: str) -> QToolButton:
    tool = icon_button(icon_name, purpose)
    tool.setText(text)
    tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return tool


def _menu_of(tool: QToolButton, parent: QWidget) -> QMenu:
    """As the button's child, it would be disabled with it, and deaf to keys while still open."""
    menu = QMenu(parent)
    tool.setMenu(menu)
    tool.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return menu


class Tools(QWidget):
    """An analysis's buttons. They sit beside the tabs, where they take no height from the result."""

    save_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.checks_button = _tool("warning", "", tr("Go to the checks"))
        self.outline_button = _tool("outline", tr("Sections"), tr("Go to a section"))
        self.save_button = _tool("add", tr("Save as column"), tr("Save as column"))
        self.note_button = _tool("note", tr("Note"), tr("Note on this analysis"))
        self.options_button = _tool("options", tr("Options"), tr("Show or hide the options"))
        self.outline_menu, self.save_menu = _menu_of(self.outline_button, self), _menu_of(self.save_button, self)
        self.note_button.setCheckable(True)
        self.options_button.setCheckable(True)
        self.options_button.setChecked(True)
        tools = (self.checks_button, self.outline_button, self.save_button, self.note_button, self.options_button)
        row(None, *tools, on=self, spacing=8).setContentsMargins(0, 0, 8, 0)
        self.offer(None)

    def offer(self, result: Result | None) -> None:
        savable = result.savable if result else ()
        self.outline_button.setVisible(result is not None and len(result.main_blocks) < sum(1 for _ in result.blocks()))
        # The checks scroll out of view; this count does not.
        levels = [notice.level for notice in result.notices if notice.level != "info"] if result else []
        sign = icon("problem" if "problem" in levels else "warning")
        # Even the same icon would have the tabs laid out, and all that they hold painted, again.
        if sign.cacheKey() != self.checks_button.icon().cacheKey():
            self.checks_button.setIcon(sign)
        self.checks_button.setText(render(plural("{n} check", "{n} checks", len(levels))))
        self.checks_button.setVisible(bool(levels))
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
        values: list[Text] = [msg("{name}: {value}", name=each.name, value=_quoted(each, rows[0])) for each in shared]
        count = plural("{n} row selected", "{n} rows selected", len(rows))
        self.text.setText(render(joined("  ·  ", [count, *values])))
        self.setVisible(bool(len(rows)))


def _quoted(column: Column, row: int) -> Text:
    """A computed time has ten decimals."""
    value = column.values[row]
    return (
        number(float(f"{value:.7g}"), "exact") if column.kind is Kind.CONTINUOUS and value % 1 > 0 else column.cell(row)
    )
