from io import BytesIO

import numpy as np
import openpyxl
import pytest

from analysis.core.journals import notation
from analysis.core.number_format import format_number
from analysis.core.text import compose, msg, render
from analysis.reports.spreadsheet import numbers_tsv, workbook
from analysis.reports.table_edits import presented
from analysis.reports.written import write_table
from analysis.results.decimals import difference_style, recorded_decimals
from analysis.results.fields import P, interval
from analysis.results.table import INDENT, RECORDED, STRONG, STYLE, Absent, Field, ResultTable

NAME = Field("term", "Variable", "text")
FIELDS = NAME, Field("estimate", "Effect"), interval(), P


def effect(term, estimate, low, high, p=0.02, **rest):
    return {"term": term, "estimate": estimate, "low": low, "high": high, "p": p, **rest}


def written(table, language="en"):
    return [[cell.replace("\u00a0", " ") for cell in row.cells] for row in write_table(table, language).rows]


def figures(*rows, style="number", fields=FIELDS):
    return [row[1:3] for row in written(ResultTable("t", "", fields, [{**row, STYLE: style} for row in rows]))]


def test_an_estimate_and_its_limits_share_their_decimals():
    assert figures(effect("a", -241.02, -438.59, -43.46)) == [["−241", "−439 to −43"]]


def test_a_column_takes_the_decimals_of_its_finest_row_unless_that_is_of_another_order():
    rows = effect("a", 12.34, 3.21, 21.47), effect("b", 1.234, 0.95, 1.518), effect("c", 0.00123, 0.0005, 0.00196)
    assert figures(*rows) == [["12.34", "3.21 to 21.47"], ["1.23", "0.95 to 1.52"], ["0.00123", "0.00050 to 0.00196"]]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ((0.97, 0.91, 1.05), [["2.52", "1.15 to 5.52"], ["0.97", "0.91 to 1.05"]]),
        ((1.043, 1.021, 1.066), [["2.52", "1.15 to 5.52"], ["1.04", "1.02 to 1.07"]]),
        ((0.985, 0.972, 0.998), [["2.52", "1.15 to 5.52"], ["0.985", "0.972 to 0.998"]]),
        ((2.368, 1.0014, 5.6), [["2.52", "1.15 to 5.52"], ["2.368", "1.001 to 5.600"]]),
    ],
)
def test_ratios_have_two_decimals_unless_those_would_hide_their_own_interval(other, expected):
    assert figures(effect("a", 2.5177, 1.1477, 5.5232), effect("b", *other), style="ratio") == expected


def test_summaries_follow_the_precision_of_the_variable():
    assert [recorded_decimals(np.arange(1, 200) / scale) for scale in (1, 10, 4)] == [0, 1, 2]
    fields = NAME, Field("mean", "", "precise"), Field("sd", "", "precise"), Field("median", "", "short")
    rows = [
        {"term": "Age", "mean": 23.238, "sd": 5.299, "median": 23.0, RECORDED: 0},
        {"term": "Weight", "mean": 2944.29, "sd": 729.02, "median": 2977.0, RECORDED: 0},
        {"term": "pH", "mean": 7.3812, "sd": 0.0712, "median": 7.4, RECORDED: 2},
    ]
    assert [row[1:] for row in written(ResultTable("t", "", fields, rows))] == [
        ["23.2", "5.3", "23"],
        ["2,944", "729", "2,977"],
        ["7.381", "0.071", "7.40"],
    ]


@pytest.mark.parametrize(
    ("journal", "language", "cells", "sentence"),
    [
        ("standard", "en", ["1.08 to 3.78", "0.028"], "95% CI 1.08 to 3.78; p = 0.028"),
        ("jama", "en", ["1.08-3.78", ".03"], "95% CI 1.08-3.78; P = .03"),
        ("nejm", "en", ["1.08 to 3.78", "0.03"], "95% CI 1.08 to 3.78; P=0.03"),
        ("lancet", "en", ["1·08–3·78", "0·028"], "95% CI 1·08–3·78; p=0·028"),
        ("apa", "en", ["[1.08, 3.78]", ".028"], "95% CI [1.08, 3.78]; p = .028"),
        ("apa", "fr", ["[1,08 ; 3,78]", "0,028"], "95% CI [1,08 ; 3,78]; p = 0,028"),
    ],
)
def test_a_journal_sets_p_values_and_intervals_in_tables_and_sentences(journal, language, cells, sentence):
    chosen, row = notation(language, journal), effect("a", 2.022, 1.081, 3.783, 0.0276)
    assert written(ResultTable("t", "", FIELDS, [row]), chosen)[0][2:] == cells
    said = compose("95% CI {low} to {high}; p {p:p_is}", **row)
    assert render(said, chosen).replace("\u00a0", " ") == sentence


def test_no_style_moves_a_p_value_across_the_level_or_puts_a_dash_beside_a_minus():
    found = [format_number(p, "p", notation("en", "jama")) for p in (0.046, 0.04996, 0.052, 0.998, 0.0004)]
    assert found == [".046", ".04996", ".05", ">\u00a0.99", "<\u00a0.001"]
    lancet = notation("en", "lancet")
    assert render(msg("{low} to {high}", low=-2.0, high=1.0), lancet) == "−2·00 to 1·00"
    assert render(compose("from {low} to {high}", low=2, high=3), lancet) == "from 2 to 3"


MODEL = ResultTable(
    "t",
    "Effects",
    (*FIELDS[:3], Field("marked", "p", "p")),
    [
        effect("Age", 1.5, 1, 2, marked=compose("{p:p}\u00a0{mark}", p=0.0004, mark="ᵃ")),
        {"term": "Smoking", STRONG: True},
        {"term": "No", "estimate": Absent("reference"), INDENT: True},
        effect("Yes", 2.5, 1, 4, **{INDENT: True}),
        {"term": "=Sex", "estimate": compose("{n} ({share:percent})", n=44, share=0.33846)},
    ],
    notes=("ᵃ\u00a0Welch.", "Adjusted."),
)


def test_rows_are_renamed_and_gathered_and_a_hidden_column_takes_its_note():
    edits = {"names": {"Smoking › Yes": "Current", "gone": "x"}, "headings": {"Age": "Who", "=Sex": "Who"}}
    shown = write_table(presented(MODEL, {**edits, "hidden": ["marked"], "title": "Mine"}), "en")
    assert [(row.cells[0], row.indent) for row in shown.rows] == [
        *(("Who", 0), ("Age", 1), ("=Sex", 1), ("Smoking", 0), ("No", 1), ("Current", 1))
    ]
    assert (shown.title, len(shown.header), shown.notes) == ("Mine", 3, ("Adjusted.",))


def test_a_spreadsheet_gets_each_number_unrounded_in_its_own_cell():
    sheet = openpyxl.load_workbook(BytesIO(workbook([("Table 1", MODEL)], "en")))["Table 1"]
    rows = list(sheet.iter_rows(min_row=2, max_row=7, values_only=True))
    assert rows[0][3:] == ("95% CI, lower limit", "95% CI, upper limit", "p")
    assert (rows[1], rows[5][:3]) == (("Age", 1.5, None, 1, 2, 0.0004), ("=Sex", 44, 0.33846))
    assert (sheet["A7"].data_type, sheet["C7"].number_format) == ("s", "0.0%")
    assert numbers_tsv(MODEL, "en", ",").splitlines()[-1] == "'=Sex\t44\t0,33846\t\t\t"


@pytest.mark.parametrize(
    ("usual", "limits", "expected"),
    [
        (1, (-7.403, -0.4999), "−7.4"),
        (0, (-438.59, -43.46), "−439"),
        (1, (-0.00176, 0.00009), "−0.0018"),
        (1, (0.021, 4.2), "0.02"),
        (1, (-0.021, 4.2), "0.0"),
    ],
)
def test_a_difference_has_the_outcomes_decimals_unless_those_would_hide_its_interval(usual, limits, expected):
    assert format_number(limits[0], difference_style(usual, *limits), "en") == expected
