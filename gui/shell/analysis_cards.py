"""The analyses proposed, each as a card with its picture."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QPainter, QPainterStateGuard, QPen, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from analysis.core.text import render, tr
from analysis.procedures.finding import Proposal
from gui.widgets.buttons import ENTER
from gui.widgets.layouts import Index, em
from gui.widgets.messages import tooltip
from gui.widgets.theme import ICONS, colours, icon

KEY = Qt.ItemDataRole.UserRole
NARROWEST_EM, HEIGHT_EM, GAP = 17.5, 5.6, 4
WRAPPED = Qt.TextFlag.TextWordWrap


def picture_of(key: str) -> str:
    return f"analyses/{key}" if (ICONS / "analyses" / f"{key}.svg").exists() else "chart"


class _Card(QStyledItemDelegate):
    """A title reads “what you have: the method”. The method leads, in bold."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, theme = option.rect.adjusted(GAP, GAP, -GAP, -GAP), colours()
        is_current = bool(option.state & QStyle.StateFlag.State_Selected)
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            is_hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
            painter.setPen(QPen(QColor(theme.accent if is_current or is_hovered else theme.border), 1 + is_current))
            painter.setBrush(QColor(theme.info_ground if is_hovered else theme.paper))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            picture = QRect(area.left() + 10, area.top(), em(self._view, 4), area.height())
            icon(picture_of(index.data(KEY))).paint(painter, picture)
            self._write(painter, area.adjusted(picture.width() + 22, 2, -8, -2), option.font, index.data())

    def _write(self, painter: QPainter, area: QRect, font: QFont, title: str) -> None:
        purpose, _, method = (part.strip() for part in title.rpartition(":"))
        bold = QFont(font)
        bold.setWeight(QFont.Weight.DemiBold)
        lines = (method[:1].upper() + method[1:], bold, colours().ink), (purpose, font, colours().muted)
        heights = [QFontMetrics(own).boundingRect(area, WRAPPED, text).height() * bool(text) for text, own, _ in lines]
        top = max((area.height() - sum(heights)) // 2, 0)
        for (text, own, colour), height in zip(lines, heights, strict=True):
            painter.setFont(own)
            painter.setPen(colour)
            painter.drawText(area.adjusted(0, top, 0, 0), WRAPPED, text)
            top += height


class AnalysisCards(QListWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.proposals: Sequence[Proposal] = ()
        self.setProperty("role", "bare")
        self.setAccessibleName(tr("Analyses proposed"))
        self.setItemDelegate(_Card(self))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.itemClicked.connect(self.choose_current)

    def show_proposals(self, proposals: Sequence[Proposal]) -> None:
        self.proposals = proposals
        self.clear()
        for proposal in proposals:
            item = QListWidgetItem(render(proposal.entry.title), self)
            item.setData(KEY, proposal.entry.key)
            item.setToolTip(tooltip(proposal.entry.title))

    def choose_current(self) -> None:
        if self.currentRow() >= 0:
            self.chosen.emit(self.proposals[self.currentRow()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER, Qt.Key.Key_Space):
            self.choose_current()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Room is always left for the scroll bar, whose coming would otherwise change the count of columns.
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 2 * GAP
        self.setGridSize(QSize(room // max(room // em(self, NARROWEST_EM), 1), em(self, HEIGHT_EM)))
        super().resizeEvent(event)
