import numpy as np

from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.sheet import Sheet
from analysis.data.table import Column, Kind, Level, Table, make_table
from analysis.procedures.registry import load


def labelled(*levels):
    return s.Describe(name="Ascite", changes=s.Description(labels=levels))


def test_categories_with_the_same_label_are_one():
    sheet = Sheet(make_table(Ascite=["Non"] * 5 + ["Nno", "N.", "Oui", "Oui"])).after(
        labelled(Level("Nno", "Non"), Level("N.", "non")), s.Derive(name="no", rule=s.Formula(text='Ascite = "Non"'))
    )
    assert sheet.table["no"].numbers.sum() == 7
    procedure = load("table_one")
    rows = procedure.run(sheet.table, from_json(procedure.options, {"describe": ["Ascite"]}))["table_one"].rows
    assert sum("non" in render(cell).lower() for row in rows for cell in row.values() if isinstance(cell, str)) <= 1
    assert np.bincount(sheet.table["Ascite"].without_unused_levels().codes).tolist() == [7, 2]
    assert sheet.after(labelled(Level("Nno", "Unknown"))).table["no"].numbers.sum() == 6


def test_codes_that_share_a_label_keep_their_numbers_and_a_missing_code_stays_missing():
    levels = Level(1.0, "Mild"), Level(2.0, "Mild"), Level(3.0, "Bad"), Level(9.0, "Mild")
    pain = Table((Column("pain", Kind.CATEGORICAL, np.arange(4, dtype=np.int32), levels, missing=(9.0,)),))["pain"]
    assert pain.codes.tolist() == [0, 0, 2, -1] and pain.level_index(2) == 0
    np.testing.assert_array_equal(pain.numbers, [1, 2, 3, np.nan])
