"""Asking a column's open question. The answer is a step of the preparation, so it is asked once and can be undone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QLineEdit, QScrollArea, QWidget

from analysis.core.errors import Refusal
from analysis.core.options import Value
from analysis.core.text import Message, compose, current_language, msg, render, tr
from analysis.data.cells import typed_cells
from analysis.data.doubts import asked_of
from analysis.data.levels import truth_of
from analysis.data.questions import Question, both_readings, open_question, stray_question, usual_value
from analysis.data.steps import Describe, Description, ReplaceValues, Step
from analysis.data.table import Column, Kind, Table, shown_date
from gui.manual.dialog import Dialog
from gui.project.document import Document
from gui.widgets.layouts import column as stacked
from gui.widgets.layouts import em
from gui.widgets.messages import ask, button, label, show_refusal

Answer = tuple[Message, list[Step]]
MOST_REPLACED = 50
DETECTION_LIMITS = msg(
    "A result beyond an assay’s limit is not unknown: making it missing drops the most extreme patients. It is usual "
    "to take half the lower limit, or the upper limit itself, and to say so in the methods."
)


def settle(parent: QWidget, document: Document, column_name: str, *, of_outcome: bool = True) -> None:
    """With `of_outcome`, a column with no other question is asked about its values beside yes and no."""
    if column_name not in document.table:
        return
    column = document.table[column_name]
    if question := open_question(column) or (stray_question(column) if of_outcome else None):
        _ask(parent, document, column, question)


def _ask(parent: QWidget, document: Document, column: Column, question: Question) -> None:
    def answer(*steps: Step) -> None:
        try:
            document.apply(*steps)
        except Refusal as refusal:
            show_refusal(parent, refusal)
        else:
            # A column can hold both <15 and 999.
            settle(parent, document, column.name, of_outcome=question.kind == "stray")

    def one_by_one() -> None:
        # 99 may be a code where 9 is a count.
        last = open_question(replace(column, real=(*column.real, *question.values[:-1]))) or question
        ask(parent, last.message, *((title, partial(answer, *steps)) for title, steps in _answers(column, last)))

    if question.kind == "unread":
        WordsDialog(parent, column, question, answer).open()
        return
    if question.kind == "stray":
        question = stray_question(replace(column, real=(*column.real, *question.values[1:]))) or question
    answers = [*_answers(column, question), *_for_all_ticks(column, document.table)]
    choices: list[tuple[Message, Callable[[], None]]] = [(title, partial(answer, *steps)) for title, steps in answers]
    if question.kind == "code" and len(question.values) > 1:
        choices.append((msg("Ask for each"), one_by_one))
    ask(parent, question.message, *choices)


def short_answers(column: Column) -> list[Answer]:
    """Where the question is about one code, its two answers need no dialog."""
    question = open_question(column)
    return _answers(column, question) if question and question.kind == "code" and len(question.values) == 1 else []


def reading_choices(question: Question) -> dict[str, Message]:
    """The two settings that answer a question on how to read a column, each with what it makes of the first value."""
    if question.kind == "doubt":
        return {answer: reading.title for answer, reading in question.readings.items()}
    word = str(question.values[0])
    first, second = both_readings(question, word)
    if question.kind == "decimal":
        decimals = msg("Decimals: about {value:short}", value=round(first, 1))
        thousands = msg("Thousands: {value:exact}", value=second)
        return {",": decimals, ".": thousands} if "," in word else {".": decimals, ",": thousands}
    day_first, month_first = (shown_date(days // 1) for days in (first, second))
    return {"dmy": msg("Day first: {date}", date=day_first), "mdy": msg("Month first: {date}", date=month_first)}


def _answers(column: Column, question: Question) -> list[Answer]:
    def said(**changes: Any) -> list[Step]:
        return [Describe(name=column.name, changes=Description(**changes))]

    def replaced(*cells: float | str) -> list[Step]:
        return [ReplaceValues(name=column.name, pairs=tuple(zip(map(_cell, values), cells, strict=True)))]

    values = question.values
    missing, real = said(missing=(*column.missing, *values)), said(real=(*column.real, *values))
    match question.kind:
        case "doubt":
            return [(title, said(answer=answer)) for answer, title in reading_choices(question).items()]
        case "uncomputed":
            return [(msg("Treat them as missing"), missing)]
        case "code" if len(values) > 1:
            return [(msg("They all mean “missing”"), missing), (msg("They are real values"), real)]
        case "code":
            return [(msg("It means “missing”"), missing), (msg("It is a real value"), real)]
        case "stray":
            levels = (level for level in column.as_categorical().levels if truth_of(level) is not None)
            meant = [(msg("It means “{level}”", level=level.title), replaced(level.value)) for level in levels]
            return [*meant, (msg("It means “missing”"), missing), (msg("It is another outcome"), real)]
    readings = zip(*(both_readings(question, str(word)) for word in values), strict=True)
    return [(title, replaced(*read)) for title, read in zip(reading_choices(question).values(), readings, strict=True)]


def _cell(value: Value) -> float | str:
    return value if isinstance(value, str) else float(value)


def _for_all_ticks(column: Column, table: Table) -> list[Answer]:
    """A sheet with one column of ticks has twenty."""
    ticked = [each.name for each in table.columns if each.doubt == "ticks" and not each.several and asked_of(each)]
    if column.name not in ticked or len(ticked) < 2:
        return []
    steps: list[Step] = [Describe(name=name, changes=Description(answer="no")) for name in ticked]
    return [(msg("“No” in all {n} such columns", n=len(ticked)), steps)]


class WordsDialog(Dialog):
    """What each text among a column's numbers or dates stands for."""

    def __init__(self, parent: QWidget, column: Column, question: Question, answer: Callable[[Step], None]) -> None:
        super().__init__(parent, tr("Text among the values"), "opening-data", "What is asked")
        self._column, self._answer = column, answer
        self._words = list(map(str, question.values))
        self.fields = {word: QLineEdit(self._proposed(word)) for word in self._words[:MOST_REPLACED]}
        self.problem = label(role="problem", wrap=True)
        asked = msg(
            "“{name}” holds text among its values. Type the value that each text stands for, or leave the box empty "
            "to make it missing.",
            name=column.name,
        )
        limits = label(DETECTION_LIMITS, "muted", wrap=True)
        parts = label(asked, wrap=True), self._form(), limits, self.problem, self._buttons()
        stacked(*parts, on=self, margin=14, spacing=10)
        self.problem.hide()
        limits.setVisible(any(word.startswith(tuple("<>≤≥")) or self._proposed(word) for word in self._words))
        self.resize(em(self, 32), em(self, 13 + 2 * min(len(self.fields), 8)))
        self.fields[self._words[0]].setFocus()
        self.fields[self._words[0]].selectAll()

    def _proposed(self, word: str) -> str:
        value = usual_value(word) if self._column.kind is Kind.CONTINUOUS else None
        return "" if value is None else render(compose("{x:exact}", x=value), current_language())

    def _form(self) -> QScrollArea:
        page, area = QWidget(), QScrollArea()
        form = QFormLayout(page)
        for word, field in self.fields.items():
            field.setPlaceholderText(tr("missing"))
            field.setAccessibleName(word)
            form.addRow(label(compose("{word} →", word=word[:40])), field)
        area.setWidget(page)
        area.setWidgetResizable(True)
        return area

    def _buttons(self) -> QDialogButtonBox:
        buttons, roles = QDialogButtonBox(), QDialogButtonBox.ButtonRole
        categories = Describe(name=self._column.name, changes=Description(kind=Kind.CATEGORICAL))
        buttons.addButton(button(msg("These are all categories"), partial(self._end, categories)), roles.ResetRole)
        if len(self._words) > MOST_REPLACED:
            emptied = ReplaceValues(name=self._column.name, pairs=tuple((word, None) for word in self._words))
            every = msg("Make all {count} texts missing", count=len(self._words))
            buttons.addButton(button(every, partial(self._end, emptied)), roles.ResetRole)
        apply = button(msg("Apply"), self._replace, "primary")
        buttons.addButton(apply, roles.AcceptRole)
        buttons.addButton(button(msg("Cancel"), self.reject), roles.RejectRole)
        apply.setDefault(True)
        return buttons

    def _replace(self) -> None:
        cells = typed_cells(self._column, [field.text() for field in self.fields.values()], current_language())
        if unread := [cell for cell in cells if isinstance(cell, str)]:
            self.problem.setText(tr("“{text}” cannot be read as a value of this column.", text=unread[0]))
            self.problem.show()
        else:
            self._end(ReplaceValues(name=self._column.name, pairs=tuple(zip(self.fields, cells, strict=True))))

    def _end(self, step: Step) -> None:
        self.accept()
        self._answer(step)
