"""The window's longest pause during each operation on a million rows.

python -m tests.benchmarks.grid, with a display or under xvfb-run
"""

import numpy as np

from analysis.data import steps as s
from analysis.data.project import Project
from analysis.data.replace import replace_data
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_table
from gui.project.background import change_data, move_in_history
from tests.benchmarks.pauses import measure, scratch_folder, warm_window

ROWS = 1_000_000


def ward():
    rng = np.random.default_rng(1)
    ids = Column("id", Kind.TEXT, np.strings.add("P", rng.permutation(ROWS).astype(STRINGS)))
    unit = Column("unit", Kind.CATEGORICAL, rng.integers(3, size=ROWS, dtype=np.int32), tuple(map(Level, "ABC")))
    return Table((ids, unit, *make_table(**{f"x{at}": rng.normal(size=ROWS).round(3) for at in range(19)}).columns))


def main(folder):
    window, table = warm_window(), ward()
    document = window.document
    document.reset(Project(make_table(x=[1, 2])))
    tab = window.workspace.data_tab
    window.saver.timer.setInterval(10**8)

    def change(step):
        return lambda: change_data(tab, document, lambda: [step])

    def type_in(row, position, text):
        return lambda: tab.model.setData(tab.model.index(row, position), text)

    def undo():
        move_in_history(window, document, -1)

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
        "undo": undo,
        "delete a row": change(s.DeleteRows(rows=(3,))),
        "Variables tab": lambda: window.workspace.tabs.setCurrentIndex(1),
        **{f"undo, {count} back": undo for count in range(1, 8)},
        "redo": lambda: move_in_history(window, document, 1),
        "autosave": window.saver.autosave,
        "save": lambda: window.saver.save_to(path),
        "open": lambda: window.saver.open(path),
        "replace the data": lambda: window.runner.submit(
            "replace", lambda: replace_data(document.project, table, "id"), lambda _: None, title=""
        ),
    }.items():
        measure(name, act, lambda: not window.runner.busy)
    window.close_without_asking()


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
