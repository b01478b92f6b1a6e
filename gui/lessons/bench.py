"""What a lesson asks of the window beside it."""

from collections.abc import Callable
from typing import Any, Protocol

from analysis.lessons.checking import Expected
from analysis.lessons.lesson import LessonStep
from analysis.results.table import ResultTable
from gui.project.document import Document


class Bench(Protocol):
    @property
    def document(self) -> Document: ...

    @property
    def options(self) -> dict[str, Any]:
        """Those of the analysis on screen."""

    def guard(self, may_close: Callable[[Callable[[], object]], bool]) -> None:
        """Until `leave`, the window asks this before it closes, and tells it how to try again."""

    def watch_cells(self, chosen: Callable[[ResultTable, int, int], object]) -> None:
        """`chosen` gets the table, the row and the column of each cell of a result that is clicked."""

    def step_at(self, table: ResultTable, row: int, column: int) -> LessonStep:
        """The step whose answer is this cell of the result on screen. Raises Refusal."""

    def watch(self, changed: Callable[[], object]) -> None:
        """`changed` is called whenever the analysis on screen, or its result, is another."""

    def is_ready_for(self, step: LessonStep) -> bool: ...

    def expected(self, step: LessonStep) -> Expected:
        """Raises a Refusal that says what is left to do."""

    def carry_out(self, step: LessonStep) -> None: ...

    def point_at(self, step: LessonStep) -> None: ...

    def enter(self, hides_analyses: bool) -> None:
        """Make room for the lesson. It is called again once the window's contents are made anew."""

    def leave(self) -> None: ...

    def take_focus(self) -> None: ...
