"""A set of curves split into amplitude and phase, and what a result says of them."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.core.text import Message, compose, msg, plural
from analysis.estimators.curves import Floats, warps
from analysis.estimators.curves.alignment import align
from analysis.estimators.curves.severity import profiles
from analysis.estimators.curves.smoothing import smooth


@dataclass(frozen=True, eq=False)
class Separation:
    width: float
    smoothed: Floats
    template: Floats
    warps: Floats
    aligned: Floats
    profiles: Floats

    @classmethod
    def of(cls, curves: CurveSet) -> "Separation":
        width = curves.widths.best()
        smoothed = smooth(curves.values, width)
        found = align(smoothed)
        aligned = warps.compose(smoothed, found.warps)
        return cls(width, smoothed, found.template, found.warps, aligned, profiles(smoothed, found.warps))


def curve_facts(curves: CurveSet) -> tuple[Message, ...]:
    people = plural("{n} person", "{n} people", int(curves.people.max()) + 1)
    # With an id, the flow has counted them.
    facts = [] if curves.flow.patients else [msg("{n} curves, from {people}.", n=len(curves), people=people)]
    if curves.legend:
        counts = zip(curves.group_names, np.bincount(curves.codes).tolist(), strict=True)
        groups = [compose("{name} ({n})", name=name, n=count) for name, count in counts]
        facts.append(msg("Curves by group: {groups}.", groups=groups))
    if timed := curves.timed_columns:
        facts.append(msg("Read from columns “{first}” to “{last}”.", first=timed[0], last=timed[-1]))
    if curves.grid.squeezes > 1:
        facts.append(msg("Each joins {n} squeezes.", n=curves.grid.squeezes))
    return tuple(facts)


def alignment_methods(curves: CurveSet, separation: Separation) -> tuple[Message, ...]:
    joined = msg("Each curve joined {n} consecutive squeezes, end to end.", n=curves.grid.squeezes)
    return (
        *([joined] if curves.grid.squeezes > 1 else []),
        *curves.methods,
        msg(
            "Curves were resampled to {points} equally spaced points and smoothed by local linear regression, with a "
            "Gaussian kernel whose standard deviation was {width:percent} of their duration.",
            points=curves.values.shape[1],
            width=separation.width,
        ),
        msg(
            "They were aligned to their Karcher mean by dynamic programming on square-root velocity functions, and "
            "the warping functions were centred on the identity."
        ),
    )
