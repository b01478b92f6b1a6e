"""Principal components of amplitude and of phase (after Tucker, Wu and Srivastava, 2013)."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.curves import Floats
from analysis.estimators.curves.warps import compose, from_srvf, identity, invert, norm, regrid, srvf

COMPONENTS = 3
MODE_SDS = 2
_WARP_POINTS = 51
"""On a finer grid, a warp's slope is mostly the staircase of the lattice that it was found on."""


@dataclass(frozen=True)
class Components:
    shares: Floats
    """Of the variance."""
    scores: Floats
    """[curve, component], in standard deviations. A positive score is a higher curve, or a later one."""
    modes: Floats
    """[component, side, time]: the mean curve moved by minus and by plus `MODE_SDS`."""


def amplitude_components(aligned: Floats) -> Components:
    shares, scores, steps = _principal(aligned, aligned.mean(axis=1))
    return Components(shares, scores, aligned.mean(axis=0) + _both_ways(steps))


def phase_components(warps: Floats, mean_curve: Floats) -> Components:
    """The roots √γ′ lie on a sphere, so they are analysed in its tangent plane at the identity."""
    roots = srvf(regrid(warps, _WARP_POINTS))
    angles = np.arccos(np.minimum(roots.mean(axis=1, keepdims=True), 1))
    tangents = (roots - np.cos(angles)) / np.sinc(angles / np.pi)
    shares, scores, steps = _principal(tangents, warps.mean(axis=1))
    modes = np.empty((len(steps), 2, len(mean_curve)))
    for place in np.ndindex(modes.shape[:2]):
        tangent = _both_ways(steps)[place]
        warp = from_srvf(np.abs(np.cos(norm(tangent)) + np.sinc(norm(tangent) / np.pi) * tangent))
        modes[place] = compose(
            mean_curve[None], np.interp(identity(len(mean_curve)), identity(len(warp)), invert(warp))
        )
    return Components(shares, scores, modes)


def _principal(functions: Floats, rising: Floats) -> tuple[Floats, Floats, Floats]:
    """The shares, the scores, and what one SD of each score adds. Scores grow with `rising`."""
    left, sizes, right = np.linalg.svd(functions - functions.mean(axis=0), full_matrices=False)
    kept = min(COMPONENTS, int(np.sum(sizes > 1e-9 * np.linalg.norm(functions))))
    signs = np.where(rising @ left[:, :kept] < 0, -1, 1)
    root = np.sqrt(len(functions) - 1)
    steps = (signs * sizes[:kept] / root)[:, None] * right[:kept]
    return sizes[:kept] ** 2 / np.sum(sizes**2), left[:, :kept] * signs * root, steps


def _both_ways(steps: Floats) -> Floats:
    return MODE_SDS * np.stack([-steps, steps], axis=1)
