"""What the dialogs that open and save files have in common."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from analysis.core.text import tr


def file_dialog(parent: QWidget, caption: str, folder: Path | None, name_filter: str) -> QFileDialog:
    """Without `folder`, it starts among the user's documents. It deletes itself once closed."""
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    # A folder that does not exist would be offered as the name of the file.
    start = next((each for each in (folder, documents) if each and each.is_dir()), Path.home())
    dialog = QFileDialog(parent, caption, str(start), name_filter)
    # Where the system has no dialog, Qt uses its own, whose French lacks these labels and the detailed view's types.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("&Look in:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of &type:"))
    dialog.setViewMode(QFileDialog.ViewMode.List)
    dialog.finished.connect(dialog.deleteLater)
    return dialog
