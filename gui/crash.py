"""An unexpected exception is logged and shown, and the application carries on with the user's work intact."""

import logging
import platform
from logging.handlers import RotatingFileHandler
from pathlib import Path
from traceback import format_exception
from types import TracebackType

from PySide6.QtCore import QObject, QStandardPaths, Qt, Signal, qVersion
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit

from analysis.errors import Refusal
from analysis.text import tr
from gui.messages import button, label, show_refusal
from gui.widgets import column, em, row


def log_path() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation), "clinistat.log")


def version() -> str:
    from importlib import metadata

    return metadata.version("clinistat")


def _log(details: str) -> bool:
    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=500_000, backupCount=1, encoding="utf-8")
    except OSError:
        return False
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.emit(logging.makeLogRecord({"msg": details}))
    handler.close()
    return True


class CrashDialog(QDialog):
    def __init__(self, details: str, logged: bool) -> None:
        super().__init__(QApplication.activeWindow())
        self.setWindowTitle("Clinistat")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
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


class CrashReporter(QObject):
    """`hook` serves as `sys.excepthook`, from any thread."""

    # Emitted before the dialog opens, so that windows can put a copy of their work aside.
    fault_met = Signal()
    _raised = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.dialog: CrashDialog | None = None
        # Queued, because a dialog must not open in the middle of a paint event.
        self._raised.connect(self._report, Qt.ConnectionType.QueuedConnection)

    def hook(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self._raised.emit(error)

    def _report(self, error: BaseException) -> None:
        if isinstance(error, Refusal):
            show_refusal(QApplication.activeWindow(), error)
            return
        system = f"Clinistat {version()}, Python {platform.python_version()}, Qt {qVersion()}, {platform.platform()}"
        details = "".join((system, "\n\n", *format_exception(error)))
        logged = _log(details)
        if self.dialog is None:
            self.dialog = CrashDialog(details, logged)
            self.dialog.finished.connect(self._dismissed)
            self.fault_met.emit()
            self.dialog.show()

    def _dismissed(self) -> None:
        self.dialog = None
