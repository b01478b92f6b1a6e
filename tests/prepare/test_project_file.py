import errno
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data import project_file, stored_table
from analysis.data import steps as s
from analysis.data.project import Analysis, Project, replay
from analysis.data.project_file import FORMAT, load, save
from analysis.procedures import registry
from tests.prepare.ward import contents, every_step, random_step, shown, ward

FORMATS = Path(__file__).parent / "formats"
ANALYSIS = Analysis(id="a1", procedure="missing_data", name="Écarts", options={"names": ["crp"]}, note="=1+1")


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "ward.clinistat"
    save(Project(ward(), "ward.xlsx", {"sheet": "2025"}, every_step(), (ANALYSIS,), "Notes"), path)
    return path


def rewritten(path, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    copy = path.with_name("copy.clinistat")
    with ZipFile(copy, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return copy


def test_a_project_of_format_1_opens_whole():
    project = load(FORMATS / "format-1.clinistat")
    assert len({type(step) for step in project.steps}) == 14
    assert len({type(step.rule) for step in project.steps if isinstance(step, s.Derive)}) == 4
    assert (project.origin, project.settings, project.notes) == ("ward.xlsx", {"sheet": "2025"}, "Notes")
    table = replay(project).analysed
    assert {column.name: shown(column)[2] for column in table.columns} == {
        "id": "002",
        "Âge (ans)": "71",
        "sex": "M",
        "height": "180",
        "seen": "2025-01-15",
        "note": "",
        "risk": "0.2",
        "bmi": "25",
        "old": "≥ 64,5",
        "half": "> 170",
        "centred": "1.05",
        "man": "1",
        "crp": "12.5",
        "month": "0",
        "weight": "81",
    }
    assert (shown(table["sex"])[0], table["sex"].label, table["sex"].reference) == ("Femme", "Sexe", "M")
    assert project.analyses == (ANALYSIS,)
    procedure = registry.load(ANALYSIS.procedure)
    result = procedure.run(table, from_json(procedure.options, ANALYSIS.options))
    assert (result.flow.used, result["counts"].rows[0]["n"]) == (8, 4)


def test_a_project_of_format_2_opens_whole():
    project = load(FORMATS / "format-2.clinistat")
    assert {type(step) for step in project.steps} == set(get_args(s.Step))
    sheet = replay(project)
    table = sheet.analysed
    assert not sheet.skipped and table.id == "id" and [rule.name for rule in sheet.rules] == ["light"]
    assert [shown(column)[1] for column in table.columns] == ["002", "71", "Homme", "180", "a", "78", "81"]
    assert [(render(step.reason, "fr"), step.patients) for step in table.filters if step.reason] == [
        ("Perdu de vue", 1)
    ]
    assert shown(sheet.former["last"])[1] == "79" and project.analyses[0].options["filter"] == "height > 170"


@pytest.mark.parametrize("seed", range(15))
def test_save_then_open_is_the_identity(seed, tmp_path):
    rng, sheet, taken = np.random.default_rng(seed), replay(Project(ward())), []
    for _ in range(40):
        taken.append(random_step(rng, sheet.table))
        sheet = sheet.replayed(taken[-1:])
    # The prepared table is also tried as a source, since it holds every kind of column.
    source = replace(
        sheet.table, columns=tuple(replace(column, blocked=None, formula="") for column in sheet.table.columns)
    )
    for project in (Project(ward(), steps=tuple(taken), analyses=(ANALYSIS,), notes="é\n\0"), Project(source)):
        save(project, tmp_path / "p.clinistat")
        opened = load(tmp_path / "p.clinistat")
        assert (opened.analyses, opened.notes) == (project.analyses, project.notes)
        assert contents(opened.source) == contents(project.source)
        assert contents(replay(opened).table) == contents(replay(project).table)
        assert contents(replay(opened).analysed) == contents(replay(project).analysed)


def test_a_newer_format_says_so(saved):
    newer = rewritten(saved, lambda members: members.update({"project.json": json.dumps({"format": FORMAT + 1})}))
    with pytest.raises(Refusal, match="newer version"):
        load(newer)


def opens_or_says_why(path):
    try:
        sheet = replay(load(path))
    except Refusal as refusal:
        assert "copy.clinistat" in str(refusal)
        return False
    assert {len(shown(column)) for column in sheet.analysed.columns} <= {len(sheet.analysed)}
    return True


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_mutated_manifests_give_messages(saved):
    rng = np.random.default_rng(1)
    odd = [None, -1, 0, 1, 2**40, 1e308, "", "age", "sex", "date", "text", "(", [], [0], [[]], {}, True]

    def mutate(members):
        manifest = json.loads(members["project.json"])
        found = list(places(manifest))
        holder, key = found[rng.integers(len(found))]
        if rng.random() < 0.2:
            del holder[key]
        else:
            holder[key] = odd[rng.integers(len(odd))]
        members["project.json"] = json.dumps(manifest)

    assert 20 < sum(opens_or_says_why(rewritten(saved, mutate)) for _ in range(400)) < 380


def test_mutated_and_truncated_bytes_give_messages(saved):
    rng, copy = np.random.default_rng(2), saved.with_name("copy.clinistat")

    def flipped(content):
        content = bytearray(content)
        content[rng.integers(len(content))] = rng.integers(256)
        return bytes(content)

    opened = 0
    for _ in range(100):
        for content in (flipped(saved.read_bytes()), saved.read_bytes()[: rng.integers(saved.stat().st_size)]):
            copy.write_bytes(content)
            opened += opens_or_says_why(copy)
        name = "tables/0.parquet"
        opens_or_says_why(rewritten(saved, lambda members, name=name: members.update({name: flipped(members[name])})))
    assert opened < 50


def test_oversized_contents_are_refused(saved, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="too large"):
        patch.setattr(stored_table, "MOST_CELLS", 10)
        load(saved)
    with ZipFile(saved, "w", ZIP_DEFLATED) as archive:
        archive.writestr("project.json", b" " * 2**20)
    monkeypatch.setattr(project_file, "MOST_MANIFEST_BYTES", 2**19)
    with pytest.raises(Refusal, match="too large"):
        load(saved)


def test_a_full_disk_leaves_the_old_file_whole(saved, monkeypatch):
    def fill_the_disk(table, file):
        file.write(b"PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(project_file, "write_cells", fill_the_disk)
    with pytest.raises(Refusal, match="No space left"):
        save(Project(ward()), saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_dying_during_a_save_leaves_the_old_file_whole(saved):
    script = (
        "import os, pathlib, sys; from analysis.data import project_file as f; path = pathlib.Path(sys.argv[1])\n"
        "f.write_cells = lambda table, file: (file.write(bytes(10**6)), os._exit(9))\n"
        "f.save(f.load(path), path)"
    )
    before = saved.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, saved], cwd=Path(__file__).parents[2]).returncode == 9
    assert saved.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_saving_keeps_a_private_file_private(saved):
    saved.chmod(0o600)
    save(load(saved), saved)
    assert saved.stat().st_mode & 0o777 == 0o600
