"""How long figures hold the GUI thread while they are made, panned and hovered.

uv run python -m tests.benchmarks.plots
"""

import os
import time

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.plots import FigureView
from tests.plots import gallery

FIGURES = {
    "189 points": lambda: gallery.scatter(189),
    "1,000,000 points": lambda: gallery.scatter(1_000_000, 45_000),
    "1,500 curves": gallery.curves,
    "5,000 groups": gallery.caterpillar,
    "36 panels": lambda: gallery.panels(36),
}


def milliseconds(action):
    """The thread's own time for an action and for one turn of the event loop."""
    start = time.thread_time()
    action()
    QApplication.processEvents()
    return 1000 * (time.thread_time() - start)


def until_drawn(view):
    turns = []
    while not view.canvas.finished:
        turns.append(milliseconds(lambda: None))
    return turns


def measure(name, figure):
    views = []
    opening = [milliseconds(lambda: views.append(FigureView(figure)))]
    view = views[0]
    view.resize(640, 480)
    opening += [milliseconds(view.show), *until_drawn(view)]
    surface, centre = view.canvas.viewport(), view.canvas.plots[0].area.center().toPoint()
    path = [centre + QPoint(2 * step, step) for step in range(30)]
    hovering = [milliseconds(lambda at=at: QTest.mouseMove(surface, at)) for at in path]
    QTest.mousePress(surface, Qt.MouseButton.LeftButton, pos=centre)
    panning = []
    for at in path:
        time.sleep(0.016)
        panning.append(milliseconds(lambda at=at: QTest.mouseMove(surface, at)))
    QTest.mouseRelease(surface, Qt.MouseButton.LeftButton, pos=path[-1])
    assert view.canvas.is_zoomed
    longest = max(opening + hovering + panning + until_drawn(view))
    print(
        f"{name:18} drawn in {sum(opening):4.0f} ms, hover {sorted(hovering)[15]:3.0f} ms, "
        f"pan {sorted(panning)[15]:3.0f} ms a frame, longest stall {longest:3.0f} ms"
    )
    view.close()


if __name__ == "__main__":
    application = QApplication([])
    for title, make in FIGURES.items():
        measure(title, make())
