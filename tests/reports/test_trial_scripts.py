"""The scripts of a trial's size, and of what was observed in each arm. They are skipped without R."""

import pytest

from analysis.core.errors import Refusal
from analysis.data.examples import EXAMPLES
from analysis.data.table import Table
from analysis.scripts.export import Asked
from tests.reports.test_scripts import in_r, written

SIZES = [
    {"difference": -9, "drop_out": 0.15},
    {"ratio": 2, "aim": "non_inferiority", "difference": 1, "worse": "lower"},
    {"design": "paired_means", "solve": "effect", "patients": 31},
    {"aim": "non_inferiority", "difference": 0, "solve": "effect"},
    {"design": "proportions", "power": 0.9, "alpha": 0.01},
    {"design": "proportions", "solve": "effect", "ratio": 1.5, "drop_out": 0.1},
]


def test_r_finds_the_same_sizes_and_would_notice_another(tmp_path):
    script = written(path := tmp_path / "plan.R", Table(), *(Asked("study_size", each) for each in SIZES))
    assert "agree. Figures compared: 9" in in_r(path).stdout
    path.write_text(script.replace('"To analyse", 21)', '"To analyse", 22)'), encoding="utf-8")
    assert "DISAGREE" in in_r(path).stderr


@pytest.mark.parametrize("options", [{"design": "survival"}, {"cluster_size": 10}])
def test_a_size_that_r_does_not_calculate_says_so(tmp_path, options):
    with pytest.raises(Refusal, match="no standard equal to this calculation"):
        written(tmp_path / "plan.R", Table(), Asked("study_size", options))


def test_r_counts_the_same_events_and_grades_in_each_arm(tmp_path):
    terms = {"terms": ["programme"], "variables": {"programme": {"reference": 1}}}
    asked = (
        Asked("count", {"outcome": "admissions", "person_time": "years", **terms}),
        Asked("count", {"outcome": "admissions", "terms": ["age", "diabetes"], "exposure": "diabetes"}),
        Asked("ordinal", {"outcome": "nyha", **terms}),
    )
    script = written(path := tmp_path / "arms.R", EXAMPLES["admissions"].read(), *asked)
    assert script.count("observed <- ") == 3 and "R and Clinistat agree" in in_r(path).stdout


def test_r_finds_the_same_means_at_each_visit(tmp_path):
    options = {"outcome": "FEV1", "subject": "USUBJID", "visit": "AVISIT", "group": "ARMCD", "baseline": "FEV1_BL"}
    asked = Asked("repeated", options | {"terms": ["SEX"], "log_outcome": True})
    script = written(path := tmp_path / "visits.R", EXAMPLES["fev"].read(), asked)
    assert script.count("exp(mean_at(") == 8 and "R and Clinistat agree" in in_r(path).stdout
