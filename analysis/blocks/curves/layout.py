"""Finding the curves in a wide or a long table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from unicodedata import normalize

import numpy as np

from analysis.blocks.curves.options import CurveOptions
from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import Text, joined, msg
from analysis.data.table import Column, Table
from analysis.design.sample import Sample, select_sample
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.resampling import MIN_SAMPLES, Recording

NO_GROUP = -1
_NUMBER = re.compile(r"(?P<before>[^\W\d]\D*)?(?P<number>-?\d*[.,]?\d+(?:e[-+]?\d+)?)(?P<after>\D*)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Recorded:
    """One curve as the table holds it."""

    name: Text
    squeezes: tuple[Recording, ...]
    rows: Integers
    """Positions in the sample."""
    person: int
    group: int
    parts: tuple[Integers, ...]
    """The rows of each squeeze."""

    def with_only(self, places: Sequence[int]) -> "Recorded":
        parts = tuple(self.parts[at] for at in places)
        return replace(
            self, squeezes=tuple(self.squeezes[at] for at in places), rows=np.concatenate(parts), parts=parts
        )


@dataclass(frozen=True, eq=False)
class FoundCurves:
    sample: Sample
    groups: Column | None
    curves: list[Recorded]
    # In a wide table: the columns read as samples, and those among them that were not.
    timed: list[str]
    skipped: list[str]


def read_layout(table: Table, options: CurveOptions) -> FoundCurves:
    _check_roles(options)
    clock = {} if options.time else timed_columns(table, options)
    if not options.time and not clock:
        raise Refusal(
            msg(
                "No curves were found. A table with one row for each curve needs at least {n} columns named by their "
                "times (0, 0.01, 0.02…). With one row for each sample, choose the patient id, the time and the force.",
                n=MIN_SAMPLES,
            )
        )
    several = [options.hand, options.visit, options.squeeze]
    keys = [options.id, *several] if options.time or any(several) else []
    measured = [options.group, options.age, options.sex, options.affected_side, options.time, options.value, *clock]
    sample = select_sample(table, options, filter(None, keys), filter(None, measured))
    people = _people(sample)
    sittings = _keys(sample, people, options.visit, options.hand)
    order = _keys(sample, sittings, options.squeeze)
    pieces = _long_pieces(sample, options, order) if options.time else _wide_pieces(sample, options, order, clock)
    groups = sample.factor(options.group) if options.group else None
    curves = []
    for person, own in groupby(pieces, key=lambda piece: int(people[piece[0][0]])):
        curves += _curves_of(person, list(own), sittings, sample, options, groups)
    return FoundCurves(sample, groups, curves, list(clock), _skipped(table, list(clock), options))


def _skipped(table: Table, timed: list[str], options: CurveOptions) -> list[str]:
    names, known = table.names, {*timed, *options.roles}
    between = names[names.index(timed[0]) : names.index(timed[-1])] if timed else []
    return [name for name in between if name not in known]


def timed_columns(table: Table, options: CurveOptions) -> dict[str, float]:
    """The columns named by a number or, failing those, the longest series such as t1, t2, t3; with their times."""
    series: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name in table.names:
        found = _NUMBER.fullmatch(normalize("NFKC", name).strip().replace("−", "-"))
        if found and name not in options.roles:
            series[found["before"] or "", found["after"]][name] = float(found["number"].replace(",", "."))
    candidates = (series["", ""], max(series.values(), key=len))
    return next((columns for columns in candidates if len(columns) >= MIN_SAMPLES), {})


def _check_roles(options: CurveOptions) -> None:
    if (options.time or options.value) and not (options.time and options.value and options.id):
        raise Refusal(msg("With one row for each sample, choose all three: the patient id, the time and the force."))
    if (options.squeeze or options.hand or options.visit) and not options.id:
        raise Refusal(msg("Choose the patient id, which says whose squeezes belong together."))
    chosen = options.roles
    if twice := next((name for name in chosen if chosen.count(name) > 1), None):
        raise Refusal(msg("“{name}” has two roles. Keep it in one.", name=twice))


def _people(sample: Sample) -> Integers:
    """A number for each row's person, in the order of the ids; a row without an id is a person of its own."""
    own = np.arange(len(sample))
    if sample.ids is None:
        return own
    ids = sample.ids.as_categorical()
    return np.where(ids.codes >= 0, ids.codes, len(ids.levels) + own)


_Piece = tuple[Integers, Recording]


def _keys(sample: Sample, keys: Integers, *factors: str) -> Integers:
    """Finer keys, which also tell apart the levels of these variables."""
    for factor in map(sample.factor, filter(None, factors)):
        keys = keys * len(factor.levels) + factor.codes
    return keys


def _wide_pieces(sample: Sample, options: CurveOptions, keys: Integers, clock: dict[str, float]) -> list[_Piece]:
    order = np.argsort(keys, kind="stable")
    repeated = order[1:][np.diff(keys[order]) == 0]
    if options.combines and len(repeated):
        finding = msg("{name} has two rows with the same squeeze number.", name=_name(sample, repeated[0]))
        raise Refusal(
            joined(" ", (finding, msg("If they are two hands or two visits, give those variables their roles.")))
        )
    times = np.array(list(clock.values()))
    values = np.column_stack([sample[name].numbers for name in clock])
    return [(row, Recording.of(times, values[row[0]])) for row in order[:, None]]


def _long_pieces(sample: Sample, options: CurveOptions, keys: Integers) -> list[_Piece]:
    order = np.argsort(keys, kind="stable")
    times, values = sample[options.time].numbers, sample[options.value].numbers
    pieces = []
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        checkpoint()
        clock = times[rows]
        if holds_several(clock[np.isfinite(clock)], numbered=bool(options.squeeze)):
            raise Refusal(
                msg(
                    "The times of {name} start again, as in several recordings. Under “Hand”, “Visit” or “Squeeze "
                    "number”, choose the variables that tell them apart.",
                    name=_name(sample, rows[0]),
                )
            )
        pieces.append((rows, Recording.of(clock, values[rows])))
    return pieces


def holds_several(times: Floats, numbered: bool) -> bool:
    """Sorting such rows by time would interleave different squeezes into one false curve."""
    if len(times) < 2 * MIN_SAMPLES:
        return False
    steps = np.diff(times)
    falls = steps[steps < 0]
    restarts = len(falls) > 0 and bool((falls < -np.ptp(times) / 2).all())
    return restarts or (not numbered and bool((steps <= 0).any()) and len(np.unique(times)) < 0.75 * len(times))


def _curves_of(
    person: int, pieces: list[_Piece], sittings: Integers, sample: Sample, options: CurveOptions, groups: Column | None
) -> list[Recorded]:
    curves = []
    every_row = np.concatenate([rows for rows, _ in pieces])
    # People often write a diagnosis once, on a patient's first row.
    shared = _groups_in(groups, every_row) if options.squeeze or options.hand or options.visit else []
    by_sitting = (list(own) for _, own in groupby(pieces, key=lambda piece: sittings[piece[0][0]]))
    marks = [options.hand, options.visit, "" if options.combines else options.squeeze]
    for squeezes in by_sitting if options.combines else ([piece] for piece in pieces):
        parts, recordings = zip(*squeezes, strict=True)
        rows = np.concatenate(parts)
        name = _name(sample, rows[0])
        if any(marks):
            name = joined(" · ", [name, *(sample[mark].cell(rows[0]) for mark in marks if mark)])
        found = _groups_in(groups, rows)
        if len(found) > 1:
            raise Refusal(msg("The rows of {name} give more than one diagnosis.", name=name))
        group = next(iter(found or (shared if len(shared) == 1 else ())), NO_GROUP)
        curves.append(Recorded(name, recordings, rows, person, group, parts))
    return curves


def _groups_in(groups: Column | None, rows: Integers) -> list[int]:
    return [0] if groups is None else np.flatnonzero(np.bincount(groups.codes[rows] + 1)[1:]).tolist()


def _name(sample: Sample, row: int) -> Text:
    return sample.members.label(row)
