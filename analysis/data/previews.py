"""What a step would do, shown before the user takes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, compose, first_few, joined, msg, plural
from analysis.data import steps
from analysis.data.collapsing import filled_cells
from analysis.data.corrections import Taken
from analysis.data.derived import sources
from analysis.data.follow_up import SNAGS, ends_of, forgotten_deaths
from analysis.data.formula.evaluate import evaluate
from analysis.data.formula.operands import holds_words, truth
from analysis.data.formula.syntax import names_in
from analysis.data.id_proposal import size_in_words
from analysis.data.joining import pair_rows
from analysis.data.patients import patient_numbers
from analysis.data.row_steps import filters_to_apply
from analysis.data.sheet import Sheet
from analysis.data.spelling import unit_key
from analysis.data.table import Column, Kind, Table

MOST_LISTED = 8
MOST_FACTS = 4
MOST_SHOWN = 1000


@dataclass(frozen=True, eq=False)
class Preview:
    # None while the step needs another answer from the user.
    outcome: Sheet | None
    table: Table
    facts: Sequence[Text] = ()
    warnings: Sequence[Text] = ()
    keeps: NDArray[np.bool_] | None = None


def outcome(sheet: Sheet, taken: Sequence[steps.Step]) -> Sheet:
    """The sheet after the steps, filtered and with its patients counted, so that the window need not wait."""
    after = sheet.after(*taken)
    size_in_words(after.analysed)
    size_in_words(after.table)
    return after


def preview(before: Sheet, taken: Sequence[steps.Step]) -> Preview:
    step = next(
        each for each in reversed(taken) if not isinstance(each, steps.SetId | steps.Describe) or each is taken[0]
    )
    if isinstance(step, steps.Join):
        return _joined(before, step)
    if isinstance(step, steps.Derive) and isinstance(step.rule, steps.FollowUp):
        return _follow_up(before, taken, step.rule)
    after = outcome(before, taken)
    match step:
        case steps.Derive():
            return _all_derived(after, [each for each in taken if isinstance(each, steps.Derive)])
        case steps.RecodeInPlace():
            return _recoded(after, after.history[-len(taken) :])
        case steps.SetRule():
            return _ruled(after, step)
        case steps.Collapse():
            return _collapsed(before, after, step)
        case steps.Append():
            return _appended(before, after, step)
        case steps.SetId():
            return _identified(after)
        case steps.SetFilter():
            return _filtered(after, step)
        case steps.Reshape():
            return _reshaped(before, after, step)
    return Preview(after, Table(after.table.columns[-4:]))


def _cells(column: Column, rows: NDArray[np.intp]) -> list[Text]:
    return first_few((column.cell(row) or msg("(empty)") for row in rows), MOST_LISTED)


def _follow_up(before: Sheet, taken: Sequence[steps.Step], rule: steps.FollowUp) -> Preview:
    """While a question is open, the preview holds the patients concerned."""
    table, snags = before.table, ends_of(rule, before.table).snags
    names = list(dict.fromkeys(filter(None, (table.id, *sources(rule)))))

    def who(rows: NDArray[np.bool_]) -> list[Text]:
        found = np.flatnonzero(rows)
        return _cells(table[table.id], found) if table.id else first_few((f"#{row + 1}" for row in found), MOST_LISTED)

    found = {key: msg("{name}: {n}", name=SNAGS[key].finding, n=who(rows)) for key, rows in snags.items()}
    if asked := [key for key in snags if getattr(rule, key) == "ask"]:
        concerned = Table(tuple(table[name] for name in names)).take(np.any([snags[key] for key in asked], axis=0))
        how = msg("Correct these dates in the data, or say on the left what to do.")
        return Preview(None, concerned, warnings=[*(found[key] for key in asked), how])
    after = outcome(before, taken)
    made = [each for each in taken if isinstance(each, steps.Derive)]
    own, first = _derived(after, made[0]), [*names[:1] * bool(table.id), *(each.name for each in made)]
    shown = Table(tuple(after.table[name] for name in dict.fromkeys([*first, *names])))
    alone = msg("Without an event, this is a person-time for a count. Survival needs the event’s date or a status.")
    events = _sizes(after.table[made[1].name]) if made[1:] else alone
    facts, warnings = [joined(" ", own.facts), events, *found.values()], [*own.warnings]
    if (deaths := forgotten_deaths(rule, table)) is not None:
        warnings.append(
            msg("Patients who died are left without a follow-up. Tick “{name}” in one of the lists.", name=deaths.name)
        )
    return Preview(after, shown, facts, warnings)


def _all_derived(after: Sheet, taken: Sequence[steps.Derive]) -> Preview:
    if len(taken) == 1:
        return _derived(after, taken[0])
    each = {step.name: _derived(after, step) for step in taken}
    shown = dict.fromkeys(name for step in taken for name in (*sources(step.rule), step.name))
    facts = [msg("{name}: {n}", name=name, n=joined(" ", own.facts)) for name, own in each.items()]
    warnings = [msg("{name}: {n}", name=name, n=warning) for name, own in each.items() for warning in own.warnings]
    table = Table(tuple(after.table[name] for name in shown))
    return Preview(after, table, first_few(facts, MOST_FACTS), first_few(warnings, MOST_FACTS))


def _sizes(column: Column) -> Text:
    counts = column.level_counts()
    sizes = (
        compose("{level} (n\u00a0=\u00a0{n})", level=level.title, n=count)
        for level, count in zip(column.levels, counts, strict=True)
    )
    return compose("{sizes}", sizes=first_few(sizes, MOST_LISTED))


def _recoded(after: Sheet, history: Sequence[Taken]) -> Preview:
    columns = [after.table[each.step.name] for each in history if isinstance(each.step, steps.RecodeInPlace)]
    changed = plural("{n} cell changes.", "{n} cells change.", sum(each.count for each in history))
    sizes = (msg("{name}: {n}", name=column.name, n=_sizes(column)) for column in columns)
    return Preview(after, Table(tuple(columns)), [changed, *first_few(sizes, MOST_FACTS)])


def _ruled(after: Sheet, step: steps.SetRule) -> Preview:
    table = after.table
    broken = np.flatnonzero(truth(evaluate(step.formula, table))[1])
    shown = Table(tuple(table[name] for name in dict.fromkeys([table.id or table.names[0], *names_in(step.formula)])))
    fact = plural("{n} row breaks this rule.", "{n} rows break this rule.", len(broken))
    return Preview(after, shown.take(broken), [fact if len(broken) else msg("No row breaks this rule.")])


def _identified(after: Sheet) -> Preview:
    table = after.table
    shown = Table(tuple(table[name] for name in dict.fromkeys(filter(None, (table.id, *table.names[:4])))))
    return Preview(after, shown, [size_in_words(table)], _without_id(table[table.id]) if table.id else [])


def _without_id(ids: Column) -> list[Text]:
    count = len(ids) - int(np.count_nonzero(filled_cells(ids)))
    alone = plural(
        "{n} row has no id, and counts as a patient.", "{n} rows have no id, and each counts as a patient.", count
    )
    return [alone] if count else []


def _collapsed(before: Sheet, after: Sheet, step: steps.Collapse) -> Preview:
    table = after.table
    facts = [msg("Rows: {before} before, {now} now.", before=len(before.table), now=len(table))]
    warnings = _without_id(before.table[step.id])
    used = {step.id, step.time, *step.kept, *(each.source for each in step.summaries)}
    if dropped := [name for name in before.table.names if name not in used]:
        facts.append(msg("Not kept: {names}.", names=first_few(dropped, MOST_LISTED)))
    if applied := [each.name for each in filters_to_apply(before, step) if each.on]:
        warnings.append(msg("These filters judge visits, so they are applied for good: {names}.", names=applied))
    first = dict.fromkeys([step.id, *(each.name for each in step.summaries), *table.names])
    return Preview(after, Table(tuple(table[name] for name in first)), facts, warnings)


def _appended(before: Sheet, after: Sheet, step: steps.Append) -> Preview:
    table, other, length = before.table, step.other.table, len(before.table)
    facts = [msg("Rows: {before} before, {now} now.", before=length, now=len(after.table))]
    paired = {mine: other[theirs] for theirs, mine in step.pairs}
    found = (
        (
            msg("Only in your data, so empty in the new rows"),
            [name for name in table.names if name not in paired and name not in before.derived],
        ),
        (
            msg("Only in the second file, so empty in your rows"),
            [name for name in other.names if name not in dict(step.pairs)],
        ),
        (
            msg("In another unit in the second file"),
            [
                name
                for name, theirs in paired.items()
                if theirs.unit and table[name].unit and unit_key(theirs.unit) != unit_key(table[name].unit)
            ],
        ),
        (
            msg("Of another type in the second file"),
            [name for name in paired if after.table[name].kind is not table[name].kind],
        ),
        (msg("Ids in both files, which will count as the same patients"), _ids_on_both_sides(after.table, length)),
    )
    warnings = [
        msg("{what} ({count}): {ids}", what=what, count=len(items), ids=first_few(items, MOST_LISTED))
        for what, items in found
        if items
    ]
    return Preview(
        after if step.pairs else None,
        after.table.take(np.arange(max(length - 3, 0), len(after.table))[:MOST_SHOWN]),
        facts,
        warnings,
    )


def _ids_on_both_sides(table: Table, length: int) -> list[Text]:
    if not table.id:
        return []
    numbers = patient_numbers(table[table.id])
    return list(
        map(table[table.id].cell, np.sort(np.intersect1d(numbers[:length], numbers[length:], return_indices=True)[1]))
    )


def _derived(after: Sheet, step: steps.Derive) -> Preview:
    inputs, column = [after.table[name] for name in sources(step.rule)], after.table[step.name]
    filled = int(np.count_nonzero(column.present))
    facts: list[Text] = [msg("Rows with a value: {filled}. Missing: {n}.", filled=filled, n=len(column) - filled)]
    if column.kind is Kind.CATEGORICAL:
        facts.append(_sizes(column))
    elif column.kind is Kind.CONTINUOUS and filled:
        low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
        facts.append(msg("From {low:short} to {high:short}.", low=low, high=high))
    warnings = [column.blocked.message] if column.blocked else []
    complete = np.logical_and.reduce([source.present for source in inputs])
    if isinstance(step.rule, steps.Formula) and (lost := int(np.count_nonzero(complete & ~column.present))):
        unread = first_few(map(inputs[0].cell, np.flatnonzero(complete & ~column.present).tolist()), MOST_FACTS)
        warnings.append(
            msg("Cells that give nothing ({count}): {cells}", count=lost, cells=unread)
            if len(inputs) == 1 and holds_words(inputs[0])
            else plural(
                "{n} row has no result although its values are known, as happens with log(0) or a division by 0.",
                "{n} rows have no result although their values are known, as happens with log(0) or a division by 0.",
                lost,
            )
        )
    if isinstance(step.rule, steps.Cut) and not step.rule.thresholds and len(column.levels) < step.rule.groups:
        warnings.append(msg("Many rows share a value, so there are only {count} groups.", count=len(column.levels)))
    return Preview(after, Table((column, *inputs) if len(inputs) > 1 else (*inputs, column)), facts, warnings)


def _filtered(after: Sheet, step: steps.SetFilter) -> Preview:
    assert after.selection
    verdict, table = after.selection.verdicts[step.name], after.table
    kept = int(np.count_nonzero(verdict.keeps))
    facts = [msg("Rows kept: {kept} of {total}.", kept=kept, total=len(table))]
    if len(after.selection.verdicts) > 1:
        facts.append(msg("With the other filters: {kept}.", kept=len(after.analysed)))
    warnings = [after.selection.blocked.message] if after.selection.blocked else []
    if verdict.undecided:
        warnings.append(
            plural(
                "{n} row is left out because a value is missing.",
                "{n} rows are left out because a value is missing.",
                verdict.undecided,
            )
        )
    shown = dict.fromkeys([table.names[0], *names_in(step.formula)])
    return Preview(after, Table(tuple(table[name] for name in shown)), facts, warnings, verdict.keeps)


def _reshaped(before: Sheet, after: Sheet, step: steps.Reshape) -> Preview:
    table = after.table
    first = dict.fromkeys([table.names[0], step.time, *(stack.name for stack in step.stacks), *table.names])
    facts = [msg("Rows: {before} before, {now} now.", before=len(before.table), now=len(table))]
    return Preview(after, Table(tuple(table[name] for name in first)), facts)


def _joined(before: Sheet, step: steps.Join) -> Preview:
    pairing, key, other = pair_rows(before.table, step), before.table[step.key], step.other.table[step.other_key]
    found = (
        (pairing.duplicated, other, msg("Ids with several rows in the second sheet")),
        (pairing.unmatched, key, msg("Rows without a match, which get missing values")),
        (pairing.unused, other, msg("Rows of the second sheet without a match, which are not added")),
        (pairing.repeated, key, msg("Ids with several rows in your data, which all get the same values")),
    )
    warnings = [
        msg("{what} ({count}): {ids}", what=what, count=len(rows), ids=_cells(ids, rows))
        for rows, ids, what in found
        if len(rows)
    ]
    facts = [msg("Rows matched: {matched} of {total}.", matched=len(key) - len(pairing.unmatched), total=len(key))]
    if len(pairing.duplicated) and step.duplicates is None:
        question = msg("Say what to do with the ids that have several rows, which are shown here.")
        return Preview(None, step.other.table.take(pairing.all_duplicates), facts, [*warnings, question])
    after = outcome(before, [step])
    added = after.table.columns[len(before.table.columns) :]
    return Preview(after if len(pairing.unmatched) < len(key) else None, Table((key, *added)), facts, warnings)
