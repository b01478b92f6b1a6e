"""The lesson's panel, beside the builder and the result."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget
from shiboken6 import isValid

from analysis.core.text import current_language, tr
from analysis.lessons.catalogue import following, translation
from analysis.lessons.lesson import Lesson
from analysis.lessons.reading import read_lesson
from gui.lessons.bench import Bench
from gui.lessons.prose import prose
from gui.lessons.question import Attempt
from gui.lessons.step_page import StepPage
from gui.widgets import preferences
from gui.widgets.layouts import column, discard, em, frame, picture, refill, row, tab_in_reading_order
from gui.widgets.messages import button, icon_button, label

# The most of the window's width that the panel starts with.
WIDEST_SHARE = 0.26


class LessonDock(QDockWidget):
    next_requested = Signal(object)

    def __init__(self, window: QMainWindow, bench: Bench, lesson: Lesson, path: Path) -> None:
        super().__init__(window)
        self.lesson, self._path, self._window = lesson, path, window
        # One past the last step is the closing page.
        self.position = 0
        self._attempts = [Attempt() for _ in lesson.steps]
        self._bench = bench
        self._left: QWidget | None = None
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.setTitleBarWidget(QWidget())
        self.setWidget(holder := QWidget())
        self._holder = column(on=holder)
        # Its context menu would offer to hide the panel, with no way back.
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        QShortcut(QKeySequence("F6"), self, self._switch_focus)
        self.show()
        self._build()
        preferences.restyled.connect(self._restyle)

    def _build(self) -> None:
        self.setAccessibleName(self.lesson.title)
        self._bench.enter()
        title = label(self.lesson.title, "strong", wrap=True)
        title.setMinimumWidth(1)
        header = row(picture("lesson", em(self, 1.2)), title, icon_button("close", tr("Close the lesson"), self.leave))
        header.setStretch(1, 1)
        self.progress = label(role="muted")
        self.back_button = icon_button("left", tr("Previous step"), lambda: self.go_to(self.position - 1))
        self.next_button = button(tr("Continue"), lambda: self.go_to(self.position + 1), "primary")
        footer = row(self.back_button, None, self.progress, None, self.next_button)
        for bar in (header, footer):
            bar.setContentsMargins(10, 6, 8, 6)
        body, panel = QWidget(), QWidget()
        self._body = column(on=body)
        column(header, body, footer, on=panel, spacing=0).setStretch(1, 1)
        refill(self._holder, panel)
        width = min(em(self, 20), round(self._window.width() * WIDEST_SHARE))
        self._window.resizeDocks([self], [width], Qt.Orientation.Horizontal)
        self.go_to(self.position)

    def _restyle(self) -> None:
        if (path := translation(self._path, current_language())) != self._path:
            self.lesson, self._path = read_lesson(path), path
            for step, attempt in zip(self.lesson.steps, self._attempts, strict=True):
                if step.choices and attempt.answer:
                    attempt.answer = step.choices[step.right - 1]
        self._build()

    def go_to(self, position: int) -> None:
        self.position, steps = position, self.lesson.steps
        is_over = position == len(steps)
        self.page = self._make_ending() if is_over else StepPage(steps[position], self._attempts[position], self._bench)
        refill(self._body, self.page)
        if isinstance(self.page, StepPage) and self.page.question:
            self.page.question.solved.connect(self.next_button.setFocus)
        self.page.setFocus()
        self.progress.setText("" if is_over else f"{position + 1} / {len(steps)}")
        self.back_button.setEnabled(position > 0)
        self.next_button.setEnabled(not is_over)

    def _make_ending(self) -> QWidget:
        asked = [attempt for step, attempt in zip(self.lesson.steps, self._attempts, strict=True) if step.question]
        page = frame("paper")
        page.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        layout = column(label(tr("End of the lesson"), "heading"), on=page, margin=12, spacing=10)
        layout.addWidget(prose(self.lesson.summary))
        if asked:
            found = sum(attempt.found for attempt in asked)
            layout.addWidget(prose(tr("Answers that you found: {found} of {asked}.", found=found, asked=len(asked))))
        if after := following(self._path, current_language()):
            layout.addWidget(label(tr("Next: {title}", title=after.title), "strong", wrap=True))
            layout.addWidget(
                button(tr("Open the next lesson"), partial(self.next_requested.emit, after.path), "primary")
            )
        layout.addWidget(button(tr("Close the lesson"), self.leave))
        layout.addStretch(1)
        return page

    def _switch_focus(self) -> None:
        """To the lesson's question, or back to the control that was left for it."""
        focused = self._window.focusWidget()
        if not (focused and self.isAncestorOf(focused)):
            self._left = focused
            (self.page.entry if isinstance(self.page, StepPage) else self.page).setFocus()
        elif self._left and isValid(self._left) and self._left.isVisible():
            self._left.setFocus()
        else:
            self._bench.take_focus()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        tab_in_reading_order(self)
        return super().focusNextPrevChild(forwards)

    def leave(self) -> None:
        """The project stays open, with the analyses that the lesson made."""
        self._bench.leave()
        discard(self)
