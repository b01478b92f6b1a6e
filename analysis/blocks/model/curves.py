"""Estimates drawn against a variable: a line with its band or, against categories, points with their intervals."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from analysis.blocks.model.effects import conditions
from analysis.blocks.model.equations import named_for
from analysis.blocks.model.profiles import MOST_CURVES, coding_of, sweep
from analysis.core.text import Text, msg
from analysis.design.coding import Coding
from analysis.design.curved import Curved
from analysis.design.matrix import Design
from analysis.models.fitted import FittedModel, Limits
from analysis.results.figure import Axis, Band, Figure, Grouping, Layer, Line, Points, Rule, Segments, grouping


def groups_by(design: Design, name: str) -> list[dict[str, float]]:
    """One setting for each curve; a single empty one where no variable is named."""
    return [{name: setting} for setting in coding_of(design, name).steps()[:MOST_CURVES]] if name else [{}]


def curve_colours(design: Design, groups: Sequence[Mapping[str, float]]) -> Grouping | None:
    """The variable whose levels these curves stand for, where it is one and has levels."""
    if not groups or len(groups[0]) != 1:
        return None
    (coding,) = (design.codings[name] for name in groups[0])
    if coding.column.levels:
        return grouping(coding.column) if coding.is_discrete else None
    return grouping(coding.column.as_categorical()) if coding.is_indicator else None


def curve_name(part: FittedModel[Any], model: FittedModel[Any], held: Mapping[str, float]) -> Text | None:
    """`part` is one of the model's equations or predictions."""
    if held:
        return named_for(part, model, model.design.describe(held))
    return None if part is model else part.outcome.title


def curve_axis(coding: Coding) -> Axis:
    if not coding.is_discrete:
        return Axis(coding.column.title_with_unit)
    ticks = tuple((float(index), coding.describe(setting)) for index, setting in enumerate(coding.steps()))
    return Axis(coding.title, ticks=ticks, limits=(-0.5, len(ticks) - 0.5))


def curve_layers(coding: Coding, curves: list[tuple[Text | None, Limits]]) -> tuple[Layer, ...]:
    """Each curve has a name for the legend, and its values and limits along `sweep(coding)`."""
    layers: list[Layer] = []
    x = sweep(coding)
    for colour, (name, (value, low, high)) in enumerate(curves):
        if coding.is_discrete:
            at = np.arange(len(x)) + (colour - (len(curves) - 1) / 2) * min(0.15, 0.7 / len(curves))
            layers += (
                Segments(at, low, at, high, capped=True, colour=colour),
                Points(at, value, colour=colour, name=name),
            )
        else:
            layers += Band(x, low, high, colour=colour), Line(x, value, colour=colour, name=name)
    return tuple(layers)


def term_curves(model: FittedModel[Any]) -> tuple[Figure, ...]:
    """The effect of each non-linear term, against its centre or median."""
    return tuple(
        term_curve(model, name)
        for name, coding in model.design.codings.items()
        if isinstance(coding, Curved) and len(model.design.columns[name,])
    )


def term_curve(model: FittedModel[Any], name: str) -> Figure:
    design, outcome = model.design, model.outcome
    coding = design.codings[name]
    curves: list[tuple[Text | None, Limits]] = []
    groups = list(conditions(design, name))[:MOST_CURVES]
    for one, held in product(model.equations, groups):
        effect = one.wald(design.difference({**held, name: sweep(coding)}, {**held, name: coding.typical}))
        curves.append((curve_name(one, model, held), effect.limits(outcome.is_multiplicative)))
    label = msg(
        "{measure} against {reference}", measure=outcome.effect_title, reference=coding.describe(coding.typical)
    )
    return Figure(
        f"curve:{name}",
        msg("Effect of {name}", name=coding.title),
        curve_axis(coding),
        Axis(label, log=outcome.is_multiplicative),
        (Rule("y", float(outcome.is_multiplicative), colour="muted"), *curve_layers(coding, curves)),
        msg(
            "The adjusted effect of each value compared with the reference value, where the band pinches to nothing. "
            "The band is the 95% interval; it widens where there are few patients."
        ),
        coloured_by=curve_colours(design, groups) if len(model.equations) == 1 else None,
    )
