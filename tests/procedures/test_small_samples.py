"""The defaults that keep their level in small and unbalanced studies."""

from itertools import combinations, product

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize, stats
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from analysis.blocks.validation.external import take_external
from analysis.core.options import changed, from_json
from analysis.core.text import render
from analysis.data.project import Project
from analysis.data.table import make_table
from analysis.estimators.proportions import effective_trials, newcombe, newcombe_p, shares_test
from analysis.estimators.roc import roc_curve
from analysis.estimators.survival.log_rank import excess, shuffled_p
from analysis.estimators.survival.risk_sets import Spells
from analysis.procedures.registry import load
from tests.benchmarks.against_r.studies import random_analysis
from tests.running import cells, notice, row_named, run

BY_WARD = [{"group": "ward"}]


def wards(seed=0, count=8, size=6):
    random, ward = np.random.default_rng(seed), np.repeat(np.arange(count), size)
    y = random.normal(size=count)[ward] + random.normal(size=len(ward)) + ward % 2
    return {"ward": ward, "treated": ward % 2, "visit": np.arange(len(ward)) % size % 2, "y": y}


def test_mixed_models_of_a_balanced_design_are_compared_as_by_the_analysis_of_variance():
    columns = wards()
    table, model = make_table(**columns), {"model": "mixed", "outcome": "y", "random": BY_WARD}
    means = columns["y"].reshape(8, 6).mean(axis=1)
    between = stats.f_oneway(means[::2], means[1::2])
    (row,) = run("comparison", table, **model, terms=["treated"])["nested"].rows
    assert cells(row, "statistic", "denominator_df", "p") == approx([between.statistic, 6, between.pvalue], rel=1e-5)
    assert row["chi2_p"] == approx(stats.chi2.sf(8 * np.log1p(between.statistic / 6), 1), rel=1e-5)
    screened = run("selection", table, **model, candidates=["treated", "visit"]).steps[0].decisions
    within = sm.OLS(columns["y"], np.column_stack([columns["visit"], np.eye(8)[columns["ward"]]])).fit()
    assert [decision.p for decision in screened] == approx([between.pvalue, within.pvalues[0]], rel=1e-5)


@pytest.mark.parametrize("model", ["mixed_logistic", "mixed_count"])
def test_other_mixed_models_are_compared_on_their_groups_too(model):
    columns = wards(size=20)
    y = columns.pop("y")
    table = make_table(**columns, y=1 * (y > 0.5) if model == "mixed_logistic" else np.round(np.exp(y)))
    (row,) = run("comparison", table, model=model, outcome="y", random=BY_WARD, terms=["treated"])["nested"].rows
    assert row["denominator_df"] == 6 and row["p"] > row["chi2_p"]


def test_a_covariate_of_repeated_visits_has_raos_exact_test():
    """Rao's (1965) growth-curve model: the mean of the visits, adjusted for their differences."""
    random, x = np.random.default_rng(1), np.arange(12.0) % 5
    y = random.multivariate_normal([0, 1, 2], np.diag([1, 2, 4]) + 1, 12) + 0.5 * x[:, None]
    long = {"y": y.ravel(), "x": x.repeat(3), "who": np.arange(36) // 3, "when": np.arange(36) % 3}
    keys = {"model": "repeated", "outcome": "y", "subject": "who", "visit": "when", "first_is_baseline": False}
    result = run("comparison", make_table(**long), **keys, terms=["x"], variables={"x": {"type": "continuous"}})
    exact = sm.OLS(y.mean(axis=1), np.column_stack([x, np.ones(12), np.diff(y)])).fit()
    assert result["nested"].rows[0]["p"] == approx(exact.pvalues[0], rel=1e-4)


def test_weighted_intervals_add_the_gap_to_the_augmented_estimate():
    random = np.random.default_rng(3)
    x = sm.add_constant(random.normal(size=300))
    treated, y = random.random(300) < expit(1.6 * x[:, 1] - 1.5), x[:, 1] + random.normal(size=300)
    table = make_table(x=x[:, 1], treated=treated * 1, y=y)
    result = run("propensity", table, exposure="treated", confounders=["x"], outcome="y", method="ate")
    score = sm.Logit(treated * 1, x).fit(disp=False)
    p, augmented, own = score.predict(), 0, np.zeros(300)
    for sign, group in ((1, treated), (-1, ~treated)):
        shares = group / np.where(treated, p, 1 - p)
        shares, predicted = shares / shares.sum(), sm.OLS(y[group], x[group]).fit().predict(x)
        augmented += sign * (predicted.mean() + shares @ (y - predicted))
        own += sign * shares * (y - shares @ y) / (1 - shares)
    influences = own + (treated - p) * (x @ score.cov_params() @ (own * (p - treated) @ x))
    row = row_named(result["effects"], "Difference")
    error = np.hypot(np.linalg.norm(influences), row["estimate"] - augmented)
    assert row["high"] - row["estimate"] == approx(stats.t.ppf(0.975, row["df"]) * error, rel=1e-5)
    assert row["p"] == approx(2 * stats.t.sf(abs(row["estimate"]) / error, row["df"]), rel=1e-5)


@pytest.mark.parametrize(("spread", "errors"), [(1.3, "HC3"), (0.8, "nonrobust")])
def test_a_small_group_that_varies_more_gets_robust_errors_before_any_test_sees_it(spread, errors):
    small, y = (
        np.arange(24) < 6,
        np.append(spread * stats.norm.ppf(np.arange(1, 12, 2) / 12), np.linspace(-1.6, 1.6, 18)),
    )
    table, expected = make_table(y=y, small=small * 1), sm.OLS(y, sm.add_constant(small * 1.0)).fit(cov_type=errors)
    assert sm.stats.het_breuschpagan(expected.resid, expected.model.exog)[1] > 0.2
    assert run("linear", table, outcome="y", terms=["small"])["coefficients"].rows[1]["se"] == approx(expected.bse[1])
    forbidden = run("linear", table, outcome="y", terms=["small"], robust=False)["coefficients"].rows[1]["se"]
    assert forbidden == approx(expected.model.fit().bse[1])


def test_restricted_means_that_are_proportions_have_their_intervals():
    """Each patient dies at once, or outlives the horizon."""
    group, died = np.repeat(range(3), [10, 40, 30]), np.isin(range(80), [*range(10, 22), 50, 51])
    table = make_table(time=np.where(died, 1e-7, 3), died=died * 1, group=group)
    result = run("survival", table, time="time", outcome="died", group="group", horizon=2, compare="restricted_mean")
    rows = result["restricted_mean"].rows
    assert cells(rows[0], "low", "high") == approx(2 * np.array(proportion_confint(10, 10, method="wilson")))
    # A variance from the data costs each group about one patient.
    expected = confint_proportions_2indep(28, 40, 10, 10, method="newcomb")
    assert cells(rows[3], "low", "high") == approx(2 * np.array(expected), abs=0.005)
    pearson = stats.chi2_contingency([[0, 12, 2], [10, 28, 28]]).pvalue
    assert f"{pearson:.2f}" in render(result["conclusion"].lines[-1], "en")


def test_effective_trials_give_the_normal_interval_in_a_large_study():
    shares, errors = np.array([0.31, 0.3]), np.array([0.004, 0.003])
    trials, normal = effective_trials(shares, errors, np.full(2, 5000)), 2 * stats.norm.sf(2)
    assert newcombe(shares, trials).high == approx(0.01 + 1.96 * 0.005, abs=1e-4)
    assert (newcombe_p(shares, trials), shares_test(shares, trials).p) == approx((normal, normal), abs=0.002)
    small = (0.9, 0.4), (8, 30)
    assert newcombe(*small, stats.norm.isf(newcombe_p(*small) / 2)).low == approx(0, abs=1e-9)


TIME = np.array([1, 2, 2, 2, 3, 4, 5, 5, 6, 7, 8, 9.0])
EVENT = np.array([1, 1, 1, 0, 1, 0, 1, 1, 0, 1, 1, 0], bool)


def subdistribution_chi2(spells, group):
    """By loops: one who had a competing event stays at risk, weighted by the chance of still being followed."""

    def followed(time):
        censored = np.unique(TIME[~spells.ended & (time > TIME)])
        return np.prod([1 - (~spells.ended & (at == TIME)).sum() / (at <= TIME).sum() for at in censored])

    score = variance = 0
    for at in np.unique(TIME[EVENT]):
        weights = np.where(at <= TIME, 1, spells.competing * followed(at) / np.array([*map(followed, TIME)]))
        now, everyone = EVENT & (at == TIME), weights.sum()
        share = weights @ group / everyone
        score += now @ (group - share)
        variance += now.sum() * share * (1 - share) * (everyone - now.sum()) / (everyone - 1)
    return score**2 / variance


@pytest.mark.parametrize(
    "roles",
    [{"strata": np.arange(12) % 2}, {"entry": np.arange(12) % 4 * TIME / 4}, {"competing": np.arange(12) % 5 == 3}],
)
def test_shuffles_agree_with_trying_every_group(roles):
    spells = Spells(TIME, EVENT, **roles)
    chosen = combinations(range(12), 2)
    if "strata" in roles:
        chosen = ((*two, one) for two, one in product(combinations(range(0, 12, 2), 2), range(1, 12, 2)))
    groups = [np.isin(range(12), some) for some in chosen]
    if "competing" in roles:
        every = np.array([subdistribution_chi2(spells, group * 1) for group in groups])
    else:
        every = np.array([excess(spells, group * 1).test().statistic for group in groups])
    for at in 1, 30, 50:
        assert shuffled_p(spells, groups[at]) == approx(np.mean(every >= every[at] - 1e-9), abs=0.01)


def test_ar1_residuals_have_profile_limits():
    random, lags = np.random.default_rng(4), np.abs(np.subtract.outer(range(6), range(6)))
    y = random.multivariate_normal(np.zeros(6), 1 + 0.5**lags, 20)
    table = make_table(y=y.ravel(), ward=np.arange(120) // 6, time=np.arange(120) % 6)
    spread = run("mixed", table, outcome="y", random=BY_WARD, residuals="ar1", time="time", method="ml")[
        "random_effects"
    ]

    def deviance(mean, tau, sigma, rho):
        covariance = tau**2 + sigma**2 * np.clip(rho, -0.99, 0.99) ** lags
        return -2 * stats.multivariate_normal(np.full(6, mean), covariance).logpdf(y).sum()

    def least(function, start):
        return optimize.minimize(lambda at: function(*at), start, method="Powell").fun

    best, sigma, rho = least(deviance, [0, 1, 1, 0.5]), *spread.rows[-2:]
    for side in ("low", "high"):
        rises = (
            least(lambda m, t, r, held=sigma[side]: deviance(m, t, held, r), [0, 1, 0.5]) - best,
            least(lambda m, t, s, held=rho[side]: deviance(m, t, s, held), [0, 1, 1]) - best,
        )
        assert rises == approx((3.84, 3.84), abs=0.1)


def test_without_censoring_the_auc_at_a_horizon_has_the_interval_of_a_marker():
    random = np.random.default_rng(5)
    x = random.normal(size=200)
    time, keys = random.exponential(np.exp(-x)), {"time": "time", "outcome": "died", "terms": ["x"], "horizon": 1}

    def limits(rows, **more):
        table = make_table(x=x[rows], time=time[rows], died=np.ones(len(rows)), ward=rows, two=np.full(len(rows), 2))
        return cells(run("cox", table, **keys, **more)["at_horizon"].rows[0], "value", "low", "high")

    roc, once = roc_curve(x, 1.0 * (time <= 1), 1.0 * (time > 1)), np.arange(200)
    assert limits(once) == approx([roc.area, *roc.area_interval()], abs=0.001)
    assert limits(once.repeat(3), errors="cluster", cluster="ward") == approx(limits(once), abs=0.001)
    assert limits(once, weights="two") == approx(limits(once.repeat(2)))


@pytest.mark.parametrize(("model", "p"), [("cox", 0.1616704), ("ordinal", 0.1084094), ("multinomial", 0.1084094)])
def test_an_empty_cell_among_subgroups_gets_the_score_test(model, p):
    """R's coxph, started at the additive fit; with two categories, anova(glm, test = "Rao")."""
    y = np.concatenate([np.arange(20) < count for count in (6, 6, 3, 0)]).astype(int)
    table = make_table(y=y, x=np.arange(80) // 20 % 2, site=np.arange(80) // 40, time=1 + np.arange(80) * 7 % 80)
    keys = {"time": "time"} if model == "cox" else {}
    result = run(model, table, outcome="y", terms=["x"], exposure="x", subgroups=["site"], **keys)
    assert result["subgroups"].rows[0]["interaction_p"] == approx(p, rel=1e-4)


def test_shuffles_of_three_groups_agree_with_trying_them_all():
    spells, rows = Spells(TIME[:9], EVENT[:9]), np.arange(9)
    groups = [np.isin(rows, two) + 2 * (rows == one) for two in combinations(rows, 2) for one in rows if one not in two]
    every = np.array([excess(spells, group).test().statistic for group in groups])
    for at in 1, 100, 200:
        assert shuffled_p(spells, groups[at]) == approx(np.mean(every >= every[at] - 1e-9), abs=0.02)


def test_overdispersed_rows_of_counted_events_get_quasi_binomial_errors():
    events, treated = np.array([4, 21, 9, 30, 12, 6, 25, 16]), np.arange(8) % 2
    table, keys = make_table(y=events, n=np.full(8, 50), treated=treated), {"outcome": "y", "trials": "n"}
    model = sm.GLM(events / 50, sm.add_constant(treated), sm.families.Binomial(), var_weights=np.full(8, 50))
    for errors, expected in ((None, model.fit(scale="X2", use_t=True)), ("model", model.fit())):
        row = run("logistic", table, **keys, terms=["treated"], errors=errors)["coefficients"].rows[1]
        assert cells(row, "se", "p") == approx([expected.bse[1], expected.pvalues[1]], rel=1e-5)
    assert (
        notice(run("logistic", table, **keys, terms=["treated"]), "overdispersion").actions[0].options.errors == "model"
    )


def test_too_many_zeros_bring_robust_errors():
    random, treated = np.random.default_rng(6), np.arange(200) % 2
    y = random.poisson(6, 200) * (random.random(200) > 0.4)
    result = run("count", make_table(y=y, treated=treated), outcome="y", terms=["treated"])
    expected = sm.Poisson(y, sm.add_constant(treated)).fit(disp=False, cov_type="HC0").bse[1]
    assert result["coefficients"].rows[1]["se"] == approx(expected, rel=0.005)
    assert notice(result, "excess_zeros").level == "info"


def test_many_groups_that_alternate_between_arms_are_fitted():
    columns = wards(count=3000, size=2)
    means = columns["y"].reshape(-1, 2).mean(axis=1)
    row = run("mixed", make_table(**columns), outcome="y", terms=["treated"], random=BY_WARD)["coefficients"].rows[1]
    assert row["estimate"] == approx(means[1::2].mean() - means[::2].mean())


def patients(seed, copies=1):
    random = np.random.default_rng(seed)
    x = random.normal(size=300)
    time = random.exponential(np.exp(-x))
    columns = {"who": np.arange(300), "x": x, "y": 1 * (time < 1), "time": np.minimum(time, 1)}
    return make_table(**{name: values.repeat(copies) for name, values in columns.items()})


@pytest.mark.parametrize(("key", "keys"), [("logistic", {}), ("cox", {"time": "time"})])
def test_copies_of_the_patients_tested_do_not_narrow_a_validation(key, keys):
    procedure, own = load(key), patients(0)
    options = from_json(procedure.options, {"outcome": "y", "terms": ["x"], "id": "who", **keys})

    def limits(copies):
        external = take_external("other.csv", patients(1, copies), Project(own), options)
        rows = procedure.run(own, changed(options, external=external))["external"].rows
        return [limit for row in rows if "low" in row for limit in cells(row, "low", "high")]

    assert len(limits(1)) == (6 if key == "logistic" else 2)
    assert limits(4) == approx(limits(1), abs=0.03) and limits(4)[:2] == approx(limits(1)[:2], abs=0.002)


def test_a_split_of_clusters_has_the_intervals_of_clusters():
    keys = {"outcome": "y", "terms": ["x"], "test_share": 0.5, "errors": "cluster", "cluster": "who"}
    once, copied = (run("logistic", patients(0, copies), **keys)["split_sample"].rows for copies in (1, 4))
    for row, other in zip(once, copied, strict=True):
        assert (row.get("low"), row.get("high")) == approx((other.get("low"), other.get("high")), abs=0.002)
    assert once[0]["low"] < once[0]["estimate"] < once[0]["high"]


def test_a_models_risk_difference_on_few_events_has_newcombes_interval():
    table = make_table(y=1 * np.isin(range(200), [0, 1, 2, *range(20, 34)]), treated=1 * (np.arange(200) < 20))
    contrasts = [{"compare": {"treated": 1}, "with": {"treated": 0}}]
    result = run("logistic", table, outcome="y", terms=["treated"], contrasts=contrasts)
    row = row_named(result["contrast_1"], "Risk diff")
    assert cells(row, "low", "high") == approx(confint_proportions_2indep(3, 20, 14, 180, method="newcomb"), rel=1e-5)


@pytest.mark.parametrize(("events", "is_scaled"), [([4, 21, 9, 30, 22, 6, 25, 16], True), ([9, 30, 11, 28] * 2, False)])
def test_the_largest_model_decides_on_overdispersion_for_all(events, is_scaled):
    table = make_table(y=events, n=np.full(8, 50), treated=np.arange(8) % 2)
    keys = {"model": "logistic", "outcome": "y", "trials": "n"}
    compared = run("comparison", table, **keys, terms=["treated"])
    (row,), (decision,) = (
        compared["nested"].rows,
        run("selection", table, **keys, candidates=["treated"]).steps[0].decisions,
    )
    assert ("denominator_df" in row) == is_scaled and decision.p == approx(row["p"], rel=1e-4)
    assert ("lowest AIC" in render(compared["best"].lines[0], "en")) != is_scaled


def test_a_random_slope_in_few_groups_is_integrated_finely_enough_for_its_standard_errors():
    """The figures are those of the exported R script, which sums over a fine grid."""
    _, table, key, options = random_analysis(11)
    slope = run(key, table, **options)["coefficients"].rows[-1]
    assert (key, slope["estimate"], slope["se"]) == (
        "mixed_logistic",
        pytest.approx(-0.31016, rel=3e-3),
        pytest.approx(0.25400, rel=5e-3),
    )
