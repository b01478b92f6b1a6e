"""What an imputed model adds to its result: the complete cases beside it, and what the imputation rests on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.crude import interval_fields, prefixed, same_contrast
from analysis.blocks.model.effect_blocks import TERM_NAME, effect_cells, effect_rows
from analysis.blocks.model.effects import Effect, effects_of
from analysis.blocks.model.options import ModelOptions
from analysis.core.errors import Refusal
from analysis.core.options import Action, changed
from analysis.core.text import Text, first_few, msg
from analysis.data.table import Column, Table
from analysis.design.imputed import Imputed
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.chained import Support
from analysis.estimators.distributions import critical_value
from analysis.estimators.links import LOGIT
from analysis.estimators.roc import roc_curve
from analysis.estimators.rubin import Pooling
from analysis.models.controls import MOST_IMPUTATIONS
from analysis.models.family import Risks
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_on_table
from analysis.models.imputation import CHAINS
from analysis.models.imputed_groups import groupings
from analysis.models.pooling import imputed_models, pooled_value
from analysis.models.spec import ModelSpec
from analysis.results.fields import MEASURE_FIELDS, under_headings
from analysis.results.figure import Axis, Figure, Line, Panels, Points, Rule, category_axis
from analysis.results.result import Block, Notice
from analysis.results.table import STYLE, Field, ResultTable

MOST_PANELS, SETS_DRAWN, SETS_MEASURED = 12, 5, 20
SHARES = np.linspace(0, 1, 101)
HIGH_MISSING_INFORMATION = 0.5


def complete_cases(table: Table, spec: ModelSpec) -> FittedModel[Any] | None:
    """None where they are too few to fit the model."""
    with suppress(Refusal, np.linalg.LinAlgError):
        return fit_on_table(table, spec.setting("impute", False).spec)
    return None


def _imputed(model: FittedModel[Any]) -> tuple[Imputed, Pooling]:
    assert model.design.sample.imputed is not None and model.pooling is not None
    return model.design.sample.imputed, model.pooling


def imputation_facts(sample: Sample) -> tuple[Text, ...]:
    if (imputed := sample.imputed) is None:
        return ()
    counts = [msg("{name}: {n}", name=sample[name].title, n=len(rows)) for name, rows in imputed.gaps.items()]
    return (msg("Missing values were imputed {n} times ({counts}).", n=len(imputed), counts=first_few(counts, 8)),)


def imputation_methods(sample: Sample, spec: ModelSpec) -> Iterator[Text]:
    if (imputed := sample.imputed) is None:
        return
    yield msg(
        "Missing values of {names} were assumed missing at random, and handled by multiple imputation by chained "
        "equations ({n} data sets, seed {seed:exact}), made compatible with the analysis model and its outcome by "
        "Bartlett’s method.",
        names=[sample[name].title for name in imputed.gaps],
        n=len(imputed),
        seed=spec.seed,
    )
    are_discrete = [
        Support(np.unique(sample[name].values), bool(sample[name].levels)).is_discrete for name in imputed.gaps
    ]
    if not all(are_discrete):
        yield msg("Measurements were drawn among the observed values, by local residual draws.")
    if any(are_discrete):
        yield msg("Categories were drawn by sequential logistic regressions.")
    yield msg(
        "The imputation ran in {chains} chains, with {first} iterations before their first data set and {spacing} "
        "before each of the next.",
        chains=CHAINS,
        first=imputed.burn_in,
        spacing=imputed.spacing,
    )
    if grouped := groupings(sample, spec):
        yield msg(
            "The imputation allowed for the correlation of rows within {name}. A variable that was constant within "
            "groups took one value for each.",
            name=grouped[0][0],
        )
    if sample.is_sampled:
        yield msg("The imputation models were weighted too.")
    if spec.auxiliary:
        yield msg("The auxiliary variables were {names}.", names=[sample[name].title for name in spec.auxiliary])
    if imputed.formulas:
        names = [sample[name].title for name in imputed.formulas]
        yield msg("These variables were computed again from their imputed sources: {names}.", names=names)
    yield msg("Estimates were pooled by Rubin’s rules, with Barnard and Rubin’s degrees of freedom.")
    yield msg("Patients without an outcome were left out.") if sample.flow.missing else msg("No outcome was missing.")


def _contrasts(model: FittedModel[Any]) -> tuple[list[Effect], Floats]:
    effects = [effect for effect in effects_of(model.design) if not effect.is_reference]
    return effects * model.fit.equations, model.in_every_equation(np.array([effect.contrast for effect in effects]))


def imputation_notices(model: FittedModel[Any], options: ModelOptions) -> Iterator[Notice]:
    pooling, (effects, contrasts) = _imputed(model)[1], _contrasts(model)
    estimates, errors = model.wald(contrasts), pooling.monte_carlo_error(contrasts)
    distance = np.abs(np.abs(estimates.value) - critical_value(estimates.df) * estimates.se)
    if unsettled := list(dict.fromkeys(effect.coding.title for effect in compress(effects, distance < 2 * errors))):
        finding = msg("With another seed, p could fall on the other side of 0.05 for {names}.", names=unsettled)
        why = msg(
            "The evidence is borderline either way. More imputations make the figures steadier, not the "
            "evidence stronger."
        )
        more = min(5 * pooling.count, MOST_IMPUTATIONS)
        action = Action(msg("Use {n} imputations", n=more), changed(options, imputations=more))
        yield Notice("monte_carlo", finding, why, actions=(action,) * (more > pooling.count))
    information = np.nan_to_num(pooling.missing_information(contrasts))
    if high := list(
        dict.fromkeys(effect.coding.title for effect in compress(effects, information > HIGH_MISSING_INFORMATION))
    ):
        finding = msg("Over half of the information is missing for {names}.", names=high)
        why = msg(
            "These effects rest heavily on the assumption that values are missing at random. Try a shift of the "
            "imputed values."
        )
        yield Notice("missing_information", finding, why, "info")


def imputation_blocks(model: FittedModel[Any], complete: FittedModel[Any] | None) -> tuple[Block, ...]:
    imputed, sample = _imputed(model)[0], model.design.sample
    names = list(imputed.gaps)[:MOST_PANELS]
    compared = Panels(
        "imputed_values",
        msg("Observed and imputed values"),
        tuple(_distributions(sample[name], imputed) for name in names),
        min(len(names), 3),
        msg(
            "They need not be alike, since the patients with a gap may differ from the others. But the imputed values "
            "should be believable for those patients."
        ),
        False,
    )
    converged = Panels(
        "imputation_chains",
        msg("Convergence of the imputation"),
        tuple(_chains(sample[name], imputed) for name in names),
        min(len(names), 3),
        msg(
            "The mean imputed value at each sweep, in each chain. After the vertical line they should mingle, "
            "with no trend."
        ),
        False,
    )
    return _beside_complete_cases(model, complete), *_pooled_area(model), compared, converged


def _beside_complete_cases(model: FittedModel[Any], complete: FittedModel[Any] | None) -> ResultTable:
    if len(model.equations) > 1:
        own = {one.outcome.title: one for one in complete.equations} if complete else {}
        tables = [_beside_complete_cases(one, own.get(one.outcome.title)) for one in model.equations]
        rows = under_headings([one.outcome.title for one in model.equations], (table.rows for table in tables))
        return replace(tables[0], title=_compared_title(model), rows=rows)
    pooling, effects = _imputed(model)[1], effects_of(model.design)
    contrasts = np.array([effect.contrast for effect in effects])
    estimates, placed = model.wald(contrasts), model.placed(contrasts)
    shares = zip(pooling.missing_information(placed), pooling.monte_carlo_error(placed) / estimates.se, strict=True)
    cells = [
        effect_cells(model.outcome, estimates, index) | {"missing_information": information, "monte_carlo": error}
        for index, (information, error) in enumerate(shares)
    ]
    fields, note = (
        [TERM_NAME, *interval_fields("", msg("Imputed (95% CI)"))],
        msg("The complete cases are too few to fit this model."),
    )
    if complete is not None:
        others = complete.estimate(
            np.array([same_contrast(effect, model.design, complete.design) for effect in effects])
        )
        cells = [prefixed("complete_", effect_cells(model.outcome, others, at)) | own for at, own in enumerate(cells)]
        fields += interval_fields("complete_", msg("Complete cases (95% CI)"))
        note = msg(
            "Imputed: {n:integer} patients. Complete cases: {complete:integer}.", n=model.fit.n, complete=complete.fit.n
        )
    fields += (
        Field("missing_information", msg("Missing information"), ".0%"),
        Field("monte_carlo", msg("Monte Carlo error / SE"), ".2f"),
    )
    reading = msg(
        "The fraction of missing information is the share of an estimate’s uncertainty that the gaps cause. The Monte "
        "Carlo error is how much it would change with another seed; under a tenth of its standard error is enough."
    )
    rows = effect_rows(effects, cells)
    return ResultTable("imputed_effects", _compared_title(model), tuple(fields), rows, reading, (note,))


def _compared_title(model: FittedModel[Any]) -> Text:
    return msg("{effects}, with and without imputation", effects=model.outcome.table_title)


def _pooled_area(model: FittedModel[Any]) -> tuple[ResultTable, ...]:
    family, y = model.family, model.outcome.values
    if not isinstance(family, Risks):
        return ()
    sample, clusters = model.design.sample, model.errors.clusters
    units = clusters.codes if clusters else np.arange(len(y)) if sample.is_sampled else None
    counts = sample.frequencies * y, sample.frequencies * (1 - y)
    curves = (roc_curve(family.risks(one), *counts, units) for one in imputed_models(model, SETS_MEASURED))
    areas, errors = np.array([(roc.area, roc.area_se) for roc in curves]).T
    limits = LOGIT.risk(np.array(pooled_value(LOGIT.predictor(areas), (errors / (areas * (1 - areas))) ** 2)))
    row = {"measure": msg("Area under the ROC curve (AUC)"), STYLE: ".3f"} | dict(
        zip(("estimate", "low", "high"), limits, strict=True)
    )
    reading = msg("Measured in each of the first {n} data sets, and pooled on the logit scale.", n=len(areas))
    return (ResultTable("pooled_auc", msg("Pooled AUC"), MEASURE_FIELDS, [row], reading),)


def _distributions(column: Column, imputed: Imputed) -> Figure:
    observed, draws = np.delete(column.values, imputed.gaps[column.name]), imputed.draws[column.name][:SETS_DRAWN]
    key, names = f"imputed_values:{column.name}", [msg("Imputed"), *[None] * len(draws)]
    if not column.levels:
        layers = [
            Line(np.quantile(own, SHARES), SHARES, colour=1, name=name) for own, name in zip(draws, names, strict=False)
        ]
        layers.append(Line(np.quantile(observed, SHARES), SHARES, colour=0, name=msg("Observed")))
        return Figure(
            key, column.title, Axis(column.title_with_unit), Axis(msg("Share at or below"), percent=True), tuple(layers)
        )
    places = np.arange(len(column.levels), dtype=np.float64)

    def shares(codes: NDArray[Any]) -> Floats:
        return np.bincount(codes.astype(np.intp), minlength=len(places)) / len(codes)

    points = [Points(places + 0.1, shares(own), colour=1, name=name) for own, name in zip(draws, names, strict=False)]
    points.append(Points(places - 0.1, shares(observed), marker="square", colour=0, name=msg("Observed")))
    x = category_axis(column.title, list(column.level_titles))
    return Figure(key, column.title, x, Axis(msg("Share of the patients"), percent=True), tuple(points))


def _chains(column: Column, imputed: Imputed) -> Figure:
    traces = imputed.traces[column.name]
    sweeps = np.arange(1.0, traces.shape[1] + 1)
    layers = (
        Rule("x", imputed.burn_in, colour="muted"),
        *(Line(sweeps, trace, colour=index) for index, trace in enumerate(traces)),
    )
    return Figure(f"imputation_chains:{column.name}", column.title, Axis(msg("Sweep")), Axis(msg("Mean")), layers)
