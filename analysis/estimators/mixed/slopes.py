"""A quick look, without a fit, at whether groups differ in the slope of a column."""

import numpy as np


def slope_heterogeneity(
    column: np.ndarray, codes: np.ndarray, residuals: np.ndarray, variances: np.ndarray
) -> tuple[float, float]:
    """How many times the groups' slopes vary more than a level-only model expects, and the score test's z (Lin 1997).

    `residuals` are those around the groups' levels, and `variances` theirs under the model.
    """
    centred = column - (np.bincount(codes, variances * column) / (np.bincount(codes, variances) + 1e-300))[codes]
    scores, expected = np.bincount(codes, centred * residuals), np.bincount(codes, variances * centred**2)
    # The common slope was fitted to these same groups.
    expected *= 1 - expected / expected.sum()
    squares = scores @ scores
    return float(squares / expected.sum()), float((squares - expected.sum()) / np.sqrt(2 * expected @ expected))
