"""The same question asked twice of the same patients."""

from dataclasses import replace

import numpy as np

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.margin import MARGIN_METHOD, margin_sentence
from analysis.blocks.describing.wording import PAIRED_SHARES_METHOD, in_points, measure_row
from analysis.core.text import Text, msg, plural
from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.estimators.proportions import Estimate, wilson
from analysis.procedures.describe.crosstab.counts import Counts, count_tables
from analysis.procedures.describe.crosstab.options import CrosstabOptions
from analysis.procedures.describe.crosstab.risks import wald_table
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.figure import Figure, category_axis
from analysis.results.result import Block, Result, Section, Sentences
from analysis.results.table import ResultTable

MCNEMAR, BOWKER = msg("McNemar’s test"), msg("Bowker’s test of symmetry")


def paired_result(shown: Result, counts: Counts, options: CrosstabOptions) -> Result:
    table = counts.pooled
    symmetry = contingency.symmetry_test(table)
    test, p = BOWKER, symmetry.p
    rows = [wording.test_row(MCNEMAR if len(table) == 2 else BOWKER, symmetry)]
    if len(table) == 2:
        test, p = wording.EXACT_MCNEMAR, contingency.exact_mcnemar(table[0, 1], table[1, 0])
        rows.append({"test": test, "p": p})
    help = msg(
        "Only the pairs whose two answers differ count. The test asks whether they change more one way than the other."
    )
    lines: list[Text] = [
        plural(
            "The two answers differed in {n} pair of {total} ({test}).",
            "The two answers differed in {n} pairs of {total} ({test}).",
            int(table.sum() - table.trace()),
            total=int(table.sum()),
            test=wording.tested(test, p),
        )
    ]
    lead: list[Block] = list(count_tables(counts, options.percentages, wording.test_note(test, p)))
    details: list[Block] = [wording.tests_table(rows, help), Sentences("verdict", (wording.verdict(test, p),))]
    methods = [msg("Paired values were compared with a two-sided test: {test:inline}.", test=test)]
    if counts.event is not None:
        order = [counts.event, 1 - counts.event]
        (both, lost), (gained, _) = table[order][:, order]
        difference = contingency.paired_difference(gained, lost, table.sum())
        events = np.array([both + lost, both + gained])
        lines.insert(0, _shares_sentence(counts, events / table.sum(), difference))
        lead.append(_bars(counts, events, p))
        details += _measures(counts, difference, gained, lost)
        methods.append(PAIRED_SHARES_METHOD)
        if options.margin is not None:
            lines.append(margin_sentence(counts.columns.name, difference, options.margin, options.worse, "points"))
            methods.append(MARGIN_METHOD)
    sections = (
        Section(msg("Counts"), (Sentences("reading", tuple(lines)), *lead)),
        Section(msg("Tests"), tuple(details)),
    )
    return replace(shown, sections=sections, methods=(*shown.methods, *methods))


def _shares_sentence(counts: Counts, shares: Floats, difference: Estimate) -> Text:
    return msg(
        "“{event}” went from {first:percent} for {a} to {second:percent} for {b}, a difference of {difference}.",
        event=counts.event_title,
        first=shares[0],
        second=shares[1],
        a=counts.rows.name,
        b=counts.columns.name,
        difference=in_points(difference),
    )


def _bars(counts: Counts, events: Floats, p: float) -> Figure:
    totals, axis = np.full(2, counts.pooled.sum()), category_axis("", (counts.rows.name, counts.columns.name))
    title = msg("Frequency of “{event}”", event=counts.event_title)
    bars = plots.share_bars("bars", title, axis, counts.event_title, events, totals, np.array(wilson(events, totals)))
    return replace(bars, layers=(*bars.layers, *plots.bracket(0, 1, p)))


def _measures(counts: Counts, difference: Estimate, gained: float, lost: float) -> tuple[ResultTable, ...]:
    name = msg("Difference in proportions")
    measures = ResultTable(
        "measures",
        msg("“{event}”: {a} against {b}", event=counts.event_title, a=counts.columns.name, b=counts.rows.name),
        MEASURE_FIELDS,
        [
            measure_row(name, difference, "points"),
            measure_row(msg("Paired odds ratio"), contingency.paired_odds_ratio(gained, lost), "ratio"),
        ],
        msg(
            "The paired odds ratio divides the pairs with the event in the column only by those with it in "
            "the row only."
        ),
    )
    wald = contingency.wald_paired_difference(gained, lost, counts.pooled.sum())
    return measures, wald_table([measure_row(name, wald, "points")])
