"""What a user does to the window, with real clicks and keys."""

import os
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMenu, QScrollArea

from analysis.core.options import controls
from analysis.data.project import Project

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 60_000


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot

    @property
    def page(self):
        return self.window.workspace.page

    @property
    def builder(self):
        return self.page.builder

    def wait(self):
        """Until every job has ended and what is in view is drawn. Returns the result shown, or None."""

        def idle():
            page = self.window.workspace and self.page
            return not self.window.runner.busy and (not page or page.pane.is_drawn)

        QApplication.processEvents()
        self.qtbot.waitUntil(idle, timeout=PATIENCE_MS)
        return self.window.result

    def open_example(self, key):
        self.window.open_example(key)
        self.wait()

    def open_table(self, table):
        self.window.document.reset(Project(table))
        self.wait()

    def analyse(self, key, options=None):
        self.window.new_analysis(key, options)
        return self.wait()

    def visible(self, kind):
        """The first widget of this class that is shown once the jobs have ended."""
        self.wait()
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def click(self, widget):
        QApplication.processEvents()
        assert widget.isVisible() and widget.isEnabled()
        parent = widget
        while parent := parent.parentWidget():
            if isinstance(parent, QScrollArea):
                parent.ensureWidgetVisible(widget)
        QTest.mouseClick(widget, LEFT)

    def press(self, text, within=None):
        """Click the visible button that has this text, or this name for screen readers."""
        QApplication.processEvents()
        buttons = (within or self.window).findChildren(QAbstractButton)
        found = [each for each in buttons if each.isVisible() and text in (each.text(), each.accessibleName())]
        assert found, f"no button “{text}” among {[each.text() for each in buttons if each.isVisible()]}"
        self.click(found[0])

    def click_item(self, view, text, modifier=PLAIN, double=False):
        model = view.model()
        index = next(at for at in (model.index(row, 0) for row in range(model.rowCount())) if at.data() == text)
        QApplication.processEvents()
        view.scrollTo(index)
        centre = view.visualRect(index).center()
        QTest.mouseClick(view.viewport(), LEFT, modifier, centre)
        if double:
            QTest.mouseDClick(view.viewport(), LEFT, modifier, centre)

    def choose(self, combo, text):
        """Open a drop-down list and pick an entry with the keyboard."""
        QApplication.processEvents()
        assert combo.isVisible() and combo.findText(text) >= 0, [combo.itemText(at) for at in range(combo.count())]
        combo.showPopup()
        QTest.keyClick(combo.view(), Qt.Key.Key_Home)
        for _ in range(combo.findText(text)):
            QTest.keyClick(combo.view(), Qt.Key.Key_Down)
        QTest.keyClick(combo.view(), Qt.Key.Key_Return)

    def type(self, field, text):
        """Replace a field's text and press Enter."""
        QApplication.processEvents()
        assert field.isVisible()
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)

    def key(self, key, modifier=PLAIN):
        # Without a window manager, nothing makes the window active again once a menu has closed.
        self.window.activateWindow()
        QApplication.processEvents()
        QTest.keyClick(QApplication.activePopupWidget() or self.window.focusWidget() or self.window, key, modifier)

    def menu(self, *titles):
        """Click through the menu bar: `menu("View", "Theme", "Dark")`."""
        holder = self.window.menuBar()
        for title in titles:
            action = next(each for each in holder.actions() if each.text().replace("&", "") == title)
            assert action.isEnabled()
            submenu = QMenu.menuInAction(action)
            QTest.mouseClick(holder, LEFT, PLAIN, holder.actionGeometry(action).center())
            if submenu:
                self.qtbot.waitUntil(submenu.isVisible)
                holder = submenu

    def add(self, *names):
        """Double-click variables in the builder's list, which gives each the next role."""
        for name in names:
            self.click_item(self.builder.variables.list, name, double=True)

    def assign(self, field, *names):
        """Give variables a role: select each in the list, then click the role's arrow."""
        self.unfold(field)
        for name in names:
            self.click_item(self.builder.variables.list, name)
            self.click(self.builder.editors[field].add)

    def unfold(self, field):
        """The editor of a field, with its group opened if it has one."""
        group = controls(self.builder.procedure.options)[field].group
        if group and not self.builder.groups[group].heading.isChecked():
            self.click(self.builder.groups[group].heading)
        QApplication.processEvents()
        return self.builder.editors[field]

    def term(self, name, field="terms"):
        """Select a term. Returns its settings: type, reference, form, centring, per…"""
        self.click_item(self.builder.editors[field].list, name)
        return self.builder.editors[field].settings

    def drop(self, data, target, position=None):
        """Qt's drag loop needs a real mouse, so this sends the events that end one."""
        position = position or QPoint(5, target.height() - 3)
        arguments = (Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        entering = QDragEnterEvent(position, *arguments)
        QApplication.sendEvent(target, entering)
        assert entering.isAccepted()
        QApplication.sendEvent(target, QDropEvent(QPointF(position), *arguments))

    def block(self, key):
        """Scroll to a block of the result. Returns its widget, which has a `.table` or a `.figure`."""
        self.wait()
        view = self.page.pane.reveal(key)
        self.wait()
        return view

    def words(self, within=None):
        """All the text of the visible labels."""
        return "\n".join(each.text() for each in (within or self.window).findChildren(QLabel) if each.isVisible())

    def screenshot(self, name, window=None):
        """Saved only where the environment variable CLINISTAT_SCREENSHOTS names a folder."""
        if folder := os.environ.get("CLINISTAT_SCREENSHOTS"):
            self.wait()
            self.qtbot.wait(100)
            (window or self.window).grab().save(str(Path(folder, f"{name}.png")))
