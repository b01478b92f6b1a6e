"""Data in and out of the window: the import preview, a column's open question, and export."""

from gui.importing.exporting import export_data, export_data_dictionary
from gui.importing.question import settle, short_answers
from gui.importing.sources import file_filter, import_clipboard, import_file

__all__ = [
    "export_data",
    "export_data_dictionary",
    "file_filter",
    "import_clipboard",
    "import_file",
    "settle",
    "short_answers",
]
