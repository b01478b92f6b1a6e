"""Every pair of a variable's levels, compared within the model."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from analysis.blocks.model.effect_blocks import effect_cells, effect_notes
from analysis.blocks.model.effects import conditions
from analysis.blocks.model.equations import by_equation
from analysis.blocks.model.multiplicity import MANY_COMPARISONS, Adjustment, adjust, adjusted_fields
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.profiles import coding_of
from analysis.core.errors import Refusal
from analysis.core.options import Action, changed
from analysis.core.text import msg
from analysis.design.matrix import Design
from analysis.models.fitted import FittedModel
from analysis.results.fields import P, interval, under_headings
from analysis.results.table import Field, ResultTable

MOST_LEVELS, MOST_OFFERED = 20, 2


def pair_actions(options: ModelOptions, design: Design) -> Iterator[Action]:
    names = [name for name, one in design.codings.items() if one.is_discrete and 2 < len(one.steps()) <= MOST_LEVELS]
    for name in () if options.pairs else names[:MOST_OFFERED]:
        yield Action(msg("Compare every pair of {name}", name=design.codings[name].title), changed(options, pairs=name))


def pairs_table(model: FittedModel[Any], name: str, adjustment: Adjustment) -> ResultTable:
    design, coding = model.design, coding_of(model.design, name)
    if not coding.is_discrete or len(coding.steps()) > MOST_LEVELS:
        raise Refusal(
            msg(
                "Pairs are compared among {n} categories at most, which “{name}” is not.",
                n=MOST_LEVELS,
                name=coding.title,
            )
        )
    starts, ends = zip(*combinations(coding.steps(), 2), strict=True)
    settings = list(conditions(design, name))

    def rows_at(one: FittedModel[Any], held: dict[str, float]) -> Iterator[dict[str, Any]]:
        contrasts = design.difference({**held, name: ends}, {**held, name: starts})
        contrasts[~contrasts.any(axis=1)] = float("nan")
        estimates = one.estimate(contrasts)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
            pair = msg("{first} vs {second}", first=coding.describe(end), second=coding.describe(start))
            yield {"term": pair, **effect_cells(one.outcome, estimates, index)}

    titles = [design.describe(held) for held in settings]
    rows = by_equation(model, lambda one: under_headings(titles, (rows_at(one, held) for held in settings)))
    adjust(rows, adjustment)
    fields = Field("term", msg("Comparison"), "text"), Field("estimate", model.outcome.effect_title), interval(), P
    title = msg("Every pair of {name}", name=coding.title)
    return ResultTable(
        "pairs", title, (*fields, *adjusted_fields(rows, adjustment)), rows, MANY_COMPARISONS, effect_notes(model)
    )
