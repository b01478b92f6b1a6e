"""Multiple imputation that is compatible with the model being fitted: its own likelihood chooses among proposals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal, has_no_values
from analysis.core.options import with_variable
from analysis.core.parallel import in_parallel
from analysis.core.pieces import sort_order
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.formula.syntax import names_in as names_in_formula
from analysis.data.table import Column, Kind, Table
from analysis.design.imputed import Imputed, by_formula, with_values
from analysis.design.matrix import Design, build_design, term_variables
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.chained import Conditionals, Support, choose, to_effective_size
from analysis.estimators.likeness import Likeness
from analysis.models.covariance import bread_and_scores
from analysis.models.family import RowLikelihood
from analysis.models.fitted import FittedModel, with_own_errors
from analysis.models.imputed_groups import Shared, groupings, on_single_rows, require_complete_slopes, shared_by
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec

CHAINS, BURN_IN, SPACING = 4, 10, 3
# From this share of missing information, data sets are spaced further apart, until little correlation is left.
SLOW_SHARE, MEMORY_LEFT, LONGEST_SPACING = 0.6, 0.15, 12
# Unless the user says otherwise. The Monte Carlo error is under a tenth of the SE with 100 × the missing information.
FEWEST, MOST = 20, 100
# A variable's gaps within one group are drawn in this many turns at most.
TURNS = 3
MOST_LEVELS, MOST_VARIABLES, MOST_ROWS_TIMES_IMPUTATIONS = 50, 200, 50_000_000


def imputed_sample(table: Table, spec: ModelSpec) -> Sample:
    """The rows that have an outcome, with the first imputation filled in and the others at hand."""
    predictors = list(dict.fromkeys([*term_variables(spec.terms), *spec.auxiliary]))
    # An outcome, a time or a cluster is never imputed, even where it is a predictor too.
    with_roles = spec.with_terms(()).with_slopes_of_terms().model_variables()
    required = [name for name in spec.model_variables() if name in with_roles or name not in predictors]
    formulas = _formulas(table, predictors)
    sources = [name for formula in formulas.values() for name in names_in_formula(formula)]
    names = [name for name in dict.fromkeys([*predictors, *sources]) if name not in required]
    sample = _weighted(spec.family.select(table, spec, required, names), spec)
    if all(sample[name].present.all() for name in term_variables(spec.terms)):
        return _weighted(spec.family.sample(table, spec), spec)
    _require_imputable(sample, spec, names)
    sample = sample.with_columns(*(_plain(sample[name]) for name in names))
    imputed = _impute(sample, spec, [name for name in names if name not in formulas], formulas)
    return replace(sample, table=imputed.filling(sample.table, 0), imputed=imputed)


def _weighted(sample: Sample, spec: ModelSpec) -> Sample:
    return sample.sampled_by(spec.sampling_weights) if spec.sampling_weights else sample


def _formulas(table: Table, names: list[str]) -> dict[str, str]:
    """Of the incomplete variables that are computed, row by row, from another of those used. Sources come first."""
    half, found = table.take(np.arange(0, len(table), 2)) if any(table[name].formula for name in names) else table, {}
    for column in (column for column in table.columns if column.name in names and column.formula):
        sources = names_in_formula(column.formula)
        if column.present.all() or not set(sources) & set(names) or not all(name in table for name in sources):
            continue
        own = half[column.name]
        if np.array_equal(by_formula(own, column.formula, half).values, own.values, equal_nan=True):
            found[column.name] = column.formula
    return found


def is_imputable(sample: Sample, spec: ModelSpec) -> bool:
    return isinstance(on_single_rows(spec).family, RowLikelihood) and sample.repeats is None


def _require_imputable(sample: Sample, spec: ModelSpec, names: list[str]) -> None:
    if sample.repeats is not None:
        raise Refusal(msg("Imputation needs one row for each patient, not counts of patients."))
    if not is_imputable(sample, spec):
        raise Refusal(msg("This model cannot impute: it uses the complete cases."))
    require_complete_slopes(sample, spec)
    if len(names) > MOST_VARIABLES or len(sample) * (spec.imputations or FEWEST) > MOST_ROWS_TIMES_IMPUTATIONS:
        limits = {"variables": MOST_VARIABLES, "cells": MOST_ROWS_TIMES_IMPUTATIONS}
        raise Refusal(msg("Imputation takes {variables} variables, and {cells} rows times imputations.", **limits))
    if spec.outcome in spec.auxiliary:
        raise Refusal(msg("The outcome is always used for imputation. Take it out of the auxiliary variables."))


def _plain(column: Column) -> Column:
    """With its gaps as NaN or −1 and nothing else, so that they can be filled."""
    if not column.present.any():
        raise has_no_values(column.title)
    if column.kind in (Kind.CATEGORICAL, Kind.TEXT):
        column = column.as_categorical().without_unused_levels()
        if len(column.levels) > MOST_LEVELS:
            raise Refusal(
                msg("“{name}” has over {n} categories, too many for imputation.", name=column.title, n=MOST_LEVELS)
            )
        return replace(column, values=column.codes, missing=())
    return replace(column, values=column.numbers, missing=(), unread=None)


def _impute(sample: Sample, spec: ModelSpec, names: list[str], formulas: dict[str, str]) -> Imputed:
    """The chains see the rows in an order of their own, so that sorting the file changes nothing."""
    keys = [sample[name].values for name in sample.table.names if sample[name].kind is not Kind.TEXT]
    order = np.arange(len(sample))
    for key in keys:
        order = order[sort_order(np.nan_to_num(key[order]), stable=True)]
    problem = _Problem(sample.take(order), spec, names, formulas)
    chains = [_Chain(problem, np.random.default_rng([spec.seed, index])) for index in range(CHAINS)]
    most = min(MOST, max(FEWEST, MOST_ROWS_TIMES_IMPUTATIONS // len(sample)))

    def extend(count: int, spacing: int) -> None:
        list(in_parallel(partial(_Chain.run, count=math.ceil(count / CHAINS), spacing=spacing), chains, 0.9))

    extend(min(spec.imputations or FEWEST, FEWEST), SPACING)
    burn_in, spacing = BURN_IN, _spacing(_missing_share(chains))
    if spacing > SPACING:
        # The chains forget slowly, so what they have given so far only serves to settle them.
        burn_in = chains[0].sweeps
        for chain in chains:
            chain.kept, chain.fits = [], []
    extend(spec.imputations or FEWEST, spacing)
    # With a margin, since the share is itself estimated.
    while not spec.imputations and len(chains[0].kept) * CHAINS < (
        wanted := min(round(125 * _missing_share(chains)), most)
    ):
        extend(wanted, spacing)
    kept = [state for states in zip(*(chain.kept for chain in chains), strict=True) for state in states]
    return Imputed(
        {name: order[rows] for name, rows in problem.gaps.items()},
        {name: np.array([state[name] for state in kept[: spec.imputations]]) for name in problem.gaps},
        formulas,
        {name: np.array([chain.traces[name] for chain in chains]) for name in problem.gaps},
        burn_in,
        spacing,
    )


def _spacing(missing_share: float) -> int:
    """A chain's memory fades at each sweep by about the fraction of missing information."""
    if missing_share < SLOW_SHARE:
        return SPACING
    return math.ceil(min(LONGEST_SPACING, math.log(MEMORY_LEFT) / math.log(min(missing_share, 0.99))))


def _missing_share(chains: list["_Chain"]) -> float:
    """The highest, among the coefficients."""
    fits = [fit for chain in chains for fit in chain.fits]
    if len({len(estimates) for estimates, _ in fits}) > 1:
        return 1.0
    estimates, variances = map(np.array, zip(*fits, strict=True))
    between = estimates.var(axis=0, ddof=1)
    total = between + variances.mean(axis=0)
    return float(np.divide(between, total, out=np.zeros_like(total), where=total > 0).max())


class _Problem:
    """What the chains share. Their model is the analysis's own, with the auxiliary variables as further terms."""

    def __init__(self, sample: Sample, spec: ModelSpec, names: list[str], formulas: dict[str, str]) -> None:
        if sample.weights is not None:
            sample = replace(sample, weights=to_effective_size(sample.weights))
        self.sample, self.names, self.formulas = sample, names, formulas
        self.gaps = {name: np.flatnonzero(~sample[name].present) for name in names if not sample[name].present.all()}
        self.supports = [
            Support(np.unique(column.values[column.present]).astype(np.float64), column.kind is Kind.CATEGORICAL)
            for column in map(sample.__getitem__, names)
        ]
        self.groupings = [groups for _, groups in groupings(sample, spec)]
        self.shared = {name: found for name in self.gaps if (found := shared_by(sample[name], self.groupings))}
        spec = on_single_rows(spec).with_terms((*spec.terms, *spec.auxiliary))
        for name, variable in spec.variables.items():
            # The powers are searched for afterwards, so the imputations must allow any smooth curve.
            if variable.form == "fp" and not variable.powers:
                spec = with_variable(spec, name, form="spline")
        self.spec, outcome = spec, spec.family.outcome(sample, spec)
        self.outcomes = outcome, *outcome.rivals()
        start = self.completed(self.random_start(np.random.default_rng(spec.seed)))
        if undefined := [start[name].title for name in formulas if not start[name].present.all()]:
            raise Refusal(
                msg("“{name}” cannot be computed for some rows, even once its sources are imputed.", name=undefined[0])
            )
        self.basis = build_design(start, spec.terms, spec.variables).basis

    def random_start(self, random: np.random.Generator) -> list[Floats]:
        values = [self.sample[name].values.astype(np.float64) for name in self.names]
        for name, own in zip(self.names, values, strict=True):
            if name in self.gaps:
                own[self.gaps[name]] = random.choice(own[self.sample[name].present], len(self.gaps[name]))
            if shared := self.shared.get(name):
                known = shared.known.copy()
                known[shared.unknown] = random.choice(np.delete(known, shared.unknown), len(shared.unknown))
                own[:] = known[shared.groups.codes]
        return values

    def completed(self, values: Sequence[Floats]) -> Sample:
        filled = {name: own for name, own in zip(self.names, values, strict=True) if name in self.gaps}
        return replace(self.sample, table=with_values(self.sample.table, filled, self.formulas))


@dataclass(frozen=True, eq=False)
class _Drawn:
    """The outcome's model at parameters drawn around its fit. `predictors`, equations by rows, follow the values."""

    design: Design
    slopes: Floats
    predictors: Floats
    logliks: Callable[[NDArray[np.intp], Floats], Floats]

    def scores(self) -> Floats:
        """The slope of each row's log-likelihood in each predictor, which is its residual."""
        rows, step = np.arange(self.predictors.shape[1]), 1e-3 * (self.predictors.std() or 1)
        steps = step * np.eye(len(self.predictors))[:, :, None]
        ahead, behind = (self.logliks(rows, self.predictors[:, None] + side * steps) for side in (1, -1))
        return np.nan_to_num(ahead - behind, posinf=0, neginf=0) / (2 * step)


class _Chain:
    def __init__(self, problem: _Problem, random: np.random.Generator) -> None:
        self.problem, self.random = problem, random
        self.likeness = problem.groupings[0] if problem.groupings else None
        start = problem.random_start(random)
        self.covariates = Conditionals(problem.supports, start, random, problem.sample.weights, self.likeness)
        self.sweeps = 0
        self.kept: list[dict[str, Floats]] = []
        # The estimates and variances of each kept imputation.
        self.fits: list[tuple[Floats, Floats]] = []
        self.traces: dict[str, list[float]] = {name: [] for name in problem.gaps}
        # One for each of the problem's outcomes.
        self.models: list[FittedModel[Any]] = []

    def run(self, count: int, spacing: int) -> None:
        while len(self.kept) < count:
            for _ in range(spacing if self.sweeps else BURN_IN):
                self.sweeps += 1
                self._sweep(self._drawn(self.models or self._refit()))
                self._refit()
            values, fit = dict(zip(self.problem.names, self.covariates.values, strict=True)), self.models[0].fit
            self.kept.append({name: values[name][rows] for name, rows in self.problem.gaps.items()})
            self.fits.append((fit.coefficients, fit.covariance.diagonal()))

    def _refit(self) -> list[FittedModel[Any]]:
        problem, spec = self.problem, self.problem.spec
        design = build_design(
            problem.completed(self.covariates.values), spec.terms, spec.variables, basis=problem.basis
        )
        is_alike = bool(self.models) and np.array_equal(self.models[0].design.kept, design.kept)

        def fitted(index: int, outcome: Outcome) -> FittedModel[Any]:
            fit = spec.family.fit(design, outcome, spec, self.models[index].coefficients if is_alike else None)
            if not np.isfinite(fit.covariance).all():
                raise Refusal(msg("The model cannot be fitted while its missing values are imputed. Use fewer terms."))
            return with_own_errors(spec, design, outcome, fit)

        self.models = [fitted(*each) for each in enumerate(problem.outcomes)]
        return self.models

    def _noise(self, model: FittedModel[Any]) -> Floats:
        """With the covariance of the estimates: a sandwich, for groups or weights."""
        fit, sample = model.fit, model.design.sample
        if self.likeness or sample.is_sampled:
            units = min((groups.codes for groups in self.problem.groupings), key=np.max, default=np.arange(len(sample)))
            bread, scores = bread_and_scores(model)
            return bread @ ((self.random.standard_normal(units.max() + 1)[units] * sample.frequencies) @ scores)
        scale = np.sqrt(fit.covariance.diagonal())
        correlations = np.nan_to_num(fit.covariance / np.outer(*[np.where(scale > 0, scale, 1)] * 2))
        return scale * self.random.multivariate_normal(0 * scale, correlations, method="eigh", check_valid="ignore")

    def _drawn(self, models: list[FittedModel[Any]]) -> _Drawn:
        design, family, equations = models[0].design, models[0].family, models[0].fit.equations
        assert isinstance(family, RowLikelihood)
        drawn = [model.fit.coefficients + self._noise(model) for model in models]
        each = [family.row_likelihood(model, own, self.random) for model, own in zip(models, drawn, strict=True)]
        slopes = np.vstack([own[: equations * len(design.gram)].reshape(equations, -1) for own in drawn])

        def logliks(rows: NDArray[np.intp], predictors: Floats) -> Floats:
            return np.add.reduce([of(rows, own) for of, own in zip(each, np.split(predictors, len(each)), strict=True)])

        return _Drawn(design, slopes, slopes @ design.matrix.T, logliks)

    def _sweep(self, drawn: _Drawn) -> None:
        for name, rows in self.problem.gaps.items():
            checkpoint()
            if name in self.problem.shared:
                self._draw_groups(drawn, name, self.problem.shared[name])
            else:
                for turn in self.likeness.turns(rows, TURNS, self.random) if self.likeness else (rows,):
                    self._draw_rows(drawn, name, turn)
            self.traces[name].append(float(self.covariates.values[self.problem.names.index(name)][rows].mean()))

    def _draw_rows(self, drawn: _Drawn, name: str, rows: NDArray[np.intp]) -> None:
        """In a group, the likelihood is that of the row given the others. For a measured outcome, this one is exact."""
        candidates, log_weights = self.covariates.propose(self.problem.names.index(name), rows)
        moved = self._moved(drawn, name, rows, candidates)
        logliks = drawn.logliks(rows, moved)
        if self.likeness:
            expected, left = self.likeness.given_others(drawn.scores())
            logliks = (logliks - (moved * expected[:, None, rows]).sum(axis=0)) / left[rows]
        self._keep(drawn, name, rows, candidates, moved, choose(log_weights + logliks, self.random))

    def _draw_groups(self, drawn: _Drawn, name: str, shared: Shared) -> None:
        """Like rows tell less of their common level than independent ones, and more of their differences."""
        if not len(unknown := shared.unknown):
            return
        rows = np.flatnonzero(np.isnan(shared.known[shared.groups.codes]))
        groups = Likeness(unknown.searchsorted(shared.groups.codes[rows]))
        between = self.covariates.between(self.problem.names.index(name), shared.groups)
        candidates, log_weights = between.propose(0, unknown)
        candidates, before = candidates[:, groups.codes], drawn.predictors[:, None, rows]
        moved, rho = self._moved(drawn, name, rows, candidates), shared.groups.correlation(drawn.scores())
        levelled = before + (groups.totals(moved - before) / groups.sizes)[..., groups.codes]
        whole, of_level = (groups.totals(drawn.logliks(rows, each)) for each in (moved, levelled))
        logliks = (whole - of_level) / (1 - rho) + of_level / (1 + (groups.sizes - 1) * rho)
        self._keep(drawn, name, rows, candidates, moved, choose(log_weights + logliks, self.random)[groups.codes])

    def _moved(self, drawn: _Drawn, name: str, rows: NDArray[np.intp], candidates: Floats) -> Floats:
        """The predictors under each candidate: equations by candidates by rows."""
        tried = np.vstack([self.covariates.values[self.problem.names.index(name)][rows], candidates])
        parts = self._parts(drawn.design, drawn.slopes, name, rows, tried)
        return drawn.predictors[:, None, rows] + parts[:, 1:] - parts[:, :1]

    def _keep(
        self, drawn: _Drawn, name: str, rows: NDArray[np.intp], values: Floats, moved: Floats, chosen: NDArray[np.intp]
    ) -> None:
        each = np.arange(len(rows))
        drawn.predictors[:, rows] = moved[:, chosen, each]
        self.covariates.set(self.problem.names.index(name), rows, values[chosen, each])

    def _parts(self, design: Design, slopes: Floats, name: str, rows: NDArray[np.intp], tried: Floats) -> Floats:
        """Equations by values tried by rows: what the terms that depend on this variable add to the predictors."""
        problem, moving = self.problem, {name}
        for derived, formula in problem.formulas.items():
            moving |= {derived} if moving & set(names_in_formula(formula)) else set()
        terms = [term for term in design.terms if moving & set(term)]
        needed = problem.names if problem.formulas else {other for term in terms for other in term}
        values = {
            other: np.tile(self.covariates.values[problem.names.index(other)][rows], len(tried)) for other in needed
        }
        values[name] = tried.ravel()
        if problem.formulas:
            table = with_values(problem.sample.table.take(np.tile(rows, len(tried))), values, problem.formulas)
            values |= {other: np.where(table[other].present, table[other].values, np.nan) for other in problem.formulas}
        parts = design.contributions(terms, values, slopes, tried.size)
        return np.where(np.isnan(sum(values.values())), np.nan, parts).reshape(len(slopes), *tried.shape)
