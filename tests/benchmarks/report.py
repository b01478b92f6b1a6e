"""How long a report of twenty analyses takes, and the longest that it holds up another thread.

uv run python -m tests.benchmarks.report
"""

import time
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from PySide6.QtGui import QGuiApplication

from analysis.core import interpreter
from analysis.data.examples import EXAMPLES
from analysis.procedures import registry
from analysis.reports.reported import Reported
from gui.reports import export_report


def twenty_analyses():
    for key in islice(cycle(registry.REGISTRY), 20):
        procedure = registry.load(key)
        yield Reported(procedure.run(EXAMPLES[procedure.example].read(), procedure.example_options), procedure=key)


def measure(path, analyses):
    export = Thread(target=export_report, args=(path, analyses, "en"))
    ticks, processor = [time.perf_counter()], time.process_time()
    export.start()
    while export.is_alive():
        time.sleep(0.005)
        ticks.append(time.perf_counter())
    pause = max(later - earlier for earlier, later in pairwise(ticks))
    print(
        f"{path.suffix:6} {ticks[-1] - ticks[0]:4.1f} s ({time.process_time() - processor:.1f} s of processor), "
        f"{path.stat().st_size / 1e6:4.1f} MB, longest pause {1000 * pause:.0f} ms"
    )


if __name__ == "__main__":
    application = QGuiApplication(["report", "-platform", "offscreen"])
    # As in the application.
    interpreter.set_for_the_window()
    chosen = list(twenty_analyses())
    with TemporaryDirectory() as folder:
        for suffix in (".docx", ".pdf", ".html"):
            measure(Path(folder, f"report{suffix}"), chosen)
