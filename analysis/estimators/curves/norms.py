"""Centiles against healthy people of the same age and sex."""

import numpy as np

from analysis.estimators.curves import Flags, Floats, Integers

FEWEST_DEGREES = 5


def centiles(values: Floats, covariates: Floats, is_healthy: Flags, people: Integers) -> Floats:
    """The share of healthy people like each row whose value is lower, from the prediction law of a linear regression.

    Each healthy person weighs one, whatever their number of rows, and is left out of their own reference. NaN where a
    covariate is missing, or the healthy are too few or include nobody of that kind.
    """
    from scipy.special import stdtr

    complete = np.isfinite(covariates).all(axis=1) & np.isfinite(values)
    if not (used := is_healthy & complete).any():
        return np.full(len(values), np.nan)
    columns = np.column_stack([covariates, values])
    columns = (columns - columns[used].mean(axis=0)) / np.where((sd := columns[used].std(axis=0)) > 0, sd, 1)
    rows = np.column_stack([np.ones(len(values)), np.nan_to_num(columns)])
    weights = used / np.maximum(np.bincount(people, used), 1)[people]
    own = np.zeros((people.max() + 1, rows.shape[1], rows.shape[1]))
    np.add.at(own, people, weights[:, None, None] * rows[:, :, None] * rows[:, None, :])
    others = own.sum(axis=0) - own[people]
    x, gram, cross = rows[:, :-1], others[:, :-1, :-1], others[:, :-1, -1]
    inverse = np.linalg.pinv(gram, 1e-10, hermitian=True)
    slopes, pulls = np.matvec(inverse, cross), np.matvec(inverse, x)
    degrees = np.rint(gram[:, 0, 0] - np.linalg.trace(inverse @ gram))
    variance = (others[:, -1, -1] - np.vecdot(slopes, cross)) / np.maximum(degrees, 1) * (1 + np.vecdot(pulls, x))
    known = complete & (degrees >= FEWEST_DEGREES) & np.isclose(np.matvec(gram, pulls), x, atol=1e-6).all(axis=1)
    return np.where(known, stdtr(degrees, (rows[:, -1] - np.vecdot(slopes, x)) / np.sqrt(variance)), np.nan)
