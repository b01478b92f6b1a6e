"""Bland and Altman's limits of agreement between two measurements."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.statistics import mean_style
from analysis.blocks.describing.wording import measure_row, with_interval
from analysis.core.errors import Refusal
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action, changed
from analysis.core.text import Text, compose, msg, number
from analysis.data.table import Column
from analysis.design.sample import Members
from analysis.estimators.agreement import limits_of_agreement
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, TTest, one_sample
from analysis.estimators.proportions import Estimate
from analysis.estimators.ranks import spearman, tied_as_on_paper, value_order
from analysis.procedures.describe.agreement.options import AgreementOptions
from analysis.results.fields import MEASURE_FIELDS, P
from analysis.results.figure import Axis, Band, Figure, Points, Rule
from analysis.results.result import Notice
from analysis.results.table import ResultTable

# A drift of the bias across the middle 95% of the patients matters from this many SDs of the differences.
NOTABLE_DRIFT = 0.5
NOTABLE_FANNING = 0.2


@dataclass(frozen=True, eq=False)
class BlandAltman:
    sentences: tuple[Text, ...]
    rows: list[dict[str, Any]]
    figure: Figure
    slope: ResultTable
    method: Text
    notices: tuple[Notice, ...]


def bland_altman(columns: list[Column], members: Members, options: AgreementOptions) -> BlandAltman:
    as_ratios, readings = options.differences == "ratio", np.array([column.numbers for column in columns])
    if as_ratios and readings.min() <= 0:
        raise Refusal(msg("Ratios need readings above zero."))
    scaled, back = (np.log(readings), np.exp) if as_ratios else (readings, np.asarray)
    gaps, sizes = tied_as_on_paper(scaled[1] - scaled[0], scaled), scaled.mean(axis=0)
    moments = Moments.of(gaps)
    bias, lower, upper = (
        Estimate(*back([each.value, each.low, each.high]))
        for each in (one_sample(moments).with_limits, *limits_of_agreement(moments))
    )
    style = "ratio" if as_ratios else mean_style(gaps, moments.sd)
    what: Text = compose("{b} / {a}" if as_ratios else "{b} − {a}", a=columns[0].title, b=columns[1].title)
    what = compose("{a} ({b})", a=what, b=columns[0].unit) if columns[0].unit and not as_ratios else what
    pair = {"a": columns[0].title, "b": columns[1].title}
    sentences = (
        msg("The mean ratio of {b} to {a} was {bias}.", **pair, bias=with_interval(bias, style))
        if as_ratios
        else msg("The bias, {what}, was {bias}.", what=what, bias=with_interval(bias, style)),
        msg(
            "The 95% limits of agreement ran from {lower} to {upper}.",
            lower=number(lower.value, style),
            upper=number(upper.value, style),
        ),
    )
    rows = [
        measure_row(msg("Bias: {what}", what=what), bias, style),
        measure_row(msg("Lower limit of agreement"), lower, style),
        measure_row(msg("Upper limit of agreement"), upper, style),
    ]
    method = (
        msg("Bland and Altman’s limits of agreement were computed on logarithms, with exact intervals.")
        if as_ratios
        else msg("Bland and Altman’s limits of agreement were given with exact intervals.")
    )
    slope = _slope(sizes, gaps)
    figure = _figure(columns, what, back(sizes), back(gaps), (bias, lower, upper), style, members, as_ratios)
    remedy = (
        () if as_ratios or readings.min() <= 0 else (Action(msg("Use ratios"), changed(options, differences="ratio")),)
    )
    return BlandAltman(sentences, rows, figure, _slope_table(slope), method, tuple(_checks(sizes, gaps, slope, remedy)))


def _slope(x: Floats, y: Floats) -> TTest:
    """With an HC3 error, since the differences often spread as the measurement grows."""
    x, y = x - x.mean(), y - y.mean()
    slope = x @ y / (x @ x)
    pulls = x * (y - slope * x) / (1 - 1 / len(x) - x**2 / (x @ x))
    return TTest(slope, np.sqrt(pulls @ pulls) / (x @ x), len(x) - 2)


def _slope_table(slope: TTest) -> ResultTable:
    row = measure_row(msg("Slope of the difference on the mean"), slope.with_limits, "number") | {"p": slope.p}
    help = msg("With a slope of zero, one bias holds for low and high values alike. Its error is robust (HC3).")
    return ResultTable("proportional_bias", msg("Proportional bias"), (*MEASURE_FIELDS, P), [row], help)


def _figure(
    columns: list[Column],
    what: Text,
    x: Floats,
    y: Floats,
    levels: tuple[Estimate, ...],
    style: str,
    members: Members,
    as_ratios: bool,
) -> Figure:
    ends, names = np.array([x.min(), x.max()]), (msg("Bias"), msg("−1.96 SD"), msg("+1.96 SD"))
    bands = (
        Band(ends, np.full(2, each.low), np.full(2, each.high), colour="muted")
        for each in levels
        if each.low < each.high
    )
    rules = (
        Rule(
            "y", each.value, msg("{name}: {n}", name=name, n=number(each.value, style)), colour="alert" if at else "ink"
        )
        for at, (name, each) in enumerate(zip(names, levels, strict=True))
    )
    mean = msg("Geometric mean of the two readings") if as_ratios else msg("Mean of the two readings")
    unit = columns[0].unit
    return Figure(
        "bland_altman",
        msg("Bland–Altman plot of {b} against {a}", a=columns[0].title, b=columns[1].title),
        Axis(compose("{a} ({b})", a=mean, b=unit) if unit else mean, log=as_ratios),
        Axis(what, log=as_ratios),
        (*bands, Points(x, y, members=members), *rules),
        msg(
            "Each point is a patient. About 95% of differences fall between the limits, and the bands are the 95% "
            "intervals of the three lines. Whether the limits are close enough is a clinical judgement."
        ),
        wide=True,
    )


def _checks(sizes: Floats, gaps: Floats, slope: TTest, remedy: tuple[Action, ...]) -> Iterator[Notice]:
    if slope.p < SIGNIFICANCE / 2 and abs(slope.estimate) * 4 * sizes.std() > NOTABLE_DRIFT * gaps.std():
        yield Notice(
            "proportional_bias",
            msg(
                "The difference changes with the size of the measurement (slope {x}, p {p:p_is}).",
                x=slope.estimate,
                p=slope.p,
            ),
            msg("The bias may be proportional, or one method much noisier. One pair of limits then suits neither end."),
            actions=remedy,
        )
    left = np.abs(gaps - gaps.mean() - slope.estimate * (sizes - sizes.mean()))
    fanning = spearman(value_order(sizes), value_order(left))
    if fanning.p < SIGNIFICANCE / 2 and fanning.r > NOTABLE_FANNING:
        yield Notice(
            "growing_differences",
            msg("The differences spread as the measurement grows (p {p:p_is}).", p=fanning.p),
            msg("The limits are then too wide for low values, and too narrow for high ones."),
            actions=remedy,
        )
