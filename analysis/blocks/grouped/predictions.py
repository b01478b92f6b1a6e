"""Each group's predicted effects (BLUPs): table, caterpillar plots, normal plots and savable columns."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from analysis.blocks.model.residuals import normal_plot
from analysis.core.text import Text, compose, msg, number
from analysis.estimators.distributions import Z95
from analysis.estimators.mixed.components import Component
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.results.figure import Axis, Figure, Points, Rule, Segments
from analysis.results.result import Savable
from analysis.results.table import Columnar, Field, ResultTable

MOST_NAMED_GROUPS = 40
FLAGGED_EACH_END = 3


def _varying_effects(model: FittedModel[MixedFit]) -> Iterator[tuple[str, Text, RandomPart, Component, int]]:
    """Each effect that has a variance: a key, a title, and where to find it."""
    for position, (part, component) in enumerate(model.fit.random()):
        for index in np.flatnonzero(component.sds):
            title = msg("{group}: {effect}", group=part.groups.title, effect=part.effect_titles[index])
            yield f"{position}_{part.numbers[index]}", title, part, component, int(index)


def caterpillars(model: FittedModel[MixedFit]) -> Iterator[Figure]:
    as_ratios = model.outcome.is_multiplicative and not model.spec.log_outcome
    ratio = msg("{measure} against a typical group", measure=model.outcome.effect_title)
    measure = ratio if as_ratios else msg("Difference from the average")
    reading = msg(
        "Each group’s predicted departure from the average (its BLUP), with 1.96 conditional SDs on each side. Small "
        "groups are pulled towards the average and have wider intervals. Ranks are uncertain: do not read them as a "
        "league table. Click a point to select the group’s rows."
    )
    for key, title, part, component, index in _varying_effects(model):
        groups, value = part.groups, component.predictions[:, index]
        order, margin = np.argsort(value), Z95 * component.conditional_sds[:, index]
        rank = np.empty(len(order))
        rank[order] = np.arange(1, len(order) + 1)
        low, high = value - margin, value + margin
        if as_ratios:
            value, low, high = np.exp([value, low, high])
        is_named = len(groups) <= MOST_NAMED_GROUPS
        if is_named:
            ticks = tuple(zip(rank.tolist(), groups.names, strict=True))
            axis, flagged = Axis(ticks=ticks, limits=(0.3, len(groups) + 0.7), personal=True), None
        else:
            axis = Axis(msg("Rank among {n} groups", n=len(groups)))
            flagged = np.column_stack([order[::-1], order])[:FLAGGED_EACH_END].ravel()
        hover = partial(_read_group, groups.sizes, "ratio" if as_ratios else "number", value, low, high)
        layers = (
            Segments(low, rank, high, rank, colour=0 if is_named else "muted", members=groups.members, hover=hover),
            Rule("x", float(as_ratios), colour="ink"),
            Points(
                value,
                rank,
                flagged,
                flagged_for=msg("the highest and lowest groups"),
                members=groups.members,
                hover=hover,
            ),
        )
        x = Axis(measure, log=as_ratios)
        yield Figure(f"caterpillar_{key}", title, x, axis, layers, reading, rows=len(groups) * is_named)


def _read_group(
    sizes: np.ndarray, style: str, value: np.ndarray, low: np.ndarray, high: np.ndarray, group: int
) -> tuple[Text, ...]:
    figures = [number(each[group], style) for each in (value, low, high)]
    interval = msg("{value} ({low} to {high})", value=figures[0], low=figures[1], high=figures[2])
    return interval, compose("n = {n:integer}", n=sizes[group])


def effect_normal_plots(model: FittedModel[MixedFit]) -> Iterator[Figure]:
    reading = msg(
        "The model assumes that the groups’ effects are normally distributed: the points should follow the line. "
        "Predictions are pulled towards the average, so the plot can reveal an unusual group but not prove normality."
    )
    for key, title, part, component, index in _varying_effects(model):
        named = msg("Q–Q plot, {effect}", effect=title)
        values = component.predictions[:, index]
        yield normal_plot(f"normal_{key}", named, msg("Predicted effect"), values, part.groups.members, reading)


def prediction_tables(model: FittedModel[MixedFit]) -> Iterator[ResultTable]:
    reading = msg(
        "Each group’s predicted departure from the average (its BLUP), with its conditional SD in brackets. Both can "
        "be saved as columns of the data."
    )
    for position, (part, component) in enumerate(model.fit.random()):
        groups = part.groups
        fields = [
            Field("group", groups.title, "text"),
            Field("rows", msg("Rows") if model.fit.weights is None else msg("Patients"), "integer"),
        ]
        columns = {"group": groups.names, "rows": np.bincount(groups.codes, model.fit.weights).astype(np.intp)}
        for index, (effect, title) in enumerate(zip(part.numbers, part.effect_titles, strict=True)):
            value, sd = f"blup_{effect}", f"conditional_sd_{effect}"
            columns |= {value: component.predictions[:, index], sd: component.conditional_sds[:, index]}
            fields.append(Field(value, msg("BLUP of the {effect} (SD)", effect=title), beside=Field(sd, "")))
        title = msg("Predicted effects: {group}", group=groups.title)
        yield ResultTable(f"blups_{position}", title, tuple(fields), Columnar(**columns), reading, personal=True)


def savable_predictions(model: FittedModel[MixedFit]) -> Iterator[Savable]:
    for _, title, part, component, index in _varying_effects(model):
        name, members = f"{part.asked.path[-1]}_u{part.numbers[index]}", part.groups.members
        yield Savable(name, msg("BLUP, {effect}", effect=title), component.predictions[:, index], members)
        label = msg("Conditional SD, {effect}", effect=title)
        yield Savable(f"{name}_sd", label, component.conditional_sds[:, index], members)
