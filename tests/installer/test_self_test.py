"""The self-test's checks fail when a part is gone. `.ci/run` runs the whole of it, from an installed wheel."""

import os
import shutil
import subprocess
import sys

import pytest

from analysis import RESOURCES
from analysis.data.readers import SUFFIXES
from gui.reports.export import FORMATS
from gui.self_test import files
from gui.self_test.check import Failure

# One procedure, broken, in a copy that has also lost a page of the manual and a library.
DAMAGED = """
import sys
from pathlib import Path
from analysis.procedures import registry
from gui.manual import pages
from main import main

registry.ENTRIES = [registry.REGISTRY["crosstab"]]
object.__setattr__(registry.load("crosstab"), "compute", lambda table, options: 1 / 0)
pages.FOLDER = Path(sys.argv[1])
sys.modules["python_calamine"] = None
sys.exit(main(["self-test", "--lang", "fr"]))
"""


def test_damage_is_named_in_french_and_the_users_folders_stay_empty(tmp_path):
    manual, home, temporary = tmp_path / "manual", tmp_path / "home", tmp_path / "temporary"
    shutil.copytree(RESOURCES.parent / "docs" / "manual", manual)
    (manual / "fr" / "reports.md").unlink()
    home.mkdir()
    temporary.mkdir()
    folders = {"XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home), "TMPDIR": str(temporary)}
    done = subprocess.run(
        [sys.executable, "-c", DAMAGED, manual],
        cwd=RESOURCES.parent,
        env=os.environ | folders,
        capture_output=True,
        encoding="utf-8",
    )
    lines = done.stdout.splitlines()
    failed = [line for line in lines if line.startswith("✗")]
    assert done.returncode == 1
    assert failed[1:] == [
        "✗ Lecture de données en .xlsx",
        "✗ Lecture de données en .xls",
        "✗ Lecture de données en .ods",
        "✗ Export de données en .xlsx",
        "✗ Tous les modules se chargent",
        "✗ Le manuel est installé",
    ]
    assert "ZeroDivisionError" in done.stdout and "fr/reports.md" in done.stdout
    assert "✓ Un projet s’enregistre et se rouvre" in lines
    assert lines[-1].startswith("7 vérifications sur")
    assert [*home.iterdir(), *temporary.glob("clinistat*")] == []


def test_every_reader_and_report_format_is_tried():
    assert [reader for reader, suffixes in SUFFIXES.items() if not set(suffixes) & set(files.READ)] == []
    assert files.REPORTS.keys() == FORMATS.keys()


def test_a_file_read_wrongly_fails(tmp_path, monkeypatch):
    (tmp_path / "sample.csv").write_bytes((files.SAMPLES / "sample.csv").read_bytes().replace(b"61,5", b"61,6"))
    monkeypatch.setattr(files, "SAMPLES", tmp_path)
    with pytest.raises(Failure, match=r"61\.6"):
        next(files.checks(tmp_path)).perform()
