"""The plots and tables that compare a variable's forms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.building.forms import FORMS
from analysis.blocks.model.effect_blocks import effect_cells
from analysis.core.text import Text, compose, msg
from analysis.design.coding import QuantileGroups
from analysis.design.curved import FractionalPolynomial
from analysis.procedures.building.functional_form.forms import FormFits, Shape
from analysis.results.fields import DF, N, P, interval
from analysis.results.figure import Axis, Band, Dash, Figure, Layer, Line, Points, Rule, Segments
from analysis.results.result import Block
from analysis.results.table import STRONG, Absent, Field, ResultTable

FORM = Field("form", msg("Form"), "text")
DEVIANCE = Field("deviance", msg("Deviance"), "statistic")
DRAWN: dict[str, tuple[int, Dash]] = {"spline": (0, "solid"), "fp": (1, "solid"), "linear": (2, "dashed")}


def form_name(shape: Shape) -> Text:
    if shape.variable.form == "fp":
        return msg("Fractional polynomial ({powers:short})", powers=shape.variable.powers)
    return FORMS[shape.variable.form]


def _scale_title(study: FormFits) -> Text:
    """Of several equations, the first is drawn."""
    outcome = study.linear.equations[0].outcome
    return compose(outcome.formula, y=outcome.title)


def overlay(study: FormFits) -> Figure:
    layers: list[Layer] = []
    if spline := study.shapes.get("spline"):
        layers.append(Band(spline.x, spline.effect.low, spline.effect.high))
    for form, (colour, dash) in DRAWN.items():
        if shape := study.shapes.get(form):
            layers.append(Line(shape.x, shape.effect.value, dash, colour=colour, name=form_name(shape)))
    if groups := study.shapes.get("quantiles"):
        layers += (
            Segments(groups.x, groups.effect.low, groups.x, groups.effect.high, colour="ink"),
            Points(groups.x, groups.effect.value, marker="square", colour="ink", name=form_name(groups)),
        )
    reading = msg(
        "The variable's adjusted effect under each form, measured from the average patient. Groups stand at their "
        "median, and the band is the spline's 95% interval. Trust it least where patients are few."
    )
    x, y = Axis(study.sample[study.name].title_with_unit), Axis(msg("Effect on {outcome}", outcome=_scale_title(study)))
    return Figure("forms", msg("The forms overlaid"), x, y, tuple(layers), reading, wide=True)


def forms_table(study: FormFits) -> ResultTable:
    search = study.search
    rows: list[dict[str, Any]] = []
    for form, shape in study.shapes.items():
        searched = len(shape.variable.powers)
        df = shape.fit.rank - search.omitted.fit.rank + searched
        row = {
            "form": form_name(shape),
            "df": df,
            "deviance": -2 * shape.fit.loglik,
            "aic": shape.fit.aic + 2 * searched,
        }
        if shape.p is not None:
            row["p"] = shape.p
        elif form == "fp":
            row["p"] = search.test(search.first_degree if searched == 1 else search.second_degree, search.linear).p
        rows.append(row)
    likelihood = (DEVIANCE, Field("aic", "AIC", "statistic")) if study.has_aic else ()
    if likelihood:
        min(rows, key=lambda row: row["aic"])[STRONG] = True
    fields = FORM, DF, *likelihood, Field("p", msg("p against the line"), "p")
    reading = msg(
        "The lowest AIC, in bold, is the best trade between fit and simplicity; a gap under 2 means little. A small p "
        "says that the straight line is not enough. The logarithm and the groups do not contain the line, so have no p."
    )
    return ResultTable("form_fits", msg("Fit of each form"), fields, rows, reading)


def closed_test_table(study: FormFits) -> ResultTable:
    search, best = study.search, study.search.second_degree
    candidates = (
        (msg("Without the variable"), search.omitted),
        (FORMS["linear"], search.linear),
        (msg("Best first degree"), search.first_degree),
        (msg("Best second degree"), best),
    )
    rows = []
    for name, candidate in candidates:
        row: dict[str, Any] = {"form": name, "deviance": -2 * candidate.fit.loglik, STRONG: candidate is search.chosen}
        row["powers"] = compose("{powers:short}", powers=candidate.powers)
        if candidate is not best:
            test = search.test(best, candidate)
            row |= {"gap": 2 * (best.fit.loglik - candidate.fit.loglik), "df": test.df, "p": test.p}
        rows.append(row)
    fields = (
        FORM,
        Field("powers", msg("Powers"), "text"),
        *((DEVIANCE, Field("gap", msg("Above the best"), "statistic")) if study.has_aic else ()),
        DF,
        P,
    )
    reading = msg(
        "Each form is tested against the best second degree. Going down from the straight line, the first one that is "
        "not significantly worse is chosen (in bold). Each power searched for counts as one degree of freedom."
    )
    coding = study.shapes["fp"].coding
    assert isinstance(coding, FractionalPolynomial)
    note = msg(
        "Powers of x = (value + {shift:short}) / {scale:exact}; 0 stands for ln x. The deviance is −2 log-likelihood.",
        shift=coding.shift,
        scale=coding.scale,
    )
    return ResultTable("closed_test", msg("Closed test"), fields, rows, reading, (note,))


def quantile_blocks(study: FormFits) -> Iterator[Block]:
    if study.group_effects is None:
        return
    coding, effects, outcome = study.shapes["quantiles"].coding, study.group_effects, study.outcome
    assert isinstance(coding, QuantileGroups)
    edges = np.array([coding.span[0], *coding.cuts, coding.span[1]])
    middles, counts = (edges[:-1] + edges[1:]) / 2, np.bincount(coding.level_of(coding.observed), coding.weights)
    reading = msg(
        "Each group's coefficient against the first, at the middle of the group. Points in a line support a straight "
        "line. Groups help to see the shape, but in a final model they lose power and leave residual confounding."
    )
    layers = (
        Rule("y", 0, colour="muted"),
        Line(middles, effects.value, "dotted"),
        Segments(middles, effects.low, middles, effects.high),
        Points(middles, effects.value, marker="square"),
    )
    axes = Axis(coding.column.title_with_unit), Axis(msg("Coefficient"))
    yield Figure("quantile_plot", msg("Coefficients by quantile group"), *axes, layers, reading, wide=True)
    rows = [
        {
            "group": title,
            "middle": coding.amount(middles[index]),
            "n": counts[index],
            "coefficient": effects.value[index],
        }
        | (effect_cells(outcome, effects, index) if index else {"estimate": Absent(msg("reference"))})
        for index, title in enumerate(coding.level_titles)
    ]
    fields = (
        Field("group", coding.title, "text"),
        Field("middle", msg("Midpoint"), "text"),
        N,
        *[Field("coefficient", msg("Coefficient"))] * outcome.is_multiplicative,
        Field("estimate", outcome.effect_title),
        interval(),
    )
    yield ResultTable("quantile_groups", msg("Each group against the first"), fields, rows, reading)
