"""A deleted variable that identified a person is not in the saved file, and the project opens as it was."""

from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest

from analysis.data import steps as s
from analysis.data.cells import cells_of
from analysis.data.identifying import identifies, with_proposals
from analysis.data.project import Project, replay
from analysis.data.project_file import load, save
from analysis.data.replace import replace_data
from analysis.data.table import Kind, Level, Table, make_table
from tests.prepare.ward import contents, dates, ids, random_step, ward

NAMES = [f"Zormarn{letter}" for letter in "abcdef"]
GONE = s.DeleteColumns(names=("nom",))


def named():
    born = dates("ddn", *(f"195{year}-03-14" for year in range(6)))
    return with_proposals(Table((*make_table(nom=NAMES).columns, born, *ward().columns)))


def other(**columns):
    return s.Attached(with_proposals(make_table(**columns)))


def reopened(project, path):
    save(project, path)
    opened = load(path)
    with ZipFile(path) as archive:
        written = archive.read("project.json").decode()
    held = [getattr(step, field) for step in opened.steps for field in step.__struct_fields__]
    tables = [opened.source, *(each.table for each in held if isinstance(each, s.Attached))]
    return opened, written + str([cells_of(column) for table in tables for column in table.columns])


HISTORIES = {
    "plain": (GONE,),
    "edited": (
        s.EditCells(name="nom", rows=(0,), values=("Zormarnz",)),
        s.Describe(name="nom", changes=s.Description(labels=(Level("Zormarnb", "Zormarny"),))),
        s.Rename(name="nom", to="x"),
        s.DeleteRows(rows=(2,), reason="Duplicate"),
        s.DeleteColumns(names=("x",)),
        s.EditCells(name="age", rows=(2,), values=(44.0,)),
    ),
    "filtered": (
        s.SetFilter(name="not Zormarna", formula='nom != "Zormarna"'),
        s.RemoveFilter(name="not Zormarna"),
        GONE,
    ),
    "recoded": (
        s.Derive(name="short", rule=s.Recode(source="nom", names=(("Zormarna", "Zormarnx"),))),
        s.DeleteColumns(names=("short", "nom")),
    ),
    "typed": (
        s.AddColumn(name="Prénom", kind=Kind.TEXT),
        s.EditCells(name="Prénom", rows=(1,), values=("Zormarnq",)),
        s.DeleteColumns(names=("Prénom", "nom")),
    ),
    "key of a join": (s.Join(other=other(nom=NAMES[:3], crp=[1, 2, 3]), key="nom", other_key="nom"), GONE),
    "joined": (
        s.Join(other=other(id=["001", "002"], nom=NAMES[:2], crp=[1, 2]), key="id", other_key="id"),
        s.DeleteColumns(names=("nom", "nom_2")),
    ),
    "appended": (s.Append(other=other(Name=["Zormarnw"], age=[50]), pairs=(("Name", "nom"), ("age", "age"))), GONE),
    "id of a collapse": (s.Collapse(id="nom", summaries=(s.Summary(name="age", source="age", how="max"),)), GONE),
    "edited after it was computed from": (
        s.Derive(name="him", rule=s.Formula(text='nom = "Zormarnb"')),
        s.EditCells(name="nom", rows=(0,), values=("Zormarnb",)),
        s.DeleteRows(rows=(5,), reason="Withdrew"),
        s.Collapse(id="id", kept=("him", "age"), summaries=(s.Summary(name="x", source="nom", how="first"),)),
        s.Derive(name="months", rule=s.Formula(text="age * 12")),
        s.SetFilter(name="adults", formula="age > 40"),
        s.DeleteColumns(names=("x",)),
    ),
    "needed by a frozen variable": (
        s.Derive(name="him", rule=s.Formula(text='nom = "Zormarnb"')),
        s.DeleteRows(rows=(5,), reason="Withdrew"),
        s.Collapse(id="id", kept=("him", "age"), summaries=(s.Summary(name="x", source="nom", how="first"),)),
        s.Derive(name="months", rule=s.Formula(text="age * 12")),
        s.SetFilter(name="adults", formula="age > 40"),
        s.DeleteColumns(names=("x",)),
    ),
}


@pytest.mark.parametrize("history", HISTORIES)
def test_deleted_names_are_not_saved(tmp_path, history):
    project = Project(named(), steps=HISTORIES[history])
    before = replay(project)
    opened, written = reopened(project, tmp_path / "p.clinistat")
    after = replay(opened)
    assert not before.skipped and not after.skipped and "Zormarn" not in written
    # A variable that has outlived the names keeps its values, and loses the formula that quoted one.
    unquoted = before.analysed.with_columns(
        replace(each, formula="") for each in before.analysed.columns if "Zormarn" in each.formula
    )
    assert contents(after.analysed) == contents(unquoted) and after.analysed.filters == before.analysed.filters
    # Only where the steps cannot do without the names does their outcome take their place.
    assert (opened.source.names == named().names) == (history != "edited after it was computed from")


def test_an_ordinary_variable_is_kept_and_the_colours_of_names_are_not(tmp_path):
    project = Project(named(), steps=(s.DeleteColumns(names=("age", "nom")),), colours={"nom": {NAMES[0]: "#112233"}})
    opened, _ = reopened(project, tmp_path / "p.clinistat")
    assert not opened.colours
    assert cells_of(opened.source["age"]) == cells_of(ward()["age"])


def test_a_new_export_does_not_bring_the_names_back(tmp_path):
    taken = s.Describe(name="sex", changes=s.Description(identifying=True)), s.DeleteRows(rows=(1,))
    opened, _ = reopened(
        Project(named(), steps=(*taken, s.DeleteColumns(names=("nom", "sex")))), tmp_path / "p.clinistat"
    )
    replacement = replace_data(opened, named())
    assert not replacement.problems and len(replacement.sheet.table) == 5 and "nom" not in replacement.sheet.table
    again, written = reopened(replacement.project, tmp_path / "p.clinistat")
    assert "Zormarn" not in written and not again.source["sex"].present.any()


@pytest.mark.parametrize("seed", range(25))
def test_any_preparation_opens_with_the_same_values(tmp_path, seed):
    rng, source = np.random.default_rng(seed), ward().with_columns([replace(ids(*NAMES, name="nom"), identifying=True)])
    sheet, taken = replay(Project(source)), []
    for _ in range(20):
        taken.append(random_step(rng, sheet.table))
        sheet = sheet.replayed(taken[-1:])
    taken += [*(s.RemoveFilter(name=name) for name in "ab")]
    taken += [s.DeleteColumns(names=(each.name,)) for each in reversed(sheet.table.columns) if identifies(each)]
    project = Project(source, steps=tuple(taken))
    before, after = replay(project).table, replay(reopened(project, tmp_path / "p.clinistat")[0]).table
    assert {each.name: cells_of(each) for each in after.columns} == {
        each.name: cells_of(each) for each in before.columns
    }


def test_it_survives_a_reshape_and_a_change_of_type():
    stack = s.Stack(name="x", columns=("nom", "sex"))
    taken = (
        s.Describe(name="nom", changes=s.Description(kind=Kind.TEXT)),
        s.Reshape(stacks=(stack,), time="t", occasions=(1.0, 2.0)),
    )
    assert replay(Project(named(), steps=taken)).table["x"].identifying


def test_a_recoding_identifies_and_an_age_does_not():
    rules = {
        "short": s.Recode(source="nom", names=()),
        "copy": s.Formula(text="first(nom; sex)"),
        "eve": s.Formula(text="ddn - 1"),
        "years": s.Formula(text="age(ddn; seen)"),
        "known": s.Formula(text="present(nom)"),
        "Commentaire": s.Formula(text="sex"),
    }
    table = replay(Project(named(), steps=tuple(s.Derive(name=name, rule=rule) for name, rule in rules.items()))).table
    assert [name for name in rules if identifies(table[name])] == ["short", "copy", "eve"]
