"""Counts, rates and risk ratios. Reference figures are R's: MASS, sandwich, geepack, lme4, and `integrate`."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.options import from_json, to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_column, make_table
from analysis.models.fitting import fit_model, model_sample
from analysis.models.spec import ModelSpec
from tests import running
from tests.running import codes, notice

RATES = {"outcome": "admissions", "person_time": "years", "terms": ["programme", "age"]}
BY_CENTRE = RATES | {"random": [{"group": "centre"}], "variables": {"age": {"center": 70, "per": 10}}}


def run(key, options, table="admissions"):
    return running.run(key, table, **options)


def column(result, key, field):
    return [row[field] for row in result[key].rows if field in row]


def test_the_negative_binomial_is_glm_nb():
    result = run("count", RATES | {"errors": "model"})
    assert column(result, "coefficients", "estimate") == approx([-2.630376407, -0.5248343426, 0.0337461731])
    assert column(result, "coefficients", "se") == approx([0.50905203741, 0.12324917855, 0.00690278957])
    assert column(result, "fit", "value")[:3] == approx([0.717272145, 510.279936288 / 477, -654.145757893])
    assert column(result, "term_tests", "lr_statistic")[0] == approx(17.8345559)
    assert "so the model is negative binomial" in " ".join(map(render, result.facts))


def test_by_default_its_errors_allow_for_the_estimated_dispersion():
    result = run("count", RATES)
    row = result["coefficients"].rows[1]
    assert (row["se"], row["df"]) == approx((0.12324917855 * np.sqrt(480 / 477), 477))
    assert column(result, "term_tests", "lr_statistic")[0] == approx(17.8345559 * 477 / 480)


def test_rates_are_averaged_on_the_natural_scale_and_crude_ones_are_exact():
    result = run("count", RATES)
    assert column(result, "adjusted", "estimate") == approx([84.1934226, 49.813322])
    everyone = result["crude_rates"].rows[0]
    assert (everyone["exact_low"], everyone["exact_high"]) == approx((64.1709651, 75.8329232))
    assert sum(column(result, "count_frequencies", "expected")) == approx(480)


@pytest.mark.parametrize("cluster", ["", "centre"])
def test_crude_rates_allow_for_overdispersion(cluster):
    errors = {"errors": "cluster", "cluster": cluster} if cluster else {}
    everyone = run("count", RATES | errors)["crude_rates"].rows[0]
    table = EXAMPLES["admissions"].read()
    y, units = table["admissions"].numbers, table[cluster].as_categorical().codes if cluster else np.arange(480)
    fit = sm.GLM(y, np.ones(480), sm.families.Poisson(), exposure=table["years"].numbers)
    se = fit.fit(cov_type="cluster", cov_kwds={"groups": units}).bse[0]
    df = len(set(units)) - 1
    events = (stats.norm.ppf(0.975) / stats.t.ppf(0.975, df) / se) ** 2
    limits = stats.gamma.ppf([0.025, 0.975], [events, events + 1]) / events * everyone["estimate"]
    assert (everyone["low"], everyone["high"]) == approx(limits)
    assert everyone["low"] < everyone["exact_low"]


def test_overdispersed_counts_never_get_poissons_intervals_unsaid():
    switched = run("count", RATES | {"distribution": "poisson"})
    assert column(switched, "coefficients", "se") == approx([0.52762903077, 0.13499453551, 0.00728714105])
    forced = run("count", RATES | {"distribution": "poisson", "errors": "model"})
    assert [notice.level for notice in forced.notices if notice.code == "overdispersion"] == ["problem"]


@pytest.mark.parametrize("scale", [1, 100_000])
def test_counts_that_vary_little_get_poissons_model(scale):
    random = np.random.default_rng(1)
    x = random.integers(2, size=200)
    y = random.binomial(6 * scale, 0.4 + 0.2 * x)
    result = run("count", {"outcome": "y", "terms": ["x"]}, make_table(x=x, y=y))
    oracle = sm.GLM(y, sm.add_constant(x), sm.families.Poisson()).fit()
    assert render(result.title).startswith("Poisson")
    assert column(result, "coefficients", "se") == approx(oracle.bse)
    assert column(result, "fit", "value")[1] == approx(oracle.llf)


def test_very_large_counts_keep_their_likelihood():
    random = np.random.default_rng(2)
    x = random.normal(size=200)
    y = random.poisson(np.exp(9.5 + 0.5 * x) * random.gamma(4, 0.25, 200))
    result = run("count", {"outcome": "y", "terms": ["x"]}, make_table(x=x, y=y))
    oracle = sm.NegativeBinomial(y, sm.add_constant(x)).fit([9.5, 0.5, 0.25], method="newton", disp=0)
    alpha, _, loglik, *_ = column(result, "fit", "value")
    assert (alpha, loglik) == approx((oracle.params[-1], oracle.llf))


def test_excess_zeros_are_found_only_where_there_are_some():
    random = np.random.default_rng(3)
    x, y = random.normal(size=300), random.poisson(5 * random.gamma(5, 0.2, 300))
    for share, is_found in ((0, False), (0.3, True)):
        table = make_table(x=x, y=y * (random.random(300) >= share))
        assert ("excess_zeros" in codes(run("count", {"outcome": "y", "terms": ["x"]}, table))) == is_found


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("count", {}),
        ("gee", {"model": "count", "cluster": "ward"}),
        ("mixed_count", {"random": [{"group": "ward"}]}),
        ("logistic", {"outcome": "any", "link": "log"}),
    ],
)
def test_a_group_without_events_is_named_and_leaves_the_other_estimates(key, options):
    random = np.random.default_rng(4)
    group, x = np.array(list("abc") * 60), random.normal(size=180)
    y = random.poisson(np.exp(0.4 * x) * random.gamma(2, 0.5, 180)) * (group != "c")
    table = make_table(group=group, x=x, y=y, any=y > 0, ward=np.arange(180) // 9)
    options = {"outcome": "y", "terms": ["x", "group"]} | options
    whole, rest = run(key, options, table), run(key, options, table.take(group != "c"))
    assert "No row with group = c has the event" in render(whole.notices[0].finding)
    assert whole["effects"].rows[0]["estimate"] == approx(rest["effects"].rows[0]["estimate"], rel=1e-4)
    assert whole["effects"].rows[-1]["p"] is None


def test_person_time_of_zero_is_left_out_unless_it_has_events():
    options = {"outcome": "y", "person_time": "t"}
    assert run("count", options, make_table(y=[0, 1, 3, 2], t=[0, 1, 2, 2])).flow.used == 3
    with pytest.raises(Refusal, match="above zero") as refusal:
        run("count", options, make_table(y=[1, 1, 3, 2], t=[1, 0, 2, 2]))
    assert refusal.value.rows == (1,)
    with pytest.raises(Refusal, match="must hold counts"):
        run("count", {"outcome": "y"}, make_table(y=[1, 1.5, 3]))


def test_gee_is_geepacks():
    result = run("gee", RATES | {"model": "count", "cluster": "centre", "correction": "none"})
    assert column(result, "coefficients", "estimate") == approx([-2.54749223, -0.510934595, 0.033018284], rel=1e-5)
    assert column(result, "coefficients", "se") == approx([0.490413636, 0.130565641, 0.006657895], rel=1e-5)


def test_the_poisson_random_intercept_is_glmers():
    result = run("mixed_count", BY_CENTRE | {"distribution": "poisson"})
    assert column(result, "coefficients", "estimate") == approx([-0.34992967, -0.48149646, 0.32825243], rel=1e-4)
    assert column(result, "coefficients", "se") == approx([0.119980511, 0.091405825, 0.049933567], rel=1e-3)
    assert column(result, "random_effects", "estimate")[0] == approx(0.4088695, rel=1e-4)
    assert "overdispersion" in codes(result)


def test_the_negative_binomial_random_intercept_is_the_exact_integral():
    result = run("mixed_count", BY_CENTRE)
    assert column(result, "coefficients", "estimate") == approx([-0.3441096, -0.48276723, 0.33092272], rel=1e-4)
    assert column(result, "coefficients", "se") == approx([0.12144694, 0.12236306, 0.06841415], rel=1e-4)
    assert column(result, "random_effects", "estimate")[::2] == approx([0.35211336, 0.59280032], rel=1e-4)
    assert column(result, "fit", "value")[0] == approx(-648.80758262)


def test_grouped_risks_get_the_interval_of_their_patients():
    table = make_table(exposed=[0, 1], events=[20, 45], size=[100, 150])
    options = {"outcome": "events", "trials": "size", "terms": ["exposed"], "link": "log"}
    row = run("logistic", options, table)["coefficients"].rows[1]
    katz = np.sqrt(1 / 20 - 1 / 100 + 1 / 45 - 1 / 150)
    assert (row["estimate"], row["se"]) == approx((np.log(1.5), katz * np.sqrt(250 / 249)))


@pytest.mark.parametrize(
    "keys",
    [
        {"model": "count", "outcome": "admissions"},
        {"model": "ordinal", "outcome": "nyha"},
        {"model": "multinomial", "outcome": "nyha"},
        {"model": "logistic", "outcome": "diabetes", "link": "log"},
    ],
)
def test_weights_need_not_be_whole(keys):
    spec = from_json(ModelSpec, {"terms": ["programme", "age"]} | keys)
    sample = model_sample(EXAMPLES["admissions"].read(), spec)
    weights = np.random.default_rng(5).integers(1, 5, len(sample))
    parts = fit_model(spec, replace(sample, weights=weights / 3.7))
    whole = fit_model(spec, sample.take(np.repeat(np.arange(len(sample)), weights)))
    assert parts.fit.coefficients == approx(whole.fit.coefficients)


def test_a_mixed_count_model_leads_repeated_patients_to_gee():
    table = EXAMPLES["admissions"].read()
    twice = table.take(np.repeat(np.arange(len(table)), 2))
    twice = twice.with_columns(
        [make_column("who", np.arange(len(twice)) // 2), make_column("visit", [0, 1] * len(table))]
    )
    asked = {"outcome": "admissions", "terms": ["programme", "visit"], "random": [{"group": "centre"}], "id": "who"}
    (remedy,) = notice(running.run("mixed_count", twice, **asked), "repeated_ids").actions
    assert (remedy.analysis, remedy.options.cluster) == ("gee", "centre")
    assert not notice(running.run("gee", twice, **to_json(remedy.options)), "repeated_ids")
