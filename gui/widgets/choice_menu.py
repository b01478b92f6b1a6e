"""A submenu in which one choice is ticked."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from analysis.core.text import Text
from gui.widgets.messages import literal


class ChoiceMenu(QMenu):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        choices: Mapping[Any, Text],
        current: Callable[[], object],
        choose: Callable[[Any], object],
    ) -> None:
        super().__init__(title, parent)
        self._current, self._choose, group = current, choose, QActionGroup(self)
        for value, words in choices.items():
            action = group.addAction(self.addAction(literal(words)))
            action.setCheckable(True)
            action.setData(value)
        self.aboutToShow.connect(self._tick)
        group.triggered.connect(self._chosen)

    def _tick(self) -> None:
        for action in self.actions():
            action.setChecked(action.data() == self._current())

    def _chosen(self, action: QAction) -> None:
        self._choose(action.data())
