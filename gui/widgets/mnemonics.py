"""The underlined letters of menus. They are given out here, so that they differ within a menu in any language."""

import re

from PySide6.QtWidgets import QMenu, QMenuBar

# Two ampersands in a row stand for a real one.
_MARKED = re.compile(r"(?<!&)&(\w)")
# A long word's initial, then any initial, then any letter. An accented letter may have no key of its own.
_CANDIDATES = tuple(map(re.compile, (r"^[A-Z]|\b[A-Za-z](?=\w{3})", r"\b[A-Za-z]", r"[A-Za-z]")))


def give_letters(holder: QMenu | QMenuBar) -> None:
    """To every entry that has neither a letter nor a shortcut, in submenus too."""
    actions = holder.actions()
    taken = {letter.lower() for action in actions for letter in _MARKED.findall(action.text())}
    for candidates in _CANDIDATES:
        for action in actions:
            text = action.text()
            free = (found for found in candidates.finditer(text) if found[0].lower() not in taken)
            if action.shortcut().isEmpty() and not _MARKED.search(text) and (letter := next(free, None)):
                taken.add(letter[0].lower())
                action.setText(f"{text[: letter.start()]}&{text[letter.start() :]}")
    for submenu in filter(None, map(QMenu.menuInAction, actions)):
        give_letters(submenu)
