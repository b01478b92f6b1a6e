"""A de-identified copy holds nothing that leads back to a patient, and gives the same results."""

from zipfile import ZipFile

import numpy as np
import pytest

from analysis.data import steps as s
from analysis.data.cells import cells_of
from analysis.data.identifying import with_proposals
from analysis.data.project import Analysis, Project, replay
from analysis.data.project_file import load, save
from analysis.data.table import Column, Kind, Table, make_table
from analysis.reports.reported import reported
from analysis.reports.shared_copy import copy_plan, shared_copy

PATIENT = np.repeat(np.arange(40), 2)


def visits():
    rng = np.random.default_rng(1)
    born, seen = rng.integers(-15_000, 5_000, 40)[PATIENT], rng.integers(19_000, 20_000, 80)
    table = make_table(
        ipp=8_800_100 + 7 * PATIENT,
        nom=[f"Zormarn{number}" for number in PATIENT],
        ward=["Secretward", *rng.choice(["A", "B"], 79)],
        crp=rng.normal(30, 8, 80),
        died=rng.integers(0, 2, 80),
    )
    dates = (
        Column(name, Kind.DATE, days.astype(float))
        for name, days in {"ddn": born, "seen": seen, "left": seen + rng.integers(1, 20, 80)}.items()
    )
    return with_proposals(Table((*table.columns, *dates)))


STEPS = (
    s.SetId(name="ipp"),
    s.Derive(name="age", rule=s.Formula(text="age(ddn; seen)")),
    s.Derive(name="stay", rule=s.Formula(text="days(seen; left)")),
    s.DeleteRows(rows=(0,), reason="Zormarn0 withdrew"),
    s.SetFilter(name="not Zormarn5", formula='nom != "Zormarn5"'),
    s.SetFilter(name="recent", formula='seen > "2022-06-01"'),
    s.SetFilter(name="inflamed", formula="crp > 15"),
)
ANALYSES = (
    Analysis(id="a", procedure="linear", options={"outcome": "stay", "terms": ["age", "crp"]}, note="Zormarn3 is odd"),
    Analysis(id="b", procedure="mixed", options={"outcome": "crp", "terms": ["age"], "random": [{"group": "nom"}]}),
    Analysis(
        id="c",
        procedure="logistic",
        options={"outcome": "died", "terms": ["crp"], "refit": "ids", "refit_ids": ["8800121"]},
    ),
)


@pytest.fixture
def saved(tmp_path):
    project = Project(visits(), "Zormarn.csv", steps=STEPS, analyses=ANALYSES, notes="Call Zormarn7")
    sheet = replay(project)
    save(shared_copy(project, sheet, copy_plan(project, sheet.table, "ipp")), tmp_path / "copy.clinistat")
    return sheet, tmp_path / "copy.clinistat"


def test_nothing_in_the_file_names_a_patient(saved):
    with ZipFile(saved[1]) as archive:
        written = archive.read("project.json").decode()
    source = load(saved[1]).source
    written += str([cells_of(column) for column in source.columns if column.kind is Kind.TEXT])
    assert not any(word in written for word in ("Zormarn", "88001", "Secretward", "2022-06-01"))
    assert len(source) == 79 and "ddn" not in source


def test_a_patients_dates_move_together(saved):
    before, after = saved[0].table, replay(load(saved[1])).table
    shifts = after["seen"].values - before["seen"].values
    assert (shifts != 0).all() and (shifts % 7 == 0).all() and np.abs(shifts).max() <= 364 and len(set(shifts)) > 10
    np.testing.assert_array_equal(after["left"].values - before["left"].values, shifts)
    assert len(set(zip(before["ipp"].values, after["ipp"].values.tolist(), shifts, strict=True))) == 40
    assert len(set(after["ipp"].values.tolist())) == 40 and after.id == "ipp"


def test_the_results_are_the_same(saved):
    copy = load(saved[1])
    assert copy.analyses[2].options["refit_ids"] == [copy.source["ipp"].values[5]]
    for original, copied in zip(ANALYSES, copy.analyses, strict=True):
        before, after = reported(original, saved[0].analysed).result, reported(copied, replay(copy).analysed).result
        assert before.flow.used == after.flow.used < 79
        estimates = [[row["estimate"] for row in each["coefficients"].rows] for each in (before, after)]
        assert estimates[0] == pytest.approx(estimates[1], rel=1e-5)


def test_a_study_number_beside_the_id_is_replaced_too():
    table = visits().with_columns(make_table(num_inclusion=PATIENT + 1).columns)
    assert copy_plan(Project(table), table, "ipp").renumbered == ("ipp", "num_inclusion")
