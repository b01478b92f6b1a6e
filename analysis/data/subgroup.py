"""The rows of one analysis alone, among those that the project's filters keep."""

from dataclasses import replace
from threading import Lock
from weakref import WeakKeyDictionary

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.conditions import in_words
from analysis.data.filters import select
from analysis.data.formula.syntax import names_in
from analysis.data.identifying import identifies
from analysis.data.personal import personal
from analysis.data.steps import SetFilter
from analysis.data.table import Table

SUBGROUPS_KEPT = 2
_kept: WeakKeyDictionary[Table, dict[str, Table]] = WeakKeyDictionary()
_formulas: WeakKeyDictionary[Table, str] = WeakKeyDictionary()
_lock = Lock()


def subgroup(table: Table, formula: str) -> Table:
    """The same table and formula give the same object again, since fits are remembered by it."""
    if not formula or _formulas.get(table) == formula:
        return table
    with _lock:
        known = _kept.setdefault(table, {})
        found = known.pop(formula, None)
    found = _narrowed(table, formula) if found is None else found
    with _lock:
        known[formula], _formulas[found] = found, formula
        for oldest in list(known)[:-SUBGROUPS_KEPT]:
            del known[oldest]
    return found


def _narrowed(table: Table, formula: str) -> Table:
    selection = select((SetFilter(name=formula, formula=formula),), table, None)
    assert selection
    if failure := selection.verdicts[formula].failure:
        raise Refusal(msg("This analysis’s subgroup cannot be chosen. {cause}", cause=failure))
    if selection.blocked:
        raise selection.blocked
    (count,) = selection.counts
    singles_out = count.personal or any(name == table.id or identifies(table[name]) for name in names_in(formula))
    words = in_words(formula, table)
    name = msg("outside the subgroup {condition}", condition=personal(words) if singles_out else words)
    counts = (*table.filters, replace(count, name=name, personal=False, failed=""))
    return replace(selection.of(table), grid_rows=table.rows[selection.rows], filters=counts)
