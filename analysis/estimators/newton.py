"""Newton's method for any concave log-likelihood, which tells a maximum from a likelihood that rises for ever."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.estimators.algebra import Floats, inverse, over_blocks
from analysis.estimators.fit import Fit

# A far outlier slows the steps to one for each factor of e in its squared distance.
PATIENCE, MOST_STEPS = 30, 300
# Curvature is lost to rounding at this share of the columns' own, and to underflow at this value.
FLAT, UNDERFLOW = 1e-12, 1e-200
# Newton's decrement is the squared distance to the optimum, in standard errors.
SETTLED = 1e-14
# The most that the last step may move a linear predictor, which bounds the relative error of the covariance.
NEGLIGIBLE_MOVE = 1e-6

# The log-likelihood, its gradient and the information.
Evaluation = tuple[float, Floats, Floats]
Mask = NDArray[np.bool_]


class Concave(Protocol):
    def evaluate(self, coefficients: Floats) -> Evaluation:
        """Outside the parameters' range, the log-likelihood is NaN or −∞, and the step is halved."""

    def longest_move(self, step: Floats) -> float:
        """The most that it changes a row's linear predictor."""

    def separated(self) -> Mask:
        """What is predicted without error, from the data alone: see `separation.separated_rows`."""

    def separated_along(self, step: Floats) -> Mask | None:
        """The same, where this step proves it at less cost."""


@dataclass(frozen=True, eq=False)
class Maximum:
    coefficients: Floats
    covariance: Floats
    loglik: float
    converged: bool


def maximise(
    likelihood: Concave, coefficients: Floats, evaluated: Evaluation | None = None, near_enough: float = -np.inf
) -> Maximum | Mask:
    """The maximum or, where there is none, what is separated. A mere start may stop at the decrement `near_enough`."""
    loglik, gradient, information = evaluated or likelihood.evaluate(coefficients)
    exists, decrement = False, 0.0
    for steps in range(MOST_STEPS):
        covariance, is_flat = _inverse_or_damped(information)
        # Once rounding may steer the steps, they prove nothing either way: the data alone decide.
        if not exists and (is_flat or steps == PATIENCE):
            if (found := likelihood.separated()).any():
                return found
            exists = True
        step = covariance @ gradient
        previous, decrement = decrement, float(gradient @ step)
        # The moves cost a pass over the rows. They matter at the end, and where separation slows the steps down.
        is_telling = decrement < 1e-6 or previous / 100 < decrement < 0.05
        move = likelihood.longest_move(step) if is_telling else np.nan
        # A step that moves no prediction proves that the maximum exists; a flat likelihood alone does not.
        if decrement < near_enough or move < (1e-3 if decrement < SETTLED else NEGLIGIBLE_MOVE):
            return Maximum(coefficients + step, covariance, loglik + decrement / 2, True)
        if move > 0.1 and not exists and (separated := likelihood.separated_along(step)) is not None:
            return separated
        coefficients, loglik, gradient, information = _climb(likelihood, coefficients, step, loglik)
    # The maximum exists, and what still moves may be too flat to change the likelihood.
    return Maximum(coefficients, covariance, loglik, decrement < FLAT)


def _inverse_or_damped(information: Floats) -> tuple[Floats, bool]:
    """The inverse, and whether some direction is so flat that it had to be given a little curvature."""
    diagonal = information.diagonal()
    with suppress(np.linalg.LinAlgError):
        covariance = inverse(information)
        if (covariance.diagonal() * diagonal < 1 / FLAT).all() and (diagonal > UNDERFLOW).all():
            return covariance, False
    return inverse(information + np.diag(FLAT * diagonal + UNDERFLOW)), True


def _climb(
    likelihood: Concave, coefficients: Floats, step: Floats, loglik: float
) -> tuple[Floats, float, Floats, Floats]:
    """Take the step, halved until the likelihood does not fall."""
    for _ in range(30):
        reached = likelihood.evaluate(coefficients + step)
        if reached[0] >= loglik - 1e-10 * (1 + abs(loglik)):
            break
        step = step / 2
    return coefficients + step, *reached


def longest_move(x: Floats, step: Floats, observed: Mask | None = None) -> float:
    def of_block(rows: slice) -> tuple[float]:
        return (np.abs(x[rows] @ step * (1 if observed is None else observed[rows])).max(),)

    return float(over_blocks(x, of_block, np.maximum)[0])


def refit_together(
    evaluate_many: Callable[[Floats], tuple[Floats, Floats]], full: Maximum | Fit, dropped: Sequence[NDArray[np.intp]]
) -> Floats:
    """The maximum without each set of parameters, by steps with the full model's curvature. NaN where they stall.

    `evaluate_many` gives the log-likelihood and the gradient at each row of coefficients.
    """
    covariance = full.covariance
    pulls = [covariance[:, columns] @ inverse(covariance[np.ix_(columns, columns)]) for columns in dropped]

    def constrained(vectors: Floats, models: NDArray[np.intp]) -> Floats:
        return vectors - [pulls[model] @ vector[dropped[model]] for vector, model in zip(vectors, models, strict=True)]

    active = np.arange(len(dropped))
    coefficients = constrained(np.tile(full.coefficients, (len(dropped), 1)), active)
    result, last_decrements = np.full(len(dropped), np.nan), np.full(len(dropped), np.inf)
    while len(active):
        logliks, gradients = evaluate_many(coefficients)
        steps = constrained(gradients @ covariance, active)
        decrements = np.einsum("ij,ij->i", gradients, steps)
        lost = full.loglik - logliks
        # Adding what the next step would gain errs only as far as the curvature does, which the steps' shrinking shows.
        error = decrements * np.sqrt(np.abs(decrements) / np.minimum(last_decrements, np.abs(lost) + 1e-12))
        settled = error < 1e-7 * np.minimum(lost, 1e4) + 1e-12
        result[active[settled]] = (logliks + decrements / 2)[settled]
        going = ~settled & (decrements < last_decrements / 2)
        active, coefficients, last_decrements = active[going], (coefficients + steps)[going], decrements[going]
    return result
