"""Measurements or yes/no answers compared within each patient."""

from dataclasses import replace

import numpy as np

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.margin import MARGIN_METHOD
from analysis.blocks.describing.statistics import mean_style, statistics_of, summary_texts
from analysis.blocks.describing.testing import is_skewed
from analysis.core.text import Message, Text, first_few, joined, msg, plural
from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, one_sample
from analysis.estimators.proportions import wilson
from analysis.estimators.ranks import friedman, signed_rank
from analysis.estimators.shifts import paired_shift
from analysis.procedures.describe.compare_groups import shared
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.procedures.describe.compare_groups.pairing import Pairs
from analysis.procedures.describe.compare_groups.shared import Row
from analysis.results.fields import N, interval
from analysis.results.figure import Axis, Bracket, Curves, Figure, Line, category_axis
from analysis.results.result import Block, Result, Section, Sentences
from analysis.results.table import STRONG, STYLE, Field, ResultTable

MOST_LINES = 500
PAIRED_T, FRIEDMAN, COCHRAN_Q = msg("Paired t test"), msg("Friedman’s test"), msg("Cochran’s Q test")


def compare_pairs(pairs: Pairs, options: CompareOptions) -> Result:
    count = len(pairs.values)
    title = (
        msg("{a} against {b}", a=pairs.names[1], b=pairs.names[0])
        if len(pairs.names) == 2
        else joined(", ", first_few(pairs.names, 3))
    )
    shown = Result(
        msg("Paired comparison: {comparison}", comparison=title),
        pairs.counted.sample.flow,
        (),
        pairs.counted.notices,
        (plural("{n} complete set of values.", "{n} complete sets of values.", count),),
        pairs.counted.methods,
    )
    if pairs.is_yes_no:
        return _answers(shown, pairs, options)
    return _two(shown, pairs, options) if len(pairs.names) == 2 else _several(shown, pairs, options)


def _completed(
    shown: Result, answer: tuple[Block, ...], details: tuple[Block, ...], test: Message, p: float, *methods: Text
) -> Result:
    verdict = Sentences("verdict", (wording.verdict(test, p),))
    method = msg("Paired values were compared with a two-sided test: {test:inline}.", test=test)
    sections = Section(msg("Comparison"), answer), Section(msg("Tests"), (*details, verdict))
    return replace(shown, sections=sections, methods=(*shown.methods, method, *methods))


def _ranked_row(differences: Floats) -> Row:
    return shared.rank_row(wording.WILCOXON, signed_rank(differences), paired_shift(differences))


def _two(shown: Result, pairs: Pairs, options: CompareOptions) -> Result:
    differences = pairs.differences()
    moments = Moments.of(differences)
    skewed = options.chosen_summary == "auto" and is_skewed(moments)
    by_rank = skewed or options.summary == "median"
    rows = [shared.t_row(PAIRED_T, one_sample(moments)), _ranked_row(differences)]
    reported, test = rows[by_rank], wording.WILCOXON if by_rank else PAIRED_T
    reported[STRONG], style = True, mean_style(differences, moments.sd)
    figures = [statistics_of(values) for values in (*pairs.values.T, differences)]
    sentences = (
        shared.two_sentences(
            pairs.what, pairs.names, summary_texts(figures[:2], pairs.values.ravel(), by_rank), by_rank
        ),
        shared.difference_sentence(reported, test, style, by_rank),
        *shared.margin_sentences(pairs.names[1], reported, style, options),
    )
    help = msg(
        "Both tests work on the difference within each pair. The t test compares its mean with zero. Wilcoxon’s ranks "
        "its size, leaves out the pairs that do not differ, and resists extreme values."
    )
    answer = (
        Sentences("reading", sentences),
        _groups_table(pairs, (*pairs.names, shared.DIFFERENCE), figures, test, reported["p"]),
        _lines("pairs", pairs, by_rank, plots.bracket(0, 1, reported["p"])),
    )
    title = msg("{a} against {b}", a=pairs.names[1], b=pairs.names[0])
    methods = (shared.SHIFT_METHOD,) * by_rank + (MARGIN_METHOD,) * (options.margin is not None)
    if skewed:
        shown = replace(shown, notices=(*shown.notices, shared.skewness_notice(moments.skewness, options)))
    details = shared.t_table(title, rows, help), _histogram(differences)
    return _completed(shown, answer, details, test, reported["p"], *methods)


def _several(shown: Result, pairs: Pairs, options: CompareOptions) -> Result:
    shared.require_no_margin(options)
    test, figures = friedman(pairs.values), [statistics_of(values) for values in pairs.values.T]
    rows = shared.two_by_two(pairs.names, range(len(figures)), lambda *pair: _ranked_row(pairs.differences(*pair)))
    texts, tested = summary_texts(figures, pairs.values.ravel(), True), wording.tested(FRIEDMAN, test.p)
    sentences = (
        shared.range_sentence(pairs.what, pairs.names, figures, texts, True, tested),
        *shared.pairs_sentences(rows, test.p),
    )
    answer = (
        Sentences("reading", sentences),
        _groups_table(pairs, pairs.names, figures, FRIEDMAN, test.p),
        _lines("lines", pairs, True, shared.pair_brackets(rows, test.p)),
    )
    details = (
        _overall_table(wording.test_row(FRIEDMAN, test)),
        *([shared.pairs_table(rows, wording.WILCOXON)] if rows else []),
    )
    return _completed(shown, answer, details, FRIEDMAN, test.p, *([shared.HOLM_METHOD] if rows else []))


def _answers_row(later: Floats, earlier: Floats) -> Row:
    found, p = contingency.paired_answers(later, earlier)
    return {"test": wording.EXACT_MCNEMAR, **shared.limits_row(found), "p": p, STYLE: "points"}


def _answers(shown: Result, pairs: Pairs, options: CompareOptions) -> Result:
    names, values, events, total = pairs.names, pairs.values.T, pairs.values.sum(axis=0), len(pairs.values)
    rows = shared.two_by_two(
        names, range(len(names)), lambda later, earlier: _answers_row(values[later], values[earlier])
    )
    shares = [
        msg("{share:percent} for “{name}”", share=n / total, name=name) for n, name in zip(events, names, strict=True)
    ]
    details: tuple[Block, ...] = (
        (replace(shared.pairs_table(rows, wording.EXACT_MCNEMAR), notes=(wording.EXACT_MCNEMAR,)),) if rows else ()
    )
    if len(names) == 2:
        test, p, brackets = wording.EXACT_MCNEMAR, rows[0]["p"], plots.bracket(0, 1, rows[0]["p"])
        more = list(shared.margin_sentences(names[1], rows[0], "points", options))
        methods = (MARGIN_METHOD,) if more else ()
    else:
        shared.require_no_margin(options)
        overall = friedman(pairs.values)
        test, p, brackets = COCHRAN_Q, overall.p, shared.pair_brackets(rows, overall.p)
        details, more = (
            (_overall_table(wording.test_row(test, overall)), *details),
            list(shared.pairs_sentences(rows, p)),
        )
        methods = (shared.HOLM_METHOD,) if rows else ()
    sentence = msg("The share of yes was {shares} ({test}).", shares=first_few(shares, 6), test=wording.tested(test, p))
    limits, title = np.array(wilson(events, total)), msg("Share of yes")
    cells = [
        {"group": name, "events": int(n), "n": total, "proportion": n / total, "low": low, "high": high}
        for name, n, low, high in zip(names, events, *limits, strict=True)
    ]
    fields = (
        Field("group", "", "text"),
        Field("events", msg("Yes"), "integer"),
        N,
        Field("proportion", "%", "percent"),
        interval("percent"),
    )
    table = ResultTable("groups", title, fields, cells, msg("The intervals are Wilson’s."), wording.test_note(test, p))
    bars = plots.share_bars("bars", title, category_axis("", names), title, events, np.full(len(names), total), limits)
    answer = Sentences("reading", (sentence, *more)), table, replace(bars, layers=(*bars.layers, *brackets))
    return _completed(shown, answer, details, test, p, *methods)


def _overall_table(row: Row) -> ResultTable:
    help = msg(
        "The test asks whether any occasion differs from the others, within patients. It leaves out a patient who "
        "lacks one value; a mixed model would keep them."
    )
    return wording.tests_table([row], help)


def _groups_table(pairs: Pairs, names: tuple[Text, ...], figures: list[Row], test: Message, p: float) -> ResultTable:
    return shared.groups_table(
        msg("Paired values: {what}", what=names[: len(pairs.names)]), "", names, figures, wording.test_note(test, p)
    )


def _lines(key: str, pairs: Pairs, by_rank: bool, brackets: list[Bracket]) -> Figure:
    sides, all_shown = np.arange(len(pairs.names), dtype=np.float64), len(pairs.values) <= MOST_LINES
    shown = pairs.values[:: -(-len(pairs.values) // MOST_LINES)]
    centre = (
        Line(sides, np.median(pairs.values, axis=0), name=msg("Median"))
        if by_rank
        else Line(sides, pairs.values.mean(axis=0), name=msg("Mean"))
    )
    return Figure(
        key,
        msg("Each patient’s values") if all_shown else msg("The values of {n} of the patients", n=len(shown)),
        category_axis("", pairs.names),
        Axis(pairs.axis),
        (Curves(sides, shown, colour="muted", members=pairs.members if all_shown else None), centre, *brackets),
        msg("Each thin line joins the values of one patient. Lines that slope the same way show a steady change."),
    )


def _histogram(differences: Floats) -> Figure:
    bars = plots.histogram_bars(differences, plots.bin_edges(differences, None))
    axes = Axis(shared.DIFFERENCE), Axis(msg("Count"))
    return Figure("differences", msg("Differences within pairs"), *axes, (bars,), plots.HISTOGRAM_HELP)
