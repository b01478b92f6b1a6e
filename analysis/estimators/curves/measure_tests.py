"""One measure of each curve, compared between two sides."""

from dataclasses import replace

import numpy as np

from analysis.estimators.curves import Floats
from analysis.estimators.curves.permutation import Sides
from analysis.estimators.means import Moments, TTest, one_sample, welch
from analysis.estimators.sandwich import cluster_sandwich


def measure_test(values: Floats, sides: Sides) -> tuple[int, TTest]:
    """The people who have it, and the first side less the second: paired, by Welch's test, or by regression."""
    known = np.isfinite(values)
    first, second = sides.first & known, sides.second & known
    if sides.paired:
        both = np.isin(sides.people, np.intersect1d(sides.people[first], sides.people[second]))
        first, second = first & both, second & both
    sides = replace(sides, first=first, second=second)
    if min(sides.sizes) < 2:
        return sides.count, TTest(np.nan, np.nan, np.nan)
    one, other = (each[:, 0] for each in sides.means(values[:, None]))
    if sides.paired:
        return sides.count, one_sample(Moments.of(one - other))
    if sides.covariates is None:
        return sides.count, welch(Moments.of(one), Moments.of(other))
    x, y = np.column_stack(sides.design()), np.concatenate([one, other])
    coefficients = np.linalg.lstsq(x, y)[0]
    errors = cluster_sandwich(x, y - x @ coefficients, None, np.arange(len(y)))
    return sides.count, TTest(
        coefficients[-1], np.sqrt(errors.covariance[-1, -1]), float(errors.df(np.eye(x.shape[1])[-1]))
    )
