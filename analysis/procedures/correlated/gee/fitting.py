"""From options to a fitted GEE: its outcome, its clusters and their times."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.grouped.groups import Clusters, read_groups, require_several
from analysis.blocks.grouped.start import ordinary_start
from analysis.blocks.model.design import model_design
from analysis.blocks.model.fitted import FittedModel
from analysis.blocks.model.outcome import Outcome, read_outcome
from analysis.core.errors import Refusal
from analysis.core.pieces import distinct, order_by
from analysis.core.text import Text, msg
from analysis.data.table import Kind, Table
from analysis.design.sample import Sample, select_sample
from analysis.estimators.fit import widened
from analysis.estimators.gee import GeeFit, fit_gee
from analysis.procedures.correlated.gee.options import GeeOptions
from analysis.results.result import Notice

POPULATION_AVERAGED = msg(
    "These odds ratios are population-averaged: they compare the risks of whole populations. They lie closer to 1 "
    "than the subject-specific ones of a mixed model. Standard errors are robust."
)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each row's time, in steps over which the correlation falls from 1 to α."""

    times: np.ndarray
    step: Text


@dataclass(frozen=True, eq=False, kw_only=True)
class GeeModel(FittedModel):
    groups: Clusters
    fit: GeeFit
    schedule: Schedule | None
    notices: tuple[Notice, ...]


def fit_model(table: Table, options: GeeOptions) -> GeeModel:
    sample = select_sample(table, options, options.model_variables())
    outcome = _read_outcome(sample, options)
    design = model_design(sample, options.terms, options.variables, outcome)
    start = ordinary_start(design, outcome)
    groups = read_groups(start.sample, (options.cluster,))
    _require_clusters(groups, start.x)
    schedule = _schedule(start.sample, options.time, groups) if options.correlation == "ar1" else None
    fit = fit_gee(
        start.x,
        start.y,
        groups.codes,
        start.fit.coefficients,
        logistic=outcome.is_binary,
        correlation=options.correlation,
        times=schedule.times if schedule else None,
    )
    return GeeModel(
        design,
        outcome,
        *widened(fit.coefficients, fit.covariance, start.kept),
        undetermined=start.undetermined,
        caveat=POPULATION_AVERAGED if outcome.is_binary else None,
        groups=groups,
        fit=fit,
        schedule=schedule,
        notices=start.notices,
    )


def _read_outcome(sample: Sample, options: GeeOptions) -> Outcome:
    if options.model == "linear":
        return read_outcome(sample, options.outcome, "identity")
    column = sample[options.outcome]
    if options.event is None and column.kind is Kind.CONTINUOUS and len(np.unique(column.numbers)) > 2:
        raise Refusal(
            msg(
                "“{name}” has more than two values. If it is a measurement, say so under “The outcome is”.",
                name=column.title,
            )
        )
    return read_outcome(sample, options.outcome, "logit", options.event)


def _require_clusters(groups: Clusters, x: np.ndarray) -> None:
    require_several(groups)
    if groups.sizes.max() == 1:
        raise Refusal(msg("“{name}” differs in every row, so it groups nothing.", name=groups.title))
    if len(groups) <= x.shape[1]:
        raise Refusal(
            msg(
                "Robust errors need more groups than coefficients, but “{name}” has {groups} groups for {count} "
                "coefficients. Use a mixed model, or fewer terms.",
                name=groups.title,
                groups=len(groups),
                count=x.shape[1],
            )
        )


def _schedule(sample: Sample, name: str, groups: Clusters) -> Schedule:
    """Visits where the groups share their times, as in geepack; otherwise the time elapsed, in median gaps."""
    column = sample[name]
    values = column.numbers
    order = order_by(groups.codes, values)
    same_group = np.diff(groups.codes[order]) == 0
    gaps = np.diff(values[order])[same_group]
    if not gaps.all():
        group = groups.names[groups.codes[order][1:][same_group][np.argmin(gaps)]]
        raise Refusal(
            msg(
                "The group “{group}” has two rows with the same “{name}”. An autoregressive correlation needs distinct "
                "times: correct the data, or choose the exchangeable one.",
                group=group,
                name=column.title,
            )
        )
    visits, ranks = distinct(values)
    if len(visits) <= 2 * groups.sizes.max():
        return Schedule(ranks.astype(np.float64), msg("one visit"))
    gap = float(np.median(gaps))
    unit = msg("days") if column.kind is Kind.DATE else column.unit or column.title
    return Schedule(values / gap, msg("{gap:short} ({unit})", gap=gap, unit=unit))
