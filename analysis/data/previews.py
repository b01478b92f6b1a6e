"""What a step would do, shown before the user takes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, compose, first_few, msg, plural
from analysis.data import steps
from analysis.data.derived import sources
from analysis.data.formula.syntax import names_in
from analysis.data.joining import pair_rows
from analysis.data.sheet import Sheet
from analysis.data.table import Column, Kind, Table

MOST_LISTED = 8


@dataclass(frozen=True, eq=False)
class Preview:
    # None while the step needs another answer from the user.
    outcome: Sheet | None
    table: Table
    facts: Sequence[Text] = ()
    warnings: Sequence[Text] = ()
    keeps: NDArray[np.bool_] | None = None


def outcome(sheet: Sheet, taken: Sequence[steps.Step]) -> Sheet:
    """The sheet after the steps, with its filters already applied so that the window need not wait for them."""
    after = sheet.after(*taken)
    len(after.analysed)
    return after


def preview(before: Sheet, taken: Sequence[steps.Step]) -> Preview:
    step = taken[-1]
    if isinstance(step, steps.Join):
        return _joined(before, step)
    after = outcome(before, taken)
    match step:
        case steps.Derive():
            return _derived(after, step)
        case steps.SetFilter():
            return _filtered(after, step)
        case steps.Reshape():
            return _reshaped(before, after, step)
    return Preview(after, Table(after.table.columns[-4:]))


def _cells(column: Column, rows: NDArray[np.intp]) -> list[Text]:
    return first_few((column.cell(row) or msg("(empty)") for row in rows), MOST_LISTED)


def _derived(after: Sheet, step: steps.Derive) -> Preview:
    inputs, column = [after.table[name] for name in sources(step.rule)], after.table[step.name]
    filled = int(np.count_nonzero(column.present))
    facts: list[Text] = [msg("Rows with a value: {filled}. Missing: {n}.", filled=filled, n=len(column) - filled)]
    if column.kind is Kind.CATEGORICAL:
        counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
        sizes = (
            compose("{level} (n\u00a0=\u00a0{n})", level=level.title, n=count)
            for level, count in zip(column.levels, counts, strict=True)
        )
        facts.append(compose("{sizes}", sizes=first_few(sizes, MOST_LISTED)))
    elif column.kind is Kind.CONTINUOUS and filled:
        low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
        facts.append(msg("From {low:short} to {high:short}.", low=low, high=high))
    warnings = [column.blocked.message] if column.blocked else []
    complete = np.logical_and.reduce([source.present for source in inputs])
    if isinstance(step.rule, steps.Formula) and (lost := int(np.count_nonzero(complete & ~column.present))):
        warnings.append(
            plural(
                "{n} row has no result although its values are known, as happens with log(0) or a division by 0.",
                "{n} rows have no result although their values are known, as happens with log(0) or a division by 0.",
                lost,
            )
        )
    if isinstance(step.rule, steps.Cut) and not step.rule.thresholds and len(column.levels) < step.rule.groups:
        warnings.append(msg("Many rows share a value, so there are only {count} groups.", count=len(column.levels)))
    return Preview(after, Table((column, *inputs) if len(inputs) > 2 else (*inputs, column)), facts, warnings)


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
