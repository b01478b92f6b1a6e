"""The status bar's progress and Cancel button."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QProgressBar, QWidget

from analysis.core.text import tr
from gui.widgets.jobs import Job, JobRunner
from gui.widgets.layouts import em, row
from gui.widgets.messages import button, label

# Also how long a job runs before it is shown, so that quick ones do not make the bar flicker.
POLL_MS = 150


class JobStatus(QWidget):
    def __init__(self, runner: JobRunner) -> None:
        super().__init__()
        self._runner = runner
        self.title = label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Progress"))
        self.progress.setFixedWidth(em(self, 10))
        self.cancel = button(tr("Cancel"), self._cancel)
        self.cancel.setShortcut(QKeySequence.StandardKey.Cancel)
        row(None, self.title, self.progress, self.cancel, on=self, spacing=10).setContentsMargins(0, 0, 8, 0)
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self.hide()
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._show_progress)
        runner.changed.connect(self._follow)
        self._follow()

    def _titled(self) -> list[Job]:
        return [job for job in self._runner.jobs if job.title]

    def _follow(self) -> None:
        if not self._titled():
            self._poll.stop()
            self.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        for job in self._titled()[-1:]:
            self.title.setText(job.title)
            self.progress.setRange(0, 0 if job.fraction is None else 100)
            self.progress.setValue(round(100 * (job.fraction or 0)))
            self.show()

    def _cancel(self) -> None:
        for job in self._titled()[-1:]:
            self._runner.cancel(job.slot)
