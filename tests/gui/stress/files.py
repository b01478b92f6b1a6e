"""The files that the random user saves: which command wrote each, and whether it names a patient."""

import re
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path
from typing import get_args, get_type_hints
from unittest.mock import patch

import gui
from analysis.reports.settings import ReportSettings
from analysis.scripts.export import data_folder
from gui.widgets import save_dialog
from tests.buttons.places import calls_in

ROOT = Path(gui.__file__).parent
# In full, since the bytes of a picture can spell anything short.
IDENTIFIERS = re.compile(rb"Zyx[a-z]{6} Jo|06 99 88")
BESIDE_A_REPORT = "figures beside a report"
FIGURE_FILES = tuple(filter(None, get_args(get_type_hints(ReportSettings)["figure_files"])))
LEGIBLE = ".docx", ".html", ".xlsx", ".svg", ".R", ".csv", ".clinistat"
# These hold the user's own data, or are a patient's own sheet.
MAY_NAME_PATIENTS = "project/saving.py", "lessons/", "shell/outputs.py"


def _command(path, line):
    return f"{Path(path).relative_to(ROOT).as_posix()}:{line}"


def commands_that_save():
    return {_command(*place) for place in calls_in(ROOT, {"ask_where_to_save"})}


@contextmanager
def naming_commands():
    """Each dialog that asks where to save has a `command`: the place in the source that opened it."""
    make = save_dialog.file_dialog

    def named(*given):
        dialog, caller = make(*given), sys._getframe(2)
        dialog.setProperty("command", _command(caller.f_code.co_filename, caller.f_lineno))
        return dialog

    with patch.object(save_dialog, "file_dialog", named):
        yield


def _contents(path):
    if not zipfile.is_zipfile(path):
        return [path.read_bytes()]
    with zipfile.ZipFile(path) as archive:
        return list(map(archive.read, archive.namelist()))


def check_names(path):
    beside = data_folder(path).glob("*") if path.suffix == ".R" else ()
    for content in (content for each in (path, *beside) for content in _contents(each)):
        assert not (found := IDENTIFIERS.search(content)), (path, content[max(found.start() - 300, 0) : found.end()])
