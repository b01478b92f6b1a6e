"""Variables that hold nothing, never vary, or wait for an answer."""

from collections.abc import Iterator

import numpy as np

from analysis.core.progress import checkpoint
from analysis.core.text import Message, msg, plural
from analysis.data.checks.finding import Finding, Fix, Gravity, Inspected, listed, sampled
from analysis.data.collapsing import filled_cells
from analysis.data.derived import sources
from analysis.data.formula.syntax import names_in
from analysis.data.questions import open_question
from analysis.data.reasons import NO_INFORMATION
from analysis.data.steps import DeleteColumns
from analysis.data.table import Column, Kind

QUESTION = "question"
FEWEST_ROWS = 10
MOST_NAMED = 12


def findings(data: Inspected) -> Iterator[Finding]:
    sheet, empty, constant = data.sheet, [], []
    used = {name for each in sheet.derived.values() for name in sources(each.rule)}
    used.update(name for each in sheet.filters for name in names_in(each.formula))
    # All the rows count here: under a filter on women, sex is constant and there is nothing to mend.
    for column in (sheet.table[each.name] for each in data.columns):
        checkpoint()
        if question := open_question(column):
            title = msg("“{name}” cannot be analysed yet", name=column.name)
            yield Finding(
                QUESTION, Gravity.VALUES, title, question.message, {column.name: _holding(column, question.values)}
            )
        elif (
            column.name not in used
            and len(column) >= FEWEST_ROWS
            and not _varies(column.take(sampled(sheet.table.rows)))
        ):
            filled = filled_cells(column)
            empty += [] if filled.any() else [column.name]
            constant += [column.name] if filled.all() and not _varies(column) else []
    if empty:
        yield _useless("empty", plural("{n} variable is empty", "{n} variables are empty", len(empty)), empty)
    if constant:
        title = plural(
            "{n} variable is the same in every row", "{n} variables are the same in every row", len(constant)
        )
        yield _useless("constant", title, constant)


def _varies(column: Column) -> bool:
    held = column.values[column.present]
    return bool((held != held[:1]).any())


def _holding(column: Column, values: tuple[object, ...]) -> np.ndarray:
    if column.unread is not None:
        return np.flatnonzero(np.isin(column.unread, [each for each in values if isinstance(each, str)]))
    if column.kind is Kind.CATEGORICAL:
        return np.flatnonzero(np.array([*(level.value in values for level in column.levels), False])[column.values])
    numbers = [] if column.kind is Kind.TEXT else [each for each in values if isinstance(each, float)]
    return np.flatnonzero(np.isin(column.values, numbers)) if numbers else np.empty(0, np.intp)


def _useless(check: str, title: Message, names: list[str]) -> Finding:
    step = DeleteColumns(names=tuple(names), reason=NO_INFORMATION.template)
    fix = Fix(plural("Delete this variable", "Delete these variables", len(names)), lambda: [step])
    return Finding(
        check, Gravity.CLUTTER, title, listed(names, MOST_NAMED), dict.fromkeys(names, np.zeros(1, np.intp)), (fix,)
    )
