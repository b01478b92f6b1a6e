"""The list of variables, each with its histogram and its count of missing values."""

from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QAbstractTableModel, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from analysis.core.text import compose, joined, render, tr
from analysis.data.browsing import Summary
from analysis.data.describing import KINDS
from analysis.data.identifying import identifies
from analysis.data.sheet import Sheet
from analysis.data.table import Column, Kind, Table
from gui.grid.model import DISPLAY, ICON, LEFT, RIGHT, ROOT, TOOLTIP, column_icon, shown_cell
from gui.widgets.layouts import Index
from gui.widgets.messages import tooltip
from gui.widgets.theme import colours, icon

NAME, LABEL, HISTOGRAM, VALUES, MISSING = range(5)
ALIGNMENT, INK = Qt.ItemDataRole.TextAlignmentRole, Qt.ItemDataRole.ForegroundRole
MOST_BARS = 32


class VariablesModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sheet = Sheet(Table())
        self.summaries: WeakKeyDictionary[Column, Summary] = WeakKeyDictionary()

    def show(self, sheet: Sheet) -> None:
        resized = len(sheet.table.columns) != self.rowCount()
        if resized:
            self.beginResetModel()
        self.sheet = sheet
        if resized:
            self.endResetModel()
        elif self.rowCount():
            self.dataChanged.emit(self.index(0, NAME), self.index(self.rowCount() - 1, MISSING))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.table.columns)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else MISSING + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role == ALIGNMENT:
            return RIGHT if section == MISSING else LEFT
        if role != DISPLAY or orientation == Qt.Orientation.Vertical:
            return None
        return (tr("Name"), tr("Label"), tr("Distribution"), tr("Values"), tr("Missing"))[section]

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        column, part = self.sheet.table.columns[index.row()], index.column()
        summary = self.summaries.get(column)
        doubt = summary and summary.doubt
        if role == DISPLAY:
            return _text(column, summary, part)
        if role == TOOLTIP:
            return tooltip(doubt.message if doubt else _text(column, summary, part)) or None
        if role == ICON and part == NAME:
            return icon(column_icon(column, column.name in self.sheet.derived))
        if role == ICON and part == VALUES and doubt:
            return icon("warning")
        if role == ICON and part == VALUES and identifies(column):
            return icon("identifying")
        if role == INK and (part == VALUES or (part == MISSING and not (summary and summary.missing))):
            return QColor(colours().muted)
        return RIGHT if role == ALIGNMENT and part == MISSING else None


def _text(column: Column, summary: Summary | None, part: int) -> str:
    if part == NAME:
        return column.name
    if part == LABEL:
        return " ".join(filter(None, (column.label, column.unit and f"({column.unit})")))
    if part == HISTOGRAM or summary is None:
        return ""
    if part == MISSING:
        share = summary.missing / max(1, len(column))
        return render(compose("{n} ({share:percent})", n=summary.missing, share=share)) if summary.missing else "0"
    if identifies(column):
        return tr("Identifies a person")
    if summary.extremes:
        low, high = (shown_cell(column, row, digits=5) for row in summary.extremes)
        return tr("{low} to {high}", low=low, high=high)
    if column.kind is Kind.CATEGORICAL:
        titles = [level.title for level in summary.levels[: min(12, len(column.answers) or 12)]]
        return render(joined(" < ", titles) if column.ordered else compose("{levels}", levels=titles))
    return render(KINDS[Kind.TEXT]) if column.kind is Kind.TEXT else ""


class HistogramDelegate(QStyledItemDelegate):
    def __init__(self, model: VariablesModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        column = self._model.sheet.table.columns[index.row()]
        summary = self._model.summaries.get(column)
        counts = (summary.level_counts[:MOST_BARS] or summary.counts[:MOST_BARS].tolist()) if summary else []
        if not any(counts):
            return
        area = QRectF(option.rect).adjusted(6, 5, -10, -5)
        step = min(area.width() / len(counts), area.height())
        gap = step / 4 if column.kind is Kind.CATEGORICAL or len(counts) < 8 else 1
        colour = QColor(colours().accent)
        colour.setAlphaF(0.7)
        for position, count in enumerate(counts):
            # A single patient far from the rest must still show.
            height = max(area.height() * count / max(counts), 1.5 if count else 0)
            painter.fillRect(QRectF(area.left() + position * step, area.bottom() - height, step - gap, height), colour)
