"""The ward's files, opened and settled by clicking."""

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from analysis.data.questions import open_question
from analysis.data.table import date_text
from analysis.results.json_output import result_json
from gui.importing import settle
from gui.importing.preview import PreviewDialog
from gui.variables.panel import VariablePanel
from tests.data.reading import WARD, cells
from tests.data.test_redcap import DICTIONARY, EXPORT
from tests.gui.test_importing import open_file, shown  # noqa: F401


@pytest.fixture
def imported(window, user, open_file):  # noqa: F811
    def through_preview(source, *clicks):
        dialog = open_file(source)
        user.screenshot(f"preview-{getattr(source, 'stem', 'typed')}")
        for text in (*clicks, "Import"):
            user.press(text, dialog)
            user.wait()
        return window.document

    return through_preview


def reply(window, user, text):
    user.press(text, shown(window, QMessageBox))
    return user.wait()


def test_swapped_dates_are_settled_in_the_preview(imported):
    table = imported(WARD / "half-swapped-dates.xlsx", "Swap them back: 2023-03-10", "Swap them back: 2023-10-03").table
    assert date_text(np.floor(np.median(table["admitted"].numbers))) == "2023-07-02"
    assert (table["discharged"].numbers >= table["admitted"].numbers).all()


def test_early_births_are_settled_later_and_the_answer_can_be_undone(window, user, imported):
    document = imported(WARD / "two-digit-births.csv")
    settle(window, document, "birth")
    reply(window, user, "It is 1929")
    assert cells(document.table["birth"])[0] == "1929-01-13"
    document.undo_stack.undo()
    user.wait()
    assert open_question(document.table["birth"])


def test_one_click_settles_every_column_of_ticks(window, user, imported):
    document = imported(WARD / "ticked-or-blank.xlsx")
    assert user.analyse("table_one", {"describe": ["diabetes", "hta"]}) is None
    user.press("Settle “diabetes”…")
    result = reply(window, user, "“No” in all 2 such columns")
    assert result.flow.used == 40
    assert [document.table[name].numbers.sum() for name in ("diabetes", "hta")] == [12, 16]


def test_several_codes_are_one_question(window, user, imported):
    document = imported(WARD / "several-missing-codes.csv")
    settle(window, document, "weight")
    reply(window, user, "They all mean “missing”")
    assert document.table["weight"].missing == (-99, -98, -97, -95)
    assert shown(window, QMessageBox) is None


def test_a_stray_outcome_is_corrected_from_the_analysis(window, user, imported):
    rows = "".join(f"{row % 7};{'Oui?' if row == 4 else 'Non' if row % 3 else 'Oui'}\n" for row in range(30))
    document = imported(f"x;décès\n{rows}")
    assert user.analyse("logistic", {"outcome": "décès", "event": "Oui", "terms": ["x"]}) is None
    user.press("Settle “décès”…")
    assert reply(window, user, "It means “Oui”").flow.used == 30
    assert cells(document.table["décès"]).count("Oui") == 11


def test_several_answers_reach_table_one(window, user, imported):
    imported(WARD / "several-answers.csv", "Blank means “none”")
    user.analyse("table_one")
    user.assign("describe", "Symptoms")
    rows = result_json(user.wait(), "en")["tables"]["table_one"]
    user.screenshot("several-answers")
    assert [row["all_n"] for row in rows if "all_n" in row][-1] == 19


def test_a_transport_file_offers_its_data_sets(window, user, open_file):  # noqa: F811
    dialog = open_file(WARD / "two-datasets.xpt")
    assert [dialog.sheet.itemText(at) for at in range(dialog.sheet.count())] == ["DM", "LB"]
    user.press("Import", dialog)
    user.wait()
    assert window.document.table["AGE"].numbers.mean() == pytest.approx(57.1, abs=0.05)


@pytest.mark.parametrize(
    ("file", "name"), [("redcap-repeating.csv", "record_id"), ("three-row-header.xlsx", "Patient")]
)
def test_forty_patients_with_nothing_missing(imported, file, name):
    table = imported(WARD / file).table
    assert len(set(cells(table[name]))) == 40
    assert all(column.present.all() for column in table.columns)


def test_a_variable_is_made_ordered(window, user, imported):
    document = imported("arm;x\nB;1\nA;2\nC;3\nA;4\n")
    panel = VariablePanel(document)
    user.qtbot.addWidget(panel)
    panel.show_variable(document.table["arm"], None)
    panel.show()
    user.choose(panel.kind, "Ordered categories")
    user.wait()
    assert document.table["arm"].ordered


def test_a_redcap_export_takes_a_dictionary_from_another_folder(window, user, open_file, tmp_path):  # noqa: F811
    (tmp_path / "design").mkdir()
    (tmp_path / "design" / "fields.csv").write_text(DICTIONARY, encoding="utf-8")
    dialog = open_file(EXPORT)
    user.press("REDCap dictionary…", dialog)
    chooser = shown(dialog, QFileDialog)
    user.type(chooser.findChild(QLineEdit, "fileNameEdit"), str(tmp_path / "design" / "fields.csv"))
    user.wait()
    user.screenshot("redcap")
    assert "dictionary “fields.csv”" in user.words(shown(window, PreviewDialog))
    user.press("Import", dialog)
    user.wait()
    table = window.document.table
    assert (table.id, table["comorb"].several, cells(table["arm"])[2]) == ("study_no", True, "Placebo")
