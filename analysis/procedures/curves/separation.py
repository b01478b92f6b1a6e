"""A set of curves split into amplitude and phase, and the healthy group that severity is measured from."""

from dataclasses import dataclass

import numpy as np

from analysis.data.levels import NO
from analysis.data.table import Column, Level
from analysis.estimators.curves import Floats
from analysis.estimators.curves.alignment import align
from analysis.estimators.curves.severity import profiles
from analysis.estimators.curves.smoothing import smooth
from analysis.estimators.curves.warps import compose
from analysis.procedures.curves.curve_set import CurveSet
from analysis.results.result import Savable
from analysis.text import Message, Text, msg, plural

_HEALTHY = (
    *("healthy", "control", "controls", "normal"),
    *("sain", "saine", "sains", "témoin", "témoins", "temoin", "contrôle", "controle", "bien portant"),
    *NO,
)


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
        aligned = compose(smoothed, found.warps)
        return cls(width, smoothed, found.template, found.warps, aligned, profiles(smoothed, found.warps))


def healthy_index(groups: Column) -> int | None:
    """The declared reference, or the level whose name says so. The first level is no safe guess."""
    if groups.reference is not None:
        return groups.level_index(groups.reference)
    shown = [Level(level.label or level.value) for level in groups.levels]
    return next((index for word in _HEALTHY for index, level in enumerate(shown) if level.is_named(word)), None)


def savable_severity(curves: CurveSet, severity: Floats, healthy: Text) -> Savable:
    return Savable("severity", msg("Severity: distance from “{group}”", group=healthy), severity, curves.first_rows)


def curve_facts(curves: CurveSet) -> tuple[Message, ...]:
    people = int(curves.people.max()) + 1
    facts = [plural("{n} curve", "{n} curves", len(curves))]
    if people < len(curves):
        facts.append(plural("{n} person", "{n} people", people))
    if curves.grid.squeezes > 1:
        facts.append(msg("{n} squeezes joined in each", n=curves.grid.squeezes))
    if curves.groups is not None:
        counts = zip(curves.group_names, np.bincount(curves.codes).tolist(), strict=True)
        facts += [msg("{name}: {n}", name=name, n=count) for name, count in counts]
    return tuple(facts)


def alignment_methods(curves: CurveSet, separation: Separation) -> tuple[Message, ...]:
    joined = msg("Each person’s {n} consecutive squeezes were joined into one curve.", n=curves.grid.squeezes)
    return (
        *([joined] if curves.grid.squeezes > 1 else []),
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
