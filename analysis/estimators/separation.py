"""Separation: the directions in which a likelihood rises for ever (Albert and Anderson 1984).

Each row of `x` is a constraint on a direction d. Its sign says which way x·d may go without lowering the likelihood:
1 up, −1 down, 0 neither. A row is separated if some direction moves it while it keeps every constraint.

| likelihood | rows and signs |
|---|---|
| binary | each row, 1 with the event and −1 without |
| counts | each row, −1 for a count of zero and 0 otherwise |
| ordered categories | each row with the threshold above it, and with the one below, of opposite signs |
| a choice within a set (multinomial, conditional, Cox) | the chosen row less each rival, 1 |
"""

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, determined, gram, independent_columns

Mask = NDArray[np.bool_]

# Under separation a Newton step moves the slowest separated row's predictor by about 1, and the others' by nearly 0.
MOVING = 0.02
# Rows of unit length that agree to this many digits are tied.
TIED = 1e-10
FEW_ROWS = 2_000


def separated_rows(x: Floats, signs: Floats) -> Mask:
    """Every separated row, from the data alone."""
    typical = [np.median(np.abs(column[column != 0])) if column.any() else 1 for column in x.T]
    rows = x / typical
    lengths = np.linalg.norm(rows, axis=1)
    rows *= (np.where(signs < 0, -1, 1) / np.where(lengths > 0, lengths, 1))[:, None]
    return _movable(rows, signs == 0)


def _movable(rows: Floats, held: Mask) -> Mask:
    """The rows that a direction can raise while it lowers none, and leaves those `held` as they are."""
    checkpoint()
    if len(rows) > max(FEW_ROWS, 20 * rows.shape[1]):
        # What a few rows hold in place, all of them do: this leaves few directions, or none.
        held = held.copy()
        held[::4] = ~_movable(rows[::4], held[::4])
    if held.any():
        _, extents, axes = np.linalg.svd(np.linalg.qr(rows[held], mode="r"))
        rows = rows @ axes[(extents > TIED * extents[0]).sum() :].T
    candidates = ~held & (np.linalg.norm(rows, axis=1) > 10 * TIED)
    left = candidates.copy()
    while left.any() and (raised := _raised(rows[left])).any():
        left[left] = ~raised
    return candidates & ~left


def _raised(rows: Floats) -> Mask:
    """Some of the rows that a direction can raise while it lowers none; none only if there is no such direction.

    By Stiemke's theorem, either there is one or the rows have a sum of zero with weights of 1 or more. The shortest
    such sum is itself the direction. In an orthonormal basis its length is 0 or at least 1, so rounding cannot decide.
    """
    checkpoint()
    basis, extents, _ = np.linalg.svd(rows, full_matrices=False)
    basis = basis[:, extents > TIED * extents[0]]
    direction = _shortest_sum(basis)
    gains = basis @ direction
    return (gains > 1e-6 * gains.max()) & (direction @ direction > 0.25)


def _shortest_sum(rows: Floats) -> Floats:
    """With weights of 1 or more, by Lawson and Hanson's active set.

    scipy's nnls has no tolerance: among tied rows it follows rounding to weights of 1e16.
    """
    shortest = total = rows.sum(axis=0)
    active, extra = np.zeros(0, np.intp), np.zeros(0)
    for _ in range(30 * rows.shape[1]):
        checkpoint()
        gains, length = rows @ shortest, np.linalg.norm(shortest)
        if length < 0.5 or gains.min() > -TIED * length:
            return shortest
        active, extra = np.append(active, gains.argmin()), np.append(extra, 0)
        while True:
            axes, upper = np.linalg.qr(rows[active].T)
            best = np.linalg.solve(upper, -total @ axes)
            if (best > 0).all():
                break
            reach = np.divide(extra, extra - best, out=np.full(len(best), np.inf), where=best <= 0)
            kept = np.arange(len(best)) != reach.argmin()
            active, extra = active[kept], (extra + reach.min() * (best - extra))[kept]
        extra, shortest = best, total - axes @ (total @ axes)
        # The second projection removes the rounding of the first.
        shortest -= axes @ (shortest @ axes)
    raise np.linalg.LinAlgError("The search for a separating direction cycles")


def separated_along(x: Floats, signs: Floats, observed: Mask, step: Floats) -> Mask | None:
    """Rows that a Newton step proves to be separated, or None where it proves nothing: a short cut for the usual case.

    The proof is a direction that leaves the other rows' predictions as they are and improves each of these.
    A steep but finite fit, or an outlier, has no such direction.
    """
    gain = signs * (x @ step)
    moving = observed & (gain > MOVING)
    if not moving.any() or gain[observed].min() < -MOVING:
        return None
    others = observed & ~moving
    kept, null = independent_columns(gram(x, others.astype(np.float64)))
    direction = null @ step[~kept]
    improves = ((signs * (x @ direction))[moving] > MOVING / 2).all()
    return moving if improves and determined(x, direction[:, None])[others].all() else None
