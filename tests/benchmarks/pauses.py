"""What the window's benchmarks share: a window as the application starts it, and the pauses of its event loop."""

import os
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import tests.benchmarks.threads  # noqa: F401  # isort: skip

from PySide6.QtCore import QEventLoop, Qt, QTimer


@contextmanager
def scratch_folder():
    """It also takes the settings and the autosaves."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
        yield Path(folder)


def warm_window():
    from gui.startup.application import Application

    window = Application().start(None)
    window.resize(1366, 768)
    measure("warming the imports", lambda: None, lambda: "gui.reports" in sys.modules and threading.active_count() == 1)
    return window


def run_until(condition):
    """The clock and the GUI thread's CPU time, at each turn of the event loop."""
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    turns = [now()]
    timer.timeout.connect(lambda: (turns.append(now()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return turns


def now():
    return time.perf_counter(), time.thread_time()


@dataclass(frozen=True)
class Timing:
    seconds: float
    # In milliseconds: by the clock, and in the GUI thread's CPU time, which other programs do not disturb.
    pause: float
    busy: float

    def __str__(self):
        return f"{self.seconds:6.2f} s; longest pause {self.pause:4.0f} ms ({self.busy:3.0f} ms of CPU)"


def timed(act, finished):
    turns = [now()]
    act()
    turns += run_until(finished)[1:]
    # What the last callback changed is still to be painted.
    turns += run_until(lambda: True)[1:]
    pauses = (1000 * max(after - before for before, after in pairwise(clock)) for clock in zip(*turns, strict=True))
    return Timing(turns[-1][0] - turns[0][0], *pauses)


def measure(name, act, finished):
    print(f"{name:40}{timed(act, finished)}", flush=True)
