"""The scripts of comparisons of groups, and of correlations."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from analysis.blocks.describing import wording
from analysis.blocks.describing.groups import groups_of, most_listed
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.describing.testing import METHODS, Samples
from analysis.core.text import Text, msg
from analysis.data.levels import reference_index
from analysis.data.table import Table
from analysis.estimators.algebra import Floats
from analysis.procedures.describe.compare_groups import independent
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.procedures.describe.compare_groups.pairing import Pairs, pairs_in_columns, pairs_in_rows
from analysis.procedures.describe.correlation import COEFFICIENTS, CorrelationOptions
from analysis.results.result import Result
from analysis.results.table import ResultTable, Row
from analysis.scripts.everyday import ON_GROUPS, TESTS, p_of, rank_p
from analysis.scripts.frame import plain
from analysis.scripts.part import LIMITS, Part, labelled

# Of the differences between every two values, whose median is Hodges and Lehmann's.
MOST_DIFFERENCES = 10_000_000
DIFFERENCE = "difference", "low", "high", "p"


def compare_groups(table: Table, options: CompareOptions, result: Result, language: str) -> Iterator[Part]:
    part = Part(language, options.id)
    tables = {block.key: block for block in result.blocks() if isinstance(block, ResultTable)}
    if options.design == "independent":
        _independent(part, table, options, tables)
    else:
        part.data.require_no_id(options.outcome, options.group, options.baseline, *options.later)
        _paired(part, (pairs_in_rows if options.design == "paired_rows" else pairs_in_columns)(table, options), tables)
    yield part


def _summaries(part: Part, table: ResultTable, samples: str) -> None:
    part.run(
        f"groups <- t(sapply({samples}, function(x) c(length(x), mean(x), sd(x), quantile(x, 1:3 / 4, type = 2))))"
    )
    part.compare(table.title, "groups", labelled(table.rows, "group"), ("n", "mean", "sd", "q1", "median", "q3"))


def _difference(method: str, samples: str, values: Floats, count: int, paired: bool = False) -> str:
    """Its estimate, limits and p. `samples` are two, or else differences within pairs; `count` is that of pairs."""
    if method != "ranks":
        return f"t_figures(t.test({samples}{', var.equal = TRUE' * (method == 'pooled')}))"
    shift = f"walsh_median({samples})" if paired else f'median(outer({samples}, "-"))'
    return f"c({shift if count <= MOST_DIFFERENCES else 'NA'}, NA, NA, {rank_p(samples, values, paired)})"


def _check_differences(part: Part, name: str, title: Text, rows: list[tuple[Text, str, Row]]) -> None:
    kept = []
    for label, code, row in rows:
        if not np.isnan(row["p"]):
            unchecked = (
                ("difference", "low", "high") if code.startswith("c(NA") else ("low", "high") * code.startswith("c(")
            )
            kept.append((label, code, {key: value for key, value in row.items() if key not in unchecked}))
    if any("low" not in row for _, _, row in kept):
        part.say(msg("Beside a rank test, the interval is not compared: R finds it otherwise where values are tied."))
    part.check(name, title, kept, DIFFERENCE, names=(*LIMITS, "p"))
    if kept and "holm" in kept[0][2]:
        holm = [(label, row) for label, _, row in kept]
        part.compare(msg("p (Holm)"), f'p.adjust(rbind({name})[, 4], "holm")', holm, ["holm"])


def _independent(part: Part, table: Table, options: CompareOptions, tables: dict[str, ResultTable]) -> None:
    sample = one_row_each(table, options, [options.outcome, options.group]).sample
    column, groups = sample[options.outcome].as_continuous(), groups_of(sample, options.group, most_listed(len(sample)))
    assert groups.factor is not None
    y, group, parts = part.data.measurement(column), part.data.factor(groups.factor), groups.split(column.numbers)
    part.run(f"x <- split(d${y}, d${group})")
    _summaries(part, tables["groups"], "x")
    reference, tests = reference_index(groups.factor, options.reference), tables["tests"]

    def between(method: str, earlier: int, later: int) -> str:
        both, count = np.concatenate([parts[later], parts[earlier]]), len(parts[later]) * len(parts[earlier])
        return _difference(method, f"x[[{later + 1}]], x[[{earlier + 1}]]", both, count)

    if len(groups) == 2:
        each = zip(METHODS, tests.rows, strict=True)
        rows = [(row["test"], between(method, reference, 1 - reference), row) for method, row in each]
        _check_differences(part, "tests", tests.title, rows)
        return
    trend = f'cor.test(as.integer(d${group}), d${y}, method = "kendall", exact = FALSE)'
    calls = {**ON_GROUPS, independent.JONCKHEERE: trend}
    rows = [(row["test"], p_of(calls[row["test"]].format(y=y, group=group)), row) for row in tests.rows]
    part.check("tests", TESTS, rows, ["p"])
    if pairs := tables.get("pairs"):
        method = Samples(parts, options.chosen_summary).method
        rows = [(row["groups"], between(method, *row["_places"]), row) for row in pairs.rows]
        _check_differences(part, "pairs", pairs.title, rows)


def _paired(part: Part, pairs: Pairs, tables: dict[str, ResultTable]) -> None:
    names = [
        part.data.numbers(f"{plain(name, part.language)} {index + 1}", values, name)
        for index, (name, values) in enumerate(zip(pairs.names, pairs.values.T, strict=True))
    ]

    def within(method: str, earlier: int = 0, later: int = 1) -> str:
        changes = f"change(d${names[later]}, d${names[earlier]})"
        return _difference(method, changes, pairs.differences(later, earlier), len(pairs.values) ** 2, paired=True)

    if len(names) > 2:
        rows = [(row["test"], "friedman.test(as.matrix(d))$p.value", row) for row in tables["tests"].rows]
        part.check("tests", TESTS, rows, ["p"])
    if pairs.is_yes_no:
        _changed_answers(part, pairs, names, tables.get("pairs"))
    elif len(names) == 2:
        _summaries(part, tables["groups"], f"c(d, list(d${names[1]} - d${names[0]}))")
        each = zip(("welch", "ranks"), tables["tests"].rows, strict=True)
        _check_differences(part, "tests", tables["tests"].title, [(row["test"], within(how), row) for how, row in each])
    else:
        _summaries(part, tables["groups"], "d")
        if table := tables.get("pairs"):
            rows = [(row["groups"], within("ranks", *row["_places"]), row) for row in table.rows]
            _check_differences(part, "pairs", table.title, rows)


def _changed_answers(part: Part, pairs: Pairs, names: list[str], table: ResultTable | None) -> None:
    rows = []
    for row in table.rows if table else ():
        earlier, later = (f"d${names[at]}" for at in row["_places"])
        if np.diff(pairs.values[:, list(row["_places"])]).any():
            test = f"binom.test(sum({later} > {earlier}), sum({later} != {earlier}))$p.value"
            rows.append((row["groups"], f"c(mean({later} - {earlier}), {test})", row))
    part.check("pairs", wording.EXACT_MCNEMAR, rows, ("difference", "p"))


def correlation(table: Table, options: CorrelationOptions, result: Result, language: str) -> Iterator[Part]:
    names, part = list(dict.fromkeys(options.measurements)), Part(language, options.id)
    sample = one_row_each(table, options, [*(names if len(names) == 2 else ()), options.group], names).sample
    columns, groups = [part.data.measurement(sample[name]) for name in names], groups_of(sample, options.group)
    frames = ["d"]
    if groups.factor:
        part.run(f"groups <- split(d, d${part.data.factor(groups.factor)})")
        frames = [f"groups[[{index + 1}]]" for index in range(len(groups))]
    cases = list(zip(product(combinations(columns, 2), frames), result["correlations"].rows, strict=True))
    for kind, title in COEFFICIENTS.items():
        rows = [(row["pair"], f"{kind}_figures({frame}${y}, {frame}${x})", row) for ((y, x), frame), row in cases]
        keys = kind, f"{kind}_low", f"{kind}_high", f"{kind}_p"
        part.check(f"{kind}s", title, rows, keys, names=(*LIMITS, "p"))
    yield part
