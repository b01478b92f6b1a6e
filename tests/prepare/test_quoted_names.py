"""A name that the user has typed in a reason or an option goes no further than its column does."""

from zipfile import ZipFile

import numpy as np
import pytest
from msgspec import structs

from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.identifying import with_proposals
from analysis.data.log import preparation_log
from analysis.data.project import Analysis, Project, replay
from analysis.data.project_file import load, save
from analysis.data.table import make_table
from analysis.reports.reported import reported
from analysis.reports.shared_copy import copy_plan, shared_copy
from analysis.results.withholding import withheld

NAMES = ["KERBRAT Élise", "OUDINOT Paul", "LOW Anne", *(f"Zormarn{letter} Jean" for letter in "abcdefghijklmnopq")]
TABLE = with_proposals(make_table(nom=NAMES, ipp=8_800_100 + np.arange(20), n=np.arange(20), x=np.arange(20) % 7))
STEPS = (
    s.SetId(name="ipp"),
    s.EditCells(name="x", rows=(3,), values=(2.0,), reason="Vu dans le dossier 8800103"),
    s.DeleteRows(rows=(0,), reason="Mme Kerbrat (elise) a refusé"),
    s.DeleteRows(rows=(18,), reason="Low birth weight"),
    s.SetFilter(name="sans Oudinot", formula="n != 1", reason="M. Oudinot est parti"),
)
ANALYSES = (
    Analysis(
        id="a",
        procedure="linear",
        name="Sans Zormarnc",
        options={"outcome": "x", "terms": ["n"], "filter": 'nom != "Zormarnc Jean"'},
        figures={"residuals": {"labelled_ids": ["8800107"], "grey": True}},
    ),
    Analysis(id="b", procedure="compare_groups", options={"group": "nom", "reference": "Zormarnd Jean"}),
    Analysis(
        id="c",
        procedure="linear",
        options={
            "outcome": "x",
            "terms": ["nom"],
            "variables": {"nom": {"reference": "Zormarne Jean"}},
            "contrasts": [{"compare": {"nom": "Zormarnf Jean"}}],
        },
    ),
)
SECRETS = ("kerbrat", "elise", "oudinot", "zormarn", "88001")


def secrets_in(path):
    with ZipFile(path) as archive:
        written = archive.read("project.json").decode().lower()
    return [word for word in SECRETS if word in written]


def test_a_reason_shows_as_typed_and_is_printed_without_its_patient():
    project = Project(TABLE, steps=STEPS)
    counts = [each.reason for each in replay(project).analysed.filters]
    assert list(map(render, counts)) == [step.reason for step in STEPS[2:]]
    printed = ["Mme … (…) a refusé", "Low birth weight", "M. … est parti"]
    assert withheld(counts) == printed
    assert withheld([each.reason for each in preparation_log(project)]) == ["Vu dans le dossier …", *printed]


def test_the_de_identified_copy_quotes_nobody(tmp_path):
    project = Project(TABLE, steps=STEPS, analyses=ANALYSES)
    sheet = replay(project)
    save(shared_copy(project, sheet, copy_plan(project, sheet.table, "ipp")), tmp_path / "copy.clinistat")
    copy = load(tmp_path / "copy.clinistat")
    assert not secrets_in(tmp_path / "copy.clinistat") and copy.analyses[0].figures == {"residuals": {"grey": True}}
    assert reported(copy.analyses[0], replay(copy).analysed).result.flow.used == 16


@pytest.mark.parametrize("later", [(), (s.SetFilter(name="sans Oudinot", formula="n != 1", on=False),)])
def test_deleted_variables_leave_the_reasons_and_the_analyses(tmp_path, later):
    analyses = (structs.replace(ANALYSES[0], name=""), *ANALYSES[1:])
    project = Project(TABLE, steps=(*STEPS, s.DeleteColumns(names=("nom", "ipp")), *later), analyses=analyses)
    save(project, tmp_path / "p.clinistat")
    opened = load(tmp_path / "p.clinistat")
    assert not secrets_in(tmp_path / "p.clinistat")
    assert replay(opened).analysed.rows.tolist() == replay(project).analysed.rows.tolist()
    assert "“nom”" in render(reported(opened.analyses[0], replay(opened).analysed).result.message)


def test_a_variable_that_takes_the_name_keeps_its_options(tmp_path):
    taken = s.DeleteColumns(names=("nom",)), s.Rename(name="x", to="nom")
    analysis = Analysis(id="a", procedure="linear", options={"variables": {"nom": {"per": 10}}, "filter": "nom > 1"})
    save(Project(TABLE, steps=taken, analyses=(analysis,)), tmp_path / "p.clinistat")
    assert load(tmp_path / "p.clinistat").analyses == (analysis,)
