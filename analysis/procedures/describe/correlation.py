"""Scatter plots, with Pearson's and Spearman's correlations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.groups import Groups, groups_of, repeated_ids, varying
from analysis.core.errors import Refusal
from analysis.core.options import Choice, Options, Role
from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, msg
from analysis.data.table import Column, Table
from analysis.design.sample import Members, select_sample
from analysis.estimators.algebra import Floats
from analysis.estimators.lowess import lowess
from analysis.estimators.ranks import pearson, spearman, value_order
from analysis.procedures.base import Procedure
from analysis.results.fields import N, interval
from analysis.results.figure import Figure, Layer, Line
from analysis.results.result import Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

Row = dict[str, Any]

MOST_VARIABLES = 30
MOST_COLOURS = 8
MOST_PAIRS_DRAWN = 10
# A gap between the two coefficients beyond which a straight line describes the relation badly.
DISAGREEMENT = 0.15
LINES = {"straight": msg("Straight line"), "lowess": msg("Lowess"), "none": msg("No line")}


class CorrelationOptions(Options, frozen=True, kw_only=True):
    measurements: Annotated[
        tuple[str, ...],
        Role(
            msg("Measurements"),
            hint=msg("Two or more. The first goes on the vertical axis."),
            wants="continuous",
            required=True,
        ),
    ] = ()
    group: Annotated[str, wording.GROUP_ROLE] = ""
    line: Annotated[Literal["straight", "lowess", "none"], Choice(msg("Line"), LINES)] = "straight"


@dataclass(frozen=True, eq=False)
class _Pair:
    y: Column
    x: Column

    @property
    def title(self) -> Text:
        return msg("{a} and {b}", a=self.y.title, b=self.x.title)

    def known(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return rows[(self.x.present & self.y.present)[rows]]


def compute(table: Table, options: CorrelationOptions) -> Result:
    names = list(dict.fromkeys(options.measurements))
    if not 2 <= len(names) <= MOST_VARIABLES:
        raise Refusal(msg("Choose from two to {n} measurements.", n=MOST_VARIABLES))
    # With more than two, each pair keeps the rows that it knows.
    sample = select_sample(table, options, [*(names if len(names) == 2 else ()), *filter(None, [options.group])], names)
    groups = groups_of(sample, options.group, MOST_COLOURS)
    pairs = [_Pair(sample[first], sample[second]) for first, second in combinations(names, 2)]
    rows = list(_rows(pairs, groups, {name: value_order(varying(sample[name])) for name in names}))
    blocks: list[Block] = [_table(rows)]
    if len(rows) <= MOST_PAIRS_DRAWN:
        blocks.append(Sentences("reading", tuple(map(_reading, rows))))
    figures = [_scatter(pair, groups, sample.members, options) for pair in pairs[:MOST_PAIRS_DRAWN]]
    figures = [replace(figure, wide=len(figures) == 1) for figure in figures]
    drawn = msg("Plots") if len(figures) == len(pairs) else msg("Plots of the first {n} pairs", n=len(figures))
    return Result(
        msg("Correlation: {names}", names=pairs[0].title) if len(pairs) == 1 else msg("Correlations"),
        sample.flow,
        (Section(msg("Size of the association"), tuple(blocks)), Section(drawn, tuple(figures))),
        (*repeated_ids(sample), *_checks(rows)),
        methods=(
            msg(
                "Pearson’s and Spearman’s correlations were computed on the rows that had both values, with 95% "
                "intervals by Fisher’s transformation (Bonett and Wright’s variance for Spearman’s)."
            ),
        ),
    )


def _rows(pairs: list[_Pair], groups: Groups, orders: dict[str, NDArray[Any]]) -> Iterator[Row]:
    for position, pair in enumerate(pairs):
        for title, members in zip(groups.full_titles, groups.rows, strict=True):
            checkpoint(position / len(pairs))
            rows = pair.known(members)
            row: Row = {
                "pair": compose("{a} ({b})", a=pair.title, b=title) if groups.name else pair.title,
                "n": len(rows),
            }
            for key, found in (
                ("pearson", pearson(pair.x.numbers[rows], pair.y.numbers[rows])),
                ("spearman", spearman(orders[pair.x.name][rows], orders[pair.y.name][rows])),
            ):
                row |= {key: found.r, f"{key}_low": found.low, f"{key}_high": found.high, f"{key}_p": found.p}
            yield row


def _table(rows: list[Row]) -> ResultTable:
    fields = [Field("pair", msg("Variables"), "text"), N]
    for key, title in (("pearson", msg("Pearson’s r")), ("spearman", msg("Spearman’s ρ"))):
        fields += [
            Field(
                key,
                msg("{measure} (95% CI)", measure=title),
                "statistic",
                beside=interval("statistic", f"{key}_"),
            ),
            Field(f"{key}_p", "p", "p"),
        ]
    help = msg(
        "Both run from −1 to 1. Pearson’s measures how closely the points follow a straight line. Spearman’s uses "
        "ranks, so it suits any steadily rising or falling relation and resists extreme values. Neither shows a cause."
    )
    return ResultTable("correlations", msg("Correlation coefficients"), tuple(fields), rows, help)


def _reading(row: Row) -> Text:
    facts = {"pair": row["pair"], "r": row["pearson"], "p": row["pearson_p"], "share": row["pearson"] ** 2}
    if np.isnan(row["pearson"]):
        return msg("{pair}: there are too few values, or they do not vary.", pair=row["pair"])
    if row["pearson_p"] >= wording.LEVEL:
        return msg("{pair}: no clear straight-line relation (r = {r:statistic}, p {p:p_is}).", **facts)
    if row["pearson"] > 0:
        return msg(
            "{pair} rise together (r = {r:statistic}, p {p:p_is}); a line explains {share:percent} of the variance.",
            **facts,
        )
    return msg(
        "{pair} move in opposite ways (r = {r:statistic}, p {p:p_is}); a line explains {share:percent} of "
        "the variance.",
        **facts,
    )


def _scatter(pair: _Pair, groups: Groups, members: Members, options: CorrelationOptions) -> Figure:
    checkpoint()
    x, y, rows = pair.x.numbers, pair.y.numbers, np.flatnonzero(pair.x.present & pair.y.present)
    layers: list[Layer] = [plots.grouped_points(x[rows], y[rows], groups, rows, members)]
    for index, own in enumerate(map(pair.known, groups.rows)):
        checkpoint()
        if options.line != "none" and len(own) > 2 and np.ptp(x[own]):
            path = lowess(x[own], y[own]) if options.line == "lowess" else _straight_line(x[own], y[own])
            layers.append(Line(*path, colour=index if groups.name else "ink"))
    help = msg(
        "Each point is a patient. Look for a curve, separate clouds or stray points: each can mislead a correlation."
    )
    return Figure(
        f"scatter.{pair.y.name}.{pair.x.name}",
        pair.title,
        plots.value_axis(pair.x),
        plots.value_axis(pair.y),
        tuple(layers),
        help,
    )


def _straight_line(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    centred, ends = x - x.mean(), np.array([x.min(), x.max()])
    return ends, y.mean() + (ends - x.mean()) * (centred @ y) / (centred @ centred)


def _checks(rows: list[Row]) -> Iterator[Notice]:
    if apart := [row["pair"] for row in rows if abs(row["pearson"] - row["spearman"]) > DISAGREEMENT]:
        yield Notice(
            "not_linear",
            msg("Pearson’s and Spearman’s coefficients disagree for: {pairs}.", pairs=apart[:MOST_PAIRS_DRAWN]),
            msg("Extreme values or a curved relation are the usual cause. Look at the plot, and prefer Spearman’s."),
        )


PROCEDURE = Procedure(CorrelationOptions, compute, "lbw", CorrelationOptions(measurements=("bwt", "lwt", "age")))
