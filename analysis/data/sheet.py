"""The data at one point of a preparation, and what each step makes of them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from msgspec import UNSET, structs
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, msg
from analysis.data import row_steps, steps
from analysis.data.cells import empty_column, with_cells, with_values_replaced
from analysis.data.corrections import Taken, changed_cells, recoded_in_place, record
from analysis.data.deletions import Deletion, deletion_counts
from analysis.data.derived import Derivation, sources, with_source_renamed
from analysis.data.describing import categories, described
from analysis.data.filters import Selection, judge, select
from analysis.data.formula.syntax import names_in, renamed
from analysis.data.joining import JoinedSheet, joined_table, rematched
from analysis.data.names import require_free
from analysis.data.readers.limits import check_shape
from analysis.data.recomputing import recomputed, with_derived
from analysis.data.steps import SetFilter, Step
from analysis.data.table import Column, FilterCount, Table

Named = TypeVar("Named", SetFilter, steps.SetRule)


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
    links: tuple[JoinedSheet, ...] = ()
    # A variable that can no longer follow one of its sources since a reshape, and that source.
    cut_off: tuple[tuple[str, str], ...] = ()
    # Steps that these data did not allow, with the cause of each.
    skipped: tuple[tuple[Step, Message], ...] = ()
    history: tuple[Taken, ...] = ()
    # Each corrected variable as it would be without its corrections.
    former: dict[str, Column] = field(default_factory=dict)
    # What the user says must hold, and the findings of the checks that they have answered are right as they are.
    rules: tuple[steps.SetRule, ...] = ()
    confirmed: frozenset[steps.Confirm] = frozenset()
    # Names that a rule has used before they existed: only through those can a new variable depend on itself.
    awaited: frozenset[str] = frozenset()
    # Only between steps: the rows that deletions have left, and those deletions. See `row_steps.doomed`.
    living: NDArray[np.intp] | None = None
    waiting: tuple[tuple[NDArray[np.intp], FilterCount], ...] = ()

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
        if isinstance(step, steps.SetRule):
            return judge(step.formula, self.table).failure
        if isinstance(step, SetFilter) and self.selection and step.name in self.selection.verdicts:
            return self.selection.verdicts[step.name].failure
        return None

    def with_columns(self, *columns: Column) -> "Sheet":
        return replace(self, table=self.table.with_columns(columns))

    def corrected(self, name: str) -> NDArray[np.bool_] | None:
        """The cells that no longer hold what was imported. Filling in a new row or variable corrects nothing."""
        if name not in self._imported:
            return None
        changed = changed_cells(self.former[name], self.table[name])
        changed[len(changed) - self.added :] = False
        return changed

    def former_cell(self, name: str, row: int) -> Text | None:
        """What a corrected cell held, and None for any other. It is quick enough to be asked at each painting."""
        former, now = self.former[name].cell(row), self.table[name].cell(row)
        return former if former != now and name in self._imported and row < len(self.table) - self.added else None

    @cached_property
    def _imported(self) -> set[str]:
        return {name for name, former in self.former.items() if former.unread is not None or former.present.any()}

    def editable(self, name: str) -> Column:
        if name in self.derived:
            raise Refusal(msg("“{name}” is computed from other variables. Edit those, or its definition.", name=name))
        return self.table[name]


def _up_to_date(sheet: Sheet) -> Sheet:
    sheet = recomputed(row_steps.purged(sheet))
    return replace(sheet, selection=select(sheet.filters, sheet.table, sheet.selection))


def _take(sheet: Sheet, step: Step) -> Sheet:
    check_shape(len(sheet.table), len(sheet.table.columns))
    if sheet.table.id in sheet.derived:
        # The log and the flow need the ids as they stand.
        sheet = recomputed(row_steps.purged(sheet))
    elif not _spares_purging(sheet, step):
        sheet = row_steps.purged(sheet)
    match step:
        case steps.EditCells() | steps.ReplaceValues() | steps.RecodeInPlace():
            after, taken = _corrected(sheet, step)
        case steps.DeleteRows():
            rows = np.unique(row_steps.positions(step.rows, sheet))
            taken = record(step, sheet.table, rows)
            after = row_steps.deleted_by_hand(sheet, rows, taken.reason)
        case _:
            after, taken = _changed(sheet, step), Taken(step)
    if sheet.living is not None and taken.rows:
        taken = replace(taken, rows=tuple(np.searchsorted(sheet.living, taken.rows).tolist()))
    return replace(after, history=(*sheet.history, taken))


def _spares_purging(sheet: Sheet, step: Step) -> bool:
    """Whether the step does the same with deleted rows still in the table."""
    if isinstance(step, steps.Describe):
        return step.changes.kind is UNSET
    if isinstance(step, steps.EditCells):
        return not sheet.links
    return isinstance(step, steps.DeleteRows | steps.Derive | steps.Rename | steps.SetFilter | steps.Confirm)


def _changed(sheet: Sheet, step: Step) -> Sheet:
    table = sheet.table
    match step:
        case steps.AddRows():
            return row_steps.with_rows_added(sheet, step.count)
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
            return with_derived(sheet, step)
        case steps.SetFilter():
            return replace(sheet, filters=_with_named(sheet.filters, step))
        case steps.RemoveFilter():
            return replace(sheet, filters=tuple(each for each in sheet.filters if each.name != step.name))
        case steps.SetRule():
            return replace(sheet, rules=_with_named(sheet.rules, step))
        case steps.RemoveRule():
            return replace(sheet, rules=tuple(each for each in sheet.rules if each.name != step.name))
        case steps.Confirm():
            return replace(sheet, confirmed=sheet.confirmed | {step})
        case steps.Reshape():
            return row_steps.reshaped(recomputed(sheet), step)
        case steps.Collapse():
            return row_steps.with_one_row_each(recomputed(sheet), step)
        case steps.Append():
            return row_steps.with_rows_appended(sheet, step)
        case steps.Join():
            sheet = recomputed(sheet)
            table, link = joined_table(sheet.table, step)
            return replace(sheet, table=table, links=(*sheet.links, link))
        case steps.SetId():
            return replace(sheet, table=replace(table, id=step.name and table[step.name].name))
    raise TypeError(step)


def _with_named(known: tuple[Named, ...], step: Named) -> tuple[Named, ...]:
    require_free(step.name, ())
    names_in(step.formula)
    return tuple(({each.name: each for each in known} | {step.name: step}).values())


def _corrected(sheet: Sheet, step: steps.Correction) -> tuple[Sheet, Taken]:
    before = sheet.editable(step.name)
    former = sheet.former.get(step.name, before)
    if isinstance(step, steps.EditCells):
        if len(step.values) not in (1, len(step.rows)):
            raise row_steps.no_such_rows()
        rows = row_steps.positions(step.rows, sheet)
        column = with_cells(before, rows, step.values)
        rows = rows[changed_cells(before.take(rows), column.take(rows))]
    else:
        recodes = isinstance(step, steps.RecodeInPlace)
        before, former = (categories(before), former.as_categorical()) if recodes else (before, former)
        column = (recoded_in_place if recodes else with_values_replaced)(before, dict(step.pairs))
        rows = np.flatnonzero(changed_cells(before, column))
    taken = record(step, sheet.table, rows, before, column)
    return _edited(replace(sheet, former={**sheet.former, step.name: former}), column), taken


def _edited(sheet: Sheet, column: Column) -> Sheet:
    after = sheet.with_columns(column)
    for link in sheet.links:
        if link.step.key in sheet.derived:
            sheet, after = recomputed(sheet), recomputed(after)
        after = replace(after, table=rematched(sheet.table, after.table, link))
    return after


def _require_followed(sheet: Sheet, step: Step) -> None:
    """Refuse a change of values that would leave a variable out of date."""
    if not isinstance(step, steps.Correction | steps.Derive | steps.Describe):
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


def _with_saved(sheet: Sheet, saved: Table) -> Sheet:
    if len(saved) != len(sheet.table):
        raise row_steps.no_such_rows()
    for name in saved.names:
        require_free(name, sheet.table)
    return sheet.with_columns(*saved.columns)


def _without(sheet: Sheet, names: tuple[str, ...]) -> Sheet:
    derived = {name: each for name, each in sheet.derived.items() if name not in names}
    row_steps.require_unfiltered(sheet, names)
    for user, derivation in derived.items():
        for name in set(names).intersection(sources(derivation.rule)):
            raise Refusal(msg("“{user}” is computed from “{name}”. Delete it first.", user=user, name=name))
    columns = tuple(column for column in sheet.table.columns if column.name not in names)
    if not columns:
        raise Refusal(msg("The data must keep at least one variable."))
    links = tuple(link.without(names) for link in sheet.links)
    cut_off = tuple(pair for pair in sheet.cut_off if set(pair).isdisjoint(names))
    table = Table(columns, id="" if sheet.table.id in names else sheet.table.id)
    former = {name: column for name, column in sheet.former.items() if name not in names}
    return replace(sheet, table=table, derived=derived, links=links, cut_off=cut_off, former=former)


def _renamed(sheet: Sheet, old: str, new: str) -> Sheet:
    require_free(new, sheet.table)
    target = sheet.table[old]

    def renamed_column(column: Column) -> Column:
        return replace(column, name=new) if column.name == target.name else column

    return replace(
        sheet,
        table=Table(
            tuple(map(renamed_column, sheet.table.columns)), id=new if sheet.table.id == old else sheet.table.id
        ),
        deleted=tuple(each.renamed(old, new) for each in sheet.deleted),
        derived={
            new if name == old else name: replace(each, rule=with_source_renamed(each.rule, old, new))
            for name, each in sheet.derived.items()
        },
        filters=tuple(structs.replace(each, formula=renamed(each.formula, old, new)) for each in sheet.filters),
        rules=tuple(structs.replace(each, formula=renamed(each.formula, old, new)) for each in sheet.rules),
        former={each.name: each for each in map(renamed_column, sheet.former.values())},
        confirmed=frozenset(
            structs.replace(each, names=tuple(new if name == old else name for name in each.names))
            for each in sheet.confirmed
        ),
        links=tuple(link.renamed(old, new) for link in sheet.links),
        cut_off=row_steps.pairs_renamed(sheet.cut_off, {old: new}),
    )


def _described(sheet: Sheet, step: steps.Describe) -> Sheet:
    known = sheet.derived.get(step.name)
    if known is None:
        former = {name: column for name, column in sheet.former.items() if name != step.name}
        # The former values may not allow a new type, and then go unmarked.
        with suppress(KeyError, Refusal):
            former[step.name] = described(sheet.former[step.name], step.changes)
        return replace(sheet, former=former).with_columns(described(sheet.table[step.name], step.changes))
    derivation = Derivation(known.rule, (*known.descriptions, step.changes))
    return replace(sheet, derived={**sheet.derived, step.name: derivation})
