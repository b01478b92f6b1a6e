"""Cut, Copy, Paste and Select All. On macOS, a file panel gets these keys only through the menu bar's entries."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

Key = QKeySequence.StandardKey
# Qt recognises the entries by these titles, in its own translation.
TITLES = {Key.Cut: "Cut", Key.Copy: "Copy", Key.Paste: "Paste", Key.SelectAll: "Select All"}


def add_clipboard_actions(menu: QMenu, paste: Callable[[], object] | None = None) -> None:
    """Each does what its keys do where the focus is. `paste` serves a page that has nothing to paste into."""
    for key, title in TITLES.items():
        action = menu.addAction(QCoreApplication.translate("QCocoaMenuItem", title))
        action.setMenuRole(QAction.MenuRole.TextHeuristicRole)
        action.setShortcut(QKeySequence(key))
        if paste and key == Key.Paste:
            action.triggered.connect(lambda: paste())
        else:
            # Elsewhere than on macOS, the keys then go straight to the widget.
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.triggered.connect(partial(_pass_on, QKeySequence(key)))


def _pass_on(keys: QKeySequence, _checked: bool = False) -> None:
    if not (focused := QApplication.focusWidget()):
        return
    first = keys[0]  # type: ignore[index]
    # A text field claims its keys in this way, before any shortcut of the widgets around it.
    claim = QKeyEvent(QEvent.Type.ShortcutOverride, first.key(), first.keyboardModifiers())
    claim.ignore()
    QApplication.sendEvent(focused, claim)
    holder = None if claim.isAccepted() else focused
    while holder:
        for action in holder.actions():
            reaches = holder is focused or action.shortcutContext() != Qt.ShortcutContext.WidgetShortcut
            if reaches and keys in action.shortcuts():
                action.trigger()
                return
        holder = holder.parentWidget()
    QApplication.sendEvent(focused, QKeyEvent(QEvent.Type.KeyPress, first.key(), first.keyboardModifiers()))
