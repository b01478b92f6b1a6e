import json
from zipfile import ZipFile

import numpy as np
import pytest

from analysis.data import project_file
from analysis.data.project import Project, replay
from analysis.data.sheet import Sheet
from analysis.data.steps import Cut, Derive, RemoveFilter, Rename, Rescale, SetFilter
from analysis.data.table import make_table

AGES = make_table(age=np.arange(100.0), x=np.arange(100.0) ** 2)
ADULTS = SetFilter(name="adults", formula="age >= 20")
QUARTERS = Derive(name="quarter", rule=Cut(source="x"))


def sizes(sheet):
    return np.bincount(sheet.analysed["quarter"].codes, minlength=4).tolist()


def test_quantiles_and_centres_are_those_of_the_rows_kept():
    sheet = Sheet(AGES).after(ADULTS, QUARTERS, Derive(name="z", rule=Rescale(source="x", center="mean", per="sd")))
    z = sheet.analysed["z"].numbers
    assert (z.mean(), z.std(ddof=1)) == pytest.approx((0, 1))
    assert sizes(sheet) == sizes(sheet.after(Rename(name="age", to="years"))) == [20] * 4
    assert sizes(sheet.after(RemoveFilter(name="adults"))) == [40, 20, 20, 20]


def test_a_later_filter_or_one_on_the_groups_themselves_moves_nothing():
    assert sizes(Sheet(AGES).after(QUARTERS, ADULTS)) == [5, 25, 25, 25]
    top = SetFilter(name="top", formula="quarter = 4")
    assert sizes(Sheet(AGES).after(ADULTS, QUARTERS, top, QUARTERS)) == [0, 0, 0, 20]


def test_a_project_of_format_1_keeps_its_groups(tmp_path):
    new, old = tmp_path / "new.clinistat", tmp_path / "old.clinistat"
    project_file.save(Project(AGES, steps=(ADULTS, QUARTERS)), new)
    with ZipFile(new) as source, ZipFile(old, "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            copy.writestr(name, json.dumps(json.loads(content) | {"format": 1}) if name.endswith("json") else content)
    assert sizes(replay(project_file.load(new))) == [20] * 4
    project_file.save(project_file.load(old), new)
    assert sizes(replay(project_file.load(new))) == [5, 25, 25, 25]
