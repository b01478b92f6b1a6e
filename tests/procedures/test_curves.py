from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.blocks.curves.options import AlignmentOptions, ClassificationOptions, NewCurve, Squeeze
from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json, to_json
from analysis.core.progress import Cancelled, listening
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from analysis.data.table import make_column, make_table
from analysis.procedures.curves.curve_alignment import PROCEDURE as ALIGNMENT
from analysis.procedures.curves.curve_classification import PROCEDURE as CLASSIFICATION
from analysis.reports.text import result_text
from analysis.results.json_output import result_json
from analysis.results.outputs import OpenData
from tests.simulated_grips import grip, people

TIMES, PEOPLE = people(30, seed=1, points=121)
IDS, DIAGNOSES, AGES, SEXES, CURVES = map(np.array, zip(*PEOPLE, strict=True))
WIDE = {"id": "id", "group": "diagnosis", "units": "N"}
LONG = {**WIDE, "time": "t", "value": "force"}


def wide(curves=CURVES, ids=IDS, diagnoses=DIAGNOSES, names=None, **more):
    names = names or [f"{time:g}" for time in TIMES]
    return make_table(id=ids, diagnosis=diagnoses, **more, **dict(zip(names, curves.T, strict=True)))


def long(curves=CURVES, times=TIMES, **more):
    ids, diagnoses = (np.repeat(each, len(times)) for each in (IDS, DIAGNOSES))
    columns = {"id": ids, "diagnosis": diagnoses, "t": np.tile(times, len(IDS)), "force": curves.ravel()}
    return make_table(**columns | more)


def in_thirds():
    """One row for each squeeze, the last squeezes first."""
    thirds = np.concatenate([CURVES[:, start : start + 41] for start in (80, 40, 0)])
    names = [f"{time:g}" for time in TIMES[:41]]
    return wide(thirds, np.tile(IDS, 3), np.tile(DIAGNOSES, 3), names, n=np.repeat([3, 2, 1], len(IDS)))


def align(table, **options):
    return ALIGNMENT.run(table, AlignmentOptions(**options))


def classify(table, **options):
    return CLASSIFICATION.run(table, ClassificationOptions(**{"repeats": 2} | options))


def people_of(result, table):
    return next(action for action in result.actions if isinstance(action, OpenData)).make(table)


def severity(result):
    return np.array([row["severity"] for row in result["people"].rows])


def findings(result, code):
    return [render(notice.finding) for notice in result.notices if notice.code == code]


def new_curve(name, values, times=TIMES):
    return NewCurve(name=name, squeezes=(Squeeze(values=tuple(values.tolist()), times=tuple(times.tolist())),))


@pytest.fixture(scope="module")
def plain():
    return align(wide(), **WIDE)


def test_alignment_removes_timing_and_severity_ranks_the_ill_higher(plain):
    raw, aligned = (plain[key].layers[0].y for key in ("raw_curves", "aligned_curves"))
    np.testing.assert_allclose(raw, CURVES, atol=1e-9)
    ratio = plain["alignment"].rows[0]["variance_ratio"]
    assert ratio == pytest.approx(aligned.var(axis=0).sum() / raw.var(axis=0).sum(), rel=0.03)
    assert ratio < 0.4
    ill, healthy = plain["groups"].rows
    assert ill["peak"] == pytest.approx(CURVES[DIAGNOSES == "arthritis"].max(axis=1).mean())
    assert ill["severity"] > healthy["severity"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (long(), LONG),
        (long().take(np.random.default_rng(0).permutation(CURVES.size)), LONG),
        (long(CURVES / 9.81, TIMES * 1000), LONG),
        (long(diagnosis=np.where(np.tile(TIMES, len(IDS)) == 0, np.repeat(DIAGNOSES, len(TIMES)), "")), LONG),
        (wide(names=[f"{time:g}".replace(".", ",") for time in TIMES]), WIDE),
        (wide(names=[f"t-{number}" for number in range(len(TIMES))], x1=np.ones(len(IDS))), WIDE),
        (wide(names=[f"X{time:g}" for time in TIMES]), WIDE),
        (in_thirds(), {**WIDE, "squeeze": "n"}),
    ],
    ids=["long", "shuffled", "kg and ms", "diagnosis once", "commas", "t-1", "from R", "squeezes"],
)
def test_layout_and_units_change_nothing(plain, table, options):
    np.testing.assert_allclose(severity(align(table, **options)), severity(plain), rtol=1e-6)


def test_a_click_selects_all_of_a_curves_rows_and_its_scores_make_one_row(plain):
    table = long()
    result = align(table, **LONG)
    members = result["aligned_curves"].layers[0].members
    assert render(members.label(2)) == "S003"
    np.testing.assert_array_equal(members.rows_of(2), np.arange(242, 363))
    assert result.savable == ()
    np.testing.assert_allclose(people_of(result, table)["severity"].numbers, severity(plain), rtol=1e-5)


def test_unusable_curves_are_named_and_left_out():
    curves = CURVES.copy()
    curves[0], curves[1, 20:], curves[2, 40:70], curves[3] = 3.0, np.nan, np.nan, np.nan
    curves[4, 50:53] = curves[5, 112:] = np.nan
    result = align(wide(curves), **WIDE)
    assert findings(result, "unusable_curves") == [
        "1 curve left out because the recording is flat: S001.",
        "2 curves left out because the recording is too short: S002, S004.",
        "1 curve left out because the recording has a long gap: S003.",
    ]
    assert findings(result, "durations_differ") == ["Recordings last from 13.9 to 15.0\u00a0s."]
    assert [each.rows for each in result.notices if each.code == "unusable_curves"] == [(0,), (1, 3), (2,)]
    assert result.flow.used == 26
    assert np.isnan(result.savable[0].spread(30)).tolist() == [True] * 4 + [False] * 26


def test_the_columns_read_and_those_passed_over_are_named():
    result = align(wide(names=[f"{time:g}" if time != 1 else "1_2" for time in TIMES]), **WIDE)
    assert "Read from columns “0” to “15”." in map(render, result.facts)
    assert findings(result, "skipped_columns") == ["These columns lie among the curves’ but were not used: 1_2."]


def test_a_person_who_lacks_a_squeeze_is_kept_and_one_who_lacks_two_is_not():
    result = align(in_thirds().take(np.delete(np.arange(90), [0, 1, 31])), **WIDE, squeeze="n")
    assert findings(result, "fewer_squeezes") == ["Measured on fewer than 3 squeezes: S001."]
    assert findings(result, "unusable_curves") == ["1 curve left out because it has too few of the 3 squeezes: S002."]
    assert result["people"].rows[0]["peak"] == CURVES[0, :81].max()


def test_squeezes_kept_apart_stay_on_one_side_of_a_split():
    result = classify(in_thirds(), **WIDE, squeeze="n", combine=False, repeats=1)
    tested = np.isfinite(result.savable[2].spread(90)).reshape(3, 30)
    assert sorted(tested.sum(axis=0)) == [0] * 18 + [3] * 12


def test_severity_waits_until_the_healthy_group_is_known(plain):
    table = wide(diagnoses=np.where(DIAGNOSES == "healthy", "B", "A"))
    result = align(table, **WIDE)
    assert "severity" not in [savable.name for savable in result.savable]
    (notice,) = result.notices
    np.testing.assert_allclose(severity(ALIGNMENT.run(table, notice.actions[1].options)), severity(plain))


def test_the_smoothing_option_is_what_the_preview_shows():
    recorded, smoothed = align(wide(), **WIDE, smoothing=0)["smoothing"].figures[0].layers
    np.testing.assert_array_equal(recorded.y, smoothed.y)
    result = align(wide(), **WIDE, smoothing=3)
    assert result["alignment"].rows[0]["smoothing"] == pytest.approx(0.03)
    assert result["smoothing"].figures[0].layers[1].y.max() < 0.99 * recorded.y.max()


@pytest.mark.parametrize(
    ("run", "table", "options", "words"),
    [
        (align, long(), WIDE, "No curves were found"),
        (align, long(), {**WIDE, "time": "t"}, "all three"),
        (align, long(), {**LONG, "value": "t"}, "two roles"),
        (align, long(times=np.arange(121.0) % 41), LONG, "times of S001 start again"),
        (align, long(times=np.arange(121.0) // 3), LONG, "times of S001 start again"),
        (align, long(times=TIMES % 5.01), LONG, "times of S001 start again"),
        (align, long(diagnosis=np.resize(["a", "b"], CURVES.size)), LONG, "S001 give more than one diagnosis"),
        (align, wide(0 * CURVES), WIDE, "Every curve is flat"),
        (align, wide().take(np.arange(1)), WIDE, "At least two"),
        (align, wide(diagnoses=IDS), WIDE, "8 groups at most"),
        (align, in_thirds().with_columns([make_column("n", np.ones(90))]), {**WIDE, "squeeze": "n"}, "same squeeze"),
        (classify, wide().take(np.arange(9)), WIDE, "at least 5 people; one has 4"),
        (classify, wide(diagnoses=np.resize(["a", "b"], 30)), WIDE, "which value"),
        (classify, wide(diagnoses=np.resize(["a"], 30)), WIDE, "same value"),
    ],
)
def test_refusals_name_the_cause(run, table, options, words):
    with pytest.raises(Refusal, match=words):
        run(table, **options)


def test_no_classification_score_depends_on_units(plain):
    first, second = classify(long(), **LONG), classify(long(CURVES / 9.81, TIMES * 1000), **LONG)
    assert len(first["variants"].rows) == 16
    for key in ("performance", "variants"):
        for one, other in zip(*(result_json(each, "en")["tables"][key] for each in (first, second)), strict=True):
            assert one == pytest.approx(other, abs=1e-5)
    np.testing.assert_allclose(people_of(first, long())["severity"].numbers, severity(plain), rtol=1e-5)


def test_a_new_patient_gets_the_same_answer_however_they_arrive():
    generator = np.random.default_rng(9)
    ill, well = grip(generator, TIMES, 1.0), grip(generator, TIMES, 0.0)
    options = ClassificationOptions(**WIDE, repeats=1, new_curves=(new_curve("ill", ill), new_curve("well", well)))
    result = CLASSIFICATION.run(wide(), options)
    rows = result["new_patients"].rows
    assert [row["class"] for row in rows] == ["arthritis", "healthy"]
    assert rows[0]["severity"] > rows[1]["severity"]

    reopened = changed(from_json(ClassificationOptions, to_json(options)), seed=7)
    assert CLASSIFICATION.run(wide(), reopened)["new_patients"].rows == rows
    table = wide(np.vstack([CURVES, ill]), np.append(IDS, "ill"), np.append(DIAGNOSES, ""))
    as_a_row = classify(table, **WIDE, repeats=1)
    in_milliseconds = classify(wide(), **WIDE, repeats=1, new_curves=(new_curve("ill", ill, TIMES * 1000),))
    untimed = classify(wide(), **WIDE, repeats=1, new_curves=(new_curve("ill", ill, TIMES[:0]),))
    for other in (as_a_row, in_milliseconds, untimed):
        assert other["new_patients"].rows[0] | {"id": "ill"} == pytest.approx(rows[0], abs=1e-6)
    assert as_a_row["performance"].rows[0]["mse"] == result["performance"].rows[0]["mse"]


def test_adding_a_patient_refits_nothing_and_doubtful_ones_are_flagged():
    table = wide()
    before = classify(table, **WIDE)
    after = classify(table, **WIDE, new_curves=(new_curve("flat", 0 * TIMES), new_curve("in kg", CURVES[0] / 9.81)))
    assert after["performance"] is before["performance"]
    assert findings(after, "not_scored") == ["flat was not scored because the recording is flat."]
    assert "in kg" in findings(after, "unlike_training")[0]


def test_the_protocol_reports_progress_and_can_be_cancelled():
    seen = []

    def listener(fraction):
        seen.extend([fraction] if fraction else [])
        if len(seen) == 2:
            raise Cancelled

    with listening(listener), pytest.raises(Cancelled):
        classify(wide(), **WIDE, repeats=98)
    assert seen == pytest.approx([0.01, 0.02])


def test_recordings_of_2000_points():
    times, rows = people(30, seed=2, points=2000)
    result = classify(long(np.array([row[-1] for row in rows]), times), **LONG)
    assert result["aligned_curves"].layers[0].y.shape == (30, 501)
    assert result["performance"].rows[0]["mcc"] > 0.7


def test_real_pinch_curves_align_as_in_other_packages(outside):
    """fdasrsf leaves 0.044 of the variance, and scikit-fda 0.037."""
    result = align(read_table(outside("pinch")), id="trial", time="seconds", value="force")
    assert 0.02 < result["alignment"].rows[0]["variance_ratio"] < 0.044


def test_girls_spurt_comes_about_two_years_earlier(outside):
    """scikit-fda's warps differ most at 12.5 years, by 1.86."""
    result = align(read_table(outside("growth")), id="id", group="sex")
    phase = result["differences"].rows[2]
    assert phase["estimate"] == pytest.approx(-1.86, abs=0.05) and phase["low"] < -2 < phase["high"] < -1
    words = result_text(result, "en")
    assert "earlier" in render(result.main_sentences.lines[0]) and "not in timing" not in words
    assert render(result.main_figure.y.label) == "Value" and "Peak force" not in words


def two_hands(**more):
    """A row for each hand; the left has 80% of the right's force. Age is written once."""
    ids, hands = np.tile(IDS, 2), np.repeat(["right", "left"], len(IDS))
    ages = np.append(AGES, np.full(len(IDS), np.nan))
    noise = np.random.default_rng(1).normal(0, 2, CURVES.shape)
    curves = np.vstack([CURVES, 0.8 * CURVES + noise])
    return wide(curves, ids, np.tile(DIAGNOSES, 2), side=hands, age=ages, sex=np.tile(SEXES, 2), **more)


def test_hands_are_compared_within_people_and_each_gets_a_row():
    table = two_hands()
    result = align(table, **WIDE, hand="side", age="age", sex="sex")
    assert result["hands"].rows[1]["p"] < 0.001 < 0.05 < result["hands"].rows[2]["p"]
    assert result["differences"].rows[0]["n"] == 30
    people = people_of(result, table)
    peaks = people["peak"].numbers.reshape(30, 2)
    expected = stats.ttest_rel(peaks[:, 1], peaks[:, 0])
    assert result["hands_measures"].rows[1]["low"] == pytest.approx(expected.confidence_interval().low, rel=1e-4)
    np.testing.assert_array_equal(people["age"].numbers, np.repeat(AGES, 2))
    assert people.names[:5] == ["id", "diagnosis", "side", "age", "sex"] and people["area"].unit == "N·s"


def test_the_strongest_healthy_person_has_a_negative_signed_severity():
    rows = align(wide(age=AGES, sex=SEXES), **WIDE, age="age", sex="sex")["people"].rows
    strongest = max(rows, key=lambda row: row["peak"])
    assert strongest["group"] == "healthy" and strongest["signed_severity"] < 0
    assert np.median([row["signed_severity"] for row in rows if row["group"] == "arthritis"]) > 0
    medians = {
        group: np.median([row["curve_centile"] for row in rows if row["group"] == group]) for group in set(DIAGNOSES)
    }
    assert medians["arthritis"] < 10 and 30 < medians["healthy"] < 70


def test_a_clock_in_milliseconds_gives_rates_in_newtons_a_second(plain):
    table = long(times=TIMES * 1000)
    table = table.with_columns([replace(table["t"], unit="ms"), replace(table["force"], unit="N")])
    found = people_of(align(table, **LONG | {"units": ""}), table)["rise_rate"]
    assert found.unit == "N/s"
    np.testing.assert_allclose(found.numbers, [row["rise_rate"] for row in plain["people"].rows], rtol=1e-5)


def test_a_group_too_small_to_test_is_said_to_be():
    result = align(wide(diagnoses=np.where(np.arange(30) < 3, "rare", DIAGNOSES)), **WIDE)
    assert findings(result, "not_compared") and len(result["differences"].rows) == 3


def test_both_hands_stay_on_one_side_of_a_split():
    result = classify(two_hands(), **WIDE, hand="side", repeats=1)
    tested = np.isfinite(result.savable[2].spread(60)).reshape(2, 30)
    assert sorted(tested.sum(axis=0)) == [0] * 18 + [2] * 12


def test_where_age_makes_the_diagnosis_the_curves_are_not_said_to_add_to_it():
    old = np.where(np.median(AGES) < AGES, "arthritis", "healthy")
    result = classify(wide(diagnoses=old, age=AGES), **WIDE, age="age", repeats=5)
    assert result["performance"].rows[0]["auc"] > 0.9 and result["performance"].rows[-1]["auc"] == 1
    assert not result["gains"].rows[-1]["low"] > 0


def test_labels_that_mean_nothing_are_said_to_be_at_chance():
    shuffled = np.random.default_rng(1).permutation(DIAGNOSES)
    assert findings(classify(wide(diagnoses=shuffled), **WIDE, repeats=4), "chance_level")
    assert not findings(classify(wide(), **WIDE, repeats=4), "chance_level")


def test_three_diagnoses_are_told_apart_or_one_from_the_rest():
    weak = (np.arange(30) % 3 == 0)[:, None]
    table = wide(np.where(weak, CURVES / 5, CURVES), diagnoses=np.where(weak[:, 0], "palsy", DIAGNOSES))
    result = classify(table, **WIDE, repeats=12)
    counts = np.array([[row[f"as_{label}"] for label in range(3)] for row in result["confusion"].rows])
    assert counts.sum(axis=1).tolist() == [10] * 3 and counts[2, 2] == 10
    assert len(result["misclassified"].rows) == 30 - np.trace(counts)
    pooled = classify(table, **WIDE, event="palsy")
    assert pooled["performance"].rows[0]["mcc"] == 1 and findings(pooled, "pooled")


def test_the_examples_patients_are_the_weaker_group():
    result = ALIGNMENT.run(EXAMPLES["grips"].read(), ALIGNMENT.example_options)
    peaks = {row["group"]: row["peak"] for row in result["groups"].rows}
    assert peaks["Arthritis"] < 0.9 * peaks["Healthy"]
