"""A user who has no mouse. Keys go to whatever has the focus. Names are given in English, in any language."""

import re

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QMenu

from analysis.core.text import tr

MOST_STOPS = 150


def name_of(widget):
    return (widget.text() if isinstance(widget, QAbstractButton) else "") or widget.accessibleName()


def plain(title):
    return title.replace("&", "")


class Keyboard:
    def __init__(self, user):
        self.user = user

    @property
    def front(self):
        """The dialog opened last, or else the window."""
        dialogs = [each for each in self.user.window.findChildren(QDialog) if each.isVisible()]
        return dialogs[-1] if dialogs else self.user.window

    @property
    def focused(self):
        return self.front.focusWidget()

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            # Without a window manager, nothing makes a window active again once a menu or a dialog has closed.
            self.front.activateWindow()
            QApplication.processEvents()
            target = QApplication.activePopupWidget() or self.focused or self.front
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            self.user.wait()

    def type(self, *texts):
        """Each text, then Enter."""
        for text in texts:
            for character in text:
                QTest.keyClicks(self.focused, character)
            self.press("Return")

    def tab_to(self, name, key="Tab"):
        passed, name = [], tr(name)
        for _ in range(MOST_STOPS):
            if self.focused and name_of(self.focused) == name:
                assert not self.focused.visibleRegion().isEmpty()
                return self.focused
            self.press(key)
            passed.append(name_of(self.focused))
        raise AssertionError(f"{key} never reaches “{name}”, only {list(dict.fromkeys(passed))}")

    def push(self, name):
        self.tab_to(name)
        self.press("Return")

    def tick(self, name):
        self.tab_to(name)
        self.press("Space")

    def go_down_to(self, text):
        """In the list or the drop-down list that has the focus."""
        text = tr(text)
        is_closed = isinstance(self.focused, QComboBox)
        self.press(*(["Space"] if is_closed else []))
        view = self.focused.view() if is_closed else self.focused
        QTest.keyClick(view, Qt.Key.Key_Home)
        for _ in range(view.model().rowCount()):
            if view.currentIndex().data() != text:
                QTest.keyClick(view, Qt.Key.Key_Down)
        assert view.currentIndex().data() == text
        if is_closed:
            QTest.keyClick(view, Qt.Key.Key_Return)
        self.user.wait()

    def choose(self, name, text, key="Tab"):
        self.tab_to(name, key)
        self.go_down_to(text)

    def letters(self, *titles):
        """Follow the menu bar by its underlined letters."""
        holder, alt = self.user.window.menuBar(), "Alt+"
        for title in titles:
            action = next(each for each in holder.actions() if plain(each.text()) == plain(tr(title)))
            self.press(alt + re.search(r"&(\w)", action.text())[1])
            holder, alt = QMenu.menuInAction(action), ""

    def menu(self, shortcut, *titles):
        """Open a menu with its shortcut, then follow these entries with the arrow keys."""
        missing = list(map(tr, titles))

        def follow():
            while missing and (menu := QApplication.activePopupWidget()):
                for _ in menu.actions():
                    if not (menu.activeAction() and plain(menu.activeAction().text()) == missing[0]):
                        QTest.keyClick(menu, Qt.Key.Key_Down)
                if plain(menu.activeAction().text()) != missing[0]:
                    menu.close()
                    continue
                missing.pop(0)
                QTest.keyClick(menu, Qt.Key.Key_Return)

        # A button's menu runs its own event loop.
        timer = QTimer(interval=10)
        timer.timeout.connect(follow)
        timer.start()
        self.press(shortcut)
        self.user.qtbot.waitUntil(lambda: not missing)
        timer.stop()
        self.user.wait()
