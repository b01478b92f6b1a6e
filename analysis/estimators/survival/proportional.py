"""Whether hazard ratios hold over time: the score test of Grambsch and Therneau (1994), as in R's survival 3."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.estimators.algebra import EXACTLY_COLLINEAR, Floats, independent_columns, inverse
from analysis.estimators.fit import Test
from analysis.estimators.survival.cox import CoxFit
from analysis.estimators.survival.risk_sets import Codes, RiskSets


def time_scale(sets: RiskSets) -> Floats:
    """For each slot, the share who have had the event before it: a scale that outlying times do not dominate."""
    pooled = sets if len(sets.starts) == 1 else RiskSets(replace(sets.spells, strata=None))
    return 1 - pooled.survival_before(sets.times)


def drift_tests(fit: CoxFit, groups: Sequence[NDArray[np.intp]], clusters: Codes | None = None) -> list[Test]:
    """For each group of columns, that its coefficients do not change with time."""
    point, partial, sets = fit.point, fit.partial, fit.partial.sets
    scale, bread = time_scale(sets), fit.bread[np.ix_(fit.kept, fit.kept)]
    once, twice = point.information(scale), point.information(scale**2)
    # The second term is zero but under a penalty.
    score = (partial.observed * scale[sets.last]) @ partial.x - point.means @ (scale * sets.events)
    score -= once @ bread @ (point.residuals @ partial.x)
    variance = twice - once @ bread @ once
    if clusters is not None:
        rows = (point.scaled_scores(scale) - point.scores @ bread @ once) * sets.spells.counts[:, None]
        totals = np.array([np.bincount(clusters, column) for column in rows.T])
        variance = totals @ totals.T
    varies = variance.diagonal() > 1e3 * EXACTLY_COLLINEAR * twice.diagonal()
    places, tests = np.cumsum(fit.kept) - 1, []
    for columns in groups:
        own = places[columns[fit.kept[columns]]]
        own = own[varies[own]]
        own = own[independent_columns(variance[np.ix_(own, own)])[0]]
        chi2 = score[own] @ inverse(variance[np.ix_(own, own)]) @ score[own] if len(own) else np.nan
        tests.append(Test(float(chi2), len(own)))
    return tests
