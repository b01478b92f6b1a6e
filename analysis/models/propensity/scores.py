"""From one complete data set to its scores, and to the weights that match or weight its patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Term, Value
from analysis.core.pieces import distinct
from analysis.core.text import msg
from analysis.data.levels import reference_index
from analysis.data.table import Column, Kind
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import fit_binary
from analysis.estimators.matching import Rows, drawing_order, matched_sets
from analysis.estimators.weighting import Mask, Matched, Weighted

Method = Literal["matching", "ate", "att", "overlap"]
# The usual caliper, and those to which it may be narrowed.
CALIPERS = 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001
# The bias that a gap in the scores may leave, in standard errors, roughly: that gap times the root of the sets.
MOST_BIAS = 0.3
FEWEST_IN_A_GROUP = 5
# Patients who are alike must tie, whatever the rounding of their sums.
DECIMALS = 9


@dataclass(frozen=True)
class Scheme:
    exposure: str
    confounders: tuple[Term, ...]
    method: Method
    treated: Value | None = None
    ratio: int = 1
    # In standard deviations of the logit of the score. None to have it chosen.
    caliper: float | None = None
    exact: tuple[str, ...] = ()
    seed: int = 1


@dataclass(frozen=True, eq=False)
class Scored:
    # NaN where the confounders decide the treatment, so that nobody in the other group is comparable.
    logits: Floats
    weighing: Matched | Weighted
    caliper: float = np.nan

    def gap(self, treated: Mask) -> float:
        """The standardised difference that remains in the logit itself."""
        weights, logits = self.weighing.weights, self.logits
        first, second = (np.average(np.nan_to_num(logits), weights=weights * rows) for rows in (treated, ~treated))
        return float((first - second) / np.sqrt((np.nanvar(logits[treated]) + np.nanvar(logits[~treated])) / 2))


def default_treated(column: Column) -> int | None:
    return 1 - reference_index(column) if len(column.levels) == 2 else None


def read_treatment(sample: Sample, scheme: Scheme) -> tuple[Column, int]:
    """The variable with its two levels, and the position of the treated one."""
    factor = sample.factor(scheme.exposure)
    if (usual := default_treated(factor)) is None:
        message = msg(
            "Propensity scores compare two treatments, and the number of values of “{name}” is {n}. Recode it, or "
            "analyse the subgroup that had one of two treatments.",
            name=factor.title,
            n=len(factor.levels),
        )
        raise Refusal(message)
    return factor, usual if scheme.treated is None else factor.level_index(scheme.treated)


def scored(design: Design, treated: Mask, scheme: Scheme) -> Scored:
    fit = fit_binary(design.matrix, treated.astype(np.float64))
    if not fit.converged:
        raise Refusal(msg("The model of the score did not converge. Use fewer confounders, or merge rare categories."))
    logits = design.matrix @ fit.coefficients
    if fit.separated is not None:
        logits[fit.separated] = np.nan
    _require_both(treated, ~np.isnan(logits))
    if scheme.method != "matching":
        return Scored(logits, Weighted.of(scheme.method, LOGIT.risk(logits), treated, design.matrix, fit.covariance))
    return _matched(design.sample, logits, treated, scheme)


def _require_both(treated: Mask, kept: Mask) -> None:
    if min((kept & treated).sum(), (kept & ~treated).sum()) < FEWEST_IN_A_GROUP:
        message = msg(
            "Fewer than five patients of one group have a counterpart in the other, so the treatments cannot be "
            "compared. Check that no confounder is a consequence of the treatment, or use fewer."
        )
        raise Refusal(message)


def _matched(sample: Sample, logits: Floats, treated: Mask, scheme: Scheme) -> Scored:
    """Where controls are scarce, the matches all err on one side. That bias does not shrink as the study grows."""
    match = _matcher(sample, np.round(logits, DECIMALS), treated, scheme)
    caliper = CALIPERS[0] if scheme.caliper is None else scheme.caliper
    sets = match(caliper)
    _require_both(treated, sets >= 0)
    while True:
        found = Scored(logits, Matched.of(sets, treated), caliper)
        if scheme.caliper is not None or caliper == CALIPERS[-1]:
            return found
        if not (bias := abs(found.gap(treated)) * np.sqrt(sets.max() + 1)) > MOST_BIAS:
            return found
        caliper = next((width for width in CALIPERS if width * bias <= caliper * MOST_BIAS), CALIPERS[-1])
        if (sets := match(caliper)).max() + 1 < FEWEST_IN_A_GROUP:
            return found


def _matcher(sample: Sample, logits: Floats, treated: Mask, scheme: Scheme) -> Callable[[float], Rows]:
    """From a caliper to the sets."""
    keys = [
        sample.factor(column.name).codes if column.kind is Kind.TEXT else column.values
        for column in sample.table.columns
    ]
    order = drawing_order(logits, keys, scheme.seed)
    order, spread = order[~np.isnan(logits[order])], float(np.nanstd(logits, ddof=1))
    strata = None
    for name in scheme.exact:
        codes = sample.factor(name).codes.astype(np.intp)
        strata = codes if strata is None else distinct(strata * (codes.max() + 1) + codes)[1]
    return lambda caliper: matched_sets(logits, treated, order, scheme.ratio, caliper * spread, strata)
