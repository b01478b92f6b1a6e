"""Diagnostics of a least-squares fit without weights, and variance inflation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, gram, inverse, over_blocks, row_blocks, row_quadratic
from analysis.estimators.fit import Test
from analysis.estimators.least_squares import LeastSquaresFit

# Nearer to 1 than this, a leverage means that the row alone sets a coefficient.
ROUNDING = 1e-10
# These find any change of spread that is large enough to matter.
ENOUGH_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Influence:
    """As R's hatvalues, rstandard, rstudent and cooks.distance. Where the leverage is 1 the others are NaN."""

    leverage: Floats
    standardised: Floats
    studentised: Floats
    cook: Floats


def measure_influence(x: Floats, fit: LeastSquaresFit) -> Influence:
    leverage, df = row_quadratic(x, fit.unscaled_covariance), fit.residual_df
    standardised, studentised, cook = np.empty((3, len(x)))
    for rows in row_blocks(x):
        rest = np.where(leverage[rows] < 1 - ROUNDING, 1 - leverage[rows], np.nan)
        standardised[rows] = scaled = fit.residuals[rows] / np.sqrt(rest * (fit.residual_sum / df))
        studentised[rows] = scaled * np.sqrt((df - 1) / np.maximum(df - scaled**2, 0))
        cook[rows] = scaled**2 * leverage[rows] / (rest * fit.rank)
    return Influence(leverage, standardised, studentised, cook)


def hc3_covariance(x: Floats, fit: LeastSquaresFit, weights: Floats | None) -> Floats:
    """A row that alone sets a coefficient has no residual to go by, so it takes the model's variance."""
    rest = 1 - row_quadratic(x, fit.unscaled_covariance)
    scores = np.where(
        rest > ROUNDING, fit.residuals / np.maximum(rest, ROUNDING), np.sqrt(fit.residual_sum / fit.residual_df)
    )
    return (
        fit.unscaled_covariance
        @ gram(x, scores**2 if weights is None else scores**2 * weights)
        @ fit.unscaled_covariance
    )


def koenker_tests(
    x: Floats, cross: Floats, residuals: Floats, weights: Floats | None, directions: Iterable[Floats]
) -> list[Test]:
    """Breusch and Pagan's test without normal errors: n R² of the squared residuals on each set of combinations of the
    centred columns, whose X'WX is `cross`."""
    squares = residuals * residuals
    squares -= np.average(squares, weights=weights)
    weighted = squares if weights is None else weights * squares
    products, variance = weighted @ x, weighted @ squares / cross[0, 0]
    # Residuals of one size, as when every group has two equal rows apart, leave only rounding here.
    if not variance > 1e-20 * (residuals @ residuals / len(residuals)) ** 2:
        variance = np.nan

    def test(rows: Floats) -> Test:
        checkpoint()
        used = np.flatnonzero(rows.any(axis=0))
        pull, own = rows @ products, rows[:, used] @ cross[np.ix_(used, used)] @ rows[:, used].T
        return Test(float(pull @ inverse(own) @ pull / variance) if own.any() else np.nan, len(pull))

    return list(map(test, directions))


def leverage_test(x: Floats, fit: LeastSquaresFit) -> Test:
    """Koenker's test that the spread grows with the leverage, as when it is wider at both ends of a variable."""
    rows = slice(None, None, len(x) // ENOUGH_ROWS + 1)
    leverages, squares = row_quadratic(x[rows], fit.unscaled_covariance), fit.residuals[rows] ** 2
    if any(np.ptp(each) <= 1e-8 * each.max() for each in (leverages, squares)):
        return Test(np.nan, 1)
    return Test(len(squares) * max(float(np.corrcoef(leverages, squares)[0, 1]), 0) ** 2, 1)


def square_tests(x: Floats, fit: LeastSquaresFit, columns: Sequence[int]) -> list[Test]:
    """For each of these centred columns, the F test of adding its square to the model."""

    def of_block(rows: slice) -> tuple[Floats, ...]:
        squares = np.square(x[rows].T[list(columns)])
        return np.dot(squares, x[rows]), np.vecdot(squares, squares), np.dot(squares, fit.residuals[rows])

    cross, own, pull = over_blocks(x, of_block)
    unexplained = own - row_quadratic(cross, fit.unscaled_covariance)
    gains, df = np.where(unexplained > 1e-8 * own, pull**2 / unexplained, np.nan), fit.residual_df - 1
    return [Test(float(gain * df / np.maximum(fit.residual_sum - gain, 0)), 1, df) for gain in gains]


def generalised_vifs(cross: Floats, terms: Iterable[NDArray[np.intp]], reported: Floats) -> list[float]:
    """Fox and Monette's, for the slopes `reported @ coefficients`, from the centred X'X and each term's columns."""
    covariance, precision = inverse(cross), cross
    if (reported != np.eye(len(reported))).any():
        back = np.linalg.inv(reported)
        covariance, precision = reported @ covariance @ reported.T, back.T @ cross @ back
    blocks = (np.ix_(columns, columns) for columns in terms)
    return [float(np.exp(np.linalg.slogdet(covariance[at])[1] + np.linalg.slogdet(precision[at])[1])) for at in blocks]
