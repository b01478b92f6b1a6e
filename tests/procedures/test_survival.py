"""Times to an event, against R's survival, cmprsk and glmnet, and against tiny cases worked by hand."""

from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from analysis.data.table import make_column, make_table
from analysis.estimators.survival.accuracy import at_horizon
from analysis.estimators.survival.concordance import Concordance, concordance
from analysis.estimators.survival.cox import fit_cox
from analysis.estimators.survival.curves import Incidence
from analysis.estimators.survival.forecast import Baseline, mean_risks
from analysis.estimators.survival.log_rank import excess, shuffled_p
from analysis.estimators.survival.partial import Partial
from analysis.estimators.survival.risk_sets import RiskSets, Spells
from analysis.procedures.registry import load
from tests import running
from tests.running import notice

LUNG = {"time": "time", "outcome": "status", "event": 2}
PBC = {**LUNG, "competing": [1]}


@cache
def data(key):
    return read_table(EXAMPLES[key].path)


def run(key, table, **options):
    return running.run(key, data(table) if isinstance(table, str) else table, **options)


def column(result, key, field):
    return [row[field] for row in result[key].rows if isinstance(row.get(field), float)]


def press(key, table, action):
    return load(action.analysis or key).run(data(table) if isinstance(table, str) else table, action.options)


def with_ones(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def spells(time, status, **more):
    status = np.array(status)
    return Spells(np.array(time, float), status == 1, competing=status == 2 if 2 in status else None, **more)


def test_kaplan_meier_by_hand_keeps_those_censored_at_a_tied_time_at_risk():
    curve = Incidence(spells([1, 2, 2, 2, 3, 4], [1, 1, 1, 0, 1, 0]))
    assert 1 - curve.risk == approx([1, 5 / 6, 1 / 2, 1 / 4])
    assert curve.se[2] == approx(np.sqrt(1 / 30 + 2 / 15) / 2)
    assert curve.median()[0] == 2.5
    assert curve.time_lost(4)[0] == approx(1 / 6 + 1 / 2 + 3 / 4)
    assert [curve.at_risk(time) for time in (0, 2, 2.5, 5)] == [6, 5, 2, 0]


def test_a_competing_event_by_hand_lowers_the_risk():
    assert Incidence(spells([1, 2, 2, 3], [2, 1, 2, 1])).risk == approx([0, 0, 1 / 4, 1 / 2])


def test_the_log_rank_test_by_hand():
    found = excess(spells([1, 2, 2, 3], [1, 1, 1, 0]), np.array([0, 0, 1, 1]))
    assert (found.score[0], found.covariance[0, 0]) == approx((2 - 1 / 2 - 2 / 3, 1 / 4 + 2 / 9))


@pytest.mark.parametrize(("efron", "second"), [(False, lambda r: r + 2), (True, lambda r: (r + 3) / 2)])
def test_tied_events_by_hand(efron, second):
    best = minimize_scalar(lambda b: -np.log(np.exp(2 * b) / (2 * np.exp(b) + 2) / (np.exp(b) + 2) / second(np.exp(b))))
    fit = fit_cox(with_ones([1, 1, 0, 0]), spells([1, 2, 2, 3], [1, 1, 1, 0]), efron=efron)
    assert (fit.coefficients[1], fit.loglik) == approx((best.x, -best.fun), abs=1e-6)


def test_events_on_the_day_of_entry_are_kept_and_rounding_makes_no_order():
    table = make_table(entry=[0, 0, 0, 0], time=[0, 0.1 + 0.2, 0.3, 1], died=[1, 1, 0, 0])
    for entry in ("", "entry"):
        result = run("survival", table, time="time", outcome="died", entry=entry, at=[0, 0.5])
        assert column(result, "at_times", "estimate") == approx([3 / 4, 1 / 2])


def test_sampling_weights_match_r():
    lung, pbc, heart = map(data, ("lung", "pbc", "transplant"))
    own = spells(lung["time"].numbers, lung["status"].numbers - 1, weights=0.5 + lung["age"].numbers % 7 / 4.3)
    fit = fit_cox(with_ones(lung["age"].numbers, lung["sex"].numbers), own)
    influence = fit.scores() * own.weights[:, None] @ fit.bread
    assert fit.coefficients[1:] == approx([0.01803097343, -0.5964214513])
    assert np.linalg.norm(influence, axis=0)[1:] == approx([0.009729642565, 0.1645088091])
    competing = spells(pbc["time"].numbers, -pbc["status"].numbers % 3, weights=0.5 + pbc["id"].numbers % 7 / 4.3)
    weights = 0.5 + np.arange(1, len(heart) + 1) % 7 / 4.3
    late = spells(heart["stop"].numbers, heart["event"].numbers, entry=heart["start"].numbers, weights=weights)
    for each, time, expected in (
        (own, 500, (1 - 0.279584702, 0.03714227021)),
        (competing, 2000, (0.2989897587, 0.02544777279)),
        (late, 100, (1 - 0.478594032, 0.05415483467)),
    ):
        curve = Incidence(each)
        risk, se, influence = curve.risk_at(time)
        assert (risk, se) == approx(expected)
        assert (curve.se[curve.step(time)], np.linalg.norm(influence * each.weights)) == approx((se, se))


def test_tests_between_curves_match_r():
    gray = run("survival", "pbc", **PBC, group="stage", strata="sex")
    assert column(gray, "tests", "statistic")[0] == approx(59.68949543)
    plain = run("survival", "pbc", **LUNG, group="stage", strata="sex")
    assert column(plain, "tests", "statistic") == approx([69.09455346, 57.22898812])
    first = plain["pairs"].rows[0]
    assert first["statistic"] == approx(3.447701058)
    assert min(column(plain, "pairs", "holm")) / min(column(plain, "pairs", "p")) == approx(6)


def test_time_lost_to_an_event_matches_r():
    (row,) = run("survival", "pbc", **PBC, horizon=3090)["restricted_mean"].rows
    assert (row["estimate"], row["se"]) == approx((740.71922808445, 52.28992255818))


def test_heavy_ties_follow_cmprsk():
    pbc = data("pbc").take(data("pbc")["stage"].present)
    table = pbc.with_columns([make_column("time", np.ceil(pbc["time"].numbers / 365))])
    assert column(run("survival", table, **PBC, group="stage"), "tests", "statistic")[0] == approx(60.7499194)
    model = run("cox", table, **PBC, terms=["age", "bili"], hazard="subdistribution")
    assert column(model, "coefficients", "estimate") == approx([0.04533077919, 0.1273322903])
    assert column(model, "coefficients", "se") == approx([0.007669502558, 0.01385597505])


def test_predictions_match_r():
    lung = run(
        "cox",
        "lung",
        **LUNG,
        terms=["age", "sex"],
        ties="breslow",
        horizon=365,
        by="sex",
        patient={"age": 70, "sex": 2},
        variables={"sex": {"type": "categorical"}},
    )
    assert column(lung, "patient", "estimate") == approx([0.519827516])
    free, se = 1 - 0.519827516, 0.05760598877
    assert column(lung, "patient", "low") == approx([1 - free ** np.exp(1.959964 * se / free / np.log(free))], rel=1e-5)
    assert column(lung, "adjusted", "estimate")[:2] == approx([0.3408404739, 0.5231450397])
    one = {**PBC, "terms": ["age", "bili"], "horizon": 2000, "patient": {"age": 50, "bili": 2}}
    assert column(run("cox", "pbc", **one, ties="breslow"), "patient", "estimate") == approx([0.2285083296])
    assert column(run("cox", "pbc", **one, hazard="subdistribution"), "patient", "estimate") == approx([0.2276483694])


def test_residuals_and_periods_match_r():
    result = run("cox", "lung", **LUNG, terms=["age", "sex"], periods=[200])
    top = result["influential"].rows[0]
    assert (top["id"].arguments["part0"], abs(top["change"])) == ("#6", approx(0.4236479842))
    assert result["martingale"].figures[0].layers[1].y[:2] == approx([0.00438999436, -0.50576203], rel=1e-5)
    assert [np.abs(each.layers[1].y).mean() for each in result["schoenfeld"].figures] == approx(
        [0.1023203555, 2.155800974]
    )
    assert column(result, "periods", "period1_estimate") == approx([1.015505382, 0.4642308411])
    assert column(result, "periods", "period2_estimate") == approx([1.017938395, 0.7095327903])


def test_the_lasso_matches_glmnet():
    terms = ["age", "bili", "albumin", "edema", "id"]
    result = run("penalised", "pbc", model="cox", **LUNG, terms=terms, mix=0.7, penalty=0.05, folds=3)
    # glmnet stops 0.4% short: these are its coefficients after Newton steps on coxph's score and information.
    expected = [0.02702964173, 0.1080937793, -0.8237898134, 0.9279891268, -0.0003076123014]
    assert column(result, "coefficients", "estimate") == approx(expected, rel=1e-6)


def drawn(seed, count=25):
    """Small, tied, with strata, late entry and competing events in turn."""
    random = np.random.default_rng(seed)
    time, status = random.integers(1, 9, count), random.choice(3, count, p=[0.3, 0.5, 0.2])
    more = {"strata": np.arange(count) % 2} if seed % 2 else {}
    more |= {"entry": np.floor(time * random.random(count))} if seed % 3 == 1 else {}
    return random, spells(time, status, **more), seed % 3 == 2


@pytest.mark.parametrize("seed", range(6))
def test_concordance_counts_every_pair(seed):
    random, own, lingers = drawn(seed)
    scores, wins = random.integers(4, size=len(own)).astype(float), []
    for i, j in product(np.flatnonzero(own.event), range(len(own))):
        outlasts = (
            own.time[j] > own.time[i]
            or (own.time[j] == own.time[i] and not own.event[j])
            or (lingers and own.competing[j])
        )
        together = (own.strata is None or own.strata[i] == own.strata[j]) and (
            own.entry is None or own.entry[j] < own.time[i]
        )
        wins += [(1 + np.sign(scores[i] - scores[j])) / 2] * bool(outlasts and together)
    assert concordance(scores, RiskSets(own, subdistribution=lingers)) == approx(np.mean(wins))


@pytest.mark.parametrize("seed", range(60))
def test_the_limit_is_the_highest_likelihood(seed):
    """Many of these have no maximum."""
    random, own, lingers = drawn(seed, 9)
    x = with_ones(random.random(9) < 0.3, random.integers(3, size=9))
    with np.errstate(all="ignore"):
        fit = fit_cox(x, own, subdistribution=lingers)
        partial = Partial(x[:, 1:], RiskSets(own, subdistribution=lingers), efron=not lingers)
        best = minimize(lambda b: -partial.at(b).loglik + 1e-9 * b @ b, np.zeros(2), method="BFGS")
    assert fit.converged and fit.loglik == approx(-best.fun, abs=2e-3)
    assert fit.diverging.any() == (np.abs(best.x).max() > 5)


def test_firth_maximises_the_penalised_likelihood_and_profiles_it():
    random, own, _ = drawn(1)
    x = with_ones(~own.event & (random.random(len(own)) < 0.6), random.normal(size=len(own)))
    partial = Partial(x[:, 1:], RiskSets(own), efron=True)

    def loss(values):
        loglik, _, information = partial.evaluate(np.array(values))
        return -loglik - np.linalg.slogdet(information)[1] / 2

    fit, best = fit_cox(x, own, firth=True), minimize(loss, np.zeros(2), tol=1e-8)
    assert fit.coefficients[1:] == approx(best.x, abs=1e-4)
    for limit in fit.profiled.profile(np.array([0, 1.0, 0]))[:2]:
        held = minimize_scalar(lambda other, limit=limit: loss([limit, other]), bounds=(-3, 3))
        assert 2 * (held.fun - best.fun) == approx(3.841459, abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_firth_converges_on_a_handful_of_events(seed):
    random, own, _ = drawn(seed, 10)
    with np.errstate(all="ignore"):
        fit = fit_cox(with_ones(np.arange(10) % 3 == 0, random.normal(size=10)), own, firth=True)
    assert fit.converged and np.abs(fit.coefficients).max() < 10


def test_a_risks_error_follows_its_coefficients():
    random, own, _ = drawn(3, 80)
    x, times = with_ones(random.normal(size=80)), np.arange(1.0, 7)
    fits = [fit_cox(x, each) for each in (own, replace(own, event=own.competing))]

    def risks(*moves):
        moved = (
            replace(fit, coefficients=np.add(fit.coefficients, [0, move]))
            for fit, move in zip(fits, moves, strict=True)
        )
        return mean_risks(
            [Baseline(fit, np.diag([0, 1.0]), times) for fit in moved],
            np.add(x, [0, 1]),
            own.strata,
            np.full(80, 1 / 80),
        )

    slopes = [(risks(*move).values[-1] - risks(0, 0).values[-1]) / 1e-6 for move in 1e-6 * np.eye(2)]
    assert risks(0, 0).loadings[-1, -2:] == approx(slopes, rel=1e-4)


def test_accuracy_at_a_horizon_by_hand():
    # The patient censored at 2 hands their weight to the two after them.
    area, brier, _ = at_horizon(np.array([0.8, 0.5, 0.2, 0.4]), spells([1, 2, 3, 9], [1, 0, 1, 0]), 5)
    assert (area, brier) == approx((1 / 2.5, (0.04 + 1.5 * 0.64 + 1.5 * 0.16) / 4))


@pytest.mark.parametrize(
    ("table", "options", "area", "se"),
    [
        ("lung", {**LUNG, "terms": ["age", "sex"]}, 0.6028530029, 0.02549867777),
        ("lung", {**LUNG, "terms": ["age"], "strata": "sex"}, 0.5458962264, 0.02588103523),
        (
            "transplant",
            {"entry": "start", "time": "stop", "outcome": "event", "id": "id", "terms": ["age", "transplant"]},
            0.5756804603,
            0.03656606217,
        ),
    ],
)
def test_the_interval_of_the_concordance_has_the_standard_error_of_r(table, options, area, se):
    (row,) = run("cox", table, **options)["concordance"].rows
    # The rows of the 103 patients of `transplant` count as that many clusters.
    critical = stats.t.ppf(0.975, 102) * np.sqrt(103 / 102) if "id" in options else 1.959963985
    reach = critical * se / (area * (1 - area)) * np.array([0, -1, 1])
    assert [row["value"], row["low"], row["high"]] == approx(expit(logit(area) + reach))


def test_the_concordance_of_weighted_rows_is_that_of_repeated_ones():
    own = spells([1, 2, 2, 3, 4, 5], [1, 1, 0, 1, 0, 1], weights=np.array([2, 1, 3, 1, 2, 1.0]))
    scores, rows = np.array([3, 1, 2, 2, 0, 2.0]), np.repeat(range(6), own.weights.astype(int))
    repeated = Concordance(scores[rows], RiskSets(replace(own, weights=None).take(rows)))
    assert Concordance(scores, RiskSets(own)).limits() == approx(repeated.limits())


def test_shuffles_agree_with_trying_every_group():
    own = spells([1, 2, 2, 2, 3, 4, 5, 5, 6, 7, 8, 9], [1, 1, 1, 0, 1, 0, 1, 1, 0, 1, 1, 0])
    groups = [np.isin(range(12), some) for some in combinations(range(12), 3)]
    every = np.array([excess(own, group * 1).test().statistic for group in groups])
    for at in 1, 30, 200:
        exact = np.mean(every >= every[at] - 1e-9)
        assert shuffled_p(own, groups[at]) == shuffled_p(own, ~groups[at]) == approx(exact, abs=0.01)


def test_validation_corrects_the_concordance():
    result = run("cox", "lung", **LUNG, terms=["age", "sex", "ph.ecog"], bootstrap=20, folds=5)
    area, slope, _ = result["bootstrap"].rows
    assert area["apparent"] == approx(result["concordance"].rows[0]["value"]) and slope["apparent"] == approx(1)
    assert 0.55 < result["cross_validation"].rows[0]["estimate"] < area["apparent"]


@cache
def one_row_each():
    """The Stanford patients as a ward would hold them, with the wait for a heart."""
    heart = data("transplant")
    last = np.append(np.diff(heart["id"].numbers) != 0, True)
    waits = np.where(heart["transplant"].numbers == 1, heart["start"].numbers, np.nan)
    return heart.with_columns([make_column("wait", waits)]).take(last)


def test_immortal_time_is_found_and_its_button_gives_the_time_dependent_model():
    options = {"time": "stop", "outcome": "event", "terms": ["age", "year", "surgery", "transplant"]}
    naive = run("cox", one_row_each(), **options)
    timed, landmark = (press("cox", one_row_each(), each) for each in notice(naive, "immortal_time").actions)
    assert column(naive, "effects", "estimate")[-1] < 0.3
    assert column(timed, "coefficients", "estimate") == approx(
        [0.02716664096, -0.1463463457, -0.63720989, -0.01025077241]
    )
    assert landmark.flow.used < timed.flow.used == 103
    spelt = run("cox", replace(data("transplant"), id="id"), **options, entry="start", errors="robust")
    robust = run("cox", one_row_each(), **options, delayed="transplant", onset="wait", errors="robust")
    assert column(spelt, "coefficients", "se") == approx(column(robust, "coefficients", "se"))
    assert not any(
        notice(each, code) for each in (timed, landmark, spelt) for code in ("immortal_time", "repeated_ids")
    )
    curves = run("survival", one_row_each(), time="stop", outcome="event", group="transplant")
    assert press("survival", one_row_each(), notice(curves, "immortal_time").actions[0])["tests"].rows[0]["p"] > 0.5


def test_each_remedy_for_hazards_that_are_not_proportional():
    random, group = np.random.default_rng(1), np.arange(400) % 2
    table = make_table(time=random.weibull(0.6 + group), died=np.ones(400), group=group, age=random.normal(size=400))
    found = notice(run("cox", table, time="time", outcome="died", terms=["age", "group"]), "not_proportional")
    stratified, split, restricted = (press("cox", table, each) for each in found.actions)
    assert not any(notice(each, "not_proportional") for each in (stratified, split, restricted))
    assert split.main_table.rows[1]["period1_estimate"] < 1 < split.main_table.rows[1]["period2_estimate"]
    assert restricted.main_table.key == "restricted_mean" and notice(split, "report_by_period")


def test_a_drifting_subdistribution_hazard_ratio_has_a_remedy():
    random, dose = np.random.default_rng(1), np.linspace(0, 2, 400)
    table = make_table(time=random.weibull(0.5 + dose), status=1 + (np.arange(400) % 9 == 0), dose=dose)
    options = {"time": "time", "outcome": "status", "event": 1, "competing": [2], "hazard": "subdistribution"}
    (action,) = notice(run("cox", table, **options, terms=["dose"]), "not_proportional").actions
    assert action.options.hazard == "cause_specific"


def test_the_log_rank_p_of_a_small_group_is_found_by_permutation():
    time, is_rare = np.arange(1.0, 21), np.isin(range(20), [0, 2])
    result = run(
        "survival", make_table(time=time, died=np.ones(20), group=is_rare), time="time", outcome="died", group="group"
    )
    usual, shuffled = column(result, "tests", "p")
    # Of the 190 ways to choose two patients, only the first two deaths are more extreme.
    assert usual < 0.001 and shuffled == approx(2 / 190, abs=0.002)
    assert f"{shuffled:.3f}" in render(result["conclusion"].lines[-2], "en")


def test_other_values_of_the_status_may_compete():
    plain = run("survival", "pbc", **LUNG, at=[4000])
    (action,) = notice(plain, "competing_events").actions
    competing = press("survival", "pbc", action)
    assert column(competing, "at_times", "estimate")[0] < 1 - column(plain, "at_times", "estimate")[0]
    assert not notice(competing, "competing_events")


def test_a_level_without_an_event_is_offered_firths_penalty():
    table = make_table(time=np.arange(1, 41), died=np.arange(40) % 4 == 1, treated=np.arange(40) % 4 == 0)
    result = run("cox", table, time="time", outcome="died", terms=["treated"])
    (row, *_) = press("cox", table, notice(result, "separation").actions[0])["effects"].rows[::-1]
    assert 0 < row["low"] < row["estimate"] < 1 < row["high"]


def test_a_logistic_regression_on_a_status_offers_to_switch():
    result = run("logistic", "pbc", outcome="status", event=2, terms=["age"])
    assert press("logistic", "pbc", notice(result, "unequal_follow_up").actions[0])["concordance"]


@pytest.mark.parametrize("key", ["survival", "cox"])
def test_a_status_is_never_guessed_and_negative_times_are_named(key):
    for example in ("lung", "pbc"):
        with pytest.raises(Refusal, match="status"):
            run(key, example, time="time", outcome="status")
    table = replace(make_table(id=["a", "b", "c"], time=[3, -2, 5], died=[1, 0, 1]), id="id")
    with pytest.raises(Refusal, match="for b") as refused:
        run(key, table, time="time", outcome="died")
    assert refused.value.rows == (1,)
