"""The log of faults, and the dialog that shows one."""

import logging
import platform
from logging.handlers import RotatingFileHandler
from pathlib import Path
from traceback import format_exception, format_tb

from PySide6.QtCore import QStandardPaths, qVersion
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from analysis import version
from analysis.core.text import tr
from gui.manual.dialog import Dialog
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import button, label


def log_path() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation), "clinistat.log")


def _system() -> str:
    return f"Clinistat {version()}, Python {platform.python_version()}, Qt {qVersion()}, {platform.platform()}\n\n"


def describe(error: BaseException) -> str:
    return "".join((_system(), *format_exception(error)))


def log(error: BaseException) -> bool:
    """Where the fault arose and its type, but not its message, which can quote a patient's cell."""
    cause = error.__cause__ or error.__context__
    details = _system() + "".join(
        f"Traceback:\n{''.join(format_tb(each.__traceback__))}{type(each).__name__}\n"
        for each in (cause, error)
        if each
    )
    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=500_000, backupCount=1, encoding="utf-8")
    except OSError:
        return False
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.emit(logging.makeLogRecord({"msg": details}))
    handler.close()
    return True


class CrashDialog(Dialog):
    def __init__(self, details: str, logged: bool) -> None:
        super().__init__(QApplication.activeWindow(), "Clinistat", "getting-started", "If something goes wrong")
        self.details = QPlainTextEdit(details, readOnly=True)
        self.details.setAccessibleName(tr("Details of the fault"))
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy_button = button(tr("Copy the details"), lambda: QApplication.clipboard().setText(details))
        advice = tr("This is a fault in Clinistat, not in your data. Your work is still open and can be saved.")
        sharing = tr("The details help to fix it. They may quote a name or a value from your data: read them first.")
        column(
            label(tr("Something went wrong"), "title"),
            label(advice, wrap=True),
            label(sharing, "muted", wrap=True),
            self.details,
            label(
                tr("Also written to {path}", path=str(log_path())) if logged else "",
                "muted",
                wrap=True,
                selectable=True,
            ),
            row(self.copy_button, None, button(tr("Close"), self.close, "primary")),
            on=self,
            margin=18,
            spacing=8,
        )
        self.resize(em(self, 40), em(self, 26))
