"""Work that runs off the GUI thread, reports its progress and can be cancelled."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Thread, current_thread, main_thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from analysis.core.errors import Refusal
from analysis.core.progress import Cancelled, listening
from analysis.core.text import msg
from gui.widgets.messages import show_refusal

T = TypeVar("T")
# A timer set for then fires only once the painting has ended.
PAINT_BEGUN_MS = 15
LONGEST_PAINT_SECONDS = 0.2


@dataclass(eq=False)
class Job:
    slot: Hashable
    title: str
    done: Callable[[Any], object]
    failed: Callable[[Refusal], None] | None
    owner: QObject
    # Whether the user would lose work, were the window to close before its end.
    vital: bool
    # What waits for it, by purpose, and whether that is still wanted once the job is cancelled.
    followers: dict[Hashable, tuple[Callable[[], object], bool]] = field(default_factory=dict)
    fraction: float | None = None
    cancelled: bool = False

    def listen(self, fraction: float | None) -> None:
        if self.cancelled:
            raise Cancelled
        if fraction is not None:
            self.fraction = fraction


class JobRunner(QObject):
    """One for each window. Callbacks run on the GUI thread, and never for a cancelled or superseded job."""

    changed = Signal()
    # The slot of a job that ended without calling back: it was cancelled, or met a fault.
    abandoned = Signal(object)
    _ended = Signal(object, object, object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._window = parent
        self._jobs: dict[Hashable, Job] = {}
        self._threads: dict[Hashable, Thread] = {}
        self._is_shut_down = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def is_running(self, slot: Hashable) -> bool:
        return slot in self._jobs

    def submit(
        self,
        slot: Hashable,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[Refusal], None] | None = None,
        *,
        title: str,
        owner: QObject | None = None,
        vital: bool = False,
    ) -> None:
        """Without `failed`, a refusal is shown in a message box. An empty title keeps the job out of the status bar.

        Nothing is called back once `owner` is deleted, as a change of language does to every widget.
        """
        if self._is_shut_down:
            return
        if slot in self._jobs:
            self._jobs[slot].cancelled = True
        job = self._jobs[slot] = Job(slot, title, done, failed, owner or self, vital)
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        # Python's threads, since a QThread's stack is too small for OpenBLAS on macOS.
        thread = Thread(target=self._run, args=(job, work, self._threads.get(slot)), name="job", daemon=True)
        self._threads[slot] = thread
        thread.start()
        self.changed.emit()

    def put_off(self, act: Callable[[], object], purpose: Hashable, *slots: Hashable, anyway: bool = False) -> bool:
        """If a job of these slots or, without any, a vital one is under way, `act` waits for it to succeed.

        With `anyway`, it also follows a cancellation.
        """
        for job in self._jobs.values():
            if job.slot in slots if slots else job.vital:
                job.followers[purpose] = act, anyway
                return True
        return False

    def cancel(self, slot: Hashable) -> None:
        if job := self._jobs.pop(slot, None):
            job.cancelled = True
            self.changed.emit()
            self.abandoned.emit(slot)
            for follow, anyway in job.followers.values():
                if anyway:
                    follow()

    def shut_down(self) -> None:
        """Cancel everything, and wait until each thread has reached a checkpoint."""
        self._is_shut_down = True
        for job in self._jobs.values():
            job.cancelled = True
        self._jobs.clear()
        while self._threads:
            self._threads.popitem()[1].join()

    def _run(self, job: Job, work: Callable[[], Any], superseded: Thread | None) -> None:
        # Waiting keeps a burst of changes from holding several large fits in memory at once.
        if superseded:
            superseded.join()
        value: Any = None
        error: Exception | None = None
        try:
            job.listen(None)
            with listening(job.listen):
                value = work()
        except Cancelled:
            return
        except MemoryError:
            error = Refusal(msg("This computer does not have enough free memory for that."))
        except Refusal as refusal:
            # Its traceback would keep the job's arrays alive for as long as the message is shown.
            error = refusal.with_traceback(None)
        except Exception as raised:
            error = raised
        if not job.cancelled:
            self._ended.emit(job, value, error)

    def _deliver(self, job: Job, value: Any, error: Exception | None) -> None:
        if job.cancelled:
            return
        del self._jobs[job.slot]
        self.changed.emit()
        if not isinstance(error, Refusal | None):
            self.abandoned.emit(job.slot)
            raise error
        if not isValid(job.owner):
            return
        if error is None:
            job.done(value)
            for follow, _ in job.followers.values():
                follow()
        elif job.failed:
            job.failed(error)
        else:
            show_refusal(self._window, error)


def once_painted(owner: QObject, work: Callable[[], T]) -> Callable[[], T]:
    """As a job, the work first lets the window paint: written in Python, it would slow that severalfold."""
    painted = Event()
    # PySide would not keep a bound method's object alive, and crashes if it has gone.
    QTimer.singleShot(PAINT_BEGUN_MS, owner, partial(Event.set, painted))

    def later() -> T:
        if current_thread() is not main_thread():
            painted.wait(LONGEST_PAINT_SECONDS)
        return work()

    return later


def runner_of(widget: QWidget) -> JobRunner:
    """The runner of the window that holds this widget or dialog. It is made on first use."""
    while parent := widget.parentWidget():
        widget = parent
    return widget.findChild(JobRunner, options=Qt.FindChildOption.FindDirectChildrenOnly) or JobRunner(widget)
