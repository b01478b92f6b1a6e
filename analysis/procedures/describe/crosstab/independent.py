"""The association of rows and columns among different patients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.association import CHI_SQUARE, MOST_SIMULATED_CELLS, Association
from analysis.blocks.describing.groups import order_checks
from analysis.blocks.describing.margin import MARGIN_METHOD, margin_sentence
from analysis.blocks.describing.wording import NEWCOMBE_METHOD
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Message, Text, msg
from analysis.estimators import contingency
from analysis.estimators.proportions import wilson
from analysis.procedures.describe.crosstab import risks, strata
from analysis.procedures.describe.crosstab.counts import Counts, count_tables
from analysis.procedures.describe.crosstab.options import CrosstabOptions
from analysis.procedures.describe.crosstab.risks import AgainstReference, Row
from analysis.results.evidence import ANYWHERE, shown_in
from analysis.results.figure import Figure, category_axis, grouping
from analysis.results.result import Answer, Block, Notice, Result, Section, Sentences

MOST_BARS = 30
MOST_BAR_COLOURS = 8
COCHRAN = msg("Cochran–Mantel–Haenszel test")
ARMITAGE, MANTEL = msg("Cochran–Armitage test for trend"), msg("Mantel’s test of linear association")
WITHIN_STRATA = msg("Mantel’s test for trend within strata")


def association_result(shown: Result, counts: Counts, options: CrosstabOptions) -> Result:
    association, comparisons = Association(counts.pooled, options.seed), risks.comparisons_of(counts)
    test, p = association.preferred
    rows = [wording.test_row(CHI_SQUARE, contingency.pearson_test(counts.pooled))]
    rows += [dict(zip(("test", "p"), association.fisher, strict=True))] if association.fisher else []
    lines, methods = (
        list(_sentences(counts, comparisons, wording.tested(test, p), p)),
        list(_methods(test, comparisons)),
    )
    notices, measures = [*_sparse(association), *risks.risk_checks(comparisons)], list[Block]()
    if counts.strata:
        name = counts.strata.name
        rows += (adjusted := list(_stratified_tests(counts)))
        lines += (
            strata.adjusted_sentence(comparisons, name, wording.tested(COCHRAN, row["p"])) for row in adjusted[:1]
        )
        methods.append(
            shown_in(
                msg("The association was adjusted for {name} by Mantel and Haenszel’s method.", name=name),
                "mantel_haenszel",
                "strata_plot",
                ANYWHERE,
            )
        )
        measures += strata.adjusted_blocks(comparisons, name, counts.shown_strata) if comparisons else ()
        notices += (notice for each in comparisons for notice in strata.stratum_checks(each, name, len(comparisons)))
    if options.trend and max(counts.pooled.shape) > 2:
        trend = WITHIN_STRATA if len(counts.cells) > 1 else ARMITAGE if 2 in counts.pooled.shape else MANTEL
        rows.append(wording.test_row(trend, contingency.trend_test(counts.cells)))
        ordered = counts.rows if len(counts.rows) > 2 else counts.columns
        notices += (each for side in (counts.rows, counts.columns) if len(side) > 2 for each in order_checks(side))
        lines.append(wording.trend_sentence(ordered.titles, rows[-1]["test"], rows[-1]["p"], risks.risk_slope(counts)))
        methods.append(wording.trend_method(rows[-1]["test"]))
    if options.margin is not None and comparisons:
        for each in comparisons:
            difference = contingency.risk_difference(each.strata)
            lines.append(margin_sentence(each.exposed, difference, options.margin, options.worse, "points"))
        methods.append(MARGIN_METHOD)
    tables = count_tables(counts, options.percentages, wording.test_note(test, p))
    sections = [Section(msg("Counts"), (Sentences("reading", tuple(lines)), *tables, *_chart(counts, p)))]
    if comparisons:
        last = risks.needed_table(comparisons), risks.wald_table(risks.wald_rows(comparisons))
        sections.append(Section(msg("Size of the association"), (risks.crude_table(comparisons), *measures, *last)))
    help = msg(
        "A small p says that rows and columns are associated, not how strongly. Chi-square has no continuity "
        "correction; where a cell expects fewer than five patients, read Fisher’s test."
    )
    sections.append(
        Section(msg("Tests"), (wording.tests_table(rows, help), Sentences("verdict", (wording.verdict(test, p),))))
    )
    return replace(
        shown,
        sections=tuple(sections),
        notices=(*shown.notices, *notices),
        methods=(*shown.methods, *methods),
        answer=Answer(figure="strata_plot"),
    )


def _sentences(counts: Counts, comparisons: list[AgainstReference], test: Text, p: float) -> Iterator[Text]:
    if not comparisons:
        said = {"a": counts.columns.name, "b": counts.rows.name, "test": test}
        if p < SIGNIFICANCE:
            yield msg("The distribution of {a} differed by {b} ({test}).", **said)
        else:
            yield msg("The distribution of {a} did not differ significantly by {b} ({test}).", **said)
        return
    yield risks.risks_sentence(counts, test)
    if len(comparisons) == 1:
        yield risks.ratios_sentence(comparisons[0])


def _stratified_tests(counts: Counts) -> Iterator[Row]:
    if counts.pooled.size <= MOST_SIMULATED_CELLS:
        yield wording.test_row(COCHRAN, contingency.cochran_mantel_haenszel(counts.cells))
    if counts.pooled.shape == (2, 2) and strata.allows_homogeneity_test(counts.cells):
        name = msg("Same odds ratio in all strata (Breslow–Day–Tarone)")
        yield wording.test_row(name, contingency.breslow_day(counts.cells))


def _chart(counts: Counts, p: float) -> Iterator[Figure]:
    rows, columns, table = counts.rows, counts.columns, counts.pooled
    title = msg("{a} by {b}", a=counts.event_title or columns.name, b=rows.name)
    if len(rows) > MOST_BARS:
        return
    if counts.event is not None:
        events, totals, axis = table[:, counts.event], table.sum(axis=1), category_axis(rows.name, rows.titles)
        bars = plots.share_bars(
            "bars", title, axis, counts.event_title, events, totals, np.array(wilson(events, totals))
        )
        yield replace(bars, layers=(*bars.layers, *(plots.bracket(0, 1, p) if len(rows) == 2 else ())))
    elif columns.factor and len(columns) <= MOST_BAR_COLOURS:
        yield stacked_bars(
            "bars", title, rows.full_titles, grouping(columns.factor), table, ordered=columns.factor.ordered
        )
    elif len(rows) <= MOST_BAR_COLOURS:
        yield plots.bar_chart("bars", columns.name, columns.titles, table.T, rows.full_titles)


def _sparse(association: Association) -> Iterator[Notice]:
    if association.sparse:
        finding = msg(
            "With no association, the emptiest cell would expect only {count:number} patients.",
            count=association.smallest_expected,
        )
        if association.fisher:
            yield Notice(
                "small_expected",
                finding,
                msg("Chi-square is unreliable below five, so the conclusion uses Fisher’s test."),
                "info",
            )
        else:
            yield Notice(
                "small_expected",
                finding,
                msg("Chi-square is unreliable below five. Merge rare categories (Data menu)."),
            )


def _methods(test: Message, comparisons: list[AgainstReference]) -> Iterator[Text]:
    yield wording.test_method(test)
    if not comparisons:
        return
    is_empty = any(not comparison.crude.all() for comparison in comparisons)

    def named(method: Message, *, is_quoted: bool) -> Message:
        # The text quotes the measures of a single comparison only, and one odds ratio of its two.
        return shown_in(method, "measures", *["reading"] * (is_quoted and len(comparisons) == 1))

    usual = msg("Risk ratios and odds ratios were given with Katz’s and Woolf’s intervals.")
    if any(comparison.crude.all() for comparison in comparisons):
        yield named(usual, is_quoted=True)
    yield named(NEWCOMBE_METHOD, is_quoted=True)
    if is_empty:
        score = msg("Where a cell was empty, the ratio of two proportions had Koopman’s score interval.")
        yield named(score, is_quoted=True)
    if any(comparison.needs_exact for comparison in comparisons):
        exact = msg("Where a cell held fewer than five patients, the odds ratio had an exact conditional interval.")
        yield named(exact, is_quoted=is_empty)
