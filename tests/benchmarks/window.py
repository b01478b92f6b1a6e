"""Times the window: `python -m tests.benchmarks.window [start] [repaint] [stall]`, with a display or under xvfb-run."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from itertools import pairwise

EXIT_AT_FIRST_PAINT = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMainWindow
def exit_once_painted(window, event):
    QTimer.singleShot(0, lambda: os._exit(0))
"""
EMPTY = """
from PySide6.QtWidgets import QApplication
application = QApplication([])
window = type("Empty", (QMainWindow,), {"paintEvent": exit_once_painted})()
window.show()
application.exec()
"""
START_PAGE = """
import gui.window, main
gui.window.MainWindow.paintEvent = exit_once_painted
main.main()
"""


def start():
    def once(script, language):
        began = time.perf_counter()
        environment = os.environ | {"LANGUAGE": language, "LC_ALL": "", "LC_CTYPE": "C.UTF-8", "LANG": language}
        subprocess.run([sys.executable, "-c", EXIT_AT_FIRST_PAINT + script], check=True, env=environment)
        return time.perf_counter() - began

    runs = [(once(EMPTY, "en_GB"), once(START_PAGE, "en_GB"), once(START_PAGE, "fr_FR")) for _ in range(9)]
    empty, english, french = map(statistics.median, zip(*runs, strict=True))
    print(f"empty window {empty:.3f} s; start page {english / empty:.2f}× in English, {french / empty:.2f}× in French")


def open_model(rows, columns):
    import numpy as np

    from analysis.data.project import Project
    from analysis.data.table import make_table
    from gui.application import Application

    window = (Application.instance() or Application()).start(None)
    window.resize(1366, 768)
    began = time.perf_counter()
    turns = run_until(lambda: time.perf_counter() > began + 0.5 and threading.active_count() == 1)
    print(f"imports warm after {turns[-1] - began:.2f} s, longest stall {longest_stall(turns)}")
    random = np.random.default_rng(7)
    x = random.normal(size=(columns, rows))
    y = random.random(rows) < 1 / (1 + np.exp(1 - 0.5 * x[0] + 0.3 * x[1]))
    window.document.reset(Project(make_table(y=y, **{f"x{at}": values for at, values in enumerate(x)})))
    return window, {"outcome": "y", "terms": [f"x{at}" for at in range(columns)]}


def run_until(condition):
    """Returns the times at which the event loop had its turn."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer, turns = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]
    timer.timeout.connect(lambda: (turns.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return turns


def until_drawn(window):
    return run_until(lambda: window.result is not None and window.workspace.page.pane.is_drawn)


def longest_stall(turns):
    return f"{1000 * max(after - before for before, after in pairwise(turns)):.0f} ms"


def repaint():
    window, options = open_model(5_000, 8)
    identity = window.new_analysis("logistic", options)
    until_drawn(window)
    for place in ("effects", "delta_chi2", "roc"):
        window.workspace.page.pane.reveal(place)
        until_drawn(window)
        times = []
        for change in range(11):
            began = time.perf_counter()
            window.document.update_analysis(identity, options=options | {"terms": options["terms"][: 7 + change % 2]})
            until_drawn(window)
            times.append(time.perf_counter() - began)
        print(f"5,000 rows, a term added or removed, viewing {place}: {1000 * statistics.median(times):.0f} ms")
    window.close_without_asking()


def stall():
    window, options = open_model(1_000_000, 20)
    run_until(lambda: True)
    began = time.perf_counter()
    window.new_analysis("logistic", options)
    turns = [began, *until_drawn(window)]
    print(f"a million rows: result in {turns[-1] - began:.2f} s, longest stall {longest_stall(turns)}")
    bar = window.workspace.page.pane.verticalScrollBar()
    turns = run_until(lambda: bar.setValue(bar.value() + 20) or bar.value() == bar.maximum())
    print(f"scrolling through it: longest stall {longest_stall(turns)}")
    window.close_without_asking()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(XDG_CONFIG_HOME=settings, XDG_DATA_HOME=settings)
        for job in (start, repaint, stall):
            if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
                job()
