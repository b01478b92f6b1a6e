"""Later changes, and next month's export, leave no code unasked and no value stale."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.options import Options, Variable
from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.project import Project
from analysis.data.questions import open_question
from analysis.data.replace import replace_data
from analysis.data.sheet import Sheet
from analysis.data.table import Table, make_column, make_table
from analysis.design.sample import declared, select_sample
from analysis.results.result import flow_sentences
from tests.prepare.test_steps import describe, edit, formula
from tests.prepare.ward import ids, laboratory, shown, ward

JOIN = s.Join(other=s.Attached(laboratory()), key="id", other_key="patient")
RESHAPE = s.Reshape(stacks=(s.Stack(name="weight", columns=("weight_0", "weight_6")),), time="t", occasions=(0.0, 6.0))


def asked(column):
    question = open_question(column)
    return question and question.values


def test_one_answered_code_does_not_answer_for_another():
    column = make_column("x", [1, 2, 3, 9, 888, 999])
    assert asked(replace(column, missing=(888.0,))) == (9, 999)
    assert asked(replace(column, missing=(888.0,), real=(9.0,))) == (999,)
    assert asked(replace(column, missing=(888.0, 999.0), real=(9.0,))) is None
    assert asked(make_column("x", np.array([1, 2, 99.9], np.float32))) == pytest.approx([99.9])


def test_an_analysis_that_declares_a_text_missing_is_still_asked_about_999():
    column = Sheet(ward()).after(edit("age", 0, "<15"), edit("age", 1, 999.0)).table["age"]
    with pytest.raises(Refusal, match="999"):
        declared(column, Variable(missing=("<15",)))
    assert np.nanmax(declared(column, Variable(missing=("<15", 999))).numbers) == 65
    assert np.nanmax(declared(column, Variable(missing=("<15",), real=(999,))).numbers) == 999


@pytest.mark.parametrize("answer", [{"missing": (999.0,)}, {"real": (999.0,)}])
def test_a_code_that_comes_with_new_data_stops_the_analyses(answer):
    project = Project(make_table(age=[30, 40, 999]), steps=(describe("age", **answer),))
    assert asked(replace_data(project, make_table(age=[30, 50, 999, -9])).sheet.table["age"]) == (-9,)


def test_a_word_that_only_the_new_file_declares_missing_stays_missing():
    project = Project(make_table(smoker=["yes", "no", "refused"]), steps=(describe("smoker", missing=("refused",)),))
    new = Table((replace(make_column("smoker", ["yes", "ND", "refused"]), missing=("ND",)),))
    assert replace_data(project, new).sheet.table["smoker"].present.tolist() == [True, False, False]


def test_a_code_typed_after_a_reshape_is_asked_about():
    assert asked(Sheet(ward()).after(RESHAPE, edit("weight", 0, 999.0)).table["weight"]) == (999,)


def test_joined_values_follow_a_corrected_id_and_other_rows_keep_their_edits():
    sheet = Sheet(ward()).after(JOIN, edit("crp", 1, 13.0), s.Rename(name="crp", to="c"), s.Rename(name="id", to="n"))
    sheet = sheet.after(formula("twice", "2 * c"), edit("n", 2, "009"), edit("n", 0, "077"))
    assert shown(sheet.table["twice"]) == ["", "26", "80", "14", "", ""]
    assert shown(sheet.after(s.DeleteColumns(names=("n",)), edit("age", 0, 1.0)).table["c"])[2] == "40"


def test_joined_values_follow_a_computed_id():
    join = s.Join(other=s.Attached(make_table(n=[11, 12, 13], crp=[5, 6, 7])), key="id", other_key="n")
    sheet = Sheet(make_table(rank=[1, 2])).after(formula("id", "rank + 10"), join, edit("rank", 0, 3.0))
    assert shown(sheet.table["crp"]) == ["7", "6"]


def test_a_joined_sheet_is_renewed_or_said_to_be_old():
    project = Project(ward(), steps=(JOIN, edit("crp", 0, 4.0)))
    assert "still the old one: crp" in " ".join(map(render, replace_data(project, ward()).remarks))
    newer = Table((ids("001", "003", name="patient"), make_column("crp", [3, 50])))
    replacement = replace_data(project, ward(), joins={0: structs.replace(JOIN, other=s.Attached(newer))})
    assert shown(replacement.sheet.table["crp"]) == ["4", "", "50", "", "", ""] and not replacement.problems


@pytest.mark.parametrize("change", [edit("w", 0, 70.0), edit("height", 0, 170.0), describe("w", missing=(60.0,))])
def test_a_variable_cut_off_by_a_reshape_is_never_left_stale(change):
    taken = formula("m", "height / 100"), formula("bmi", "weight_0 / m^2"), RESHAPE, s.Rename(name="weight", to="w")
    sheet = Sheet(ward()).after(*taken, describe("w", unit="kg"), edit("age", 0, 35.0))
    with pytest.raises(Refusal, match="“bmi” was obtained from"):
        sheet.after(change)
    assert "bmi" not in sheet.after(s.DeleteColumns(names=("bmi",)), change).table


def test_an_id_given_to_another_patient_does_not_get_the_deletion():
    project = Project(make_table(id=[1, 2], age=[30, 40], kg=[60, 70], cm=[160, 170]), steps=(s.DeleteRows(rows=(1,)),))
    replacement = replace_data(project, make_table(id=[1, 2], age=[30, 55], kg=[60, 91], cm=[160, 170]))
    assert len(replacement.sheet.table) == 2 and "may be back: 2" in render(replacement.problems[0])


def test_no_id_is_trusted_once_the_export_has_renumbered_its_rows():
    old = make_table(id=[1, 2, 3, 4], age=[30, 40, 50, 60], sex=[0, 0, 0, 0], smoker=[1, 1, 1, 1])
    new = make_table(id=[1, 2, 3, 4], age=[25, 31, 40, 50], sex=[0, 0, 0, 0], smoker=[1, 1, 1, 1])
    assert len(replace_data(Project(old, steps=(s.DeleteRows(rows=(0,)),)), new).sheet.table) == 4


@pytest.mark.parametrize(
    ("name", "condition", "personal"),
    [
        ("code ≠ 1 043", "code ≠ 1043", True),
        ("Without Mrs Dupont", 'surname ≠ "DUPONT"', True),
        ("Consent withdrawn", "code ≠ 1043", False),
        ("code < 1043", "code < 1043", False),
        ("arm = 1", "arm = 1", False),
    ],
)
def test_a_filter_knows_whether_its_name_gives_a_patient_away(name, condition, personal):
    numbers = make_table(code=[1041, 1042, 1043, 1044], arm=[0, 1, 0, 1])
    table = numbers.with_columns([ids("Dupont", "Martin", "Petit", "Roux", name="surname")])
    assert Sheet(table).after(s.SetFilter(name=name, formula=condition)).analysed.filters[0].personal is personal


def test_a_recoding_holds_when_the_new_export_spells_a_category_otherwise():
    rule = s.Recode(source="stage", names=(("Sévère", "high"), ("Grave", "high"), ("Léger", "low")))
    project = Project(make_table(stage=["Sévère", "Grave", "Léger"]), steps=(s.Derive(name="two", rule=rule),))
    replacement = replace_data(project, make_table(stage=["SÉVÈRE", "léger", "Grave"]))
    assert shown(replacement.sheet.table["two"]) == ["high", "low", "high"]


def test_the_flow_counts_deleted_patients_but_not_a_row_added_by_mistake():
    taken = s.AddRows(count=1), s.DeleteRows(rows=(0, 6)), s.SetFilter(name="young", formula="height < 180")
    flow = select_sample(Sheet(ward()).after(*taken).analysed, Options(), ["id"]).flow
    assert list(map(render, flow_sentences(flow))) == [
        "3 rows analysed, of 6.",
        "1 row left out: deletion by hand.",
        "The filter “young” left out 2 rows.",
    ]
