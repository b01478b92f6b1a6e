"""Next month's export: nothing lands on another patient, and nothing is dropped in silence."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.options import Options
from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.collapsing import layout_of
from analysis.data.project import Analysis, Project, replay
from analysis.data.replace import declared_id, replace_data
from analysis.data.sheet import Sheet
from analysis.data.table import Table, make_table
from analysis.design.sample import select_sample
from tests.prepare.ward import contents, every_step, random_step, reordered, shown, ward

CORRECTED = Project(ward(), steps=(s.DeleteRows(rows=(0,)), s.EditCells(name="age", rows=(0,), values=(17.0,))))


def changed(table, name, row, value):
    return Sheet(table).after(s.EditCells(name=name, rows=(row,), values=(value,))).table


def ages(replacement):
    table = replay(replacement.project).table
    return dict(zip(shown(table["id"]), shown(table["age"]), strict=True))


def problems(replacement):
    return " ".join(map(render, replacement.problems))


def test_edits_and_deletions_follow_their_patients():
    replacement = replace_data(CORRECTED, reordered(ward(), [4, 3, 0, 1]))
    assert ages(replacement) == {"005": "65", "004": "58", "002": "17"}
    assert not replacement.problems


def test_a_changed_row_follows_on_its_other_values():
    new = changed(changed(ward(), "height", 0, 166.0), "height", 1, 181.0)
    few = Table((new["sex"], new["age"], new["height"]))
    without = replace_data(CORRECTED, few, "")
    assert shown(without.sheet.table["age"])[:2] == ["34", "71"]
    assert "may be back: #1" in problems(without) and "“age” were not made again" in problems(without)
    with_id = replace_data(CORRECTED, new)
    assert "001" not in ages(with_id) and ages(with_id)["002"] == "17" and not with_id.problems


def test_a_value_corrected_at_the_source_wins():
    replacement = replace_data(CORRECTED, changed(ward(), "age", 1, 19.0), "id")
    assert ages(replacement)["002"] == "19"
    assert "the new value was kept: 002" in problems(replacement)
    assert not replace_data(CORRECTED, changed(ward(), "age", 1, 17.0), "id").problems


def test_an_export_that_renumbers_its_rows_is_not_followed_by_id():
    project = Project(make_table(id=[1, 2, 3], age=[30, 40, 50]), steps=(s.DeleteRows(rows=(1,)),))
    replacement = replace_data(project, make_table(id=[1, 2], age=[30, 50]), "id")
    assert replay(replacement.project).table["age"].values.tolist() == [30, 50] and "may be back" in problems(
        replacement
    )


def test_a_new_missing_code_is_reported_although_another_was_settled():
    settled = s.Describe(name="age", changes=s.Description(missing=(999.0,)))
    project = Project(changed(ward(), "age", 0, 999.0), steps=(settled,))
    assert not replace_data(project, changed(ward(), "age", 1, 999.0)).problems
    assert "9999" in problems(replace_data(project, changed(ward(), "age", 1, 9999.0)))


def test_labels_stay_and_a_change_of_type_is_reported():
    project = Project(Table((replace(ward()["age"], label="Age", unit="years"),)))
    replacement = replace_data(project, make_table(age=["young", "old"]))
    assert replacement.sheet.table["age"].title_with_unit == "Age (years)" and "same type" in problems(replacement)


def test_look_alikes_are_not_guessed_between():
    project = Project(make_table(x=[1, 1, 2]), steps=(s.DeleteRows(rows=(0,)),))
    assert replay(replace_data(project, make_table(x=[2, 1, 1])).project).table["x"].values.tolist() == [2, 1]
    replacement = replace_data(project, make_table(x=[1, 2]))
    assert len(replay(replacement.project).table) == 2 and "may be back" in problems(replacement)


def test_a_lost_column_is_reported_and_stops_what_needs_it():
    taken = (s.Derive(name="m", rule=s.Formula(text="height / 100")), s.Rename(name="height", to="cm"))
    new = Table(tuple(column for column in ward().columns if column.name != "height"))
    replacement = replace_data(Project(ward(), steps=taken), new)
    assert all(words in problems(replacement) for words in ("lack the column height", "Rename", "“m” cannot"))
    with pytest.raises(Refusal, match="cannot be computed"):
        select_sample(replacement.sheet.analysed, Options(), ["m"])
    assert len(select_sample(replacement.sheet.analysed, Options(), ["age"])) == 5
    assert shown(replay(replace_data(replacement.project, ward()).project).table["m"])[0] == "1.65"


def test_a_filter_that_cannot_be_applied_stops_every_analysis():
    project = Project(ward(), steps=(s.SetFilter(name="tall", formula="height > 170"),))
    with pytest.raises(Refusal, match="filter “tall”"):
        select_sample(replace_data(project, make_table(age=[1, 2])).sheet.analysed, Options(), ["age"])


def test_the_id_comes_from_the_analyses():
    analysis = Analysis(id="a", procedure="logistic", options={"id": "IPP"})
    assert declared_id(Project(ward(), steps=(s.Rename(name="id", to="IPP"),), analyses=(analysis,))) == "id"


def test_saved_values_stay_with_their_patients():
    replacement = replace_data(Project(ward(), steps=every_step()), reordered(ward(), [4, 3, 1, 5]))
    table = replay(replacement.project).table
    assert dict(zip(shown(table["id"]), shown(table["risk"]), strict=True)) == {
        "005": "0.5",
        "004": "0.4",
        "002": "0.2",
        "": "",
    }
    assert "risk still holds values saved from the old data" in problems(replacement)


def reads_the_files_order(step, table):
    """A patient's first or last value is rightly another once the rows are shuffled."""
    if not isinstance(step, s.Collapse):
        return False
    picked = {*step.kept, *(each.source for each in step.summaries if each.how in ("first", "last"))}
    return not picked.isdisjoint(layout_of(table, step.id).varying)


def rows_of(table):
    return sorted(zip(*map(shown, table.columns), strict=True))


@pytest.mark.parametrize("seed", range(25))
def test_any_preparation_gives_the_same_rows_from_a_shuffled_export(seed):
    rng, project = np.random.default_rng(seed), Project(ward())
    sheet = replay(project)
    for _ in range(25):
        step = random_step(rng, sheet.table)
        if not reads_the_files_order(step, sheet.table):
            sheet, project = sheet.replayed([step]), replace(project, steps=(*project.steps, step))
    replacement = replace_data(project, reordered(ward(), rng.permutation(6)))
    assert rows_of(replay(replacement.project).table) == rows_of(sheet.table)
    assert contents(replacement.sheet.analysed) == contents(replay(replacement.project).analysed)
