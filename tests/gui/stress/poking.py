"""Clicks and keys on whichever widget comes, as a user who does not read the screen would give them."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QWidget,
)

from gui.builder.inputs import NumberField
from gui.plots import handles
from gui.plots.canvas import Canvas
from tests.gui.user import LEFT, PLAIN

Key = Qt.Key
MARKUP = "<b>R&D {0}</b>"
AWKWARD = (MARKUP, f"{MARKUP} %1 [*]", "ضغط الدم", "long " * 60, "", " ", "é\"'\\`", "=1+1", "age", "$x$ _y_")
NUMBERS = ("0", "1", "2", "3", "5", "20", "-1", "0.5", "0,25", "0.9", "")
CONTROLS = (QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QAbstractItemView, Canvas)


def usable(root, kinds=CONTROLS):
    found = root.findChildren(QWidget if isinstance(kinds, tuple) else kinds)
    return [each for each in found if isinstance(each, kinds) and each.isVisible() and each.isEnabled()]


def poke(random, root, kinds=CONTROLS):
    """Use one of the controls in `root`. Returns what was done, or None if there is none."""
    widgets = [each for each in usable(root, kinds) if each.window() is root.window()]
    if not widgets:
        return None
    widget = random.choice(widgets)
    said = f"{type(widget).__name__} {widget.accessibleName()[:40]}"
    if isinstance(widget, QAbstractButton):
        said += widget.text()[:40]
        press(widget)
    elif isinstance(widget, QComboBox):
        for _ in range(random.randint(1, 2)):
            QTest.keyClick(widget, random.choice((Key.Key_Down, Key.Key_Down, Key.Key_Up, Key.Key_End)))
    elif isinstance(widget, QLineEdit | QPlainTextEdit):
        text = random.choice(NUMBERS if isinstance(widget, NumberField) else AWKWARD + NUMBERS)
        said += f" {text[:20]!r}"
        write(widget, text, enter=random.random() < 0.8)
    elif isinstance(widget, Canvas):
        drag(random, widget)
    else:
        _use_list(random, widget)
    return said


def press(button):
    # A click on a button with a menu would not return until the menu closed.
    if menu := hasattr(button, "menu") and button.menu():
        menu.popup(button.mapToGlobal(QPoint()))
    else:
        QTest.mouseClick(button, LEFT, PLAIN, QPoint(min(8, button.width() // 2), button.height() // 2))


def write(field, text, enter=True):
    field.setFocus()
    field.selectAll()
    QTest.keyClick(field, Key.Key_Delete)
    # QTest types only ASCII.
    QApplication.sendEvent(field, QKeyEvent(QKeyEvent.Type.KeyPress, 0, PLAIN, text))
    if enter:
        QTest.keyClick(field, Key.Key_Return)


def choose_in_menu(random, menu):
    actions = [each for each in menu.actions() if each.isEnabled() and each.isVisible() and each.text()]
    action = random.choice([*(each for each in actions if not QMenu.menuInAction(each)), None])
    said = action.text()[:40] if action else "nothing"
    if action:
        menu.setActiveAction(action)
    QTest.keyClick(menu, Key.Key_Return if action else Key.Key_Escape)
    return said


def _anywhere(random, widget):
    return QPoint(random.randint(1, max(widget.width(), 1)), random.randint(1, max(widget.height(), 1)))


def _use_list(random, view):
    area = view.viewport()
    spot, roll = _anywhere(random, area), random.random()
    if not isinstance(view, QHeaderView) and (rows := view.model().rowCount()):
        index = view.model().index(random.randrange(rows), 0)
        view.scrollTo(index)
        spot.setY(view.visualRect(index).center().y())
    QTest.mouseClick(area, LEFT, Qt.KeyboardModifier.ControlModifier if roll < 0.2 else PLAIN, spot)
    if roll > 0.85 and view.contextMenuPolicy() == Qt.ContextMenuPolicy.ActionsContextMenu:
        # Qt would not return from this menu until it closed.
        random.choice(view.actions()).trigger()
    elif roll > 0.85 and view.contextMenuPolicy() == Qt.ContextMenuPolicy.CustomContextMenu:
        QApplication.sendEvent(area, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, spot, area.mapToGlobal(spot)))
    elif roll > 0.55:
        QTest.mouseDClick(area, LEFT, PLAIN, spot)
        QTest.mouseRelease(area, LEFT, PLAIN, spot)


def drag(random, canvas):
    """From a handle where there is one; elsewhere it pans, or picks a point."""
    area = canvas.viewport()
    grips = [handles.position_of(plot, each, each.value) for plot in canvas.plots for each in handles.handles_of(plot)]
    spot = random.choice(grips).toPoint() if grips else _anywhere(random, area)
    QTest.mousePress(area, LEFT, PLAIN, spot)
    for _ in range(random.randint(0, 3)):
        QTest.mouseMove(area, spot := _anywhere(random, area))
    QTest.mouseRelease(area, LEFT, PLAIN, spot)
