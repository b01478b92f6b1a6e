"""Cross-tables: counts, tests of association, and the risks of a yes/no outcome."""

from collections.abc import Iterator
from dataclasses import replace

from analysis.blocks.describing.association import CHI_SQUARE, MOST_SIMULATED_CELLS, Association
from analysis.blocks.describing.groups import named, repeated_ids, require_distinct
from analysis.blocks.describing.plots import bar_chart
from analysis.blocks.describing.wording import test_row, tests_table, verdict
from analysis.core.errors import never_varies
from analysis.core.text import Text, msg
from analysis.data.levels import reference_index
from analysis.data.table import Table
from analysis.design.sample import select_sample
from analysis.estimators import contingency
from analysis.procedures.base import Procedure
from analysis.procedures.describe.crosstab import risks
from analysis.procedures.describe.crosstab.counts import Counts, are_matched_sets, count, count_tables
from analysis.procedures.describe.crosstab.options import CrosstabOptions
from analysis.procedures.describe.crosstab.paired import paired_blocks
from analysis.procedures.describe.crosstab.strata import adjusted_blocks, stratum_checks
from analysis.results.result import Block, Notice, Result, Section, Sentences

MOST_BAR_COLOURS = 8
TESTS = msg("Tests")
COCHRAN = msg("Cochran–Mantel–Haenszel test")


def compute(table: Table, options: CrosstabOptions) -> Result:
    strata = "" if options.paired else options.strata
    names = [name for name in (options.rows, options.columns, strata, options.weights) if name]
    require_distinct(*names)
    sample = select_sample(table, options, names)
    sample = sample.weighted_by(options.weights) if options.weights else sample
    counts = count(sample, options, strata)
    shown = Result(
        msg("Cross-table: {a} by {b}", a=counts.columns.title, b=counts.rows.title),
        sample.flow,
        (Section(msg("Counts"), tuple(count_tables(counts, options.percentages))),),
        facts=(msg("These rows stand for {n} patients.", n=int(counts.pooled.sum())),) if options.weights else (),
    )
    if min(counts.pooled.shape) < 2:
        constant = counts.rows if len(counts.pooled) < 2 else counts.columns
        raise never_varies(constant.title)
    notices = (*counts.event_question(options), *repeated_ids(sample))
    if options.paired:
        blocks, test = paired_blocks(counts, counts.event(options))
        method = msg("Paired answers were compared ({test}).", test=test)
        return replace(
            shown, sections=(*shown.sections, Section(TESTS, tuple(blocks))), notices=notices, methods=(method,)
        )
    return _with_association(replace(shown, notices=notices), counts, options)


def _with_association(shown: Result, counts: Counts, options: CrosstabOptions) -> Result:
    association, event = Association(counts.pooled, options.seed), counts.event(options)
    reference = reference_index(counts.rows, options.reference)
    comparisons = [] if event is None else risks.comparisons_of(counts, reference, event)
    strata_name = "" if counts.strata is None else counts.strata.title
    sections = [*shown.sections]
    if comparisons:
        adjusted = adjusted_blocks(comparisons, strata_name, counts.shown_strata) if strata_name else ()
        sections.append(Section(msg("Size of the association"), (*risks.crude_blocks(comparisons), *adjusted)))
    sections.append(Section(TESTS, tuple(_tests(counts, association))))
    if len(counts.pooled) <= MOST_BAR_COLOURS:
        levels, series = (
            [level.title for level in counts.columns.levels],
            [named(counts.rows, row) for row in range(len(counts.pooled))],
        )
        sections.append(
            Section(msg("Plots"), (bar_chart("bars", counts.columns.title, levels, counts.pooled.T, series),))
        )
    return replace(
        shown,
        sections=tuple(sections),
        notices=(
            *shown.notices,
            *_sparse(association),
            *(notice for each in comparisons if strata_name for notice in stratum_checks(each, strata_name)),
            *risks.risk_checks(comparisons),
        ),
        methods=tuple(_methods(association, comparisons, strata_name)),
    )


def _tests(counts: Counts, association: Association) -> Iterator[Block]:
    rows = [test_row(CHI_SQUARE, contingency.pearson_test(counts.pooled))]
    if association.fisher:
        rows.append(dict(zip(("test", "p"), association.fisher, strict=True)))
    lines: list[Text] = [verdict(*association.preferred)]
    if counts.strata is not None and counts.pooled.size <= MOST_SIMULATED_CELLS:
        within = contingency.cochran_mantel_haenszel(counts.cells)
        rows.append(test_row(COCHRAN, within))
        lines.append(
            msg(
                "The next test is adjusted for {name}. {verdict}",
                name=counts.strata.title,
                verdict=verdict(COCHRAN, within.p),
            )
        )
        if counts.pooled.shape == (2, 2) and not are_matched_sets(counts.cells):
            rows.append(
                test_row(
                    msg("Same odds ratio in all strata (Breslow–Day–Tarone)"), contingency.breslow_day(counts.cells)
                )
            )
    yield tests_table(
        rows,
        msg(
            "A small p says that rows and columns are associated, not how strongly. Chi-square has no continuity "
            "correction; where a cell expects fewer than five patients, read Fisher’s test."
        ),
    )
    yield Sentences("verdict", tuple(lines))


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


def _methods(association: Association, comparisons: list[risks.Comparison], strata_name: str) -> Iterator[Text]:
    yield msg("The association was tested without continuity correction ({test}).", test=association.preferred[0])
    if comparisons:
        yield msg(
            "Risk ratios, odds ratios and risk differences were given with 95% intervals (Katz, Woolf and Wald), with "
            "“{level}” as the reference.",
            level=comparisons[0].unexposed,
        )
    if any(comparison.needs_exact for comparison in comparisons):
        yield msg("Where a cell held fewer than five patients, the odds ratio also had an exact conditional interval.")
    if strata_name:
        yield msg("The association was adjusted for {name} by Mantel and Haenszel’s method.", name=strata_name)


PROCEDURE = Procedure(CrosstabOptions, compute, "lbw", CrosstabOptions(rows="smoke", columns="low", strata="race"))
