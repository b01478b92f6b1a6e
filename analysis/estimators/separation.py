"""Separation: rows whose outcome some combination of the columns predicts without error."""

import numpy as np
from numpy.typing import NDArray

from analysis.estimators.algebra import Floats, gram, independent_columns

# Under separation each Newton step moves the slowest separated row's logit by about 1, and the others' by next to 0.
MOVING = 0.02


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
