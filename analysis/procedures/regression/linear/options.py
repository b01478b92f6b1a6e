"""The options of linear regression."""

from typing import Annotated, Literal

from analysis.blocks.model.options import ModelOptions
from analysis.core.options import MORE, Switch
from analysis.core.text import msg
from analysis.models.controls import MeasuredOutcome

REFIT = msg("Refit without the unusual rows")


class LinearOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["linear"] = "linear"
    outcome: MeasuredOutcome = ""
    refit: Annotated[bool, Switch(REFIT, hint=msg("Shows both models side by side."), group=MORE)] = False
