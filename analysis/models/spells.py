"""Exposures that start during follow-up: rows cut in two at that start, or a landmark."""

from dataclasses import replace

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.follow_up import DAYS, rule_of
from analysis.data.table import Column, Kind, Table
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.survival.risk_sets import ROUNDING
from analysis.models.spec import ModelSpec

# Columns that only a sample has, since no file can give these names: when a spell starts, and whether another follows.
ENTRY, GOES_ON = "\0entry", "\0goes on"


def onset_variables(table: Table, spec: ModelSpec) -> list[str]:
    """What dates the exposure. The unexposed have no date."""
    if not (spec.delayed and spec.onset):
        return []
    rule = rule_of(table[spec.time])
    return [spec.onset, *([rule.start] if rule and rule.start and table[spec.onset].kind is Kind.DATE else [])]


def onsets(table: Table, time: str, onset: str) -> Floats:
    """On the scale of the time."""
    column, rule = table[onset], rule_of(table[time])
    if column.kind is not Kind.DATE:
        return column.numbers
    if not rule or not rule.start:
        message = msg(
            "“{name}” is a date, so the time must come from dates too: use Data ▸ Define follow-up.", name=column.title
        )
        raise Refusal(message)
    return np.round((np.floor(column.numbers) - np.floor(table[rule.start].numbers)) / DAYS[rule.unit], 10)


def in_spells(sample: Sample, spec: ModelSpec) -> Sample:
    if not spec.delayed:
        return sample if spec.landmark is None else _from_landmark(sample, spec, spec.landmark)
    column, undated = sample[spec.delayed], np.isnan(onsets(sample.table, spec.time, spec.onset))
    values, counts = np.unique(column.values[undated], return_counts=True)
    # Those without a date show what it is to be unexposed. Where all have one, the lowest value stands for it.
    unexposed = values[counts.argmax()] if len(values) else column.values.min()
    sample = sample.without(undated & (column.values != unexposed), msg("an exposure without a start"))
    column, start = sample[spec.delayed], onsets(sample.table, spec.time, spec.onset)
    if spec.landmark is not None:
        by_then = replace(column, values=np.where(start <= spec.landmark, column.values, unexposed))
        return _from_landmark(sample.with_columns(by_then), spec, spec.landmark)
    time, count = sample[spec.time].numbers, len(sample)
    entry = sample[spec.entry].numbers if spec.entry else np.zeros(count)
    # An exposure that starts on the last day has had no time to act.
    is_exposed = (start <= entry) | (start < time - ROUNDING * np.abs(time))
    cut = np.flatnonzero(is_exposed & (start > entry) & (column.values != unexposed))
    rows = np.append(np.arange(count), cut)
    entries, values = entry.copy(), np.where(is_exposed, column.values, unexposed)
    entries[cut] = start[cut]
    spells = replace(sample, patients=np.arange(count) if sample.patients is None else sample.patients).take(rows)
    return spells.with_columns(
        replace(spells[spec.delayed], values=np.append(values, np.full(len(cut), unexposed))),
        _numbers(sample[spec.time], np.append(time, start[cut])),
        Column(ENTRY, Kind.CONTINUOUS, np.append(entries, entry[cut])),
        Column(GOES_ON, Kind.CONTINUOUS, (np.arange(len(rows)) >= count).astype(np.float64)),
    )


def _numbers(column: Column, values: Floats) -> Column:
    return replace(column, kind=Kind.CONTINUOUS, values=values, levels=(), missing=(), unread=None)


def _from_landmark(sample: Sample, spec: ModelSpec, landmark: float) -> Sample:
    """Those still followed then, with the clock set back to zero."""
    sample = sample.without(sample[spec.time].numbers <= landmark, msg("follow-up over by the landmark"))
    columns = (sample[name] for name in (spec.time, spec.entry) if name)
    return sample.with_columns(*(_numbers(column, np.maximum(column.numbers - landmark, 0)) for column in columns))
