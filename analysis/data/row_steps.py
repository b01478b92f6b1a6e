"""The steps that change which rows a sheet has."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg
from analysis.data import steps
from analysis.data.appending import appended
from analysis.data.cells import with_empty_rows
from analysis.data.collapsing import collapsed
from analysis.data.deletions import Deletion
from analysis.data.derived import sources
from analysis.data.filters import select
from analysis.data.formula.syntax import names_in
from analysis.data.joining import rematched
from analysis.data.names import require_free
from analysis.data.readers.limits import check_shape
from analysis.data.recomputing import origins, recomputed, uncomputed
from analysis.data.reshaping import lengthened
from analysis.data.table import Column, FilterCount, Table

if TYPE_CHECKING:
    from analysis.data.sheet import Sheet

BY_HAND = msg("deletion by hand")
MERGED = msg("merged into one row for each patient")


def no_such_rows() -> Refusal:
    return Refusal(msg("This change concerns rows that the data do not have."))


def positions(rows: steps.Rows, sheet: "Sheet") -> NDArray[np.intp]:
    """Where these rows are in the table, which still holds the rows of the deletions that wait."""
    wanted = np.array(rows, np.intp)
    if wanted.max(initial=-1) >= len(sheet.table if sheet.living is None else sheet.living):
        raise no_such_rows()
    return wanted if sheet.living is None else sheet.living[wanted]


def doomed(sheet: "Sheet", rows: NDArray[np.intp], count: FilterCount) -> "Sheet":
    """The rows stay in the table until `purged`, so that a long history copies it once and not at each deletion."""
    living = sheet.table.rows if sheet.living is None else sheet.living
    shown = np.searchsorted(living, rows)
    imported = rows[shown < len(living) - sheet.added]
    waiting = (*sheet.waiting, (imported, replace(count, removed=len(imported)))) if len(imported) else sheet.waiting
    return replace(
        sheet, living=np.delete(living, shown), waiting=waiting, added=sheet.added - len(rows) + len(imported)
    )


def deleted_by_hand(sheet: "Sheet", rows: NDArray[np.intp], reason: Text) -> "Sheet":
    return doomed(sheet, rows, FilterCount(BY_HAND, 0, reason=reason))


def purged(sheet: "Sheet") -> "Sheet":
    if sheet.living is None:
        return sheet
    table = sheet.table
    gone = np.concatenate([sheet.living[:0], *(rows for rows, _ in sheet.waiting)])
    held = {
        each.name: each.take(gone) for each in table.columns if each.name not in sheet.derived or each.name == table.id
    }
    bounds = pairwise(accumulate((len(rows) for rows, _ in sheet.waiting), initial=0))
    deleted = (Deletion(count, held, range(*ends)) for (_, count), ends in zip(sheet.waiting, bounds, strict=True))
    kept = np.zeros(len(table), bool)
    kept[sheet.living] = True
    sheet = replace(sheet, deleted=(*sheet.deleted, *deleted), living=None, waiting=())
    return _with_each(sheet, lambda column: column.take(kept), int(kept.sum()))


def with_rows_added(sheet: "Sheet", count: int) -> "Sheet":
    length = len(sheet.table) + count
    check_shape(length, len(sheet.table.columns))
    return _with_each(replace(sheet, added=sheet.added + count), lambda column: with_empty_rows(column, count), length)


def _with_each(sheet: "Sheet", change: Callable[[Column], Column], length: int) -> "Sheet":
    columns = (
        uncomputed(each.name, length) if each.name in sheet.derived else change(each) for each in sheet.table.columns
    )
    former = {name: change(column) for name, column in sheet.former.items()}
    return _stale(replace(sheet, table=replace(sheet.table, columns=tuple(columns)), former=former))


def _stale(sheet: "Sheet") -> "Sheet":
    return replace(sheet, derived={name: replace(each, inputs=None) for name, each in sheet.derived.items()})


def _rebuilt(sheet: "Sheet", build: Callable[[Table], Table], marked: Iterable[str]) -> "Sheet":
    """The table built anew, and likewise the former values of the variables that may hold corrections."""
    table, former = build(sheet.table), {}
    seen: set[str] = set()
    for column in table.columns:
        require_free(column.name, seen)
        seen.add(column.name)
    if names := list(marked):
        try:
            before = build(sheet.table.with_columns(sheet.former.values()))
            former = {name: before[name] for name in names if before[name].kind is table[name].kind}
        except Refusal:
            # The corrections are what made the step possible. The log still has them.
            pass
    return _stale(replace(sheet, table=table, former=former))


def require_unfiltered(sheet: "Sheet", names: Iterable[str]) -> None:
    for each in sheet.filters:
        for name in set(names).intersection(names_in(each.formula)):
            raise Refusal(msg("The filter “{filter}” uses “{name}”. Remove it first.", filter=each.name, name=name))


def pairs_renamed(pairs: Iterable[tuple[str, str]], names: dict[str, str]) -> tuple[tuple[str, str], ...]:
    now = ((names.get(name, name), names.get(source, source)) for name, source in pairs)
    return tuple((name, source) for name, source in dict.fromkeys(now) if name != source)


def _detached(sheet: "Sheet", changing: Collection[str]) -> "Sheet":
    """A variable computed or joined from those that change keeps its values, but has nothing left to follow."""
    lost = [name for name, each in sheet.derived.items() if not {name, *sources(each.rule)}.isdisjoint(changing)]
    cut_off = [(name, source) for name in lost for source in origins(name, sheet.derived) if source in sheet.table]
    links = tuple(link.without(changing) for link in sheet.links)
    for link, left in zip(sheet.links, links, strict=True):
        cut_off += [(name, link.step.key) for name in link.columns if name not in left.columns]
    derived = {name: each for name, each in sheet.derived.items() if name not in lost}
    rules = tuple(rule for rule in sheet.rules if set(names_in(rule.formula)).isdisjoint(changing))
    return replace(sheet, derived=derived, links=links, rules=rules, cut_off=(*sheet.cut_off, *cut_off))


def reshaped(sheet: "Sheet", step: steps.Reshape) -> "Sheet":
    stacked = {name: stack.name for stack in step.stacks for name in stack.columns}
    require_unfiltered(sheet, stacked)
    before, times, id_name = sheet, len(step.occasions), "" if sheet.table.id in stacked else sheet.table.id
    marked = {stacked.get(name, name) for name in sheet.former}
    sheet = _rebuilt(_detached(sheet, stacked), lambda table: replace(lengthened(table, step), id=id_name), marked)
    for name in before.derived.keys() - sheet.derived.keys():
        before.table[name].require_unblocked()
    deleted = tuple(
        replace(each, count=replace(each.count, removed=each.count.removed * times)) for each in sheet.deleted
    )
    return replace(sheet, deleted=deleted, added=sheet.added * times, cut_off=pairs_renamed(sheet.cut_off, stacked))


def filters_to_apply(sheet: "Sheet", step: steps.Collapse) -> tuple[steps.SetFilter, ...]:
    """Those that judge visits, and so cannot outlast them."""
    return tuple(each for each in sheet.filters if not {step.id, *step.kept}.issuperset(names_in(each.formula)))


def with_one_row_each(sheet: "Sheet", step: steps.Collapse) -> "Sheet":
    sheet = _filtered_for_good(sheet, filters_to_apply(sheet, step))
    length, staying = len(sheet.table), {step.id, *step.kept}
    made: dict[str, list[str]] = {name: [name] for name in staying}
    for summary in step.summaries:
        made.setdefault(summary.source, []).append(summary.name)
    # The former values must be gathered from the same rows as the present ones.
    sheet = replace(
        sheet, former={name: each for name, each in sheet.former.items() if name not in (step.id, step.time)}
    )
    marked = [name for source in sheet.former for name in made.get(source, ())]
    changing = set(sheet.table.names) - staying
    sheet = _rebuilt(_detached(sheet, changing), lambda table: collapsed(table, step), marked)
    cut_off = tuple((name, source) for old, source in sheet.cut_off for name in made.get(old, ()) if source in staying)
    merged = Deletion(FilterCount(MERGED, length - sheet.added - len(sheet.table)), {}, range(0))
    deleted = (*sheet.deleted, merged) if merged.count.removed > 0 else sheet.deleted
    return replace(sheet, deleted=deleted, added=0, cut_off=cut_off)


def _filtered_for_good(sheet: "Sheet", filters: tuple[steps.SetFilter, ...]) -> "Sheet":
    if selection := select(filters, sheet.table, None):
        if selection.blocked:
            raise selection.blocked
        keeps = np.ones(len(sheet.table), bool)
        for count, verdict in zip(selection.counts, selection.verdicts.values(), strict=True):
            sheet = doomed(sheet, np.flatnonzero(keeps & ~verdict.keeps), count)
            keeps &= verdict.keeps
        # Derived values stay those that the user saw, such as quantiles of all the rows.
        sheet = replace(purged(replace(sheet, derived={})), derived=sheet.derived)
    return replace(sheet, filters=tuple(each for each in sheet.filters if each not in filters))


def with_rows_appended(sheet: "Sheet", step: steps.Append) -> "Sheet":
    for _, name in step.pairs:
        sheet.editable(name)
    blank = _with_each(
        sheet, lambda each: with_empty_rows(each, len(step.other.table)), len(sheet.table) + len(step.other.table)
    )
    sheet = recomputed(_rebuilt(replace(sheet, added=0), lambda table: appended(table, step), sheet.former))
    for link in sheet.links:
        unpaired = link.without([name for _, name in step.pairs if name != link.step.key])
        sheet = replace(sheet, table=rematched(recomputed(blank).table, sheet.table, unpaired))
    return sheet
