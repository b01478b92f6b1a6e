from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm

from analysis.data.examples import EXAMPLES
from analysis.lessons import playgrounds
from analysis.lessons.playgrounds import (
    anatomy,
    collinearity,
    confounding,
    lasso,
    least_squares,
    logistic_curve,
    odds_and_risks,
    phase_and_amplitude,
    shrinkage,
    splines,
)
from analysis.results.figure import Bars


def figures_of(scene):
    return {name: value for reading in scene.readings for name, value in reading.arguments.items()}


@pytest.mark.parametrize("key", playgrounds.TITLES)
def test_every_corner_of_the_sliders_gives_numbers(key):
    playground = playgrounds.load(key)
    sliders = playground.sliders
    assert [each.value_at(each.position_of(each.start)) for each in sliders] == [each.start for each in sliders]
    for corner in product(*((each.minimum, each.maximum) for each in sliders)):
        scene = playground.draw(**{each.key: value for each, value in zip(sliders, corner, strict=True)})
        assert np.isfinite(list(figures_of(scene).values())).all()


def test_the_log_likelihoods_are_those_of_statsmodels():
    table = EXAMPLES["coronary"].read()
    model = sm.Logit(table["chd"].numbers, sm.add_constant(table["age"].numbers - 50))
    said = figures_of(logistic_curve.draw(-1, 0.05))
    assert (said["yours"], said["best"]) == pytest.approx((model.loglike([-1, 0.05]), model.fit(disp=0).llf))
    assert (said["first"], said["ratio"]) == pytest.approx((0.268941, 1.648721), abs=1e-6)


@pytest.mark.parametrize(("baseline", "odds_ratio"), [(0.5, 5), (0.01, 5), (0.9, 0.2)])
def test_the_risk_ratio_follows_the_manuals_formula(baseline, odds_ratio):
    said = figures_of(odds_and_risks.draw(baseline, odds_ratio))
    assert said["risk"] == pytest.approx(odds_ratio / (1 - baseline + baseline * odds_ratio))


def test_slopes_are_shrunk_by_the_textbook_factor():
    # With no random intercept and two patients, at 0 and 8 hours, only the second informs on the slope.
    tau1, sigma = 0.1, 0.5
    slopes = shrinkage.simulate(0, tau1, 0, sigma, 2, 3)
    random = np.random.default_rng(3)
    effects, noise = tau1 * random.normal(size=(24, 2))[:, 1], sigma * random.normal(size=(24, 40))
    assert slopes.separate + 0.15 == pytest.approx(effects + (noise[:, 1] - noise[:, 0]) / 8)
    assert slopes.mixed + 0.15 == pytest.approx(tau1**2 / (tau1**2 + sigma**2 / 64) * (effects + noise[:, 1] / 8))


def test_shrinkage_helps_small_groups_most():
    def gain(size):
        samples = [shrinkage.simulate(0.7, 0.14, -0.4, 1, size, sample) for sample in range(1, 21)]
        return np.mean([each.error(each.separate) / each.error(each.mixed) for each in samples])

    assert gain(3) > 1.4 > gain(40) > 1


def test_each_distance_answers_to_its_own_slider():
    late, weak = (figures_of(phase_and_amplitude.draw(*sliders)) for sliders in ((0.18, 1), (0, 0.49)))
    assert late["phase"] > 0.15 and late["amplitude"] < late["gap"] / 10
    # Scaling a curve by 0.49 scales its square-root velocity by 0.7.
    assert weak["phase"] < 0.02 and weak["amplitude"] == pytest.approx(0.3, abs=0.005)


def test_the_squares_are_square_and_the_least_sum_is_within_reach():
    best = sm.OLS(least_squares.PRESSURES, sm.add_constant(least_squares.AGES)).fit()
    young, old = (round(2 * best.predict([1, age])[0]) / 2 for age in (20, 80))
    scene = least_squares.draw(young, old)
    said, figure = figures_of(scene), scene.figures[0]
    assert said["best"] == pytest.approx(best.ssr) and best.ssr < said["yours"] < best.ssr + 1
    bars = [layer for layer in figure.layers if isinstance(layer, Bars)]
    sides = [(bar.top - bar.bottom)[0] for bar in bars]
    assert np.sum(np.square(sides)) == pytest.approx(said["yours"]) and figure.square
    assert [bar.width / np.ptp(figure.x.limits) for bar in bars] == pytest.approx(sides / np.ptp(figure.y.limits))


def test_the_crude_effect_is_biased_only_when_smoking_is_linked_to_both():
    def bias(link, harm):
        said = [figures_of(confounding.draw(1, link, harm, sample)) for sample in range(1, 21)]
        return [np.mean([each[key] for each in said]) - 1 for key in ("crude", "adjusted")]

    # The omitted variable's effect, times its regression on the cups.
    assert bias(3, 15) == pytest.approx([15 * (3 / 4) / (9 / 4 + 4.4**2 / 12), 0], abs=0.25)
    assert [*bias(0, 15), *bias(3, 0)] == pytest.approx([0] * 4, abs=0.3)


def test_collinearity_widens_each_coefficient_by_the_root_of_its_inflation():
    apart, close = (figures_of(collinearity.draw(correlation, 200)) for correlation in (0, 0.95))
    assert close["one"] == pytest.approx(2 * np.sqrt(close["inflation"] / 200), rel=0.15)
    assert close["inflation"] == pytest.approx(10.256, abs=1e-3) and close["both"] < apart["both"]


def test_two_knots_make_a_line_and_twelve_overfit():
    bmi, stay = splines.simulate(60, 1.5, 1)
    assert figures_of(splines.draw(2, 60, 1.5, 1))["own"] == pytest.approx(
        np.sqrt(sm.OLS(stay, sm.add_constant(bmi)).fit().ssr / 60)
    )
    line, few, many = (figures_of(splines.draw(knots, 60, 1.5, 1)) for knots in (2, 4, 12))
    assert line["own"] > few["own"] > many["own"] and few["new"] < min(line["new"], many["new"], few["groups"])


def test_the_lasso_is_that_of_statsmodels_and_beats_least_squares_on_new_patients():
    study = lasso.simulate(0, 1)
    scaled = (study.x - study.x.mean(axis=0)) / study.x.std(axis=0)
    fit = sm.OLS(study.y - study.y.mean(), scaled).fit_regularized(alpha=0.4, L1_wt=1, cnvrg_tol=1e-12, maxiter=500)
    none, some, most = (figures_of(lasso.draw(penalty, 1, 0, 1)) for penalty in (0.01, 0.4, 2))
    assert some["real"] + some["noise"] == np.count_nonzero(fit.params)
    assert some["own"] == pytest.approx((study.y - scaled @ fit.params).std(), rel=1e-4)
    assert some["new"] < min(none["new"], most["new"]) and none["own"] < some["own"]


def test_the_spread_between_centres_follows_the_texts_formula():
    said = figures_of(anatomy.draw(8, -0.15, 1, 0.7, 0.14, -0.4, 1))
    assert (said["first"], said["last"] ** 2) == pytest.approx((0.7, 0.7**2 + 2 * -0.0392 * 8 + 0.14**2 * 64))
