"""Proportional-odds regression, for ordered grades."""

from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

from analysis.blocks.model.by_group import adjusted_by_group, compared_groups, grades_by_group, observed_shares
from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.blocks.model.likelihood import likelihood_tables
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.options import Role
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.models.categories import Grades
from analysis.models.families.ordinal import at_cut
from analysis.models.fitted import FittedModel
from analysis.procedures.modelling import model_procedure
from analysis.procedures.regression.ordinal.proportionality import (
    cut_title,
    proportionality,
    proportionality_notices,
)
from analysis.results.fields import interval
from analysis.results.result import Section
from analysis.results.table import Field, ResultTable


class OrdinalOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["ordinal"] = "ordinal"
    outcome: Annotated[str, Role(msg("Outcome (ordered grades)"), wants="categorical", required=True)] = ""


def describe(table: Table, options: OrdinalOptions, model: FittedModel[Any]) -> Details:
    check = remembered(table, proportionality, model, options.exposure)
    groups = compared_groups(model.design, options.exposure)
    return Details(
        sections=(Section(msg("Proportional odds"), check.blocks),) if check else (),
        notices=tuple(proportionality_notices(check, model, options)) if check else (),
        methods=(check.method,) if check else (),
        effects=(
            *remembered(table, grades_by_group, model, groups, options.adjustment),
            remembered(table, observed_shares, model, options.exposure),
        ),
        predictions=partial(adjusted_by_group, table, options),
        coefficients=(_intercepts(model), *likelihood_tables(model)),
        table="by_group" * (not options.crude),
        figure="shares" if groups else "forest",
    )


def _intercepts(model: FittedModel[Any]) -> ResultTable:
    outcome = model.outcome
    assert isinstance(outcome, Grades)
    cuts = [band.start for band in outcome.bands[1:]]
    found = model.wald(np.vstack([at_cut(model, model.design.origin[None], cut) for cut in cuts]))
    rows = [
        {"cut": cut_title(outcome, cut), "estimate": NO_ESTIMATE if np.isnan(value) else value}
        | {"se": se, "low": low, "high": high}
        for cut, value, se, low, high in zip(cuts, found.value, found.se, found.low, found.high, strict=True)
    ]
    fields = (
        Field("cut", msg("Grade"), "text"),
        Field("estimate", msg("Intercept"), "precise"),
        Field("se", msg("SE"), "precise"),
        interval(),
    )
    reading = msg(
        "The logit of this grade or a higher one, with every variable at its reference, its centre or zero. The table "
        "of coefficients holds the first. Stata and R’s clm print them as thresholds, with the opposite sign."
    )
    return ResultTable("intercepts", msg("Intercept at each cut"), fields, rows, reading)


PROCEDURE = model_procedure(
    OrdinalOptions, describe, "pbc", OrdinalOptions(outcome="stage", terms=("sex", "age", "albumin"))
)
