import re

import pytest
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
    for letters in (*letters_in(window.menuBar()), *letters_in(window.workspace.new_button.menu())):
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
