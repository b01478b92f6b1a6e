"""The rows of a trial with planned visits: one for each measurement, whether the data are long or wide."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal, explains_itself, has_no_values
from analysis.core.options import changed
from analysis.core.pieces import distinct
from analysis.core.text import msg
from analysis.data.occasions import occasion_in
from analysis.data.patients import patient_numbers
from analysis.data.reshaping import suggest_stacks
from analysis.data.table import Column, Kind, Level, Table
from analysis.design.matrix import term_variables
from analysis.design.sample import Sample, select_sample
from analysis.models.copies import without_copies
from analysis.models.spec import ModelSpec

MOST_VISITS = 30
# The names of the columns that are made here, which no variable can have.
_MEASURED, _VISIT, _BASELINE = "\tmeasured", "\tvisit", "\tbaseline"

_TITLES = {_MEASURED: msg("Measurement"), _VISIT: msg("Visit"), _BASELINE: msg("Baseline value")}


class OneVisit(Refusal):
    def __init__(self) -> None:
        super().__init__(msg("This analysis needs two visits after any baseline. With one, use linear regression."))


class _Made(Column):
    @property
    def title(self) -> Any:
        return self.label or _TITLES[self.name]


@dataclass(frozen=True)
class Roles:
    """The names of the sample's columns; "" for a role that is empty."""

    outcome: str
    visit: str
    group: str
    baseline: str

    @classmethod
    def of(cls, spec: ModelSpec) -> "Roles":
        baseline = spec.baseline or _BASELINE * (spec.first_is_baseline and spec.uses("first_is_baseline"))
        if spec.layout == "wide":
            return cls(_MEASURED, _VISIT, spec.group, baseline)
        return cls(spec.outcome, spec.visit, spec.group, baseline)


def subjects_of(sample: Sample, spec: ModelSpec) -> NDArray[np.intp]:
    """Each row's patient, from 0 and without gaps."""
    return distinct(sample.table.rows if spec.layout == "wide" else patient_numbers(sample[spec.subject]))[1]


def visit_sample(table: Table, spec: ModelSpec) -> Sample:
    roles = Roles.of(spec)
    named = filter(None, (spec.group, spec.baseline, *term_variables(spec.terms)))
    others = [name for name in dict.fromkeys(named) if name not in (_VISIT, _BASELINE)]
    sample = _wide(table, spec, others) if spec.layout == "wide" else _long(table, spec, others)
    sample = sample.with_columns(*map(sample.factor, filter(None, (roles.visit, roles.group))))
    # Changes are counted from its mean, even if it is a score with few values.
    sample = sample.with_columns(sample[spec.baseline].as_continuous()) if spec.baseline else sample
    visit = sample[roles.visit]
    if len(visit.levels) < 2:
        raise OneVisit
    _require_few(visit)
    return sample


def _require_few(visit: Column) -> None:
    if len(visit.levels) > MOST_VISITS:
        message = msg(
            "“{name}” has {count} values, and the limit is {limit} planned visits. If each patient has their own "
            "times, use a linear mixed model.",
            name=visit.title,
            count=len(visit.levels),
            limit=MOST_VISITS,
        )
        raise Refusal(message)


def _wide(table: Table, spec: ModelSpec, others: list[str]) -> Sample:
    stacks, _ = suggest_stacks(spec.visits)
    in_order = stacks[0].columns if len(stacks) == 1 else spec.visits
    names = [name for name in in_order if name not in others]
    if len(names) < 2:
        raise OneVisit
    sample = without_copies(select_sample(table, spec, others, names), spec)
    sample = sample.without(~np.any([sample[name].present for name in names], axis=0), msg("no measurement"))
    columns = [sample[name] for name in names]
    values = np.column_stack([column.numbers for column in columns])
    rows, visits = np.nonzero(~np.isnan(values))
    titles = [column.title for column in columns]
    titles = titles if len(set(titles)) == len(titles) else names
    stems, _ = suggest_stacks(titles)
    label = stems[0].name if len(stems) == 1 and stems[0].name[:1].isalpha() else ""
    named = [each for each in map(occasion_in, titles) if each and not each.title.isdecimal()]
    if len({each.title for each in named}) == len(titles) and len({each.stem for each in named}) == 1:
        titles = [each.title[0].upper() + each.title[1:] for each in named]
    unit = columns[0].unit * (len({column.unit for column in columns}) == 1)
    return sample.take(rows).with_columns(
        _Made(_MEASURED, Kind.CONTINUOUS, values[rows, visits], label=label, unit=unit),
        _Made(_VISIT, Kind.CATEGORICAL, visits.astype(np.int32), tuple(map(Level, titles))),
    )


def _long(table: Table, spec: ModelSpec, others: list[str]) -> Sample:
    if spec.outcome in others:
        raise explains_itself(table[spec.outcome].title)
    names = [spec.subject, spec.visit, *others]
    sample = select_sample(table, changed(spec, id=spec.id or spec.subject), (), (spec.outcome, *names))
    if not sample[spec.outcome].present.any():
        raise has_no_values(sample[spec.outcome].title)
    sample = sample.without(~sample[spec.outcome].present, msg("no measurement")).complete(names)
    visit, values, subjects = sample.factor(spec.visit), sample[spec.outcome].numbers, subjects_of(sample, spec)
    _require_few(visit)
    _require_once(sample, spec, subjects, visit)
    if Roles.of(spec).baseline == _BASELINE:
        first, baselines = visit.codes == 0, np.full(subjects.max() + 1, np.nan)
        baselines[subjects[first]] = values[first]
        made = _Made(_BASELINE, Kind.CONTINUOUS, baselines[subjects], unit=sample[spec.outcome].unit)
        sample = sample.with_columns(made).without(first, msg("the baseline, which is adjusted for"))
        return sample.without(~sample[_BASELINE].present, msg("no baseline"))
    # Files often hold the baseline twice, as a column and as a visit, which the model would predict without error.
    copied = np.zeros(len(visit.levels), bool)
    for column in (sample[name] for name in others if sample[name].kind is Kind.CONTINUOUS):
        copied |= np.bincount(visit.codes, column.numbers != values) == 0
    copied &= np.bincount(visit.codes) > len(values) / len(copied) / 2
    return sample.without(copied[visit.codes], msg("the baseline, which is adjusted for"))


def _require_once(sample: Sample, spec: ModelSpec, subjects: NDArray[np.intp], visit: Column) -> None:
    cells = subjects * len(visit.levels) + visit.codes
    counts = np.bincount(cells)
    if counts.max() > 1:
        rows = np.flatnonzero(cells == counts.argmax())
        message = msg(
            "The patient “{patient}” has several rows for the visit “{visit}”. Keep one row for each patient and "
            "visit, or use a linear mixed model.",
            patient=sample[spec.subject].cell(rows[0]),
            visit=visit.cell(rows[0]),
        )
        raise Refusal(message, rows=tuple(sample.table.rows[rows].tolist()))
