"""Menus that pop up, and actions with their keys."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from analysis.core.text import Text
from gui.widgets.messages import literal


def passing_menu(parent: QWidget) -> QMenu:
    """A menu for one `popup`, deleted once it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def open_under(button: QWidget, menu: QMenu) -> None:
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))


def add_action(
    widget: QWidget,
    title: str,
    run: Callable[[], object],
    *keys: QKeySequence.StandardKey | Qt.Key | str,
    within: bool = False,
) -> QAction:
    """Its keys work while the widget has the focus or, with `within`, while one of its children has."""
    action, context = QAction(title, widget), Qt.ShortcutContext
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.setShortcutContext(context.WidgetWithChildrenShortcut if within else context.WidgetShortcut)
    action.triggered.connect(lambda: run())
    widget.addAction(action)
    return action


def add_entry(
    menu: QMenu, title: Text, act: Callable[[], object], keys: QKeySequence.StandardKey | str = ""
) -> QAction:
    """To a menu of the menu bar."""
    action = menu.addAction(literal(title))
    action.setShortcut(QKeySequence(keys))
    # On macOS, Qt would otherwise move any entry that starts with “Options” or “Quit” to the application's menu.
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.triggered.connect(lambda: act())
    return action
