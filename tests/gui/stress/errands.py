"""What chance would seldom do: a few actions towards one end. Each yields a few words after each action."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialogButtonBox, QFileDialog
from shiboken6 import isValid

from analysis.core.text import tr
from analysis.lessons.catalogue import bundled
from analysis.results.figure import Figure
from analysis.results.table import ResultTable
from gui.lessons.student import NameDialog
from gui.reports import ExportDialog
from gui.reports.flow_dialog import FlowDialog
from gui.shell.window import MainWindow
from gui.shell.workspace import RESULTS
from tests.buttons import wards
from tests.buttons.scenes import SCENES
from tests.gui.stress import actions, buttons
from tests.gui.stress.menus import menu_entry
from tests.gui.stress.poking import MARKUP, press, usable, write

ACCEPT = QDialogButtonBox.ButtonRole.AcceptRole
MOST_DIALOGS = 3


def play_a_scene(run, window):
    """Open a ward that provokes checks, press a button, and leave the rest to chance."""
    number = run.reach.next_scene(run.random)
    scene = SCENES[number]
    if run.stage in window.open_windows:
        run.stage.close_without_asking()
    window = run.stage = run.import_file(wards.write(scene.ward, run.folder, run.random.randrange(10**6)))
    yield scene.ward.__name__
    for step in scene.steps:
        window.document.apply(step)
    if scene.analysis:
        window.new_analysis(scene.analysis, scene.options)
        yield f"{scene.analysis} {scene.options}"[:200]
    found = (buttons.of_the_analysis if scene.analysis else buttons.of_the_data)(run, window)
    run.reach.offered_by[number] = set(found)
    before = window.document.project, QApplication.topLevelWidgets()
    yield (pressed := buttons.press_least_pressed(run, found))
    run.check()
    has_opened = any(each.isVisible() and each not in before[1] for each in QApplication.topLevelWidgets())
    assert window.document.project is not before[0] or has_opened or pressed in buttons.ONLY_SHOW, "nothing happened"


def _from_the_menu(title, run, window):
    menu_entry(window, tr(title)).trigger()
    return title


def _from_a_block(kind, title, run, window):
    window.workspace.tabs.setCurrentIndex(RESULTS)
    run.rest()
    if not isValid(window) or QApplication.activeModalWidget() or not window.result:
        return None
    page = window.workspace.page
    if not (keys := [block.key for block in page.result.blocks() if isinstance(block, kind)]):
        return None
    page.enlarge("")
    view = page.pane.reveal(key := run.random.choice(keys))
    menu = getattr(view, "figure", view)._menu()
    menu.popup(view.mapToGlobal(view.rect().center()))
    menu.setActiveAction(next(each for each in menu.actions() if each.text() == tr(title)))
    QTest.keyClick(menu, Qt.Key.Key_Return)
    return key


def _from_a_lesson(run, window):
    def handing_in():
        shown = (button for each in MainWindow.open_windows for button in usable(each, QAbstractButton))
        return next((each for each in shown if each.accessibleName() == tr("Save a hand-in…")), None)

    if not handing_in():
        window.open_path(run.random.choice(bundled("en")).path)
        run.rest()
    if QApplication.activeModalWidget() or not (button := handing_in()):
        return None
    press(button)
    return "a hand-in"


TRANSFERS = {
    **{
        title: partial(_from_the_menu, title)
        for title in (
            "Export a report…",
            "Export the data…",
            "Export a data dictionary…",
            "Export an R script…",
            "Save a de-identified copy…",
            "Flow of patients…",
            "Replace the data…",
            "Join a second sheet…",
            "Append a second file’s rows…",
        )
    },
    "hand-in": _from_a_lesson,
    "figure": partial(_from_a_block, Figure, "Save figure as…"),
    "table": partial(_from_a_block, ResultTable, "Save as an Excel workbook…"),
}


def transfer(run, window):
    """Say yes to each dialog, until a file is written or another is taken in."""
    run.reach.transfers.note(name := run.reach.transfers.least_done(run.random, list(TRANSFERS)))
    yield TRANSFERS[name](run, window)
    for _ in range(MOST_DIALOGS):
        run.rest()
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            is_saving = dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave
            yield actions.answer(run, dialog)
            if is_saving:
                return
        elif isinstance(dialog, ExportDialog):
            yield actions.export_report(run, dialog)
        elif isinstance(dialog, NameDialog):
            write(dialog.name, MARKUP)
            yield "a name"
        elif isinstance(dialog, FlowDialog):
            press(dialog.save_button)
            yield "save"
        elif dialog and (box := dialog.findChild(QDialogButtonBox)):
            agreeing = [each for each in usable(box, QAbstractButton) if box.buttonRole(each) == ACCEPT]
            if not agreeing:
                return
            press(run.random.choice(agreeing))
            yield "yes"
