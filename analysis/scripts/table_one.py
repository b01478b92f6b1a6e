"""The script of Table 1: each cell, and each test."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.describing import wording
from analysis.blocks.describing.groups import Groups, described, groups_of, is_measured
from analysis.blocks.describing.patients import one_row_each
from analysis.core.text import Text, msg
from analysis.data.levels import default_event
from analysis.data.table import AnswerColumn, Column, Table
from analysis.procedures.describe.table_one import TableOneOptions
from analysis.results.result import Result
from analysis.results.table import Row
from analysis.scripts.everyday import ON_COUNTS, ON_GROUPS, check_tests, p_of, rank_p
from analysis.scripts.part import Part

# For each kind of row: its table's title, the figures of a cell, and the function that gives them.
KINDS = {
    "means": (msg("Mean (SD)"), ("mean", "sd"), "function(x) c(mean(x, na.rm = TRUE), sd(x, na.rm = TRUE))"),
    "medians": (
        msg("Median [IQR]"),
        ("q1", "median", "q3"),
        "function(x) quantile(x, 1:3 / 4, na.rm = TRUE, type = 2)",
    ),
    "counts": (msg("Counts"), ("n", "proportion"), "function(x) c(sum(x, na.rm = TRUE), mean(x, na.rm = TRUE))"),
}


def table_one(table: Table, options: TableOneOptions, result: Result, language: str) -> Iterator[Part]:
    names = [name for name in options.describe if name != options.group]
    sample, part = one_row_each(table, options, [options.group], names).sample, Part(language, options.id)
    groups = groups_of(sample, options.group)
    group = part.data.factor(groups.factor) if groups.factor else ""
    # A heading holds nothing to compare, unless it holds a test.
    printed = iter(row for row in result["table_one"].rows if any(key.startswith("all") or key == "p" for key in row))
    printed = (row for row in printed if "all_missing" not in row)
    cells: dict[str, list[tuple[Text, str, Row]]] = {kind: [] for kind in KINDS}
    tests = []
    for column in described(sample, options, names):
        rows = list(_rows(part, column, printed))
        for kind, values, row in rows:
            if kind:
                cells[kind].append((row["variable"], f"by_group({values}, {kind}_of)", row))
            if "test" in row:
                tests.append((row["variable"], _test(part, column, groups, group, row), row))
    split = f"split(x, d${group}), " if group else ""
    part.run(f"by_group <- function(x, figures) unlist(lapply(c({split}list(x)), figures))")
    prefixes = [*(f"group{index}" for index in range(len(groups) if group else 0)), "all"]
    for kind, (title, figures, function) in KINDS.items():
        if cells[kind]:
            part.run(f"{kind}_of <- {function}")
            part.check(kind, title, cells[kind], [f"{prefix}_{name}" for prefix in prefixes for name in figures])
    check_tests(part, tests)
    yield part


def _rows(part: Part, column: Column, printed: Iterator[Row]) -> Iterator[tuple[str, str, Row]]:
    """Each printed row of a variable, with its kind and the values that it sums up."""
    if is_measured(column):
        row = next(printed)
        yield "means" if "all_mean" in row else "medians", f"d${part.data.measurement(column)}", row
        return
    factor = _factor(column)
    event = 1 if isinstance(column, AnswerColumn) else default_event(factor)
    for level in range(len(factor.levels)) if event is None else [event]:
        if "all" not in (row := next(printed)):
            yield "", "", row
            row = next(printed)
        name = part.data.factor(factor)
        label = part.data[name].labels[level]
        yield "counts", f"d${name} == {part.text(label)}", {**row, "variable": f"{name}: {label}"}


def _factor(column: Column) -> Column:
    return column if isinstance(column, AnswerColumn) else column.as_categorical().without_unused_levels()


def _test(part: Part, column: Column, groups: Groups, group: str, row: Row) -> str:
    if not is_measured(column):
        counts = f"xtabs(~ {part.data.factor(_factor(column))} + {group}, d, drop.unused.levels = TRUE)"
        return p_of(ON_COUNTS[row["test"]].format(counts=counts))
    y = part.data.measurement(column)
    if row["test"] != wording.MANN_WHITNEY:
        return p_of(ON_GROUPS[row["test"]].format(y=y, group=group))
    held = (part.data[group].labels[level] for level in np.unique(groups.codes[column.present]))
    samples = ", ".join(f"na.omit(d${y}[d${group} == {part.text(label)}])" for label in held)
    return rank_p(samples, column.numbers[column.present])
