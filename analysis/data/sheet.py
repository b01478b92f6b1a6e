"""The data at one point of a preparation, and what each step makes of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np
from msgspec import UNSET, structs

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import Message, msg
from analysis.data import steps
from analysis.data.cells import empty_column, with_cells, with_empty_rows, with_values_replaced
from analysis.data.deletions import Deletion, deletion_counts
from analysis.data.derived import Derivation, derive, inputs_of, sources, with_source_renamed
from analysis.data.describing import described
from analysis.data.filters import Selection, select
from analysis.data.formula.syntax import names_in, renamed
from analysis.data.joining import Link, joined_table, rematched
from analysis.data.names import require_free
from analysis.data.readers.limits import check_shape
from analysis.data.reshaping import lengthened
from analysis.data.steps import SetFilter, Step
from analysis.data.table import Column, Table


@dataclass(frozen=True, eq=False)
class Sheet:
    # Every row, derived variables included.
    table: Table
    derived: dict[str, Derivation] = field(default_factory=dict)
    filters: tuple[SetFilter, ...] = ()
    selection: Selection | None = None
    # The imported rows that were deleted, which a flow diagram must count, and the last rows, which were added.
    deleted: tuple[Deletion, ...] = ()
    added: int = 0
    links: tuple[Link, ...] = ()
    # A variable that can no longer follow one of its sources since a reshape, and that source.
    cut_off: tuple[tuple[str, str], ...] = ()
    # Steps that these data did not allow, with the cause of each.
    skipped: tuple[tuple[Step, Message], ...] = ()

    @cached_property
    def analysed(self) -> Table:
        kept = self.selection.of(self.table) if self.selection else self.table
        by_hand = deletion_counts(self.deleted, self.table)
        return replace(kept, filters=(*by_hand, *kept.filters)) if by_hand else kept

    def after(self, *taken: Step) -> "Sheet":
        """Take the user's new steps, or refuse them all."""
        sheet = self
        for step in taken:
            _require_followed(sheet, step)
            sheet = _take(sheet, step)
        sheet = _up_to_date(sheet)
        for step in taken:
            if failure := sheet.failure_of(step):
                raise Refusal(failure)
        return sheet

    def replayed(self, taken: Iterable[Step]) -> "Sheet":
        """Take steps that were written for other data perhaps, and pass over those that these do not allow."""
        sheet = self
        for step in taken:
            checkpoint()
            try:
                sheet = _take(sheet, step)
            except Refusal as refusal:
                sheet = replace(sheet, skipped=(*sheet.skipped, (step, refusal.message)))
        return _up_to_date(sheet)

    def failure_of(self, step: Step) -> Message | None:
        if isinstance(step, steps.Derive | steps.Describe) and step.name in self.derived:
            return self.derived[step.name].failure
        if isinstance(step, SetFilter) and self.selection and step.name in self.selection.verdicts:
            return self.selection.verdicts[step.name].failure
        return None

    def with_columns(self, *columns: Column) -> "Sheet":
        return replace(self, table=self.table.with_columns(columns))

    def editable(self, name: str) -> Column:
        if name in self.derived:
            raise Refusal(msg("“{name}” is computed from other variables. Edit those, or its definition.", name=name))
        return self.table[name]


def _up_to_date(sheet: Sheet) -> Sheet:
    sheet = _recomputed(sheet)
    return replace(sheet, selection=select(sheet.filters, sheet.table, sheet.selection))


def _recomputed(sheet: Sheet) -> Sheet:
    """Columns never change, so a derived variable is stale exactly when one of its sources is another object."""
    table, derived = sheet.table, dict(sheet.derived)
    for name in _sources_first(derived):
        if derived[name].inputs != inputs_of(sources(derived[name].rule), table):
            column, derived[name] = derive(name, derived[name], table)
            table = table.with_columns([column])
    return replace(sheet, table=table, derived=derived)


def _sources_first(derived: dict[str, Derivation]) -> list[str]:
    graph = TopologicalSorter({name: sources(derivation.rule) for name, derivation in derived.items()})
    try:
        return [name for name in graph.static_order() if name in derived]
    except CycleError as error:
        raise Refusal(msg("“{name}” cannot be computed from itself.", name=error.args[1][0])) from error


def _take(sheet: Sheet, step: Step) -> Sheet:
    table = sheet.table
    check_shape(len(table), len(table.columns))
    match step:
        case steps.EditCells():
            if len(step.values) not in (1, len(step.rows)):
                raise _no_such_rows()
            return _edited(sheet, with_cells(sheet.editable(step.name), _positions(step.rows, table), step.values))
        case steps.ReplaceValues():
            return _edited(sheet, with_values_replaced(sheet.editable(step.name), dict(step.pairs)))
        case steps.AddRows():
            check_shape(len(table) + step.count, len(table.columns))
            sheet = replace(sheet, added=sheet.added + step.count)
            return _with_each(sheet, lambda column: with_empty_rows(column, step.count))
        case steps.DeleteRows():
            return _without_rows(sheet, np.unique(_positions(step.rows, table)), step.reason)
        case steps.AddColumn():
            require_free(step.name, table)
            return sheet.with_columns(empty_column(step.name, step.kind, len(table)))
        case steps.SaveColumn():
            return _with_saved(sheet, step.saved.table)
        case steps.DeleteColumns():
            return _without(sheet, step.names)
        case steps.Rename():
            return _renamed(sheet, step.name, step.to)
        case steps.Describe():
            return _described(sheet, step)
        case steps.Derive():
            return _with_derived(sheet, step)
        case steps.SetFilter():
            require_free(step.name, ())
            names_in(step.formula)
            return replace(sheet, filters=tuple({each.name: each for each in (*sheet.filters, step)}.values()))
        case steps.RemoveFilter():
            return replace(sheet, filters=tuple(each for each in sheet.filters if each.name != step.name))
        case steps.Reshape():
            return _reshaped(_recomputed(sheet), step)
        case steps.Join():
            sheet = _recomputed(sheet)
            table, link = joined_table(sheet.table, step)
            return replace(sheet, table=table, links=(*sheet.links, link))
        case steps.SetId():
            return replace(sheet, table=replace(table, id=step.name and table[step.name].name))


def _edited(sheet: Sheet, column: Column) -> Sheet:
    after = sheet.with_columns(column)
    for link in sheet.links:
        if link.step.key in sheet.derived:
            sheet, after = _recomputed(sheet), _recomputed(after)
        after = replace(after, table=rematched(sheet.table, after.table, link))
    return after


def _require_followed(sheet: Sheet, step: Step) -> None:
    """Refuse a change of values that would leave a variable out of date."""
    if not isinstance(step, steps.EditCells | steps.ReplaceValues | steps.Derive | steps.Describe):
        return
    stale = [name for name, source in sheet.cut_off if source == step.name]
    if stale and not (isinstance(step, steps.Describe) and step.changes.missing is UNSET):
        message = msg(
            "“{name}” was obtained from “{source}” before the reshape, and would not follow this change. "
            "Undo the reshape to make it, or delete “{name}” first.",
            name=stale[0],
            source=step.name,
        )
        raise Refusal(message)


def _no_such_rows() -> Refusal:
    return Refusal(msg("This change concerns rows that the data do not have."))


def _positions(rows: steps.Rows, table: Table) -> np.ndarray:
    positions = np.array(rows, np.intp)
    if positions.max(initial=-1) >= len(table):
        raise _no_such_rows()
    return positions


def _with_each(sheet: Sheet, change: Callable[[Column], Column]) -> Sheet:
    return _all_stale(sheet, replace(sheet.table, columns=tuple(map(change, sheet.table.columns))), sheet.derived)


def _without_rows(sheet: Sheet, rows: np.ndarray, reason: str) -> Sheet:
    imported = rows[rows < len(sheet.table) - sheet.added]
    deletion = Deletion(reason, len(imported), {column.name: column.take(imported) for column in sheet.table.columns})
    deleted = (*sheet.deleted, deletion) if len(imported) else sheet.deleted
    sheet = replace(sheet, deleted=deleted, added=sheet.added - len(rows) + len(imported))
    kept = np.isin(sheet.table.rows, rows, invert=True)
    return _with_each(sheet, lambda column: column.take(kept))


def _all_stale(sheet: Sheet, table: Table, derived: dict[str, Derivation]) -> Sheet:
    return replace(sheet, table=table, derived={name: replace(each, inputs=None) for name, each in derived.items()})


def _with_saved(sheet: Sheet, saved: Table) -> Sheet:
    if len(saved) != len(sheet.table):
        raise _no_such_rows()
    for name in saved.names:
        require_free(name, sheet.table)
    return sheet.with_columns(*saved.columns)


def _require_unfiltered(sheet: Sheet, names: Iterable[str]) -> None:
    for each in sheet.filters:
        for name in set(names).intersection(names_in(each.formula)):
            raise Refusal(msg("The filter “{filter}” uses “{name}”. Remove it first.", filter=each.name, name=name))


def _without(sheet: Sheet, names: tuple[str, ...]) -> Sheet:
    derived = {name: each for name, each in sheet.derived.items() if name not in names}
    _require_unfiltered(sheet, names)
    for user, derivation in derived.items():
        for name in set(names).intersection(sources(derivation.rule)):
            raise Refusal(msg("“{user}” is computed from “{name}”. Delete it first.", user=user, name=name))
    columns = tuple(column for column in sheet.table.columns if column.name not in names)
    if not columns:
        raise Refusal(msg("The data must keep at least one variable."))
    links = tuple(link.without(names) for link in sheet.links)
    cut_off = tuple(pair for pair in sheet.cut_off if set(pair).isdisjoint(names))
    table = Table(columns, id="" if sheet.table.id in names else sheet.table.id)
    return replace(sheet, table=table, derived=derived, links=links, cut_off=cut_off)


def _renamed(sheet: Sheet, old: str, new: str) -> Sheet:
    require_free(new, sheet.table)
    target = sheet.table[old]
    columns = tuple(replace(column, name=new) if column is target else column for column in sheet.table.columns)
    return replace(
        sheet,
        table=Table(columns, id=new if sheet.table.id == old else sheet.table.id),
        deleted=tuple(each.renamed(old, new) for each in sheet.deleted),
        derived={
            new if name == old else name: replace(each, rule=with_source_renamed(each.rule, old, new))
            for name, each in sheet.derived.items()
        },
        filters=tuple(structs.replace(each, formula=renamed(each.formula, old, new)) for each in sheet.filters),
        links=tuple(link.renamed(old, new) for link in sheet.links),
        cut_off=_pairs_renamed(sheet.cut_off, {old: new}),
    )


def _pairs_renamed(pairs: Iterable[tuple[str, str]], names: dict[str, str]) -> tuple[tuple[str, str], ...]:
    now = ((names.get(name, name), names.get(source, source)) for name, source in pairs)
    return tuple((name, source) for name, source in dict.fromkeys(now) if name != source)


def _described(sheet: Sheet, step: steps.Describe) -> Sheet:
    known = sheet.derived.get(step.name)
    if known is None:
        return sheet.with_columns(described(sheet.table[step.name], step.changes))
    derivation = Derivation(known.rule, (*known.descriptions, step.changes))
    return replace(sheet, derived={**sheet.derived, step.name: derivation})


def _with_derived(sheet: Sheet, step: steps.Derive) -> Sheet:
    known = sheet.derived.get(step.name)
    if known is None:
        require_free(step.name, sheet.table)
    # Under a new rule the levels may mean something else, so only the label and the unit stay.
    kept = tuple(steps.Description(label=said.label, unit=said.unit) for said in known.descriptions) if known else ()
    derived = {**sheet.derived, step.name: Derivation(step.rule, kept)}
    return _recomputed(replace(sheet, derived=derived))


def _reshaped(sheet: Sheet, step: steps.Reshape) -> Sheet:
    stacked = {name: stack.name for stack in step.stacks for name in stack.columns}
    _require_unfiltered(sheet, stacked)
    table = replace(lengthened(sheet.table, step), id="" if sheet.table.id in stacked else sheet.table.id)
    seen: set[str] = set()
    for column in table.columns:
        require_free(column.name, seen)
        seen.add(column.name)
    # A variable whose source was stacked keeps its values, but has nothing left to follow.
    lost = [name for name, each in sheet.derived.items() if stacked.keys() & {name, *sources(each.rule)}]
    for name in lost:
        sheet.table[name].require_unblocked()
    cut_off = [(name, source) for name in lost for source in _origins(name, sheet.derived) if source in sheet.table]
    links = tuple(link.without(stacked) for link in sheet.links)
    for link, left in zip(sheet.links, links, strict=True):
        cut_off += [(name, link.step.key) for name in link.columns if name not in left.columns]
    sheet = replace(sheet, links=links, cut_off=_pairs_renamed((*sheet.cut_off, *cut_off), stacked))
    deleted = tuple(replace(each, count=each.count * len(step.occasions)) for each in sheet.deleted)
    sheet = replace(sheet, deleted=deleted, added=sheet.added * len(step.occasions))
    return _all_stale(sheet, table, {name: each for name, each in sheet.derived.items() if name not in lost})


def _origins(name: str, derived: dict[str, Derivation]) -> list[str]:
    """Its sources, their own, and so on."""
    found = [name]
    for each in found:
        found += [source for source in sources(derived[each].rule) if source not in found] if each in derived else []
    return found[1:]
