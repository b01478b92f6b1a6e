"""The entries of the menu bar, by their English titles in either language."""

import re

from PySide6.QtWidgets import QMenu

from analysis.core.text import current_language
from tests.catalogue import french_entries


def _plain(title):
    return title.replace("&", "")


ENGLISH = {_plain(entry.msgstr): _plain(entry.msgid) for _, entry in french_entries() if entry.msgstr}


def menu_entry(window, title):
    menus = list(filter(None, map(QMenu.menuInAction, window.menuBar().actions())))
    for menu in menus:
        menus += filter(None, map(QMenu.menuInAction, menu.actions()))
    return next(action for menu in menus for action in menu.actions() if action.text().replace("&", "") == title)


def in_english(text):
    return ENGLISH.get(_plain(text), _plain(text)) if current_language() == "fr" else _plain(text)


def menu_entries(menu, path=""):
    """By their place, in English. Recent files have no fixed place, and a lesson has its own title in each language."""
    for position, action in enumerate(menu.actions(), 1):
        title = in_english(re.sub(r"^(Undo|Redo|Annuler|Rétablir)\s?:.*", r"\1", action.text(), flags=re.DOTALL))
        if title in ("Recent files", ""):
            continue
        if inner := QMenu.menuInAction(action):
            yield from menu_entries(inner, f"{path}{title} ▸ ")
        elif path.endswith("Lessons ▸ "):
            yield f"{path}{position}", action
        else:
            yield path + {"Cancel": "Undo", "Change back": "Redo"}.get(title, title), action
