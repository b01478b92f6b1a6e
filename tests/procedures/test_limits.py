"""What could take for ever is refused, with its limit, before any of the work."""

import traceback

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.progress import listening
from analysis.data.table import make_column, make_table
from analysis.estimators.mixed import schur
from tests.benchmarks.workloads import patients
from tests.running import run

ROWS = 2_100
X = [f"x{number}" for number in range(202)]
MEASURED, BINARY = {"outcome": "score", "terms": X[:2]}, {"outcome": "event", "terms": X[:2]}
FOLLOWED, IMPUTED = {"outcome": "event", "time": "time"}, {"outcome": "event", "terms": ["gappy"], "impute": True}


@pytest.fixture(scope="module")
def ward():
    table, _ = patients(ROWS, measurements=len(X), group_size=35)
    sizes = 13, 21, 31, 51, 501, 1001, 2001
    return table.with_columns([make_column(f"of{size}", np.arange(ROWS) % size).as_categorical() for size in sizes])


@pytest.mark.parametrize(
    ("key", "options", "limit"),
    [
        ("summaries", {"describe": ["x0"], "group": "of51"}, "50"),
        ("table_one", {"describe": ["x0"], "group": "of13"}, "12"),
        ("crosstab", {"rows": "treated", "columns": "of51"}, "50"),
        ("compare_groups", {"outcome": "x0", "group": "of501"}, "420"),
        ("compare_groups", {"design": "paired_columns", "baseline": "x0", "outcome": "x1", "later": X[2:51]}, "50"),
        ("biomarker", {"outcome": "event", "marker": "x0", "rivals": X[1:9]}, "7"),
        ("agreement", {"raters": X[:101]}, "100"),
        ("agreement", {"raters": ["of51", "of13"], "scale": "nominal"}, "50"),
        ("correlation", {"measurements": X[:31]}, "30"),
        ("linear", {**MEASURED, "terms": ["of2001"]}, "2,000"),
        ("linear", {**MEASURED, "terms": [X[:7]]}, "6"),
        ("logistic", {**BINARY, "terms": X[:101], "method": "firth"}, "100"),
        ("logistic", {**BINARY, "bootstrap": 10_001}, "10,?000"),
        ("logistic", {**BINARY, "folds": 101}, "100"),
        ("logistic", {**IMPUTED, "imputations": 1_001}, "1,?000"),
        ("logistic", {**IMPUTED, "auxiliary": X}, "200"),
        ("logistic", {**IMPUTED, "auxiliary": ["of51"]}, "50"),
        ("ordinal", {**MEASURED, "outcome": "of1001"}, "1,000"),
        ("multinomial", {**MEASURED, "outcome": "of21"}, "20"),
        ("propensity", {"exposure": "treated", "confounders": X[:2], "ratio": 11}, "10"),
        ("survival", {**FOLLOWED, "group": "of13"}, "12"),
        ("survival", {**FOLLOWED, "at": list(range(1, 22))}, "20"),
        ("cox", {**FOLLOWED, "terms": X[:2], "periods": list(range(1, 22))}, "20"),
        ("cox", {**FOLLOWED, "terms": X[:101], "method": "firth"}, "100"),
        ("repeated", {"outcome": "score", "subject": "group", "visit": "visit"}, "30"),
        ("mixed", {**MEASURED, "random": [{"group": "group", "slopes": X[:6]}]}, "6"),
    ],
)
def test_one_past_the_limit_is_refused_before_any_fit(ward, key, options, limit):
    def no_search(fraction):
        frames = (frame.f_code.co_name for frame, _ in traceback.walk_stack(None))
        assert not {"maximise", "minimise"} & set(frames)

    with listening(no_search), pytest.raises(Refusal, match=rf"(?<![\d,]){limit}(?!\d|,\d)"):
        run(key, ward, **options)


def test_too_many_curves_to_diagnose_are_refused():
    rows = np.arange(20_001)
    table = make_table(id=rows, ill=rows % 2, **{str(time): rows + time for time in range(12)})
    with pytest.raises(Refusal, match="20,000 curves at most"):
        run("curve_classification", table, id="id", group="ill")


def test_a_factor_made_in_panels_is_lapacks(monkeypatch):
    monkeypatch.setattr(schur, "PRODUCTS_AT_ONCE", 1)
    root = np.random.default_rng(0).normal(size=(150, 150))
    matrix = root @ root.T + np.eye(150)
    assert np.tril(schur._cholesky_in_place(matrix.copy("F"))) == pytest.approx(np.linalg.cholesky(matrix))
