"""The capability by which a family says how R fits it. `analysis/scripts` writes the rest of the script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from numpy.typing import NDArray

from analysis.core.text import Message, msg
from analysis.design.coding import Coding
from analysis.design.groups import Clusters

if TYPE_CHECKING:
    from analysis.models.fitted import FittedModel

# Of the width of an estimate's interval. `CLOSE` is for fits that R ends by a general optimiser.
EXACT, CLOSE = 1e-5, 1e-3
# About one standard error, for a method that R has only in another form.
LOOSE = 0.25
# R's default stops early enough to move a standard error in its fifth digit.
GLM_CONTROL = "control = glm.control(epsilon = 1e-13, maxit = 200)"
OWN_DF = msg("lme4 has no between-within degrees of freedom, so they are Clinistat’s.")


class RNames(Protocol):
    """It puts what a command needs in the data frame `d`, and says what R calls it there."""

    @property
    def response(self) -> str:
        """The outcome: a measurement or its logarithm, a count, 0 and 1, or a factor."""

    @property
    def terms(self) -> str:
        """The right side of the formula."""

    def numbers(self, name: str, values: NDArray[Any] | None = None) -> str:
        """A variable of the sample, or other values to go by that name."""

    def groups(self, groups: Clusters | str) -> str:
        """As serial numbers."""

    def columns(self, coding: Coding) -> Sequence[str]:
        """An expression for each column of a term."""


@dataclass(frozen=True)
class RCommand:
    """Lines that leave the model in `fit`, and expressions that read it."""

    fit: str
    # The columns' coefficients, equation after equation, then any other parameters.
    estimates: str = "coef(fit)"
    has_intercept: bool = True
    # None where R gives only the estimates.
    covariance: str | None = "vcov(fit)"
    # A number, or a function of a contrast. None where R has no equal, and takes Clinistat's.
    df: str | None = "Inf"
    # Limits and p of each coefficient, where they are not Wald's.
    profile: str | None = None
    # Each row's gradient, where the package sandwich cannot read `fit`.
    scores: str | None = None
    # For a weighted least squares: its matrix and its residuals, scaled to equal variance.
    working: str | None = None
    # The family's own robust covariance.
    robust: str | None = None
    # The test that `drop1` makes of each term.
    term_test: str | None = None
    # Whether R gives NA for a column that the others determine, and goes on.
    drops_aliases: bool = False
    tolerance: float = EXACT
    # What R does otherwise.
    caveat: Message | None = None


@runtime_checkable
class Scripted(Protocol):
    """An R script that checks the figures."""

    def r_command(self, model: "FittedModel[Any]", r: RNames) -> RCommand | None:
        """None where R has no equal to this fit."""


def glm_command(formula: str, family: str) -> RCommand:
    return RCommand(
        f"fit <- glm({formula}, family = {family}, data = d, {GLM_CONTROL})",
        working='sqrt(weights(fit, "working")) * model.matrix(fit), residuals(fit, "pearson")',
        term_test="Chisq",
        drops_aliases=True,
    )


def glmer_command(formula: str, family: str, points: int) -> RCommand:
    """Its standard errors come from finite differences."""
    return RCommand(
        f"fit <- lme4::glmer({formula}, data = d, family = {family},\n"
        f'  nAGQ = {points}, control = lme4::glmerControl(optimizer = "bobyqa", tolPwrss = 1e-11))',
        estimates="lme4::fixef(fit)",
        df=None,
        tolerance=10 * CLOSE,
        caveat=OWN_DF,
    )


def r_offset(person_time: str, r: RNames) -> str:
    """The end of a formula."""
    return f" + offset(log({r.numbers(person_time)}))" if person_time else ""
