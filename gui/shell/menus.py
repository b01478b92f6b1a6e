"""The menu bar. It is made anew when a project opens and when the language changes."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from analysis import version
from analysis.core.text import LANGUAGES, current_language, tr
from analysis.data.examples import EXAMPLES
from analysis.lessons import playgrounds
from analysis.lessons.catalogue import bundled
from analysis.procedures.registry import CURVES, ENTRIES, MENUS
from gui.manual import help_keys
from gui.shell import opening
from gui.shell.clipboard_menu import add_clipboard_actions
from gui.shell.help import open_manual
from gui.shell.host import Host
from gui.shell.start_page import CALCULATORS
from gui.shell.teaching import ask_for_lesson, edit_lesson, make_lesson, mark_hand_ins, open_lesson, open_playground
from gui.widgets import preferences
from gui.widgets.choice_menu import ChoiceMenu
from gui.widgets.commands import add_entry
from gui.widgets.messages import literal, message_box, tooltip
from gui.widgets.mnemonics import give_letters
from gui.widgets.theme import icon

if TYPE_CHECKING:
    from gui.shell.workspace import Workspace

Key = QKeySequence.StandardKey


def _add_preference(menu: QMenu, title: str, name: str, choices: dict[str, str]) -> None:
    menu.addMenu(ChoiceMenu(menu, title, choices, partial(preferences.get, name), partial(preferences.choose, name)))


def _show_flow(window: Host) -> None:
    from gui.reports import FlowDialog

    FlowDialog(window, window.document, window.outcomes.outcome).open()


def _export_report(window: Host) -> None:
    from gui.reports import ExportDialog

    ExportDialog(window, window.document, window.outcomes.outcome).open()


def _export_script(window: Host) -> None:
    from gui.reports.script import ask_for_script

    ask_for_script(window, window.document, window.workspace.current if window.workspace else None)


def _save_shared_copy(window: Host) -> None:
    from gui.reports.shared_copy import SharedCopyDialog

    SharedCopyDialog(window, window.document).open()


class Menus(QWidget):
    """Never shown: it owns the menus and their actions, which go with it."""

    def __init__(self, window: Host) -> None:
        super().__init__(window)
        self.hide()
        self._window = window
        window.menuBar().clear()
        self._fill_file(self._menu(tr("&File")))
        self._fill_edit(self._menu(tr("&Edit")))
        if window.workspace and window.document.project.source.columns:
            self._fill_data(self._menu(tr("&Data")))
            self._add_analysis_menus()
        self._fill_view(self._menu(tr("&View")))
        self._fill_help(self._menu(tr("&Help")))
        give_letters(window.menuBar())

    def _menu(self, title: str) -> QMenu:
        menu = QMenu(title, self)
        self._window.menuBar().addMenu(menu)
        return menu

    def _fill_file(self, menu: QMenu) -> None:
        window = self._window
        add_entry(menu, tr("New window"), window.new_window, Key.New)
        add_entry(menu, tr("Open a file…"), partial(opening.ask_for_file, window), Key.Open)
        self._recent = menu.addMenu(tr("Recent files"))
        self._recent.setToolTipsVisible(True)
        self._recent.aboutToShow.connect(self._fill_recent)
        examples = menu.addMenu(tr("Examples"))
        real, simulated = examples.addMenu(tr("Published studies")), examples.addMenu(tr("Simulated data"))
        for key, example in EXAMPLES.items():
            add_entry(
                simulated if example.is_simulated else real, example.title, partial(opening.open_example, window, key)
            )
        add_entry(menu, tr("Paste from a spreadsheet"), partial(opening.paste, window))
        add_entry(menu, tr("Open a folder of recordings…"), partial(opening.open_recordings, window))
        calculators = menu.addMenu(tr("Without data"))
        for key, (title, _) in CALCULATORS.items():
            add_entry(calculators, title, partial(opening.open_calculator, window, key))
        menu.addSeparator()
        if window.workspace:
            add_entry(menu, tr("Save"), window.saver.save, Key.Save)
            add_entry(menu, tr("Save as…"), window.saver.save_as, "Ctrl+Shift+S")
            add_entry(menu, tr("Save a de-identified copy…"), partial(_save_shared_copy, window))
            add_entry(menu, tr("Export a report…"), partial(_export_report, window), "Ctrl+E")
            add_entry(menu, tr("Export an R script…"), partial(_export_script, window))
            menu.addSeparator()
        add_entry(menu, tr("Close the window"), window.close, "Ctrl+W")
        add_entry(menu, tr("Quit"), window.close_all, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_recent(self) -> None:
        self._recent.clear()
        paths = preferences.recent_files()
        for path in paths:
            add_entry(self._recent, path.name, partial(opening.open_path, self._window, path)).setToolTip(
                tooltip(str(path))
            )
        self._recent.addSeparator()
        add_entry(self._recent, tr("Clear this list"), preferences.clear_recent).setEnabled(bool(paths))

    def _fill_edit(self, menu: QMenu) -> None:
        if not (workspace := self._window.workspace):
            add_clipboard_actions(menu, paste=partial(opening.paste, self._window))
            return
        stack = self._window.document.undo_stack
        self._undo = add_entry(menu, "", partial(self._move_in_history, -1), Key.Undo)
        self._redo = add_entry(menu, "", partial(self._move_in_history, 1))
        self._redo.setShortcuts(Key.Redo)
        stack.indexChanged.connect(self._name_undo)
        self._name_undo()
        menu.addSeparator()
        add_clipboard_actions(menu)
        menu.addSeparator()
        # Without their keys: macOS would give the menu bar a Delete that was meant for the grid.
        for action in workspace.analyses.actions():
            entry = add_entry(menu, action.text(), action.trigger)
            entry.setEnabled(action.isEnabled())
            action.enabledChanged.connect(entry.setEnabled)

    def _move_in_history(self, by: int) -> None:
        """What is being typed is the latest change. Entered later, it would wipe out what can be redone."""
        from gui.project.background import move_in_history

        self._window.saver.finish_typing()
        move_in_history(self._window, self._window.document, by)

    def _name_undo(self) -> None:
        stack = self._window.document.undo_stack
        self._undo.setText(literal(tr("Undo: {step}", step=stack.undoText()) if stack.canUndo() else tr("Undo")))
        self._redo.setText(literal(tr("Redo: {step}", step=stack.redoText()) if stack.canRedo() else tr("Redo")))
        self._undo.setEnabled(stack.canUndo())
        self._redo.setEnabled(stack.canRedo())

    def _fill_data(self, menu: QMenu) -> None:
        from gui.shell.data_menu import fill_data_menu

        fill_data_menu(menu, self._window)

    def _add_analysis_menus(self) -> None:
        for title in MENUS:
            menu = self._menu(literal(title))
            for entry in (entry for entry in ENTRIES if entry.menu == title):
                add_entry(menu, entry.title, partial(self._window.new_analysis, entry.key)).setObjectName(entry.key)
            if title == CURVES:
                menu.addSeparator()
                add_entry(menu, tr("Open a folder of recordings…"), partial(opening.open_recordings, self._window))

    def _fill_view(self, menu: QMenu) -> None:
        if workspace := self._window.workspace:
            add_entry(menu, tr("Flow of patients…"), partial(_show_flow, self._window))
            menu.addSeparator()
            self._fill_places(menu, workspace)
        themes = {"system": tr("As the system"), "light": tr("Light"), "dark": tr("Dark")}
        _add_preference(menu, tr("Language"), "language", {"system": tr("As the system"), **LANGUAGES})
        _add_preference(menu, tr("Theme"), "theme", themes)
        large = add_entry(menu, tr("Large type, for the projector"), self._toggle_large_type, "Ctrl+Shift+L")
        large.setCheckable(True)
        large.setChecked(preferences.get("large_type"))

    def _fill_places(self, menu: QMenu, workspace: "Workspace") -> None:
        tabs = workspace.tabs
        for index in range(tabs.count()):
            add_entry(menu, tabs.tabText(index), partial(workspace.focus_tab, index), f"Ctrl+{index + 1}")
        add_entry(menu, tr("Go to the result"), workspace.focus_result, "Ctrl+R")
        add_entry(menu, tr("Go to a section"), workspace.list_sections, "Ctrl+G")
        add_entry(menu, tr("New analysis"), workspace.find_analysis, "Ctrl+T")
        menu.addSeparator()
        add_entry(menu, tr("Show or hide the list of analyses"), workspace.toggle_sidebar, "Ctrl+L")
        add_entry(menu, tr("Show or hide the options"), workspace.toggle_builder, "Ctrl+B")
        menu.addSeparator()

    def _toggle_large_type(self) -> None:
        preferences.choose("large_type", not preferences.get("large_type"))

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        here = add_entry(menu, tr("Help on this page"), partial(open_manual, window))
        here.setShortcuts(help_keys())
        add_entry(menu, tr("Clinistat manual"), partial(open_manual, window, "index"))
        menu.addSeparator()
        lessons = menu.addMenu(tr("Lessons"))
        for lesson in bundled(current_language()):
            add_entry(lessons, lesson.title, partial(open_lesson, window, lesson.path))
        lessons.addSeparator()
        add_entry(lessons, tr("Open a lesson…"), partial(ask_for_lesson, window))
        teachers = menu.addMenu(tr("For teachers"))
        add_entry(teachers, tr("Make a lesson from this project"), partial(make_lesson, window))
        add_entry(teachers, tr("Edit a lesson…"), partial(edit_lesson, window))
        add_entry(teachers, tr("Mark a folder of hand-ins…"), partial(mark_hand_ins, window))
        add_entry(teachers, tr("How to run a lab"), partial(open_manual, window, "teaching"))
        playground_menu = menu.addMenu(tr("Playgrounds"))
        for key, title in playgrounds.TITLES.items():
            add_entry(playground_menu, title, partial(open_playground, window, key))
        menu.addSeparator()
        add_entry(menu, tr("About Clinistat"), self._about).setMenuRole(QAction.MenuRole.AboutRole)

    def _about(self) -> None:
        purpose = tr("Regression, mixed models and force curves for clinicians. It never uses the network.")
        box = message_box(self._window, f"Clinistat {version()}\n\n{purpose}")
        box.setIconPixmap(icon("clinistat").pixmap(64, 64))
        box.open()
