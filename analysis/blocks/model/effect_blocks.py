"""The main table of effects, the sentences that read it, and its forest plot."""

from typing import Any

import numpy as np

from analysis.blocks.model.effects import MOST_CONDITIONS, Effect, condition_count, effects_of
from analysis.blocks.model.fitted import Estimates, FittedModel
from analysis.blocks.model.outcome import Outcome
from analysis.core.number_format import ratio_style
from analysis.core.text import Message, Text, compose, msg
from analysis.design.coding import Factor
from analysis.results.fields import P, interval
from analysis.results.figure import Axis, Figure, Points, Rule, Segments, category_axis
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, STRONG, STYLE, Absent, Field, ResultTable

MOST_SENTENCES = 40
NO_ESTIMATE = Absent(msg("not estimable"))


def effect_blocks(model: FittedModel) -> tuple[Block, ...]:
    effects = effects_of(model.design)
    if not effects:
        return ()
    estimates = model.estimate(np.array([effect.contrast for effect in effects]))
    rows = _rows(model.outcome, effects, estimates)
    forest = (_forest(model.outcome, rows),) if (estimates.se > 0).any() else ()
    return _table(model, rows), _sentences(model, effects, estimates), *forest


def effect_cells(outcome: Outcome, estimates: Estimates, index: int) -> dict[str, Any]:
    """An effect on the scale on which it is read: a ratio, or a difference."""
    if np.isnan(estimates.value[index]):
        return {"estimate": NO_ESTIMATE, "low": None, "high": None, "p": None}
    figures = np.array([estimates.value[index], estimates.low[index], estimates.high[index]])
    value, low, high = np.exp(figures) if outcome.is_multiplicative else figures
    style = ratio_style(low, high) if outcome.is_multiplicative else "number"
    return {"estimate": value, "low": low, "high": high, "p": estimates.p[index], STYLE: style}


def _rows(outcome: Outcome, effects: list[Effect], estimates: Estimates) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    heading = None
    for index, effect in enumerate(effects):
        cells = effect_cells(outcome, estimates, index)
        if isinstance(effect.coding, Factor):
            if heading != effect.heading:
                heading = effect.heading
                rows.append({"term": heading, STRONG: True})
            cells = {"estimate": Absent(msg("reference"))} if effect.is_reference else cells
            rows.append({"term": effect.change.label, INDENT: True, **cells})
            continue
        label = compose("{name} ({change})", name=effect.coding.title, change=effect.change.label)
        if effect.condition is None:
            rows.append({"term": label, **cells})
            continue
        if heading != label:
            heading = label
            rows.append({"term": label, STRONG: True})
        rows.append({"term": msg("when {condition}", condition=effect.condition), INDENT: True, **cells})
    return rows


def _table(model: FittedModel, rows: list[dict[str, Any]]) -> ResultTable:
    outcome = model.outcome
    fields = (
        Field("term", msg("Variable"), "text"),
        Field("estimate", outcome.effect_title),
        interval(),
        P,
    )
    notes = [model.caveat] if model.caveat else []
    if any(len(term) > 1 for term in model.design.terms):
        notes.append(
            msg("Under an interaction, an effect is given at each level, or each quartile, of what modifies it.")
        )
    if any(condition_count(model.design, name) > MOST_CONDITIONS for name in model.design.codings):
        notes.append(
            msg("Only the first {n} of those are listed: compare two profiles for any other.", n=MOST_CONDITIONS)
        )
    if outcome.is_multiplicative:
        reading = msg(
            "Each row compares two patients who differ in that variable alone. A ratio of 1 means no association; "
            "above 1 the outcome is higher or more frequent. An interval that includes 1 is compatible with no effect."
        )
    else:
        reading = msg(
            "Each row compares two patients who differ in that variable alone. A difference of 0 means no association. "
            "An interval that includes 0 is compatible with no effect."
        )
    return ResultTable("effects", outcome.table_title, fields, rows, reading, tuple(notes))


def _sentences(model: FittedModel, effects: list[Effect], estimates: Estimates) -> Sentences:
    lines: list[Text] = []
    for index, effect in enumerate(effects):
        if not effect.is_reference:
            opening = effect.change.phrase
            if effect.condition is not None:
                opening = msg("{what}, when {condition}", what=opening, condition=effect.condition)
            lines.append(read_effect(model.outcome, opening, effect_cells(model.outcome, estimates, index)))
    if len(lines) > MOST_SENTENCES:
        lines[MOST_SENTENCES:] = [msg("The other rows of the table read the same way.")]
    if len(model.design.codings) > 1:
        lines.append(msg("Each effect is adjusted for the other variables in the model."))
    return Sentences("effect_sentences", tuple(lines))


def read_effect(outcome: Outcome, opening: Text, cells: dict[str, Any]) -> Message:
    if cells["estimate"] is NO_ESTIMATE:
        return msg("{opening}, these data give no estimate: see the checks.", opening=opening)
    return outcome.effect_sentence(opening, cells["estimate"], cells["low"], cells["high"], cells["p"])


def _forest(outcome: Outcome, rows: list[dict[str, Any]]) -> Figure:
    ticks: list[Text] = []
    drawn, heading = [], ""
    for row in rows:
        if row.get(STRONG):
            heading = row["term"]
        elif "low" in row:
            name = msg("{name}: {level}", name=heading, level=row["term"]) if row.get(INDENT) else row["term"]
            if row["estimate"] is NO_ESTIMATE:
                name = compose("{name} ({why})", name=name, why=NO_ESTIMATE.text)
            else:
                drawn.append((len(ticks), row["estimate"], row["low"], row["high"]))
            ticks.append(name)
    y, value, low, high = np.array(drawn).T
    layers = (
        Rule("x", 1.0 if outcome.is_multiplicative else 0.0, colour="muted"),
        Segments(low, y, high, y),
        Points(value, y, marker="square"),
    )
    return Figure(
        "forest",
        msg("Forest plot"),
        Axis(msg("{measure} with its 95% CI", measure=outcome.effect_title), log=outcome.is_multiplicative),
        category_axis("", ticks, reverse=True),
        layers,
        msg("Each square is an estimate, and its line the 95% interval. The vertical line marks no effect."),
        wide=True,
        rows=len(ticks),
    )
