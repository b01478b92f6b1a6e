from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json
from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.examples import EXAMPLES
from analysis.data.formula.evaluate import evaluate
from analysis.data.sheet import Sheet
from analysis.data.table import Level, Table, make_table
from analysis.procedures import registry
from analysis.results.json_output import encode, result_json
from analysis.results.result import flow_sentences
from tests.prepare.ward import NA, ids, laboratory, shown, ward


def visits():
    measured = make_table(
        month=[6, 0, 12, 0, 6, NA, 0],
        age=[NA, 70, NA, 50, 50, 50, 61],
        crp=[8, 20, NA, 5, 9, 1, NA],
        fever=["yes", "no", "", "no", "no", "", ""],
    )
    return Sheet(Table((ids(*"BBBAAAC"), *measured.columns), id="id"))


def collapse(*summaries, kept=("age",)):
    made = tuple(
        s.Summary(name=f"v{at}", source=name, how=how, at=month) for at, (name, how, month) in enumerate(summaries)
    )
    return s.Collapse(id="id", time="month", kept=kept, summaries=made)


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        (("crp", "first", None), ["20", "5", ""]),
        (("crp", "last", None), ["8", "9", ""]),
        (("crp", "only", 6.0), ["8", "9", ""]),
        (("crp", "min", None), ["8", "1", ""]),
        (("crp", "max", None), ["20", "9", ""]),
        (("crp", "mean", None), ["14", "5", ""]),
        (("crp", "count", None), ["2", "3", "0"]),
        (("fever", "any", None), ["yes", "no", ""]),
    ],
)
def test_each_summary_of_a_patients_rows(summary, expected):
    table = visits().after(collapse(summary)).analysed
    assert [shown(column) for column in table.columns] == [["B", "A", "C"], ["70", "50", "61"], expected]
    assert [(step.removed, step.patients) for step in table.filters] == [(4, 0)]


@pytest.mark.parametrize("seed", range(3))
def test_summaries_agree_with_pandas(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": rng.integers(40, size=200), "month": rng.permutation(200), "crp": rng.random(200)})
    frame.loc[rng.random(200) < 0.3, "crp"] = NA
    hows = ["first", "last", "min", "max", "mean", "count"]
    step = collapse(*(("crp", how, None) for how in hows), kept=())
    table = Sheet(make_table(**{name: frame[name].to_numpy() for name in frame})).after(step).table
    expected = frame.sort_values("month").groupby("id")["crp"].agg(hows).loc[table["id"].values.astype(int)]
    np.testing.assert_allclose(np.column_stack([column.values for column in table.columns[1:]]), expected)


def test_two_values_at_one_visit_are_not_chosen_between_silently():
    with pytest.raises(Refusal, match="at one visit: A"):
        visits().after(s.EditCells(name="month", rows=(5,), values=(6.0,)), collapse(("crp", "only", 6.0)))


def test_a_filter_of_visits_is_applied_and_one_of_patients_stays():
    sheet = visits().after(
        s.SetFilter(name="early", formula="month < 6", reason="After treatment"),
        s.SetFilter(name="old", formula="age > 55"),
        s.Derive(name="decades", rule=s.Formula(text="age / 10")),
        collapse(("crp", "last", None), kept=("age", "decades")),
        s.EditCells(name="age", rows=(0,), values=(80.0,)),
    )
    assert shown(sheet.table["v0"]) == ["20", "5", ""] and shown(sheet.analysed["decades"]) == ["8", "6.1"]
    counts = [(step.reason, step.removed, step.patients) for step in sheet.analysed.filters]
    assert counts == [("After treatment", 4, 0), ("", 1, 1)]


def test_appended_rows_take_the_datas_codes_formulas_and_joins():
    labelled = s.Describe(name="sex", changes=s.Description(labels=(Level("F", "Woman"),)))
    other = make_table(ID=[9, 7], Age=["44", "<15"], sex=["woman", "m"], extra=[1, 2])
    other = other.with_columns([replace(ids("009", "007"), name="ID")])
    sheet = Sheet(ward()).after(
        labelled,
        s.EditCells(name="age", rows=(0,), values=(35.0,)),
        s.Derive(name="man", rule=s.Formula(text='sex = "M"')),
        s.Join(other=s.Attached(laboratory()), key="id", other_key="patient"),
        s.Append(
            other=s.Attached(other),
            pairs=(("ID", "id"), ("Age", "age"), ("sex", "sex")),
            origin="file",
            titles=("a", "b"),
        ),
    )
    assert {name: shown(sheet.table[name])[-3:] for name in ("age", "sex", "man", "crp", "extra", "file")} == {
        "age": ["18", "44", "<15"],
        "sex": ["Woman", "Woman", "M"],
        "man": ["0", "0", "1"],
        "crp": ["", "40", ""],
        "extra": ["", "1", "2"],
        "file": ["a", "b", "b"],
    }
    assert np.flatnonzero(sheet.corrected("age")).tolist() == [0]


def test_recoding_in_place_keeps_the_labels_and_drops_the_old_categories():
    sheet = Sheet(make_table(smoker=["Nno", "Non", "Oui", "?"])).after(
        s.Describe(name="smoker", changes=s.Description(labels=(Level("Non", "Never"),))),
        s.RecodeInPlace(name="smoker", pairs=(("Nno", "Non"), ("?", None))),
    )
    assert [level.title for level in sheet.table["smoker"].levels] == ["Never", "Oui"]
    assert sheet.corrected("smoker").tolist() == [True, False, False, True]
    assert shown(sheet.former["smoker"])[0] == "Nno"


@pytest.mark.parametrize(
    ("formula", "cells", "expected"),
    [
        ("number(x; 2)", ["120/80", "12,5 / 7", "10-14", "90", ""], ["80", "7", "14", "", ""]),
        ("number(x)", ["-3.5 SD", "<0,1", "none"], ["-3.5", "0.1", ""]),
        (
            "round(weeks(x); 2)",
            ["38+2", "36SA+1j", "40 SA", "38w6d", "38 2/7", "38+9", "382x"],
            ["38.29", "36.14", "40", "38.86", "38.29", "", ""],
        ),
        (
            "minutes(x)",
            ["26:04:30", "1h30", "2 h", "45 min", "1j 2h", "90", "1:75"],
            ["1564.5", "90", "120", "45", "1560", "", ""],
        ),
        ('contains(x; "diabete"; "DT2")', ["HTA, Diabète", "dt2", "HTA", ""], ["1", "1", "0", ""]),
        ('starts(x; "c50") or ends(x; "9")', ["C50.1", "D05.9", "AC50"], ["1", "1", "0"]),
        ('concat(upper(left(x; 1)); mid(x; 2; 2); "-"; right(x; 1))', ["paris", "a"], ["Par-s", "A-a"]),
        ('join(part(x; " "; 2); replace(lower(x); "b"; "c"); length(x))', ["A B"], ["B a c 3"]),
        ("exceldate(number(x))", ["45000", "12"], ["2023-03-15", ""]),
    ],
)
def test_text_functions(formula, cells, expected):
    for column in (ids(*cells, name="x"), make_table(x=cells)["x"]):
        assert shown(evaluate(formula, Table((column,)))) == expected


@pytest.mark.parametrize("key", ["summaries", "linear", "table_one", "crosstab"])
def test_an_analysiss_own_filter_equals_the_projects(key):
    procedure = registry.load(key)
    table = EXAMPLES[procedure.example].read()
    sheet = Sheet(table.with_columns(make_table(rank_=np.arange(len(table)) / len(table)).columns))
    filtered = sheet.after(s.SetFilter(name="most", formula="rank_ < 0.9")).analysed
    own = procedure.run(sheet.analysed, changed(procedure.example_options, filter="rank_ < 0.9"))
    shared = procedure.run(filtered, procedure.example_options)
    assert own.flow.used < len(table) and encode(result_json(own, "en")["tables"]) == encode(
        result_json(shared, "en")["tables"]
    )


def test_results_speak_of_patients_and_reasons():
    sheet = visits().after(s.DeleteRows(rows=(6,), reason="Lost to follow-up"))
    procedure = registry.load("linear")
    options = from_json(procedure.options, {"outcome": "crp", "terms": ["month"], "filter": "month < 12"})
    assert [render(line, "en") for line in flow_sentences(procedure.run(sheet.analysed, options).flow)] == [
        "2 patients analysed, of 3 (4 rows).",
        "1 patient left out: Lost to follow-up.",
        "2 rows left out: outside the subgroup month < 12.",
    ]
