"""A categorical variable's levels: their labels and their order."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTableWidgetItem, QWidget

from analysis.core.text import compose, render, tr
from analysis.data.browsing import Summary
from analysis.data.steps import Description
from analysis.data.table import Column, Level
from gui.prepare.fields import SmallTable
from gui.widgets.layouts import column, row
from gui.widgets.messages import icon_button, label

# The editable column, between the value and the count.
LABEL = 1


class LevelsEditor(QWidget):
    described = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._levels: tuple[Level, ...] = ()
        self.table = SmallTable(tr("Categories"), [tr("Value"), tr("Label"), tr("Rows")], editable=LABEL)
        self.up = icon_button("up", tr("Move up"), lambda: self._move(-1))
        self.down = icon_button("down", tr("Move down"), lambda: self._move(1))
        column(row(label(tr("Categories"), "strong"), None, self.up, self.down, spacing=2), self.table, on=self)
        self.table.itemChanged.connect(self._relabel)

    def show_levels(self, shown: Column, summary: Summary | None) -> None:
        self._levels = shown.levels
        counts = [render(compose("{n}", n=count)) for count in summary.counts] if summary else [""] * len(shown.levels)
        self.table.fill(
            [render(Level(level.value).title), level.label, count]
            for level, count in zip(shown.levels, counts, strict=False)
        )

    def _relabel(self, item: QTableWidgetItem) -> None:
        level, text = self._levels[item.row()], item.text().strip()
        if text != level.label:
            self.described.emit(Description(labels=(replace(level, label=text),)))

    def _move(self, step: int) -> None:
        source = self.table.currentRow()
        if source >= 0 and 0 <= source + step < self.table.rowCount():
            order = [level.value for level in self._levels]
            order.insert(source + step, order.pop(source))
            self.described.emit(Description(order=tuple(order)))
            self.table.setCurrentCell(source + step, LABEL)
