"""A lesson, as its TOML file describes it. `docs/manual/en/lessons.md` gives the format."""

from typing import Annotated, Any

import msgspec

from analysis.core.options import Record, Value

# As a `sample`, in per cent: every student gets all the patients.
WHOLE = 100
SMALLEST_SAMPLE = 10


class Cell(Record, frozen=True, kw_only=True):
    """Where a result holds an answer. Tables and columns go by their key, or by their title in any language."""

    table: str
    column: str
    # A variable's name, the start of a row's title, or a position from 1. A table of one row needs none.
    row: str | Annotated[int, msgspec.Meta(ge=1)] | None = None
    # A value of the variable that `row` names.
    level: Value | None = None
    # In place of `row`: the row in which this column is largest.
    largest: str = ""


class LessonStep(Record, frozen=True, kw_only=True):
    title: str
    text: str = ""
    # What to click, one instruction each, to reach `analysis` with these `options`.
    clicks: tuple[str, ...] = ()
    analysis: str = ""
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    # The table or figure to look at, if it is not the answer's table.
    show: str = ""
    playground: str = ""
    question: str = ""
    answer: Cell | None = None
    choices: tuple[str, ...] = ()
    # The position of the right choice, from 1.
    right: int = 0
    hint: str = ""
    explanation: str = ""

    @property
    def block(self) -> str:
        return self.show or (self.answer.table if self.answer else "")


class Lesson(Record, frozen=True, kw_only=True):
    title: str
    summary: str = ""
    # One of the two: a bundled example's key, or the name of a file beside the lesson's.
    example: str = ""
    data: str = ""
    # The percentage of the patients that each student gets, drawn from their name and the seed.
    sample: Annotated[int, msgspec.Meta(ge=SMALLEST_SAMPLE, le=WHOLE)] = WHOLE
    seed: int = 0
    # Whether “Do it for me” and “Show the answer” are offered.
    assisted: bool = True
    steps: Annotated[tuple[LessonStep, ...], msgspec.Meta(min_length=1)] = msgspec.field(name="step")

    @property
    def questions(self) -> list[LessonStep]:
        return [step for step in self.steps if step.question]
