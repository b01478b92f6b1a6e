"""The grid's search field: it marks the cells that match, and goes from one matching row to the next."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from analysis.core.text import plural, render, tr
from analysis.data.browsing import find_cells
from gui.grid.view import GridView
from gui.project.background import compute
from gui.widgets.layouts import em, row
from gui.widgets.messages import icon_button, label, search_field

TYPING_PAUSE_MS = 200


class Search(QWidget):
    def __init__(self, view: GridView) -> None:
        super().__init__()
        self._view, self._model = view, view.source
        self._rows = np.empty(0, np.intp)
        self.field = search_field(tr("Search the data"))
        self.field.setFixedWidth(em(self, 14))
        self.count = label(role="muted")
        self._arrows = (
            icon_button("up", tr("Previous match"), lambda: self._go(-1)),
            icon_button("down", tr("Next match"), lambda: self._go(1)),
        )
        row(self.field, *self._arrows, self.count, on=self, spacing=4)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(lambda: self.search(jump=True))
        self.field.textChanged.connect(lambda: self._pause.start())
        self.field.returnPressed.connect(lambda: self.search(jump=True) if self._pause.isActive() else self._go(1))
        self._show({}, jump=False)

    def search(self, *, jump: bool = False) -> None:
        self._pause.stop()
        table, text = self._model.table, self.field.text().strip()
        self._rows = self._rows[:0]
        if not text:
            self._show({}, jump=False)
            return

        def done(found: dict[int, NDArray[np.bool_]]) -> None:
            if table is self._model.table and text == self.field.text().strip():
                self._show(found, jump=jump)

        compute(self, table, "search", lambda: find_cells(table, text), done, title=tr("Searching…"))

    def _show(self, found: dict[int, NDArray[np.bool_]], *, jump: bool) -> None:
        self._model.found = found
        self._view.viewport().update()
        self._rows = np.flatnonzero(np.logical_or.reduce(list(found.values())))
        searching = bool(self.field.text().strip())
        self.count.setText(render(plural("{n} row found", "{n} rows found", len(self._rows))) if searching else "")
        for arrow in self._arrows:
            arrow.setVisible(bool(found))
        if jump:
            self._go(0)

    def _go(self, step: int) -> None:
        """To the next match, the previous one or, with 0, the first."""
        if not len(self._rows):
            return
        shown, current = self._model.shown_rows(self._rows), self._view.currentIndex().row()
        place = np.searchsorted(shown, current, side="right" if step > 0 else "left") - (step < 0) if step else 0
        target = int(shown[place % len(shown)])
        position = next(at for at, rows in self._model.found.items() if rows[self._model.table_rows(target)])
        self._view.setCurrentIndex(self._model.index(target, position))
        self._view.scrollTo(self._view.currentIndex(), GridView.ScrollHint.PositionAtCenter)
