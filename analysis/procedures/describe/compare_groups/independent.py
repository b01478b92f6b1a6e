"""A measurement in two or more groups of different patients."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.groups import Groups, groups_of, most_listed, repeated_ids, varying
from analysis.core.errors import never_varies
from analysis.core.text import Text, msg
from analysis.data.levels import reference_index
from analysis.data.table import Column, Table
from analysis.design.sample import select_sample
from analysis.estimators import means
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments
from analysis.estimators.ranks import kruskal_wallis, mann_whitney
from analysis.procedures.describe.compare_groups import shared
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.results.fields import P
from analysis.results.figure import Figure, Points, Segments, category_axis
from analysis.results.result import Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

MOST_GROUPS_IN_PAIRS = 12
# Standard deviations further apart than this ratio upset the tests that pool them.
UNEQUAL = 1.5


def compare_independent(table: Table, options: CompareOptions) -> Result:
    sample = select_sample(table, options, [options.outcome, options.group])
    column = sample[options.outcome].as_continuous()
    groups = groups_of(sample, options.group, most_listed(len(sample)))
    if len(groups) < 2:
        raise never_varies(groups.name)
    parts = groups.split(varying(column))
    moments = [Moments.of(values) for values in parts]
    reference = reference_index(sample.factor(options.group), options.reference)
    order = [reference, *(index for index in range(len(groups)) if index != reference)]
    ordered = (
        [parts[index] for index in order],
        [moments[index] for index in order],
        [groups.full_titles[index] for index in order],
    )
    tests = _two_groups(column, *ordered) if len(groups) == 2 else _several_groups(*ordered)
    title = msg("{a} by {b}", a=column.title_with_unit, b=groups.name)
    figures = plots.box_plot("box", column, groups, sample.members), _means_plot(column, groups, moments)
    return Result(
        msg("Comparison: {a} by {b}", a=column.title, b=groups.name),
        sample.flow,
        (
            Section(msg("Comparison"), (shared.groups_table(title, groups.name, groups.titles, parts), *tests)),
            Section(msg("Plots"), figures),
        ),
        (
            *repeated_ids(sample),
            *shared.skew_check(groups.full_titles, moments),
            *_spread_checks(groups, parts, moments),
        ),
        methods=tuple(_methods(column, groups)),
    )


def _two_groups(column: Column, parts: list[Floats], moments: list[Moments], names: list[Text]) -> Iterator[Block]:
    welch, student = (test(moments[1], moments[0]) for test in (means.welch, means.student))
    rows = [
        {"test": wording.WELCH, **shared.difference_row(welch)},
        {"test": msg("Student’s t test"), **shared.difference_row(student)},
        shared.rank_row(wording.MANN_WHITNEY, mann_whitney(parts[1], parts[0])),
    ]
    help = msg(
        "Welch’s test compares means and allows unequal spreads: report it by default. Student’s assumes "
        "equal spreads. "
        "Mann–Whitney’s asks whether one group tends to have higher values, and suits skewed values and scores."
    )
    yield shared.t_table(msg("{a} against {b}", a=names[1], b=names[0]), rows, help)
    sentence = shared.difference_sentence(column.title_with_unit, names[1], names[0], welch)
    yield Sentences("reading", (sentence, wording.verdict(wording.WELCH, welch.p)))


def _several_groups(parts: list[Floats], moments: list[Moments], names: list[Text]) -> Iterator[Block]:
    welch = means.welch_anova(moments)
    rows = [
        wording.test_row(wording.WELCH_ANOVA, welch),
        wording.test_row(msg("Analysis of variance"), means.anova(moments)),
        wording.test_row(wording.KRUSKAL_WALLIS, kruskal_wallis(parts)),
    ]
    help = msg(
        "Each test asks whether any group differs from the others. Welch’s allows unequal spreads: report it by "
        "default. Kruskal–Wallis’s works on ranks, and suits skewed values and scores."
    )
    yield wording.tests_table(rows, help)
    between, within = means.sums_of_squares(moments)
    explained = msg("The groups account for {share:percent} of the variance.", share=between / (between + within))
    yield Sentences("reading", (explained, wording.verdict(wording.WELCH_ANOVA, welch.p)))
    if len(parts) <= MOST_GROUPS_IN_PAIRS:
        yield _pairs(moments, names)


def _pairs(moments: list[Moments], names: list[Text]) -> ResultTable:
    rows = [
        {"groups": msg("{a} against {b}", a=names[later], b=names[earlier])}
        | shared.difference_row(means.welch(moments[later], moments[earlier]))
        for earlier, later in combinations(range(len(names)), 2)
    ]
    for row, adjusted in zip(rows, means.holm(np.array([row["p"] for row in rows])), strict=True):
        row["holm"] = adjusted
    return ResultTable(
        "pairs",
        msg("Groups two by two"),
        (
            Field("groups", msg("Groups"), "text"),
            *shared.DIFFERENCE_FIELDS,
            P,
            Field("holm", msg("p (Holm)"), "p"),
        ),
        rows,
        msg("Many tests give many chances of a false finding. Holm’s p allows for their number: judge by it."),
        (msg("Welch’s t tests. The intervals are not adjusted for the number of comparisons."),),
    )


def _means_plot(column: Column, groups: Groups, moments: Sequence[Moments]) -> Figure:
    centre, low, high = np.array([(each.mean, *means.one_sample(each).interval) for each in moments]).T
    across, known = np.arange(len(groups), dtype=np.float64), ~np.isnan(low)
    return Figure(
        "means",
        msg("Means, with 95% intervals"),
        category_axis(groups.name, groups.titles),
        plots.value_axis(column),
        (Segments(across[known], low[known], across[known], high[known]), Points(across, centre, marker="square")),
        msg("Each interval is about one group’s mean. Two intervals can overlap although the means clearly differ."),
    )


def _spread_checks(groups: Groups, parts: list[Floats], moments: list[Moments]) -> Iterator[Notice]:
    if alone := [name for name, each in zip(groups.full_titles, moments, strict=True) if each.n < 2]:
        finding = msg("A single patient in: {names}.", names=alone)
        yield Notice(
            "single_patient", finding, msg("Welch’s test needs two in each group. Merge or leave out such groups.")
        )
        return
    spreads = [each.sd for each in moments]
    if max(spreads) > UNEQUAL * min(spreads) and (p := means.brown_forsythe(parts).p) < wording.LEVEL:
        yield Notice(
            "unequal_variances",
            msg(
                "The SD ranges from {low} to {high} across the groups (Brown–Forsythe, p {p:p_is}).",
                low=min(spreads),
                high=max(spreads),
                p=p,
            ),
            msg("Welch’s test allows for that. The tests that assume equal spreads should not be reported."),
            "info",
        )


def _methods(column: Column, groups: Groups) -> Iterator[Text]:
    names = {"a": column.title, "b": groups.name}
    if len(groups) == 2:
        yield msg("{a} was compared by {b} with two-sided Welch, Student and Mann–Whitney tests.", **names)
        return
    yield msg(
        "{a} was compared by {b} with Welch’s and the usual analysis of variance, and the Kruskal–Wallis test.", **names
    )
    if len(groups) <= MOST_GROUPS_IN_PAIRS:
        yield msg("Groups were compared two by two with Welch’s t tests and Holm’s correction.")
