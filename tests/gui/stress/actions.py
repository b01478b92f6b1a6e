"""What the random user does. Each action returns a few words on what it did, or None if it could not be done."""

import re
import shutil
from contextlib import suppress

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialogButtonBox,
    QDockWidget,
    QFileDialog,
    QLineEdit,
)
from shiboken6 import isValid

from analysis.core.errors import Refusal
from analysis.core.text import current_language, tr
from analysis.lessons.catalogue import bundled
from analysis.procedures import registry
from gui.plots.canvas import Canvas
from gui.prepare.check_panel import CheckPanel
from gui.reports import ExportDialog
from gui.reports.export import FORMATS, figure_folder
from gui.shell.workspace import DATA, RESULTS, VARIABLES
from gui.widgets import preferences
from tests.gui.stress import buttons, files
from tests.gui.stress.checks import has_names
from tests.gui.stress.menus import in_english, menu_entries, menu_entry
from tests.gui.stress.poking import AWKWARD, NUMBERS, drag, poke, press, usable, write
from tests.random_ward import random_options

MOST_ANALYSES = 6
LESSON_BUTTONS = "Save the lesson…", "Save a hand-in…"


def _results(window):
    window.workspace.tabs.setCurrentIndex(RESULTS)
    return window.workspace.page


def _variable(random, window):
    """Select a variable on its tab: usually one that the current analysis uses."""
    workspace, names = window.workspace, window.document.table.names
    options = repr(workspace.page.options) if workspace.page else ""
    if not names:
        return None
    name = random.choice([each for each in names if repr(each) in options] or names)
    workspace.tabs.setCurrentIndex(VARIABLES)
    workspace.variables_tab.select(name)
    return name


def edit_cell(run, window):
    window.workspace.tabs.setCurrentIndex(DATA)
    view = window.workspace.data_tab.view
    rows, columns = view.model().rowCount(), view.model().columnCount()
    if not (rows and columns):
        return None
    view.setFocus()
    view.setCurrentIndex(view.model().index(run.random.randrange(rows), run.random.randrange(columns)))
    text = run.random.choice(AWKWARD if run.random.random() < 0.1 else NUMBERS)
    QTest.keyClick(view, Qt.Key.Key_F2)
    for editor in usable(view, QLineEdit)[-1:]:
        write(editor, text, enter=run.random.random() < 0.9)
    return repr(text[:20])


def use_the_grid(run, window):
    window.workspace.tabs.setCurrentIndex(DATA)
    return poke(run.random, window.workspace.data_tab)


def use_the_grid_menu(run, window):
    window.workspace.tabs.setCurrentIndex(DATA)
    view = window.workspace.data_tab.view
    view.selectRow(run.random.randrange(max(view.model().rowCount(), 1)))
    action = run.random.choice([each for each in view.actions() if each.text()])
    action.trigger()
    return action.text()


def use_the_check(run, window):
    """Its findings, rules and log."""
    window.workspace.tabs.setCurrentIndex(DATA)
    window.workspace.data_tab.check()
    run.rest()
    if not isValid(window) or QApplication.activeModalWidget() or not (panels := usable(window, CheckPanel)):
        return None
    panels[0].setCurrentIndex(run.random.randrange(panels[0].count()))
    return poke(run.random, panels[0].currentWidget(), QAbstractButton)


def teach(run, window):
    """Mark the class's hand-ins, save one, or edit their lesson and save it."""
    saving = [each for each in usable(window, QAbstractButton) if in_english(each.text()) in LESSON_BUTTONS]
    if saving:
        press(saving[0])
        return saving[0].text()
    title = run.random.choice(("Mark a folder of hand-ins…", "Edit a lesson…"))
    menu_entry(window, tr(title)).trigger()
    return title


def undo(run, window):
    window.document.undo_stack.undo()
    return ""


def redo(run, window):
    if not window.document.undo_stack.canRedo():
        return None
    window.document.undo_stack.redo()
    return ""


def prepare(run, window):
    titles = ("Filter the rows…", "Filter the rows…", "Compute with a formula…", "Recode or merge categories…")
    title = run.random.choice((*titles, "Cut into groups…", "Centre or rescale…", "Add an empty variable…"))
    _variable(run.random, window)
    menu_entry(window, tr(title)).trigger()
    return title


def choose_any_entry(run, window):
    """The entry of the menu bar that has been chosen least, so that each comes in its turn."""
    entries = dict(menu_entries(window.menuBar()))
    run.reach.menus.known.update(entries)
    _variable(run.random, window)
    place = run.reach.menus.least_done(run.random, [each for each in entries if entries[each].isEnabled()])
    run.reach.menus.note(place)
    # An entry that shows a menu would not return until that closed.
    impatience = QTimer(interval=20, timeout=lambda: (popup := QApplication.activePopupWidget()) and popup.close())
    impatience.start()
    entries[place].trigger()
    impatience.stop()
    return place


def press_a_suggestion(run, window):
    return buttons.press_least_pressed(run, buttons.of_the_analysis(run, window))


def press_a_fix(run, window):
    return buttons.press_least_pressed(run, buttons.of_the_data(run, window))


def use_a_block(run, window):
    """The tools of one table or figure: copy, edit, save."""
    page = _results(window)
    if not (page and page.pane.isVisible() and page.pane.slots) or page.veil.isVisible():
        return None
    view = page.pane.reveal(run.random.choice(list(page.pane.slots)))
    run.turn()
    return poke(run.random, view, QAbstractButton) if isValid(view) else None


def use_a_panel(run, window):
    """A lesson, or the check of the data."""
    panels = usable(window, (QDockWidget, CheckPanel))
    return poke(run.random, run.random.choice(panels)) if panels else None


def use_a_side_window(run, window):
    """A lesson's editor, a playground or the manual."""
    others = [each for each in QApplication.topLevelWidgets() if each.isVisible() and each not in window.open_windows]
    if not others:
        return None
    other = run.random.choice(others)
    return f"{type(other).__name__} {other.close() if run.random.random() < 0.2 else poke(run.random, other)}"


def rename_variable(run, window):
    if name := _variable(run.random, window):
        panel = window.workspace.variables_tab.panel
        write(run.random.choice((panel.name, panel.name, panel.label, panel.unit)), run.random.choice(AWKWARD))
    return name


def delete_variable(run, window):
    if name := _variable(run.random, window):
        press(next(b for b in usable(window.workspace.variables_tab, QAbstractButton) if b.text() == tr("Delete")))
    return name


def describe_variable(run, window):
    return _variable(run.random, window) and poke(run.random, window.workspace.variables_tab.panel)


def add_analysis(run, window):
    """Mostly one that suits the window's example; otherwise any, with variables taken at random or none yet."""
    if len(window.document.project.analyses) >= MOST_ANALYSES:
        return None
    example = window.document.project.origin.removesuffix(".csv")
    suited = [key for key in registry.REGISTRY if registry.load(key).example == example]
    if suited and run.random.random() < 0.8:
        key = min(suited, key=lambda each: run.reach.analyses.done[each] * run.random.random())
        window.new_analysis(key, registry.load(key).example_options)
    else:
        key, table = run.random.choice(list(registry.REGISTRY)), window.document.table
        window.new_analysis(
            key, random_options(run.random, key, table) if table.names and run.random.random() < 0.8 else None
        )
    return key


def start_afresh(run, window):
    """Leave a refused analysis for one that these data allow or, failing that, for other data."""
    window.document.remove_analysis(window.workspace.current)
    for _ in range(3 * bool(window.document.table.names)):
        key = run.reach.analyses.least_done(run.random, run.random.sample(list(registry.REGISTRY), 8))
        options = random_options(run.random, key, window.document.table)
        with suppress(Refusal):
            registry.load(key).run(window.document.analysed, options)
            window.new_analysis(key, options)
            return key
    window.close_without_asking()
    return run.open_window()


def manage_analyses(run, window):
    listed = window.workspace.analyses
    if not listed.count():
        return None
    listed.setCurrentRow(run.random.randrange(listed.count()))
    *_, delete = listed.actions()
    action = run.random.choice([*listed.actions(), delete])
    action = delete if listed.count() >= MOST_ANALYSES else action
    said = action.text()
    action.trigger()
    for editor in usable(listed, QLineEdit)[-1:]:
        write(editor, run.random.choice(AWKWARD))
    return said


def change_option(run, window):
    return (page := _results(window)) and poke(run.random, run.random.choice((page.builder, page.builder.fields)))


def use_the_result(run, window):
    """Remedies, next steps, folds, tables and figures."""
    page = _results(window)
    if page and page.pane.isVisible() and page.pane.slots and not page.veil.isVisible():
        page.pane.reveal(run.random.choice(list(page.pane.slots)))
        return poke(run.random, page.pane)
    return page and poke(run.random, page, QAbstractButton)


def drag_handle(run, window):
    page = _results(window)
    if not page or not page.result:
        return None
    keys = [block.key for block in page.result.blocks() if "Handle" in map(_kind, getattr(block, "layers", ()))]
    if not keys:
        return None
    view = page.pane.reveal(key := run.random.choice(keys))
    run.turn()
    # A window that was closed during a save goes as soon as that has ended.
    if not isValid(view):
        return None
    drag(run.random, view.findChild(Canvas))
    return key


def _kind(layer):
    return type(layer).__name__


def use_anything(run, window):
    return poke(run.random, window)


def cancel(run, window):
    """Straight after a change, so that there is a fit to cancel."""
    said = change_option(run, window)
    window.job_status.cancel.click()
    return said


def restyle(run, window):
    name, value = run.random.choice(
        (
            ("language", "fr" if current_language() == "en" else "en"),
            ("language", "fr" if current_language() == "en" else "en"),
            ("theme", "light" if preferences.get("theme") == "dark" else "dark"),
            ("large_type", not preferences.get("large_type")),
        )
    )
    preferences.choose(name, value)
    return f"{name} {value}"


def save(run, window):
    menu_entry(window, tr("Save")).trigger()
    return ""


def autosave(run, window):
    window.saver.autosave()
    return ""


def close(run, window):
    """Straight after a change, so that a fit is running."""
    change_option(run, window)
    if QApplication.activeModalWidget() or QApplication.activePopupWidget():
        return ""
    window.close()
    return ""


def open_window(run, window):
    return run.open_window() if len(window.open_windows) < 3 else None


def answer(run, dialog):
    if isinstance(dialog, QFileDialog):
        return _answer_with_file(run, dialog)
    if isinstance(dialog, ExportDialog) and run.random.random() < 0.3:
        return export_report(run, dialog)
    roll, boxes = run.random.random(), usable(dialog, QDialogButtonBox)
    if roll < 0.1:
        dialog.reject()
        return "Escape"
    if roll < 0.35 and boxes and (button := boxes[0].button(QDialogButtonBox.StandardButton.Ok)):
        press(button)
        return "OK"
    return poke(run.random, dialog) or ""


def export_report(run, dialog):
    run.rest()
    if isValid(dialog):
        suffix = run.reach.report_formats.least_done(run.random, list(FORMATS))
        run.reach.report_formats.note(suffix)
        dialog.format.setCurrentIndex(dialog.format.findData(suffix))
        beside = [(files.BESIDE_A_REPORT, each) for each in files.FIGURE_FILES]
        dialog.choices.set(figure_files=run.reach.formats.least_done(run.random, beside)[1])
        press(dialog.export_button)
    return "export"


def _is_confidential(dialog):
    """Whether what it saves comes from a ward with names, and must hold none."""
    asker = window = dialog.parentWidget().window()
    while window.parentWidget():
        window = window.parentWidget()
    if dialog.property("command").startswith(files.MAY_NAME_PATIENTS) or dialog.windowTitle() == tr("Export the data"):
        return False
    return has_names(window.document.project) and not (isinstance(asker, ExportDialog) and asker.personal.isChecked())


def _answer_with_file(run, dialog):
    """Never at random: only the run's own folder may be read or written. Each format is written in its turn."""
    suffixes = re.findall(r"\*(\.\w+)", " ".join(dialog.nameFilters()))
    lesson = run.random.choice(bundled("en")).path
    is_marking = "hand-ins" in in_english(dialog.windowTitle())
    if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
        command = dialog.property("command")
        _, suffix = run.reach.formats.least_done(run.random, [(command, each) for each in suffixes])
        path = run.folder / f"R&D {{0}} [{run.random.randrange(10**6)}]{suffix}"
        run.awaited_files[path] = command, _is_confidential(dialog)
        if isinstance(report := dialog.parentWidget(), ExportDialog) and (kind := report.choices.settings.figure_files):
            run.awaited_files[figure_folder(path) / f"Figure 1{kind}"] = files.BESIDE_A_REPORT, _is_confidential(dialog)
    elif dialog.fileMode() == QFileDialog.FileMode.Directory:
        path = run.random.choice((run.folder, *[run.hand_ins if is_marking else run.recordings] * 2))
    elif lesson.suffix in suffixes and ".csv" not in suffixes:
        path = run.random.choice((shutil.copyfile(lesson, run.folder / lesson.name), run.lesson, run.lesson))
    else:
        path = run.random.choice((run.data_file, run.ward_file()))
    write(dialog.findChild(QLineEdit, "fileNameEdit"), str(path))
    return path.name


# How often each is chosen.
WEIGHTS = {
    change_option: 60,
    use_the_result: 20,
    undo: 24,
    redo: 8,
    edit_cell: 14,
    use_the_grid: 6,
    use_the_grid_menu: 6,
    use_the_check: 10,
    teach: 6,
    use_anything: 8,
    drag_handle: 10,
    add_analysis: 12,
    manage_analyses: 6,
    cancel: 6,
    rename_variable: 6,
    describe_variable: 4,
    delete_variable: 1.5,
    prepare: 4,
    choose_any_entry: 24,
    press_a_suggestion: 20,
    press_a_fix: 6,
    use_a_side_window: 10,
    use_a_block: 12,
    use_a_panel: 10,
    save: 3,
    autosave: 3,
    close: 4,
    open_window: 2,
    restyle: 1,
}
