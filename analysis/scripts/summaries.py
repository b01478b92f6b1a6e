"""The script of the summaries: each variable's figures, overall and by group."""

from collections.abc import Iterator

from analysis.blocks.describing.groups import described, groups_of, is_measured
from analysis.blocks.describing.patients import one_row_each
from analysis.core.text import Text, compose
from analysis.data.levels import reference_index
from analysis.data.table import Column, Kind, Table
from analysis.procedures.describe.summaries.measurements import CENTILES
from analysis.procedures.describe.summaries.one_sample import SIGN_TEST, T_TEST
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.result import Result
from analysis.results.table import ResultTable, Row
from analysis.scripts.part import LIMITS, Part, labelled
from analysis.scripts.syntax import number, vector

MEANS = "n", "missing", "mean", "low", "high", "sd"
MEDIANS = "median", "median_low", "median_high", "minimum", "q1", "q3", "maximum"


def summaries(table: Table, options: SummariesOptions, result: Result, language: str) -> Iterator[Part]:
    sample, part = one_row_each(table, options, [options.group], options.describe).sample, Part(language, options.id)
    groups, columns = groups_of(sample, options.group), described(sample, options, options.describe)
    tables = {block.key: block for block in result.blocks() if isinstance(block, ResultTable) and not block.personal}
    group = part.data.factor(groups.factor) if groups.factor and len(groups) > 1 else ""
    # Each group's rows, as R selects them.
    selections = [f"[d${group} == {part.text(label)}]" for label in part.data[group].labels] if group else []
    _measurements(part, [each for each in columns if is_measured(each)], ["", *selections], tables)
    tested: list[tuple[Column, str]] = []
    for column in (each for each in columns if each.present.any()):
        if is_measured(column):
            tested += [(column, f"d${part.data.measurement(column)}")] if column.kind is not Kind.DATE else []
        elif f"frequencies.{column.name}" in tables:
            factor = column.as_categorical().without_unused_levels()
            name = part.data.factor(factor)
            _frequencies(part, factor, name, selections, tables)
            tested += [(factor, f"as.integer(d${name})")] * (len(factor.levels) == 2)
    if "one_sample" in tables:
        rows = iter(row for row in tables["one_sample"].rows if "test" in row)
        by_group = list(zip(selections or [""], groups.rows, strict=True))
        found = [
            (row["test"], code, row)
            for column, values in tested
            for selection, own in by_group
            for code, row in _one_sample(column.take(own), f"na.omit({values}{selection})", options, rows)
        ]
        part.check("tests", tables["one_sample"].title, found, (*LIMITS, "p"))
    yield part


def _measurements(part: Part, columns: list[Column], selections: list[str], tables: dict[str, ResultTable]) -> None:
    """Dates are printed as text, and are not compared."""
    shown = [(column, selection) for column in columns for selection in selections]
    levels = vector(number(level / 100) for level in CENTILES)
    calls = (
        ("summaries", "mean_figures({})", MEANS),
        ("medians", "median_figures({})", MEDIANS),
        ("centiles", f"quantile({{}}, {levels}, na.rm = TRUE, type = 6)", [f"centile{each}" for each in CENTILES]),
    )
    for key, call, keys in (each for each in calls if each[0] in tables):
        rows = [
            (row["variable"], call.format(f"d${part.data.measurement(column)}{selection}"), row)
            for (column, selection), row in zip(shown, tables[key].rows, strict=True)
            if column.kind is not Kind.DATE
        ]
        part.check(key, tables[key].title, rows, keys)


def _frequencies(part: Part, factor: Column, name: str, selections: list[str], tables: dict[str, ResultTable]) -> None:
    keys, table = ("n", "proportion", "low", "high"), tables[f"frequencies.{factor.name}"]
    part.run(f"{name}_shares <- level_figures(d${name})")
    part.compare(table.title, f"{name}_shares", labelled(table.rows[: len(factor.levels)], "level"), keys)
    if shares := tables.get(f"shares.{factor.name}"):
        # A level's heading, then a row for each group.
        size, rows = len(selections) + 1, list[tuple[Text, Row]]()
        for at in range(1, size):
            pairs = zip(shares.rows[::size], shares.rows[at::size], strict=True)
            rows += [(compose("{a}, {b}", a=row["level"], b=heading["level"]), row) for heading, row in pairs]
        part.run(f"{name}_by_group <- rbind({', '.join(f'level_figures(d${name}{each})' for each in selections)})")
        part.compare(shares.title, f"{name}_by_group", rows, keys)


def _one_sample(column: Column, x: str, options: SummariesOptions, rows: Iterator[Row]) -> Iterator[tuple[str, Row]]:
    """It takes from `rows` those of this variable in this group."""
    expected = options.expected_value if is_measured(column) else options.expected_proportion
    if expected is None or not column.present.any():
        return
    value = number(expected)
    if not is_measured(column):
        hits = f"{x} == {2 - reference_index(column)}"
        yield f"c(share({hits}), binom.test(sum({hits}), length({x}), {value})$p.value)", next(rows)
        return
    gaps = f"change({x}, {value})"
    calls = {
        T_TEST: f"c(mean_figures({x})[3:5], if (length(unique({x})) > 1) t.test({x}, mu = {value})$p.value else NA)",
        SIGN_TEST: f"c(median_figures({x})[1:3], sign_test({gaps} > 0, {gaps} < 0))",
    }
    for row in (next(rows) for _ in range(3)):
        if row["test"] in calls:
            yield calls[row["test"]], row
