"""What a lesson asks of the window beside it."""

from collections.abc import Callable
from typing import Protocol

from analysis.lessons.checking import Expected
from analysis.lessons.lesson import LessonStep


class Bench(Protocol):
    def watch(self, changed: Callable[[], object]) -> None:
        """`changed` is called whenever the analysis on screen, or its result, is another."""

    def is_ready_for(self, step: LessonStep) -> bool: ...

    def expected(self, step: LessonStep) -> Expected:
        """Raises a Refusal that says what is left to do."""

    def carry_out(self, step: LessonStep) -> None: ...

    def point_at(self, step: LessonStep) -> None: ...

    def enter(self) -> None:
        """Make room for the lesson. It is called again once the window's contents are made anew."""

    def leave(self) -> None: ...

    def take_focus(self) -> None: ...
