"""Finding the buttons of checks in the window, and pressing the one that has been pressed least."""

from functools import partial

from PySide6.QtWidgets import QAbstractButton, QApplication
from shiboken6 import isValid

from analysis.core.errors import Refusal
from analysis.core.text import tr
from gui.prepare.check_panel import Card, CheckPanel
from gui.results.notices import ActionRow
from gui.shell.workspace import DATA, RESULTS
from gui.widgets.messages import literal
from tests.buttons.places import identity
from tests.gui.stress.menus import in_english
from tests.gui.stress.poking import press, usable
from tests.running import offered

CORRECT = "Correct in “{name}”"
ONLY_SHOW = CORRECT, "Show"


def _titled(holder, action):
    return next(each for each in usable(holder, QAbstractButton) if each.text() == literal(action.label))


def _in_the_pane(page, action):
    for block in page.result.blocks():
        if any(each is action for each in getattr(block, "actions", ())):
            page.pane.reveal(block.key)
    rows = [row for row in usable(page, ActionRow) if any(each is action for each in row._actions)]
    assert rows, f"{action.label} has no button"
    return _titled(rows[0], action)


def _is_free(run, window):
    run.rest()
    return isValid(window) and not (QApplication.activeModalWidget() or QApplication.activePopupWidget())


def of_the_analysis(run, window):
    """Those of its checks, its refusal and its next steps: for each, a way to find it."""
    window.workspace.tabs.setCurrentIndex(RESULTS)
    if not _is_free(run, window) or not (page := window.workspace.page) or page.veil.isVisible():
        return {}
    if isinstance(page._shown, Refusal):
        return {identity(each): partial(_titled, page.placeholder, each) for each in page._shown.replies}
    page.enlarge("")
    return {identity(each): partial(_in_the_pane, page, each) for each in offered(page.result)} if page.result else {}


def of_the_data(run, window):
    """The fixes of each finding, and what the window adds to them."""
    window.workspace.tabs.setCurrentIndex(DATA)
    window.workspace.data_tab.check()
    for panel in usable(window, CheckPanel):
        panel.setCurrentWidget(panel.findings)
    found = {}
    for card in usable(window, Card) if _is_free(run, window) else ():
        known = {literal(fix.label): identity(fix) for fix in card.finding.fixes}
        known |= {literal(tr(CORRECT, name=name)): (CORRECT, ()) for name in card.finding.cells}
        for button in usable(card, QAbstractButton):
            found[known.get(button.text()) or (in_english(button.text()), ())] = lambda button=button: button
    return found


def press_least_pressed(run, buttons):
    if not buttons:
        return None
    chosen = run.reach.buttons.least_done(run.random, list(buttons))
    press(buttons[chosen]())
    run.reach.note_button(chosen)
    return chosen[0]
