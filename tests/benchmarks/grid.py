"""The window's longest pause during each operation on a million rows: `python -m tests.benchmarks.grid`."""

import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from PySide6.QtWidgets import QApplication

from analysis.data import steps as s
from analysis.data.project import Project
from analysis.data.replace import replace_data
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_table
from gui import recovery, theme
from gui.background import change_data
from gui.window import MainWindow

ROWS = 1_000_000


def ward():
    rng = np.random.default_rng(1)
    ids = Column("id", Kind.TEXT, np.strings.add("P", rng.permutation(ROWS).astype(STRINGS)))
    unit = Column("unit", Kind.CATEGORICAL, rng.integers(3, size=ROWS, dtype=np.int32), tuple(map(Level, "ABC")))
    return Table((ids, unit, *make_table(**{f"x{at}": rng.normal(size=ROWS).round(3) for at in range(19)}).columns))


def main(folder):
    sys.setswitchinterval(0.0005)
    app = QApplication([])
    theme.apply(app, "light")
    recovery.recovery_folder = lambda: folder
    window, table = MainWindow(), ward()
    window.resize(1366, 768)
    window.show()
    document = window.document
    document.reset(Project(make_table(x=[1, 2])))
    tab = window.workspace.data_tab
    window.saver.timer.setInterval(10**8)

    def measure(name, act):
        """Pauses are also given in the GUI thread's CPU time, which other programs do not disturb."""
        start, pauses, turn = time.perf_counter(), [], act
        while turn is act or window.runner.busy or len(pauses) < 3:
            wall, cpu = time.perf_counter(), time.thread_time()
            turn()
            app.processEvents()
            time.sleep(0.001)
            pauses.append((time.perf_counter() - wall, time.thread_time() - cpu))
            turn = app.processEvents
        wall, cpu = np.max(pauses, axis=0) * 1000
        print(f"{name:24}{time.perf_counter() - start:6.2f} s; longest pause {wall:5.0f} ms ({cpu:.0f} ms of CPU)")

    def change(step):
        return lambda: change_data(tab, document, lambda: [step])

    def type_in(row, position, text):
        return lambda: tab.model.setData(tab.model.index(row, position), text)

    def search():
        tab.search.field.setText("p12345")
        tab.search.search(jump=True)

    path = folder / "ward.clinistat"
    for name, act in {
        "show": lambda: document.reset(Project(table)),
        "scroll": lambda: tab.view.verticalScrollBar().setValue(ROWS // 2),
        "sort numbers": lambda: tab.sort("x0"),
        "sort ids": lambda: tab.sort("id"),
        "search": search,
        "clear the search": tab.search.field.clear,
        "select all": tab.view.selectAll,
        "select 50,000 rows": lambda: tab.select_rows(np.arange(0, ROWS, 20)),
        "formula": change(s.Derive(name="y", rule=s.Formula(text="x0 / (x1 + 10)^2"))),
        "quartiles": change(s.Derive(name="q", rule=s.Cut(source="y"))),
        "edit a number": type_in(5, 6, "1"),
        "edit an id": type_in(5, 0, "new"),
        "filter": change(s.SetFilter(name="f", formula='x2 > 0 and unit <> "A"')),
        "edit a formula's source": type_in(6, 2, "1"),
        "edit a filter's source": type_in(7, 4, "1"),
        "undo": document.undo_stack.undo,
        "delete a row": change(s.DeleteRows(rows=(3,))),
        "Variables tab": lambda: window.workspace.tabs.setCurrentIndex(1),
        "undo to the start": lambda: document.undo_stack.setIndex(0),
        "redo to the end": lambda: document.undo_stack.setIndex(document.undo_stack.count()),
        "save": lambda: window.saver.save_to(path),
        "open": lambda: window.saver.open(path),
        "replace the data": lambda: window.runner.submit(
            "replace", lambda: replace_data(document.project, table, "id"), lambda _: None, title=""
        ),
    }.items():
        measure(name, act)
    window.close_without_asking()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
