"""What every registered procedure must do, whatever it computes."""

import json
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import ndtri

from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json, map_variables, to_json, variables_used
from analysis.core.progress import Cancelled, listening
from analysis.core.text import LANGUAGES, render
from analysis.data.examples import EXAMPLES
from analysis.data.table import Kind, make_column
from analysis.procedures.registry import CURVES, REGISTRY, load
from analysis.reports.text import result_text
from analysis.results.json_output import encode, result_json
from analysis.results.result import Sentences

pytestmark = pytest.mark.parametrize("key", REGISTRY)
# These summarise whatever they are given, a constant or an empty column included.
MOST_STOPS = 6
# These only count and average, so their checkpoints lie outside the estimators.
WITHOUT_LONG_ESTIMATORS = {"summaries", "diagnostic", "drawing", "missing_data"}
WITHOUT_DATA = {"study_size"}
DESCRIPTIVE = {"summaries", "table_one", "missing_data"}
WITHOUT_DATA = {"study_size"}


@cache
def example(key):
    procedure = load(key)
    table = EXAMPLES[procedure.example].read()
    return procedure, table, procedure.run(table, procedure.example_options)


def numbers(result):
    """Each table's figures, sorted, since rows that tie may be listed in either order."""
    tables = json.loads(encode(result_json(result, "en")))["tables"]
    personal = {block.key for block in result.blocks() if getattr(block, "personal", False)}
    return {
        name: sorted(cell for row in rows for cell in row.values() if type(cell) in (int, float))
        for name, rows in tables.items()
        if name not in personal
    }


def roles(key):
    options = load(key).example_options
    return [name for name in variables_used(options) if name != options.id]


def refusal_or_result(key, table):
    procedure = load(key)
    try:
        result = procedure.run(table, procedure.example_options)
    except Refusal as refusal:
        assert all(render(refusal.message, language).strip() for language in LANGUAGES)
        return refusal
    assert "nan" not in result_text(result, "en").split()
    return result


def test_the_example_runs_and_explains_itself(key):
    _, _, result = example(key)
    keys = [block.key for block in result.blocks()]
    assert keys and len(set(keys)) == len(keys)
    assert [block.key for block in result.blocks() if not isinstance(block, Sentences) and block.help is None] == []
    assert result.methods
    assert any(numbers(result).values())
    assert not {notice.code for notice in result.notices} & {"separation", "collinear", "singular", "not_converged"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_title_repeats_the_one_above_it(key, language):
    for section in example(key)[2].sections:
        titled = (block for block in section.blocks if not isinstance(block, Sentences))
        assert render(section.title, language) not in [render(block.title, language) for block in titled]


def test_options_survive_json(key):
    procedure = load(key)
    for options in (procedure.example_options, procedure.options()):
        assert from_json(procedure.options, json.loads(json.dumps(to_json(options)))) == options


def test_the_result_reads_differently_in_each_language(key):
    _, _, result = example(key)
    english, french = (result_text(result, language) for language in LANGUAGES)
    assert english != french
    assert "{" not in english + french


def test_shuffling_rows_changes_nothing(key):
    procedure, table, result = example(key)
    shuffled = replace(table.take(np.random.default_rng(1).permutation(len(table))), grid_rows=None)
    expected, found = numbers(result), numbers(procedure.run(shuffled, procedure.example_options))
    assert found.keys() == expected.keys()
    for name in expected:
        assert found[name] == pytest.approx(expected[name], rel=1e-5, abs=1e-8), name


def test_renaming_variables_changes_nothing(key):
    procedure, table, result = example(key)
    new_names = {name: f"<b>{name} {{0}}" for name in variables_used(procedure.example_options)}
    renamed = replace(
        table, columns=tuple(replace(one, name=new_names.get(one.name, one.name)) for one in table.columns)
    )
    options = map_variables(procedure.example_options, lambda name: new_names.get(name, name))
    assert list(numbers(procedure.run(renamed, options)).values()) == list(numbers(result).values())


def test_copies_of_a_patients_rows_add_no_evidence(key):
    """Four copies would double each z, were they taken for four patients."""
    procedure, table, _ = example(key)
    # A part of the slower examples will do.
    table = table.take(np.arange(0, len(table), 4 if REGISTRY[key].menu is CURVES else 1 + len(table) // 300))
    table = table.with_columns([make_column("patient", np.arange(len(table)))])
    options = changed(procedure.example_options, id=procedure.example_options.id or "patient")
    copies = replace(table.take(np.arange(len(table)).repeat(4)), grid_rows=None)
    try:
        copied = procedure.run(copies, options)
    except Refusal:
        return
    once = procedure.run(table, options)
    if copied.flow.used == once.flow.used:
        assert numbers(copied) == numbers(once)
    elif not any(notice.code == "repeated_ids" for notice in copied.notices):
        assert evidence(copied) <= 1.4 * evidence(once)


def evidence(result):
    """The largest z behind the main table's p-values."""
    rows = result.main_table.rows if result.main_table else ()
    found = [-ndtri(max(row["p"], 1e-300) / 2) for row in rows if isinstance(row.get("p"), float) and row["p"] >= 0]
    return max(found, default=0)


def test_no_rows_give_a_plain_message(key):
    _, table, _ = example(key)
    assert isinstance(refusal_or_result(key, table.take(np.arange(0))), Refusal) != (key in WITHOUT_DATA)


def test_one_row_gives_a_plain_message(key):
    _, table, _ = example(key)
    assert isinstance(refusal_or_result(key, table.take(np.arange(1))), Refusal) or key in DESCRIPTIVE | WITHOUT_DATA


@pytest.mark.parametrize("fault", ["constant", "all missing"])
def test_a_useless_column_gives_a_plain_message(key, fault):
    _, table, _ = example(key)
    for name in roles(key):
        column = table[name]
        empty = {Kind.CATEGORICAL: -1, Kind.TEXT: ""}.get(column.kind, np.nan)
        values = np.full_like(column.values, column.values[0] if fault == "constant" else empty)
        outcome = refusal_or_result(key, table.with_columns([replace(column, values=values)]))
        assert isinstance(outcome, Refusal) or outcome.notices or key in DESCRIPTIVE, name


def test_unfilled_roles_give_a_plain_message(key):
    procedure, table, _ = example(key)
    try:
        result = procedure.run(table, procedure.options())
    except Refusal as refusal:
        assert render(refusal.message)
    else:
        assert list(result.blocks()), "a procedure that needs no role must still show something"


def test_every_button_leads_to_a_result(key):
    procedure, table, result = example(key)
    holders = (result, *result.notices, *(block for block in result.blocks() if isinstance(block, Sentences)))
    for action in (action for holder in holders for action in holder.actions):
        target = load(action.analysis) if action.analysis else procedure
        assert list(target.run(table, from_json(target.options, to_json(action.options))).blocks()), render(
            action.label
        )


def test_it_can_be_cancelled_inside_each_estimator(key):
    procedure, table, _ = example(key)
    stopped = []

    def cancel_in_a_new_estimator(fraction):
        callers = [frame.f_globals["__name__"] for frame, _ in traceback.walk_stack(None)]
        # The outermost, since the inner ones are mostly shared algebra.
        estimator = next((name for name in reversed(callers) if name.startswith("analysis.estimators.")), None)
        if estimator not in stopped:
            stopped.append(estimator)
            raise Cancelled

    with listening(cancel_in_a_new_estimator):
        while len(stopped) < MOST_STOPS:
            before = len(stopped)
            with suppress(Cancelled):
                procedure.run(replace(table), procedure.example_options)
                assert len(stopped) == before, "a cancellation was swallowed"
                break
    assert stopped
    assert any(stopped) or key in WITHOUT_LONG_ESTIMATORS
