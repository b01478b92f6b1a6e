"""One step of a lesson: what it teaches, what to click, and its question."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import tr
from analysis.lessons.hand_in import Attempt
from analysis.lessons.lesson import LessonStep
from gui.lessons.bench import Bench
from gui.lessons.playground import show_playground
from gui.lessons.prose import numbered, prose
from gui.lessons.question import QuestionBox
from gui.widgets.layouts import FlowLayout, column, em, frame, picture, row, settle_layouts
from gui.widgets.messages import announce, button, label

# By then, a reply has taken its place.
LAID_OUT_MS = 30


class StepPage(QScrollArea):
    def __init__(self, step: LessonStep, attempt: Attempt, bench: Bench, assisted: bool) -> None:
        super().__init__(widgetResizable=True)
        self._step, self._bench, self._assisted = step, bench, assisted
        self._is_ready = False
        self.question = QuestionBox(step, attempt, bench, assisted) if step.question else None
        self.setAccessibleName(step.title)
        self.setAccessibleDescription(" ".join((step.text, *step.clicks)).replace("**", ""))
        page = frame("paper")
        layout = column(label(step.title, "heading", wrap=True), on=page, margin=12, spacing=10)
        if step.text:
            layout.addWidget(prose(step.text))
        if step.clicks or step.analysis or step.playground:
            layout.addWidget(self._make_task())
        if self.question:
            layout.addWidget(self.question)
            self.question.replied.connect(lambda: QTimer.singleShot(LAID_OUT_MS, self, self._show_reply))
        layout.addStretch(1)
        layout.addWidget(label(tr("F6 moves between the lesson and your work."), "muted", wrap=True))
        self.setWidget(page)
        if step.analysis:
            self._follow_window()
            bench.watch(self._follow_window)

    @property
    def entry(self) -> QWidget:
        """Where the keyboard should arrive: at the question, once the step is done."""
        return self.question.entry if self.question and self._is_ready else self

    def _make_task(self) -> QWidget:
        step, card, buttons = self._step, frame("card"), FlowLayout()
        layout = column(numbered(step.clicks), buttons, on=card, margin=10, spacing=8)
        if step.playground:
            buttons.addWidget(button(tr("Open the playground"), partial(show_playground, self, step.playground)))
        if step.analysis and self._assisted:
            buttons.addWidget(button(tr("Do it for me"), self._carry_out))
        if step.analysis:
            self.done = QWidget()
            tick, line = QWidget(), FlowLayout()
            row(picture("passed", em(self, 1)), label(tr("Analysis ready"), "muted"), on=tick, margin=3)
            self.done.setLayout(line)
            line.addWidget(tick)
            if step.block:
                line.addWidget(button(tr("Show me where"), self._point, "link"))
            layout.addWidget(self.done)
        return card

    def _carry_out(self) -> None:
        self._is_ready = False
        self._bench.carry_out(self._step)
        (self.question.field if self.question and self._step.answer else self).setFocus()
        self._follow_window()

    def _follow_window(self) -> None:
        """The moment that the step is done, the result scrolls to what it is about."""
        was_ready, self._is_ready = self._is_ready, self._bench.is_ready_for(self._step)
        self.done.setVisible(self._is_ready)
        if self.question:
            self.question.follow_analysis()
        if self._is_ready and not was_ready and self._step.block:
            QTimer.singleShot(0, self, self._point)
        if self.question and self._step.answer and self.focusWidget() is self.question.field:
            # The mark of a step that is done has just pushed it down.
            settle_layouts()
            self.ensureWidgetVisible(self.question.field)

    def _point(self) -> None:
        try:
            self._bench.point_at(self._step)
        except Refusal as refusal:
            announce(self, refusal.message)

    def _show_reply(self) -> None:
        """As much of it as fits, from its start."""
        if self.question:
            top = self.question.y() + self.question.reply.y()
            self.verticalScrollBar().setValue(top - em(self, 3))
