import numpy as np
import pytest

from analysis.core.options import Options
from analysis.data import steps as s
from analysis.data.patients import patient_numbers
from analysis.data.sheet import Sheet
from analysis.data.table import Table, make_table
from analysis.design.sample import select_sample
from tests.prepare.ward import NA, ids


def visits():
    measured = make_table(month=[0, 6, 0, 6, 0, 0, 0, 6, 0], crp=[1, NA, NA, NA, 5, 5, 7, 8, 9])
    return Sheet(Table((ids(*"AABBCCDD", ""), *measured.columns)))


def test_the_flow_counts_patients_beside_rows():
    sheet = visits().after(
        s.DeleteRows(rows=(5,), reason="Duplicate"),
        s.DeleteRows(rows=(5, 6), reason="Withdrew"),
        s.Rename(name="id", to="record"),
        s.SetId(name="record"),
        s.SetFilter(name="low", formula="missing(crp) or crp < 9", reason="Infection"),
    )
    sample = select_sample(sheet.analysed, Options(), ["crp"])
    rows, patients = sample.flow, sample.flow.patients
    assert [(step.reason, step.removed) for step in rows.filters] == [
        ("Duplicate", 1),
        ("Withdrew", 2),
        ("Infection", 1),
    ]
    assert [step.removed for step in patients.filters] == [0, 1, 1]
    assert (rows.available, rows.used, rows.missing) == (5, 2, (("crp", 3),))
    assert (patients.available, patients.used, patients.missing) == (3, 2, (("crp", 1),))
    assert sample.members.label(1).arguments == {"part0": "C"} and not rows.repeats_patients
    assert sample.without(np.array([True, False]), "why").flow.patients.set_aside == (("why", 1),)


def test_an_analysis_keeps_its_own_id_and_none_is_assumed():
    assert select_sample(visits().analysed, Options(), ["crp"]).flow.patients is None
    table = visits().after(s.SetId(name="id")).analysed
    assert select_sample(table, Options(), ["month"]).flow.repeats_patients
    assert select_sample(table, Options(id="month"), ["month"]).flow.patients.used == 2


def test_the_id_goes_with_its_column():
    sheet = visits().after(s.SetId(name="id"), s.Rename(name="id", to="n"), s.AddRows(count=1))
    assert sheet.analysed.id == "n" and not sheet.after(s.DeleteColumns(names=("n",))).analysed.id


@pytest.mark.parametrize("copies", [1, 3000])
def test_rows_without_an_id_are_patients_of_their_own(copies):
    numbers = patient_numbers(ids(*["a", "", "A", "b", ""] * copies))
    assert numbers[0] == numbers[2] != numbers[3] and set(numbers) == set(range(2 + 2 * copies))
