import ast
import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from analysis.procedures.registry import REGISTRY
from gui.manual import HEADINGS
from gui.manual.pages import FOLDER, Place, pages, place_of, search
from gui.manual.viewer import ManualWindow
from gui.prepare.step_dialog import StepDialog
from gui.widgets import preferences
from tests.catalogue import ROOT, french_entries
from tests.gui.keyboard import Keyboard


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_index_links_every_page_and_no_link_is_broken(language):
    manual = pages(language)
    assert set(manual) == {path.stem for path in FOLDER.glob("*/*.md")}
    for name, page in manual.items():
        assert "![" not in page.markdown
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", page.markdown)):
            linked = target.removesuffix(".md") or name
            assert linked in manual and (not anchor or place_of(linked, anchor, language).heading), (name, target)


def as_quoted(name):
    return " ".join(name.replace("&", "").replace("’", "'").rstrip("…").split()).casefold()


@pytest.mark.parametrize("language", ["en", "fr"])
def test_each_step_of_a_path_is_a_name_in_the_window(language):
    """A name in two halves, as a menu entry's, may be quoted by either. The page of the texts has its own test."""
    names = [entry.msgstr if language == "fr" else entry.msgid for _, entry in french_entries()]
    known = {as_quoted(part) for name in names for part in (name, *name.split(":"))}
    for name in pages(language).keys() - {"texts"}:
        text = re.sub(r"`.*?`", "", pages(language)[name].markdown)
        paths = [quoted for quoted in re.findall(r"\*+([^*]+)\*+", text) if "▸" in quoted]
        assert [step for path in paths for step in path.split("▸") if as_quoted(step.strip()) not in known] == [], name


def test_translations_have_the_same_headings():
    english, french = ({name: len(page.passages) for name, page in pages(each).items()} for each in ("en", "fr"))
    assert english == french


def test_every_analysis_has_its_place():
    assert {entry.manual_page for entry in REGISTRY.values()} <= set(pages("en"))
    assert [
        key for key, title in HEADINGS.items() if not place_of(REGISTRY[key].manual_page, title, "en").heading
    ] == []


def test_search_ignores_case_and_accents_and_puts_titles_first():
    assert search("SELECTION guidee", "fr")[0].title == "Sélection guidée"
    assert search("hosmer-lemeshow", "en") and not search("hosmer zebra", "en")


def press_f1(user):
    user.key(Qt.Key.Key_F1)
    user.wait()
    return user.window.findChild(ManualWindow)


def heading_in_view(manual):
    """The page opens with its cursor on the heading, which must be in sight."""
    assert manual.page.viewport().rect().contains(manual.page.cursorRect())
    return manual.page.textCursor().block().text()


def test_f1_follows_the_tab_the_analysis_and_the_language(user):
    manual = press_f1(user)
    assert heading_in_view(manual) == "Clinistat manual"
    user.open_example("lbw")
    assert heading_in_view(press_f1(user)) == "The Data tab"
    user.analyse("penalised")
    assert heading_in_view(press_f1(user)) == "Lasso and elastic net"
    preferences.choose("language", "fr")
    user.wait()
    assert heading_in_view(manual) == "Lasso et elastic-net"


def test_the_manual_by_keyboard_alone(user):
    manual = press_f1(user)

    def key(*pressed):
        manual.activateWindow()
        user.wait()
        QTest.keyClick(manual.focusWidget(), *pressed)
        user.wait()

    key(Qt.Key.Key_Tab)
    key(Qt.Key.Key_Return)
    assert manual.place == Place("getting-started")
    key(Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(manual.focusWidget(), "firth")
    key(Qt.Key.Key_Return)
    key(Qt.Key.Key_Down)
    assert manual.place == search("firth", "en")[1].place
    key(Qt.Key.Key_Escape)
    assert not manual.isVisible()


def test_links_back_and_search(user):
    manual = press_f1(user)
    link = QTextCursor(manual.page.document().find("Logistic regression"))
    link.setPosition(link.position() - 3)
    QTest.mouseClick(manual.page.viewport(), Qt.MouseButton.LeftButton, pos=manual.page.cursorRect(link).center())
    assert heading_in_view(manual) == "Logistic regression"
    user.click_item(manual.contents, "Checks")
    user.wait()
    assert heading_in_view(manual) == "Checks"
    user.type(manual.search, "matched sets")
    assert heading_in_view(manual) == "Matched sets" and manual.page.extraSelections()
    for _ in range(3):
        user.click(manual.back_button)
    assert manual.place == Place("index") and not manual.back_button.isEnabled()
    user.click(manual.forward_button)
    manual.page.anchorClicked.emit(QUrl("../en/absent.md"))
    assert manual.place == Place("logistic-regression")
    user.type(manual.search, "zebra")
    assert manual.nothing_found.isVisible()


@pytest.mark.parametrize("language", ["en", "fr"])
def test_every_heading_of_every_page_can_be_shown(user, language):
    preferences.choose("language", language)
    manual = press_f1(user)
    for page in pages(language).values():
        manual.go_to(page.passages[-1].place)
        assert heading_in_view(manual) == page.passages[-1].title
        assert not manual.page.horizontalScrollBar().maximum(), page.title


def test_f1_opens_over_a_dialog_and_leaves_it_open(user):
    keys = Keyboard(user)
    user.open_example("lbw")
    keys.letters("&Data", "Filter the rows…")
    keys.press("F1")
    manual = keys.front.findChild(ManualWindow)
    assert isinstance(keys.front, StepDialog) and heading_in_view(manual) == "Filters"
    keys.press("Esc")


def test_every_dialog_has_its_place():
    places = []
    for path in (ROOT / "gui").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert "(QDialog):" not in source or "class Dialog(" in source, path.name
        places += map(ast.literal_eval, re.findall(r'__init__\(\s*.*, ("[a-z-]+", ".+")\s*\)', source))
        (page, *_) = *re.findall(r'manual_page = "(.+)"', source), "preparing-data"
        places += [(page, title) for title in re.findall(r'manual_heading = "(.+)"', source)]
    assert len(places) > 10 and [place for place in places if not place_of(*place, "en").heading] == []
