import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from analysis.data.questions import open_question
from analysis.data.steps import SetFilter
from gui.importing import export_data, import_clipboard, import_file, settle
from gui.importing.preview import PreviewDialog
from gui.importing.question import WordsDialog
from gui.widgets import preferences
from tests.data.reading import AS_SAVED, cells, contents, read

WARD = """Registre 2025;;;;;
n°;entrée;tabac;âge;crp;centre
001;03/04/2025;Oui;30;12,5;1
002;05/06/2025;OUI;999;<15;2
003;07/08/2025;Non;41;20;1
004;09/10/2025;Oui;ND;3,25;2
005;11/12/2025;Non;52;>200;3
006;01/02/2025;Non;38;8;3
"""


def shown(window, kind):
    QApplication.processEvents()
    return next((each for each in window.findChildren(kind) if each.isVisible()), None)


@pytest.fixture
def open_file(window, user, tmp_path):
    def opened(source):
        if isinstance(source, str):
            (tmp_path / "ward.csv").write_text(source, encoding="cp1252")
            source = tmp_path / "ward.csv"
        window.open_path(source)
        user.wait()
        return shown(window, PreviewDialog)

    return opened


@pytest.fixture
def ward(window, user, open_file):
    user.press("Import", open_file(WARD))
    user.wait()
    return window.document


def test_the_preview_lists_changes_and_takes_corrections(window, user, open_file):
    dialog = open_file(WARD)
    assert all(words in user.words(dialog) for words in ("Registre 2025", "OUI → Oui", "“ND”", "<15", "6 rows and 6"))
    assert (dialog.header_row.value(), dialog.separator.currentText()) == (2, "Semicolon")
    for text in ("Day first: 2025-04-03", "Undo this"):
        user.press(text, dialog)
        user.wait()
    assert "Undone: " in user.words(dialog)
    type_cell = dialog.table.visualRect(dialog.table.model().index(0, 5)).center()
    QTest.mouseClick(dialog.table.viewport(), Qt.MouseButton.LeftButton, pos=type_cell)
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[1]).center())
    user.wait()
    user.press("Import", dialog)
    table = window.document.table
    assert cells(table["entrée"])[0] == "2025-04-03"
    assert cells(table["tabac"])[:2] == ["Oui", "OUI"]
    assert table["centre"].kind == "categorical"
    assert window.document.project.settings == {
        "columns": {"entrée": {"dates": "dmy"}, "tabac": {"merge_spellings": False}, "centre": {"type": "categorical"}}
    }


def test_an_undone_change_can_be_made_again(window, user, open_file):
    dialog = open_file("n,tabac\n1,Oui\n2,OUI\n3,Oui\n")
    for text in ("Undo this", "Change back", "Import"):
        user.press(text, dialog)
        user.wait()
    assert cells(window.document.table["tabac"]) == ["Oui"] * 3


def test_rows_that_do_not_fit_can_be_put_right(window, user, open_file):
    dialog = open_file("note\na, b\nc, d, e\nf, g\n")
    assert "cells, but the header has" in user.words(dialog) and not dialog.accept_button.isEnabled()
    user.choose(dialog.separator, "Semicolon")
    user.wait()
    user.type(dialog.header_row, "2")
    user.wait()
    user.press("Import", dialog)
    assert contents(window.document.table) == {"a, b": ["c, d, e", "f, g"]}


def test_choosing_among_sheets(window, user, open_file, tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1), (book.create_sheet("2025"), 2)):
        sheet.append(["a", "b"])
        sheet.append([value, value])
    book.save(tmp_path / "book.xlsx")
    dialog = open_file(tmp_path / "book.xlsx")
    assert "Several sheets" in user.words(dialog)
    user.choose(dialog.sheet, "2025")
    user.wait()
    user.press("Import", dialog)
    assert contents(window.document.table) == {"a": [2], "b": [2]}
    assert window.document.project.settings == {"sheet": "2025"}


def test_settings_that_name_an_absent_sheet_do_not_stop_the_import(window, user):
    import_file(window, AS_SAVED / "two-sheets.xlsx", print, {"sheet": "January"})
    user.wait()
    assert shown(window, PreviewDialog).sheet.currentText() == "Données"


def test_cancelling_or_a_bad_file_imports_nothing(window, user, open_file):
    user.press("Cancel", open_file(WARD))
    assert open_file(AS_SAVED / "password.xlsx") is None
    assert "by a password" in shown(window, QMessageBox).text()
    assert not len(window.document.table)


def test_a_labelled_file_opens_at_once(window, open_file):
    assert open_file(AS_SAVED / "labels.dta") is None
    assert len(window.document.table) == 189


def test_pasting(window, user):
    pasted = []
    QApplication.clipboard().setText("id\tpoids\r\n01\t82,5\r\n02\t70\r\n")
    import_clipboard(window, pasted.append)
    user.wait()
    user.press("Import", shown(window, PreviewDialog))
    assert contents(pasted[0].table) == {"id": ["01", "02"], "poids": [82.5, 70]}


@pytest.mark.parametrize(
    ("name", "answer", "row", "value"),
    [
        ("âge", "It means “missing”", 1, None),
        ("âge", "It is a real value", 1, 999),
        ("entrée", "Month first: 2025-03-04", 1, "2025-05-06"),
    ],
)
def test_a_question_is_asked_once_and_can_be_undone(window, user, ward, name, answer, row, value):
    settle(window, ward, name)
    user.press(answer, shown(window, QMessageBox))
    assert cells(ward.table[name])[row] == value and open_question(ward.table[name]) is None
    ward.undo_stack.undo()
    assert open_question(ward.table[name])


def test_text_among_numbers_is_replaced_or_made_missing(window, user, ward):
    settle(window, ward, "crp")
    dialog = shown(window, WordsDialog)
    dialog.fields[">200"].clear()
    user.type(dialog.fields["<15"], "low")
    assert "“low” cannot be read" in user.words(dialog)
    user.type(dialog.fields["<15"], "7,5")
    assert cells(ward.table["crp"]) == [12.5, 7.5, 20, 3.25, None, 8]
    assert open_question(ward.table["crp"]) is None


def test_a_result_under_a_limit_is_kept_by_default(window, user, ward):
    settle(window, ward, "crp")
    user.press("Apply", shown(window, WordsDialog))
    assert cells(ward.table["crp"]) == [12.5, 7.5, 20, 3.25, 200, 8]


def test_text_among_numbers_can_be_categories(window, user, ward):
    settle(window, ward, "crp")
    user.press("These are all categories", shown(window, WordsDialog))
    assert cells(ward.table["crp"])[:2] == ["12.5", "<15"]


def test_export_asks_which_rows_while_a_filter_is_on(window, user, ward, tmp_path):
    ward.apply(SetFilter(name="First", formula="centre = 1"))
    export_data(window, ward)
    user.press("The rows kept (2)", shown(window, QMessageBox))
    dialog = shown(window, QFileDialog)
    user.type(dialog.focusWidget(), str(tmp_path / "out.sav"))
    user.wait()
    assert cells(read(tmp_path / "out.sav").table["n"]) == ["001", "003"]


def test_the_preview_fits_a_small_screen_in_french(window, user, open_file):
    preferences.store().setValue("language", "fr")
    preferences.apply_language()
    dialog = open_file(WARD)
    assert "Séparateur" in user.words(dialog)
    assert dialog.width() <= 1366 and dialog.height() <= 700
