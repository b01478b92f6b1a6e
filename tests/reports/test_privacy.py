"""No patient id reaches a report unless it is asked for, whatever the analysis."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.options import changed
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis
from analysis.data.table import FilterCount, make_column, make_table
from analysis.procedures import registry
from analysis.reports.items import FigureItem
from analysis.reports.outline import outline
from analysis.reports.reported import Reported, reported
from analysis.results.result import Notice
from gui.plots.printing import Proof
from gui.plots.style import Type
from gui.reports import export_report
from tests.reports.reading import text_of

MARK = "PAT"


def with_marked_ids(key):
    """The procedure's example, with patients and their groups named so that a leak shows."""
    procedure = registry.load(key)
    table, options = EXAMPLES[procedure.example].read(), procedure.example_options
    groups = [options.id, getattr(options, "cluster", ""), options.strata if key == "conditional_logistic" else ""]
    groups += [effect.group for effect in getattr(options, "random", ())]
    codes = {name: table[name].as_categorical().codes for name in groups if name}
    codes[options.id or "patient"] = codes.get(options.id, np.arange(len(table)))
    marked = table.with_columns(make_column(name, [f"{MARK}{code}" for code in each]) for name, each in codes.items())
    return Reported(procedure.run(marked, changed(options, id=options.id or "patient")), procedure=key)


def all_words(analysis, monkeypatch, personal):
    """The report's text, and all that is written in its figures."""
    report, words = outline([analysis], "en", personal=personal), []
    monkeypatch.setattr(Type, "write", lambda self, painter, box, lines, *rest, **named: words.extend(lines))
    for item in report.items:
        words.append(item.description if isinstance(item, FigureItem) else repr(item))
        if isinstance(item, FigureItem) and item.caption.number > 1:
            Proof(item.figure, "en", titled=True).image(0.25)
    return " ".join(words)


@pytest.mark.parametrize("key", registry.REGISTRY)
def test_no_analysis_names_a_patient(key, monkeypatch):
    assert MARK not in all_words(with_marked_ids(key), monkeypatch, personal=False)


@pytest.mark.parametrize("key", ["logistic", "mixed"])
def test_ids_appear_when_they_are_asked_for(key, monkeypatch):
    assert all_words(with_marked_ids(key), monkeypatch, personal=True).count(MARK) > 30


@pytest.mark.parametrize("suffix", [".docx", ".pdf", ".html"])
def test_files_hold_ids_only_on_request(tmp_path, suffix):
    analysis, path = with_marked_ids("logistic"), tmp_path / f"report{suffix}"
    flat = Notice("flat", f"{MARK}7 is flat.", "It was left out.", personal=True)
    analysis = replace(analysis, result=replace(analysis.result, notices=(flat,)))
    export_report(path, [analysis], "en")
    assert MARK not in text_of(path) and "It was left out." in text_of(path)
    export_report(path, [analysis], "en", personal=True)
    assert f"{MARK}7 is flat." in text_of(path) and text_of(path).count(MARK) > 10


def report_of(table, procedure, options, personal):
    analysis = reported(Analysis(id="a", procedure=procedure, options=options), table)
    items = outline([analysis], "en", personal=personal).items
    return " ".join(item.description if isinstance(item, FigureItem) else repr(item) for item in items)


@pytest.mark.parametrize("ids", [[f"{MARK}1", f"{MARK}2", f"{MARK}3", f"{MARK}4"], [7701, 7702, 7703, 7704]])
def test_a_refusal_keeps_its_variables_and_loses_its_patient(ids):
    table = make_table(id=np.repeat(ids, 3), visit=[1, 1, 2] + [1, 2, 3] * 3, y=np.sqrt(np.arange(12)))
    options = {
        "outcome": "y",
        "terms": ["visit"],
        "model": "linear",
        "cluster": "id",
        "correlation": "ar1",
        "time": "visit",
    }
    assert f"“{ids[0]}” has two rows with the same “visit”" in report_of(table, "gee", options, personal=True)
    assert "“…” has two rows with the same “visit”" in report_of(table, "gee", options, personal=False)


def test_a_filter_on_ids_is_counted_but_not_spelt_out():
    table = replace(EXAMPLES["lbw"].read(), filters=(FilterCount("id ≠ 7701", 1), FilterCount("Valid weight", 2)))
    options = {"outcome": "low", "terms": ["smoke"], "id": "id"}
    words = report_of(table, "logistic", options, personal=False)
    assert "7701" not in words and "1 row left out: individual patients." in words and "Valid weight" in words
    assert "id ≠ 7701" in report_of(table, "logistic", options, personal=True)
