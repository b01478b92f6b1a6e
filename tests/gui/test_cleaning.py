"""From a ward's workbook to clean patients, by clicks."""

import os
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from analysis.data import steps as s
from analysis.data.readers import read_table
from analysis.data.table import make_table
from gui.importing.preview import PreviewDialog
from gui.prepare.check_panel import Card
from gui.prepare.reason import ReasonDialog
from gui.prepare.step_dialog import StepDialog
from tests.gui.test_preparing import dialog_of, finish, import_from, previewed, type_in_cell
from tests.gui.user import LEFT, PLAIN
from tests.prepare import messy
from tests.prepare.ward import contents, shown, ward

WARD = Path(__file__).parents[1] / "data" / "ward"


def open_file(user, path):
    user.window.open_path(path)
    user.visible(PreviewDialog).accept()
    user.wait()
    return user.window.document


def cards(user):
    user.wait()
    return [each for each in user.window.findChildren(Card) if each.isVisible()]


def card(user, words):
    found = [each for each in cards(user) if words in user.words(each)]
    assert found, (words, list(map(user.words, cards(user))))
    return found[0]


def shoot(user, dialog, name):
    user.qtbot.waitUntil(lambda: dialog._ready is not None)
    if folder := os.environ.get("CLINISTAT_SCREENSHOTS"):
        user.qtbot.wait(100)
        dialog.grab().save(f"{folder}/{name}.png")


def pick_in(user, table, name, choice):
    top = [each for each, _ in table.values()].index(name)
    QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualItemRect(table.item(top, 0)).center())
    user.choose(table.pick, choice)


def test_a_messy_workbook_comes_out_as_the_clean_one(user, tmp_path):
    document = open_file(user, messy.write(tmp_path / "ward.xlsx", messy.messy_rows()))
    tab = user.window.workspace.data_tab
    assert user.window.patients.text() == "121 patients, 123 rows" and "10 things need a look" in user.words(tab.offer)
    user.screenshot("offer")
    user.press("Check the data", tab.offer)
    assert [each.finding.check for each in cards(user)][:3] == ["copy", "repeated", "person"]
    user.press("Show", card(user, "is on 2 rows"))
    assert tab.view.selected_rows().tolist() == [50, 121] and "crp" in user.words(card(user, "is on 2 rows"))
    user.screenshot("findings")
    for words, fix in (
        ("copy", "Delete the copy"),
        ("is on 2 rows", "Keep the first"),
        ("same person", "Keep the first"),
        ("Nno → Non", "Merge them"),
        ("Cardiolgie", "Merge them"),
        ("in m among cm", "Convert to cm"),
        ("comes before", "Swap the two dates"),
        ("650", "Change to 65"),
        ("in the future", "Make missing"),
        ("centre", "Delete this variable"),
    ):
        user.press(fix, card(user, words))
    assert not cards(user) and "Nothing needs a look" in user.words(tab.panel)
    expected = messy.clean_rows()
    expected[14]["weight"], expected[30]["discharge"], expected[11]["ward"] = 65, None, "Cardiologie"
    expected[3]["diabetes"], expected[8]["smoker"], expected[9]["smoker"] = "Non", "Oui", "Non"
    clean = read_table(messy.write(tmp_path / "clean.xlsx", expected))
    assert {each.name: shown(each) for each in document.table.columns} == {
        each.name: shown(each) for each in clean.columns
    }
    weight = tab.model.index(14, document.table.names.index("weight"))
    assert "It was: 650" in weight.data(Qt.ItemDataRole.ToolTipRole)
    assert weight.siblingAtRow(13).data(Qt.ItemDataRole.ToolTipRole) is None
    user.menu("Data", "Log of the changes")
    user.wait()
    user.screenshot("log")
    user.click_item(tab.panel.log.list, "“weight”, 1 cell: 650 → 65\nConcerns: 15\nReason: Data entry error")
    user.press("Give a reason…")
    user.type(user.visible(ReasonDialog).field.lineEdit(), "Seen in the chart")
    user.wait()
    assert [step.reason for step in document.project.steps if getattr(step, "name", "") == "weight"] == [
        "Seen in the chart"
    ]
    user.analyse("summaries", {"describe": ["height"]})
    assert "120 patients analysed, of 121." in user.page.pane.flow.text()
    while document.undo_stack.canUndo():
        document.undo_stack.undo()
    assert contents(document.table) == contents(document.project.source)


def test_a_rule_finds_rows_and_a_finding_can_be_left(user):
    user.open_table(ward())
    user.menu("Data", "Check the data")
    panel = user.window.workspace.data_tab.panel
    QTest.mouseClick(panel.tabBar(), LEFT, PLAIN, panel.tabBar().tabRect(1).center())
    user.press("Add a rule…")
    dialog = user.visible(StepDialog)
    QTest.keyClicks(dialog.editor.edit, "weight_6 <= weight_0")
    previewed(user, dialog, "2 rows break this rule")
    finish(user, dialog)
    user.screenshot("rules")
    user.menu("Data", "Check the data")
    user.press("Leave as it is", card(user, "2 rows break"))
    assert not cards(user)
    user.window.document.apply(s.Rename(name="weight_6", to="later"), s.DeleteRows(rows=(1,)))
    assert not cards(user)
    user.window.document.apply(s.EditCells(name="later", rows=(0,), values=(99.0,)))
    user.press("Exclude these rows", card(user, "2 rows break"))
    assert user.window.document.analysed.filters[-1].reason == "weight_6 <= weight_0"


def test_choosing_the_id_deleting_with_a_reason_and_restoring_a_cell(user):
    user.open_table(ward())
    user.click(user.window.patients)
    finish(user, user.visible(StepDialog))
    document, tab = user.window.document, user.window.workspace.data_tab
    document.apply(s.EditCells(name="age", rows=(0, 1), values=(1.0,)))
    tab.select_rows([1])
    actions = {action.text(): action for action in tab.view.actions()}
    actions["Restore the former values"].trigger()
    assert shown(document.table["age"])[:2] == ["1", "71"] and document.sheet.corrected("age").sum() == 1
    actions["Delete the selected rows…"].trigger()
    dialog = user.visible(ReasonDialog)
    user.choose(dialog.field, "Lost to follow-up")
    user.press("Delete", dialog)
    user.analyse("summaries", {"describe": ["weight_0"]})
    assert user.page.pane.flow.text() == "5 patients analysed, of 6. 1 patient left out: Lost to follow-up."
    assert user.window.patients.text() == "5 patients, 5 rows"


@pytest.mark.parametrize(
    ("file", "source", "made", "mean"),
    [
        ("compound-values.csv", "bp", "bp_systolic", 139.35),
        ("compound-values.csv", "ga", "ga_weeks", 38.75),
        ("durations.xlsx", "surgery", "surgery_min", 154.7),
    ],
)
def test_split_and_convert(user, file, source, made, mean):
    document = open_file(user, WARD / file)
    dialog = dialog_of(user, "Split and convert…")
    user.choose(dialog.source, source)
    shoot(user, dialog, f"split-{source}")
    finish(user, dialog)
    assert document.table[made].numbers.mean() == pytest.approx(mean, abs=0.005 if source != "surgery" else 0.05)


def test_weeks_and_days_among_whole_weeks(user):
    user.open_table(make_table(term=[38, 39, 40, 41]))
    user.window.document.apply(s.EditCells(name="term", rows=(1,), values=("39+2",)))
    dialog = dialog_of(user, "Split and convert…")
    user.choose(dialog.source, "term")
    finish(user, dialog)
    assert user.analyse("summaries", {"describe": ["term_weeks"]}).flow.used == 4
    assert user.window.document.table["term_weeks"].numbers.tolist() == [38, 39 + 2 / 7, 40, 41]


def test_durations_pass_24_hours(user):
    document = open_file(user, WARD / "durations.xlsx")
    dialog = dialog_of(user, "Split and convert…")
    user.choose(dialog.source, "vent")
    user.choose(dialog.way, "A duration, in hours (26:30)")
    finish(user, dialog)
    hours = document.table["vent_h"]
    assert (hours.unit, hours.numbers[1]) == ("h", pytest.approx(62 + 20 / 60)) and hours.present.all()


def visits():
    return make_table(
        id=[1, 1, 1, 2, 2], visit=["M0", "M6", "M12", "M0", "M6"], age=[70, 70, 70, 50, 50], crp=[20, 8, 5, 9, np.nan]
    )


def test_one_row_for_each_patient(user):
    user.open_table(visits().with_columns(make_table(visit=[0, 6, 12, 0, 6]).columns))
    dialog = dialog_of(user, "Reshape", "One row for each patient…")
    user.choose(dialog.id, "id")
    pick_in(user, dialog.choices, "visit", "count")
    pick_in(user, dialog.choices, "crp", "last")
    user.press("Keep another summary of the selected variable", dialog)
    user.choose(dialog.choices.pick, "at 6")
    shoot(user, dialog, "collapse")
    finish(user, dialog)
    assert {each.name: shown(each) for each in user.window.document.table.columns} == {
        "id": ["1", "2"],
        "age": ["70", "50"],
        "visit_n": ["3", "2"],
        "crp_last": ["5", "9"],
        "crp_6": ["8", ""],
    }
    assert user.window.patients.text() == "2 patients, 2 rows"


def test_long_to_wide(user):
    user.open_table(visits())
    dialog = dialog_of(user, "Reshape", "One column for each visit…")
    user.choose(dialog.id, "id")
    shoot(user, dialog, "widen")
    finish(user, dialog)
    assert [shown(user.window.document.table[f"crp_{at}"]) for at in ("M0", "M6", "M12")] == [
        ["20", "9"],
        ["8", ""],
        ["5", ""],
    ]


def test_appending_a_second_file(user, tmp_path):
    user.open_table(ward())
    user.window.document.apply(s.SetId(name="id"))
    (tmp_path / "lille.csv").write_text("ID;Âge;taille\n006;40;171\n010;52;160\n", "utf-8")
    import_from(user, "Append a second file’s rows…", tmp_path / "lille.csv")
    dialog = user.visible(StepDialog)
    assert "count as the same patients (1): 006" in user.words(dialog)
    pick_in(user, dialog.choices, "taille", "height")
    dialog.marked.setFocus()
    QTest.keyClick(dialog.marked, Qt.Key.Key_Space)
    shoot(user, dialog, "append")
    finish(user, dialog)
    assert [shown(user.window.document.table[name])[-1] for name in ("id", "age", "height", "file")] == [
        "010",
        "52",
        "160",
        "lille",
    ]


@pytest.mark.parametrize("in_place", [True, False])
def test_recoding_several_variables(user, in_place):
    user.open_table(make_table(age=[30, 41, 52], pain=[1, 2, 1], fever=[2, 2, 3]))
    dialog = dialog_of(user, "Recode or merge categories…")
    user.choose(dialog.source, "pain")
    type_in_cell(user, dialog.names, 0, 2, "yes")
    user.press("Tick all", dialog)
    type_in_cell(user, dialog.names, 1, 2, "no")
    QTest.keyClick(dialog.names, Qt.Key.Key_Delete)
    if in_place:
        QTest.keyClick(dialog.in_place, Qt.Key.Key_Space)
    shoot(user, dialog, "recode")
    finish(user, dialog)
    table = user.window.document.table
    assert [shown(each) for each in table.columns[-2:]] == [["yes", "no", "yes"], ["no", "no", ""]]
    assert len(table.columns) == (3 if in_place else 5)


def test_a_subgroup_belongs_to_one_analysis_and_follows_its_buttons_and_renamings(user):
    user.open_example("lbw")
    whole = user.window.new_analysis("summaries", {"describe": ["bwt"]})
    user.analyse("logistic", {"outcome": "low", "terms": ["age", "lwt"]})
    user.press("Analyse a subgroup…")
    dialog = user.visible(StepDialog)
    user.choose(dialog.rows[0].variable, "smoke")
    user.choose(dialog.rows[0].level, "Yes")
    shoot(user, dialog, "subgroup-dialog")
    finish(user, dialog)
    document = user.window.document
    assert user.wait().flow.used == 74 and not document.sheet.filters and "Only where Smoking = Yes" in user.words()
    user.screenshot("subgroup")
    user.page.pane.context.action_taken.emit(next(action for action in user.window.result.actions if action.analysis))
    document.apply(s.Rename(name="smoke", to="tobacco"))
    assert user.wait().flow.used == 74 and "id" not in document.project.analyses[-1].options
    user.window.workspace.show_analysis(whole)
    assert user.wait().flow.used == 189
