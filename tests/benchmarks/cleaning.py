"""Long histories, a new export and a large check, in CPU seconds: `python -m tests.benchmarks.cleaning`."""

import tempfile
import time
from pathlib import Path

import numpy as np

from analysis.data import steps as s
from analysis.data.checks import check_data
from analysis.data.project import Project, replay
from analysis.data.project_file import load, save
from analysis.data.replace import replace_data
from analysis.data.sheet import Sheet
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_table

rng = np.random.default_rng(0)


def timed(title, work):
    start, wall = time.process_time(), time.perf_counter()
    outcome = work()
    print(f"{title}: {time.process_time() - start:.2f} s of CPU, {time.perf_counter() - wall:.2f} s in all")
    return outcome


def reopen(title, table, steps):
    with tempfile.TemporaryDirectory() as folder:
        save(Project(table, steps=tuple(steps)), path := Path(folder, "long.clinistat"))
        assert not timed(title, lambda: replay(load(path))).skipped


def numbers(rows, columns):
    return make_table(**{f"x{index}": rng.normal(100, 10, rows).round(1) for index in range(columns)})


def derived(chained):
    for index in range(2000):
        source = f"v{index - 1}" if chained and index else f"x{index % 10}"
        yield s.Derive(name=f"v{index}", rule=s.Formula(text=f"{source} * 1.001 + {index}"))
        yield s.Describe(name=f"v{index}", changes=s.Description(label=f"Variable {index}"))


def deletions(edited):
    for index in range(200):
        yield s.DeleteRows(rows=(int(rng.integers(49_000)),), reason=f"reason {index % 5}")
        if edited:
            yield s.EditCells(name=f"x{index}", rows=(index,), values=(1.0,))


def registry(rows, visits):
    """An id in text, 30 measurements, 15 answers and 4 dates, with a slip of each kind."""
    ids = Column("id", Kind.TEXT, np.strings.add("P", (np.arange(rows) // visits).astype(STRINGS)))
    levels = (Level("no"), Level("yes"), Level("nno"))
    answers = [
        Column(f"a{index}", Kind.CATEGORICAL, rng.integers(2, size=rows, dtype=np.int32), levels) for index in range(15)
    ]
    start = rng.integers(15_000, 19_000, rows).astype(float)
    dates = [
        Column(name, Kind.DATE, start + shift)
        for name, shift in zip(("birth", "inclusion", "discharge", "death"), (-20_000, 0, 9, 300), strict=True)
    ]
    table = Table((ids, *numbers(rows, 30).columns, *answers, *dates), id="id")
    table["x0"].values[5], answers[0].values[7], dates[2].values[9] = 9000, 2, 0
    return Table(table.take(np.append(np.arange(rows - 1), 3)).columns, id="id")


def follow(rows):
    """Into next month's export: shuffled, with patients added and removed, and one value in fifty changed."""
    everyone = registry(rows + rows // 20, visits=1)
    old = Table(everyone.take(np.arange(rows)).columns[:21], id="id")
    new = Table(everyone.take(rng.permutation(len(everyone))[:rows]).columns[:21])
    new["x3"].values[::50] += 1
    project = Project(old, steps=(s.DeleteRows(rows=(3,)),))
    timed(f"Following {rows:,} patients into a new export of 21 columns", lambda: replace_data(project, new, "id"))


if __name__ == "__main__":
    for rows in (400, 50_000):
        reopen(f"2,000 labelled formulas, {rows} rows", numbers(rows, 10), derived(chained=False))
    reopen("2,000 formulas in a chain, 400 rows", numbers(400, 10), derived(chained=True))
    wide = numbers(50_000, 500)
    reopen("200 deletions, 50,000 × 500", wide, deletions(edited=False))
    reopen("200 deletions between 200 edits", wide, deletions(edited=True))
    del wide
    follow(50_000)
    follow(500_000)
    for visits in (1, 5):
        sheet = Sheet(registry(1_000_000, visits))
        print(
            [
                each.check
                for each in timed(f"Check of 1,000,000 × 50, {visits} rows each", lambda sheet=sheet: check_data(sheet))
            ]
        )
