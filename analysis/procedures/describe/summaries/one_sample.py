"""A mean, a median or a proportion against a value known from elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import Groups, event_name
from analysis.blocks.describing.statistics import mean_style
from analysis.blocks.describing.testing import is_skewed
from analysis.blocks.describing.wording import WILCOXON, measure_row, tested, with_interval
from analysis.core.text import Message, Text, compose, msg, number
from analysis.data.levels import reference_index
from analysis.data.table import Column, Kind
from analysis.estimators.algebra import Floats
from analysis.estimators.contingency import exact_mcnemar
from analysis.estimators.means import Moments, TTest, one_sample
from analysis.estimators.proportions import Estimate, clopper_pearson
from analysis.estimators.ranks import signed_rank, tied_as_on_paper
from analysis.estimators.shifts import median_interval, paired_shift
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.fields import MEASURE_FIELDS, N, P, under_heading
from analysis.results.result import Notice
from analysis.results.table import STYLE, Field, ResultTable

Row = dict[str, Any]
T_TEST, SIGN_TEST, BINOMIAL = msg("One-sample t test"), msg("Sign test"), msg("Exact binomial test")
HELP = msg(
    "The t test is about the mean, and the sign test about the median. Wilcoxon’s is about the centre of values that "
    "are symmetric: on skewed ones it rejects a true median."
)


@dataclass(frozen=True)
class OneSample:
    tables: tuple[ResultTable, ...] = ()
    sentences: tuple[Text, ...] = ()
    methods: tuple[Text, ...] = ()
    notices: tuple[Notice, ...] = ()


def one_sample_tests(columns: list[Column], groups: Groups, options: SummariesOptions) -> OneSample:
    if options.expected_value is None and options.expected_proportion is None:
        return OneSample()
    rows, sentences, tests = [], [], []
    for name, own in (found for column in columns for found in _tests_of(column, groups, options)):
        rows += under_heading("measure", name, own)
        first, style = own[0], own[0][STYLE]
        tests.append(first["test"])
        sentences.append(
            msg(
                "{name}: the {measure} was {value}, against {expected} expected ({test}).",
                name=name,
                measure=IN_SENTENCES[first["test"]],
                value=with_interval(Estimate(first["estimate"], first["low"], first["high"]), style),
                expected=number(first["expected"], "percent" if style == "percent" else "exact"),
                test=tested(first["test"], first["p"]),
            )
        )
    if not rows:
        why = msg("A mean or a median needs a measurement, and a proportion a variable with two values.")
        return OneSample(notices=(Notice("nothing_to_test", msg("No variable suits the expected value."), why),))
    fields = *MEASURE_FIELDS, N, Field("expected", msg("Expected")), Field("test", msg("Test"), "text"), P
    table = ResultTable("one_sample", msg("Comparison with a known value"), fields, rows, HELP)
    method = msg("Observed values were compared with a known value: {tests:inline}.", tests=list(dict.fromkeys(tests)))
    return OneSample((table,), tuple(sentences), (method,))


IN_SENTENCES = {T_TEST: msg("mean"), SIGN_TEST: msg("median"), BINOMIAL: msg("proportion")}


def _tests_of(column: Column, groups: Groups, options: SummariesOptions) -> Iterator[tuple[Text, list[Row]]]:
    """In each group, with the test to report first."""
    if column.kind is Kind.CONTINUOUS and options.expected_value is not None:
        name: Text = column.title_with_unit
        values, expected, test = column.numbers, options.expected_value, _centre
    elif len(column.levels) == 2 and options.expected_proportion is not None:
        level = 1 - reference_index(column)
        name, values = event_name(column, level), np.where(column.present, column.codes == level, np.nan)
        expected, test = options.expected_proportion, _proportion
    else:
        return
    for title, part in zip(groups.full_titles, groups.split(values), strict=True):
        if len(part):
            rows = [row | {"n": len(part), "expected": expected} for row in test(part, expected)]
            yield compose("{a} ({b})", a=name, b=title) if groups.name else name, rows


def _row(measure: Message, found: Estimate, style: str, test: Message, p: float) -> Row:
    return measure_row(measure, found, style) | {"test": test, "p": p}


def _centre(values: Floats, expected: float) -> list[Row]:
    moments = Moments.of(values)
    mean, style = one_sample(moments), mean_style(values, moments.sd)
    gaps = tied_as_on_paper(values - expected, np.append(values, expected))
    by_sign = exact_mcnemar((gaps > 0).sum(), (gaps < 0).sum())
    rows = [
        _row(msg("Mean"), mean.with_limits, style, T_TEST, TTest(mean.estimate - expected, mean.se, mean.df).p),
        _row(msg("Median"), median_interval(values), style, SIGN_TEST, by_sign),
    ]
    ranked = _row(msg("Centre (Hodges–Lehmann)"), paired_shift(values), style, WILCOXON, signed_rank(gaps).p)
    return [*(reversed(rows) if is_skewed(moments) else rows), ranked]


def _proportion(values: Floats, expected: float) -> list[Row]:
    from scipy import stats

    events, n = int(values.sum()), len(values)
    share = Estimate(events / n, *clopper_pearson(events, n))
    return [_row(msg("Proportion"), share, "percent", BINOMIAL, stats.binomtest(events, n, expected).pvalue)]
