"""What a model shows of its main groups without being asked."""

from typing import Any

import numpy as np

from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.predictions import predicted_blocks
from analysis.core.memory import remembered
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import Design
from analysis.models.categories import Categories, Grades
from analysis.models.fitted import FittedModel
from analysis.results.figure import Figure, Grouping, grouping
from analysis.results.result import Block

MOST_GROUPS = 12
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
    size = len(outcome.column.levels)
    counts = np.bincount(codes * size + outcome.codes, design.sample.repeats, len(groups) * size).reshape(-1, size)
    levels = grouping(outcome.column)
    if len(outcome.bands) < size:
        counts = np.add.reduceat(counts, [band.start for band in outcome.bands], axis=1)
        levels = Grouping(outcome.name, tuple(map(str, outcome.bands)), tuple(map(outcome.band_title, outcome.bands)))
    return stacked_bars("shares", title, groups, levels, counts.astype(np.float64), ordered=isinstance(outcome, Grades))
