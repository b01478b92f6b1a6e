"""How exclusions, units, ages, towns and doctors reach a manuscript."""

import numpy as np
import pytest

from analysis.core.text import render
from analysis.data.header_units import with_header_unit
from analysis.data.identifying import holds_names, identifies
from analysis.data.intervals import Interval
from analysis.data.sheet import Sheet
from analysis.data.steps import SetFilter
from analysis.data.table import make_table
from analysis.reports.flow import reason
from analysis.reports.spreadsheet import cells_of
from tests.running import run

TABLE = make_table(**{"age": [10, 30, 50] * 3, "Creat (µmol/L)": [80, np.nan, 500] * 3, "sex": ["f", "m", "m"] * 3})
TABLE = TABLE.with_columns([TABLE["sex"].as_categorical()])


@pytest.mark.parametrize(
    ("name", "formula", "words"),
    [
        ("age ≥ 18", "age ≥ 18", "age < 18"),
        ("age ≥ 18 and sex = m", 'age ≥ 18 and sex = "m"', "age < 18 or sex ≠ m"),
        ("Creat (µmol/L) < 400", "[Creat (µmol/L)] < 400", "Creat ≥ 400 µmol/L, or a missing value"),
        ("Creat (µmol/L) < 400 or…", "[Creat (µmol/L)] < 400 or missing([Creat (µmol/L)])", "Creat ≥ 400 µmol/L"),
        ("Adults", "age ≥ 18", "criterion “Adults” not met"),
    ],
)
def test_an_exclusion_says_who_was_left_out(name, formula, words):
    (step,) = Sheet(TABLE).after(SetFilter(name=name, formula=formula)).analysed.filters
    assert render(reason(step)).replace("\u00a0", " ") == words


@pytest.mark.parametrize(
    ("header", "title", "unit"),
    [
        ("Hb (g/dL)", "Hb", "g/dL"),
        ("Poids [kg]", "Poids", "kg"),
        ("Grip (L)", "Grip (L)", ""),
        ("PAS (J1)", "PAS (J1)", ""),
        ("Surface (m2)", "Surface", "m2"),
        ("Platelets (G/L)", "Platelets", "G/L"),
        *((header, header, "") for header in ("EVA (M3)", "DMO (L2/L4)", "Sex (M/F)", "Côté (G/D)", "Side (l/r)")),
    ],
)
def test_a_header_gives_its_unit(header, title, unit):
    table = make_table(**{header: [0.0]})
    column = with_header_unit(table[header], table)
    assert (column.name, column.title, column.unit) == (header, title, unit)


@pytest.mark.parametrize(
    "headers", [("Lympho (%)", "Lympho (G/L)"), ("Force (MG)", "Force (MD)"), ("Age (ans)", "age")]
)
def test_headers_that_only_their_endings_tell_apart_stay_whole(headers):
    values = np.random.default_rng(0).normal(size=(3, 30))
    table = make_table(**dict(zip(("Hb (g/dL)", *headers), values, strict=True)))
    effects = run("linear", table, outcome="Hb (g/dL)", terms=headers)["effects"]
    assert [render(row["term"]) for row in effects.rows] == [f"{header} (+1)" for header in headers]


def test_an_interval_is_known_in_either_language():
    age = Interval("Né le", "entry", "age")
    assert Interval.of(age.formula) == age and Interval.of("JOURS(a; b)") == Interval("a", "b", "days")
    assert Interval.of("days(a; b) / 7") is Interval.of("max(a; b)") is None


@pytest.mark.parametrize(
    ("header", "values", "expected"),
    [
        ("Ville", ["Lyon", "Bron", "Écully"], True),
        ("Town of residence", ["Leeds", "Otley"], True),
        ("Lieu de naissance", ["Lyon", "Oran"], True),
        ("Médecin référent", ["Costa", "Benali"], True),
        ("Surgeon", ["Hughes", "Okafor"], True),
        ("Suivi par", ["Dr Costa", "Pr Benali"], True),
        ("Suivi par", ["Dr A Smith", "Dr. J.-M. Costa"], True),
        ("Médecin", ["J. Costa", "M. Benali"], True),
        ("Chirurgien", ["Petit", "Leger"], True),
        ("Ville", ["Lyon 3e", "Lyon 8e", "Paris 15"], True),
        ("Ville", ["69003 Lyon", "69500 Bron"], True),
        ("Surgeon", ["Surgeon 1", "Surgeon 2"], False),
        ("Pathologist", ["Positive", "Negative"], False),
        ("Radiologue", ["Bénin", "Malin"], False),
        ("Prescripteur", ["Urgentiste", "Cardiologue"], False),
        ("Gp", ["Control", "Treated"], False),
        ("Analogue", ["Glargine", "Detemir"], False),
        ("Place of birth", ["Hospital", "Clinic", "Health centre"], False),
        ("Domicile", ["Urbain", "Rural"], False),
        ("Opérateur", ["Senior", "Interne"], False),
        ("Surgeon", ["A", "B"], False),
        ("Avis du médecin", ["Amélioré", "Aggravé"], False),
        ("Receptor", ["PR Positive", "PR Negative"], False),
    ],
)
def test_towns_and_doctors_identify(header, values, expected):
    column = make_table(**{header: values * 20})[header].as_categorical()
    assert identifies(column) == expected
    assert header == "Suivi par" or not (expected and holds_names(column))


def test_limits_beside_an_estimate_have_a_header_in_excel():
    table = run("logistic", outcome="low", terms=["age"], crude=True)["crude_adjusted"]
    assert next(cells_of(table, "en")).count("95% CI, lower limit") == 2
