from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm

from analysis.data.examples import EXAMPLES
from analysis.lessons import playgrounds
from analysis.lessons.playgrounds import logistic_curve, odds_and_risks, phase_and_amplitude, shrinkage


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
