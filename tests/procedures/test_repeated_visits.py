"""Repeated visits, against R's mmrm 0.3 and emmeans; AR(1) residuals, against nlme and a dense likelihood."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from analysis.data.table import make_table
from analysis.procedures.registry import load
from analysis.reports.text import result_text
from tests.running import cells, column, notice, row_named, run

FEV, FRAME = read_table(EXAMPLES["fev"].path), pd.read_csv(EXAMPLES["fev"].path)
LONG = {"outcome": "FEV1", "subject": "USUBJID", "visit": "AVISIT", "group": "ARMCD"}
VISITS = ["VIS1", "VIS2", "VIS3", "VIS4"]


def table_of(frame):
    return make_table(**{name: frame[name].tolist() for name in frame})


def trial(table=FEV, **options):
    return run("repeated", table, **LONG | options)


def differences(result):
    return np.array([cells(row, "estimate", "se", "df") for row in result["differences"].rows if "se" in row])


def with_baseline_rows():
    first = FRAME[FRAME.AVISIT == "VIS1"]
    return pd.concat([FRAME, first.assign(AVISIT="VIS0", FEV1=first.FEV1_BL)])


@pytest.mark.parametrize(
    ("covariance", "loglik", "last", "holm", "interaction"),
    [
        ("unstructured", -1719.72512, (5.00429384, 1.71288856, 133.29532), 7.97991e-5, (0.3882578, 143.98008)),
        ("ar1", -1782.72618, (4.81720207, 1.18276417, 501.879542), 2.544436e-4, (0.3630783, 335.26356)),
        ("compound", -1780.91866, (4.92867125, 1.17104624, 516.631401), 4.140388e-4, (0.2754699, 401.60839)),
    ],
)
def test_each_covariance_equals_mmrm(covariance, loglik, last, holm, interaction):
    result = trial(baseline="FEV1_BL", covariance=covariance)
    assert row_named(result["fit"], "Restricted")["value"] == approx(loglik, abs=1e-5)
    assert differences(result)[-1] == approx(last, rel=1e-5)
    assert result["differences"].rows[0]["adjusted_p"] == approx(holm, rel=1e-4)
    assert cells(result["overall_tests"].rows[0], "statistic", "denominator_df") == approx(interaction, rel=1e-5)
    assert bool(notice(result, "covariance_misfit")) == (covariance != "unstructured")


def test_means_and_changes_equal_emmeans_at_the_patients_mean_baseline():
    result = trial(baseline="FEV1_BL")
    assert cells(result["means"].rows[-1], "estimate", "low", "n") == approx([52.9939897, 50.5939798, 67], rel=1e-6)
    assert result["changes"].rows[9]["estimate"] == approx(52.9939897 - 40.1253193, rel=1e-6)
    assert cells(result["covariance"].rows[-1], "sd", "with_1") == approx([10.0162201, 0.2476625], rel=1e-5)
    assert result.flow.patients.used == 197
    assert [render(row.text_at(4)) for row in result.main_figure.below.rows] == ["67", "67"]


def test_without_a_baseline_changes_count_from_the_first_visit():
    result = trial(method="ml")
    assert row_named(result["fit"], "Log")["value"] == approx(-1730.07251, abs=1e-5)
    assert cells(result["changes"].rows[-1], "estimate", "se", "df") == approx(
        [0.5031409, 1.8430808, 130.02058], rel=1e-4
    )


def test_wide_data_give_the_same_result():
    wide = FRAME.pivot(index=["USUBJID", "ARMCD", "FEV1_BL"], columns="AVISIT", values="FEV1").reset_index()
    options = {"visits": VISITS[::-1], "group": "ARMCD", "baseline": "FEV1_BL", "crude": True}
    result = run("repeated", table_of(wide), **options)
    assert differences(result) == approx(differences(trial(baseline="FEV1_BL")))
    assert (result.flow.used, result.flow.available) == (197, 200)
    assert "\t" not in result_text(result, "fr")


def test_a_baseline_held_as_a_visit_is_the_same_baseline():
    table, expected = table_of(with_baseline_rows()), differences(trial(baseline="FEV1_BL"))
    (adjust,) = notice(trial(table), "unadjusted_baseline").actions
    assert differences(load("repeated").run(table, adjust.options)) == approx(expected)
    assert differences(trial(table, baseline="FEV1_BL")) == approx(expected)


def test_on_the_log_scale_the_baseline_is_logged_too():
    logs = table_of(FRAME.assign(FEV1=np.log(FRAME.FEV1), FEV1_BL=np.log(FRAME.FEV1_BL)))
    ratios, plain = trial(baseline="FEV1_BL", log_outcome=True), trial(logs, baseline="FEV1_BL")
    for key in ("differences", "changes", "means"):
        assert column(ratios[key], "low") == approx(np.exp(column(plain[key], "low")))


@pytest.mark.parametrize("seed", range(5))
def test_complete_data_give_students_test_at_each_visit_and_hotellings_over_them(seed):
    rng = np.random.default_rng(seed)
    arm, values = np.arange(13) % 3 == 0, rng.normal(size=(13, 3)).cumsum(axis=1) * 10.0 ** rng.integers(-6, 7)
    result = run(
        "repeated", make_table(arm=arm, a=values[:, 0], b=values[:, 1], c=values[:, 2]), visits=[*"abc"], group="arm"
    )
    assert column(result["differences"], "p") == approx(stats.ttest_ind(values[arm], values[~arm]).pvalue, rel=1e-5)
    gap = values[arm].mean(axis=0) - values[~arm].mean(axis=0)
    pooled = (4 * np.cov(values[arm].T) + 7 * np.cov(values[~arm].T)) / 11
    t2 = gap @ np.linalg.solve(pooled, gap) / (1 / 5 + 1 / 8)
    assert result["overall_tests"].rows[1]["corrected_p"] == approx(stats.f.sf(t2 * 9 / 33, 3, 9), rel=1e-4)


def test_one_group_gives_changes_and_three_give_each_against_the_reference():
    alone = trial(group="")
    assert alone.main_table.key == "changes" and "“VIS4”, the mean of FEV1 went from 34.9 to 50.4" in render(
        alone.main_sentences.lines[0]
    )
    arms = FRAME.assign(ARMCD=np.where(FRAME.SEX == "Male", FRAME.ARMCD, "ZZ"))
    rows = trial(table_of(arms))["differences"].rows
    assert [render(row["visit"]) for row in rows if "p" not in row] == ["TRT vs PBO", "ZZ vs PBO"]
    assert min(row["adjusted_p"] / row["p"] for row in rows if "p" in row) >= 1


def test_a_visit_that_one_group_lacks_has_no_difference():
    result = trial(table_of(FRAME[(FRAME.ARMCD == "PBO") | (FRAME.AVISIT != "VIS4")]))
    assert "p" not in result["differences"].rows[-1] and "VIS3" in render(result.main_sentences.lines[0])
    assert "nan" not in result_text(result, "en").split()


def test_too_few_patients_for_the_covariance_are_offered_a_simpler_one():
    few = table_of(FRAME[FRAME.USUBJID.isin([f"PT{number}" for number in range(1, 11)])])
    with pytest.raises(Refusal, match="cannot estimate this covariance") as refused:
        trial(few)
    assert [len(load("repeated").run(few, reply.options).main_table.rows) for reply in refused.value.replies] == [4, 4]


def test_a_visit_entered_twice_is_refused_with_its_rows():
    with pytest.raises(Refusal, match=r"PT1.*VIS2") as refused:
        trial(table_of(pd.concat([FRAME, FRAME.iloc[[1]]])))
    assert refused.value.rows == (1, 800)


def test_two_series_of_one_patient_are_flagged():
    pairs = table_of(FRAME.assign(patient=np.arange(800) // 8))
    assert notice(trial(replace(pairs, id="patient")), "repeated_ids") and not notice(trial(pairs), "repeated_ids")


def test_subgroups_are_compared_at_the_last_visit():
    rows = trial(exposure="ARMCD", subgroups=["SEX"])["subgroups"].rows
    women, men = (trial(table_of(FRAME[sex == FRAME.SEX]))["differences"].rows[-1] for sex in ("Female", "Male"))
    assert [row["estimate"] for row in rows[1:]] == approx(
        [women["estimate"], men["estimate"], differences(trial())[-1, 0]], rel=0.08
    )
    z = (women["estimate"] - men["estimate"]) / np.hypot(women["se"], men["se"])
    assert rows[0]["interaction_p"] == approx(2 * stats.norm.sf(abs(z)), abs=0.05)


def serial_sleep(**options):
    table = read_table(EXAMPLES["sleepstudy"].path)
    model = {"outcome": "Reaction", "terms": ["Days"], "random": [{"group": "Subject"}], "residuals": "ar1"}
    return run("mixed", table.take(np.arange(1, 181) % 7 != 0), **model, time="Days", **options)


def test_ar1_residuals_equal_nlme_with_missed_days():
    result = serial_sleep()
    assert row_named(result["fit"], "Restricted")["value"] == approx(-752.114355, abs=1e-5)
    assert cells(result["coefficients"].rows[1], "estimate", "se") == approx([10.50238759, 1.50025126], rel=1e-4)
    spread = result["random_effects"]
    assert column(spread, "estimate") == approx([29.1126331, 40.9366133, 0.715215945], rel=1e-3)
    # Against gls with the same residuals.
    assert result["random_tests"].rows[0]["statistic"] == approx(2 * (752.772394 - 752.114355), abs=1e-4)
    assert spread.rows[1]["low"] == 0


def test_ar1_residuals_within_nested_groups_at_irregular_times():
    rng = np.random.default_rng(2)
    patient, time = np.arange(120) // 5, rng.uniform(0, 5, 120)
    same, lags = patient[:, None] == patient, np.abs(time[:, None] - time)

    def covariance(ward, level, sigma, rho, gap=1):
        return ward**2 * (patient[:, None] // 4 == patient // 4) + same * (level**2 + sigma**2 * rho ** (lags / gap))

    y = rng.multivariate_normal(time, covariance(2, 2, 1, 0.5))
    table, random = (
        make_table(y=y, time=time, patient=patient, ward=patient // 4),
        [{"group": "ward"}, {"group": "patient"}],
    )
    result = run("mixed", table, outcome="y", terms=["time"], random=random, residuals="ar1", time="time", method="ml")
    mean = np.polyval(column(result["coefficients"], "estimate")[::-1], time)
    gap = np.median(np.diff(np.sort(time.reshape(-1, 5))))
    dense = stats.multivariate_normal(mean, covariance(*column(result["random_effects"], "estimate"), gap)).logpdf(y)
    assert row_named(result["fit"], "Log")["value"] == approx(dense, abs=1e-6)


@pytest.mark.parametrize(
    ("covariance", "last", "interaction"),
    [
        ("unstructured", (4.7040126, 3.8604404, 30.494756), 0.9685184),
        ("ar1", (4.8468516, 2.7991674, 95.176779), 0.9843512),
    ],
)
def test_a_small_trial_has_kenward_and_rogers_errors(covariance, last, interaction):
    result = trial(table_of(FRAME[FRAME.USUBJID.str[2:].astype(int) <= 40]), covariance=covariance)
    assert differences(result)[-1] == approx(last, rel=1e-4)
    assert result["overall_tests"].rows[0]["corrected_p"] == approx(interaction, rel=1e-5)
    assert "correction for small samples" in " ".join(map(render, result.methods))


@pytest.mark.parametrize(("name", "shift"), [("FEV1_CHG", 0), ("response", -5)])
def test_the_baseline_is_not_subtracted_from_a_change(name, shift):
    frame = FRAME.assign(FEV1=FRAME.FEV1 + shift, **{name: FRAME.FEV1 + shift - FRAME.FEV1_BL})
    raw, change = (trial(table_of(frame), outcome=each, baseline="FEV1_BL") for each in ("FEV1", name))
    found, expected = ([row["estimate"] for row in each["changes"].rows if "se" in row] for each in (change, raw))
    assert found == approx(expected, abs=1e-4) and notice(change, "holds_changes")
    assert "holds_changes" not in [each.code for each in raw.notices]
