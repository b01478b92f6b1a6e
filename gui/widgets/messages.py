"""Labels, buttons, tooltips and message boxes in which users' text stays text."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QMainWindow, QMessageBox, QPushButton, QToolButton, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, render, tr
from gui.widgets.buttons import PushButton, ToolButton
from gui.widgets.theme import icon


def label(text: Text = "", role: str = "", *, wrap: bool = False, selectable: bool = False) -> QLabel:
    """`role` names a style of the theme: title, heading, strong, muted or problem."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(render(text))
    widget.setWordWrap(wrap)
    if wrap:
        # Otherwise one very long word widens everything around it.
        widget.setMinimumWidth(1)
    widget.setProperty("role", role)
    if selectable:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def literal(text: Text) -> str:
    """For menus, buttons and tabs, which take a lone ampersand for a shortcut."""
    return render(text).replace("&", "&&")


def tooltip(text: Text) -> str:
    """For tooltips, which take anything that looks like HTML for HTML."""
    written = escape(render(text)).replace("\n", "<br>")
    return f"<qt>{written}</qt>" if written else ""


def button(text: Text, clicked: Callable[[], object], role: str = "") -> QPushButton:
    """`role` names a style of the theme: primary or link."""
    widget = PushButton(literal(text))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: clicked())
    return widget


def link_button(icon_name: str, text: Text, clicked: Callable[[], object]) -> QPushButton:
    widget = button(text, clicked, "link")
    widget.setIcon(icon(icon_name))
    return widget


def search_field(invitation: str) -> QLineEdit:
    field = QLineEdit(placeholderText=invitation, clearButtonEnabled=True)
    field.setAccessibleName(invitation)
    field.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
    return field


def icon_button(name: str, text: Text, clicked: Callable[[], object] | None = None) -> QToolButton:
    """A button that shows only its icon; `text` is its tooltip, and its name for screen readers."""
    widget = ToolButton()
    widget.setIcon(icon(name))
    widget.setToolTip(tooltip(text))
    widget.setAccessibleName(render(text))
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def message_box(parent: QWidget | None, text: Text, kind: QMessageBox.Icon = QMessageBox.Icon.Warning) -> QMessageBox:
    """A plain-text box that deletes itself once closed. Add buttons, then call `open()`."""
    box = QMessageBox(kind, "Clinistat", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(render(text))
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.finished.connect(box.deleteLater)
    return box


def inform(parent: QWidget | None, text: Text) -> None:
    message_box(parent, text, QMessageBox.Icon.Information).open()


def show_refusal(parent: QWidget | None, refusal: Refusal) -> None:
    message_box(parent, refusal.message).open()


def ask(parent: QWidget, question: Text, *answers: tuple[Text, Callable[[], object]]) -> None:
    """A button for each answer, and Cancel."""
    box = message_box(parent, question, QMessageBox.Icon.Question)
    for title, act in answers:
        box.addButton(literal(title), QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda *_, act=act: act())
    box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole)
    box.open()


def announce(widget: QWidget, text: Text) -> None:
    """A passing word in the status bar of the widget's window."""
    if isinstance(window := widget.window(), QMainWindow):
        window.statusBar().showMessage(render(text), 6000)
