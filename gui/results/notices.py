"""Checks, refusals and the buttons that remedy them."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton, QWidget

from analysis.results.result import Action, Notice
from analysis.text import render, tr
from gui.messages import button, icon_button, label, tooltip
from gui.widgets import FlowLayout, column, em, picture, row

Take = Callable[[Action], None]


def button_row(buttons: Iterable[QPushButton]) -> QWidget:
    holder, layout = QWidget(), FlowLayout()
    holder.setLayout(layout)
    for each in buttons:
        layout.addWidget(each)
    return holder


def action_row(actions: Iterable[Action], take: Take) -> QWidget:
    return button_row(_action_button(action, take) for action in actions)


def _action_button(action: Action, take: Take) -> QPushButton:
    widget = button(action.label, partial(take, action))
    widget.setToolTip(tooltip(action.label))
    return widget


def help_button(explanation: QWidget) -> QToolButton:
    """Shows or hides an explanation."""
    toggle = icon_button("help", tr("How to read this"))
    toggle.setCheckable(True)
    toggle.toggled.connect(explanation.setVisible)
    explanation.hide()
    return toggle


class NoticeView(QFrame):
    def __init__(self, notice: Notice, take: Take) -> None:
        super().__init__()
        self.notice = notice
        self.setProperty("role", notice.level)
        self.setAccessibleName(render(notice.finding))
        words = column(label(notice.finding, wrap=True, selectable=True), spacing=5)
        outer = row(on=self, margin=9, spacing=9)
        outer.addWidget(picture(notice.level, em(self, 1.1)), alignment=Qt.AlignmentFlag.AlignTop)
        outer.addLayout(words, 1)
        if notice.why:
            why = label(notice.why, "muted", wrap=True, selectable=True)
            words.addWidget(why)
            # A warning's reason is always in view; a remark's is a click away.
            if notice.level == "info":
                outer.addWidget(help_button(why), alignment=Qt.AlignmentFlag.AlignTop)
        if notice.actions:
            words.addWidget(action_row(notice.actions, take))
