"""The standard table: each variable's effect alone, beside its adjusted effect. It serves every model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.blocks.model.effect_blocks import TERM_NAME, count_fields, counts, effect_cells, effect_notes, effect_rows
from analysis.blocks.model.effects import Effect, effects_of
from analysis.blocks.model.options import CRUDE, ModelOptions
from analysis.core.options import Action, changed, with_variable
from analysis.core.progress import nth_stage
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import Basis, Design, term_variables
from analysis.estimators.algebra import Floats
from analysis.models.categories import Unordered
from analysis.models.covariance import with_errors_of
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model, model_sample
from analysis.results.fields import under_headings
from analysis.results.table import STYLE, Field, ResultTable, Row


def crude_actions(options: ModelOptions) -> tuple[Action, ...]:
    """After a selection, the candidates that it dropped are listed too."""
    if options.crude or not options.terms:
        return ()
    dropped = options.selected_by.candidates if options.selected_by else ()
    names = term_variables(options.terms)
    candidates = options.candidates or tuple(name for name in dropped if name not in names)
    # With one variable, the two columns would be the same.
    return (Action(CRUDE, changed(options, crude=True, candidates=candidates)),) * (len(names) + len(candidates) > 1)


def crude_models(
    table: Table, model: FittedModel[Any], candidates: tuple[str, ...], same_rows: bool
) -> Iterator[tuple[str, FittedModel[Any]]]:
    design = model.design
    if same_rows and len(design.sample) < len(table):
        table = table.take(np.isin(table.rows, design.sample.table.rows))
    names = list(dict.fromkeys([*design.codings, *candidates]))
    for index, name in enumerate(names):
        with nth_stage(index, len(names)):
            alone = _alone(table, model, name)
        yield name, alone


def crude_table(table: Table, model: FittedModel[Any], candidates: tuple[str, ...], same_rows: bool) -> ResultTable:
    """`candidates` get a crude effect only, unless they are in the model."""
    outcome = model.outcome
    parts: list[list[dict[str, Any]]] = [[] for _ in model.equations]
    switched, sizes = [], set()
    for name, alone in crude_models(table, model, candidates, same_rows):
        crude = {one.outcome.title: one for one in alone.equations}
        for part, one in zip(parts, model.equations, strict=True):
            part += _rows(one, crude[one.outcome.title] if one is not model else alone, name)
        sizes.add(alone.fit.n)
        if alone.errors.kind != model.errors.kind:
            switched.append(alone.design.codings[name].title)
    rows = under_headings([one.outcome.title for one in model.equations], parts)
    is_common = sizes == {model.fit.n}
    notes = [
        msg("Crude: each variable alone, with those that it interacts with. Adjusted: all the variables together.")
        if any(len(term) > 1 for term in model.design.terms)
        else msg("Crude: each variable alone. Adjusted: all the variables together."),
        msg("Both columns use the same rows.")
        if is_common
        else msg(
            "Each crude effect uses the n rows that have its variable; the adjusted model uses {n}.",
            n=round(model.fit.n),
        ),
        *([msg("These crude effects have robust standard errors: {names}.", names=switched)] if switched else []),
        *effect_notes(model),
    ]
    reading = msg(
        "An effect that changes clearly once adjusted may have been confounded by the other variables. It also changes "
        "when the rows do, and a ratio can move away from 1 without any confounding when strong predictors are added."
    )
    fields = [
        TERM_NAME,
        *[Field("n", msg("n analysed"), "integer")] * (not is_common),
        *count_fields(model.equations[0].outcome, rows),
    ]
    fields += *interval_fields("crude_", msg("Crude (95% CI)")), *interval_fields("", msg("Adjusted (95% CI)"))
    title = msg("{effects}, crude and adjusted", effects=outcome.table_title)
    return ResultTable("crude_adjusted", title, tuple(fields), rows, reading, tuple(notes))


def interval_fields(prefix: str, title: Text) -> tuple[Field, Field]:
    """An estimate with its interval in brackets, and its p."""
    limits = Field(f"{prefix}low", "", upper=f"{prefix}high")
    return Field(f"{prefix}estimate", title, beside=limits), Field(f"{prefix}p", msg("p"), "p")


def _alone(table: Table, model: FittedModel[Any], name: str) -> FittedModel[Any]:
    """With the adjusted model's knots, cuts and references. More rows may bring more categories."""
    design, spec = model.design, model.spec
    terms = [term for term in design.terms if name in term] or [(name,)]
    spec = (with_errors_of(model) if model.errors.kind == "robust" or spec.trials else spec).with_terms(terms)
    numeric = {}
    for key, coding in design.codings.items():
        if not coding.column.levels:
            numeric[key] = coding
        elif key in term_variables(terms):
            spec = with_variable(spec, key, reference=coding.column.levels[int(coding.typical)].name)
    if isinstance(outcome := model.outcome, Unordered):
        spec = changed(spec, base=outcome.column.levels[outcome.reference].name)
    spec = spec.with_slopes_of_terms()
    if model.pooling and name in design.sample.table:
        return fit_model(spec, design.sample, Basis(design.codings))
    return fit_model(spec, model_sample(table, spec.setting("impute", False)), Basis(numeric))


def _rows(model: FittedModel[Any], alone: FittedModel[Any], name: str) -> list[dict[str, Any]]:
    effects = effects_of(alone.design, [name])
    estimates = alone.estimate(np.array([effect.contrast for effect in effects]))
    cells = [
        counts(alone, effect) | prefixed("crude_", effect_cells(alone.outcome, estimates, index))
        for index, effect in enumerate(effects)
    ]
    if name in model.design.codings:
        adjusted = model.estimate(np.array([same_contrast(effect, alone.design, model.design) for effect in effects]))
        cells = [own | effect_cells(model.outcome, adjusted, index) for index, own in enumerate(cells)]
    first, *rest = effect_rows(effects, cells)
    return [first | {"n": round(alone.fit.n)}, *rest]


def prefixed(prefix: str, cells: Row) -> dict[str, Any]:
    return {key if key == STYLE else f"{prefix}{key}": cell for key, cell in cells.items()}


def same_contrast(effect: Effect, source: Design, target: Design) -> Floats:
    """An effect of one design in another. NaN where that one lacks a category, or dropped the variable."""

    def carried(setting: float) -> dict[str, float]:
        profile = {**effect.held, effect.name: setting}
        for name, value in profile.items():
            if (column := source.codings[name].column).levels:
                profile[name] = target.codings[name].settings_in(replace(column, values=np.array([value], np.int32)))[0]
        return profile

    end, start = carried(effect.change.end), carried(effect.change.start)
    (contrast,) = target.difference(end, start)
    exists = effect.is_reference or contrast[target.columns[effect.name,]].any()
    return contrast if exists and not np.isnan([*end.values(), *start.values()]).any() else contrast * np.nan
