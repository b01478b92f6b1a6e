"""Asking whether ids start again in each centre, and telling them apart if they do."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Action, Options, with_variable
from analysis.core.pieces import distinct
from analysis.core.text import msg, render
from analysis.data.patients import patient_numbers
from analysis.data.restarts import Restart, find_restart
from analysis.data.table import STRINGS, Column, Kind, Table

_found: WeakKeyDictionary[Table, dict[str, Restart | None]] = WeakKeyDictionary()


def grouping_column(table: Table, options: Options, name: str) -> Column:
    """An id, a cluster or a random group, with one value for each. Where that is in doubt, it asks."""
    column, within = table[name], options.variable(name).within
    if within is not None:
        return _nested(column, table[within]) if within else column
    known = _found.setdefault(table, {})
    if name not in known:
        known[name] = find_restart(table, name)
    # A surgeon does not start again in each patient, even if patients are numbered from 1 for each surgeon.
    if (restart := known[name]) and restart[0] != (options.id or table.id):
        raise _question(table, options, name, *restart)
    return column


def _question(table: Table, options: Options, name: str, outer: str, witnesses: list[str]) -> Refusal:
    names = {"name": table[name].title, "outer": table[outer].title}
    message = msg(
        "Does “{name}” start again in each “{outer}”? Rows with the same “{name}” differ in {traits}, unless they also "
        "have the same “{outer}”.",
        **names,
        traits=[table[witness].title for witness in witnesses[:3]],
    )
    replies = (
        Action(msg("Yes: tell them apart by “{outer}”", **names), with_variable(options, name, within=outer)),
        Action(msg("No: “{name}” is enough", **names), with_variable(options, name, within="")),
    )
    return Refusal(message, replies=replies)


def _nested(inner: Column, outer: Column) -> Column:
    """One level for each pair of values, such as “Lyon / 12”. It is missing where either is."""
    rows = np.flatnonzero(inner.present & outer.present)
    first, pairs = distinct((patient_numbers(outer) * len(inner) + patient_numbers(inner))[rows])
    names = [f"{render(outer.cell(row), 'en')} / {render(inner.cell(row), 'en')}" for row in rows[first]]
    # Through text, so that the levels of an identifying variable stay personal.
    each = replace(inner, kind=Kind.TEXT, values=np.array([*names, ""], STRINGS), levels=(), missing=(), unread=None)
    positions = np.full(len(inner), len(names))
    positions[rows] = pairs
    return replace(each.as_categorical().take(positions), reference=None)
