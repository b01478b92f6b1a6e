"""Phase–amplitude separation: the Karcher mean of a set of curves, and each curve's warp onto it."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.curves import Floats
from analysis.estimators.curves.dynamic_programming import best_warps
from analysis.estimators.curves.warps import compose, from_srvf, invert, norm, phase_distance, regrid, srvf

_COARSE_STEPS = 64
_REFINING_BAND = 6
_MAX_PASSES = 20
_TOLERANCE = 0.01
"""The mean has converged once a pass takes less than this share off the summed squared distances."""


@dataclass(frozen=True)
class Alignment:
    template: Floats
    """The Karcher mean, as a curve that starts at zero."""
    warps: Floats
    """Centred: they average to the identity."""


def align(curves: Floats) -> Alignment:
    template = karcher_mean(curves)
    return _centred(template, warps_onto(template, curves))


def karcher_mean(curves: Floats) -> Floats:
    """Align to the mean SRVF and average again until nothing is gained, on a coarse grid and then on the full one."""
    velocities = srvf(curves)
    # The plain mean of unaligned curves can have peaks that no curve has, so start from the curve nearest to it.
    template = curves[norm(velocities - velocities.mean(axis=0)).argmin()]
    warps = None
    for points in _resolutions(curves.shape[1]):
        spread = np.inf
        for _ in range(_MAX_PASSES):
            found = _improve(template, curves, warps, points)
            velocities = srvf(compose(curves, found))
            mean = velocities.mean(axis=0)
            centred = _centred(from_srvf(mean), found)
            template = centred.template
            previous, spread = spread, np.mean((velocities - mean) ** 2)
            if warps is not None or spread >= previous * (1 - _TOLERANCE):
                break
        warps = centred.warps
    return template


def warps_onto(template: Floats, curves: Floats) -> Floats:
    """Each curve's best warp, which depends on that curve and the template alone."""
    coarse, *finer = _resolutions(curves.shape[1])
    warps = _improve(template, curves, None, coarse)
    # The second pass at full resolution reaches slopes between those of the first.
    for points in (*finer, curves.shape[1]):
        warps = _improve(template, curves, warps, points)
    return warps


def amplitude_distance(aligned: Floats, reference: Floats) -> Floats:
    """The L2 distance between the SRVFs of curves that are already aligned."""
    return norm(srvf(aligned) - srvf(reference))


def elastic_distances(first: Floats, second: Floats) -> tuple[float, float]:
    """The amplitude and phase distances between two curves, from the better of warping either onto the other."""
    candidates = []
    for fixed, moved in ((first, second[None]), (second, first[None])):
        warp = warps_onto(fixed, moved)
        candidates.append((amplitude_distance(compose(moved, warp), fixed).item(), phase_distance(warp).item()))
    return min(candidates)


def _resolutions(points: int) -> list[int]:
    """Numbers of points that grow to `points`, at most threefold at a time."""
    levels = max(1, int(np.ceil(np.log((points - 1) / _COARSE_STEPS) / np.log(3.2))))
    return [round(steps) + 1 for steps in np.geomspace(min(_COARSE_STEPS, points - 1), points - 1, levels + 1)]


def _improve(template: Floats, curves: Floats, warps: Floats | None, points: int) -> Floats:
    """Search all warps, or only those near `warps`: refining costs time in proportion to the length, not its square."""
    target = srvf(regrid(template[None], points))[0]
    if warps is None:
        return regrid(best_warps(target, srvf(regrid(curves, points)), band=points // 2), curves.shape[1])
    correction = best_warps(target, srvf(compose(curves, regrid(warps, points))), _REFINING_BAND)
    return compose(warps, regrid(correction, curves.shape[1]))


def _centred(template: Floats, warps: Floats) -> Alignment:
    undo = invert(warps.mean(axis=0))
    return Alignment(compose(template[None], undo)[0], compose(warps, undo))
