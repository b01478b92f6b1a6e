"""Counts and rates with a random intercept."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from analysis.blocks.building.links import open_as
from analysis.blocks.grouped.checks import group_notices
from analysis.blocks.grouped.intervals import interval_cells, median_ratios
from analysis.blocks.grouped.likelihood import fit_table, random_test_table
from analysis.blocks.grouped.predictions import caterpillars, prediction_tables, savable_predictions
from analysis.blocks.grouped.wording import mixed_equation
from analysis.blocks.model.by_group import adjusted_by_group
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.options import Action, changed
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.estimators.fit import Test
from analysis.models.controls import CountedOutcome
from analysis.models.families.count import DISPERSION_LEVEL, overdispersion_notice
from analysis.models.families.mixed_count import MixedCountFit
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_on_table
from analysis.procedures.modelling import model_procedure
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Notice, Section
from analysis.results.table import ResultTable


class MixedCountOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["mixed_count"] = "mixed_count"
    outcome: CountedOutcome = ""


def _sections(model: FittedModel[Any]) -> tuple[Section, ...]:
    ((part, component),) = model.fit.random()
    sds = np.array([component.sds[0], *component.interval(0)])
    rows = [
        {"measure": msg("SD of the groups’ log rates (τ₀)"), **interval_cells(sds, "number")},
        {
            "measure": msg("Median rate ratio, {group}", group=part.groups.title),
            **interval_cells(median_ratios(sds), "ratio"),
        },
    ]
    if model.fit.nuisance > 1:
        rows.append({"measure": msg("Dispersion α (variance = μ + αμ²)"), "estimate": model.fit.alpha})
    reading = msg(
        "Between two groups drawn at random, the rates differ by more than the median rate ratio half of the time. The "
        "dispersion is what varies within a group beyond Poisson’s model."
    )
    variation = ResultTable("random_effects", msg("Random effects"), MEASURE_FIELDS, rows, reading)
    return (
        Section(msg("Variation between groups"), (variation, random_test_table(model.fit.random_tests))),
        Section(msg("Each group"), (*caterpillars(model), *prediction_tables(model)), folded=True),
    )


def _choice(model: FittedModel[MixedCountFit]) -> Iterator[Text]:
    if model.fit.alpha:
        yield msg("Negative binomial model: within a group, the counts vary more than Poisson’s model allows.")
    elif model.spec.distribution != "poisson":
        yield msg("Poisson model: the counts vary no more than it allows.")


def _overdispersion(table: Table, options: MixedCountOptions, model: FittedModel[MixedCountFit]) -> Iterator[Notice]:
    if options.distribution != "poisson":
        return
    freed = changed(options, distribution=None)
    gain = 2 * (remembered(table, fit_on_table, table, freed.spec).fit.loglik - model.fit.loglik)
    if Test(gain, 1).p / 2 < DISPERSION_LEVEL:
        yield overdispersion_notice(Action(msg("Use the negative binomial model"), freed))


def describe(table: Table, options: MixedCountOptions, model: FittedModel[Any]) -> Details:
    path = model.fit.parts[0].asked.path
    gee = open_as("gee_count", msg("Robust rate ratios (GEE)"), options, cluster=path[0])
    return Details(
        sections=remembered(table, _sections, model),
        notices=(*group_notices(model, options), *_overdispersion(table, options, model)),
        facts=tuple(_choice(model)),
        savable=tuple(savable_predictions(model)),
        actions=(gee,) * (len(path) == 1 and not options.weights),
        predictions=partial(adjusted_by_group, table, options),
        coefficients=(fit_table(model),),
    )


PROCEDURE = model_procedure(
    MixedCountOptions,
    describe,
    "admissions",
    MixedCountOptions(
        outcome="admissions", person_time="years", terms=("programme", "age"), random=(RandomEffect(group="centre"),)
    ),
    mixed_equation,
)
