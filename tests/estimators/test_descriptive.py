from itertools import product

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import SquareTable, StratifiedTable, Table2x2, mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from analysis.estimators import contingency, means, ranks
from analysis.estimators.fisher import fisher_exact, fisher_simulated
from analysis.estimators.lowess import lowess
from analysis.estimators.proportions import clopper_pearson, wilson

seeds = pytest.mark.parametrize("seed", range(5))


def limits(estimate):
    return estimate.value, estimate.low, estimate.high


@seeds
@pytest.mark.parametrize("largest", [4, 40, 40_000])
def test_fisher_on_four_cells(seed, largest):
    counts = np.random.default_rng(seed).integers(largest - min(largest, 400), largest, (2, 2)) + np.eye(2)
    assert fisher_exact(counts) == pytest.approx(stats.fisher_exact(counts).pvalue, rel=1e-7)


@seeds
def test_fisher_on_larger_tables_against_listing_them_all(seed):
    counts = np.random.default_rng(seed).integers(0, 3, (3, 3)) + np.eye(3, dtype=int)
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    tables = []
    for free in product(range(columns.max() + 1), repeat=4):
        top = np.reshape(free, (2, 2))
        top = np.column_stack([top, rows[:2] - top.sum(axis=1)])
        tables.append(np.vstack([top, columns - top.sum(axis=0)]))
    law = stats.random_table(rows, columns)
    chances = law.pmf([table for table in tables if table.min() >= 0])
    expected = chances[chances <= law.pmf(counts) * (1 + 1e-7)].sum()
    assert fisher_exact(counts) == pytest.approx(expected)
    assert fisher_simulated(counts, seed) == pytest.approx(expected, abs=0.015)


def test_fisher_gives_up_on_a_table_too_large_to_list():
    assert fisher_exact(np.full((6, 6), 500.0)) is None


@seeds
def test_one_stratum_gives_the_usual_intervals(seed):
    counts = np.random.default_rng(seed).integers(1, 60, (2, 2)).astype(float)
    known, risks, sizes = Table2x2(counts), counts[:, 0] / counts.sum(axis=1), counts.sum(axis=1)
    assert limits(contingency.odds_ratio(counts[None])) == pytest.approx((known.oddsratio, *known.oddsratio_confint()))
    assert limits(contingency.risk_ratio(counts[None])) == pytest.approx((known.riskratio, *known.riskratio_confint()))
    gap, se = risks[0] - risks[1], np.sqrt((risks * (1 - risks) / sizes).sum())
    assert limits(contingency.wald_difference(counts[None])) == pytest.approx(
        (gap, *stats.norm.interval(0.95, gap, se))
    )


@seeds
def test_strata(seed):
    strata = np.random.default_rng(seed).integers(1, 30, (4, 2, 2)).astype(float)
    known = StratifiedTable(list(strata))
    expected = known.oddsratio_pooled, *known.oddsratio_pooled_confint()
    assert limits(contingency.odds_ratio(strata)) == pytest.approx(expected)
    assert contingency.risk_ratio(strata).value == pytest.approx(known.riskratio_pooled)
    assert contingency.cochran_mantel_haenszel(strata).p == pytest.approx(known.test_null_odds().pvalue)
    assert contingency.breslow_day(strata).p == pytest.approx(known.test_equal_odds(adjust=True).pvalue)
    one_sided = np.concatenate([strata, [[[3, 4], [0, 0]]]])
    assert limits(contingency.odds_ratio(one_sided)) == pytest.approx(expected)
    assert contingency.breslow_day(one_sided).df == 3


@pytest.mark.parametrize("measure", ["risk_ratio", "risk_difference"])
def test_stratified_intervals_cover_the_truth_even_in_small_strata(measure):
    rng, sizes = np.random.default_rng(0), np.tile([2, 5], (150, 1))
    baseline = rng.uniform(0.1, 0.5, 150)
    truth, exposed = (1.5, 1.5 * baseline) if measure == "risk_ratio" else (0.2, baseline + 0.2)
    events = rng.binomial(sizes, np.column_stack([exposed, baseline]), (3000, 150, 2))
    found = map(getattr(contingency, measure), np.stack([events, sizes - events], axis=-1).astype(float))
    assert np.mean([each.low < truth < each.high for each in found]) == pytest.approx(0.95, abs=0.012)


@seeds
def test_paired_counts(seed):
    counts = np.random.default_rng(seed).integers(1, 20, (3, 3)).astype(float)
    assert contingency.symmetry_test(counts).p == pytest.approx(SquareTable(counts).symmetry().pvalue)
    small = counts[:2, :2]
    assert contingency.symmetry_test(small).p == pytest.approx(mcnemar(small, exact=False, correction=False).pvalue)
    assert contingency.exact_mcnemar(small[0, 1], small[1, 0]) == pytest.approx(mcnemar(small).pvalue)


@pytest.mark.parametrize("events", [0, 3, 17])
def test_intervals_of_a_proportion(events):
    assert wilson(events, 17) == pytest.approx(proportion_confint(events, 17, method="wilson"))
    assert clopper_pearson(events, 17) == pytest.approx(proportion_confint(events, 17, method="beta"))


@seeds
def test_means(seed):
    rng = np.random.default_rng(seed)
    groups = [1e6 + rng.normal(index, 1 + index, rng.integers(3, 40)) for index in range(3)]
    moments = [means.Moments.of(values) for values in groups]
    for test, equal in ((means.student, True), (means.welch, False)):
        found, known = test(*moments[:2]), stats.ttest_ind(*groups[:2], equal_var=equal)
        assert (found.p, found.df, *found.interval) == pytest.approx(
            (known.pvalue, known.df, *known.confidence_interval())
        )
    assert means.anova(groups).p == pytest.approx(stats.f_oneway(*groups).pvalue)
    assert means.brown_forsythe(groups) == pytest.approx(stats.levene(*groups).pvalue)
    assert moments[0].skewness == pytest.approx(stats.skew(groups[0]))
    p_values = rng.random(6) / 4
    assert means.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_equal_values_have_no_t():
    with np.errstate(all="ignore"):
        assert np.isnan(means.student(means.Moments.of(np.full(7, 0.1)), means.Moments.of(np.full(9, 0.3))).p)


@seeds
def test_exact_rank_tests_allow_for_ties(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(0, 6, 5).astype(float), rng.integers(1, 7, 7).astype(float)
    listing = stats.PermutationMethod(n_resamples=np.inf)
    found, known = ranks.mann_whitney(first, second), stats.mannwhitneyu(first, second, method=listing)
    assert (found.statistic, found.p) == pytest.approx(tuple(known))
    gaps = second - 3
    assert ranks.signed_rank(gaps).p == pytest.approx(stats.wilcoxon(gaps[gaps != 0], method=listing).pvalue)


@seeds
def test_rank_tests_and_correlations_on_more_values(seed):
    rng = np.random.default_rng(seed)
    x, y, z = rng.integers(0, 12, (3, 150)).astype(float)
    assert ranks.mann_whitney(x, y).p == pytest.approx(stats.mannwhitneyu(x, y, use_continuity=False).pvalue)
    assert ranks.signed_rank(x - y).p == pytest.approx(stats.wilcoxon(x, y).pvalue)
    assert ranks.kruskal_wallis([x, y, z]).p == pytest.approx(stats.kruskal(x, y, z).pvalue)
    found, known = ranks.pearson(x, y), stats.pearsonr(x, y)
    assert (found.r, found.p, found.low, found.high) == pytest.approx((*known, *known.confidence_interval()))
    found = ranks.spearman(ranks.value_order(x)[:90], ranks.value_order(y)[:90])
    assert (found.r, found.p) == pytest.approx(tuple(stats.spearmanr(x[:90], y[:90])))


def running_line(x, y, row, bandwidth):
    """The formula of Stata's manual, for sorted rows."""
    reach = int((len(x) * bandwidth - 0.5) // 2)
    window = slice(max(0, row - reach), row + reach + 1)
    gaps = x[window] - x[row]
    weights = (1 - np.abs(gaps / (1.0001 * np.abs(gaps).max())) ** 3) ** 3
    return np.polyfit(gaps, y[window], 1, w=np.sqrt(weights))[1]


@pytest.mark.parametrize(("count", "bandwidth", "gap"), [(120, 0.8, 1e-10), (120, 1, 1e-10), (30_000, 0.3, 0.002)])
def test_lowess_follows_statas_formula(count, bandwidth, gap):
    rng = np.random.default_rng(1)
    x = np.sort(rng.lognormal(size=count))
    y = (rng.random(count) < x / (1 + x)).astype(float)
    at, smooth = lowess(x[::-1], y[::-1], bandwidth=bandwidth)
    rows = np.abs(x - at[:, None]).argmin(axis=1)
    assert smooth == pytest.approx([running_line(x, y, row, bandwidth) for row in rows], abs=gap)


def test_lowess_reads_weights_as_repeated_rows():
    rng = np.random.default_rng(2)
    x, y, counts = rng.integers(0, 15, 60).astype(float), rng.random(60), rng.integers(1, 5, 60)
    assert lowess(x, y, counts.astype(float))[1] == pytest.approx(lowess(x.repeat(counts), y.repeat(counts))[1])


def test_stratified_and_paired_intervals_are_those_of_metafor():
    # rma.mh(ai=c(12,7,20), bi=c(18,25,11), ci=c(6,3,14), di=c(30,21,26), measure="RR"), and "RD"
    strata = np.array([[[12, 18], [6, 30]], [[7, 25], [3, 21]], [[20, 11], [14, 26]]], float)
    assert limits(contingency.risk_ratio(strata)) == pytest.approx((1.972010399, 1.301723370, 2.987443494))
    assert limits(contingency.wald_difference(strata)) == pytest.approx((0.2157812524, 0.0914253052, 0.3401371996))
    # summary(escalc("MPRD", ai=30, bi=20, ci=10, di=40))
    assert limits(contingency.wald_paired_difference(20, 10, 100)) == pytest.approx(
        (0.1, -0.005547290728, 0.205547290728)
    )
