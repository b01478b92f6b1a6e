"""The linear mixed model as users run it. References: lme4, lmerTest and emmeans, with the call beside each."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.options import to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_column, make_table
from analysis.results.figure import Line, Points, Segments
from tests import running
from tests.running import notice

SLOPES = [{"group": "centre", "slopes": ["hours"]}]


def run(table, key="mixed", **options):
    return running.run(key, table, **options)


def follow(table, action, key="mixed"):
    return run(table, action.analysis or key, **to_json(action.options))


def layers(figure, kind):
    return [layer for layer in figure.layers if isinstance(layer, kind)]


def estimates(table):
    return {render(row["measure"]): row.get("estimate") for row in table.rows}


@pytest.fixture(scope="module")
def centres():
    return run("centres", outcome="hba1c", terms=["hours"], random=SLOPES)


def test_a_slope_far_from_zero_gives_the_same_fit():
    table = EXAMPLES["centres"].read()
    shifted = table.with_columns([make_column("hours", table["hours"].numbers + 1e7)])
    far = run(shifted, outcome="hba1c", terms=["hours"], random=SLOPES)["coefficients"].rows[1]
    assert [far["estimate"], far["se"], far["df"]] == approx([-0.154031, 0.0247972, 17.0345], rel=1e-4)


def test_the_centres_example_matches_lmer(centres):
    # lmer(hba1c ~ hours + (hours | centre)), then ranova()
    slope = centres["coefficients"].rows[1]
    assert [slope["estimate"], slope["se"], slope["df"]] == approx([-0.154031, 0.0247972, 17.0345], rel=1e-4)
    spread = [row["estimate"] for row in centres["random_effects"].rows[1:]]
    assert spread == approx([0.626873, 0.0942847, -0.32757, 0.627481], rel=2e-4)
    (test,) = centres["random_tests"].rows
    assert test["statistic"] == approx(22.19629, rel=1e-6)
    assert test["p"] == approx((stats.chi2.sf(22.19629, 1) + stats.chi2.sf(22.19629, 2)) / 2, rel=1e-4)
    assert not centres.notices


def test_the_slope_sentence_is_centred_on_the_mean_slope(centres):
    assert "between −0.339 and 0.0308" in render(centres["variation_sentences"].lines[1])


def test_shrinkage_goes_from_separate_regressions_to_predictions_nearer_the_truth(centres):
    # coef(lm(hba1c ~ hours, subset = centre == "C01")) and coef(fit)$centre["C01", ]
    separate, mixed = layers(centres["shrinkage_0"], Points)
    first = separate.members.names.index("C01")
    assert [separate.y[first], mixed.x[first], mixed.y[first]] == approx([-0.096875, 8.239929, -0.127857], rel=1e-4)
    true_slopes = EXAMPLES["centres"].read()["true_slope"].numbers
    truth = [true_slopes[separate.members.rows_of(point)[0]] for point in range(24)]
    assert np.std(mixed.y - truth) < 0.6 * np.std(separate.y - truth)


def test_panels_rise_in_size_and_draw_the_three_lines(centres):
    figures = centres["panels"].figures
    sizes = [len(figure.layers[0].x) for figure in figures]
    assert len(sizes) == 24 and sizes == sorted(sizes)
    data = EXAMPLES["centres"].read()
    panel = next(figure for figure in figures if render(figure.title).startswith("C01"))
    slopes = [np.polyfit(line.x, line.y, 1)[0] for line in layers(panel, Line)]
    pooled = np.polyfit(data["hours"].numbers, data["hba1c"].numbers, 1)[0]
    assert slopes == approx([pooled, -0.096875, -0.127857], rel=1e-4)


def test_the_variance_curve_follows_the_course_formula(centres):
    total = centres["variance_along"].layers[0]
    tau0, tau1, rho, sigma = 0.626873, 0.0942847, -0.32757, 0.627481
    assert total.y == approx(tau0**2 + 2 * rho * tau0 * tau1 * total.x + (tau1 * total.x) ** 2 + sigma**2, rel=1e-3)


def test_caterpillar_points_and_saved_columns_belong_to_their_groups_rows():
    table = EXAMPLES["sleepstudy"].read()
    table = table.take(np.random.default_rng(0).permutation(180))
    result = run(table, outcome="Reaction", terms=["Days"], random=[{"group": "Subject", "slopes": ["Days"]}])
    (points,), (intervals,) = (layers(result["caterpillar_0_0"], kind) for kind in (Points, Segments))
    lowest = int(np.argmin(points.y))
    assert points.members.label(lowest) == "309"
    assert sorted(points.members.rows_of(lowest)) == list(range(10, 20))
    assert intervals.x1[lowest] == approx(-40.3986 + 1.96 * 12.0708, rel=1e-4)
    assert result.savable[0].spread(180)[10:20] == approx(-40.3986, rel=1e-5)


def test_joint_tests_and_adjusted_means_match_lmertest_and_emmeans():
    # lmer(hba1c ~ band + (1 | centre)), band = cut(hours, c(-1, 2, 5, 9)); anova(), emmeans(), ranova()
    table = EXAMPLES["centres"].read()
    bands = np.array(list("abc"))[np.digitize(table["hours"].numbers, [2, 5], right=True)]
    table = table.with_columns([make_column("band", bands)])
    result = run(table, outcome="hba1c", terms=["band"], random=[{"group": "centre"}], against="band")
    (test,) = result["term_tests"].rows
    assert [test["statistic"], test["denominator_df"]] == approx([68.01447, 444.8411], rel=1e-4)
    first = result["adjusted"].rows[0]
    assert [first["estimate"], first["low"], first["high"]] == approx([7.90, 7.60, 8.19], abs=0.005)
    assert result["random_tests"].rows[0]["p"] == approx(1.888237e-40 / 2, rel=1e-3, abs=0)


def test_r_squared_and_icc_match_their_definitions():
    # lmer(Reaction ~ Days + (Days | Subject)), through the formulas of Johnson (2014)
    result = run("sleepstudy", outcome="Reaction", terms=["Days"], random=[{"group": "Subject", "slopes": ["Days"]}])
    assert list(estimates(result["shares"]).values()) == approx([0.7217, 0.2787, 0.7992], abs=1e-4)


def test_a_nested_icc_includes_the_outer_groups():
    result = run("pastes", outcome="strength", random=[{"group": "batch"}, {"group": ["batch", "cask"]}])
    batch, cask, residual = 1.287365**2, 2.904078**2, 0.823408**2
    shares = list(estimates(result["shares"]).values())[:2]
    assert shares == approx(np.array([batch, batch + cask]) / (batch + cask + residual), rel=1e-4)


def simulated(level, slope, groups=12, seed=0):
    """Each group's residuals are orthogonal to its line, so its own estimates are exactly those given."""
    rng = np.random.default_rng(seed)
    group, x = np.repeat(np.arange(groups), 4), np.tile([-3.0, -1, 1, 3], groups)
    effect, noise = rng.normal(size=groups)[group], rng.normal(size=groups)[group] * np.tile([1, -1, -1, 1], groups)
    return make_table(g=group, x=x, arm=group % 2, y=x + effect * (level + slope * x) + noise)


def test_a_zero_slope_variance_offers_the_intercept_model():
    table = simulated(level=3, slope=0)
    result = run(table, outcome="y", terms=["x"], random=[{"group": "g", "slopes": ["x"]}])
    found = notice(result, "singular")
    assert "zero for: slope of x" in render(found.finding)
    assert result["random_tests"].rows[0]["p"] == 1
    assert not follow(table, found.actions[0]).notices


def test_a_correlation_of_one_offers_independent_effects():
    table = simulated(level=3, slope=1)
    found = notice(run(table, outcome="y", terms=["x"], random=[{"group": "g", "slopes": ["x"]}]), "singular")
    assert "+1" in render(found.finding)
    assert not follow(table, found.actions[0]).notices


def test_no_group_variance_offers_ordinary_regression():
    result = run("dyestuff2", outcome="Yield", random=[{"group": "Batch"}])
    assert notice(result, "singular").actions[0].analysis == "linear"
    as_term = follow("dyestuff2", notice(result, "few_groups").actions[0])
    assert len(as_term["coefficients"].rows) == 6


def test_a_slope_that_is_constant_within_groups_is_left_out():
    table = simulated(level=3, slope=0)
    result = run(table, outcome="y", terms=["x", "arm"], random=[{"group": "g", "slopes": ["arm"]}])
    simpler = follow(table, notice(result, "constant_slope").actions[0])
    assert result["fit"].rows == simpler["fit"].rows and not simpler.notices


@pytest.mark.parametrize(
    ("example", "options", "cause"),
    [
        ("centres", {"outcome": "hba1c"}, "groups the rows"),
        ("centres", {"outcome": "hba1c", "random": [{"group": "patient"}]}, "differs in every row"),
        ("centres", {"outcome": "true_slope", "random": [{"group": "centre"}]}, "never varies within"),
        ("centres", {"outcome": "hba1c", "terms": ["centre"], "random": [{"group": "centre"}]}, "not as both"),
        ("centres", {"outcome": "hba1c", "random": [{"group": "centre"}, {"group": "true_slope"}] * 2}, "same groups"),
        ("centres", {"outcome": "hba1c", "random": [{"group": "hours", "slopes": ["centre"]}]}, "limit is 6"),
        ("sleep", {"outcome": "extra", "random": [{"group": "ID", "slopes": ["group"]}]}, "two measurements"),
    ],
)
def test_a_model_that_cannot_be_estimated_is_refused_with_its_cause(example, options, cause):
    with pytest.raises(Refusal, match=cause):
        run(example, **options)


def test_a_categorical_slope_and_a_spline_are_drawn():
    rng = np.random.default_rng(1)
    group, phase, x = np.arange(360) // 12, np.arange(360) % 3, rng.random(360)
    y = rng.normal(size=(30, 3))[group, phase] + np.sin(4 * x) + rng.normal(0, 0.3, 360)
    table = make_table(g=group, phase=np.array(list("abc"))[phase], x=x, y=y)
    random = [{"group": "g", "slopes": ["phase"]}]
    result = run(table, outcome="y", terms=["phase", "x"], variables={"x": {"form": "spline"}}, random=random)
    assert len(result["random_effects"].rows) == 8
    points, _, separate, _ = result["panels"].figures[0].layers
    assert separate.y == approx([points.y[points.x == level].mean() for level in range(3)])


def test_a_crude_effect_leaves_out_the_random_slopes_of_other_variables():
    table = simulated(level=3, slope=1)
    both = run(table, outcome="y", terms=["x", "arm"], random=[{"group": "g", "slopes": ["x"]}], crude=True)
    alone = run(table, outcome="y", terms=["arm"], random=[{"group": "g"}])
    assert both["crude_adjusted"].rows[1]["crude_low"] == approx(alone["effects"].rows[0]["low"])
