"""The project's analyses: choose, rename, duplicate, reorder and delete."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QDropEvent, QPainter
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QStyle, QStyleOptionViewItem, QToolTip

from analysis.core.text import tr
from analysis.data.project import Analysis
from gui.project.document import Document
from gui.project.names import default_name, variables_of
from gui.widgets.commands import add_action
from gui.widgets.entering import EnteringDelegate
from gui.widgets.layouts import Index, em
from gui.widgets.messages import announce, tooltip
from gui.widgets.theme import colours

IDENTITY, VARIABLES = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.AccessibleDescriptionRole


class _TwoLines(EnteringDelegate):
    """An analysis's name and variables or, where there is no room for them, its number."""

    numbers_only = False

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, (1 if self.numbers_only else 2) * option.fontMetrics.height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        if self.numbers_only:
            painter.setPen(colours().ink)
            painter.drawText(option.rect, Qt.AlignmentFlag.AlignCenter, str(index.row() + 1))
            return
        area = option.rect.adjusted(8, 6, -4, -6)
        lines = (
            (index.data(), colours().ink, Qt.AlignmentFlag.AlignTop),
            (index.data(VARIABLES) or tr("No variables yet"), colours().muted, Qt.AlignmentFlag.AlignBottom),
        )
        for text, colour, side in lines:
            painter.setPen(colour)
            painter.drawText(area, side, option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width()))


class AnalysisList(QListWidget):
    chosen = Signal(str)
    # A name is about to be typed, which the width of a number does not allow.
    room_needed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        # With the options that they were read from: the list is shown again at each change of any analysis.
        self._variables: dict[str, tuple[object, str]] = {}
        self.setProperty("role", "bare")
        self.setAccessibleName(tr("Analyses"))
        self._lines = _TwoLines(self)
        self.setItemDelegate(self._lines)
        self.show_numbers_only(False)
        self.itemEntered.connect(self._name_at_once)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.itemDoubleClicked.connect(self._start_renaming)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._action(tr("Rename the analysis"), "F2", self._start_renaming)
        self._action(tr("Duplicate the analysis"), "Ctrl+D", self._duplicate)
        self._action(tr("Move the analysis up"), "Alt+Up", partial(self._move, -1))
        self._action(tr("Move the analysis down"), "Alt+Down", partial(self._move, 1))
        self._action(tr("Delete the analysis"), "Del", self._delete)
        self.itemChanged.connect(self._renamed)
        self.itemClicked.connect(self._announce)
        self.itemActivated.connect(self._announce)
        self.currentItemChanged.connect(self._announce)

    def show_numbers_only(self, only: bool) -> None:
        self._lines.numbers_only = only
        self.setMinimumWidth(1 if only else em(self, 6))
        self.setMouseTracking(only)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if only else policy.ScrollBarAsNeeded)
        self.doItemsLayout()

    def _name_at_once(self, item: QListWidgetItem) -> None:
        if self._lines.numbers_only:
            area = self.visualItemRect(item)
            QToolTip.showText(self.mapToGlobal(area.topRight()), item.toolTip(), self, area)

    def _action(self, title: str, keys: str, act: Callable[[Analysis], object]) -> None:
        add_action(self, title, lambda: (analysis := self._current()) and act(analysis), keys)

    def _current(self) -> Analysis | None:
        item = self.currentItem()
        return self._document.analysis(item.data(IDENTITY)) if item else None

    def show_analyses(self, current: str | None) -> None:
        analyses = self._document.project.analyses
        self._variables = {each.id: self._variables_of(each) for each in analyses}
        with QSignalBlocker(self):
            while self.count() > len(analyses):
                self.takeItem(self.count() - 1)
            for position, analysis in enumerate(analyses):
                item = self.item(position) or QListWidgetItem(self)
                name, variables = analysis.name or default_name(analysis), self._variables[analysis.id][1]
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setText(name)
                item.setData(IDENTITY, analysis.id)
                item.setData(VARIABLES, variables)
                item.setToolTip(tooltip(f"{name}\n{variables}".strip()))
                if analysis.id == current:
                    self.setCurrentItem(item)
            if current is None:
                self.clearSelection()
        for action in self.actions():
            action.setEnabled(current is not None)

    def _variables_of(self, analysis: Analysis) -> tuple[object, str]:
        known = self._variables.get(analysis.id)
        return known if known and known[0] is analysis.options else (analysis.options, variables_of(analysis))

    def _announce(self) -> None:
        if analysis := self._current():
            self.chosen.emit(analysis.id)

    def _start_renaming(self, _: object) -> None:
        if self._lines.numbers_only:
            self.room_needed.emit()
        self.editItem(self.currentItem())

    def _renamed(self, item: QListWidgetItem) -> None:
        self._document.update_analysis(item.data(IDENTITY), name=item.text().strip())
        self.show_analyses(item.data(IDENTITY))

    def _duplicate(self, analysis: Analysis) -> None:
        name = analysis.name and tr("{name} (copy)", name=analysis.name)
        self._document.add_analysis(
            analysis.procedure, analysis.options, name=name, note=analysis.note, figures=analysis.figures
        )

    def _move(self, step: int, analysis: Analysis) -> None:
        self._document.move_analysis(analysis.id, max(0, self.currentRow() + step))

    def _delete(self, analysis: Analysis) -> None:
        self._document.remove_analysis(analysis.id)
        announce(self, tr("Analysis deleted. Undo brings it back."))

    def dropEvent(self, event: QDropEvent) -> None:
        # The document moves the analysis, and the list follows; Qt must not also move or remove the item.
        event.setDropAction(Qt.DropAction.IgnoreAction)
        self.setState(QAbstractItemView.State.NoState)
        gap = round((event.position().y() - self.visualItemRect(self.item(0)).top()) / self.sizeHintForRow(0))
        if analysis := self._current():
            self._document.move_analysis(analysis.id, max(0, gap - (gap > self.currentRow())))
