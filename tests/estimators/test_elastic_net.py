import numpy as np
import pytest
from scipy.special import expit

from analysis.data.examples import EXAMPLES
from analysis.estimators.elastic_net import curvature
from analysis.estimators.elastic_net.folds import assign_folds
from analysis.estimators.elastic_net.path import fit_path

# cv.glmnet(x, y, family, alpha, penalty.factor = c(1,1,0,1,1,1,1), foldid = 0:188 %% 10 + 1, lambda = <glmnet's own>,
# thresh = 1e-16): the count of penalties, the first, lambda.min, lambda.1se, cvm and cvsd there; then the coefficients.
GLMNET = {
    ("bwt", 0.5): (
        (62, 338.360494, 57.7700685, 146.46818, 469354.075, 18345.7502),
        (2745.5837, 0, 3.00881961, -248.366799, -19.2269365, -428.029006, -430.101045, 0),
    ),
    ("low", 1): (
        (46, 0.0658585622, 0.0135438944, 0.0498195871, 1.17983389, 0.0414498251),
        (0.625258478, -0.0260646849, -0.0105454631, 0.579671167, 0.44433845, 1.40344551, 0.56972378, 0),
    ),
}


@pytest.mark.parametrize(("outcome", "mix"), GLMNET)
def test_path_and_cross_validation_match_glmnet(outcome, mix):
    table, names = EXAMPLES["lbw"].read(), ["age", "lwt", "smoke", "ptl", "ht", "ui", "ftv"]
    x, penalised = np.column_stack([table[name].numbers for name in names]), np.array(names) != "smoke"
    path = fit_path(
        x, table[outcome].numbers, np.arange(189) % 10, binary=outcome == "low", mix=mix, penalised=penalised
    )
    best = path.minimum
    found = len(path.penalties), *path.penalties[[0, best, path.one_se]], path.error[best], path.error_se[best]
    assert found == pytest.approx(GLMNET[outcome, mix][0], rel=1e-4)
    assert path.at(path.penalties[best]).coefficients == pytest.approx(GLMNET[outcome, mix][1], rel=1e-5)


@pytest.mark.parametrize("as_if_large", [False, True])
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns", "mix"), [(300, 12, 1), (40, 36, 1), (30, 120, 1), (30, 120, 0.02), (60, 8, 0)]
)
def test_the_solution_meets_the_optimality_conditions_on_awkward_columns(
    rows, columns, mix, binary, as_if_large, monkeypatch
):
    if as_if_large:
        monkeypatch.setattr(curvature, "FEWEST_UPDATED", 3)
        monkeypatch.setattr(curvature, "FEWEST_PRODUCTS_SHARED", 0)
    rng = np.random.default_rng(rows + columns)
    x = rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(rows, 1))
    signal = 2 * x[:, 0] - 2 * x[:, 1] + rng.normal(size=rows)
    x[:, 2], x[:, 3], x[:, 4], x[:, 5] = 12 * x[:, 0], 7, np.arange(rows) == 0, 1e6 + 1e-2 * x[:, 5]
    y = (signal > 0) * 1.0 if binary else 50 + 9 * signal
    path = fit_path(
        x, y, assign_folds(x, y, 5, 1, stratified=binary), binary=binary, mix=mix, penalised=np.ones(columns, bool)
    )
    assert np.isfinite(path.error).all()
    for penalty in (path.penalties[-1], 0.97 * path.penalties[15]):
        solution = path.at(penalty)
        fitted = solution.coefficients[0] + x @ solution.coefficients[1:]
        residuals, b = y - (expit(fitted) if binary else fitted), solution.standardised
        pull = residuals @ (x - x.mean(0)) / np.maximum(x.std(0), 1e-9) / rows / penalty
        pull -= (1 - mix) * b / (1 if binary else y.std())
        assert solution.converged
        assert abs(residuals.mean()) < 1e-6
        assert pull[b != 0] == pytest.approx(mix * np.sign(b[b != 0]), abs=1e-4)
        assert (np.abs(pull[b == 0]) <= mix + 1e-4).all()


def test_folds_share_the_events_evenly():
    events = np.arange(103) < 12
    fold = assign_folds(np.ones((103, 1)), events, 10, 3, stratified=True)
    assert set(np.bincount(fold)) == {10, 11}
    assert set(np.bincount(fold[events])) == {1, 2}


@pytest.mark.parametrize(("binary", "mix"), [(True, 0.5), (True, 1), (False, 1), (False, 0)])
def test_with_more_columns_than_rows_the_cross_validated_error_is_that_of_exact_fits(binary, mix):
    rng = np.random.default_rng(8)
    x = rng.normal(size=(45, 90)) + rng.normal(size=(45, 1))
    signal = 2 * x[:, 0] - 2 * x[:, 1] + rng.normal(size=45)
    y, fold, penalised = (signal > 0) * 1.0 if binary else signal, np.arange(45) % 3, np.arange(90) != 5
    path = fit_path(x, y, fold, binary=binary, mix=mix, penalised=penalised)
    alone = [
        fit_path(x[fold != k], y[fold != k], np.arange(30) % 2, binary=binary, mix=mix, penalised=penalised)
        for k in range(3)
    ]
    for at in (10, path.minimum, -1):
        fits = np.array([each.at(path.penalties[at]).coefficients for each in alone])[fold]
        fitted = fits[:, 0] + np.vecdot(fits[:, 1:], x)
        losses = -2 * np.log(expit(fitted * (2 * y - 1)).clip(1e-5, 1 - 1e-5)) if binary else (fitted - y) ** 2
        assert path.error[at] == pytest.approx(losses.mean(), rel=2e-3)
        exact = path.at(path.penalties[at]).standardised
        assert path.standardised[at] == pytest.approx(exact, abs=0.01 * np.abs(exact).max())


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_path_that_stops_early_makes_the_choices_of_the_whole_path(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(80, 160))
    y = (x[:, :3].sum(axis=1) + rng.logistic(size=80) > 0) * 1.0

    def fitted():
        return fit_path(x, y, np.arange(80) % 10, binary=True, mix=1, penalised=np.ones(160, bool))

    short = fitted()
    monkeypatch.setattr("analysis.estimators.elastic_net.path.RISING", 100)
    whole = fitted()
    assert len(short.penalties) < len(whole.penalties) == 100
    assert (short.minimum, short.one_se) == (whole.minimum, whole.one_se)
    assert short.at(whole.penalties[-1]).coefficients == pytest.approx(whole.at(whole.penalties[-1]).coefficients)
