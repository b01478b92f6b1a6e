"""The Data menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from analysis.core.text import msg, render, tr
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
from gui.widgets.open_dialog import ask_what_to_open

SHAPES = (
    (msg("One row for each visit…"), ReshapeDialog),
    (msg("One row for each patient…"), CollapseDialog),
    (msg("One column for each visit…"), WidenDialog),
)


def data_actions(owner: QWidget, window: Host) -> list[QAction | None]:
    """None stands for a separator. The actions are deleted with `owner`, a widget of the main window."""
    document = window.document

    def action(title: str, run: Callable[[], object], keys: str = "") -> QAction:
        made = QAction(title, owner)
        made.setShortcut(keys)
        made.setMenuRole(QAction.MenuRole.NoRole)
        made.triggered.connect(lambda: run())
        return made

    def on_current_variable(dialog: Opener) -> None:
        assert window.workspace
        shown = window.workspace.tabs.currentWidget()
        tab = shown.findChild(DataTab) or shown.findChild(VariablesTab)
        dialog(window, document, tab.current_variable() if tab else "").open()

    def check(log: bool = False) -> None:
        assert window.workspace
        window.workspace.check_data(log)

    shapes = QMenu(tr("Reshape"), owner)
    for title, dialog in SHAPES:
        shapes.addAction(action(render(title), partial(lambda made: made(window, document).open(), dialog)))
    return [
        action(tr("Check the data"), check, "Ctrl+K"),
        action(tr("Patient id…"), lambda: IdDialog(window, document).open()),
        action(tr("Log of the changes"), partial(check, log=True)),
        None,
        *(action(render(title), partial(on_current_variable, dialog)) for title, dialog in NEW_VARIABLES),
        None,
        action(tr("Filter the rows…"), partial(on_current_variable, FilterDialog)),
        action(tr("Missing values…"), partial(window.new_analysis, "missing_data")),
        None,
        shapes.menuAction(),
        action(
            tr("Append a second file’s rows…"),
            lambda: _ask(window, tr("Append a second file’s rows"), append_file, document),
        ),
        action(tr("Join a second sheet…"), lambda: _ask(window, tr("Join a second sheet"), join_file, document)),
        action(tr("Replace the data…"), lambda: _ask(window, tr("Replace the data"), replace_with_file, document)),
        None,
        action(tr("Export the data…"), partial(export_data, window, document)),
        action(tr("Export a data dictionary…"), partial(export_data_dictionary, window, document)),
    ]


def _ask(window: QWidget, title: str, use: Callable[[QWidget, Document, Path], None], document: Document) -> None:
    ask_what_to_open(window, title, file_filter(projects=False), partial(use, window, document))
