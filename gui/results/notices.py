"""Checks, refusals and the buttons that remedy them."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton, QWidget

from analysis.core.text import render, tr
from analysis.results.result import Action, Notice
from gui.widgets.layouts import FlowLayout, column, em, picture, refill, row
from gui.widgets.messages import button, icon_button, label, link_button, tooltip
from gui.widgets.theme import icon

Take = Callable[[Action], None]


class ActionRow(QWidget):
    """Actions carry all the options, so each result has new ones; their buttons last as long as their labels."""

    def __init__(self, take: Take, role: str = "") -> None:
        super().__init__()
        self._take, self._role = take, role
        self._actions: Sequence[Action] = ()
        self._flow = FlowLayout()
        self.setLayout(self._flow)
        self.hide()

    def show_actions(self, actions: Sequence[Action]) -> None:
        before, self._actions = self._actions, actions
        if [render(each.label) for each in before] != [render(each.label) for each in actions]:
            refill(self._flow, *map(self._button, range(len(actions))))
            self.setVisible(bool(actions))

    def _button(self, position: int) -> QPushButton:
        title = self._actions[position].label
        widget = button(title, lambda: self._take(self._actions[position]), self._role)
        if self._role == "link":
            widget.setIcon(icon("assign"))
        widget.setToolTip(tooltip(title))
        return widget


def help_button(explanation: QWidget) -> QToolButton:
    """Shows or hides an explanation."""
    toggle = icon_button("help", tr("How to read this"))
    toggle.setCheckable(True)
    toggle.toggled.connect(explanation.setVisible)
    explanation.hide()
    return toggle


class NoticeView(QFrame):
    def __init__(self, notice: Notice, take: Take, seek: Callable[[Sequence[int]], None]) -> None:
        super().__init__()
        self.setProperty("role", notice.level)
        self._finding = label(wrap=True, selectable=True)
        self._why = label(notice.why or "", "muted", wrap=True, selectable=True)
        self._buttons = ActionRow(take)
        self._jump = link_button("table", tr("Show in the data"), lambda: seek(self.notice.rows))
        words = column(self._finding, self._why, row(self._jump, None), self._buttons, spacing=5)
        outer = row(on=self, margin=9, spacing=9)
        outer.addWidget(picture(notice.level, em(self, 1.1)), alignment=Qt.AlignmentFlag.AlignTop)
        outer.addLayout(words, 1)
        self._why.setVisible(bool(notice.why))
        # A warning's reason is always in view; a remark's is a click away.
        if notice.why and notice.level == "info":
            outer.addWidget(help_button(self._why), alignment=Qt.AlignmentFlag.AlignTop)
        self.show_notice(notice)

    def suits(self, notice: Notice) -> bool:
        return (notice.code, notice.level, notice.why) == (self.notice.code, self.notice.level, self.notice.why)

    def show_notice(self, notice: Notice) -> None:
        """One that `suits`: the same check, with other figures or actions."""
        self.notice = notice
        self._finding.setText(render(notice.finding))
        self.setAccessibleName(self._finding.text())
        self._jump.setHidden(not notice.rows)
        self._buttons.show_actions(notice.actions)
