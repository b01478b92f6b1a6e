"""A short run of the random user. `tests/benchmarks/stress.py` makes long ones."""

import zipfile

import pytest

from analysis.data.steps import DeleteRows
from gui.project.outcomes import Outcomes
from tests.gui.stress import checks, files
from tests.gui.stress.run import Run


def test_random_actions_leave_no_fault_no_leak_and_no_stale_result(tmp_path):
    run = Run(seed=3, folder=tmp_path)
    run.play(200)
    assert not run.faults, "\n\n".join(run.faults)
    assert run.reach.analyses.done and run.reach.menus.done and run.reach.places.done and run.during_a_job > 0


def test_the_checks_see_a_stale_result(user, monkeypatch):
    user.open_example("lbw")
    user.analyse("linear", {"outcome": "bwt", "terms": ["age"]})
    assert checks.check_result(user.window, checks.check_data(user.window)) == "linear"
    monkeypatch.setattr(Outcomes, "_forget_outdated", lambda _: None)
    user.window.document.apply(DeleteRows(rows=(0,)))
    user.wait()
    with pytest.raises(AssertionError, match="instead of"):
        checks.check_result(user.window, checks.check_data(user.window))


def test_the_checks_see_a_name_inside_a_document(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "report.docx", "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", "<w:t>Zyxamelou Jo</w:t>" * 50)
    with pytest.raises(AssertionError, match="Zyxamelou"):
        files.check_names(path)
