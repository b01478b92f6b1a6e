import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.options import Options
from analysis.data import steps as s
from analysis.data.browsing import find_cells, sort_order, summarise
from analysis.data.cells import typed_cells
from analysis.data.conditions import Condition, conditions_of, formula_of
from analysis.data.joining import pair_rows
from analysis.data.reshaping import suggest_stacks
from analysis.data.sheet import Sheet
from analysis.data.table import Kind, Table, make_column, make_table
from analysis.design.sample import select_sample
from tests.prepare.ward import NA, ids, laboratory, shown, ward


def formula(name, text):
    return s.Derive(name=name, rule=s.Formula(text=text))


def edit(name, row, value):
    return s.EditCells(name=name, rows=(row,), values=(value,))


def describe(name, **changes):
    return s.Describe(name=name, changes=s.Description(**changes))


def test_derived_variables_follow_their_sources_and_nothing_else_is_recomputed():
    before = Sheet(ward()).after(formula("m", "height / 100"), formula("bmi", "weight_0 / m^2"), formula("a", "age"))
    after = before.after(describe("bmi", label="BMI"), edit("height", 1, 150.0))
    assert (after.table["bmi"].values[1], after.table["bmi"].label) == (36, "BMI")
    assert after.table["a"] is before.table["a"]
    assert before.table["bmi"].values[1] == pytest.approx(25)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (formula("a", "b"), "from itself"),
        (formula("age", "1"), "already in use"),
        (edit("a", 0, 1.0), "computed from other"),
        (s.DeleteColumns(names=("age",)), "“a” is computed from “age”"),
        (s.DeleteColumns(names=("height",)), "filter “tall”"),
        (s.Rename(name="age", to="sex"), "already in use"),
        (s.DeleteRows(rows=(6,)), "do not have"),
        (s.SetFilter(name="f", formula="age"), "condition is needed"),
        (describe("sex", kind=Kind.CONTINUOUS), "no number"),
    ],
)
def test_steps_that_make_no_sense_are_refused(step, words):
    sheet = Sheet(ward()).after(formula("a", "age"), formula("b", "a"), s.SetFilter(name="tall", formula="height>160"))
    with pytest.raises(Refusal, match=words):
        sheet.after(step)


@pytest.mark.parametrize(
    ("taken", "used"),
    [
        ((formula("a", "age / 10"), formula("b", "a + 1")), "b"),
        ((s.Derive(name="b", rule=s.Cut(source="age", thresholds=(50.0,))),), "b"),
        ((s.SetFilter(name="old", formula="age > 50"),), "weight_0"),
    ],
)
def test_a_999_does_not_slip_into_a_model(taken, used):
    sheet = Sheet(ward()).after(*taken, edit("age", 0, 999.0))
    with pytest.raises(Refusal, match="999") as refusal:
        select_sample(sheet.analysed, Options(), [used])
    assert refusal.value.question_on == "age"
    settled = sheet.after(describe("age", missing=(999.0,)))
    assert 0 not in select_sample(settled.analysed, Options(), [used]).table.rows


def test_a_filter_raises_no_question_of_its_own():
    sheet = Sheet(make_table(age=[20, 60, 65, 99])).after(s.SetFilter(name="old", formula="age > 50"))
    assert len(select_sample(sheet.analysed, Options(), ["age"])) == 3


def test_renaming_follows_into_formulas_and_filters():
    sheet = Sheet(ward()).after(formula("a", "age + 1"), s.SetFilter(name="f", formula="age > 60"))
    sheet = sheet.after(s.Rename(name="age", to="Âge (ans)"), edit("Âge (ans)", 0, 80.0))
    assert sheet.analysed["a"].values.tolist() == [81, 72, 66]


def test_filters_count_in_order_and_leave_out_the_undecided():
    sheet = Sheet(ward()).after(s.SetFilter(name="a", formula="age > 30"), s.SetFilter(name="b", formula='sex = "M"'))
    assert [(count.name, count.removed) for count in sheet.analysed.filters] == [("a", 2), ("b", 2)]
    assert sheet.analysed.rows.tolist() == [1, 4]
    assert sheet.after(edit("height", 0, 1.0)).analysed["age"] is sheet.analysed["age"]


def test_conditions_survive_their_formula():
    conditions = [Condition("age", "≥", -18.5), Condition("sex", "≠", 'F"'), Condition("seen", "missing")]
    assert conditions_of(formula_of(conditions, every=False), ward()) == (conditions, False)
    assert conditions_of("age > 1 and (age < 3 or age = 9)", ward()) is None


def derived(rule, **columns):
    return Sheet(make_table(**columns)).after(s.Derive(name="y", rule=rule)).table["y"]


def test_cuts():
    x = [18.4, 18.5, 25, 30, NA]
    assert shown(derived(s.Cut(source="x", thresholds=(25.0, 18.5), language="fr"), x=x)) == [
        *("< 18,5", "18,5 – < 25", "≥ 25", "≥ 25", "")
    ]
    assert derived(s.Cut(source="x", thresholds=(18.5, 25.0), ties_below=True), x=x).codes.tolist() == [0, 0, 1, 2, -1]
    # R: quantile(c(1, 2, 2, 2, 5, 6, 7, 8), 1:3 / 4, type = 2) is 2, 3.5, 6.5; no value lies in (2, 3.5].
    quartiles = derived(s.Cut(source="x", groups=4), x=[1, 2, 2, 2, 5, 6, 7, 8])
    assert shown(quartiles) == ["≤ 2"] * 4 + ["> 2 – 6.5"] * 2 + ["> 6.5"] * 2


def test_reordered_quantile_groups_keep_true_labels():
    sheet = Sheet(make_table(x=[1, 2, 3, 4])).after(s.Derive(name="y", rule=s.Cut(source="x", groups=2)))
    sheet = sheet.after(describe("y", order=(2.0, 1.0)), edit("x", 0, 10.0))
    assert [level.label for level in sheet.table["y"].levels] == ["> 3.5", "≤ 3.5"]


def test_rescaling_and_recoding():
    # R: scale(c(2, 4, 9, NA))
    standard = derived(s.Rescale(source="x", center="mean", per="sd"), x=[2, 4, 9, NA])
    np.testing.assert_allclose(standard.values, [-0.8320503, -0.2773501, 1.1094004, NA], rtol=1e-6)
    merged = derived(s.Recode(source="x", names=(("a", "Low"), ("b", "low"), ("c", ""))), x=["a", "b", "c", "d", ""])
    assert shown(merged) == ["Low", "Low", "", "d", ""]
    coded = derived(s.Recode(source="x", names=((1.0, "1"), (2.0, "0"))), x=[1, 2])
    assert (coded.numbers.tolist(), [level.value for level in coded.levels]) == ([1, 0], [0, 1])


def test_types_change_without_losing_cells():
    sheet = Sheet(make_table(x=["1,5", "<15", "3", ""], y=[1.234, 20000, NA, -2]))
    numbers = sheet.after(describe("x", kind=Kind.CONTINUOUS)).table["x"]
    assert (shown(numbers), numbers.present.tolist()) == (["1.5", "<15", "3", ""], [True, False, True, False])
    for kind in (Kind.CATEGORICAL, Kind.TEXT):
        back = sheet.after(describe("y", kind=kind), describe("y", kind=Kind.CONTINUOUS)).table["y"]
        np.testing.assert_array_equal(back.values, sheet.table["y"].values)


def test_typed_cells():
    table = ward()
    assert typed_cells(table["age"], ["0,435", "1,234", "1.234", "", "<15"], "fr") == (0.435, 1.234, 1.234, None, "<15")
    assert typed_cells(table["age"], ["1,234"], "en") == ("1,234",)
    assert typed_cells(table["sex"], [" f", "X", "x"], "en") == ("F", "X", "X")
    assert typed_cells(table["seen"], ["02/01/1970"], "fr") == (1.0,)


@pytest.mark.parametrize(
    ("names", "stacks", "occasions"),
    [
        (["sbp_12", "sbp_6", "w6", "w12"], {"sbp": ("sbp_6", "sbp_12"), "w": ("w6", "w12")}, (6, 12)),
        (["poids_M0", "poids_M3"], {"poids": ("poids_M0", "poids_M3")}, (0, 3)),
        (["pain_before", "pain_after"], {"pain": ("pain_before", "pain_after")}, ("before", "after")),
        (["a1", "a2", "b1"], {"": ("a1", "a2", "b1")}, ("a1", "a2", "b1")),
    ],
)
def test_repeated_columns_are_recognised(names, stacks, occasions):
    found, times = suggest_stacks(names)
    assert ({stack.name: stack.columns for stack in found}, times) == (stacks, occasions)


def test_wide_to_long_keeps_patients_missing_codes_and_questions():
    step = s.Reshape(stacks=(s.Stack(name="w", columns=("weight_0", "weight_6")),), time="t", occasions=(0.0, 6.0))
    doubtful = Sheet(ward()).after(edit("weight_6", 0, 999.0))
    table = doubtful.after(describe("weight_6", missing=(999.0,)), step).table
    assert [shown(table[name])[:4] for name in ("id", "t", "w")] == [
        ["001", "001", "002", "002"],
        ["0", "6", "0", "6"],
        ["60", "", "81", "79"],
    ]
    with pytest.raises(Refusal, match="999"):
        select_sample(doubtful.after(step).table, Options(), ["w"])


def test_joining_by_id():
    joined = Sheet(ward()).after(s.Join(other=s.Attached(laboratory()), key="id", other_key="patient")).table
    assert shown(joined["crp"]) == ["3", "12.5", "", "7", "", ""]
    other = s.Attached(make_table(n=[2, 1, 2, NA, 9], age=[10, 20, 30, 40, 50]))
    sheet = Sheet(ward()).after(edit("id", 5, None))
    pairing = pair_rows(sheet.table, s.Join(other=other, key="id", other_key="n"))
    assert [rows.tolist() for rows in (pairing.all_duplicates, pairing.unused, pairing.unmatched)] == [
        *([0, 2], [3, 4], [2, 3, 4, 5])
    ]
    with pytest.raises(Refusal, match="several rows"):
        sheet.after(s.Join(other=other, key="id", other_key="n"))
    for choice, second in (("first", "10"), ("last", "30"), ("missing", "")):
        table = sheet.after(s.Join(other=other, key="id", other_key="n", duplicates=choice)).table
        assert shown(table["age_2"]) == ["20", second, "", "", "", ""]


def test_sorting_searching_and_summaries():
    table = ward()
    assert sort_order(table["age"], descending=True).tolist() == [1, 4, 3, 0, 5, 2]
    assert sort_order(table["sex"], descending=True).tolist() == [1, 4, 0, 2, 5, 3]
    assert sort_order(ids("10", "", "9"), descending=False).tolist() == [2, 0, 1]
    assert sort_order(ids("Zoé", "émile", "Fanny"), descending=False).tolist() == [1, 2, 0]
    assert sort_order(ids("", ""), descending=False).tolist() == [0, 1]
    found = {at: np.flatnonzero(rows).tolist() for at, rows in find_cells(table, "65").items()}
    assert found == {1: [4]}
    assert list(find_cells(Table((ids("Martin"),)), "ART")) == [0]
    summary = summarise(make_column("x", [0, 1, 1, 3, NA]))
    assert (summary.missing, summary.counts.tolist(), summary.extremes) == (1, [1, 2, 0, 1], (0, 3))
