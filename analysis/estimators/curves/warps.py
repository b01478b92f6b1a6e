"""Warping functions and square-root velocity functions (SRVFs).

A warp is an increasing map of [0, 1] onto itself. Curves and warps are straight between their samples, so an SRVF is
constant on each step and has one column fewer than its curve.
"""

import numpy as np

from analysis.estimators.curves import Floats


def identity(points: int) -> Floats:
    return np.linspace(0.0, 1.0, points)


def compose(curves: Floats, warps: Floats) -> Floats:
    """Each curve read at its own row of `warps`, or all of them at a single row."""
    count, points = curves.shape
    position = warps * (points - 1)
    step = np.minimum(position.astype(np.intp), points - 2)
    index = step + points * np.arange(count)[:, None]
    left = curves.take(index)
    return left + (position - step) * (curves.take(index + 1) - left)


def regrid(curves: Floats, points: int) -> Floats:
    return curves if points == curves.shape[1] else compose(curves, identity(points))


def invert(warp: Floats) -> Floats:
    grid = identity(len(warp))
    return np.interp(grid, warp, grid)


def srvf(curves: Floats) -> Floats:
    """q = sign(x′)·√|x′|."""
    return signed_root(np.diff(curves) * (curves.shape[-1] - 1))


def signed_root(slopes: Floats) -> Floats:
    return np.copysign(np.sqrt(np.abs(slopes)), slopes)


def from_srvf(velocity: Floats) -> Floats:
    """The curve that starts at zero and has this SRVF."""
    return np.concatenate([[0.0], np.cumsum(velocity * np.abs(velocity)) / len(velocity)])


def norm(functions: Floats) -> Floats:
    """The L2 norm on [0, 1]."""
    return np.sqrt(np.mean(functions**2, axis=-1))


def phase_distance(warps: Floats) -> Floats:
    """The Fisher–Rao angle between each warp and the identity: arccos ∫√γ′, in radians."""
    return np.arccos(np.minimum(srvf(warps).mean(axis=-1), 1.0))
