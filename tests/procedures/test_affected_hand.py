"""Two hands with several squeezes each, of which one is affected in the patients."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.table import make_column, make_table
from analysis.estimators.curves import alignment
from analysis.estimators.curves.effort import effort
from analysis.estimators.curves.measure_tests import measure_test
from analysis.estimators.curves.permutation import Sides, difference, difference_in_phase
from analysis.estimators.curves.resampling import Recording
from analysis.estimators.curves.smoothing import smooth
from analysis.estimators.curves.warps import compose
from analysis.reports.captions import how_many
from tests.procedures.test_curves import align, classify, findings, people_of
from tests.simulated_grips import squeeze

TIMES = np.linspace(0, 6, 61)
ROLES = {"id": "id", "group": "group", "hand": "hand", "squeeze": "n", "affected": "side", "units": "N"}
SIDES = ["Left", "right"] * 4 + ["both"] + [""] * 7
generator = np.random.default_rng(1)
AGES = generator.uniform(30, 70, 16).round()
IS_ILL = np.array([[side in (hand, "both") for hand in ("Left", "right")] for side in SIDES])
PEAKS = (400 - 2 * AGES)[:, None, None] * np.where(IS_ILL, 0.7, 1)[..., None] * generator.lognormal(0, 0.05, (16, 2, 3))
FORCES = squeeze(TIMES, generator.uniform(0.8, 1.2, (96, 1)), 3, PEAKS.reshape(96, 1), 0.3, 0.04)


def study(forces=FORCES, sides=SIDES):
    person = np.repeat(np.arange(16), 6)
    return make_table(
        id=[f"P{number:02}" for number in person],
        group=np.where(person < 9, "fracture", "healthy"),
        side=np.array(sides)[person],
        age=AGES[person],
        hand=np.tile(np.repeat(["L", "R"], 3), 16),
        n=np.tile([1, 2, 3], 32),
        **{f"{time:g}": column for time, column in zip(TIMES, forces.T, strict=True)},
    )


BEST = FORCES.max(axis=1).reshape(16, 2, 3).max(axis=2)
AFFECTED, OTHER = BEST[:8][IS_ILL[:8]], BEST[:8][~IS_ILL[:8]]


@pytest.fixture(scope="module")
def result():
    return align(study(), **ROLES, age="age")


def test_the_affected_hand_is_compared_with_the_other_whichever_it_is(result):
    row, paired = result["affected_measures"].rows[1], stats.ttest_rel(AFFECTED, OTHER)
    assert (row["n"], row["low"], row["p"]) == pytest.approx((8, paired.confidence_interval().low, paired.pvalue))
    assert f"was {stats.gmean(AFFECTED / OTHER):.1%} of the other" in render(result.main_sentences.lines[0])
    assert result["affected"].rows[1]["p"] < 0.05 < result["hands"].rows[1]["p"]
    assert "Curves by group: fracture (10), healthy (14), Other hand (8)." in map(render, result.facts)
    assert render(how_many(result.flow)) == "16 patients, 32 curves"


def test_groups_are_compared_on_affected_hands_and_allow_for_age(result):
    peaks = np.append(AFFECTED, BEST[8:].mean(axis=1))
    fit = sm.OLS(peaks, sm.add_constant(np.column_stack([np.arange(16) < 9, AGES]))).fit(cov_type="HC2")
    assert result["differences_measures"].rows[1]["estimate"] == pytest.approx(fit.params[1])
    sides = Sides.of(np.arange(16), np.arange(16) < 9, np.arange(16) >= 9).allowing_for(AGES[:, None])
    assert measure_test(peaks, sides)[1].se == pytest.approx(fit.bse[1])
    assert difference(peaks[:, None], sides, 1, 1).mean[0] == pytest.approx(fit.params[1], rel=1e-5)
    assert "allowing for age" in render(result.main_sentences.lines[-1])


def test_a_difference_that_age_explains_is_not_laid_to_the_group():
    people, shown = np.arange(30), []
    sides = Sides.of(people, people < 10, people >= 10)
    for seed in range(100):
        ages = generator.normal(60 + 12 * sides.first, 10)
        curves = generator.normal(size=(30, 8)).cumsum(axis=1) - 0.3 * ages[:, None]
        shown.append(
            [difference(curves, each, 1, seed).p <= 0.05 for each in (sides, sides.allowing_for(ages[:, None]))]
        )
    crude, adjusted = np.mean(shown, axis=0)
    assert crude > 0.5 and adjusted < 0.1
    assert sides.allowing_for(1.0 * sides.first[:, None]) is sides


def test_the_table_of_people_has_both_hands_in_one_row(result):
    people = people_of(result, study())
    assert len(people) == 16 and "hand" not in people
    np.testing.assert_allclose(people["peak"].numbers, np.append(AFFECTED, BEST[8:].mean(axis=1)), rtol=1e-5)
    np.testing.assert_allclose(people["peak_other"].numbers, [*OTHER, *[np.nan] * 8], rtol=1e-5)
    np.testing.assert_allclose(people["peak_share"].numbers[:8], 100 * AFFECTED / OTHER, rtol=1e-5)


def test_a_patients_sound_hand_is_no_example_of_the_disease():
    found = classify(study(), **ROLES, repeats=1)
    assert "Curves by group: fracture (10), healthy (14)." in map(render, found.facts)
    assert not findings(found, "unusable_curves")


def test_without_controls_the_other_hand_is_the_reference():
    rows = align(study().take(np.arange(48)), **ROLES | {"group": ""})["people"].rows
    severities = [row["signed_severity"] for row in rows if render(row["group"]) == "Affected hand"]
    assert len(severities) == 8 and 0.2 < np.mean(severities) < 0.4


def test_a_side_that_names_no_hand_is_pointed_out():
    assert findings(align(study(sides=["lfet", *SIDES[1:]]), **ROLES), "no_side") == [
        "No affected side is known for P00."
    ]
    with pytest.raises(Refusal, match="must name a patient’s hand"):
        align(study(sides=["dominant"] * 16), **ROLES)


def test_a_false_start_a_cut_file_and_a_spare_squeeze_lose_no_hand():
    forces = FORCES.copy()
    forces[0] = squeeze(TIMES, 1, 0.4, 120, 0.2, 0)
    forces[7, 25], forces[7, 26:] = 1, np.nan
    # Very weak throughout, and unable to let go: both are the patient's own.
    forces[12:15] /= 10
    forces[18, 30:] = forces[18, 30]
    table = study(forces).take(np.append(np.arange(96), 95))
    found = align(table.with_columns([make_column("n", [*np.tile([1, 2, 3], 32), 4])]), **ROLES)
    assert findings(found, "unusable_curves") == [
        "3 squeezes left out: P00 · L · 1 (false start), P01 · L · 2 (cut off), P15 · R · 4 (spare squeeze)."
    ]
    assert "Screening left out 3 recordings (false start: 1, cut off: 1, spare squeeze: 1)." in map(
        render, found.methods
    )
    rows, peaks = found["people"].rows, forces[1:3].max(axis=1)
    assert len(rows) == 32 and rows[0]["variation"] == pytest.approx(100 * stats.variation(peaks, ddof=1))


def test_a_false_start_within_a_recording_is_no_squeeze():
    clock = np.linspace(0, 8, 801)
    real = squeeze(clock, 3, 3, 200, 0.3, 0.04)
    found = effort([Recording(clock, real + squeeze(clock, 1, 0.3, 120, 0.1, 0))])
    assert found == pytest.approx(effort([Recording(clock, real)]), nan_ok=True, abs=1e-3)


def test_fatigue_alone_is_not_called_a_difference_in_timing():
    """The same people twice, so that nothing is left to chance. The bias is kept under one sample."""
    starts, holds = (np.tile(generator.normal(mean, 0.2, (40, 1)), (2, 1)) for mean in (1.2, 2.8))
    tired = np.arange(80) >= 40
    curves = smooth(squeeze(TIMES, starts, holds, 300, 0.35, 0.04 + 0.08 * tired[:, None]), 0.015)
    warps = alignment.align(curves).warps
    found = difference_in_phase(
        6 * warps, compose(curves, warps).mean(axis=0), Sides.of(np.arange(80), tired, ~tired), 1, 1
    )
    assert np.abs(found.mean[np.isfinite(found.low)]).max() < TIMES[1] < np.abs(found.mean).max()


@pytest.mark.parametrize("rows", [np.r_[54:96], np.r_[3:9, 15:21]], ids=["the healthy", "other hands"])
def test_a_subgroup_without_an_affected_hand_is_still_analysed(rows):
    assert len(align(study().take(rows), **ROLES)["people"].rows) == len(rows) / 3
