"""What GEE and the mixed models do by default, where the usual choice misleads."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats
from scipy.special import expit

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from analysis.design.random_effects import varying_within
from analysis.estimators.mixed.marginal import marginal_risks
from tests.procedures.test_mixed_models import follow, run
from tests.running import notice

BY_WARD = [{"group": "ward"}]


def wards(seed, sizes, level=1.0, slope=0.0):
    random = np.random.default_rng(seed)
    ward = np.repeat(np.arange(len(sizes)), sizes)
    x, (levels, slopes) = random.integers(0, 4, len(ward)), random.normal(size=(2, len(sizes)))[:, ward]
    signal = level * levels + (0.3 + slope * slopes) * x - 0.5
    outcomes = {"y": signal + random.normal(size=len(x)), "event": 1 * (signal > random.logistic(size=len(x)))}
    return {"ward": ward, "x": x, "treated": ward % 2, **outcomes}


def codes(result):
    return {each.code for each in result.notices} - {"maybe_categorical"}


def test_gee_on_equal_clusters_is_the_t_test_of_their_means():
    columns = wards(0, [6] * 8)
    result = run(make_table(**columns), "gee", model="linear", outcome="y", terms=["treated"], cluster="ward")
    means = columns["y"].reshape(8, 6).mean(axis=1)
    assert result["coefficients"].rows[1]["p"] == approx(stats.ttest_ind(means[::2], means[1::2]).pvalue)


def test_a_chance_negative_correlation_does_not_hand_gee_to_the_largest_cluster():
    table = make_table(**wards(0, [4] * 30 + [60], level=0))
    options = {"model": "linear", "outcome": "y", "terms": ["x", "treated"], "cluster": "ward"}
    assert "correlation_at_limit" in codes(run(table, "gee", **options, correction="none"))
    result, independent = (run(table, "gee", **options, correlation=each) for each in ("exchangeable", "independence"))
    found, expected = (each["coefficients"].rows[2] for each in (result, independent))
    assert not codes(result) and abs(found["estimate"] - expected["estimate"]) < expected["se"] / 2


@pytest.mark.parametrize(("slopes", "expected"), [([], [10, 347, 10]), (["x"], [10, 11, 10])])
def test_mixed_logistic_counts_groups_for_what_only_groups_tell(slopes, expected):
    table, random = make_table(**wards(1, [30] * 12, slope=0.5)), [{"group": "ward", "slopes": slopes}]
    rows = run(table, "mixed_logistic", outcome="event", terms=["x", "treated"], random=random)["coefficients"].rows
    assert [row["df"] for row in rows] == expected
    assert rows[2]["p"] == approx(2 * stats.t.sf(abs(rows[2]["estimate"] / rows[2]["se"]), 10))


@pytest.mark.parametrize("sd", [0, 0.5, 4, 30])
def test_risks_are_averaged_over_the_random_effects(sd):
    def averaged(logit, variance):
        return stats.norm.expect(lambda u: expit(logit + np.sqrt(variance) * u), lb=-9, ub=9, limit=200)

    risk, by_logit, by_variance = marginal_risks(np.array([-2.0]), np.array([sd**2.0]))[:, 0]
    assert risk == approx(averaged(-2, sd**2), abs=1e-6)
    step = 1e-3 * (1 + sd**2)
    differences = (np.array([averaged(-2 + 1e-3, sd**2), averaged(-2, sd**2 + step)]) - averaged(-2, sd**2)) / [
        1e-3,
        step,
    ]
    assert [by_logit, by_variance] == approx(differences, rel=2e-3)


def test_adjusted_risks_are_those_of_the_sample_not_of_a_typical_child():
    options = {"outcome": "resp", "terms": ["smoke"], "random": [{"group": "id"}], "against": "smoke"}
    table, result = EXAMPLES["ohio"].read(), run("ohio", "mixed_logistic", **options)
    observed = [table["resp"].values[table["smoke"].values == level].mean() for level in (0, 1)]
    assert [row["estimate"] for row in result["adjusted"].rows] == approx(observed, abs=0.005)
    (patient,) = run("ohio", "mixed_logistic", **options, patient={"smoke": 1})["patient"].rows
    assert [patient["estimate"], patient["high"]] == approx(
        [result["adjusted"].rows[1][key] for key in ("estimate", "high")]
    )


def test_events_out_of_trials_give_the_model_of_single_patients():
    columns = wards(2, [25] * 14)
    cells, cell, trials = np.unique([columns["ward"], columns["x"]], axis=1, return_inverse=True, return_counts=True)
    counted = make_table(ward=cells[0], x=cells[1], event=np.bincount(cell, columns["event"]), n=trials)
    options = {"outcome": "event", "terms": ["x"], "random": BY_WARD}
    plain, grouped = (
        run(make_table(**columns), "mixed_logistic", **options),
        run(counted, "mixed_logistic", **options, trials="n"),
    )
    for key, cell in (("coefficients", "p"), ("random_effects", "high"), ("shares", "estimate"), ("fit", "value")):
        assert [row.get(cell, 0) for row in grouped[key].rows] == approx(
            [row.get(cell, 0) for row in plain[key].rows], rel=1e-4
        )


@pytest.mark.parametrize(("key", "outcome"), [("mixed", "y"), ("mixed_logistic", "event")])
def test_a_slope_that_the_data_support_is_offered(key, outcome):
    options = {"outcome": outcome, "terms": ["x", "treated"], "random": BY_WARD}
    assert "missing_slope" not in codes(run(make_table(**wards(4, [25] * 20)), key, **options))
    table = make_table(**wards(4, [25] * 20, slope=0.8))
    (add,) = notice(run(table, key, **options), "missing_slope").actions
    assert add.options.random[0].slopes == ("x",) and "missing_slope" not in codes(follow(table, add, key))


def test_only_what_changes_within_groups_can_have_a_slope():
    columns = wards(5, [4] * 3000)
    table = make_table(**columns, gaps=np.where(columns["x"] == 0, np.nan, columns["treated"]))
    assert varying_within(table, ("ward",), ["treated", "gaps", "x", "ward"]) == ["x"]


def test_groups_are_not_said_to_differ_on_an_estimate_alone():
    result = run(make_table(**wards(3, [6] * 12, level=0.25)), outcome="y", terms=["x"], random=BY_WARD)
    level = result["random_effects"].rows[1]
    assert level["low"] == 0 < level["estimate"] < level["high"] < 1
    assert "no more between groups" in render(result["variation_sentences"].lines[0])


def test_a_skewed_outcome_is_offered_its_logarithm_and_an_outlier_is_named():
    columns, options = wards(6, [8] * 25), {"outcome": "y", "terms": ["x"], "random": BY_WARD}
    skewed = make_table(**columns | {"y": np.exp(columns["y"])})
    assert not codes(follow(skewed, notice(run(skewed, **options), "skewed_residuals").actions[0]))
    columns["y"][11] += 7
    assert render(notice(run(make_table(**columns), **options), "unusual_rows").finding).endswith(": #12.")


def test_gee_asks_about_clusters_that_restart_in_each_centre_and_nests_them():
    columns, random = wards(7, [4] * 45), np.random.default_rng(0)
    patient = columns.pop("ward")
    table = make_table(
        **columns,
        id=patient % 15,
        centre=patient // 15,
        age=random.integers(30, 80, 45)[patient],
        sex=random.integers(0, 2, 45)[patient],
    )
    with pytest.raises(Refusal, match="centre") as asked:
        run(table, "gee", model="linear", outcome="y", terms=["age", "sex"], cluster="id", against="age")
    nested = asked.value.replies[0]
    assert nested.options.against == "age"
    assert "id: 45 groups of 4 rows." in [render(fact, "en") for fact in follow(table, nested, "gee").facts]


@pytest.mark.parametrize(
    ("key", "model", "names", "every", "errors", "df"),
    [
        (
            "ohio",
            "logistic",
            ("id", "resp", "age", "smoke"),
            20,
            [0.54604461, 0.22739529, 0.80070968],
            [17.940977, 24.049094, 14.865913],
        ),
        ("sleepstudy", "linear", ("Subject", "Reaction", "Days"), 1, [6.9993910, 1.7121163], [16.979855, 16.456944]),
    ],
)
def test_gee_matches_clubsandwich_on_geepacks_decorrelated_rows(key, model, names, every, errors, df):
    # coef_test(lm(...), "CR2") on the working rows of geeglm(corstr = "exchangeable"), times R⁻¹ᐟ² in each cluster
    cluster, outcome, *terms = names
    data = pd.read_csv(EXAMPLES[key].path)
    data = data[(data.index % 7 != 0) & (data[cluster] % every == 0)]
    table = make_table(**{name: data[name] for name in names})
    rows = run(table, "gee", model=model, outcome=outcome, terms=terms, cluster=cluster)["coefficients"].rows
    assert [row["se"] for row in rows] == approx(errors)
    assert [row["df"] for row in rows] == approx(df)


@pytest.mark.parametrize("key", ["mixed_logistic", "mixed_count"])
def test_the_upper_limit_of_few_groups_sd_allows_for_the_coefficients(key):
    # Groups this large show their own levels, so the profiles are those of six normal values in two arms.
    levels, ward, size = np.array([-0.9, 0.3, 0.1, 0.8, 0.5, -0.2]), np.repeat(np.arange(6), 2), 20_000
    shares, own = (expit(levels), {"trials": "n"}) if key == "mixed_logistic" else (np.exp(levels), {})
    table = make_table(
        ward=ward, treated=ward % 2, y=np.round(size * shares[ward]) + np.tile([-1, 1], 6), n=[size] * 12
    )
    result = run(table, key, outcome="y", terms=["treated"], random=BY_WARD, **own)
    squares = 3 * levels.reshape(3, 2).var(axis=0).sum()

    def limit(df, *bracket):
        ratio = optimize.brentq(lambda r: df * (np.log(r) + 1 / r - 1) - stats.chi2.isf(0.05, 1), *bracket)
        return np.sqrt(ratio * squares / df)

    row = next(row for row in result["random_effects"].rows if "low" in row)
    assert (row["low"], row["high"]) == approx((limit(6, 0.01, 1), limit(4, 1, 100)), rel=0.005)


def test_a_correlation_is_unknown_where_an_sd_may_be_zero():
    table = make_table(**wards(3, [8] * 20, slope=0.05))
    result = run(table, outcome="y", terms=["x"], random=[{"group": "ward", "slopes": ["x"]}])
    _, _, slope, correlation, _ = result["random_effects"].rows
    assert slope["low"] == 0 and abs(correlation["estimate"]) < 1
    assert (correlation["low"], correlation["high"]) == (-1, 1)


def test_a_random_slope_does_not_absorb_the_effects_of_quantile_groups(monkeypatch):
    monkeypatch.setattr("analysis.models.powers.POWERS", (1, 2))
    random, days = [{"group": "Subject", "slopes": ["Days"]}], pd.read_csv(EXAMPLES["sleepstudy"].path)
    result = run("sleepstudy", "functional_form", model="mixed", outcome="Reaction", variable="Days", random=random)
    means = days.groupby(days.Days // 2).Reaction.mean().to_numpy()
    assert [row["estimate"] for row in result["quantile_groups"].rows[1:]] == approx(means[1:] - means[0])


def test_gees_tests_of_terms_are_not_called_partial_f_tests():
    table, terms = (
        make_table(**wards(0, [8] * 12)),
        {"terms": ["treated", "x"], "variables": {"x": {"type": "categorical"}}},
    )
    result = run(table, "comparison", model="gee_logistic", outcome="event", cluster="ward", **terms)
    assert any("(Wald tests)" in render(note) for note in result["models"].notes)
