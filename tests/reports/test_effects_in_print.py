"""An effect reads the same in the sentence, the table and the figure."""

import numpy as np
import pytest

from analysis.core.text import render
from analysis.data.table import make_table
from analysis.reports.page import fit_table
from analysis.reports.written import write_table
from tests.running import BIRTHS, run


def cells(table, language="en"):
    return [[cell.replace("\u00a0", " ") for cell in row.cells] for row in write_table(table, language).rows]


def births(**more):
    return make_table(**{name: BIRTHS[name].to_numpy(float) for name in ("low", "bwt", "smoke", "lwt", "age")} | more)


def test_differences_in_mixed_units():
    # R: confint(lm(bwt ~ smoke + lwt)) is −479 to −63 and 0.9 to 7.6.
    result = run("linear", births(), outcome="bwt", terms=["smoke", "lwt"], errors="model")
    assert [row[:3] for row in cells(result["effects"])] == [
        ["smoke (Yes vs No)", "−271", "−479 to −63"],
        ["lwt (+1)", "4.2", "0.9 to 7.6"],
    ]
    sentence = render(result.main_sentences.lines[1], "en")
    assert "−271 (95% CI −479 to −63;" in sentence and "4.2 (95% CI 0.9 to 7.6;" in sentence
    assert render(result["forest"].beside.rows[0]["_effect"], "en") == "−271 (−479 to −63)"


def test_imputed_ratios_have_two_decimals_and_imputed_categories_no_count():
    smoke = np.where(np.arange(len(BIRTHS)) % 9, BIRTHS["smoke"], np.nan)
    result = run("logistic", births(smoke=smoke), outcome="low", terms=["smoke", "age"], impute=True, imputations=5)
    row, written = result["imputed_effects"].rows[0], cells(result["imputed_effects"])[0]
    assert written[1] == "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**row)
    assert written[-2] == "{missing_information:.0%}".format(**row)
    assert ["count" in each for each in result["forest"].beside.rows] == [False, True]


@pytest.mark.parametrize(("name", "expected"), [("death", ["Non", "Oui"]), ("sex", ["0", "1"]), ("arm", ["0", "1"])])
def test_a_bare_0_and_1_are_no_and_yes_unless_they_are_kinds(name, expected):
    result = run("crosstab", births(**{name: BIRTHS["smoke"].to_numpy(float)}), rows=name, columns="low")
    assert [row[0] for row in cells(result.main_table, "fr")[:2]] == expected


@pytest.mark.parametrize("stretch", [1.0, 1.16])
def test_the_standard_table_is_not_cut_in_two(stretch):
    gaps = np.where(np.arange(len(BIRTHS)) % 9, BIRTHS["lwt"] * 453.6, np.nan)
    table = births(**{"weight of the mother, in grams": gaps})
    result = run("linear", table, outcome="age", terms=["smoke", "weight of the mother, in grams"], crude=True)
    assert len(list(fit_table(write_table(result["crude_adjusted"], "en"), stretch))) == 1


def test_medians_beside_hazard_ratios_keep_their_own_decimals():
    table = make_table(days=np.arange(1.0, 41) * 10, died=np.ones(40), drug=np.arange(40) % 2)
    result = run("survival", table, outcome="died", event=1, time="days", group="drug")
    assert [row[3] for row in cells(result["groups"])] == ["200", "210"]
    assert "200 (95% CI " in render(result.main_sentences.lines[1], "en")


def test_the_methods_name_only_the_draws_that_were_made():
    age = np.where(np.arange(len(BIRTHS)) % 9, BIRTHS["age"], np.nan)
    result = run("linear", births(age=age), outcome="bwt", terms=["smoke", "age"], impute=True, imputations=5)
    methods = " ".join(render(each, "en") for each in result.methods)
    assert "Measurements were drawn" in methods and "Categories" not in methods
