"""The Data menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from analysis.core.text import msg, tr
from gui.importing import export_data, export_data_dictionary, file_filter
from gui.prepare.actions import NEW_VARIABLES, Opener
from gui.prepare.filter_dialog import FilterDialog
from gui.prepare.patients import IdDialog
from gui.prepare.second_file import append_file, join_file, replace_with_file
from gui.prepare.shape_dialogs import CollapseDialog, WidenDialog
from gui.prepare.table_dialogs import ReshapeDialog
from gui.project.document import Document
from gui.shell.data_tab import DataTab
from gui.shell.host import Host
from gui.variables import VariablesTab
from gui.widgets.commands import add_entry
from gui.widgets.open_dialog import ask_what_to_open

SHAPES = (
    (msg("One row for each visit…"), ReshapeDialog),
    (msg("One row for each patient…"), CollapseDialog),
    (msg("One column for each visit…"), WidenDialog),
)


def fill_data_menu(menu: QMenu, window: Host) -> None:
    document, add = window.document, partial(add_entry, menu)

    def on_current_variable(dialog: Opener) -> None:
        assert window.workspace
        shown = window.workspace.tabs.currentWidget()
        tab = shown.findChild(DataTab) or shown.findChild(VariablesTab)
        dialog(window, document, tab.current_variable() if tab else "").open()

    def check(log: bool = False) -> None:
        assert window.workspace
        window.workspace.check_data(log)

    def with_file(title: str, use: Callable[[QWidget, Document, Path], None]) -> None:
        ask_what_to_open(window, title, file_filter(projects=False), partial(use, window, document))

    add(tr("Check the data"), check, "Ctrl+K")
    add(tr("Patient id…"), lambda: IdDialog(window, document).open())
    add(tr("Log of the changes"), partial(check, log=True))
    menu.addSeparator()
    for title, opener in NEW_VARIABLES:
        add(title, partial(on_current_variable, opener))
    menu.addSeparator()
    add(tr("Filter the rows…"), partial(on_current_variable, FilterDialog))
    add(tr("Missing values…"), partial(window.new_analysis, "missing_data"))
    menu.addSeparator()
    shapes = menu.addMenu(tr("Reshape"))
    for title, dialog in SHAPES:
        add_entry(shapes, title, partial(lambda made: made(window, document).open(), dialog))
    add(tr("Append a second file’s rows…"), partial(with_file, tr("Append a second file’s rows"), append_file))
    add(tr("Join a second sheet…"), partial(with_file, tr("Join a second sheet"), join_file))
    add(tr("Replace the data…"), partial(with_file, tr("Replace the data"), replace_with_file))
    menu.addSeparator()
    add(tr("Export the data…"), partial(export_data, window, document))
    add(tr("Export a data dictionary…"), partial(export_data_dictionary, window, document))
