"""The options of generalised estimating equations."""

from typing import Annotated, Literal

from analysis.blocks.model.options import ModelOptions
from analysis.core.options import Choice, LevelOf, Role, Value
from analysis.core.text import msg
from analysis.estimators.gee import Correlation

CORRELATIONS = {
    "exchangeable": msg("Constant (exchangeable)"),
    "ar1": msg("Fading with time (AR1)"),
    "independence": msg("None assumed (independence)"),
}


class GeeOptions(ModelOptions, frozen=True, kw_only=True):
    outcome: Annotated[str, Role(msg("Outcome"), required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Event"), "outcome", when=("model", ("logistic",)))] = None
    model: Annotated[
        Literal["logistic", "linear"],
        Choice(msg("The outcome is"), {"logistic": msg("Yes or no"), "linear": msg("A measurement")}),
    ] = "logistic"
    cluster: Annotated[str, Role(msg("What groups the rows?"), required=True)] = ""
    correlation: Annotated[
        Correlation,
        Choice(
            msg("Correlation within a group"),
            CORRELATIONS,
            hint=msg("A working guess: the robust standard errors stay valid if it is wrong."),
        ),
    ] = "exchangeable"
    time: Annotated[str, Role(msg("Time"), wants="continuous", required=True, when=("correlation", ("ar1",)))] = ""

    def model_variables(self) -> list[str]:
        return [*super().model_variables(), self.cluster, *[self.time] * (self.correlation == "ar1")]
