"""Typing in the cells of a list or a table."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QWidget

from gui.widgets.buttons import ENTER
from gui.widgets.layouts import Index


class EnteringDelegate(QStyledItemDelegate):
    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """An earlier change that goes through while the user types must leave the typing alone."""
        text = index.data(Qt.ItemDataRole.EditRole)
        if isinstance(editor, QLineEdit) and not editor.isModified() and editor.text() != text:
            editor.setText(text)

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        """Enter takes effect at once. Qt's own delegate waits a turn, by when the editor may have been closed."""
        entered = event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in ENTER
        if not (entered and isinstance(editor, QLineEdit)):
            return super().eventFilter(editor, event)
        self.commitData.emit(editor)
        self.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.SubmitModelCache)
        return True
