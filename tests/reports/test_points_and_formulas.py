"""Differences of percentages are in points, and formulas are in labels."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.text import render
from analysis.data import steps
from analysis.data.conditions import in_words
from analysis.data.project import Analysis, Project
from analysis.data.table import Column, Kind, Level, Table
from analysis.reports.outline import outline
from analysis.reports.spreadsheet import cells_of
from analysis.reports.written import write_table
from tests.reports.test_manuscript import words
from tests.reports.thesis import reported
from tests.running import run

X = np.arange(40.0)
WARD = Table(
    (
        Column("wt", Kind.CONTINUOUS, 50 + X, label="Weight", unit="kg"),
        Column("ht", Kind.CONTINUOUS, 1.5 + X % 5 / 10, label="Height", unit="m"),
        Column("acr", Kind.CONTINUOUS, X, label="Albumin/creatinine"),
        Column("sx", Kind.CATEGORICAL, (X % 2).astype(np.int32), (Level(1, "Man"), Level(2, "Woman")), label="Sex"),
        Column("nom", Kind.CONTINUOUS, X + 1000, identifying=True),
    )
)


@pytest.mark.parametrize(
    ("key", "options", "table"),
    [
        ("propensity", {"exposure": "smoke", "confounders": ["age"], "model": "logistic", "outcome": "low"}, "effects"),
        ("crosstab", {"rows": "smoke", "columns": "low"}, "measures"),
        ("crosstab", {"rows": "smoke", "columns": "low", "paired": True}, "measures"),
        ("diagnostic", {"outcome": "low", "tests": ["smoke", "ui"]}, "comparison"),
        (
            "logistic",
            {"outcome": "low", "terms": ["smoke"], "contrasts": [{"compare": {"smoke": 1}, "with": {"smoke": 0}}]},
            "contrast_1",
        ),
    ],
)
@pytest.mark.parametrize(("language", "unit"), [("en", "in percentage points"), ("fr", "en points de pourcentage")])
def test_a_difference_of_percentages_is_printed_in_points(key, options, table, language, unit):
    found = run(key, **options)[table]
    printed = write_table(found, language).rows
    at = next(index for index, row in enumerate(printed) if row.cells[0].endswith(unit))
    points = 100 * found.rows[at]["estimate"]
    assert "%" not in "".join(printed[at].cells)
    assert float(printed[at].cells[1].replace(",", ".").replace("−", "-")) == round(points, 1)
    assert list(cells_of(found, language))[at + 1][1].value == pytest.approx(points)


@pytest.mark.parametrize(
    ("formula", "english", "french"),
    [
        ("wt / ht^2 > 18.5", "Weight (kg) / Height (m)^2 > 18.5", "Weight (kg) / Height (m)^2 > 18,5"),
        (
            "acr*2 > 3 & sx = 2",
            "[Albumin/creatinine]×2 > 3 and Sex = Woman",
            "[Albumin/creatinine]×2 > 3 et Sex = Woman",
        ),
        ("if(sx = 1, wt, 0) > 2", "if(Sex = Man; Weight (kg); 0) > 2", "if(Sex = Man; Weight (kg); 0) > 2"),
    ],
)
def test_any_formula_is_read_with_labels(formula, english, french):
    assert [render(in_words(formula, WARD), language) for language in ("en", "fr")] == [english, french]


def manuscript(formula):
    project = Project(
        WARD,
        "ward.csv",
        steps=(steps.Derive(name="bmi", rule=steps.Formula(text="wt / ht^2")),),
        analyses=(Analysis(id="a", procedure="summaries", options={"describe": ["bmi"]}),),
    )
    analyses, study = reported(replace(project, steps=(*project.steps, steps.SetFilter(name=formula, formula=formula))))
    return words(outline(analyses, "en", study))


def test_a_manuscript_prints_arithmetic_with_labels():
    text = manuscript("wt / ht^2 < 30")
    assert "bmi was computed as “Weight (kg) / Height (m)^2”." in text
    assert "Weight (kg) / Height (m)^2 ≥ 30), the study" in text and "wt" not in text
    assert "“Weight (kg) + 1 < 80 and Sex = Man” not met" in manuscript("wt + 1 < 80 and sx = 1")


def test_arithmetic_on_an_identifying_variable_is_still_withheld():
    assert "1012" not in manuscript("nom + 0 ≠ 1012")
