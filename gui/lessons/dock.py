"""The lesson's panel, beside the builder and the result."""

from collections.abc import Callable
from copy import deepcopy
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QWidget
from shiboken6 import isValid

from analysis.core.text import current_language, msg, tr
from analysis.lessons.catalogue import HAND_IN_SUFFIX, bundled_name, following, translation
from analysis.lessons.hand_in import FORMAT, Attempt, HandIn, save_hand_in
from analysis.lessons.lesson import Lesson
from analysis.lessons.reading import read_lesson
from gui.lessons.bench import Bench
from gui.lessons.panel import LessonPanel
from gui.lessons.prose import prose
from gui.lessons.step_page import StepPage
from gui.lessons.student import NameDialog
from gui.widgets import preferences
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, frame, refill, row
from gui.widgets.messages import announce, button, icon_button, label
from gui.widgets.save_dialog import ask_where_to_save


class LessonDock(LessonPanel):
    next_requested = Signal(object)
    closing_question = msg("Save your answers as a hand-in? You can open it later to go on.")

    def __init__(
        self, window: QMainWindow, bench: Bench, lesson: Lesson, path: Path, student: str, resumed: HandIn | None
    ) -> None:
        """A hand-in that is `resumed` goes on from its first question without an answer."""
        super().__init__(window, bench)
        self.lesson, self._path, self._student = lesson, path, student
        attempts = resumed.attempts if resumed else ()
        self._started = (resumed and resumed.started) or datetime.now()
        self._attempts = list(attempts) or [Attempt() for _ in lesson.steps]
        pending = (at for at, attempt in enumerate(attempts) if lesson.steps[at].question and not attempt.answer)
        # One past the last step is the closing page.
        self.position = next(pending, 0)
        self._left: QWidget | None = None
        QShortcut(QKeySequence("F6"), self, self._switch_focus)
        self.show()
        self._build()
        preferences.restyled.connect(self._restyle)

    def _build(self) -> None:
        self.progress = label(role="muted")
        self.back_button = icon_button("left", tr("Previous step"), lambda: self.go_to(self.position - 1))
        self.next_button = button(tr("Continue"), self._go_on, "primary")
        body = QWidget()
        self._body = column(on=body)
        footer = row(self.back_button, None, self.progress, None, self.next_button)
        self._lay_out(self.lesson.title, body, footer, icon_button("save", tr("Save a hand-in…"), self.save))
        self.go_to(self.position)

    def _restyle(self) -> None:
        if (path := translation(self._path, current_language())) != self._path:
            self._translate(read_lesson(path), path)
        self._build()

    def _translate(self, lesson: Lesson, path: Path) -> None:
        # A hand-in may come from a version in which the lesson had other steps.
        if len(lesson.steps) == len(self._attempts):
            self.lesson, self._path = lesson, path
            for step, attempt in zip(lesson.steps, self._attempts, strict=True):
                if step.choices and attempt.answer:
                    attempt.answer = step.choices[step.right - 1]

    def _check_if_new(self) -> bool:
        return isinstance(self.page, StepPage) and bool(self.page.question and self.page.question.check_if_new())

    def _go_on(self) -> None:
        if not self._check_if_new():
            self.go_to(self.position + 1)

    def go_to(self, position: int) -> None:
        self.position, steps = position, self.lesson.steps
        is_over = position == len(steps)
        self.page = (
            self._make_ending()
            if is_over
            else StepPage(steps[position], self._attempts[position], self._bench, self.lesson.assisted)
        )
        refill(self._body, self.page)
        if isinstance(self.page, StepPage) and self.page.question:
            self.page.question.solved.connect(self.next_button.setFocus)
            self.page.question.answered.connect(self._note_answer)
        # A step with nothing to read and nothing left to do starts at its answer.
        is_bare = not is_over and steps[position].answer and not steps[position].text
        (self.page.entry if is_bare and isinstance(self.page, StepPage) else self.page).setFocus()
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
            for at, (step, attempt) in enumerate(zip(self.lesson.steps, self._attempts, strict=True)):
                if step.question and not attempt.answer:
                    link = button(tr("Go back to step {number}", number=at + 1), partial(self.go_to, at), "link")
                    layout.addLayout(row(link, None))
            role = "" if bundled_name(self._path) else "primary"
            layout.addWidget(button(tr("Save a hand-in…"), self.save, role))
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

    def _note_answer(self) -> None:
        """Clinistat's own lessons are also followed with nothing to hand in."""
        self.is_unsaved = bool(self._student) or not bundled_name(self._path)

    def save(self, then: Callable[[], object] | None = None) -> None:
        def choose_file(student: str) -> None:
            name, formats = f"{student} - {self.lesson.title}", {HAND_IN_SUFFIX: tr("Hand-in")}
            ask_where_to_save(self, tr("Save a hand-in"), name, formats, partial(self._save_to, student, then))

        self._check_if_new()
        if self._student:
            choose_file(self._student)
        else:
            NameDialog(self, msg("Your teacher will see this name beside your answers."), choose_file).open()

    def _save_to(self, student: str, then: Callable[[], object] | None, path: Path) -> None:
        document, attempts = self._bench.document, deepcopy(tuple(self._attempts))
        project, bundled = document.project, bundled_name(self._path)
        hand_in = HandIn(
            format=FORMAT,
            student=student,
            lesson=self.lesson,
            bundled=bundled,
            attempts=attempts,
            started=self._started,
        )

        def done(_: None) -> None:
            self._student, self.is_unsaved = student, attempts != tuple(self._attempts)
            if document.path is None and document.project is project:
                document.undo_stack.setClean()
            preferences.remember(path)
            announce(self, tr("“{name}” is ready.", name=path.name))
            if then:
                then()

        work = partial(save_hand_in, hand_in, project, path)
        runner_of(self).submit(path, work, done, title=tr("Saving “{name}”…", name=path.name), owner=self, vital=True)
