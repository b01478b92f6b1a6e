"""Whatever a new export does to ids, order and values, no change lands on another patient."""

from pathlib import Path

import numpy as np
import pytest

from analysis.data import steps as s
from analysis.data.counterparts import counterparts
from analysis.data.examples import EXAMPLES
from analysis.data.project import Project, replay
from analysis.data.project_file import load
from analysis.data.readers import read_table
from analysis.data.replace import replace_data
from analysis.data.table import Table, make_column, make_table

EXPORTS = Path(__file__).parent / "exports"


def test_february_renumbers_its_ids_and_both_changes_follow():
    project = load(EXPORTS / "january.clinistat")
    replacement = replace_data(project, read_table(EXPORTS / "february.csv"))
    rows = [(before.rows, now.rows) for before, now in zip(project.steps, replacement.project.steps, strict=True)]
    assert sorted(rows) == [((62,), (61,)), ((153,), (152,))] and not replacement.problems
    assert replacement.sheet.table["age"].values.tolist() == replay(project).table["age"].values.tolist()[1:]


def two_exports(rng, measurements, renumbered, visits=1):
    """The old and the new table, and each old row's true place in the new one."""
    size = int(rng.choice([12, 60, 200]))
    count = size + int(rng.integers(0, 1 + size // 4))
    columns = {f"yes{k}": rng.random(count) < rng.uniform(0.15, 0.5) for k in range(rng.integers(2, 6))}
    columns |= {f"x{k}": rng.normal(60, 12, count).round(k) for k in range(measurements)}
    columns |= {"days": rng.integers(30, 900, count), "stage": rng.integers(1, 4, count)}
    patient = np.repeat(np.arange(count), visits)
    columns = {name: values[patient].astype(float) for name, values in columns.items()}
    columns |= {"visit": np.tile(np.arange(visits), count)} if visits > 1 else {}
    old = make_table(id=patient[: size * visits] + 1, **{name: each[: size * visits] for name, each in columns.items()})
    rows = np.flatnonzero(~np.isin(patient, rng.choice(size, rng.integers(0, 4))))
    rows = rng.permutation(rows) if rng.random() < 0.4 else rows
    columns["days"] = columns["days"] + rng.choice([0, 30]) * rng.choice([1, rng.integers(1, 3)], len(patient))
    if rng.random() < 0.4:
        columns["stage"] = 4 - columns["stage"]
    if rng.random() < 0.4:
        columns["yes0"] = np.where(columns["yes0"], "oui", "non")
    if rng.random() < 0.4:
        columns["yes1"] = np.where(rng.random(len(patient)) < 0.1, 1, columns["yes1"])
    afresh = {each: number for number, each in enumerate(dict.fromkeys(patient[rows]), 1)}
    ids = [afresh[each] for each in patient[rows]] if renumbered else patient[rows] + 1
    truth = np.full(len(patient), -1)
    truth[rows] = np.arange(len(rows))
    return old, make_table(id=ids, **{name: each[rows] for name, each in columns.items()}), truth[: len(old)]


@pytest.mark.parametrize("renumbered", [False, True])
@pytest.mark.parametrize(("measurements", "visits"), [(0, 1), (1, 1), (3, 1), (3, 3)])
def test_no_row_is_taken_for_another(measurements, visits, renumbered):
    followed = possible = 0
    for seed in range(25):
        old, new, truth = two_exports(np.random.default_rng(seed), measurements, renumbered, visits)
        found = counterparts(old, new, "id")
        assert (found == truth)[found >= 0].all(), seed
        followed, possible = followed + (found >= 0).sum(), possible + (truth >= 0).sum()
    # Following nobody would misplace nothing either.
    assert followed / possible > (0.95 if measurements == 3 else 0 if renumbered else 0.75)


@pytest.mark.parametrize("seed", range(6))
def test_changes_follow_through_a_collapse_and_an_appended_file(seed):
    old, new, _ = two_exports(np.random.default_rng(seed), 3, renumbered=True, visits=3)
    taken = (
        s.Collapse(id="id", kept=("x2",), summaries=(s.Summary(name="x1", source="x1", how="max"),)),
        s.Append(other=s.Attached(make_table(id=[900, 901], x2=[1.5, 2.5])), pairs=(("id", "id"), ("x2", "x2"))),
        s.AddColumn(name="mark", kind=old["x2"].kind),
    )
    table = replay(Project(old, steps=taken)).table
    copied = s.EditCells(name="mark", rows=tuple(range(len(table))), values=tuple(table["x2"].values.tolist()))
    last = s.DeleteRows(rows=(len(table) - 2,), reason="Withdrew")
    replacement = replace_data(Project(old, steps=(*taken, copied, last)), new)
    marks, own = (replacement.sheet.table[name].values for name in ("mark", "x2"))
    followed = ~np.isnan(marks)
    assert (marks == own)[followed].all() and followed.mean() > 0.5 and own[-1] == 2.5 and 1.5 not in own
    assert replacement.project.steps[-1].reason == "Withdrew"


def test_a_matched_control_is_not_taken_for_her_case():
    women = EXAMPLES["infert"].read()
    for seed in range(20):
        rng = np.random.default_rng(seed)
        before = rng.permutation(len(women))[:220]
        now = rng.permutation(np.setdiff1d(np.arange(len(women)), before[:15]))
        old, new = with_new_ids(women, before), with_new_ids(women, now)
        found = counterparts(old, new, "id")
        assert (now[found] == before)[found >= 0].all(), seed


def test_two_twin_records_do_not_stop_the_others_from_being_followed():
    mothers = EXAMPLES["lbw"].read()
    followed = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        before = rng.permutation(len(mothers))[:170]
        now = rng.permutation(np.setdiff1d(np.arange(len(mothers)), before[:2]))
        found = counterparts(with_new_ids(mothers, before), with_new_ids(mothers, now), "id")
        assert (now[found] == before)[found >= 0].all(), seed
        followed.append((found >= 0).mean())
    assert np.mean(followed) > 0.75


def with_new_ids(table, rows):
    others = (each.take(rows) for each in table.columns if each.name != "id")
    return Table((make_column("id", np.arange(len(rows))), *others))


def test_a_new_visit_is_not_taken_for_one_that_has_left():
    for seed in range(40):
        rng, patient = np.random.default_rng(seed), np.repeat(np.arange(38), 2)
        own = {"age": rng.integers(10, 70, 38), "score": rng.integers(2, 31, 38), "cause": rng.integers(0, 4, 38)}
        visits = make_table(days=rng.integers(2, 500, 76), **{name: each[patient] for name, each in own.items()})
        before = rng.permutation(76)[:68]
        now = rng.permutation(np.setdiff1d(np.arange(76), before[:4]))
        found = counterparts(with_new_ids(visits, before), with_new_ids(visits, now), "id")
        assert (now[found] == before)[found >= 0].all(), seed
