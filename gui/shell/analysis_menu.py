"""The analyses on offer, by the question that each answers: as a menu, and as a page."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QScrollArea, QWidget

from analysis.core.text import Message, tr
from analysis.procedures.registry import ENTRIES, MENUS, Entry
from gui.widgets.layouts import column, frame, row
from gui.widgets.messages import button, label, literal
from gui.widgets.mnemonics import give_letters


def entries_by_menu() -> dict[Message, list[Entry]]:
    grouped = {menu: [entry for entry in ENTRIES if entry.menu == menu] for menu in MENUS}
    return {menu: entries for menu, entries in grouped.items() if entries}


def add_entries(menu: QMenu, entries: list[Entry], start: Callable[[str], object]) -> list[QAction]:
    actions = [menu.addAction(literal(entry.title), partial(start, entry.key)) for entry in entries]
    for action, entry in zip(actions, entries, strict=True):
        action.setObjectName(entry.key)
    return actions


def fill_analysis_menu(menu: QMenu, start: Callable[[str], object]) -> None:
    for title, entries in entries_by_menu().items():
        add_entries(menu.addMenu(literal(title)), entries, start)
    give_letters(menu)


class AnalysisChooser(QScrollArea):
    """The Results tab of a project that has no analysis yet."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        page = QWidget()
        sides, heights = (column(spacing=14), column(spacing=14)), [0, 0]
        for title, entries in entries_by_menu().items():
            card = frame("card")
            column(label(title, "heading"), *map(self._link, entries), on=card, margin=14, spacing=2)
            side = heights.index(min(heights))
            sides[side].addWidget(card)
            heights[side] += len(entries) + 2
        for each in sides:
            each.addStretch(1)
        cards = row(spacing=14)
        for each in sides:
            cards.addLayout(each, 1)
        column(label(tr("What would you like to find out?"), "title"), cards, on=page, margin=22, spacing=14)
        self.setWidget(page)

    def _link(self, entry: Entry) -> QWidget:
        link = button(entry.title, partial(self.chosen.emit, entry.key), "link")
        link.setObjectName(entry.key)
        return link
