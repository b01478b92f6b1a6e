"""The words of one step of a lesson that is being made."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from analysis.core.text import tr
from analysis.lessons.lesson import LessonStep
from gui.widgets.layouts import Part, column, em, row
from gui.widgets.messages import label


def text_field(name: str, text: str, lines: int, edited: Callable[[str], object], invitation: str = "") -> QWidget:
    field, holder = _line(text, edited) if lines == 1 else _paragraph(text, lines, edited), QWidget()
    field.setPlaceholderText(invitation)
    field.setAccessibleName(name)
    column(label(name, "muted", wrap=True), field, on=holder, spacing=2)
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

        parts: list[Part] = [field("question", tr("Question"), 4)]
        if answer:
            parts.append(label(tr("Answer on your data: {answer}", answer=answer), "help", wrap=True))
        if not step.answer:
            right = QSpinBox(minimum=1, value=max(step.right, 1))
            right.setAccessibleName(tr("Line of the right choice"))
            right.valueChanged.connect(partial(self.edited.emit, "right"))
            parts += (
                field("choices", tr("Choices, one on each line"), 3),
                row(label(right.accessibleName(), "muted"), right, None),
            )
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
        self.edited.emit(key, tuple(line.strip() for line in text.splitlines() if line.strip()))
