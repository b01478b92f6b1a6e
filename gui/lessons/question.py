"""A step's question: the answer, its verdict and the explanation."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Message, current_language, msg, render, tr
from analysis.lessons.checking import Verdict
from analysis.lessons.hand_in import LONGEST_ANSWER, Attempt, Try
from analysis.lessons.lesson import LessonStep
from gui.lessons.bench import Bench
from gui.lessons.prose import as_html, prose
from gui.widgets.buttons import ENTER
from gui.widgets.captioned import Captioned
from gui.widgets.layouts import column, frame, row
from gui.widgets.messages import button, label

VERDICTS: dict[Verdict, Message] = {
    "right": msg("That is right."),
    "wrong": msg("Not quite."),
    "too_rough": msg("Nearly: give one more digit."),
    "not_a_number": msg("Type one number, as the table shows it."),
}


class QuestionBox(QWidget):
    # It has just said something, which should be brought into view.
    replied = Signal()
    solved = Signal()
    # The attempt has one more try, or its answer.
    answered = Signal()

    def __init__(self, step: LessonStep, attempt: Attempt, bench: Bench, assisted: bool) -> None:
        super().__init__()
        self._step, self._attempt, self._bench = step, attempt, bench
        self._assisted, self._awaits_analysis = assisted, False
        self._checked = "", 0
        self.choices = QButtonGroup(self)
        self.check_button = button(tr("Check my answer"), self._check)
        self.reveal_button = button(tr("Show the answer"), self._reveal, "link")
        self.verdict, self.details, self.reply = label(role="strong", wrap=True), prose(), frame("info")
        column(self.verdict, self.details, self.reveal_button, on=self.reply, margin=10)
        parts = [*self._make_choices(), row(self.check_button, None)] if step.choices else [self._make_field()]
        column(prose(step.question, "strong"), *parts, self.reply, on=self, spacing=8)
        self.reply.hide()
        if attempt.answer:
            self._explain()

    @property
    def entry(self) -> QWidget:
        """Where the answer is given."""
        return self.choices.button(max(self._attempt.choice, 1)) if self._step.choices else self.field

    @property
    def _given(self) -> tuple[str, int]:
        return self._attempt.typed.strip(), self._attempt.choice

    def check_if_new(self) -> bool:
        """An answer counts only once checked. True if that gave the student something to read."""
        tried = [(each.typed, each.choice) for each in self._attempt.tries]
        if self._attempt.answer or not any(self._given) or self._given in (self._checked, *tried):
            return False
        self._check()
        return not self._attempt.found or bool(self._step.explanation)

    def _make_field(self) -> QWidget:
        self.field = QLineEdit(self._attempt.typed, placeholderText=tr("Your answer"), maxLength=LONGEST_ANSWER)
        self.field.setAccessibleName(self._step.question.replace("**", ""))
        self.field.textChanged.connect(self._keep_typed)
        line = QWidget()
        row(self.field, self.check_button, on=line)
        return line

    def _make_choices(self) -> list[Captioned]:
        choices = [Captioned(QRadioButton(), text) for text in self._step.choices]
        for number, choice in enumerate(choices, 1):
            self.choices.addButton(choice.button, number)
            choice.button.setChecked(number == self._attempt.choice)
        self.choices.idToggled.connect(self._keep_choice)
        return choices

    def _keep_typed(self, text: str) -> None:
        self._attempt.typed = text

    def _keep_choice(self) -> None:
        self._attempt.choice = max(self.choices.checkedId(), 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            if isinstance(focused := self.focusWidget(), QRadioButton):
                focused.setChecked(True)
            self._check()
        else:
            super().keyPressEvent(event)

    def _right_answer(self) -> str:
        step = self._step
        return step.choices[step.right - 1] if step.choices else self._bench.expected(step).printed

    def _judge(self) -> Verdict:
        if self._step.choices:
            return "right" if self._attempt.choice == self._step.right else "wrong"
        return self._bench.expected(self._step).judge(self._attempt.typed)

    def _check(self) -> None:
        self._checked = self._given
        try:
            verdict = self._judge()
        except Refusal as refusal:
            self.say_not_ready(refusal)
            return
        self._record()
        if verdict == "right":
            self._attempt.answer = self._right_answer()
            self._explain(render(VERDICTS[verdict]))
            self.solved.emit()
        elif self._attempt.choice or self._attempt.typed.strip():
            self._say("warning", render(VERDICTS[verdict]), self._step.hint, offer_answer=True)
            if verdict != "too_rough" and not self._step.choices:
                self.field.selectAll()
        else:
            self._say("warning", tr("Give an answer first."), self._step.hint, offer_answer=True)

    def _record(self) -> None:
        attempt = self._attempt
        if attempt.answer or not (attempt.choice or attempt.typed.strip()):
            return
        options = self._bench.options if self._step.answer else {}
        tried = Try(typed=attempt.typed.strip(), choice=attempt.choice, options=options, language=current_language())
        # Pressing Enter twice is one try.
        if attempt.tries[-1:] != [tried]:
            attempt.tries.append(tried)
        self.answered.emit()

    def _reveal(self) -> None:
        try:
            answer = self._right_answer()
        except Refusal as refusal:
            self.say_not_ready(refusal)
            return
        self._attempt.revealed, self._attempt.answer = not self._attempt.found, answer
        self.answered.emit()
        self.check_button.setFocus()
        self._explain()

    def say_not_ready(self, refusal: Refusal) -> None:
        advice = tr("Follow the instructions above, or click **Do it for me**.") if self._assisted else ""
        self._say("warning", str(refusal), advice)
        self._awaits_analysis = True

    def follow_analysis(self) -> None:
        """What it said was left to do may have been done since."""
        if not self._awaits_analysis:
            return
        try:
            self._right_answer()
        except Refusal as refusal:
            self.verdict.setText(str(refusal))
            return
        self._awaits_analysis = False
        self.reply.hide()

    def _explain(self, verdict: str = "") -> None:
        answer = self._attempt.answer
        explanation = self._step.explanation.replace("{answer}", answer)
        self._say("info", verdict or tr("Answer: {answer}", answer=answer), explanation)

    def _say(self, role: str, verdict: str, details: str, *, offer_answer: bool = False) -> None:
        self._awaits_analysis = False
        self.reply.setProperty("role", role)
        self.reply.style().polish(self.reply)
        self.verdict.setText(verdict)
        self.details.setText(as_html(details))
        self.details.setVisible(bool(details))
        self.reveal_button.setVisible(offer_answer and self._assisted)
        self.reply.show()
        if self.isVisible():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, f"{verdict} {details}"))
        self.replied.emit()
