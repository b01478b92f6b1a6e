import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import ndtr
from statsmodels.stats.proportion import confint_proportions_2indep

from analysis.blocks.describing.testing import Samples
from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.table import make_table
from analysis.estimators import contingency
from analysis.estimators.cutoffs import chosen_position, corrected_accuracy, youden
from analysis.estimators.roc import roc_curve
from analysis.estimators.shifts import median_interval, paired_shift, shift
from analysis.results.figure import Bracket, Tags
from analysis.results.table import STRONG
from tests.running import BIRTHS, cells, column, notice, row_named, run

LIMITS = "estimate", "low", "high"
JUDGED = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])


def limits(found):
    return found.value, found.low, found.high


def said(result):
    return " ".join(map(render, result.main_sentences.lines))


def typed(a, b, c, d, **options):
    counts = {"exposed_events": a, "exposed_others": b, "unexposed_events": c, "unexposed_others": d}
    return run("crosstab", make_table(), source="counts", **counts, **options)


@pytest.mark.parametrize("counts", [(56, 14, 48, 32), (0, 20, 9, 171), (10, 0, 1, 9)])
def test_a_risk_difference_has_newcombes_interval(counts):
    a, b, c, d = counts
    found = row_named(typed(*counts)["measures"], "Risk difference")
    assert cells(found, "low", "high") == pytest.approx(confint_proportions_2indep(a, a + b, c, c + d, "newcomb"))


@pytest.mark.parametrize(
    ("pairs", "gain", "loss"), [(25, 0.09, 0.01), (25, 0.3, 0.1), (50, 0.14, 0.01), (15, 0.5, 0.1)]
)
def test_a_paired_difference_covers_the_truth_over_every_possible_table(pairs, gain, loss):
    tables = [
        (gained, lost, pairs - gained - lost) for gained in range(pairs + 1) for lost in range(pairs + 1 - gained)
    ]
    found = [contingency.paired_difference(gained, lost, pairs) for gained, lost, _ in tables]
    chances = stats.multinomial.pmf(tables, pairs, [gain, loss, 1 - gain - loss])
    assert chances @ [each.low < gain - loss < each.high for each in found] > 0.945
    assert all(each.low <= each.value <= each.high for each in found)


def test_a_paired_difference_has_bonett_and_prices_interval():
    # By hand: (2 − 8) / 23 ± 1.96 √((10 − 36/23) / 23²)
    assert limits(contingency.paired_difference(1, 7, 21)) == pytest.approx((-6 / 21, -0.5084, -0.0134), abs=5e-5)


def test_typed_counts_equal_the_data():
    for key in ("measures", "tests"):
        rows = typed(30, 44, 29, 86)[key].rows, run("crosstab", rows="smoke", columns="low")[key].rows
        assert [row.get("low", row.get("p")) for row in rows[0]] == [row.get("low", row.get("p")) for row in rows[1]]
    assert column(typed(570, 86, 150, 794, paired=True)["measures"], "estimate") == pytest.approx([0.04, 150 / 86])


def test_the_number_needed_to_treat():
    low, high = confint_proportions_2indep(20, 200, 40, 200, "newcomb")
    (row,) = typed(20, 180, 40, 160)["needed_to_treat"].rows
    assert cells(row, "needed", "low", "high") == pytest.approx([10, -1 / low, -1 / high])
    assert render(row["for"]) == "one event fewer"
    assert "∞" in render(typed(20, 180, 22, 178)["needed_to_treat"].rows[0]["low"].text)


def test_non_inferiority_follows_the_limit_on_the_worse_side():
    low, high = map(float, confint_proportions_2indep(22, 200, 20, 200, "newcomb"))
    for worse, limit in (("higher", high), ("lower", -low)):
        assert "was non-inferior" in said(typed(22, 178, 20, 180, margin=limit + 1e-4, worse=worse))
        assert "was not shown" in said(typed(22, 178, 20, 180, margin=limit - 1e-4, worse=worse))
    others, smokers = (part.lwt for _, part in BIRTHS.groupby("smoke"))
    limit = -float(stats.ttest_ind(smokers, others, equal_var=False).confidence_interval().low)
    options = {"outcome": "lwt", "group": "smoke", "worse": "lower"}
    assert "was non-inferior" in said(run("compare_groups", **options, margin=limit + 0.01))
    assert "was not shown" in said(run("compare_groups", **options, margin=limit - 0.01))
    with pytest.raises(Refusal, match="needs two groups"):
        run("compare_groups", outcome="lwt", group="race", margin=1)


def test_trends():
    # prop.trend.test on table(race, low); cor.test(race, bwt, method = "kendall", exact = FALSE)
    row = row_named(run("crosstab", rows="race", columns="low", trend=True)["tests"], "Cochran–Armitage")
    assert cells(row, "statistic", "p") == pytest.approx([3.588513175, 0.05818027516])
    result = run("compare_groups", outcome="bwt", group="race", trend=True)
    assert row_named(result["tests"], "Jonckheere")["p"] == pytest.approx(0.01108281732)
    assert "1 → 2 → 3" in said(result) and not notice(result, "trend_order")
    worded = make_table(g=np.array(["less", "same", "greater"])[BIRTHS.race - 1], y=BIRTHS.low, x=BIRTHS.bwt)
    assert notice(run("crosstab", worded, rows="g", columns="y", trend=True), "trend_order")
    assert notice(run("compare_groups", worded, outcome="x", group="g", trend=True), "trend_order")


@pytest.mark.parametrize(
    ("values", "name", "expected"),
    # friedman.test(judged), and on judged > 5
    [
        (JUDGED, "Friedman", (15.61016949, 0.001362939917)),
        (np.where(JUDGED > 5, "yes", "no"), "Cochran", (13, 0.004636605438)),
    ],
)
def test_several_values_for_each_patient(values, name, expected):
    wide = make_table(**dict(zip("abcd", values.T, strict=True)))
    long = make_table(y=values.ravel(), visit=np.arange(24) % 4, patient=np.arange(24) // 4)
    for result in (
        run("compare_groups", wide, design="paired_columns", baseline="a", outcome="b", later=["c", "d"]),
        run("compare_groups", long, design="paired_rows", outcome="y", group="visit", pair="patient", id="patient"),
    ):
        assert cells(row_named(result["tests"], name), "statistic", "p") == pytest.approx(expected)
        assert len(result["pairs"].rows) == 6


def test_hodges_lehmann_as_in_r():
    # wilcox.test(x, y, conf.int = TRUE), and paired
    x = np.array([1.83, 0.5, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.3])
    y = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.07, 3.14, 1.28])
    assert limits(shift(x, y)) == pytest.approx((0.56, -0.37, 1.183))
    assert limits(paired_shift(x - y)) == pytest.approx((0.455, 0.02, 0.786))


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_hodges_lehmann_on_too_many_pairs_to_list(decimals):
    x, y = np.random.default_rng(decimals).lognormal(size=(2, 900)).round(decimals)
    listed = np.sort(np.subtract.outer(x, y), axis=None)
    rank = round(900**2 / 2 - 1.959964 * 900 * (1801 / 12) ** 0.5)
    assert limits(shift(x, y)) == pytest.approx((np.median(listed), listed[rank - 1], listed[-rank]))
    assert paired_shift(x).value == pytest.approx(np.median(np.add.outer(x, x)[np.triu_indices(900)]) / 2)


@pytest.mark.parametrize("n", [6, 9, 17, 200])
def test_the_interval_of_a_median(n):
    values = np.random.default_rng(n).normal(size=n)
    assert limits(median_interval(values))[1:] == pytest.approx(
        tuple(stats.quantile_test(values).confidence_interval())
    )


def test_one_sample():
    # t.test(bwt, mu = 3000); binom.test on the signs of lwt − 125; wilcox.test; binom.test(74, 189, 0.3)
    assert column(run("summaries", describe=["bwt"], expected_value=3000)["one_sample"], "p")[0] == pytest.approx(
        0.2947654354
    )
    skewed = run("summaries", describe=["lwt"], expected_value=125)
    assert column(skewed["one_sample"], "p")[::2] == pytest.approx([0.163398232, 0.7454832887])
    assert "the median was 121" in said(skewed)
    result = run("summaries", describe=["smoke"], expected_proportion=0.3)
    assert cells(result["one_sample"].rows[1], "p", "low", "high") == pytest.approx(
        [0.0069373107, 0.32150499, 0.46502281]
    )
    assert cells(result["frequencies.smoke"].rows[1], "low", "high") == pytest.approx([0.32150499, 0.46502281])
    assert notice(run("summaries", describe=["bwt"], expected_proportion=0.3), "nothing_to_test")


@pytest.mark.parametrize("summary", ["auto", "mean", "median"])
@pytest.mark.parametrize("shape", ["normal", "skewed", "tiny group", "constant group"])
def test_the_conclusion_the_pairs_and_table_one_follow_one_rule(shape, summary):
    rng, group = np.random.default_rng(2), np.repeat([0, 1, 2], [40, 30, 3 if shape == "tiny group" else 20])
    y = rng.lognormal(size=len(group)) if shape == "skewed" else rng.normal(size=len(group))
    y = np.where(group == 2, 0.5, y) if shape == "constant group" else y
    table, parts = make_table(y=y, g=group), [y[group == each] for each in range(3)]
    result = run("compare_groups", table, outcome="y", group="g", summary=summary)
    (reported,) = (row for row in result["tests"].rows if row.get(STRONG))
    line = run("table_one", table, describe=["y"], group="g", tests=True, summary=summary)["table_one"].rows[0]
    assert (line["test"], line["p"]) == (reported["test"], reported["p"])
    assert render(reported["test"]) in said(result)
    if summary == "median" or (summary == "auto" and shape != "normal"):
        expected = stats.kruskal(*parts).pvalue, stats.mannwhitneyu(*parts[:2]).pvalue
    else:
        equal = "group" in shape
        expected = stats.f_oneway(*parts, equal_var=equal).pvalue, stats.ttest_ind(*parts[:2], equal_var=equal).pvalue
    assert reported["p"] == pytest.approx(expected[0])
    # scipy's Mann–Whitney p is approximate at these sizes.
    assert result["pairs"].rows[0]["p"] == pytest.approx(expected[1], abs=0.005)


def test_very_uneven_groups_hold_the_level():
    studies = (np.random.default_rng(seed).normal(size=126) for seed in range(400))
    rejected = [Samples(np.split(values, [60, 100, 120, 124])).test()[1] < 0.05 for values in studies]
    assert 0.02 < np.mean(rejected) < 0.07


def test_figures_carry_their_numbers():
    (bracket,) = (
        each
        for each in run("compare_groups", outcome="bwt", group="smoke").main_figure.layers
        if isinstance(each, Bracket)
    )
    assert render(bracket.text) == "p =\u00a00.007"
    (tags,) = (
        each for each in run("crosstab", rows="smoke", columns="low").main_figure.layers if isinstance(each, Tags)
    )
    assert list(map(render, tags.texts)) == ["29/115", "30/74"]


def test_a_perfect_marker_is_not_certain():
    y = np.arange(20) < 8
    row = run("biomarker", make_table(y=y, x=y + np.arange(20) / 100), outcome="y", marker="x")["auc"].rows[0]
    low = row["low"]
    variance = low * (1 - low) * (1 + 9 * ((1 - low) / (2 - low) + low / (1 + low))) / (8 * 12)
    assert (row["high"], (1 - low) / variance**0.5) == pytest.approx((1, 1.959964))


def test_corrected_accuracy_is_what_new_patients_would_give():
    y, gaps = (np.arange(40) < 15) * 1.0, []
    for seed in range(150):
        roc = roc_curve(np.random.default_rng(seed).normal(size=40) + y, y, 1 - y)
        at = chosen_position(roc, youden)
        truth = ndtr(1 - roc.scores[at]) + ndtr(roc.scores[at])
        gaps.append(
            [roc.sensitivity[at] + roc.specificity[at] - truth, sum(corrected_accuracy(roc, youden, 1)) - truth]
        )
    apparent, corrected = np.mean(gaps, axis=0)
    assert apparent > 0.1 and abs(corrected) < 0.04


def test_only_a_cut_off_chosen_on_the_data_is_corrected():
    assert "Corrected for the choice" in said(run("biomarker", outcome="low", marker="lwt"))
    assert "Corrected" not in said(run("biomarker", outcome="low", marker="lwt", cutoff=120))


def test_a_trend_is_told_with_its_direction():
    assert "No trend was shown" in said(run("crosstab", rows="race", columns="low", trend=True))
    assert "a downward trend" in said(run("compare_groups", outcome="bwt", group="race", trend=True))
    # Relapses by stage in the National Wilms Tumor Study; prop.trend.test gives 111.6.
    wilms = make_table(stage=[1, 2, 3, 4] * 2, relapse=[1] * 4 + [0] * 4, n=[117, 166, 175, 113, 1455, 886, 769, 347])
    for event, direction in ((1, "an upward"), (0, "a downward")):
        told = said(run("crosstab", wilms, rows="stage", columns="relapse", weights="n", event=event, trend=True))
        assert f"{direction} trend" in told and told.index("stage: 1") < told.index("stage: 2")


def test_a_trend_is_tested_within_the_strata():
    """The risk rises with the dose in all patients, and falls with it in each stage."""
    cells = {(1, 1): (8, 32), (1, 2): (2, 18), (1, 3): (0, 10), (2, 1): (10, 0), (2, 2): (17, 3), (2, 3): (28, 12)}
    rows = [
        (*key, died)
        for key, both in cells.items()
        for died, count in zip((1, 0), both, strict=True)
        for _ in range(count)
    ]
    stage, dose, died = np.array(rows).T
    result = run(
        "crosstab",
        make_table(stage=stage, dose=dose, died=died),
        rows="dose",
        columns="died",
        strata="stage",
        trend=True,
    )
    # Each stratum's sum of products and its variance under permutation, as n - 1 times those of the sample.
    excess = sum(69 * np.cov(dose[stage == each], died[stage == each])[0, 1] for each in (1, 2))
    variance = sum(69 * dose[stage == each].var(ddof=1) * died[stage == each].var(ddof=1) for each in (1, 2))
    assert row_named(result["tests"], "Mantel’s test for trend")["statistic"] == approx(excess**2 / variance)
    assert "downward" in " ".join(map(render, result["reading"].lines))
