"""The same question asked twice of the same patients."""

from analysis.blocks.describing.wording import test_row, tests_table, verdict
from analysis.core.text import Message, Text, msg, plural
from analysis.estimators import contingency
from analysis.procedures.describe.crosstab.counts import Counts
from analysis.procedures.describe.crosstab.risks import measure_row
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Block, Sentences
from analysis.results.table import ResultTable

MCNEMAR, EXACT_MCNEMAR = msg("McNemar’s test"), msg("McNemar’s exact test")
BOWKER = msg("Bowker’s test of symmetry")


def paired_blocks(counts: Counts, event: int | None) -> tuple[list[Block], Message]:
    """The tests and measures, and the name of the test to report."""
    table = counts.pooled
    test = contingency.symmetry_test(table)
    reported, p = BOWKER, test.p
    rows = [test_row(MCNEMAR if len(table) == 2 else BOWKER, test)]
    if len(table) == 2:
        reported, p = EXACT_MCNEMAR, contingency.exact_mcnemar(table[0, 1], table[1, 0])
        rows.append({"test": reported, "p": p})
    help = msg(
        "Only the pairs whose two answers differ count. The test asks whether they change more one way than the other."
    )
    differing, total = int(table.sum() - table.trace()), int(table.sum())
    lines: list[Text] = [
        plural(
            "The answers differ in {n} pair, of {total}.",
            "The answers differ in {n} pairs, of {total}.",
            differing,
            total=total,
        ),
        verdict(reported, p),
    ]
    blocks: list[Block] = [tests_table(rows, help), Sentences("verdict", tuple(lines))]
    return blocks if event is None else [*blocks, _measures(counts, event)], reported


def _measures(counts: Counts, event: int) -> ResultTable:
    table = counts.pooled
    gained, lost = table[1 - event, event], table[event, 1 - event]
    return ResultTable(
        "measures",
        msg(
            "“{event}”: {a} against {b}",
            event=counts.columns.levels[event].title,
            a=counts.columns.title,
            b=counts.rows.title,
        ),
        MEASURE_FIELDS,
        [
            measure_row(
                msg("Difference in proportions"), contingency.paired_difference(gained, lost, table.sum()), "percent"
            ),
            measure_row(msg("Paired odds ratio"), contingency.paired_odds_ratio(gained, lost), "ratio"),
        ],
        msg(
            "The paired odds ratio divides the pairs with the event in the column only by those with it in "
            "the row only."
        ),
    )
