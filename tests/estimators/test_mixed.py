"""References: R 4, lme4 and lmerTest, with the call beside each figure."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.progress import Cancelled, listening
from analysis.data.examples import EXAMPLES
from analysis.estimators.logistic import fit_binary
from analysis.estimators.mixed import linear, one_grouping, schur, several_groupings
from analysis.estimators.mixed.linear import LinearMixedModel
from analysis.estimators.mixed.logistic import fit_logistic_mixed
from analysis.estimators.mixed.structure import Grouping
from analysis.estimators.trust_region import expand_by_values, minimise
from tests.estimators.awkward_designs import awkward, codes
from tests.simulate_centres import centres_csv


def example(key, outcome, *terms):
    data = pd.read_csv(EXAMPLES[key].path)
    return data, np.column_stack([np.ones(len(data)), *(data[term] for term in terms)]), data[outcome].to_numpy(float)


def intercepts(values):
    return Grouping(codes(values), np.ones((len(values), 1)), (1,))


def errors(fit):
    return np.sqrt(fit.covariance.diagonal())


def test_random_slopes_match_lmer():
    # lmer(Reaction ~ Days + (Days | Subject)); intervals from nlme::intervals(lme(Reaction ~ Days, , ~ Days | Subject))
    data, x, y = example("sleepstudy", "Reaction", "Days")
    fit = LinearMixedModel(x, y).fit([Grouping(codes(data.Subject), x, (2,))])
    (subjects,) = fit.components
    assert fit.log_likelihood == approx(-871.814136, abs=1e-6)
    assert errors(fit) == approx([6.8245558, 1.5457889], rel=1e-5)
    assert fit.satterthwaite.df(np.eye(2)) == approx([17, 17], rel=1e-4)
    assert [*subjects.sds, subjects.correlations[0, 1]] == approx([24.740448, 5.922133, 0.0655513], rel=1e-4)
    assert [subjects.predictions[1, 0], subjects.conditional_sds[1, 0]] == approx([-40.398577, 12.070837], rel=1e-5)
    assert subjects.sds * np.exp(1.96 * subjects.errors.diagonal()) == approx([39.44, 8.983], rel=0.01)
    assert fit.sigma * np.exp(1.96 * fit.log_sigma_error) == approx(28.729, rel=1e-3)


def test_an_empty_random_part_is_least_squares():
    # logLik(lm(Reaction ~ Days), REML = TRUE)
    _, x, y = example("sleepstudy", "Reaction", "Days")
    assert LinearMixedModel(x, y).log_likelihood([]) == approx(-946.831832, abs=1e-6)


def test_crossed_groups_match_lmer():
    # lmer(diameter ~ 1 + (1 | sample) + (1 | plate))
    data, x, y = example("penicillin", "diameter")
    fit = LinearMixedModel(x, y).fit([intercepts(data["sample"]), intercepts(data.plate)])
    assert fit.log_likelihood == approx(-165.430294, abs=1e-6)
    assert [c.predictions[0, 0] for c in fit.components] == approx([2.187058, 0.804547], rel=1e-4)
    assert [c.conditional_sds[0, 0] for c in fit.components] == approx([0.202171, 0.271359], rel=1e-4)
    assert fit.satterthwaite.df(np.eye(1)) == approx([5.4866], rel=1e-3)


@pytest.mark.parametrize("solver", ["one dense group", "dense complement", "sparse complement"])
def test_three_groupings_agree_with_the_textbook_formulas(solver, monkeypatch):
    if solver != "one dense group":
        monkeypatch.setattr(several_groupings, "MOST_DENSE_EFFECTS", 0)
    if solver == "sparse complement":
        monkeypatch.setattr(schur, "ALWAYS_DENSE", 0)
        monkeypatch.setattr(schur, "DENSE_ADVANTAGE", 0)
        monkeypatch.setattr(schur, "ENTRIES_AT_ONCE", 150)
    monkeypatch.setattr(linear, "best_minimum", lambda objective, _, start, __: minimise(objective, start))
    rng = np.random.default_rng(3)
    centre, x = rng.integers(0, 8, 300), np.column_stack([np.ones(300), rng.normal(5, 2, 300)])
    ward, nurse = (codes(centre * size + rng.integers(0, size, 300)) for size in (4, 3))
    groupings = [Grouping(centre, x, (2,)), Grouping(ward, x, (1, 1)), intercepts(nurse)]
    zs = [(np.eye(g.levels)[g.codes][:, :, None] * g.z[:, None]).reshape(300, -1) for g in groupings]
    y = rng.normal(size=300) + sum(z @ rng.normal(size=z.shape[1]) for z in zs)
    fit = LinearMixedModel(x, y, reml=False).fit(groupings)

    priors = [np.kron(np.eye(g.levels), c.covariance) for g, c in zip(groupings, fit.components, strict=True)]
    v = fit.sigma**2 * np.eye(300) + sum(z @ prior @ z.T for z, prior in zip(zs, priors, strict=True))
    weight, residuals = np.linalg.inv(v), y - x @ fit.coefficients
    assert -2 * fit.log_likelihood == approx(np.linalg.slogdet(2 * np.pi * v)[1] + residuals @ weight @ residuals)
    assert fit.covariance == approx(np.linalg.inv(x.T @ weight @ x))
    for z, prior, component in zip(zs, priors, fit.components, strict=True):
        assert component.predictions.ravel() == approx(prior @ z.T @ weight @ residuals, abs=1e-7)
        posterior = prior - prior @ z.T @ weight @ z @ prior
        assert component.conditional_sds.ravel() ** 2 == approx(posterior.diagonal(), abs=1e-7)


def test_groupings_that_cross_too_widely_are_refused(monkeypatch):
    monkeypatch.setattr(schur, "MAX_DENSE", 5)
    data, x, y = example("penicillin", "diameter")
    with pytest.raises(Refusal, match="at most 5"):
        LinearMixedModel(x, y).fit([intercepts(data["sample"]), intercepts(data.plate)])


def test_a_variance_on_the_boundary_is_exactly_zero():
    data, x, y = example("dyestuff2", "Yield")
    fit = LinearMixedModel(x, y).fit([intercepts(data.Batch)])
    assert fit.converged and fit.components[0].singular and fit.components[0].sds[0] == 0
    assert fit.log_likelihood == approx(-80.914139, abs=1e-6)


def test_units_origin_and_row_order_do_not_change_the_fit():
    data, x, y = example("sleepstudy", "Reaction", "Days")
    order = np.random.default_rng(0).permutation(len(y))
    seconds = (x * [1, 86400] + [0, 1.7e9])[order]
    fit = LinearMixedModel(seconds, y[order] + 1e6, reml=False).fit(
        [Grouping(codes(data.Subject)[order], seconds, (2,))]
    )
    assert fit.log_likelihood == approx(-875.969672, abs=1e-5)
    assert fit.components[0].sds[1] * 86400 == approx(5.7168, rel=1e-4)


def test_groups_reduced_a_few_at_a_time_give_the_same_fit(monkeypatch):
    monkeypatch.setattr(one_grouping, "block_rows", lambda width: 7)
    design = awkward(474)
    fit = LinearMixedModel(design.x, design.columns["y"], design.reml).fit(design.groupings)
    assert fit.log_likelihood == approx(HARD_CASES[474], abs=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_the_exact_derivatives_agree_with_differences(seed):
    design = awkward(seed)
    profile, minimum = LinearMixedModel(design.x, design.columns["y"], design.reml)._search(design.groupings)
    exact = profile.expand(minimum.point + np.random.default_rng(seed).normal(0, 0.3, len(minimum.point)))
    differences = expand_by_values(profile.value, exact.origin, exact.basis)
    assert exact.gradient == approx(differences.gradient, rel=1e-4, abs=1e-4)
    assert exact.hessian == approx(differences.hessian, rel=1e-3, abs=1e-2)


def test_starting_from_a_sample_of_groups_reaches_the_same_optimum(monkeypatch):
    data, x, y = example("sleepstudy", "Reaction", "Days")
    monkeypatch.setattr(linear, "SAMPLED_GROUPS", 4)
    fit = LinearMixedModel(x, y).fit([Grouping(codes(data.Subject), x, (2,))])
    assert fit.log_likelihood == approx(-871.814136, abs=1e-6)


@pytest.mark.parametrize("crossed", [False, True])
def test_an_outcome_that_is_constant_within_groups_is_refused(crossed):
    data, x, _ = example("sleepstudy", "Reaction", "Days")
    groupings = [intercepts(data.Subject), intercepts(data.Days)][: 1 + crossed]
    with pytest.raises(Refusal, match="no residual variation"):
        LinearMixedModel(x, data.Subject.to_numpy(float)).fit(groupings)


# The better of lmer's nloptwrap and bobyqa, from tests/benchmarks/against_lme4.py. One descent ends lower on these.
HARD_CASES = {258: -120.9357932, 474: 20.1011414, 1098: 280.5004484}


@pytest.mark.parametrize(("seed", "lme4"), HARD_CASES.items())
def test_awkward_designs_end_no_lower_than_lme4(seed, lme4):
    design = awkward(seed)
    fit = LinearMixedModel(design.x, design.columns["y"], design.reml).fit(design.groupings)
    assert fit.converged and fit.log_likelihood > lme4 - 1e-6


@pytest.mark.parametrize("seed", [2066, 2730, 2794, 3698])
def test_independent_effects_of_an_uncentred_variable_find_the_distant_optimum(seed):
    design = awkward(seed)
    x, y, (grouping,) = design.x, design.columns["y"], design.groupings
    same_group = grouping.codes[:, None] == grouping.codes

    def profiled(level, slope):
        v = np.eye(len(y)) + same_group * (level**2 + slope**2 * np.outer(x[:, 1], x[:, 1]) / np.mean(x[:, 1] ** 2))
        lower = np.linalg.cholesky(v)
        (squares,) = np.linalg.lstsq(np.linalg.solve(lower, x), np.linalg.solve(lower, y))[1]
        return -np.log(lower.diagonal()).sum() - len(y) / 2 * (1 + np.log(2 * np.pi * squares / len(y)))

    grid = np.logspace(-1, 4.5, 8)
    best_on_grid = max(profiled(level, slope) for level in grid for slope in grid)
    assert LinearMixedModel(x, y, reml=False).fit([grouping]).log_likelihood > best_on_grid


def test_quadrature_matches_glmer():
    # glmer(resp ~ age + smoke + (1 | id), nAGQ = 25)
    data, x, y = example("ohio", "resp", "age", "smoke")
    fit = fit_logistic_mixed(x, y, [intercepts(data.id)], np.zeros(3))
    assert fit.coefficients == approx([-3.10153, -0.175628, 0.398564], rel=1e-4)
    assert errors(fit) == approx([0.219045, 0.0676775, 0.273085], rel=5e-4)
    assert fit.components[0].sds == approx([2.16491], rel=1e-4)


def test_quadrature_adds_points_until_it_matches_brute_force():
    rng = np.random.default_rng(1)
    group, x = np.arange(300) // 3, np.column_stack([np.ones(300), rng.normal(size=300)])
    y = (rng.logistic(size=300) < x[:, 1] + 6 * rng.normal(size=100)[group]).astype(float)
    fit = fit_logistic_mixed(x, y, [intercepts(group)], np.zeros(2))
    grid = np.linspace(-8, 8, 4001)
    eta = (x @ fit.coefficients)[:, None] + fit.components[0].sds[0] * grid
    likelihoods = (1 / (1 + np.exp((1 - 2 * y[:, None]) * eta))).reshape(100, 3, -1).prod(axis=1)
    integrals = likelihoods @ np.exp(-(grid**2) / 2) * (grid[1] - grid[0]) / np.sqrt(2 * np.pi)
    assert fit.converged and fit.points > 15
    assert fit.log_likelihood == approx(np.log(integrals).sum(), abs=1e-4)


def sloping_study(effects, groups=60):
    rng = np.random.default_rng(4)
    group = np.repeat(np.arange(groups), rng.integers(3, 12, groups))
    x = np.column_stack([np.ones(len(group)), rng.integers(0, 4, len(group)), rng.integers(0, 2, len(group))])
    own = (rng.normal(size=(groups, 3)) * [1.5, 0.7, 1.5])[group, :effects]
    return x, 1.0 * (rng.logistic(size=len(x)) < x @ [-1, 0.5, 0.3] + (own * x[:, :effects]).sum(axis=1)), group


@pytest.mark.parametrize(("effects", "blocks"), [(2, (2,)), (2, (1, 1)), (3, (3,))])
def test_quadrature_of_several_effects_reaches_the_maximum_of_a_sum_over_a_fine_grid(effects, blocks):
    x, y, group = sloping_study(effects)
    fit = fit_logistic_mixed(x, y, [Grouping(group, x[:, :effects], blocks)], np.zeros(3))
    grid = np.linspace(-5, 5, 21)[np.indices((21,) * effects).reshape(effects, -1)]
    prior = np.exp(-(grid**2).sum(axis=0) / 2)
    values, axes = np.linalg.eigh(fit.components[0].covariance)
    random = x[:, :effects] @ (axes * np.sqrt(np.abs(values))) @ grid

    def summed(coefficients, scale=1):
        terms = -np.logaddexp(0, (1 - 2 * y[:, None]) * ((x @ coefficients)[:, None] + scale * random))
        return np.log(np.exp((group == np.arange(60)[:, None]) @ terms) @ prior / prior.sum()).sum()

    top, step = summed(fit.coefficients), fit.covariance[1] / errors(fit)[1] / 4
    assert fit.converged and fit.log_likelihood == approx(top, abs=0.01)
    assert max(summed(fit.coefficients + step), summed(fit.coefficients - step), summed(fit.coefficients, 1.03)) < top


@pytest.mark.parametrize("laplace", [False, True])
def test_events_out_of_trials_equal_a_row_for_each_trial(laplace):
    x, y, group = sloping_study(2)
    cells, cell, trials = np.unique(np.column_stack([group, x[:, :2]]), axis=0, return_inverse=True, return_counts=True)
    plain = fit_logistic_mixed(x[:, :2], y, [Grouping(group, x[:, :2], (2,))], np.zeros(2), laplace)
    grouping, shares = Grouping(cells[:, 0].astype(int), cells[:, 1:], (2,)), np.bincount(cell, y) / trials
    fit = fit_logistic_mixed(cells[:, 1:], shares, [grouping], np.zeros(2), laplace, trials * 1.0)
    assert [*fit.coefficients, *errors(fit)] == approx([*plain.coefficients, *errors(plain)], rel=1e-3)


def test_profile_intervals_match_lme4():
    # confint(lmer(..., REML = FALSE)), and confint(glmer(resp ~ age + smoke + (1 | id)))
    data, x, y = example("sleepstudy", "Reaction", "Days")
    (subjects,) = LinearMixedModel(x, y, reml=False).fit([Grouping(codes(data.Subject), x, (2,))]).components
    assert [*subjects.interval(0), *subjects.interval(1)] == approx([14.3814, 37.7160, 3.80116, 8.75338], rel=1e-3)
    data, x, y = example("dyestuff2", "Yield")
    (batches,) = LinearMixedModel(x, y, reml=False).fit([intercepts(data.Batch)]).components
    assert batches.interval(0) == approx((0, 2.08404), rel=1e-3)
    data, x, y = example("ohio", "resp", "age", "smoke")
    (children,) = fit_logistic_mixed(x, y, [intercepts(data.id)], np.zeros(3), laplace=True).components
    assert children.interval(0) == approx((1.93369, 2.88472), rel=1e-3)


def test_laplace_matches_glmer():
    # glmer(resp ~ age + smoke + (age | id), control = glmerControl(tolPwrss = 1e-13))
    data, x, y = example("ohio", "resp", "age", "smoke")
    fit = fit_logistic_mixed(x, y, [Grouping(codes(data.id), x[:, :2], (2,))], np.zeros(3), laplace=True)
    (children,) = fit.components
    assert fit.log_likelihood == approx(-793.99619, abs=1e-5)
    assert errors(fit) == approx([0.429718, 0.266197, 0.307060], rel=1e-3)
    assert [*children.sds, children.correlations[0, 1]] == approx([2.644768, 0.508169, 0.379731], rel=1e-4)
    assert [children.predictions[0, 0], children.conditional_sds[0, 0]] == approx([-0.488154, 2.199496], rel=1e-4)


def test_laplace_finds_the_higher_of_two_optima():
    # glmer(y > median(y) ~ a + b + (a | g)), a standardised: −34.66371 by default, −34.56924 from theta = c(1, -2, 0)
    design = awkward(145)
    y = (design.columns["y"] > np.median(design.columns["y"])) * 1.0
    fit = fit_logistic_mixed(design.x, y, design.groupings, fit_binary(design.x, y).coefficients, laplace=True)
    assert fit.converged and fit.log_likelihood == approx(-34.56924, abs=1e-4)


def test_crossed_logistic_groups_reach_the_boundary():
    # glmer(resp ~ smoke + (1 | id) + (1 | age))
    data, x, y = example("ohio", "resp", "smoke")
    fit = fit_logistic_mixed(x, y, [intercepts(data.id), intercepts(data.age)], np.zeros(2))
    assert fit.log_likelihood == approx(-798.370178, abs=1e-4)
    assert [component.singular for component in fit.components] == [False, True]


def test_a_fit_can_be_cancelled():
    def cancel(_):
        raise Cancelled

    data, x, y = example("sleepstudy", "Reaction", "Days")
    with listening(cancel), pytest.raises(Cancelled):
        LinearMixedModel(x, y).fit([intercepts(data.Subject)])


def test_the_simulated_example_is_what_its_generator_writes():
    assert EXAMPLES["centres"].path.read_text(encoding="utf-8") == centres_csv()


@pytest.mark.parametrize(("groups", "crossed"), [(200, False), (4000, False), (500, True)])
def test_the_higher_of_two_optima_is_found_among_many_groups(groups, crossed):
    """The term acts only within groups. The lower optimum has no group variance, and a slope near zero."""
    rng, group = np.random.default_rng(0), np.arange(3 * groups) // 3
    within = rng.normal(0, 0.2, len(group))
    x = np.column_stack([np.ones(len(group)), rng.normal(size=groups)[group] + within])
    groupings = [intercepts(group), *[intercepts(rng.integers(0, 8, len(group)))] * crossed]
    fit = LinearMixedModel(x, -20 * within + rng.normal(0, 0.3, len(group))).fit(groupings)
    assert fit.coefficients[1] == approx(-20, rel=0.02)
