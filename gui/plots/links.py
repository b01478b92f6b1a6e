"""What all the plots of a project share: the selected rows, and the colours of each variable's levels."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from analysis.core.text import tr
from analysis.reports.figure_colours import Colours
from gui.project.document import Document


class Links(QObject):
    selection_changed = Signal()
    colours_changed = Signal()

    def __init__(self, holder: QWidget, document: Document) -> None:
        """It serves every figure within `holder`."""
        super().__init__(holder)
        self._document = document
        self.rows: NDArray[np.intp] = np.empty(0, np.intp)
        document.analyses_changed.connect(self.colours_changed)

    def select(self, grid_rows: ArrayLike) -> None:
        rows = np.asarray(grid_rows, np.intp)
        # A whole column selects every row, which singles out nobody.
        rows = rows[:0] if len(rows) == len(self._document.table) else rows
        if not np.array_equal(rows, self.rows):
            self.rows = rows
            self.selection_changed.emit()

    @property
    def colours(self) -> Colours:
        return self._document.project.colours

    def set_colours(self, colours: Colours) -> None:
        kept = {variable: dict(levels) for variable, levels in colours.items() if levels}
        if kept != self.colours:
            self._document.change(tr("Change the colours"), replace(self._document.project, colours=kept))


def links_of(widget: QWidget) -> Links | None:
    holder: QWidget | None = widget
    while holder is not None:
        if links := holder.findChild(Links, options=Qt.FindChildOption.FindDirectChildrenOnly):
            return links
        holder = holder.parentWidget()
    return None
