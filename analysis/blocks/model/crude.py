"""Each variable's effect alone beside its adjusted effect, as journals print them. It serves every model."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.effect_blocks import effect_blocks, effect_cells
from analysis.blocks.model.effects import Effect, effects_of
from analysis.blocks.model.fitted import FittedModel
from analysis.blocks.model.options import CRUDE, Modelled, ModelOptions
from analysis.core.options import Term, changed
from analysis.core.progress import nth_stage
from analysis.core.text import Text, compose, msg
from analysis.data.table import Table
from analysis.design.coding import Factor
from analysis.results.result import Action, Section
from analysis.results.table import STYLE, Absent, Field, ResultTable

# Fits other terms on the same rows.
Refit = Callable[[tuple[Term, ...]], FittedModel]


def crude_actions(options: ModelOptions) -> tuple[Action, ...]:
    return (Action(CRUDE, changed(options, crude=True)),) if options.terms and not options.crude else ()


def crude_section(
    table: Table, options: Modelled, model: FittedModel, fit_model: Callable[[Table, Modelled], FittedModel]
) -> tuple[Section, ...]:
    if not options.crude or not model.design.terms:
        return ()
    analysed = np.isin(table.rows, model.design.sample.table.rows)
    same_rows = table if analysed.all() else table.take(analysed)
    both = crude_table(model, lambda terms: fit_model(same_rows, changed(options, terms=terms)))
    return (Section(CRUDE, (both,)),)


def crude_table(model: FittedModel, fit: Refit) -> ResultTable:
    crude = _crude_cells(model, fit)
    adjusted = effect_blocks(model)[0]
    assert isinstance(adjusted, ResultTable)
    # Apart from headings, that table has one row for each effect.
    rows = [{**row, **next(crude)} if "estimate" in row else row for row in adjusted.rows]
    notes = (
        msg("Crude: each variable alone, with those that it interacts with. Adjusted: all the variables together."),
        msg("Both columns use the same rows."),
        *adjusted.notes,
    )
    reading = msg(
        "An effect that changes clearly once adjusted was confounded by the other variables. An odds ratio can also "
        "move away from 1 without any confounding, when strong predictors are added."
    )
    fields = (adjusted.fields[0], *_fields(model, counted=any("count" in row for row in rows)))
    return ResultTable("crude_adjusted", model.outcome.effect_title, fields, rows, reading, notes)


def _crude_cells(model: FittedModel, fit: Refit) -> Iterator[dict[str, Any]]:
    design = model.design
    for index, (name, coding) in enumerate(design.codings.items()):
        with nth_stage(index, len(design.codings)):
            alone = fit(tuple(term for term in design.terms if name in term))
        effects = [effect for effect in effects_of(alone.design) if effect.coding.column.name == coding.column.name]
        estimates = alone.estimate(np.array([effect.contrast for effect in effects]))
        for position, effect in enumerate(effects):
            cells = effect_cells(alone.outcome, estimates, position)
            crude = {"estimate": Absent(msg("reference"))} if effect.is_reference else cells
            yield _counts(alone, effect) | {f"crude_{key}": cell for key, cell in crude.items() if key != STYLE}


def _counts(model: FittedModel, effect: Effect) -> dict[str, Any]:
    coding, change = effect.coding, effect.change
    if effect.condition is not None:
        return {}
    if isinstance(coding, Factor):
        return {"count": _count(model, coding.level_of(coding.observed) == coding.level_of(np.array(change.end)))}
    if coding.is_indicator:
        first, second = (_count(model, coding.observed == value) for value in (1, 0))
        return {"count": msg("{first} vs {second}", first=first, second=second)}
    return {}


def _count(model: FittedModel, inside: NDArray[np.bool_]) -> int | Text:
    weights = model.design.sample.weights
    shares = inside if weights is None else inside * weights
    count = round(shares.sum())
    if not model.outcome.is_binary:
        return count
    return compose("{events}/{count}", events=int(shares @ model.outcome.values), count=count)


def _fields(model: FittedModel, *, counted: bool) -> Iterator[Field]:
    if counted:
        yield Field("count", msg("Events / n") if model.outcome.is_binary else "n", "integer")
    for prefix, title in (("crude_", msg("Crude (95% CI)")), ("", msg("Adjusted (95% CI)"))):
        yield Field(f"{prefix}estimate", title, beside=Field(f"{prefix}low", "", upper=f"{prefix}high"))
        yield Field(f"{prefix}p", msg("p"), "p")
