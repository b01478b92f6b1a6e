"""Kappa, for categories and ordered grades."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.describing.groups import MOST_GROUPS, limited_factor
from analysis.blocks.describing.wording import measure_row, with_interval
from analysis.core.errors import Refusal
from analysis.core.text import Text, compose, joined, listed, msg
from analysis.data.levels import finding_of, usual_event
from analysis.data.spelling import category_key
from analysis.data.table import STRINGS, Column, Kind, Level
from analysis.estimators.agreement import Kappa, Weighting, agreement_weights, cohen_kappa, fleiss_kappa
from analysis.estimators.algebra import Floats
from analysis.estimators.proportions import Estimate, clopper_pearson
from analysis.results.fields import MEASURE_FIELDS, interval
from analysis.results.figure import Figure, Grouping, Line, Points, Tags, category_axis
from analysis.results.result import Block, Notice, Result, Section, Sentences
from analysis.results.table import STRONG, STYLE, Field, ResultTable

Codes = NDArray[np.intp]
MOST_RATERS_IN_PAIRS = 8
MOST_DRAWN = 10
DOMINANT = 0.85
SE = Field("se", msg("SE"))
HELP = msg(
    "Kappa is the agreement beyond chance: 0 is chance and 1 is perfect. Above 0.6 is often called substantial, and "
    "above 0.8 almost perfect; judge by the whole interval. Weights give part credit to grades that are close. Other "
    "programs print kappa ± 1.96 SE, which is too narrow with few patients or a rare category."
)


def are_findings(columns: list[Column]) -> bool:
    """Whether every rater answers yes or no, or positive or negative, and has no third answer."""
    factors = (limited_factor(column) for column in columns if len(column.levels) <= 2 + len(column.missing))
    return sum(usual_event(factor) is not None for factor in factors) == len(columns)


def common_levels(columns: list[Column], ordered: bool) -> tuple[list[Level], Codes]:
    """Every category that any rater could give, and patients by raters as positions among them."""
    factors = [limited_factor(column) for column in columns]
    if are_findings(columns):
        # One rater's “pos” is another's “positive”.
        found = [np.array(list(map(finding_of, factor.levels)), np.intp)[factor.codes] for factor in factors]
        return sorted(factors[0].levels, key=lambda level: bool(finding_of(level))), np.column_stack(found)
    declared = [
        [level for level in column.levels if not any(map(level.is_named, column.missing))] or factor.levels
        for column, factor in zip(columns, factors, strict=True)
    ]
    levels = list({_key(level): level for own in sorted(declared, key=len, reverse=True) for level in own}.values())
    if len(levels) == sum(map(len, declared)) and min(map(len, declared)) > 1:
        raise Refusal(msg("The readings have no category in common. Recode them to the same values first."))
    if len(levels) > max(map(len, declared)) or not any(column.levels for column in columns):
        levels = _in_order(levels, ordered)
    if len(levels) > MOST_GROUPS:
        raise Refusal(msg("Kappa takes {n} categories at most. Are these readings measurements?", n=MOST_GROUPS))
    places = {_key(level): place for place, level in enumerate(levels)}
    codes = [np.array([places[_key(level)] for level in factor.levels])[factor.codes] for factor in factors]
    return levels, np.column_stack(codes)


def _key(level: Level) -> float | str:
    return category_key(level.name) if isinstance(level.name, str) else level.name


def _in_order(levels: list[Level], ordered: bool) -> list[Level]:
    numbers = [level.value for level in levels if not isinstance(level.value, str)]
    if len(numbers) < len(levels):
        by_name = {str(level.name): level for level in levels}
        words = Column("", Kind.TEXT, np.array(list(by_name), STRINGS), natural=True).as_categorical()
        return [by_name[str(level.value)] for level in words.levels]
    # A grade that nobody gave still stands between its neighbours. Scores in tens have no grades between them.
    if ordered and all(number % 1 == 0 for number in numbers) and np.ptp(numbers) < 10 * MOST_GROUPS:
        whole = np.array(numbers, int)
        steps = np.arange(whole.min(), whole.max(), max(np.gcd.reduce(whole - whole.min()), 1))
        levels = [*levels, *(Level(float(number)) for number in np.setdiff1d(steps, whole))]
    return sorted(levels, key=lambda level: float(level.value))


def _table_of(codes: Codes, size: int) -> Floats:
    return np.bincount(codes @ (size, 1), minlength=size**2).reshape(size, size).astype(np.float64)


def _kappa(codes: Codes, size: int, weighting: Weighting) -> Kappa:
    weights = agreement_weights(size, weighting)
    return cohen_kappa(_table_of(codes, size), weights) if codes.shape[1] == 2 else fleiss_kappa(codes, weights)


def _row(name: Text, kappa: Kappa) -> dict[str, Any]:
    return measure_row(name, kappa, ".3f") | {"se": kappa.se}


def kappa_result(shown: Result, columns: list[Column], weighting: Weighting) -> Result:
    levels, codes = common_levels(columns, weighting != "none")
    titles = list(replace(columns[0], levels=tuple(levels)).level_titles)
    names, size = [column.title for column in columns], len(levels)
    weighting = weighting if size > 2 else "none"
    plain = msg("Cohen’s kappa") if len(columns) == 2 else msg("Fleiss’s kappa")
    labels: dict[Weighting, Text] = {"none": plain}
    if weighting != "none":
        labels["linear"] = msg("{kappa} with linear weights", kappa=plain)
        labels["quadratic"] = msg("{kappa} with quadratic weights", kappa=plain)
    kappas = {each: _kappa(codes, size, each) for each in labels}
    same = int((codes == codes[:, :1]).all(axis=1).sum())
    share = Estimate(same / len(codes), *clopper_pearson(same, len(codes)))
    rows = [_row(labels[each], kappa) | {STRONG: each == weighting} for each, kappa in kappas.items()]
    rows.append(measure_row(msg("Identical readings"), share, "percent"))
    order = (msg("Grades, in order: {order}.", order=joined(" < ", titles)),) if weighting != "none" else ()
    title = msg("Agreement between {names}", names=raters_named(names))
    sentence = msg(
        "Agreement between {names} was exact in {n} of {total} patients ({share:percent}), and {kappa:inline} was "
        "{value}.",
        names=raters_named(names),
        n=same,
        total=len(codes),
        share=share.value,
        kappa=labels[weighting],
        value=with_interval(kappas[weighting], ".3f"),
    )
    lead: list[Block] = [
        Sentences("reading", (sentence,)),
        ResultTable("kappa", title, (*MEASURE_FIELDS, SE), rows, HELP, order),
    ]
    details: list[Block] = [_by_category(titles, codes)]
    if len(columns) == 2:
        counts = _table_of(codes, size)
        details.insert(0, _counts_table(names, titles, counts))
        lead += [_bubbles(names, titles, counts)] if size <= MOST_DRAWN else []
    else:
        details += [_by_pair(names, codes, size, weighting)] if len(columns) <= MOST_RATERS_IN_PAIRS else []
        lead += [_answers(names, levels, codes, weighting != "none")] if size <= MOST_DRAWN else []
    method = (
        msg("Agreement was measured by {kappa:inline}, with a score interval.", kappa=plain)
        if weighting == "none"
        else msg("Ordered grades were compared by {kappa:inline}, with a score interval.", kappa=labels[weighting])
    )
    return replace(
        shown,
        sections=(Section(msg("Agreement"), tuple(lead)), Section(msg("By category and by rater"), tuple(details))),
        notices=(*shown.notices, *_checks(titles, codes)),
        methods=(*shown.methods, method),
    )


def raters_named(names: list[str]) -> Text:
    return listed(names) if len(names) <= 4 else msg("{n} raters", n=len(names))


def _counts_table(names: list[str], titles: list[Text], counts: Floats) -> ResultTable:
    cells = np.column_stack([counts, counts.sum(axis=1)])
    keys, totalled = [*(f"column{at}" for at in range(len(titles))), "total"], [*titles, msg("Total")]
    rows = [
        {"level": title} | dict(zip(keys, map(int, line), strict=True))
        for title, line in zip(totalled, [*cells, cells.sum(axis=0)], strict=True)
    ]
    fields = Field("level", names[0], "text"), *(Field(*pair, "integer") for pair in zip(keys, totalled, strict=True))
    title = msg("{a} (rows) against {b} (columns)", a=names[0], b=names[1])
    return ResultTable("counts", title, fields, rows, msg("The diagonal counts the patients on whom the two agree."))


def _by_category(titles: list[Text], codes: Codes) -> ResultTable:
    rows = [
        _row(title, _kappa((codes == at).astype(np.intp), 2, "none")) | {"share": (codes == at).mean()}
        for at, title in enumerate(titles)
        if (codes == at).any()
    ]
    rows = [{key: cell for key, cell in row.items() if key != STYLE} for row in rows]
    fields = (
        Field("measure", msg("Category"), "text"),
        Field("share", msg("Share of the readings"), "percent"),
        Field("estimate", msg("Kappa"), ".3f"),
        interval(".3f"),
    )
    help = msg("Each category against all the others. A low kappa shows the category that the raters confuse.")
    return ResultTable("categories", msg("Agreement on each category"), fields, rows, help)


def _by_pair(names: list[str], codes: Codes, size: int, weighting: Weighting) -> ResultTable:
    rows = [
        _row(msg("{a} and {b}", a=names[a], b=names[b]), _kappa(codes[:, [a, b]], size, weighting))
        for a, b in combinations(range(len(names)), 2)
    ]
    help = msg("Cohen’s kappa for each pair, with the same weights. It shows a rater who stands apart.")
    return ResultTable("pairs", msg("Raters two by two"), (*MEASURE_FIELDS, SE), rows, help)


def _bubbles(names: list[str], titles: list[Text], counts: Floats) -> Figure:
    (x, y), ends = np.array(np.nonzero(counts), float), np.array([-0.6, len(titles) - 0.4])
    filled, aside = counts[counts > 0], 0.04 * len(titles)
    return Figure(
        "readings",
        msg("Number of patients for each pair of readings: {names}", names=listed(names)),
        category_axis(names[0], titles),
        category_axis(names[1], titles),
        (
            Line(ends, ends, "dashed", colour="muted"),
            Points(x, y, size=filled),
            Tags(x + aside, y - aside, tuple(compose("{n:integer}", n=n) for n in filled), side="right"),
        ),
        msg("Each bubble counts the patients with one pair of readings. Those on the diagonal are agreements."),
        square=True,
    )


def _answers(names: list[str], levels: list[Level], codes: Codes, ordered: bool) -> Figure:
    counts = np.array([np.bincount(own, minlength=len(levels)) for own in codes.T], float)
    grouping = Grouping(names[0], tuple(str(level.value) for level in levels), tuple(level.title for level in levels))
    return stacked_bars(
        "readings",
        msg("The answers of each rater: {names}", names=raters_named(names)),
        names,
        grouping,
        counts,
        ordered=ordered,
    )


def _checks(titles: list[Text], codes: Codes) -> Iterator[Notice]:
    shares = np.bincount(codes.ravel()) / codes.size
    if shares.max() > DOMINANT:
        finding = msg("{share:.0%} of the readings are “{level}”.", share=shares.max(), level=titles[shares.argmax()])
        why = msg("Chance then gives much agreement, and kappa can be low although most readings agree. Report both.")
        yield Notice("dominant_category", finding, why, "info")
