"""The options of the search for a variable's form."""

from typing import Annotated

import msgspec

from analysis.core.options import MORE, Number, Role, Term, Terms
from analysis.core.text import msg
from analysis.models.spec import ModelSpec


class FormOptions(ModelSpec, frozen=True, kw_only=True):
    # The closed test compares deviances, which cannot be pooled.
    imputes = False

    studied: Annotated[str, Role(msg("Variable to study"), wants="continuous", required=True)] = msgspec.field(
        default="", name="variable"
    )
    terms: Annotated[tuple[Term, ...], Terms(msg("Adjusted for"))] = ()
    groups: Annotated[int, Number(msg("Quantile groups"), 3, 20, group=MORE)] = 5
    knots: Annotated[int, Number(msg("Knots of the spline"), 3, 7, group=MORE)] = 4
