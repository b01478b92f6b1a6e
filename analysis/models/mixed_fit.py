"""A fitted mixed model, linear or logistic, and the tests of its random effects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.memory import cached_property
from analysis.core.text import Text
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats, gram
from analysis.estimators.distributions import chi2_p
from analysis.estimators.fit import Fit
from analysis.estimators.mixed.between_within import Strata, strata_of
from analysis.estimators.mixed.components import Component
from analysis.estimators.mixed.structure import Grouping
from analysis.models.random_part import RandomPart, read_random
from analysis.models.spec import ModelSpec

LOGISTIC_VARIANCE = np.pi**2 / 3
NO_GAIN = 1e-5
WRONG_OPTIMUM = 0.02


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedFit(Fit):
    # The rows that are not separated.
    x: Floats
    y: Floats
    weights: Floats | None = None
    parts: Sequence[RandomPart]
    components: Sequence[Component]
    # For a yes/no outcome, that of the latent logistic variable.
    residual_variance: float
    # The standard error of log σ, in a model that has a σ.
    log_sigma_error: float | None = None
    # With AR(1) residuals: how far apart two rows are, and their correlation and σ with their limits.
    serial: tuple[Text, Callable[[], Floats]] | None = None
    # Quadrature points for each group; 1 is Laplace's approximation.
    points: int = 0
    # The greatest log-likelihood of the same terms under another random part.
    refit: Callable[[Sequence[Grouping]], float]

    def random(self) -> Iterator[tuple[RandomPart, Component]]:
        return zip(self.parts, self.components, strict=True)

    @property
    def fewest_groups(self) -> int:
        return min(len(part.groups) for part in self.parts)

    def strata(self, design: Design, spec: ModelSpec) -> Strata:
        """A likelihood ratio draws on the separated rows too."""
        parts = self.parts if self.separated is None else read_random(design.sample, spec)
        return strata_of(design.matrix, [part.grouping for part in parts], design.sample.frequencies.sum())

    @cached_property
    def fixed(self) -> np.ndarray:
        """Each row's prediction from the terms alone."""
        return np.asarray(self.x @ self.coefficients[: self.x.shape[1]])

    @cached_property
    def fitted(self) -> np.ndarray:
        """Each row's prediction with its groups' effects."""
        total = self.fixed.copy()
        for part, component in self.random():
            for z, predictions in zip(part.grouping.z.T, component.predictions.T, strict=True):
                total += z * predictions[part.groups.codes]
        return total

    @cached_property
    def residuals(self) -> np.ndarray:
        return np.asarray(self.y - self.fitted)

    @cached_property
    def studentised(self) -> np.ndarray:
        """In a linear model, each residual over its SD without that row, the variances' ratios being taken as known."""
        leverages = np.zeros(len(self.y))
        for part, component in self.random():
            z, covariances, own = part.grouping.z.T, component.conditional_covariances, np.zeros(len(self.y))
            for i, j in np.ndindex(covariances.shape[:2]):
                own += z[i] * z[j] * covariances[i, j][part.groups.codes]
            leverages = np.maximum(leverages, own / self.residual_variance)
        scaled, df = self.residuals / np.sqrt(self.residual_variance * (1 - leverages)), self.n - self.rank
        return np.asarray(scaled * np.sqrt((df - 1) / np.maximum(df - scaled**2, 0)))

    @cached_property
    def group_variances(self) -> list[float]:
        """The variance that each grouping adds to a row, averaged over the rows (Johnson 2014)."""
        zs = (part.grouping.z for part in self.parts)
        return [
            float(np.vdot(gram(z, self.weights), c.covariance)) / self.n
            for z, c in zip(zs, self.components, strict=True)
        ]

    @cached_property
    def random_tests(self) -> list["RandomTest"]:
        return list(_random_tests(self))

    @property
    def is_optimal(self) -> bool:
        """A simpler model that fits better proves that the search stopped at a local optimum."""
        return self.converged and all(test.gain > -WRONG_OPTIMUM for test in self.random_tests)

    def enclosing(self, part: RandomPart) -> list[int]:
        """The groupings that two rows of one of this part's groups always share, itself included."""
        return [
            index
            for index, other in enumerate(self.parts)
            if other is part or part.groups.is_constant(other.groups.codes)
        ]


@dataclass(frozen=True)
class RandomTest:
    """The likelihood-ratio test that one variable's slope, or the level (None), is the same in every group."""

    part: RandomPart
    variable: str | None
    # The fall in deviance.
    gain: float
    parameters: int

    @property
    def statistic(self) -> float:
        return 0.0 if self.gain < NO_GAIN else self.gain

    @property
    def p(self) -> float:
        """A variance cannot be negative, so the null distribution is an even mixture of two χ² (Stram and Lee 1994)."""
        if self.statistic == 0:
            return 1.0
        fewer = chi2_p(self.statistic, self.parameters - 1) if self.parameters > 1 else 0
        return float(fewer + chi2_p(self.statistic, self.parameters)) / 2


def _random_tests(fit: MixedFit) -> Iterator[RandomTest]:
    """Each slope; and the level where there is no slope, since with one it depends on where x is zero."""
    for part in fit.parts:
        others = [other.grouping for other in fit.parts if other is not part]
        variables: list[str | None] = [*part.slopes] or [None]
        for variable in variables:
            reduced = part.without(variable)
            rest = [reduced.grouping] if reduced.effect_variables else []
            gain = 2 * (fit.loglik - fit.refit([*others, *rest]))
            parameters = part.grouping.parameter_count - sum(grouping.parameter_count for grouping in rest)
            yield RandomTest(part, variable, gain, parameters)
