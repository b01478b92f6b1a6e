"""What a model shows of its main groups without being asked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.model.effect_blocks import effect_cells, effect_notes
from analysis.blocks.model.effects import effects_of
from analysis.blocks.model.multiplicity import Adjustment, adjust, adjusted_fields
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.predictions import predicted_blocks
from analysis.core.memory import remembered
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.coding import Factor
from analysis.design.matrix import Design
from analysis.models.categories import Categories, Grades
from analysis.models.fitted import FittedModel
from analysis.results.fields import N, P, interval
from analysis.results.figure import Figure, Grouping, grouping
from analysis.results.result import Block
from analysis.results.table import STYLE, Absent, Field, ResultTable, Row

MOST_GROUPS = 12
# More would not fit a page beside the odds ratio, and are read from the bars.
MOST_GRADE_COLUMNS = 5
# On more rows, averaging over all of them takes longer than the fit, and waits for "Draw against".
MOST_AVERAGED = 50_000


def group_names(design: Design, exposure: str = "") -> list[str]:
    """The variables that make a few groups, the exposure first."""
    names = [
        name for name, coding in design.codings.items() if coding.is_discrete and len(coding.steps()) <= MOST_GROUPS
    ]
    return sorted(names, key=lambda name: name != exposure)


def groups_of(design: Design, name: str) -> tuple[list[Text], np.ndarray]:
    """Their titles, and the group of each row."""
    coding = design.codings[name]
    return list(map(coding.describe, coding.steps())), coding.level_of(coding.observed).astype(np.intp)


def compared_groups(design: Design, exposure: str) -> str:
    """The variable whose groups the model is about, or "": the exposure, or its only term."""
    name = exposure or (next(iter(design.codings)) if len(design.codings) == 1 else "")
    return name if name in group_names(design) else ""


def beside_effects(
    model: FittedModel[Any], name: str, fields: Sequence[Field], rows: Sequence[Row], adjustment: Adjustment
) -> tuple[ResultTable, ...]:
    """What was seen in each group, then its effect, as a trial reports them. None if the groups have no one effect."""
    design, outcome, coding = model.design, model.outcome, model.design.codings[name]
    if design.modifiers(name) or not (isinstance(coding, Factor) or coding.is_indicator):
        return ()
    effects = [effect for effect in effects_of(design, [name]) if not effect.is_reference]
    found = model.estimate(np.array([effect.contrast for effect in effects]))
    cells = {effect.change.end: effect_cells(outcome, found, at) for at, effect in enumerate(effects)}
    shown = [
        {**row, "group": coding.describe(step), **cells.get(step, {"estimate": Absent(msg("reference"))})}
        for step, row in zip(coding.steps(), rows, strict=True)
    ]
    for row in shown:
        row.pop(STYLE, None)
    adjust(shown, adjustment)
    others = [each.title for each in design.codings.values() if each is not coding]
    adjusted = msg("The ratio is adjusted for {names}; the other figures are not.", names=others)
    effect = Field("estimate", with_interval(outcome.effect_title), "ratio", beside=interval("ratio"))
    return (
        ResultTable(
            "by_group",
            msg(
                "{outcome}, by {name}, with the {measure}",
                outcome=outcome.title,
                name=coding.title,
                measure=outcome.effect_name,
            ),
            (Field("group", coding.title, "text"), N, *fields, effect, P, *adjusted_fields(shown, adjustment)),
            shown,
            msg("What was observed in each group, then the model’s comparison with the reference group."),
            (*[adjusted] * bool(others), *effect_notes(model)),
        ),
    )


def with_interval(title: Text) -> Text:
    return msg("{measure} (95% CI)", measure=title)


def grades_by_group(model: FittedModel[Any], name: str, adjustment: Adjustment) -> tuple[ResultTable, ...]:
    outcome = model.outcome
    assert isinstance(outcome, Grades)
    if not name or len(outcome.column.levels) > MOST_GRADE_COLUMNS:
        return ()
    titles = [
        one.title if isinstance(one.name, str) else msg("Grade {n}", n=one.title) for one in outcome.column.levels
    ]
    fields = [
        Field(f"count_{at}", title, "integer", beside=Field(f"share_{at}", "", ".0%"))
        for at, title in enumerate(titles)
    ]
    rows = [
        {"n": counts.sum()}
        | {f"count_{at}": count for at, count in enumerate(counts)}
        | {f"share_{at}": count / counts.sum() for at, count in enumerate(counts)}
        for counts in _counts(model, outcome, *groups_of(model.design, name))
    ]
    return beside_effects(model, name, fields, rows, adjustment)


def _counts(model: FittedModel[Any], outcome: Categories, groups: list[Text], codes: np.ndarray) -> np.ndarray:
    size = len(outcome.column.levels)
    return np.bincount(codes * size + outcome.codes, model.design.sample.repeats, len(groups) * size).reshape(-1, size)


def adjusted_by_group(table: Table, options: ModelOptions, model: FittedModel[Any]) -> tuple[Block, ...]:
    names = group_names(model.design, options.exposure)
    if options.against or not names or len(model.design.sample) > MOST_AVERAGED:
        return ()
    return remembered(table, predicted_blocks, model, names[0], "", False)


def observed_shares(model: FittedModel[Any], exposure: str) -> Figure:
    design, outcome = model.design, model.outcome
    assert isinstance(outcome, Categories)
    title: Text = outcome.title
    groups: list[Text] = [msg("All patients")]
    codes = np.zeros(len(design.sample), np.intp)
    if names := group_names(design, exposure):
        groups, codes = groups_of(design, names[0])
        title = msg("{outcome}, by {name}", outcome=title, name=design.codings[names[0]].title)
    counts, levels = _counts(model, outcome, groups, codes), grouping(outcome.column)
    if len(outcome.bands) < counts.shape[1]:
        counts = np.add.reduceat(counts, [band.start for band in outcome.bands], axis=1)
        levels = Grouping(outcome.name, tuple(map(str, outcome.bands)), tuple(map(outcome.band_title, outcome.bands)))
    return stacked_bars("shares", title, groups, levels, counts.astype(np.float64), ordered=isinstance(outcome, Grades))
