"""A user who has no mouse. Keys go to whatever has the focus."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox

MOST_STOPS = 150


def name_of(widget):
    return (widget.text() if isinstance(widget, QAbstractButton) else "") or widget.accessibleName()


class Keyboard:
    def __init__(self, user):
        self.user = user

    @property
    def focused(self):
        return self.user.window.focusWidget()

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            self.user.key(combination.key(), combination.keyboardModifiers())
            self.user.wait()

    def type(self, text):
        QTest.keyClicks(self.focused, text)
        self.press("Return")

    def tab_to(self, name, key="Tab"):
        passed = []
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

    def go_down_to(self, text):
        """In the list or the drop-down list that has the focus."""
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

    def choose(self, name, text):
        self.tab_to(name)
        self.go_down_to(text)

    def menu(self, shortcut, *endings):
        """Open a menu with its shortcut, then follow the entries that end with these words."""
        missing = list(endings)

        def follow():
            while missing and (menu := QApplication.activePopupWidget()):
                for _ in menu.actions():
                    if not (menu.activeAction() and menu.activeAction().text().endswith(missing[0])):
                        QTest.keyClick(menu, Qt.Key.Key_Down)
                if not menu.activeAction().text().endswith(missing[0]):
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
