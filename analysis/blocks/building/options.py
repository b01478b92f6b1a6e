"""The options of a procedure that serves both linear and logistic models."""

from typing import Annotated, Any, Literal

from analysis.blocks.model.outcome import Scale
from analysis.core.options import MORE, Choice, Form, LevelOf, Options, Role, Switch, Value
from analysis.core.text import Message, msg

Family = Literal["linear", "logistic"]
FAMILIES: dict[Family, Message] = {
    "linear": msg("A measurement (linear)"),
    "logistic": msg("Yes/no (logistic)"),
}
FORMS: dict[Form, Message] = {
    "linear": msg("Straight line"),
    "log": msg("Logarithm"),
    "quadratic": msg("Quadratic"),
    "spline": msg("Cubic spline"),
    "fp": msg("Fractional polynomial"),
    "quantiles": msg("Quantile groups"),
}
LOG_OUTCOME = msg("Logarithm of the outcome")
LOG_OUTCOME_HINT = msg("For a positive, skewed outcome. Effects become percent changes.")


class EitherOptions(Options, frozen=True, kw_only=True):
    model: Annotated[Family, Choice(msg("Kind of outcome"), FAMILIES)] = "linear"
    outcome: Annotated[str, Role(msg("Outcome"), required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Event"), "outcome", when=("model", ("logistic",)))] = None
    log_outcome: Annotated[
        bool, Switch(LOG_OUTCOME, hint=LOG_OUTCOME_HINT, group=MORE, when=("model", ("linear",)))
    ] = False

    @property
    def scale(self) -> Scale:
        return "logit" if self.model == "logistic" else "log" if self.log_outcome else "identity"


def outcome_fields(options: Options, family: Family) -> dict[str, Any]:
    """The options that pass unchanged between a model and the procedures that build it."""
    names = "sheet", "id", "variables", "outcome", "event" if family == "logistic" else "log_outcome"
    return {name: getattr(options, name) for name in names}
