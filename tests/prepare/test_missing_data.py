from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.blocks.model.left_out import MissingDataOptions
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.procedures.describe.missing_data import PROCEDURE
from analysis.procedures.registry import load
from analysis.results.table import GRID_ROWS
from tests.prepare.ward import ward


def test_counts_and_patterns():
    result = PROCEDURE.run(ward(), MissingDataOptions())
    counts = {row["variable"]: (row["n"], row["alone"]) for row in result["counts"].rows}
    assert [counts[name] for name in ("age", "sex", "weight_0")] == [(1, 0), (1, 1), (0, 0)]
    patterns = {render(row["lacking"]): row[GRID_ROWS].tolist() for row in result["patterns"].rows}
    assert patterns == {"Nothing (complete rows)": [0, 1, 5], "age, weight_6, seen": [2], "sex": [3], "height": [4]}


def test_a_model_leads_to_the_comparison_of_those_it_leaves_out():
    table, logistic = EXAMPLES["lbw"].read(), load("logistic")
    lost = np.arange(len(table)) % 5 == 0
    table = table.with_columns([replace(table["lwt"], values=np.where(lost, np.nan, table["lwt"].values))])
    model = logistic.run(table, logistic.options(outcome="low", terms=("age", "lwt")))
    (notice,) = (notice for notice in model.notices if notice.code == "missing_values")
    assert (notice.level, render(notice.finding)) == ("warning", "38 rows (20.1%) are left out for missing values.")
    rows = PROCEDURE.run(table, notice.actions[0].options)["comparison"].rows
    age = next(row for row in rows if "age" in render(row["variable"]))
    kept, left_out = table["age"].values[~lost], table["age"].values[lost]
    assert (age["group0_mean"], age["group1_mean"]) == pytest.approx((kept.mean(), left_out.mean()))
    assert age["p"] == pytest.approx(stats.ttest_ind(kept, left_out, equal_var=False).pvalue)
