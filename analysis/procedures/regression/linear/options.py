"""The options of linear regression."""

from typing import Annotated

from analysis.blocks.building.options import LOG_OUTCOME, LOG_OUTCOME_HINT
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.outcome import Scale
from analysis.core.options import MORE, Switch
from analysis.core.text import msg

ROBUST = msg("Robust standard errors (HC3)")
REFIT = msg("Refit without the unusual rows")


class LinearOptions(ModelOptions, frozen=True, kw_only=True):
    log_outcome: Annotated[bool, Switch(LOG_OUTCOME, hint=LOG_OUTCOME_HINT)] = False
    robust: Annotated[bool, Switch(ROBUST, hint=msg("Valid when the spread of the residuals is not constant."))] = False
    refit: Annotated[bool, Switch(REFIT, hint=msg("Shows both models side by side."), group=MORE)] = False

    @property
    def scale(self) -> Scale:
        return "log" if self.log_outcome else "identity"
