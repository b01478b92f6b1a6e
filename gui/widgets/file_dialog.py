"""What the dialogs that open and save files have in common."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QLineEdit, QListView, QWidget

from analysis.core.files import is_folder
from analysis.core.text import tr


def file_dialog(parent: QWidget, caption: str, folder: Path | None, name_filter: str) -> QFileDialog:
    """Without `folder`, it starts among the user's documents. It deletes itself once closed."""
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    # A folder that does not exist would be offered as the name of the file.
    start = next((each for each in (folder, documents) if each and is_folder(each)), Path.home())
    # A second click can get through while the first dialog is still opening.
    for earlier in parent.findChildren(QFileDialog):
        if earlier.isVisible():
            earlier.reject()
    dialog = QFileDialog(parent, caption, str(start), name_filter)
    # Where the system has no dialog, Qt uses its own, whose French lacks these labels and the detailed view's types.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("&Look in:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of &type:"))
    dialog.setViewMode(QFileDialog.ViewMode.List)
    dialog.finished.connect(dialog.deleteLater)
    _trust_typing(dialog)
    return dialog


def _trust_typing(dialog: QFileDialog) -> None:
    """Qt's own dialog selects what is typed, letter by letter.

    Unless its field has the focus, each folder on the way stays selected, and their names replace the path.
    """
    field, view = dialog.findChild(QLineEdit, "fileNameEdit"), dialog.findChild(QListView, "listView")
    if not (field and view):
        return

    def forget_selection() -> None:
        if view.selectionModel().blockSignals(False):
            view.selectionModel().reset()

    field.textEdited.connect(lambda: view.selectionModel().blockSignals(not field.hasFocus()))
    field.textChanged.connect(forget_selection)
