"""The words of one step of a lesson that is being made."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from analysis.core.text import tr
from analysis.lessons.lesson import LessonStep
from gui.builder.inputs import Chooser
from gui.widgets.layouts import Part, column, em
from gui.widgets.messages import label


def text_field(name: str, text: str, lines: int, edited: Callable[[str], object], invitation: str = "") -> QWidget:
    field, holder = _line(text, edited) if lines == 1 else _paragraph(text, lines, edited), QWidget()
    field.setPlaceholderText(invitation)
    field.setAccessibleName(name)
    column(label(name, "muted", wrap=True), field, on=holder, spacing=2)
    holder.setFocusProxy(field)
    return holder


def _line(text: str, edited: Callable[[str], object]) -> QLineEdit:
    field = QLineEdit(text)
    field.setCursorPosition(0)
    field.textChanged.connect(lambda typed: edited(typed.strip()))
    return field


def _paragraph(text: str, lines: int, edited: Callable[[str], object]) -> QPlainTextEdit:
    field = QPlainTextEdit(text, tabChangesFocus=True)
    field.setFixedHeight(em(field, lines + 1))
    field.textChanged.connect(lambda: edited(field.toPlainText().strip()))
    return field


class StepForm(QWidget):
    # A field of the step, and its new value.
    edited = Signal(str, object)

    def __init__(self, step: LessonStep, answer: str) -> None:
        """`answer` is what the step's cell holds, where that is known."""
        super().__init__()

        def field(key: str, name: str, lines: int, invitation: str = "") -> QWidget:
            written: Any = getattr(step, key)
            if isinstance(written, str):
                return text_field(name, written, lines, partial(self.edited.emit, key), invitation)
            return text_field(name, "\n".join(written), lines, partial(self._edit_lines, key))

        parts: list[Part] = [question := field("question", tr("Question"), 4)]
        self.setFocusProxy(question)
        if answer:
            parts.append(label(tr("Answer on your data: {answer}", answer=answer), "help", wrap=True))
        if not step.answer:
            self.right = Chooser(tr("The right choice"))
            self.right.offer(enumerate(step.choices, 1), step.right)
            self.right.chosen.connect(partial(self.edited.emit, "right"))
            choices = field("choices", tr("Choices, one on each line"), 3)
            parts += choices, column(label(self.right.accessibleName(), "muted"), self.right, spacing=2)
        parts += (
            field("title", tr("Title of the step"), 1),
            field("text", tr("What it teaches"), 3),
            field("clicks", tr("Instructions, one on each line"), 4),
            field("hint", tr("Hint, after a wrong answer"), 2),
            field(
                "explanation",
                tr("Explanation, after the right one"),
                2,
                tr("{code} stands for the answer.", code="{answer}"),
            ),
        )
        column(*parts, on=self, spacing=8)

    def _edit_lines(self, key: str, text: str) -> None:
        lines = tuple(line.strip() for line in text.splitlines() if line.strip())
        self.edited.emit(key, lines)
        if key == "choices":
            self._follow_choices(lines)

    def _follow_choices(self, lines: tuple[str, ...]) -> None:
        """The right one stays right if it moves or is reworded. No other becomes so by itself."""
        said, place = self.right.currentText(), self.right.currentIndex() + 1
        place = lines.index(said) + 1 if said in lines else place * (len(lines) == self.right.count())
        self.right.offer(enumerate(lines, 1), place)
        self.edited.emit("right", place)
