"""Separation: rows whose outcome some combination of the columns predicts without error."""

import numpy as np
from numpy.typing import NDArray

from analysis.estimators.algebra import Floats, determined, gram, independent_columns

# Under separation each Newton step moves the slowest separated row's logit by about 1, and the others' by next to 0.
MOVING = 0.02
NO_ERROR = 1e-9


def separated_rows(x: Floats, y: Floats, observed: NDArray[np.bool_], step: Floats) -> NDArray[np.bool_] | None:
    """The rows that a Newton step proves to be separated, or None where it proves nothing.

    The proof is a direction that leaves the other rows' predictions as they are and improves each of these, so the
    likelihood rises along it for ever. A steep but finite fit, or an outlier, has no such direction.
    """
    sign = 2 * y - 1
    gain = sign * (x @ step)
    moving = observed & (gain > MOVING)
    if not moving.any() or gain[observed].min() < -MOVING:
        return None
    kept, null = independent_columns(gram(x, (observed & ~moving).astype(np.float64)))
    direction = null @ step[~kept]
    return moving if ((sign * (x @ direction))[moving] > MOVING / 2).all() else None


def separated_to_rounding(x: Floats, scores: Floats, observed: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """Where rounding stalled the steps before they proved anything: the rows that are already predicted without error,
    and that alone bear on some combination of the columns."""
    exact = observed & (np.abs(scores) < NO_ERROR)
    null = independent_columns(gram(x, (observed & ~exact).astype(np.float64)))[1]
    separated = exact & ~determined(x, null)
    return separated if separated.any() else None
