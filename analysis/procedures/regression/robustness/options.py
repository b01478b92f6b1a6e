"""The options of “How robust is my result?”: a model, and its exposure."""

from typing import Annotated

from analysis.core.errors import Refusal
from analysis.core.options import LevelOf, Role, Term, Terms, Value
from analysis.core.text import msg
from analysis.data.levels import reference_index
from analysis.data.table import Column
from analysis.models.spec import ModelSpec


def first_compared(column: Column) -> int | None:
    return int(reference_index(column) == 0) if len(column.levels) > 1 else None


class RobustnessOptions(ModelSpec, frozen=True, kw_only=True):
    leading = "outcome", "model", "exposure", "level"

    exposure: Annotated[str, Role(msg("Exposure"), required=True)] = ""
    level: Annotated[
        Value | None,
        LevelOf(
            msg("Category followed"),
            "exposure",
            default=first_compared,
            hint=msg("It is compared with the reference."),
        ),
    ] = None
    terms: Annotated[tuple[Term, ...], Terms(msg("Confounders"), required=True)] = ()

    def check(self) -> None:
        super().check()
        if self.exposure and self.exposure == self.outcome:
            raise Refusal(msg("Each role needs a different variable."))
