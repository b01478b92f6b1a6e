"""How far from “missing at random” a conclusion holds: the model again, with one variable's imputed values shifted."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.blocks.model.crude import same_contrast
from analysis.blocks.model.effect_blocks import effect_cells
from analysis.blocks.model.effects import effects_of
from analysis.blocks.model.equations import named_for
from analysis.blocks.model.options import ModelOptions
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action, changed
from analysis.core.progress import nth_stage
from analysis.core.text import Text, compose, msg
from analysis.data.table import Column
from analysis.design.imputed import Imputed
from analysis.estimators.algebra import Floats
from analysis.models.covariance import with_errors_of
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model
from analysis.results.fields import P, interval
from analysis.results.figure import Axis, Band, Figure, Line, Points, Rule
from analysis.results.result import Block, Sentences
from analysis.results.table import Field, ResultTable

SHIFTS = np.linspace(-1, 1, 9)
MOST_SETS = 20


def shift_actions(model: FittedModel[Any], options: ModelOptions) -> tuple[Action, ...]:
    imputed = model.design.sample.imputed
    if imputed is None or options.shifted:
        return ()
    worst = (
        options.exposure
        if options.exposure in imputed.gaps
        else max(imputed.gaps, key=lambda name: len(imputed.gaps[name]))
    )
    return (Action(msg("What if values are not missing at random?"), changed(options, shifted=worst)),)


def shift_blocks(model: FittedModel[Any], name: str, exposure: str) -> tuple[Block, ...]:
    """The effect followed is the exposure's first or, without one, that of the first variable."""
    sample, outcome = model.design.sample, model.outcome
    if sample.imputed is None or name not in sample.imputed.gaps:
        return (
            Sentences("shift_reading", (msg("No value of “{name}” was imputed, so none can be shifted.", name=name),)),
        )
    followed = exposure or next(iter(model.design.codings))
    effect = next(effect for effect in effects_of(model.design, [followed]) if not effect.is_reference)
    rows = []
    for index, shift in enumerate(SHIFTS):
        with nth_stage(index, len(SHIFTS)):
            moved = _shifted(sample.imputed, sample[name], shift)
            shifted = replace(sample, table=moved.filling(sample.table, 0), imputed=moved)
            refit = fit_model(with_errors_of(model), shifted, model.design.basis)
        contrast = same_contrast(effect, model.design, refit.design)
        rows.append({"shift": shift, **effect_cells(outcome, refit.wald(contrast[None]), 0)})
    change = compose("{name} ({change})", name=effect.coding.title, change=effect.change.label)
    column, what = sample[name], named_for(model.equations[0], model, change)
    if _is_moved_by_share(column):
        first, last = (column.cell(int(row)) for row in (column.values.argmin(), column.values.argmax()))
        axis = msg(
            "Share of the imputed {name} set to {first} (−) or to {last} (+)", name=column.title, first=first, last=last
        )
    else:
        axis = msg("Shift of the imputed {name}, in standard deviations", name=column.title)
    value, low, high = (
        np.array([row[key] if row["p"] is not None else np.nan for row in rows], float)
        for key in ("estimate", "low", "high")
    )
    reading = msg(
        "Imputation assumes that a gap says nothing of the value itself, once the other variables are known. Here the "
        "imputed values are moved, as if that were false. Judge whether the shift that changes the "
        "conclusion is believable."
    )
    layers = (
        Rule("y", float(outcome.is_multiplicative), colour="muted"),
        Band(SHIFTS, low, high),
        Line(SHIFTS, value),
        Points(SHIFTS, value),
    )
    title = msg("Effect of {what}, if values are not missing at random", what=what)
    fields = Field("shift", axis, "+.2f"), Field("estimate", outcome.effect_title), interval(), P
    return (
        Sentences("shift_reading", (_verdict(what, column.title, np.array([row["p"] for row in rows], float)),)),
        Figure(
            "shift_plot", title, Axis(axis), Axis(outcome.effect_title, log=outcome.is_multiplicative), layers, reading
        ),
        ResultTable("shifts", title, fields, rows, reading),
    )


def _is_moved_by_share(column: Column) -> bool:
    return bool(column.levels) or len(np.unique(column.values)) == 2


def _shifted(imputed: Imputed, column: Column, shift: float) -> Imputed:
    draws = {name: own[:MOST_SETS] for name, own in imputed.draws.items()}
    own, observed = draws[column.name], np.delete(column.values, imputed.gaps[column.name])
    if _is_moved_by_share(column):
        moving = np.random.default_rng(0).random(own.shape) < abs(shift)
        draws[column.name] = np.where(moving, observed.max() if shift > 0 else observed.min(), own)
    else:
        draws[column.name] = (own + shift * observed.std()).clip(observed.min(), observed.max())
    return replace(imputed, draws=draws)


def _verdict(what: Text, name: Text, p: Floats) -> Text:
    significant = p < SIGNIFICANCE
    changes = SHIFTS[(significant != significant[SHIFTS == 0]) & ~np.isnan(p)]
    said = {"what": what, "name": name}
    if len(changes):
        return msg(
            "For {what}, p crossed 0.05 once the imputed values of {name} were shifted by {shift:+.2f}.",
            **said,
            shift=changes[np.abs(changes).argmin()],
        )
    if significant.any():
        return msg("The effect of {what} stayed significant for every shift of the imputed values of {name}.", **said)
    return msg("No shift of the imputed values of {name} made the effect of {what} significant.", **said)
