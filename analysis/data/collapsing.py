"""From several rows for each patient to one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.progress import checkpoint
from analysis.core.text import first_few, msg
from analysis.data.answers import yes_or_no
from analysis.data.cells import picked
from analysis.data.identifying import identifies
from analysis.data.names import words_of
from analysis.data.patients import patient_numbers
from analysis.data.questions import EVERY_SUSPECT, require_settled
from analysis.data.readers.limits import check_shape
from analysis.data.steps import Collapse, How, Summary
from analysis.data.table import Column, Kind, Level, Table

Rows = NDArray[np.intp]
MOST_NAMED = 5
MOST_VISITS = 60
TIMES = (
    "visit visite avisit event time temps timepoint occasion day days jour jours week semaine month mois year annee "
    "date instance"
)


def filled_cells(column: Column) -> NDArray[np.bool_]:
    """Text among numbers counts, so that its question is not lost."""
    return column.present if column.unread is None else column.as_categorical().present


class Visits:
    """Each patient's rows, in the order of a variable or else of the file. Patients keep their order of appearance."""

    def __init__(self, ids: Column, time: Column | None = None) -> None:
        numbers = patient_numbers(ids)
        self.ids, self.time, self.count = ids, time, int(numbers.max(initial=-1)) + 1
        starts = np.full(self.count, len(ids))
        np.minimum.at(starts, numbers, np.arange(len(ids)))
        self.first_rows = np.sort(starts)
        self.patients: Rows = np.searchsorted(self.first_rows, starts)[numbers]

    @cached_property
    def _times(self) -> NDArray[np.float64]:
        return np.zeros(len(self.ids)) if self.time is None else _ranks(self.time)

    def least(self, keys: NDArray[np.float64] | None, usable: NDArray[np.bool_], backwards: bool = False) -> Rows:
        """Each patient's usable row with the least key, or -1. A row without a key is the last resort."""
        rows = np.flatnonzero(usable)[:: -1 if backwards else 1]
        rows = rows if keys is None else rows[np.argsort(keys[rows], kind="stable")]
        found = np.full(self.count, len(rows))
        np.minimum.at(found, self.patients[rows], np.arange(len(rows)))
        return np.append(rows, -1)[found]

    def first(self, usable: NDArray[np.bool_]) -> Rows:
        return self.least(None if self.time is None else self._times, usable)

    def last(self, usable: NDArray[np.bool_]) -> Rows:
        return self.least(None if self.time is None else -self._times, usable, backwards=True)

    def at(self, visit: float | str | None) -> NDArray[np.bool_]:
        if visit is None or self.time is None:
            return np.ones(len(self.ids), bool)
        levels = self._visits.levels
        return np.array([*(level.value == visit for level in levels), False])[self._visits.codes]

    @cached_property
    def _visits(self) -> Column:
        assert self.time is not None
        return self.time.as_categorical()

    def varying(self, column: Column, usable: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
        """For each patient, whether the cells that are filled differ."""
        usable = filled_cells(column) if usable is None else usable
        values = column.values if column.unread is None else column.as_categorical().values
        rows = np.flatnonzero(usable)
        witnesses = self.least(None, usable)[self.patients[rows]]
        return np.bincount(self.patients[rows[values[rows] != values[witnesses]]], minlength=self.count) > 0

    def sizes(self, usable: NDArray[np.bool_]) -> Rows:
        return np.bincount(self.patients[usable], minlength=self.count)


def _ranks(column: Column) -> NDArray[np.float64]:
    require_settled(column)
    if column.kind in (Kind.CONTINUOUS, Kind.DATE):
        return column.numbers
    codes = column.as_categorical().codes
    return np.where(codes < 0, np.nan, codes)


@dataclass(frozen=True)
class Layout:
    """Whether any patient has several rows, and which variables differ between them."""

    repeats: bool
    constant: tuple[str, ...]
    varying: tuple[str, ...]


def layout_of(table: Table, id_name: str) -> Layout:
    visits, varies = Visits(table[id_name]), {}
    for column in (each for each in table.columns if each.name != id_name):
        checkpoint()
        varies[column.name] = visits.varying(column).any()
    constant, varying = (tuple(name for name in varies if varies[name] == side) for side in (False, True))
    return Layout(visits.count < len(table), constant, varying)


def likely_time(columns: Iterable[Column]) -> str:
    """The name of the one that seems to name the visits or, failing that, to date them; else ""."""
    words = TIMES.split()
    ranks: dict[str, int] = {}
    for column in (each for each in columns if each.kind is not Kind.TEXT):
        found = {*words_of(column.name), *(["date"] if column.kind is Kind.DATE else [])}.intersection(words)
        ranks |= {column.name: min(map(words.index, found))} if found else {}
    return min(ranks, key=ranks.__getitem__, default="")


def visits_in(time: Column) -> tuple[Level, ...]:
    """None where they are too many to be planned visits."""
    if len(np.unique(time.values[: 100 * MOST_VISITS])) > MOST_VISITS + 1:
        return ()
    levels = time.as_categorical().without_unused_levels().levels
    return levels if len(levels) <= MOST_VISITS else ()


def suitable_summaries(column: Column) -> list[How]:
    measured = column.kind in (Kind.CONTINUOUS, Kind.DATE)
    ranked = measured or column.ordered or (column.kind is Kind.CATEGORICAL and not column.has_worded_levels)
    answers = [yes_or_no(level) for level in visits_in(column)] if column.kind is not Kind.TEXT else []
    suits: dict[How, bool] = {
        "min": ranked,
        "max": ranked,
        "mean": measured,
        "any": bool(answers) and None not in answers,
    }
    return ["first", "last", *(how for how in suits if suits[how]), "count"]


def collapsed(table: Table, step: Collapse) -> Table:
    visits = Visits(table[step.id], table[step.time] if step.time else None)
    check_shape(visits.count, 1 + len(step.kept) + len(step.summaries))
    columns = [table[step.id].take(visits.first_rows)]
    for summary in (*(Summary(name=name, source=name, how="first") for name in step.kept), *step.summaries):
        checkpoint()
        source = table[summary.source]
        identifying = summary.how != "count" and identifies(source)
        column = replace(_summarised(source, summary, visits), name=summary.name, identifying=identifying)
        columns.append(column if summary.name == summary.source else replace(column, label=""))
    return Table(tuple(columns), id=step.id)


def _summarised(column: Column, summary: Summary, visits: Visits) -> Column:
    column.require_unblocked()
    usable = filled_cells(column) & visits.at(summary.at)
    match summary.how:
        case "only":
            _require_agreement(column, visits, usable)
            return picked(column, visits.first(usable))
        case "first":
            return picked(column, visits.first(usable))
        case "last":
            return picked(column, visits.last(usable))
        case "min" | "max":
            return picked(column, visits.least(_ranks(column) * (1 if summary.how == "min" else -1), usable))
        case "any":
            return picked(column, visits.least(-_answers(column), usable))
    require_settled(column)
    counts = visits.sizes(usable).astype(np.float64)
    if summary.how == "count":
        return Column("", Kind.CONTINUOUS, counts, real=EVERY_SUSPECT)
    totals = np.bincount(visits.patients[usable], column.numbers[usable], visits.count)
    measured = column if column.kind is Kind.DATE else column.as_continuous()
    means = totals / np.where(counts, counts, np.nan)
    return replace(measured, values=means, missing=(), real=EVERY_SUSPECT, unread=None, reference=None)


def _require_agreement(column: Column, visits: Visits, usable: NDArray[np.bool_]) -> None:
    if len(rows := visits.first_rows[visits.varying(column, usable)]):
        message = msg(
            "Some patients have two values of “{name}” at one visit: {ids}. Say which to keep.",
            name=column.name,
            ids=first_few(map(visits.ids.cell, rows), MOST_NAMED),
        )
        raise Refusal(message)


def _answers(column: Column) -> NDArray[np.float64]:
    """1 for yes and 0 for no."""
    require_settled(column)
    grouped = column.as_categorical().without_unused_levels()
    answers = [yes_or_no(level) for level in grouped.levels]
    if None in answers:
        raise Refusal(msg("“{name}” must hold only yes and no, or 1 and 0. Recode it first.", name=column.name))
    return np.array([*answers, np.nan], np.float64)[grouped.codes]
