"""The numbers that sum up each curve: its effort in real units, its distances, and its place among the healthy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.quantity import Quantity, with_unit
from analysis.blocks.curves.separation import Separation
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, msg
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.alignment import amplitude_distance
from analysis.estimators.curves.effort import Effort, effort
from analysis.estimators.curves.norms import centiles
from analysis.estimators.curves.resampling import Recording
from analysis.estimators.curves.severity import references, severity, signed_severity
from analysis.estimators.curves.warps import norm, phase_distance, srvf

AMPLITUDE, PHASE, SEVERITY = msg("Amplitude distance"), msg("Phase distance"), msg("Severity")
SIGNED = msg("Signed severity")
EFFORT_READING = msg(
    "A squeeze starts and ends at 10% of its height above rest. The rise and the release are timed between 10% and "
    "90%. Fatigue is the slope of the force while it is held. The peak is the highest of all; the other measures are "
    "means over the squeezes, and the variation is that of their peaks."
)
EFFORT_METHOD = msg(
    "Peak force was the highest recorded value. Time to peak, rate of rise (10% to 90%), fatigue (slope of the held "
    "force), area and release time (90% to 10%) were measured on the unaligned recordings and averaged over the "
    "squeezes; their variation was the coefficient of variation of the peaks."
)
_SMALLEST_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Measure:
    key: str
    title: Message
    values: Floats
    unit: str = ""

    @property
    def heading(self) -> Text:
        return with_unit(self.title, self.unit)

    @property
    def style(self) -> str:
        return style_for(float(self.values[np.isfinite(self.values)].std()))


def efforts(recordings: Sequence[Sequence[Recording]], quantity: Quantity) -> list[Measure]:
    """The peak first. Curves that are not forces have no other."""
    if not quantity.is_force:
        peaks = np.array([max(each.values.max() for each in own) for own in recordings])
        return [Measure("peak", msg("Highest value"), peaks, quantity.unit)]
    rows = []
    for own in recordings:
        checkpoint()
        rows.append(effort([Recording(each.times * quantity.time_scale, each.values) for each in own]))
    found = dict(zip(Effort._fields, np.array(rows).T, strict=True))
    shown = (
        ("peak", msg("Peak force"), "{value}", 1),
        ("time_to_peak", msg("Time to peak"), "{time}", 1),
        ("rise_rate", msg("Rate of rise"), "{value}/{time}", 1),
        ("fatigue", msg("Fatigue"), "%/{time}", 100),
        ("area", msg("Area under the squeeze"), "{value}·{time}", 1),
        ("release_time", msg("Release time"), "{time}", 1),
        ("variation", msg("Variation between squeezes"), "%", 100),
    )
    return [
        Measure(key, title, scale * found[key], quantity.unit_of(unit))
        for key, title, unit, scale in shown
        if np.isfinite(found[key]).any()
    ]


def distances(separation: Separation) -> list[Measure]:
    amplitude = amplitude_distance(separation.aligned, separation.template) / norm(srvf(separation.template))
    return [Measure("amplitude", AMPLITUDE, amplitude), Measure("phase", PHASE, phase_distance(separation.warps))]


def severities(profiles: Floats, is_healthy: Flags, people: Integers) -> list[Measure]:
    """The distance, then the signed score. There are none where one healthy person would be their own reference."""
    if len(np.unique(people[is_healthy])) < 2:
        return []
    means = references(profiles, is_healthy, people)
    return [
        Measure("severity", SEVERITY, severity(profiles, means)),
        Measure("signed_severity", SIGNED, signed_severity(profiles, means)),
    ]


def placed(peak: Measure, signed: Measure, covariates: Floats, is_healthy: Flags, people: Integers) -> list[Measure]:
    """Centiles, low for the weak. Strength varies in proportion between people, so they are found on its logarithm."""
    peaks = np.log(peak.values) if peak.values.min() > 0 else peak.values
    shares = np.log(np.maximum(1 - signed.values, _SMALLEST_SHARE))
    return [
        Measure(key, title, 100 * centiles(values, covariates, is_healthy, people))
        for key, title, values in (
            ("peak_centile", msg("Centile of the peak"), peaks),
            ("curve_centile", msg("Centile of the whole curve"), shares),
        )
    ]


def severity_methods(curves: CurveSet, healthy: Text, found: Sequence[Measure]) -> list[Message]:
    definition = msg(
        "Severity was the relative L2 distance between a curve’s square-root velocity, read at the aligned "
        "times, and its mean in “{group}”.",
        group=healthy,
    )
    signed = msg("Signed severity was one minus the square of its projection on that mean, relative to the mean’s own.")
    if not (curves.traits.named and any(each.key == "peak_centile" for each in found)):
        return [definition, signed]
    norms = msg(
        "Centiles came from the prediction distribution of a linear regression of the logarithm on {traits}, and on "
        "the hand if given, in that group, leaving out the person concerned.",
        traits=curves.traits.named,
    )
    return [definition, signed, norms]


def style_for(spread: float) -> str:
    """Measures in different units share a column, so each row takes the decimals that give its spread two digits."""
    return f".{min(6, max(0, 1 - int(np.floor(np.log10(spread)))))}f" if 0 < spread < np.inf else "number"


def mean_and_sd(key: str, values: Floats) -> dict[str, float]:
    known = values[np.isfinite(values)]
    mean = float(known.mean()) if len(known) else np.nan
    return {key: mean, f"{key}_sd": float(known.std(ddof=1)) if len(known) > 1 else np.nan}
