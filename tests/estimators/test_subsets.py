import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import chi2

from analysis.estimators.links import LOGIT
from analysis.estimators.subsets import Subsets

COLUMNS = {"a": np.array([1]), "b": np.array([2, 3]), "c": np.array([4]), "twice_a": np.array([5])}


@pytest.mark.parametrize("binary", [False, True])
def test_comparisons_match_statsmodels_refits(binary):
    rng = np.random.default_rng(4)
    x = np.column_stack([np.ones(200), rng.normal(size=(200, 4)) * [1, 1e4, 1e-3, 1]])
    x = np.column_stack([x, 2 * x[:, 1]])
    y = x[:, 1] + 0.2 * x[:, 4] + rng.normal(size=200)
    y = (y > 0) * 1.0 if binary else y + 1e6
    fits = Subsets(x, y, None, COLUMNS, LOGIT if binary else None)
    full, reduced = (
        sm.Logit(y, x[:, columns]).fit(disp=0) if binary else sm.OLS(y, x[:, columns]).fit()
        for columns in ([0, 1, 2, 3, 4], [0, 1, 4])
    )
    p = chi2.sf(2 * (full.llf - reduced.llf), 2) if binary else full.compare_f_test(reduced)[1]
    assert fits.compare(("a", "c"), ("a", "b", "c")) == pytest.approx((p, full.aic - reduced.aic), rel=1e-6)
    assert fits.estimates(("a", "c"), "a", np.eye(1)) == pytest.approx([reduced.params[1]])
    assert np.isnan(fits.compare(("a",), ("a", "twice_a"))[0])
