"""The exposure's effect in subgroups, for any model: one model for each variable, with its interaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.blocks.charts.forest import POOLED, forest_plot
from analysis.blocks.model.effect_blocks import count_of, effect_cells, effect_notes
from analysis.blocks.model.effects import Change, changes
from analysis.blocks.model.equations import named_for
from analysis.blocks.model.multiplicity import ADJUSTED, ADJUSTMENTS, Adjustment, adjust, adjusted_fields
from analysis.blocks.model.profiles import coding_of
from analysis.core.errors import Refusal
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import changed, names_in, with_variable
from analysis.core.progress import nth_stage
from analysis.core.text import Text, compose, listed, msg
from analysis.data.header_units import with_header_unit
from analysis.data.table import Table
from analysis.design.coding import Coding
from analysis.design.matrix import Basis, expand
from analysis.design.sample import analysed_column, is_categorical
from analysis.models.comparing import ratio_tests
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model, model_sample
from analysis.models.score_test import has_score_test, score_test
from analysis.results.evidence import shown_in, where_shown
from analysis.results.fields import interval, under_headings
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, STRONG, Absent, Field, ResultTable

# A number with more values than this is cut at its median.
FEW_VALUES, MOST_SUBGROUPS = 6, 30
SUBGROUP = Field("term", msg("Subgroup"), "text")
INTERACTION_P = Field("interaction_p", msg("p for interaction"), "p")
SUBGROUP_METHOD = shown_in(
    msg(
        "For each subgroup variable, the model was refitted with that variable and its interaction with the exposure; "
        "heterogeneity was judged by the test of that interaction."
    ),
    "subgroup_forest",
    "subgroups",
    "conclusion",
)
HALVED = msg("For subgroups, measurements were cut at their median ({names}).")
Cells = dict[str, Any]


@dataclass(frozen=True, eq=False)
class SubgroupVariable:
    """What is kept of one variable's model."""

    name: Text
    # Its title and its test.
    heading: Cells
    # For each comparison, a row for each subgroup.
    rows: list[list[Cells]]
    is_scored: bool
    is_halved: bool


def subgroup_blocks(
    table: Table, model: FittedModel[Any], exposure: str, names: Sequence[str], adjustment: Adjustment
) -> tuple[Block, ...]:
    if not exposure:
        raise Refusal(msg("Subgroups need an exposure: choose the variable whose effect they compare."))
    coding, overall = coding_of(model.design, exposure), model
    if exposure in names or model.outcome.name in names:
        raise Refusal(msg("Neither the exposure nor the outcome can define subgroups."))
    if any(exposure in names_in(term) and len(names_in(term)) > 1 for term in model.spec.terms):
        terms = (term for term in expand(model.spec.terms) if exposure not in term or len(term) == 1)
        overall = fit_model(model.spec.with_terms(terms), model.design.sample, Basis(model.design.codings))
    last = _last_visit(overall, exposure)
    moves = [move for move in changes(coding) if move.start != move.end]
    splits = []
    for index, name in enumerate(names):
        with nth_stage(index, len(names)):
            splits.append(_split(table, overall, exposure, moves, name))
    adjust([split.heading for split in splits], adjustment, INTERACTION_P.key)
    titles, parts = [], []
    for index, (one, move) in enumerate((one, move) for one in overall.equations for move in moves):
        titles.append(named_for(one, overall, _comparison(coding, move)))
        rows = [row for split in splits for row in (split.heading, *split.rows[index])]
        parts.append(
            [*rows, {"term": msg("All patients"), **_cells(one, exposure, move, last), STRONG: True, POOLED: True}]
        )
    rows, outcome = under_headings(titles, parts), model.outcome
    counts = _count_fields(coding, moves)
    title = msg(
        "{name} and {outcome}, by subgroup",
        name=titles[0] if len(titles) == 1 else coding.title,
        outcome=outcome.subject,
    )
    reading = msg(
        "Ask whether the effects differ from each other, which the p for interaction tests. That one subgroup’s "
        "interval excludes no effect while another’s does not shows nothing: small subgroups have wide intervals."
    )
    tests = INTERACTION_P, *adjusted_fields(rows, adjustment)
    fields = SUBGROUP, *counts, Field("estimate", outcome.effect_title), interval(), *tests
    notes = [*effect_notes(overall), *[msg("Counts are events / patients.")] * (outcome.events is not None)]
    if len(titles) > 1:
        notes.append(msg("Each p for interaction tests all the comparisons together."))
    if halved := [split.name for split in splits if split.is_halved]:
        notes.append(HALVED.given(names=listed(halved)))
    if scored := [split.name for split in splits if split.is_scored]:
        notes.append(msg("Because of an empty cell, p comes from a score test for {names}.", names=listed(scored)))
    if last:
        notes.append(msg("Effects and counts are those when {condition}.", condition=model.design.describe(last)))
    if overall is not model:
        notes.append(msg("The exposure’s other interactions are left out of these models."))
    return (
        Sentences("subgroup_conclusion", tuple(_conclusion(coding.title, splits))),
        ResultTable("subgroups", title, fields, rows, reading, tuple(notes)),
        forest_plot(
            "subgroup_forest",
            title,
            outcome.effect_title,
            rows,
            ratios=outcome.is_multiplicative,
            left=(SUBGROUP, *(map(_as_fraction, counts) if outcome.events is not None else counts)),
            right=(_in_one_column(tests, adjustment),),
            reading=reading,
        ),
    )


def _as_fraction(count: Field) -> Field:
    """A figure has no note to say that its counts are events / patients."""
    return replace(count, title="n/N" if count.title == "n" else compose("{group} (n/N)", group=count.title))


def _in_one_column(tests: tuple[Field, ...], adjustment: Adjustment) -> Field:
    """A page has no room for two beside the plot."""
    raw, *adjusted = tests
    title = compose("{p} ({method})", p=raw.title, method=ADJUSTMENTS[adjustment])
    return replace(raw, title=title, beside=adjusted[0]) if adjusted else raw


def subgroup_methods(blocks: Sequence[Block]) -> Iterator[Text]:
    """A manuscript prints the figure, and not the table that has the notes."""
    for table in (block for block in blocks if isinstance(block, ResultTable)):
        yield SUBGROUP_METHOD
        halved = (note for note in table.notes if not isinstance(note, str) and note.template == HALVED.template)
        yield from (shown_in(note, *where_shown(SUBGROUP_METHOD).keys) for note in halved)


def _last_visit(model: FittedModel[Any], exposure: str) -> dict[str, float]:
    """What still modifies the exposure is built into the family, as the visit is. The effect is read at its end."""
    return {name: model.design.codings[name].steps()[-1] for name in model.design.modifiers(exposure)}


def _comparison(coding: Coding, move: Change) -> Text:
    label = move.label
    if coding.is_discrete:
        label = msg("{first} vs {second}", first=coding.describe(move.end), second=coding.describe(move.start))
    return compose("{name} ({change})", name=coding.title, change=label)


def _count_fields(coding: Coding, moves: list[Change]) -> tuple[Field, ...]:
    if not coding.is_discrete:
        return (Field("count", "n", "integer"),)
    exposed = coding.describe(moves[0].end) if len(moves) == 1 else msg("Exposed")
    return Field("exposed", exposed, "integer"), Field("unexposed", coding.describe(moves[0].start), "integer")


def with_interaction(table: Table, model: FittedModel[Any], exposure: str, name: str) -> tuple[FittedModel[Any], str]:
    """The model of one variable's subgroups, and what they are called in it."""
    spec, column = model.spec, analysed_column(table, model.spec, name)
    if spec.impute and not column.present.all():
        # Nobody is put in a subgroup by imputation.
        table, column = table.take(column.present), column.take(column.present)
    if is_categorical(column, spec.variable(name)) or len(np.unique(column.numbers[column.present])) <= FEW_VALUES:
        spec = with_variable(spec, name, type="categorical", form="linear", center=None, per=None, powers=())
    else:
        # Under another name, so that the model stays adjusted for the measurement itself.
        name = f"{name}\0halves"
        table = table.with_columns([replace(column, name=name, label=column.title_with_unit)])
        spec = with_variable(spec, name, form="quantiles", groups=2)
    if is_categorical(column, spec.variable(name)) and len(column.as_categorical().levels) > MOST_SUBGROUPS:
        raise Refusal(msg("“{name}” makes more than {n} subgroups.", name=column.title, n=MOST_SUBGROUPS))
    last = _last_visit(model, exposure)
    others = (term for term in spec.terms if names_in(term) != (name,))
    spec = changed(spec, terms=(*others, name, (exposure, name, *last)))
    kept = {
        key: one
        for key, one in model.design.codings.items()
        if key == exposure or (key != name and not one.column.levels)
    }
    return fit_model(spec, model_sample(table, spec), Basis(kept)), name


def _split(
    table: Table, model: FittedModel[Any], exposure: str, moves: list[Change], variable: str
) -> SubgroupVariable:
    both, name = with_interaction(table, model, exposure, variable)
    last, title = _last_visit(model, exposure), with_header_unit(table[variable], table).title
    design, groups = both.design, both.design.codings[name]
    p: float | Absent = Absent(msg("not estimable"))
    is_scored = False
    if last:
        gaps = [
            [
                design.difference(
                    {name: level, **last, exposure: move.end}, {name: level, **last, exposure: move.start}
                )[0]
                for move in moves
            ]
            for level in groups.steps()
        ]
        p = both.wald_test(np.concatenate(np.diff(gaps, axis=0))).p if np.isfinite(gaps).all() else p
    elif len(columns := design.columns_of((exposure, name))):
        tests = ratio_tests(both, [columns])
        if tests and both.fit.separated is not None and has_score_test(both):
            additive = both.spec.with_terms(both.spec.terms[:-1])
            p = score_test(fit_model(additive, design.sample, design.basis), design.matrix[:, columns]).p
            is_scored = not np.isnan(p)
        else:
            p = (tests[0] if tests else both.joint_test(columns)).p
    rows = [
        [
            {"term": groups.describe(level), INDENT: True, **_cells(one, exposure, move, {name: level, **last})}
            for level in groups.steps()
        ]
        for one in both.equations
        for move in moves
    ]
    heading = {"term": groups.title, INTERACTION_P.key: p, STRONG: True}
    return SubgroupVariable(title, heading, rows, is_scored, is_halved=name != variable)


def _cells(model: FittedModel[Any], exposure: str, move: Change, held: dict[str, float]) -> Cells:
    design, coding = model.design, model.design.codings[exposure]
    contrast = design.difference({**held, exposure: move.end}, {**held, exposure: move.start})
    cells = effect_cells(model.outcome, model.estimate(contrast if contrast.any() else contrast * np.nan), 0)
    del cells["p"]
    inside = np.ones(len(design.sample), bool)
    for name, level in held.items():
        inside &= _has(design.codings[name], level)
    if not coding.is_discrete:
        return cells | {"count": count_of(model, inside)}
    exposed, unexposed = (count_of(model, inside & _has(coding, setting)) for setting in (move.end, move.start))
    return cells | {"exposed": exposed, "unexposed": unexposed}


def _has(coding: Coding, setting: float) -> np.ndarray:
    return coding.level_of(coding.observed) == coding.level_of(np.array(setting))


def _conclusion(exposure: Text, splits: list[SubgroupVariable]) -> Iterator[Text]:
    found: list[Text] = []
    others: list[Text] = []
    untested: list[Text] = []
    for split in splits:
        name, heading, p = split.name, split.heading, split.heading[INTERACTION_P.key]
        if isinstance(p, Absent) or np.isnan(p):
            untested.append(name)
        elif ADJUSTED in heading and p < SIGNIFICANCE:
            said = msg(
                "{name} (p for interaction {p:p_is}; adjusted p {adjusted:p_is})",
                name=name,
                p=p,
                adjusted=heading[ADJUSTED],
            )
            (found if heading[ADJUSTED] < SIGNIFICANCE else others).append(said)
        else:
            (found if p < SIGNIFICANCE else others).append(msg("{name} (p for interaction {p:p_is})", name=name, p=p))
    if found:
        yield msg("The effect of {exposure} differed according to {names}.", exposure=exposure, names=listed(found))
    if others:
        yield msg(
            "The effect of {exposure} did not differ significantly according to {names}.",
            exposure=exposure,
            names=listed(others),
        )
    if untested:
        yield msg("The interaction could not be tested for {names}.", names=listed(untested))
