"""Scatter plots, with Pearson's and Spearman's correlations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from analysis.blocks.describing import plots, wording
from analysis.blocks.describing.groups import Groups, groups_of, varying
from analysis.blocks.describing.patients import PatientOptions, one_row_each
from analysis.blocks.describing.regressions import regression_on_all_rows
from analysis.blocks.describing.testing import is_skewed
from analysis.blocks.describing.wording import with_interval
from analysis.core.errors import Refusal
from analysis.core.options import Action, Choice, Role
from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, msg
from analysis.data.table import Column, Table
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats
from analysis.estimators.lowess import lowess
from analysis.estimators.means import Moments, holm
from analysis.estimators.proportions import Estimate
from analysis.estimators.ranks import pearson, spearman, value_order
from analysis.procedures.base import Procedure
from analysis.results.fields import N, interval
from analysis.results.figure import Figure, Layer, Line, Note
from analysis.results.result import Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

Row = dict[str, Any]

MOST_VARIABLES = 30
MOST_COLOURS = 8
MOST_PAIRS_DRAWN = 10
# A gap between the two coefficients beyond which a straight line describes the relation badly.
DISAGREEMENT = 0.15
# For normal values the gap's SD is at most this, over the root of n − 1.
GAP_SD = 0.4
MOST_SENTENCES = 3
COEFFICIENTS = {"pearson": msg("Pearson’s r"), "spearman": msg("Spearman’s ρ")}
LINES = {"straight": msg("Straight line"), "lowess": msg("Lowess"), "none": msg("No line")}


class CorrelationOptions(PatientOptions, frozen=True, kw_only=True):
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

    def regression(*_: object) -> Iterator[Action]:
        return regression_on_all_rows("linear", options, names[0], names[1], grouping=False)

    # With more than two, each pair keeps the rows that it knows.
    counted = one_row_each(table, options, [*(names if len(names) == 2 else ()), options.group], names, regression)
    sample = counted.sample
    groups = groups_of(sample, options.group, MOST_COLOURS)
    pairs = [_Pair(sample[first], sample[second]) for first, second in combinations(names, 2)]
    rows = list(_rows(pairs, groups, {name: value_order(varying(sample[name])) for name in names}))
    apart = _disagreeing(rows)
    by_rank = bool(apart) or any(is_skewed(Moments.of(sample[name].numbers[sample[name].present])) for name in names)
    kind = "spearman" if by_rank else "pearson"
    blocks = Sentences("reading", tuple(_readings(rows, kind))), _table(rows)
    figures = [
        _scatter(pair, groups, sample.members, options, () if groups.name else (_note(row, kind),))
        for pair, row in zip(pairs[:MOST_PAIRS_DRAWN], rows, strict=False)
    ]
    figures = [replace(figure, wide=len(figures) == 1) for figure in figures]
    drawn = msg("Plots") if len(figures) == len(pairs) else msg("Plots of the first {n} pairs", n=len(figures))
    return Result(
        msg("Correlation: {names}", names=pairs[0].title) if len(pairs) == 1 else msg("Correlations"),
        sample.flow,
        (Section(msg("Size of the association"), blocks), Section(drawn, tuple(figures))),
        (*counted.notices, *_checks(apart)),
        methods=(
            *counted.methods,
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
    for key, title in COEFFICIENTS.items():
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


def _coefficient(row: Row, kind: str) -> Text:
    found = Estimate(row[kind], row[f"{kind}_low"], row[f"{kind}_high"])
    return msg(
        "{name} = {value}, p {p:p_is}",
        name=COEFFICIENTS[kind],
        value=with_interval(found, "statistic"),
        p=row[f"{kind}_p"],
    )


def _readings(rows: list[Row], kind: str) -> Iterator[Text]:
    known = [row for row in rows if not np.isnan(row[kind])]
    if not known:
        yield msg("There were too few values for a correlation, or they did not vary.")
    elif len(known) <= MOST_SENTENCES:
        for row in known:
            yield msg(
                "The correlation between {pair} was: {figures}.", pair=row["pair"], figures=_coefficient(row, kind)
            )
    else:
        strongest = max(known, key=lambda row: abs(row[kind]))
        yield msg(
            "Of {n} correlations, the strongest was between {pair} ({name} = {r:statistic}; p {p:p_is} after Holm’s "
            "correction).",
            n=len(known),
            pair=strongest["pair"],
            name=COEFFICIENTS[kind],
            r=strongest[kind],
            p=holm(np.array([row[f"{kind}_p"] for row in known]))[known.index(strongest)],
        )


def _note(row: Row, kind: str) -> Note:
    return Note((_coefficient(row, kind),) if row["n"] > 2 else ())


def _scatter(
    pair: _Pair, groups: Groups, members: Members, options: CorrelationOptions, notes: tuple[Note, ...]
) -> Figure:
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
        (*layers, *notes),
        help,
        coloured_by=groups.colours,
    )


def _straight_line(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    centred, ends = x - x.mean(), np.array([x.min(), x.max()])
    return ends, y.mean() + (ends - x.mean()) * (centred @ y) / (centred @ centred)


def _disagreeing(rows: list[Row]) -> list[Text]:
    """The pairs whose two coefficients are further apart than chance would put any of them."""
    chance = -ndtri(0.01 / len(rows)) * GAP_SD
    return [
        row["pair"]
        for row in rows
        if abs(row["pearson"] - row["spearman"]) > max(DISAGREEMENT, chance / max(row["n"] - 1, 1) ** 0.5)
    ]


def _checks(apart: list[Text]) -> Iterator[Notice]:
    if apart:
        yield Notice(
            "not_linear",
            msg("Pearson’s and Spearman’s coefficients disagree for: {pairs}.", pairs=apart[:MOST_PAIRS_DRAWN]),
            msg("Extreme values or a curved relation are the usual cause, so the conclusion uses Spearman’s."),
            "info",
        )


PROCEDURE = Procedure(CorrelationOptions, compute, "lbw", CorrelationOptions(measurements=("bwt", "lwt", "age")))
