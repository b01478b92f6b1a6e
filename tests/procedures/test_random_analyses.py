"""A short run of `tests/benchmarks/random_analyses.py`."""

from analysis.data.project import Analysis, Project
from analysis.data.readers import read_table
from analysis.data.steps import Describe, Description
from analysis.data.table import Kind
from tests.benchmarks.random_analyses import explore
from tests.random_ward import IDENTIFIERS, default_report, write_ward


def test_random_analyses_give_a_result_or_a_refusal(tmp_path):
    faults, answered = explore(30, 1, tmp_path)
    assert not faults, "\n\n".join(faults)
    assert answered.total() > 10


def test_the_search_for_names_finds_those_that_the_user_releases(tmp_path):
    table = read_table(write_ward(tmp_path / "ward.csv", 11))
    analyses = (Analysis(id="a", procedure="table_one", options={"describe": ["name", "age"], "per_patient": "rows"}),)
    released = (Describe(name="name", changes=Description(identifying=False, kind=Kind.CATEGORICAL)),)
    assert not IDENTIFIERS.search(default_report(Project(table, analyses=analyses), "en"))
    assert IDENTIFIERS.search(default_report(Project(table, steps=released, analyses=analyses), "en"))
