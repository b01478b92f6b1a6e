"""An unexpected exception is logged and shown, and the application carries on with the user's work intact."""

from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog

from analysis.core.errors import Refusal
from gui.widgets.messages import show_refusal


class CrashReporter(QObject):
    """`hook` serves as `sys.excepthook`, from any thread."""

    # Emitted before the dialog opens, so that windows can put a copy of their work aside.
    fault_met = Signal()
    _raised = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.dialog: QDialog | None = None
        # Queued, because a dialog must not open in the middle of a paint event.
        self._raised.connect(self._report, Qt.ConnectionType.QueuedConnection)

    def hook(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self._raised.emit(error)

    def _report(self, error: BaseException) -> None:
        if isinstance(error, Refusal):
            show_refusal(QApplication.activeWindow(), error)
            return
        # Imported here, to keep them out of the start-up.
        from gui.shell.crash_dialog import CrashDialog, describe, log

        details = describe(error)
        logged = log(error)
        if self.dialog is None:
            self.dialog = CrashDialog(details, logged)
            # It also goes, without a word, when the window that it opened over closes.
            self.dialog.destroyed.connect(self._dismissed)
            self.fault_met.emit()
            self.dialog.show()

    def _dismissed(self) -> None:
        self.dialog = None
