import subprocess
import sys
from pathlib import Path

import pytest

from analysis.core import files
from analysis.core.errors import Refusal
from analysis.core.files import replacing

KILLED = """
import os, pathlib, sys
from analysis.core.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("Dupont")
    os._exit(9)
"""


def write(path, text):
    with replacing(path) as draft:
        draft.write_text(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_next_save_removes_what_a_killed_one_left(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "ward.xlsx"], cwd=Path(__file__).parents[1])
    assert "Dupont" in [path.read_text() for path in tmp_path.iterdir()]
    (tmp_path / ".clinistat-0123456789ab.dta").write_text("without a lock")
    (tmp_path / ".clinistat-notes.txt").write_text("the user’s own", "utf-8")
    write(tmp_path / "thesis.clinistat", "new")
    assert names(tmp_path) == [".clinistat-notes.txt", "thesis.clinistat"]


def test_a_save_under_way_keeps_its_draft(tmp_path):
    with replacing(tmp_path / "slow.csv") as draft:
        draft.write_text("slow")
        write(tmp_path / "quick.csv", "quick")
    assert names(tmp_path) == ["quick.csv", "slow.csv"] and (tmp_path / "slow.csv").read_text() == "slow"


@pytest.mark.parametrize(("refusals", "kept"), [(4, "new"), (100, "old")])
def test_a_rename_that_an_antivirus_holds_up_is_tried_again(tmp_path, monkeypatch, refusals, kept):
    write(path := tmp_path / "thesis.clinistat", "old")
    rename, waits = Path.replace, []

    def held_up(draft, target):
        if len(waits) < refusals:
            raise PermissionError(13, "Access is denied")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", held_up)
    monkeypatch.setattr(files, "sleep", waits.append)
    if kept == "old":
        with pytest.raises(Refusal):
            write(path, "new")
    else:
        write(path, "new")
    assert path.read_text() == kept and names(tmp_path) == [path.name] and sum(waits) < 3
