from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.options import to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import Column, Kind, Table, make_column, make_table
from analysis.reports.text import result_text
from analysis.results.figure import Bars
from tests.running import BIRTHS, LBW, cells, column, layer_named, notice, row_named, run

RACE = {"race": {"type": "categorical"}}
SLEEP = pd.read_csv(EXAMPLES["sleep"].path)
LIMITS = "estimate", "low", "high"


def test_each_summary_uses_the_rows_that_its_variable_has():
    table = make_table(a=[1.5, np.nan, 3, 8, 2], b=["x", "", "y", "x", ""], c=[np.nan] * 5, g=list("ppqqq"))
    result = run("summaries", table, describe=["a", "b", "c"], group="g", centiles=True)
    assert result.flow.used == 5
    assert cells(result["summaries"].rows[0], "n", "missing", "mean", "median") == [4, 1, 3.625, 2.5]
    assert cells(result["summaries"].rows[2], "n", "minimum", "maximum") == [3, 2, 8]
    assert column(result["frequencies.b"], "n") == [2, 1, 2, 5]
    assert column(result["frequencies.b"], "proportion") == pytest.approx([2 / 3, 1 / 3])
    assert notice(result, "empty")


@pytest.mark.parametrize("seed", range(6))
def test_a_histogram_loses_no_value(seed):
    rng = np.random.default_rng(seed)
    values = np.round(rng.lognormal(size=rng.integers(2, 900)) * 10.0 ** (seed - 3), 5 - seed) + 0.1 * (seed % 2)
    (bars,) = run("summaries", make_table(x=values), describe=["x"])["histogram.x"].layers
    assert bars.top.sum() == len(values)


def test_a_box_plot_has_tukeys_box_and_its_points_lead_to_their_rows():
    values = np.append(np.linspace(0, 1, 499), 7)
    result = run("summaries", make_table(x=values), describe=["x"])
    box, points, lines = result["box.x"].layers
    assert isinstance(box, Bars)
    assert [*box.bottom, *box.top] == pytest.approx(np.quantile(values, [0.25, 0.75], method="averaged_inverted_cdf"))
    assert (lines.y1.max(), list(points.y), list(points.members.rows_of(0))) == (1, [7], [499])
    assert notice(result, "far_values").personal


def test_names_stay_out_of_reports_and_dates_read_as_dates():
    names = replace(make_column("name", [f"Drug {number}" for number in range(80)]), identifying=False)
    table = Table((names, Column("seen", Kind.DATE, 19_723.0 + np.arange(80))))
    result = run("summaries", table, describe=["name", "seen"])
    assert result["frequencies.name"].personal
    assert row_named(result["frequencies.name"], "30 other")["n"] == 30
    assert "2024-01-01" in result_text(result, "en")
    assert "2024-02-09" in result_text(run("table_one", table, describe=["seen"]), "en")
    with pytest.raises(Refusal, match="80 different values"):
        run("table_one", table, describe=["name"])


def test_table_one_picks_each_summary_and_its_test():
    options = {"describe": ["age", "lwt", "race", "ht"], "group": "low", "tests": True, "differences": True}
    age, lwt, race, *levels, ht = run("table_one", **options, variables=RACE)["table_one"].rows
    normal, low = (part for _, part in BIRTHS.groupby("low"))
    assert [render(age[key]) for key in ("all", "group0", "group1")] == ["23.2 (5.3)", "23.7 (5.6)", "22.3 (4.5)"]
    assert age["p"] == pytest.approx(stats.ttest_ind(normal.age, low.age, equal_var=False).pvalue)
    assert age["smd"] == pytest.approx(
        (normal.age.mean() - low.age.mean()) / np.hypot(normal.age.std(), low.age.std()) * 2**0.5
    )
    assert render(lwt["group1"]) == "120.0 [103.0, 130.0]"
    assert lwt["p"] == pytest.approx(stats.mannwhitneyu(normal.lwt, low.lwt, use_continuity=False).pvalue)
    assert race["p"] == pytest.approx(stats.chi2_contingency(pd.crosstab(BIRTHS.race, BIRTHS.low)).pvalue)
    shares = [pd.get_dummies(part.race, dtype=float)[[1, 2]] for part in (normal, low)]
    gap, pooled = shares[0].mean() - shares[1].mean(), sum(part.cov(ddof=0) for part in shares) / 2
    assert race["smd"] == pytest.approx(np.sqrt(gap @ np.linalg.solve(pooled, gap)))
    assert [render(level["group1"]) for level in levels] == ["23 (39.0%)", "11 (18.6%)", "25 (42.4%)"]
    assert (ht["group1_n"], ht["p"]) == pytest.approx((7, stats.fisher_exact([[125, 5], [52, 7]]).pvalue))


def test_table_one_counts_missing_values_and_asks_about_codes():
    smoke = np.where(np.arange(189) < 10, np.nan, LBW["smoke"].values)
    result = run("table_one", LBW.with_columns([make_column("smoke", smoke)]), describe=["smoke", "race"], group="low")
    smokers, missing, _ = result["table_one"].rows
    assert smokers["all_proportion"] == pytest.approx(BIRTHS.smoke[10:].mean())
    assert cells(missing, "group0_missing", "group1_missing") == [10, 0]
    remedy = notice(result, "few_values").actions[0].options
    assert column(run("table_one", **to_json(remedy))["table_one"], "all_n") == [74, 96, 26, 67]


@pytest.mark.parametrize(
    ("rows", "columns", "p"),
    # R: fisher.test(table(rows, columns))
    [("race", "low", 0.07888813115), ("ptl", "low", 0.0003105539986), ("ftv", "low", 0.2866289319)],
)
def test_fisher_beyond_four_cells(rows, columns, p):
    assert row_named(run("crosstab", rows=rows, columns=columns)["tests"], "Fisher’s exact")["p"] == pytest.approx(p)


def test_a_sparse_table_too_large_to_list_is_simulated():
    result = run("crosstab", rows="race", columns="ftv")
    assert row_named(result["tests"], "Fisher")["p"] == pytest.approx(0.4195049924, abs=0.012)
    assert notice(result, "small_expected")


def test_mantel_haenszel():
    # R: mantelhaen.test(table(smoke, low, race), correct = FALSE), then table(race, low, smoke)
    result = run("crosstab", rows="smoke", columns="low", strata="race")
    assert cells(row_named(result["mantel_haenszel"], "Odds"), *LIMITS) == pytest.approx(
        [3.086381253, 1.490739562, 6.389948641]
    )
    assert row_named(result["tests"], "Cochran")["statistic"] == pytest.approx(9.413402986)
    assert column(result["strata"], "or")[:3] == pytest.approx(
        [19 * 40 / (33 * 4), 6 * 11 / (4 * 5), 5 * 35 / (7 * 20)]
    )
    assert notice(result, "confounding")
    general = row_named(run("crosstab", rows="race", columns="low", strata="smoke")["tests"], "Cochran")
    assert cells(general, "statistic", "df") == pytest.approx([9.41458712483, 2])


def test_matched_pairs_as_strata_give_mcnemars_odds_ratio_and_are_not_listed():
    exposed = [1, 0] * 6 + [0, 1] * 2 + [1, 1] * 3
    table = make_table(exposed=exposed, case=[1, 0] * 11, pair=np.arange(22) // 2)
    result = run("crosstab", table, rows="exposed", columns="case", strata="pair")
    assert row_named(result["mantel_haenszel"], "Odds")["estimate"] == pytest.approx(6 / 2)
    assert "pair =" not in result_text(result, "en")
    assert not notice(result, "heterogeneous_strata")


def test_counts_stand_for_rows():
    counted = BIRTHS.groupby(["smoke", "low", "race"]).size().reset_index(name="n")
    options = {"rows": "smoke", "columns": "low", "strata": "race"}
    weighted, plain = run("crosstab", make_table(**counted), weights="n", **options), run("crosstab", **options)
    assert [weighted[key].rows for key in ("counts", "tests", "strata")] == [
        plain[key].rows for key in ("counts", "tests", "strata")
    ]


def test_the_event_is_never_guessed_and_the_reference_can_change():
    table = make_table(arm=list("AABB"), state=["alive", "dead"] * 2, n=[30, 10, 20, 20])
    options = {"rows": "arm", "columns": "state", "weights": "n"}
    result = run("crosstab", table, **options)
    assert "measures" not in [block.key for block in result.blocks()]
    dead = to_json(notice(result, "no_event").actions[1].options)
    assert row_named(run("crosstab", table, **dead)["measures"], "Risk ratio")["estimate"] == pytest.approx(2)
    assert row_named(run("crosstab", table, **dead, reference="B")["measures"], "Risk ratio")[
        "estimate"
    ] == pytest.approx(0.5)


def test_an_empty_cell_gets_an_exact_limit():
    table = make_table(a=[1, 0, 0], b=[1, 1, 0], n=[5, 3, 7])
    measures = run("crosstab", table, rows="a", columns="b", weights="n")["measures"]
    assert np.isnan(row_named(measures, "Odds ratio")["low"])
    exact = row_named(measures, "Odds ratio, exact")
    assert stats.nchypergeom_fisher.sf(4, 15, 5, 8, exact["low"]) == pytest.approx(0.025)


def test_paired_answers_line_up_whatever_levels_each_column_has():
    table = make_table(before=["no", "yes", "no", "yes"], after=["no", "no", "yes", "yes"], n=[794, 86, 150, 570])
    result = run("crosstab", table, rows="before", columns="after", weights="n", paired=True)
    assert column(result["tests"], "statistic") == pytest.approx([(150 - 86) ** 2 / (150 + 86)])
    assert column(result["measures"], "estimate") == pytest.approx([0.04, 150 / 86])
    all_yes = run("crosstab", table.take(np.array([2, 3])), rows="before", columns="after", weights="n", paired=True)
    assert column(all_yes["tests"], "statistic") == [150]
    with pytest.raises(Refusal, match="share none"):
        run(
            "crosstab",
            table.with_columns([make_column("after", list("abab"))]),
            rows="before",
            columns="after",
            paired=True,
        )


def test_two_groups():
    result = run("compare_groups", outcome="bwt", group="smoke")
    others, smokers = (part.bwt for _, part in BIRTHS.groupby("smoke"))
    for name, equal in (("Welch", False), ("Student", True)):
        known = stats.ttest_ind(smokers, others, equal_var=equal)
        assert cells(row_named(result["tests"], name), "statistic", "p", "low", "high") == pytest.approx(
            [*known, *known.confidence_interval()]
        )
    assert row_named(result["tests"], "Mann")["p"] == pytest.approx(
        stats.mannwhitneyu(smokers, others, use_continuity=False).pvalue
    )
    reverse = run("compare_groups", outcome="bwt", group="smoke", reference=1)
    assert reverse["tests"].rows[0]["difference"] == pytest.approx(others.mean() - smokers.mean())


def test_three_groups():
    # R: oneway.test(bwt ~ race), pairwise.t.test(bwt, race, pool.sd = FALSE)
    result = run("compare_groups", outcome="bwt", group="race")
    welch, usual, ranked = result["tests"].rows
    assert cells(welch, "statistic", "denominator_df", "p") == pytest.approx(
        [5.0926196376, 72.4219181094, 0.008523708957]
    )
    parts = [part.bwt for _, part in BIRTHS.groupby("race")]
    assert (usual["p"], ranked["p"]) == pytest.approx((stats.f_oneway(*parts).pvalue, stats.kruskal(*parts).pvalue))
    assert column(result["pairs"], "holm") == pytest.approx([0.03140685088, 0.03140685088, 0.5843096816])


def test_pairs_give_the_same_in_rows_and_in_columns():
    wide = SLEEP.pivot(index="ID", columns="group", values="extra")
    lone = pd.concat([SLEEP.sample(frac=1, random_state=1), pd.DataFrame({"extra": [9.0], "group": [2], "ID": [77]})])
    in_rows = run("compare_groups", make_table(**lone), design="paired_rows", outcome="extra", group="group", pair="ID")
    in_columns = run(
        "compare_groups", make_table(a=wide[1], b=wide[2]), design="paired_columns", outcome="b", baseline="a"
    )
    known = stats.ttest_rel(wide[2], wide[1])
    for result in (in_rows, in_columns):
        paired, ranked = result["tests"].rows
        assert cells(paired, "statistic", "p", "low", "high") == pytest.approx([*known, *known.confidence_interval()])
        assert cells(ranked, "statistic", "p") == [45, 2 / 2**9]
    assert in_rows.flow.used == 20


def test_rows_that_cannot_be_paired_or_should_be():
    twice = make_table(**pd.concat([SLEEP, SLEEP[:1]]))
    with pytest.raises(Refusal, match="Rows 1 and 21"):
        run("compare_groups", twice, design="paired_rows", outcome="extra", group="group", pair="ID")
    with pytest.raises(Refusal, match="20 rows are 10 patients") as asked:
        run("compare_groups", make_table(**SLEEP), outcome="extra", group="group", id="ID")
    (paired,) = (reply.options for reply in asked.value.replies if "paired" in render(reply.label))
    assert run("compare_groups", make_table(**SLEEP), **to_json(paired))["tests"].rows[0]["df"] == 9


def test_differences_that_tie_on_paper_tie():
    before = np.arange(1, 9) / 10
    table = make_table(a=before, b=np.round(before + np.array([1, 1, 1, -1, 1, -1, 1, 1]) / 10, 1))
    assert (
        run("compare_groups", table, design="paired_columns", outcome="b", baseline="a")["tests"].rows[1]["statistic"]
        == 6 * 4.5
    )


def test_checks_on_spread_and_skew():
    rng = np.random.default_rng(0)
    table = make_table(y=[*rng.normal(size=25), *rng.lognormal(1, 1.5, 25)], g=np.repeat([0, 1], 25))
    (skewed,) = run("compare_groups", table, outcome="y", group="g").notices
    assert skewed.code == "skewed"
    assert notice(run("compare_groups", table, **to_json(skewed.actions[0].options)), "unequal_variances")
    assert not run("compare_groups", outcome="bwt", group="smoke").notices


def test_each_pair_is_correlated_on_the_rows_that_it_has():
    frame = BIRTHS.assign(age=BIRTHS.age.where(BIRTHS.index % 5 > 0))
    result = run("correlation", make_table(**frame), measurements=["bwt", "lwt", "age"])
    for key in ("pearson", "spearman"):
        known = frame[["bwt", "lwt", "age"]].corr(key).to_numpy()[np.triu_indices(3, 1)]
        assert column(result["correlations"], key) == pytest.approx(known)
    assert column(result["correlations"], "n") == [189, 151, 151]
    line = result["scatter.bwt.lwt"].layers[1]
    assert line.y == pytest.approx(np.polyval(np.polyfit(frame.lwt, frame.bwt, 1), line.x))


def test_a_stray_point_is_noticed():
    rng = np.random.default_rng(1)
    table = make_table(x=[*rng.normal(size=30), 40], y=[*rng.normal(size=30), 40])
    assert notice(run("correlation", table, measurements=["x", "y"]), "not_linear")


def test_the_relation_by_group_on_the_logit_scale():
    result = run("binary_relation", outcome="low", measurement="age", group="smoke", scale="logit")
    for level, part in BIRTHS.groupby("smoke"):
        line = layer_named(result["relation"], f"smoke: {'Yes' if level else 'No'}")
        intercept, slope = smf.logit("low ~ age", part).fit(disp=0).params
        assert line.y == pytest.approx(intercept + slope * line.x)
    model = run("logistic", **to_json(result.actions[0].options))
    assert column(model["coefficients"], "estimate") == pytest.approx(
        list(smf.logit("low ~ age * smoke", BIRTHS).fit(disp=0).params)
    )


def test_a_bent_or_separated_relation_is_named():
    x = np.linspace(-3, 3, 300)
    bent = make_table(x=x, y=np.random.default_rng(1).random(300) < x**2 / 9)
    assert notice(run("binary_relation", bent, outcome="y", measurement="x"), "curved")
    assert notice(run("binary_relation", make_table(x=x, y=x > 0), outcome="y", measurement="x"), "no_fit")


def test_a_marker_whose_low_values_are_positive():
    # pROC: roc(low, lwt, direction = ">"), coords("best"), roc.test against age
    result = run("biomarker", outcome="low", marker="lwt", rivals=["age"])
    assert cells(result["auc"].rows[1], *LIMITS) == pytest.approx([0.6129726206, 0.52435775942, 0.70158748178])
    youden = result["suggested_cutoffs"].rows[0]
    assert cells(youden, "cutoff", "sensitivity_reached", "specificity_reached") == pytest.approx(
        [110, 0.4237288136, 0.7846153846]
    )
    assert cells(result["delong"].rows[1], "p", "low", "high") == pytest.approx(
        [0.300996565, -0.17494369934, 0.05408320391]
    )
    at_120 = run("biomarker", outcome="low", marker="lwt", cutoff=120)["classification"].rows[0]
    assert at_120["events"] == ((BIRTHS.lwt <= 120) & (BIRTHS.low == 1)).sum()
    assert notice(run("biomarker", outcome="low", marker="lwt", positive="high"), "wrong_direction")


def test_delong_between_two_models():
    # pROC: roc.test on the fitted values of the two glms
    options = {"terms": ["age", "smoke", "lwt", "ht"], "models": [{"without": ["lwt", "ht"]}, {}]}
    result = run("comparison", replace(LBW), model="logistic", outcome="low", **options)
    assert result["delong"].rows[1]["p"] == pytest.approx(0.03256784714)


def test_two_hundred_centres_can_be_compared_and_listed():
    rng = np.random.default_rng(3)
    centre, score, died = np.arange(6000) % 200, rng.normal(size=6000), rng.random(6000) < 0.4
    table = make_table(centre=np.array([f"C{each}" for each in centre]), score=score, died=died)
    compared = run("compare_groups", table, outcome="score", group="centre")
    expected = stats.f_oneway(*(score[centre == each] for each in range(200)))
    assert compared["tests"].rows[1]["p"] == pytest.approx(expected.pvalue)
    crossed = run("crosstab", table, rows="centre", columns="died")
    expected = stats.chi2_contingency(stats.contingency.crosstab(centre, died).count)
    assert crossed["tests"].rows[0]["p"] == pytest.approx(expected.pvalue)
    assert len(run("table_one", table, describe=["centre"], group="died")["table_one"].rows) > 200
