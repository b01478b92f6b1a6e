"""The main table of effects, the sentences that read it, and its forest plot."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.charts.forest import REFERENCE, forest_plot
from analysis.blocks.model.effects import MOST_CONDITIONS, Effect, condition_count, effects_of
from analysis.blocks.model.equations import by_equation
from analysis.blocks.model.multiplicity import Adjustment, adjust, adjusted_fields
from analysis.core.text import Message, Text, compose, msg
from analysis.design.coding import Factor
from analysis.models.comparing import ratio_tests
from analysis.models.fitted import Estimates, FittedModel
from analysis.models.outcome import Outcome
from analysis.results.fields import P, interval
from analysis.results.figure import Figure
from analysis.results.result import Sentences
from analysis.results.table import INDENT, STRONG, STYLE, Absent, Field, ResultTable, Row

MOST_SENTENCES, MOST_SIDE_BY_SIDE = 40, 4
TERM_NAME = Field("term", msg("Variable"), "text")
NO_ESTIMATE = Absent(msg("not estimable"))


def effect_blocks(model: FittedModel[Any], adjustment: Adjustment = "holm") -> tuple[ResultTable, Figure, Sentences]:
    """Of a model that has terms: the table, its forest plot, and a sentence for each row."""
    effects, outcome = effects_of(model.design), model.outcome
    cells = {one: _cells_of(one, effects) for one in model.equations}
    counted = by_equation(
        model,
        lambda one: effect_rows(
            effects, (own | _forest_count(one, effect) for effect, own in zip(effects, cells[one], strict=True))
        ),
    )
    forest = forest_plot(
        "forest",
        msg("Forest plot: {outcome}", outcome=outcome.subject),
        outcome.effect_title,
        counted,
        ratios=outcome.is_multiplicative,
        left=(TERM_NAME, *count_fields(model.equations[0].outcome, counted)),
        right=(P,) * (len(cells) == 1),
    )
    if 1 < len(cells) <= MOST_SIDE_BY_SIDE:
        return _wide_table(model, effects, list(cells.values())), forest, _sentences(model, effects, cells)
    for name in model.design.codings:
        family = (
            own for each in cells.values() for effect, own in zip(effects, each, strict=True) if effect.name == name
        )
        adjust(family, adjustment)
    rows = by_equation(model, lambda one: effect_rows(effects, cells[one]))
    return _table(model, rows, adjustment), forest, _sentences(model, effects, cells)


def _cells_of(model: FittedModel[Any], effects: Sequence[Effect]) -> list[dict[str, Any]]:
    estimates = model.estimate(np.array([effect.contrast for effect in effects]))
    return [effect_cells(model.outcome, estimates, index) for index in range(len(effects))]


def counts(model: FittedModel[Any], effect: Effect) -> dict[str, Any]:
    """The patients, and any events, in the categories that an effect compares."""
    coding, imputed = effect.coding, model.design.sample.imputed
    # An imputed category is no count of patients.
    if effect.condition is not None or (imputed and effect.name in (*imputed.gaps, *imputed.formulas)):
        return {}
    if isinstance(coding, Factor):
        inside = coding.level_of(coding.observed) == coding.level_of(np.array(effect.change.end))
        return {"count": count_of(model, inside)}
    if coding.is_indicator:
        first, second = (count_of(model, coding.observed == value) for value in (1, 0))
        return {"count": msg("{first} vs {second}", first=first, second=second)}
    return {}


def _forest_count(model: FittedModel[Any], effect: Effect) -> dict[str, Any]:
    """A figure is read apart from its table, so a measurement's row counts everyone."""
    if effect.coding.is_discrete or effect.condition is not None:
        return counts(model, effect)
    return {"count": count_of(model, np.ones(len(model.design.sample), bool))}


def count_of(model: FittedModel[Any], inside: NDArray[np.bool_]) -> int | Text:
    weights, events = model.design.sample.repeats, model.outcome.events
    shares = inside if weights is None else inside * weights
    count = model.outcome.headcount(inside, weights)
    return count if events is None else compose("{events}/{count}", events=round(float(shares @ events)), count=count)


def count_fields(outcome: Outcome, rows: Sequence[Row]) -> tuple[Field, ...]:
    field = Field("count", "n" if outcome.events is None else msg("Events / n"), "integer")
    return (field,) * any("count" in row for row in rows)


def effect_cells(outcome: Outcome, estimates: Estimates, index: int) -> dict[str, Any]:
    """An effect on the scale on which it is read: a ratio, or a difference."""
    if np.isnan(estimates.value[index]):
        return {"estimate": NO_ESTIMATE, "low": None, "high": None, "p": None}
    figures = np.array([estimates.value[index], estimates.low[index], estimates.high[index]])
    value, low, high = np.exp(figures) if outcome.is_multiplicative else figures
    style = outcome.effect_style(low, high)
    return {"estimate": value, "low": low, "high": high, "p": estimates.p[index], STYLE: style}


def effect_rows(effects: Sequence[Effect], figures: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each effect, with these cells, under the headings that they need."""
    rows: list[dict[str, Any]] = []
    heading = None
    for effect, cells in zip(effects, figures, strict=True):
        if isinstance(effect.coding, Factor):
            if heading != effect.heading:
                heading = effect.heading
                rows.append({"term": heading, STRONG: True})
            cells = _as_reference(cells) if effect.is_reference else cells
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


def _as_reference(cells: dict[str, Any]) -> dict[str, Any]:
    marked = {key: Absent(msg("reference")) for key in cells if key.endswith("estimate")}
    return {key: cells[key] for key in cells if key in ("count", "n")} | marked | {REFERENCE: True}


def effect_notes(model: FittedModel[Any]) -> tuple[Text, ...]:
    notes = [model.family.caveat] if model.family.caveat else []
    if any(len(term) > 1 for term in model.design.terms):
        notes.append(
            msg("Under an interaction, an effect is given at each level, or each quartile, of what modifies it.")
        )
    if any(condition_count(model.design, name) > MOST_CONDITIONS for name in model.design.codings):
        notes.append(
            msg("Only the first {n} of those are listed: compare two profiles for any other.", n=MOST_CONDITIONS)
        )
    return tuple(notes)


def _table(model: FittedModel[Any], rows: list[dict[str, Any]], adjustment: Adjustment) -> ResultTable:
    outcome = model.outcome
    fields = (
        TERM_NAME,
        Field("estimate", outcome.effect_title),
        interval(),
        P,
        *adjusted_fields(rows, adjustment),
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
    within = msg("Adjusted p-values allow for the number of comparisons made for the same variable.")
    notes = *[within] * bool(adjusted_fields(rows, adjustment)), *effect_notes(model)
    return ResultTable("effects", outcome.table_title, fields, rows, reading, notes)


def _wide_table(model: FittedModel[Any], effects: list[Effect], cells: list[list[dict[str, Any]]]) -> ResultTable:
    """A column for each equation, and one test for each variable across them."""
    merged = [
        {f"{number}_{key}": own[key] for number, own in enumerate(each, 1) for key in ("estimate", "low", "high")}
        for each in zip(*cells, strict=True)
    ]
    rows: list[dict[str, Any]] = []
    for name in model.design.codings:
        own = [pair for pair in zip(effects, merged, strict=True) if pair[0].name == name]
        first, *rest = effect_rows(*zip(*own, strict=True))
        rows += first | {"p": variable_p(model, name)}, *rest
    fields = (
        Field(
            f"{number}_estimate",
            one.outcome.title,
            "ratio",
            beside=Field(f"{number}_low", "", "ratio", f"{number}_high"),
        )
        for number, one in enumerate(model.equations, 1)
    )
    reading = msg(
        "Each column compares one category with the reference: above 1, that category becomes more likely against it. "
        "The p tests the variable in all the columns together."
    )
    notes = msg("{measure} (95% CI).", measure=model.outcome.effect_title), *effect_notes(model)
    return ResultTable("effects", model.outcome.table_title, (TERM_NAME, *fields, P), rows, reading, notes)


def variable_p(model: FittedModel[Any], name: str) -> float:
    """That the variable has no effect at all, as the intervals would have it."""
    design = model.design
    columns = np.concatenate([design.columns[term] for term in [(name,), *design.containing((name,))]])
    if not len(columns):
        return np.nan
    profiled = ratio_tests(model, [columns]) if model.fit.profiled else None
    return (profiled[0] if profiled else model.joint_test(columns)).p


def _sentences(
    model: FittedModel[Any], effects: list[Effect], cells: dict[FittedModel[Any], list[dict[str, Any]]]
) -> Sentences:
    lines: list[Text] = []
    for index, effect in enumerate(effects):
        if not effect.is_reference:
            opening = effect.change.phrase
            if effect.condition is not None:
                opening = msg("{what}, when {condition}", what=opening, condition=effect.condition)
            lines += (read_effect(one.outcome, opening, own[index]) for one, own in cells.items())
    if len(lines) > MOST_SENTENCES:
        lines[MOST_SENTENCES:] = [msg("The other rows of the table read the same way.")]
    if len(model.design.codings) > 1:
        lines.append(msg("Each effect is adjusted for the other variables in the model."))
    return Sentences("effect_sentences", tuple(lines))


def read_effect(outcome: Outcome, opening: Text, cells: dict[str, Any]) -> Message:
    if cells["estimate"] is NO_ESTIMATE:
        return msg("{opening}, these data give no estimate: see the checks.", opening=opening)
    if np.isnan(cells["p"]):
        return msg("{opening}, these data give no interval: see the checks.", opening=opening)
    return outcome.effect_sentence(opening, cells["estimate"], cells["low"], cells["high"], cells["p"])
