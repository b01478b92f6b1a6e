"""The time from a slider's move to its frame: xvfb-run -a python -m tests.benchmarks.playgrounds"""

import statistics
import time

from PySide6.QtWidgets import QApplication, QWidget

from analysis.lessons import playgrounds
from gui.lessons.playground import PlaygroundWindow
from gui.widgets import theme


def frames(window):
    """CPU milliseconds of each frame, over every position of every slider."""
    for field in window.fields.values():
        for position in range(field.handle.maximum(), -1, -1):
            started = time.thread_time()
            field.handle.setValue(position)
            QApplication.processEvents()
            while not all(view.canvas.finished for view in window.views):
                QApplication.processEvents()
            QApplication.processEvents()
            yield 1000 * (time.thread_time() - started)
        field.set_value(field.slider.start)


if __name__ == "__main__":
    application, parent = QApplication(), QWidget()
    application.setStyle("Fusion")
    theme.apply(application, "light")
    for key in playgrounds.TITLES:
        window = PlaygroundWindow(parent, key)
        window.show()
        application.processEvents()
        times = list(frames(window))
        print(f"{key}: median {statistics.median(times):.1f} ms, 95% under {statistics.quantiles(times, n=20)[-1]:.1f}")
        window.hide()
