"""Keeping a sheet's derived variables up to date, at the cost of the stale ones alone."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data import steps
from analysis.data.derived import Derivation, derive, sources, under_filters
from analysis.data.formula.syntax import names_in
from analysis.data.names import require_free
from analysis.data.table import Column, Kind, Table

if TYPE_CHECKING:
    from analysis.data.sheet import Sheet


def recomputed(sheet: "Sheet") -> "Sheet":
    """Columns never change, so a derived variable is stale exactly when one of its sources is another object."""
    derived, columns = dict(sheet.derived), {column.name: column for column in sheet.table.columns}
    for name in _sources_first(derived):
        inputs = tuple(map(columns.get, sources(derived[name].rule)))
        if derived[name].inputs != inputs:
            # With a source unknown, the message suggests one among all the names.
            known = [each for each in inputs if each is not None]
            offered = Table((columns[name], *known) if len(known) == len(inputs) else tuple(columns.values()))
            columns[name], derived[name] = derive(name, derived[name], offered)
    if derived == sheet.derived:
        return sheet
    return replace(sheet, table=sheet.table.with_columns(columns.values()), derived=derived)


def _sources_first(derived: dict[str, Derivation]) -> list[str]:
    graph = TopologicalSorter({name: sources(derivation.rule) for name, derivation in derived.items()})
    try:
        return [name for name in graph.static_order() if name in derived]
    except CycleError as error:
        raise Refusal(msg("“{name}” cannot be computed from itself.", name=error.args[1][0])) from error


def uncomputed(name: str, length: int) -> Column:
    """It holds a derived variable's place until `recomputed`, and takes no memory."""
    return Column(name, Kind.CONTINUOUS, np.broadcast_to(np.nan, length))


def with_derived(sheet: "Sheet", step: steps.Derive) -> "Sheet":
    known = sheet.derived.get(step.name)
    if known is None:
        require_free(step.name, sheet.table)
    # Under a new rule the levels may mean something else, so only the label and the unit stay.
    kept = tuple(steps.Description(label=said.label, unit=said.unit) for said in known.descriptions) if known else ()
    filters = (each.formula for each in sheet.filters if each.on and not _reads(each.formula, step.name, sheet))
    derived = {**sheet.derived, step.name: Derivation(under_filters(step.rule, filters), kept)}
    awaited = sheet.awaited.union(name for name in sources(step.rule) if name not in sheet.table)
    if known or step.name in awaited:
        _sources_first(derived)
    table = sheet.table.with_columns([uncomputed(step.name, len(sheet.table))])
    return replace(sheet, table=table, derived=derived, awaited=awaited)


def _reads(formula: str, name: str, sheet: "Sheet") -> bool:
    return any(name in (each, *origins(each, sheet.derived)) for each in names_in(formula))


def origins(name: str, derived: dict[str, Derivation]) -> list[str]:
    """Its sources, their own, and so on."""
    found = [name]
    for each in found:
        found += [source for source in sources(derived[each].rule) if source not in found] if each in derived else []
    return found[1:]
