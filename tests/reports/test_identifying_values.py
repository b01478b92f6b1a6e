"""Whatever role a variable that identifies a person is given, in whatever analysis, its values do not get out."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.options import from_json, variables_used
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import Column, Kind, make_column
from analysis.procedures import registry
from analysis.reports.figure_edits import Drawing, Edits
from analysis.reports.project_results import Companions, no_other_analyses
from analysis.reports.tables import table_html, table_tsv
from analysis.results.json_output import encode, result_json
from analysis.results.table import ResultTable
from analysis.results.withholding import withheld
from gui.plots.printing import Proof
from gui.plots.style import Type

NAME = "Zormarn"


def named(column):
    codes = column.as_categorical().codes
    persons = make_column(column.name, [f"{NAME}{code:04}" if code >= 0 else "" for code in codes])
    return replace(persons, identifying=True)


def outcome(procedure, table, options):
    try:
        return procedure.run(table, options)
    except Refusal as refusal:
        return refusal.message


@pytest.mark.parametrize("key", registry.REGISTRY)
def test_no_role_of_any_analysis_lets_a_name_out(key):
    procedure = registry.load(key)
    table, options = EXAMPLES[procedure.example].read(), procedure.example_options
    few = [name for name in variables_used(options) if name in table.names and len(np.unique(table[name].values)) <= 20]
    for name in {options.id, *few[:1], *few[-2:]} - {""}:
        result = withheld(outcome(procedure, table.with_columns([named(table[name])]), options))
        written = render(result) if not hasattr(result, "sections") else str(result_json(result, "en"))
        assert NAME not in written, name


def test_a_group_of_persons_shows_on_screen_and_is_numbered_in_copies_and_figures(monkeypatch):
    procedure, table = registry.load("compare_groups"), EXAMPLES["lbw"].read()
    options = from_json(procedure.options, {"outcome": "bwt", "group": "race", "id": "id"})
    result = procedure.run(table.with_columns([named(table["race"]), named(table["id"])]), options)
    assert NAME in str(result_json(result, "en"))
    written = []
    monkeypatch.setattr(Type, "write", lambda self, painter, box, lines, *rest, **named: written.extend(lines))
    for block in result.blocks():
        if isinstance(block, ResultTable):
            written += [table_html(block, "en"), table_tsv(block, "en")]
        elif isinstance(block, Drawing):
            Proof(Companions(block, {}, no_other_analyses()).printed(Edits(), {}), "en", titled=True).image(0.25)
    assert NAME not in " ".join(written) and "(3)" in " ".join(written)


def test_marking_the_patients_changes_no_estimate():
    procedure = registry.load("mixed")
    table, options = EXAMPLES[procedure.example].read(), procedure.example_options
    group = options.random[0].group
    marked = table.with_columns([replace(table[group], identifying=True)])
    plain, shielded = (encode(result_json(procedure.run(each, options), "en")) for each in (table, marked))
    assert plain == shielded


@pytest.mark.parametrize("key", ["summaries", "table_one"])
@pytest.mark.parametrize("kind", [Kind.CONTINUOUS, Kind.DATE])
def test_record_numbers_and_birth_dates_have_no_minimum(key, kind):
    procedure, table = registry.load(key), EXAMPLES["lbw"].read()
    secret = Column("secret", kind, np.where(np.arange(len(table)) < 9, np.nan, 7777.0), identifying=True)
    result = procedure.run(table.with_columns([secret]), from_json(procedure.options, {"describe": ["secret", "age"]}))
    written = str(result_json(result, "en"))
    assert "7777" not in written and "1991" not in written and "180" in written
    assert "identifying" in [notice.code for notice in result.notices]


def test_a_birth_date_as_a_term_is_refused_with_the_remedy():
    procedure, table = registry.load("linear"), EXAMPLES["lbw"].read()
    born = Column("born", Kind.DATE, table["age"].values, identifying=True)
    with pytest.raises(Refusal, match=r"not analysed: born.*Variables tab"):
        procedure.run(table.with_columns([born]), from_json(procedure.options, {"outcome": "bwt", "terms": ["born"]}))
