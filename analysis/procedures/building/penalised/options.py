"""The options of the lasso and elastic net."""

from typing import Annotated, Literal

from analysis.core.options import MORE, Choice, Number, Term, Terms
from analysis.core.text import msg
from analysis.models.family import ERROR_KEYS, Penalties
from analysis.models.spec import ModelSpec

RULES = {"minimum": msg("Lowest error"), "one_se": msg("Simplest within one SE")}


class PenalisedOptions(ModelSpec, frozen=True, kw_only=True):
    needs = Penalties
    imputes = False

    terms: Annotated[tuple[Term, ...], Terms(msg("Candidates"), required=True)] = ()
    unpenalised: Annotated[
        tuple[Term, ...],
        Terms(msg("Never penalised"), hint=msg("The exposure and known confounders: they always stay.")),
    ] = ()
    mix: Annotated[
        float,
        Number(msg("Mix (1 is the lasso)"), 0, 1, hint=msg("0 is ridge regression. 0.5 suits correlated variables.")),
    ] = 1
    penalty: Annotated[float | None, Number(msg("Penalty (λ)"), 0, 1e15, msg("Cross-validated"))] = None
    rule: Annotated[
        Literal["minimum", "one_se"], Choice(msg("Cross-validated penalty"), RULES, when=("penalty", (None,)))
    ] = "minimum"
    folds: Annotated[int, Number(msg("Folds"), 3, 50, group=MORE)] = 10

    def takes(self, key: str) -> bool:
        """The penalty is the method, and there are no errors."""
        return super().takes(key) and key not in (*ERROR_KEYS, "robust", "link", "method", "trials", "weights")
