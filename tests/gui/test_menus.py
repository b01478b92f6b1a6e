import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QMenu

from gui.widgets import preferences


def letters_in(holder):
    """Those of each menu, and "" for an entry that no key reaches."""
    entries = [each for each in holder.actions() if each.text() and each.shortcut().isEmpty()]
    yield ["".join(re.findall(r"&(\w)", each.text())).lower() for each in entries]
    for submenu in filter(None, map(QMenu.menuInAction, entries)):
        yield from letters_in(submenu)


@pytest.mark.parametrize("language", ["en", "fr"])
def test_every_entry_has_a_shortcut_or_a_letter_of_its_own(user, window, language):
    preferences.choose("language", language)
    user.open_example("lbw")
    for letters in letters_in(window.menuBar()):
        assert all(len(each) == 1 for each in letters) and len(set(letters)) == len(letters), letters


def test_the_file_dialog_is_in_french_and_proposes_no_name(user, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    preferences.choose("language", "fr")
    user.press("Ouvrir un fichier…")
    dialog = QApplication.activeModalWidget()
    labels = {re.sub(r"&|\s*:", "", each.text()) for each in dialog.findChildren(QLabel)}
    assert labels == {"Dossier", "Nom de fichier", "Type de fichier"}
    assert dialog.findChild(QLineEdit, "fileNameEdit").text() == ""
    dialog.reject()


def entries_of(holder):
    for action in holder.actions():
        yield from entries_of(submenu) if (submenu := QMenu.menuInAction(action)) else [action]


def test_the_menu_bar_holds_no_key_that_belongs_to_one_widget(user, window):
    """macOS gives the menu bar's keys to the menu bar, whatever has the focus."""
    user.open_example("lbw")
    user.analyse("missing_data")
    own = {keys for action in window.workspace.analyses.actions() for keys in action.shortcuts()}
    assert QKeySequence("Del") in own and not own & {each.shortcut() for each in entries_of(window.menuBar())}
    user.menu("Edit", "Delete the analysis")
    assert window.document.project.analyses == ()
    assert not next(
        each for each in entries_of(window.menuBar()) if "Duplicate" in each.text().replace("&", "")
    ).isEnabled()


@pytest.mark.parametrize(("language", "title"), [("en", "Paste"), ("fr", "Coller")])
def test_each_page_has_the_entry_that_macos_hands_to_its_file_panels(user, window, language, title):
    preferences.choose("language", language)
    for _ in ("start page", "project"):
        (paste,) = (each for each in entries_of(window.menuBar()) if each.shortcut() == QKeySequence.StandardKey.Paste)
        assert paste.text() == title and paste.menuRole() == QAction.MenuRole.TextHeuristicRole
        if not window.workspace:
            user.open_example("lbw")


def test_the_edit_menu_and_its_keys_act_where_the_focus_is(user, window):
    user.open_example("lbw")
    tab, clipboard = window.workspace.data_tab, QApplication.clipboard()
    tab.view.setFocus()
    tab.view.setCurrentIndex(tab.model.index(0, window.document.table.names.index("age")))

    def choose(title):
        window.activateWindow()
        QApplication.processEvents()
        next(each for each in entries_of(window.menuBar()) if each.text() == title).trigger()

    for copy in (lambda: choose("Copy"), lambda: user.key(Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)):
        clipboard.clear()
        copy()
        assert clipboard.text().strip() == "19"
    tab.search.field.setFocus()
    clipboard.setText("28")
    for title in ("Paste", "Paste", "Select All", "Cut"):
        choose(title)
    assert clipboard.text() == "2828" and not tab.search.field.text() and not window.document.modified


@pytest.mark.parametrize("language", ["en", "fr"])
def test_every_menu_fits_a_small_screen_in_large_type(user, window, language):
    preferences.choose("language", language)
    preferences.choose("large_type", True)
    user.open_example("lbw")
    assert window.menuBar().sizeHint().width() <= 1366
