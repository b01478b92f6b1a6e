"""The underlined letters of menus. They are given out here, so that they differ within a menu in any language."""

import re
from collections.abc import Iterable

from PySide6.QtWidgets import QMenu, QMenuBar

# Two ampersands in a row stand for a real one.
_MARKED = re.compile(r"(?<!&)&(\w)")
# A long word's initial, then any initial, then any letter or digit. An accented letter may have no key of its own.
_CANDIDATES = tuple(map(re.compile, (r"^[A-Z]|\b[A-Za-z](?=\w{3})", r"\b[A-Za-z]", r"[A-Za-z0-9]")))


def give_letters(holder: QMenu | QMenuBar) -> None:
    """To every entry that has neither a letter nor a shortcut, in submenus too."""
    actions = holder.actions()
    taken = {letter.lower() for action in actions for letter in _MARKED.findall(action.text())}
    bare = [action for action in actions if action.shortcut().isEmpty() and not _MARKED.search(action.text())]
    for entry, place in _places([action.text() for action in bare], taken):
        text = bare[entry].text()
        bare[entry].setText(f"{text[:place]}&{text[place:]}")
    for submenu in filter(None, map(QMenu.menuInAction, actions)):
        give_letters(submenu)


def _places(texts: list[str], taken: set[str]) -> Iterable[tuple[int, int]]:
    """Each text that gets a letter, and where that letter stands in it."""
    owners: dict[str, tuple[int, int]] = {}

    def give(entry: int, candidates: re.Pattern[str], barred: set[str]) -> bool:
        for found in candidates.finditer(texts[entry]):
            if (letter := found[0].lower()) not in barred:
                barred.add(letter)
                if letter not in owners or give(owners[letter][0], candidates, barred):
                    owners[letter] = entry, found.start()
                    return True
        return False

    waiting = list(range(len(texts)))
    for candidates in _CANDIDATES:
        waiting = [entry for entry in waiting if not give(entry, candidates, {*taken, *owners})]
    # In a long menu, all of a short entry's letters may be taken: their owners then move to others.
    for entry in waiting:
        give(entry, _CANDIDATES[-1], set(taken))
    return owners.values()
