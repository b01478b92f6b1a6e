"""Times the window, with a display or under xvfb-run.

python -m tests.benchmarks.window [start] [early] [first] [repaint] [stall] [wide] [manuscript] [files] [cancel]
"""

import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial

from tests.benchmarks.pauses import measure, run_until, scratch_folder, warm_window

EXIT_AT_FIRST_PAINT = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget
def show(window):
    type(window).paintEvent = lambda window, event: QTimer.singleShot(0, lambda: os._exit(0))
    QWidget.show(window)
QMainWindow.show = show
"""
EMPTY = f"""{EXIT_AT_FIRST_PAINT}
application = QApplication([])
window = type("Empty", (QMainWindow,), {{}})()
window.show()
application.exec()
"""
START_PAGE = f"import main{EXIT_AT_FIRST_PAINT}main.main()"
OPEN_AT_START = """
import os, pathlib, sys, time
from tests.benchmarks.pauses import run_until
from gui.startup.application import Application
application = Application()
window, began = application.start(pathlib.Path(sys.argv[1])), time.perf_counter()
print(run_until(lambda: application.activeModalWidget() or window.result)[-1][0] - began, flush=True)
os._exit(0)
"""


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def start():
    def once(script, language):
        began, spent = time.perf_counter(), children_cpu()
        environment = os.environ | {"LANGUAGE": language, "LC_ALL": "", "LC_CTYPE": "C.UTF-8", "LANG": language}
        # An installed application has its bytecode.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        subprocess.run([sys.executable, "-c", script], check=True, env=environment)
        return time.perf_counter() - began, children_cpu() - spent

    runs = [(once(EMPTY, "en_GB"), once(START_PAGE, "en_GB"), once(START_PAGE, "fr_FR")) for _ in range(9)]
    for index, clock in enumerate(("By the clock", "In CPU time")):
        empty, english, french = (statistics.median(run[index] for run in kind) for kind in zip(*runs, strict=True))
        ratios = f"{english / empty:.2f}× in English, {french / empty:.2f}× in French"
        print(f"{clock}: empty window {empty:.3f} s; start page {ratios}")


def early(folder):
    """A file named at the start, as by a double click, meets the imports under way."""
    from analysis.data.examples import EXAMPLES
    from analysis.data.project import Analysis, Project
    from analysis.data.project_file import save

    model = Analysis(id="model", procedure="logistic", options={"outcome": "low", "terms": ["age", "lwt"]})
    save(Project(EXAMPLES["lbw"].read(), analyses=(model,)), project := folder / "lbw.clinistat")
    for path, shown in ((EXAMPLES["lbw"].path, "its preview"), (project, "its result")):
        runs = [subprocess.check_output([sys.executable, "-c", OPEN_AT_START, path]) for _ in range(5)]
        print(
            f"{path.name} named at the start: {shown} {statistics.median(map(float, runs)):.2f} s after the start page"
        )


def show(window, table):
    from analysis.data.project import Project

    # Fits are remembered with their table, so each job gets another.
    window.document.reset(Project(replace(table)))
    run_until(lambda: True)


def load(window, **shape):
    """Puts simulated patients in the window, and returns each analysis of them."""
    from tests.benchmarks.workloads import workloads

    jobs = workloads(**shape)
    show(window, jobs["linear"][0])
    return {name: job for name, (_, *job) in jobs.items()}


def is_drawn(window):
    from gui.plots.canvas import Canvas

    page = window.workspace.page
    if window.result is None:
        return page.placeholder.isVisible() and not window.runner.busy
    if not (pane := page.pane).is_drawn:
        return False
    return all(canvas.finished or canvas.visibleRegion().isEmpty() for canvas in pane.findChildren(Canvas))


def analyse(window, name, job):
    measure(name, lambda: window.new_analysis(*job), partial(is_drawn, window))


def scroll(window):
    bar = window.workspace.page.pane.verticalScrollBar()
    end = min(bar.maximum(), 6000)
    measure(
        "  scrolling through it",
        lambda: None,
        lambda: bar.setValue(bar.value() + 40) or bar.value() >= min(end, bar.maximum()),
    )


def first(window, folder):
    """The second fit shows what the first would take if nothing were left to import."""
    measure(
        "the first example", lambda: window.open_example("lbw"), lambda: window.workspace and not window.runner.busy
    )
    for name, terms in (("the first fit", ["age", "lwt"]), ("the second fit", ["age", "smoke"])):
        analyse(window, name, ("logistic", {"outcome": "low", "terms": terms}))


def repaint(window, folder):
    jobs = load(window, rows=5_000)
    for name in ("linear", "logistic", "cox", "count", "ordinal", "multinomial"):
        change_terms(window, *jobs[name])


def change_terms(window, key, options):
    """With the top of the result in view, then its table of effects, then its last figure."""
    from analysis.results.figure import Figure

    identity, drawn = window.new_analysis(key, options), partial(is_drawn, window)
    run_until(drawn)
    blocks, said = list(window.result.blocks()), []
    for place in (blocks[0].key, "effects", [block.key for block in blocks if isinstance(block, Figure)][-1]):
        window.workspace.page.pane.reveal(place)
        run_until(drawn)
        times = []
        for change in range(1, 9):
            began = time.perf_counter(), time.process_time()
            window.document.update_analysis(identity, options=options | {"terms": options["terms"][change % 2 :]})
            run_until(drawn)
            times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
        wall, cpu = (1000 * statistics.median(clock) for clock in zip(*times, strict=True))
        said.append(f"at {place} {wall:.0f} ms ({cpu:.0f} of CPU)")
    print(f"{key}, 5,000 rows, a term added or removed:", "; ".join(said), flush=True)


def stall(window, folder):
    jobs = load(window, rows=1_000_000, measurements=18)
    for name in ("table_one", "logistic", "kaplan_meier"):
        analyse(window, f"{name}, a million rows", jobs[name])
        scroll(window)


def manuscript(window, folder):
    from gui.reports import ExportDialog
    from gui.reports.export import FORMATS

    jobs = load(window, rows=5_000)
    for name in ("table_one", "crosstab", "logistic", "subgroups", "kaplan_meier", "cox", "matching", "repeated"):
        window.new_analysis(*jobs[name])
        run_until(partial(is_drawn, window))

    def is_at_rest():
        return not window.runner.busy and window.findChild(ExportDialog).preview.pages

    measure(
        "the manuscript’s preview",
        lambda: ExportDialog(window, window.document, window.outcomes.outcome).open(),
        is_at_rest,
    )
    dialog = window.findChild(ExportDialog)
    for suffix in FORMATS:
        measure(f"  export it as {suffix}", partial(dialog.export_to, folder / f"thesis{suffix}"), is_at_rest)
    dialog.reject()


def wide(window, folder):
    for name, job, shape in (
        ("summaries of 300 variables", "summaries", {"measurements": 300}),
        ("linear, 300 terms", "linear", {"measurements": 300}),
        ("linear, a 200-level factor", "linear", {"levels": 200}),
    ):
        analyse(window, name, load(window, rows=5_000, **shape)[job])
        scroll(window)


def files(window, folder):
    from analysis.data.export import export_table
    from analysis.data.readers import read_file
    from analysis.data.readers.settings import Settings
    from gui.importing.preview import previewed
    from tests.benchmarks.workloads import patients

    def job(name, work):
        measure(
            name, lambda: window.runner.submit(name, work, lambda _: None, title=name), lambda: not window.runner.busy
        )

    for suffix, rows in ((".csv", 1_000_000), (".xlsx", 50_000), (".dta", 200_000)):
        path = folder / f"ward{suffix}"
        job(f"export {rows:,} rows as {suffix}", partial(export_table, patients(rows)[0], path))
        job("  import it", partial(previewed, partial(read_file, path), Settings()))


def cancel(window, folder):
    """The window is free at once; the thread stops at its next checkpoint."""
    jobs = load(window, rows=400_000)
    for name in ("cross_validation", "lasso", "mixed_logistic"):
        window.new_analysis(*jobs[name])
        later = time.perf_counter() + 0.5
        run_until(lambda later=later: time.perf_counter() > later)
        assert window.runner.busy
        began = time.perf_counter()
        window.job_status.cancel.click()
        freed = run_until(lambda: not window.runner.busy)[-1][0] - began
        stopped = run_until(lambda: threading.active_count() == 1)[-1][0] - began
        print(f"Cancel {name}: window free after {1000 * freed:.0f} ms, thread stopped after {1000 * stopped:.0f} ms")


def main(asked, folder):
    if "start" in asked or not asked:
        start()
    if "early" in asked or not asked:
        early(folder)
    chosen = [
        job for job in (first, repaint, stall, wide, manuscript, files, cancel) if job.__name__ in asked or not asked
    ]
    if chosen:
        window = warm_window()
        window.saver.timer.setInterval(10**8)
        for job in chosen:
            job(window, folder)
        window.close_without_asking()


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(sys.argv[1:], scratch)
