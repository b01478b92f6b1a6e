"""The Data menu's dialogs and the Variables tab, by clicks."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QMessageBox

from analysis.data import steps as s
from analysis.data.readers import read_table
from analysis.data.table import Kind
from gui.importing.preview import PreviewDialog
from gui.prepare import FilterBar
from gui.prepare.replace_dialog import ReplaceDialog
from gui.prepare.step_dialog import StepDialog
from gui.project import background
from tests.gui.keyboard import Keyboard
from tests.gui.user import LEFT, PLAIN
from tests.prepare.ward import shown, ward


@pytest.fixture
def document(user):
    user.open_table(ward())
    return user.window.document


def dialog_of(user, *titles):
    user.menu("Data", *titles)
    return user.visible(StepDialog)


def previewed(user, dialog, words):
    user.qtbot.waitUntil(lambda: words in user.words(dialog))


def finish(user, dialog):
    user.click(dialog.ok)
    user.wait()


def type_in_cell(user, table, row, column, text):
    user.wait()
    QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualItemRect(table.item(row, column)).center())
    QTest.keyClick(table, Qt.Key.Key_F2)
    user.type(table.viewport().findChildren(QLineEdit)[-1], text)
    user.wait()


def pick_file(user, path):
    picker = user.visible(QFileDialog)
    user.type(picker.findChild(QLineEdit, "fileNameEdit"), str(path))


def import_from(user, title, path):
    user.menu("Data", title)
    pick_file(user, path)
    user.visible(PreviewDialog).accept()


@pytest.mark.parametrize("instant", [background.INSTANT_CELLS, 0])
def test_a_formula_is_previewed_then_added(user, document, monkeypatch, instant):
    monkeypatch.setattr(background, "INSTANT_CELLS", instant)
    dialog = dialog_of(user, "Compute with a formula…")
    assert not dialog.ok.isEnabled()
    QTest.keyClicks(dialog.name, "bmi")
    user.click_item(dialog.editor.variables, "weight_0", double=True)
    QTest.keyClicks(dialog.editor.edit, " / (height / 100")
    previewed(user, dialog, "not finished")
    assert not dialog.ok.isEnabled()
    QTest.keyClicks(dialog.editor.edit, ")^2")
    finish(user, dialog)
    assert shown(document.table["bmi"])[1] == "25"


def test_recoding_then_editing_the_definition(user, document):
    dialog = dialog_of(user, "Recode or merge categories…")
    user.choose(dialog.source, "sex")
    type_in_cell(user, dialog.names, 0, 2, "Woman")
    previewed(user, dialog, "Woman (n\u00a0=\u00a03)")
    finish(user, dialog)
    tab = variables(user, "sex_recoded")
    user.press("Edit the definition…", tab)
    dialog = user.visible(StepDialog)
    type_in_cell(user, dialog.names, 1, 2, "Man")
    finish(user, dialog)
    assert shown(document.table["sex_recoded"]) == ["Woman", "Man", "Woman", "", "Man", "Woman"]


def test_cutting_and_rescaling(user, document):
    dialog = dialog_of(user, "Cut into groups…")
    user.choose(dialog.source, "age")
    user.type(dialog.thresholds, "40; 65")
    assert shown(document.table["age_group"]) == ["< 40", "≥ 65", "", "40 to <65", "≥ 65", "< 40"]
    dialog = dialog_of(user, "Centre or rescale…")
    user.choose(dialog.source, "age")
    user.choose(dialog.center, "The median")
    user.choose(dialog.per, "A number")
    user.type(dialog.per_value, "10")
    assert shown(document.table["age_10"])[:2] == ["-2.4", "1.3"]


def test_a_filter_is_built_without_a_formula_and_refits_the_analyses(user):
    user.open_example("lbw")
    assert user.analyse("logistic", {"outcome": "low", "terms": ["age"]}).flow.used == 189
    dialog = dialog_of(user, "Filter the rows…")
    for position, (name, test, value) in enumerate((("age", "≥", "20"), ("lwt", "<", "130"))):
        if position:
            user.press("Add a condition", dialog)
        user.choose(dialog.rows[position].variable, name)
        user.choose(dialog.rows[position].test, test)
        QTest.keyClicks(dialog.rows[position].value, value)
    table, bar = user.window.document.table, user.window.findChild(FilterBar)
    kept = int(((table["age"].values >= 20) & (table["lwt"].values < 130)).sum())
    previewed(user, dialog, f"Rows kept: {kept} of 189")
    assert not bar.isVisible()
    finish(user, dialog)
    assert user.wait().flow.used == kept and f"{189 - kept} left out" in user.words(bar)
    user.press("Edit the filter", bar)
    dialog = user.visible(StepDialog)
    user.type(dialog.rows[0].value, "25")
    switch = user.visible(FilterBar).findChildren(QCheckBox)[-1]
    assert switch.text() == "age ≥ 25 and lwt < 130" and len(user.window.document.sheet.filters) == 1
    user.click(switch)
    assert user.wait().flow.used == 189
    user.press("Remove the filter", bar)
    assert not bar.isVisible()


def test_a_filter_on_a_category_survives_a_new_label(user, document):
    dialog = dialog_of(user, "Filter the rows…")
    user.choose(dialog.rows[0].variable, "sex")
    user.choose(dialog.rows[0].level, "M")
    finish(user, dialog)
    type_in_cell(user, variables(user, "sex").panel.levels.table, 1, 1, "Man")
    assert shown(document.analysed["sex"]) == ["Man", "Man"]


def test_reshaping(user, document):
    dialog = dialog_of(user, "Reshape", "One row for each visit…")
    previewed(user, dialog, "6 before, 12 now")
    finish(user, dialog)
    assert [shown(document.table[name])[:3] for name in ("time", "weight")] == [["0", "6", "0"], ["60", "61", "81"]]


def test_a_join_shows_duplicate_and_unmatched_ids_first(user, document, tmp_path):
    (tmp_path / "lab.csv").write_text("ID;crp\n002;1,5\n001;3\n002;8\n009;4\n")
    import_from(user, "Join a second sheet…", tmp_path / "lab.csv")
    dialog = user.visible(StepDialog)
    assert all(words in user.words(dialog) for words in ("second sheet (1): 002", "(4): 003, 004", "added (1): 009"))
    assert not dialog.ok.isEnabled()
    user.choose(dialog.duplicates, "Use its last row")
    finish(user, dialog)
    assert shown(document.table["crp"]) == ["3", "8", "", "", "", ""]


def test_replacing_the_data_reports_refits_and_undoes(user, document, tmp_path):
    document.apply(s.EditCells(name="age", rows=(1,), values=(17.0,)))
    assert user.analyse("missing_data", {"names": ["age"], "id": "id"}).flow.used == 6
    (tmp_path / "next.csv").write_text(
        "id,age,weight_6,height,seen\n010,71,75,172,2025-07-14\n002,71,79,180,2025-01-15\n001,34,61,165,2024-02-29\n"
    )
    import_from(user, "Replace the data…", tmp_path / "next.csv")
    dialog = user.visible(ReplaceDialog)
    assert "lack the columns sex, weight_0" in user.words(dialog)
    finish(user, dialog)
    assert (shown(document.table["age"]), user.wait().flow.used) == (["71", "17", "34"], 3)
    user.menu("Edit", "Undo: Replace the data")
    assert user.wait().flow.used == 6


def test_what_reading_changed_in_a_familiar_file_can_be_undone_before_replacing(user, tmp_path):
    lines = "".join(f"{age},{'Ward' if age % 2 else 'Home'}\n" for age in range(30, 50))
    (tmp_path / "first.csv").write_text(f"age,place\n{lines}")
    (tmp_path / "next.csv").write_text(f"age,place\n{lines}50,ward\n")
    user.open_table(read_table(tmp_path / "first.csv"))
    user.menu("Data", "Replace the data…")
    pick_file(user, tmp_path / "next.csv")
    user.screenshot("replace-undo", user.visible(ReplaceDialog))
    user.press("Undo this", user.visible(ReplaceDialog))
    user.wait()
    finish(user, user.visible(ReplaceDialog))
    document = user.window.document
    assert shown(document.table["place"])[-2:] == ["Ward", "ward"]
    assert document.project.settings == {"columns": {"place": {"merge_spellings": False}}}


def variables(user, name):
    bar = user.window.workspace.tabs.tabBar()
    QTest.mouseClick(bar, LEFT, PLAIN, bar.tabRect(1).center())
    tab = user.window.workspace.variables_tab
    user.click_item(tab.view, name)
    return tab


def test_describing_a_variable(user, document):
    panel = variables(user, "sex").panel
    user.type(panel.label, "Sex at birth")
    type_in_cell(user, panel.levels.table, 1, 1, "Man")
    user.press("Move up", panel)
    user.choose(panel.reference, "F")
    sex = document.table["sex"]
    assert (sex.label, [level.title for level in sex.levels], sex.reference) == ("Sex at birth", ["Man", "F"], "F")
    # What is typed and not entered belongs to the variable that was shown.
    QTest.keyClicks(panel.unit, "none")
    tab = variables(user, "age")
    assert (document.table["sex"].unit, document.table["age"].unit) == ("none", "")
    user.type(panel.codes, "71; 18")
    assert tab.model.index(1, 4).data() == "3 (50.0%)"
    user.choose(panel.kind, "Categories")
    assert document.table["age"].kind is Kind.CATEGORICAL
    user.press("Delete", tab)
    assert "age" not in document.table


def test_renaming_a_variable_renames_it_in_analyses(user):
    user.open_example("lbw")
    options = {"outcome": "low", "terms": ["age", "smoke", ["age", "smoke"]], "variables": {"age": {"per": 10}}}
    user.analyse("logistic", options)
    document, panel = user.window.document, variables(user, "age").panel
    user.type(panel.name, "lwt")
    user.visible(QMessageBox).close()
    user.type(panel.name, "age (y)")
    renamed = document.project.analyses[0].options
    assert (renamed["terms"][2], list(renamed["variables"])) == (["age (y)", "smoke"], ["age (y)"])
    document.undo_stack.undo()
    assert document.project.analyses[0].options == options and panel.name.text() == "age"


def test_joining_a_new_export_of_a_sheet_renews_its_values(user, document, tmp_path):
    for text in ("id;crp\n001;3\n002;8\n", "id;crp\n001;4\n003;9\n"):
        (tmp_path / "lab.csv").write_text(text)
        import_from(user, "Join a second sheet…", tmp_path / "lab.csv")
        if "crp" in document.table:
            user.press("Renew its values", user.visible(QMessageBox))
        finish(user, user.visible(ReplaceDialog if "crp" in document.table else StepDialog))
    assert shown(document.table["crp"]) == ["4", "", "9", "", "", ""] and document.table.names[-1] == "crp"


def test_a_filter_by_keyboard_that_keeps_the_rows_without_a_value(user, document):
    keys = Keyboard(user)
    keys.letters("&Data", "Filter the rows…")
    keys.go_down_to("sex")
    keys.press("Tab", "Down", "Tab")
    keys.go_down_to("M")
    previewed(user, keys.front, "1 row is left out because a value is missing")
    keys.push("Also keep the rows where it is missing")
    keys.push("Apply")
    assert shown(document.analysed["id"]) == ["001", "003", "004", "006"]


def test_the_filter_bar_offers_to_settle_what_blocks_a_filter(user, document):
    document.apply(s.EditCells(name="age", rows=(0,), values=("<40",)), s.SetFilter(name="Adults", formula="age > 18"))
    user.press("Settle “age”…", user.visible(FilterBar))
    Keyboard(user).type("20")
    assert (
        shown(document.analysed["age"]) == ["20", "71", "58", "65"] and not user.visible(FilterBar).remedy.isVisible()
    )


def test_the_key_to_the_result_reaches_a_refusals_remedy(user, document):
    document.apply(s.EditCells(name="age", rows=(0,), values=("<40",)))
    assert user.analyse("summaries", {"describe": ["age"]}) is None
    keys = Keyboard(user)
    keys.press("Ctrl+R", "Return")
    keys.type("20")
    assert user.wait()["medians"].rows[0]["median"] == 58
