"""A measurement in two or more groups of different patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.groups import Groups, groups_of, most_listed, order_checks, varying
from analysis.blocks.describing.margin import MARGIN_METHOD
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.describing.regressions import regression_on_all_rows
from analysis.blocks.describing.statistics import mean_style, statistics_of, summary_texts
from analysis.blocks.describing.testing import METHODS, SEVERAL, TWO_MEANS, Method, Samples, is_skewed, suits_welch
from analysis.blocks.describing.wording import against
from analysis.core.errors import never_varies
from analysis.core.memory import cached_property
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action, changed
from analysis.core.text import Message, Text, first_few, msg, plural
from analysis.data.levels import reference_index
from analysis.data.table import Column, Table
from analysis.design.sample import Sample, id_name
from analysis.estimators import means, ranks
from analysis.estimators.means import Moments
from analysis.estimators.shifts import shift
from analysis.procedures.describe.compare_groups import shared
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.procedures.describe.compare_groups.shared import Row
from analysis.results.figure import Bracket, Figure, Points, Segments, category_axis, group_sizes
from analysis.results.result import Notice, Result, Section, Sentences
from analysis.results.table import STRONG, ResultTable

# Standard deviations further apart than this ratio upset the tests that pool them.
UNEQUAL = 1.5
JONCKHEERE = msg("Jonckheere–Terpstra test for trend")


@dataclass(frozen=True, eq=False)
class _Findings:
    test: Message
    p: float
    sentences: tuple[Text, ...]
    tables: tuple[ResultTable, ...]
    brackets: list[Bracket]
    methods: tuple[Text, ...]


@dataclass(frozen=True, eq=False)
class _Compared:
    column: Column
    groups: Groups
    samples: Samples
    options: CompareOptions

    @property
    def by_rank(self) -> bool:
        return self.samples.method == "ranks"

    @cached_property
    def figures(self) -> list[Row]:
        return [statistics_of(values) for values in self.samples.parts]

    @cached_property
    def texts(self) -> list[Message]:
        return summary_texts(self.figures, self.column.numbers, self.by_rank)

    def rows_for(self, group: int, reference: int, method: Method) -> Row:
        if method == "ranks":
            pair = self.samples.parts[group], self.samples.parts[reference]
            return shared.rank_row(wording.MANN_WHITNEY, ranks.mann_whitney(*pair), shift(*pair))
        name, test = TWO_MEANS[method]
        return shared.t_row(name, test(self.samples.moments[group], self.samples.moments[reference]))

    @property
    def pair_test(self) -> Message:
        return wording.MANN_WHITNEY if self.by_rank else TWO_MEANS[self.samples.method][0]

    def two_groups(self, reference: int) -> _Findings:
        order = reference, 1 - reference
        names, texts = ([each[index] for index in order] for each in (self.groups.full_titles, self.texts))
        rows = {method: self.rows_for(1 - reference, reference, method) for method in METHODS}
        reported, style = rows[self.samples.method], mean_style(self.column.numbers, self.samples.overall.sd)
        reported[STRONG] = True
        help = msg(
            "The test in bold is the one to report. Welch’s compares means and allows unequal spreads; Student’s "
            "assumes equal spreads. Mann–Whitney’s asks whether one group tends to have higher values."
        )
        sentences = (
            shared.two_sentences(self.column.title_with_unit, names, texts, self.by_rank),
            self._gap_sentence(reported, names[1], style),
            *shared.margin_sentences(names[1], reported, style, self.options),
        )
        table = shared.t_table(against(names[1], names[0]), list(rows.values()), help)
        methods = (shared.SHIFT_METHOD,) * self.by_rank + (MARGIN_METHOD,) * (self.options.margin is not None)
        return _Findings(
            self.pair_test, reported["p"], sentences, (table,), plots.bracket(0, 1, reported["p"]), methods
        )

    def _gap_sentence(self, row: Row, name: Text, style: str) -> Text:
        """Where most values are tied, as counts of events are, a shift of 0 would seem to contradict the test."""
        if not (self.by_rank and row["difference"] == 0 and 0 in (row["low"], row["high"])):
            return shared.difference_sentence(row, self.pair_test, style, self.by_rank)
        return msg(
            "The value was higher for “{name}” in {share:percent} of all pairs of patients, a tie counting as half "
            "({test}).",
            name=name,
            share=row["statistic"] / np.prod([len(part) for part in self.samples.parts]),
            test=wording.tested(self.pair_test, row["p"]),
        )

    def several_groups(self, reference: int) -> _Findings:
        shared.require_no_margin(self.options)
        names, parts = self.groups.full_titles, self.samples.parts
        rows = {method: wording.test_row(name, test(parts)) for method, (name, test) in SEVERAL.items()}
        reported = rows[self.samples.method]
        reported[STRONG], test, p = True, reported["test"], reported["p"]
        order = [reference, *(index for index in range(len(names)) if index != reference)]
        pairs = shared.two_by_two(names, order, partial(self.rows_for, method=self.samples.method))
        what, tests = self.column.title_with_unit, list(rows.values())
        sentences = [
            shared.range_sentence(what, names, self.figures, self.texts, self.by_rank, wording.tested(test, p)),
            *shared.pairs_sentences(pairs, p),
        ]
        methods = [shared.HOLM_METHOD] if pairs else []
        if self.options.trend:
            tau, trend_p = ranks.jonckheere(parts)
            tests.append({"test": JONCKHEERE, "p": trend_p})
            sentences.append(wording.trend_sentence(self.groups.titles, JONCKHEERE, trend_p, tau))
            methods.append(wording.trend_method(JONCKHEERE))
        help = msg(
            "Each test asks whether any group differs from the others, and the one in bold is the one to report. "
            "Welch’s allows unequal spreads. Kruskal–Wallis’s works on ranks."
        )
        tables = wording.tests_table(tests, help), *([shared.pairs_table(pairs, self.pair_test)] if pairs else [])
        return _Findings(test, p, tuple(sentences), tables, shared.pair_brackets(pairs, p), tuple(methods))


def compare_independent(table: Table, options: CompareOptions) -> Result:
    counted = one_row_each(table, options, [options.outcome, options.group], (), partial(_alternatives, table, options))
    sample = counted.sample
    column = sample[options.outcome].as_continuous()
    groups = groups_of(sample, options.group, most_listed(len(sample)))
    if len(groups) < 2:
        raise never_varies(groups.name)
    compared = _Compared(column, groups, Samples(groups.split(varying(column)), options.chosen_summary), options)
    reference = reference_index(sample.factor(options.group), options.reference)
    found = compared.two_groups(reference) if len(groups) == 2 else compared.several_groups(reference)
    title, notes = msg("{a} by {b}", a=column.title_with_unit, b=groups.name), wording.test_note(found.test, found.p)
    answer = (
        Sentences("reading", found.sentences),
        shared.groups_table(title, groups.name, groups.titles, compared.figures, notes),
        plots.box_plot("box", column, groups, sample.members, found.brackets),
    )
    return Result(
        msg("Comparison: {a} by {b}", a=column.title, b=groups.name),
        sample.flow,
        (
            Section(msg("Comparison"), answer),
            Section(msg("Tests"), (*found.tables, Sentences("verdict", (wording.verdict(found.test, found.p),)))),
            Section(msg("Plots"), (_means_plot(column, groups, compared.samples.moments),)),
        ),
        (*counted.notices, *_checks(groups, compared.samples, options)),
        methods=(*counted.methods, wording.test_method(found.test), *found.methods),
    )


def _alternatives(table: Table, options: CompareOptions, rows: Sample, changing: list[str]) -> Iterator[Action]:
    if options.group in changing and rows.patients is not None:
        factor = rows.factor(options.group)
        cells = (rows.patients * len(factor.levels) + factor.codes)[factor.present]
        if len(np.unique(cells)) == len(cells):
            paired = changed(options, design="paired_rows", pair=id_name(table, options))
            yield Action(msg("Compare within each patient (paired test)"), paired)
    yield from regression_on_all_rows("linear", options, options.outcome, options.group)


def _means_plot(column: Column, groups: Groups, moments: Sequence[Moments]) -> Figure:
    centre, low, high = np.array([(each.mean, *means.one_sample(each).interval) for each in moments]).T
    across, known = np.arange(len(groups), dtype=np.float64), ~np.isnan(low)
    return Figure(
        "means",
        msg("Means, with 95% intervals"),
        category_axis(groups.name, groups.titles),
        plots.value_axis(column),
        (
            Segments(across[known], low[known], across[known], high[known], capped=True),
            Points(across, centre, marker="square"),
        ),
        msg("Each interval is about one group’s mean. Two intervals can overlap although the means clearly differ."),
        below=group_sizes(groups.sizes),
    )


def _checks(groups: Groups, samples: Samples, options: CompareOptions) -> Iterator[Notice]:
    moments, names = samples.moments, groups.full_titles
    if options.trend and len(groups) > 2:
        yield from order_checks(groups)
    if samples.summary == "auto" and is_skewed(samples.overall):
        yield shared.skewness_notice(samples.overall.skewness, options)
    elif samples.summary != "median" and not suits_welch(moments):
        constant = [name for name, each in zip(names, moments, strict=True) if each.variance == 0]
        smallest = int(groups.sizes.argmin())
        finding = (
            msg("All the values are equal in: {names}.", names=first_few(constant, 4))
            if constant
            else plural(
                "“{name}” has only {n} patient.",
                "“{name}” has only {n} patients.",
                moments[smallest].n,
                name=names[smallest],
            )
        )
        why = msg("Welch’s test is then unreliable, so the conclusion takes the groups to have the same spread.")
        is_ranked = samples.method == "ranks"
        yield shared.ranks_notice("small_group", finding, options) if is_ranked else Notice("small_group", finding, why)
    spreads = [each.sd for each in moments]
    are_apart = samples.method == "welch" and max(spreads) > UNEQUAL * min(spreads) and min(groups.sizes) > 2
    if are_apart and (p := means.brown_forsythe(samples.parts)) < SIGNIFICANCE:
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
