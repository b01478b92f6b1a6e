"""Values and headers as people type them."""

import random
from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.text import render, set_language
from analysis.data.browsing import find_cells
from analysis.data.comparing import worded_as
from analysis.data.levels import default_event, reference_index, usual_event
from analysis.data.ordering import natural_order
from analysis.data.questions import open_question
from analysis.data.reshaping import end_to_end
from analysis.data.table import Column, Kind, Level, Table, make_table
from tests.data.reading import WARD, answer, cells, column_of, contents, read, typed

SCALES = (
    "M0|M6|M12",
    "Inclusion|J7|S2|M1|M12",
    "Baseline|Week 2|Week 12|Month 6",
    "<5|5-9|10-14|≥20",
    "moins de 18 ans|18 à 64 ans|65 ans et plus",
    "≤ 2,5|2,5-10|> 10",
    "[0,5)|[5,10)|[10,20)",
    "Placebo|5 mg|10 mg|1 g",
    "0|1-2|3+",
    "6 months|1 year|18 months",
    "none|mild|moderate|severe",
    "Absente|Légère|Modérée|Sévère|Très sévère",
    "low|medium|high",
    "none|mild.|Severe",
    "500 µg|1 mg|10 mg",
    "Faible|Intermédiaire|Élevé",
    "low|normal|high",
    "jamais|parfois|souvent|toujours",
    "Never smoker|Ex-smoker|Current smoker",
    "I|II|IIIA|IIIB|IV",
    "Tis|T1a|T1b|T2",
    "-|+|++|+++",
)
LISTS = ("Ward 2|Ward 10|Ward 11", "Témoin|Aspirine|Héparine", "Lille|Lyon|Autre", "mild|severe|Unknown", "A1|A2|B1")


@pytest.mark.parametrize("listed", [*SCALES, *LISTS])
def test_categories_come_in_the_order_that_a_person_would_give(listed):
    words = listed.split("|")
    for seed in range(3):
        assert natural_order(random.Random(seed).sample(words, len(words))) == (words, listed in SCALES)


@pytest.mark.parametrize(
    ("written", "reference"),
    [
        ("Drug|Placebo", "Placebo"),
        ("cas|témoin", "témoin"),
        ("10 mg|5 mg", "5 mg"),
        ("high|low|normal", "normal"),
        ("Checked|Unchecked", "Unchecked"),
        ("F|M", "F"),
    ],
)
def test_the_reference_is_the_control_or_else_the_lowest(written, reference):
    column = column_of(*written.split("|") * 2)
    assert column.levels[reference_index(column)].value == reference


def test_stacked_grades_stay_in_order():
    stacked = end_to_end("pain", [column_of("none", "severe", "none"), column_of("mild", "severe", "mild")])
    assert ([level.value for level in stacked.levels], stacked.ordered) == (["none", "mild", "severe"], True)


def test_an_older_project_keeps_its_order_and_its_reference_even_with_new_data():
    old = make_table(arm=["Placebo", "Drug", "Placebo"], visit=["M6", "M12", "M0"])
    new = worded_as(old, typed("arm,visit\nPlacebo,M0\nDrug,M6\nDrug,M12\n"))
    for table in (old, new):
        assert table["arm"].levels[reference_index(table["arm"])].value == "Drug"
        assert [level.value for level in table["visit"].levels] == ["M0", "M12", "M6"]
    assert cells(new["visit"]) == ["M0", "M6", "M12"]


@pytest.mark.parametrize("pair", [("Checked", "Unchecked"), ("O", "N"), ("Y", "N")])
def test_other_words_for_yes_are_the_event(pair):
    column = column_of(*pair * 2)
    assert column.levels[default_event(column)].value == pair[0]


def test_ticks_ask_what_a_blank_means():
    table = read(WARD / "ticked-or-blank.xlsx").table
    for name, count in (("diabetes", 12), ("hta", 16)):
        assert "what a blank means" in render(open_question(table[name]).message)
        settled = answer(table[name], "no")
        assert (settled.numbers.sum(), settled.present.sum(), open_question(settled)) == (count, 40, None)
        assert answer(table[name], "missing").present.sum() == count
    assert cells(answer(column_of("oui", "", "NA", "oui"), "no")) == ["oui", "non", None, "oui"]
    assert cells(answer(column_of("1", "", "NA", "1"), "no")) == [1, 0, None, 1]


def test_unknown_beside_yes_and_no_is_asked_about():
    column = column_of("Yes", "No", "UNK", "No", "NASK", "Yes")
    assert open_question(column).values == ("NASK", "UNK")
    assert not open_question(replace(column, missing=("NASK", "UNK")))
    assert not open_question(column_of("Oui", "Non", "Ancien", "Non"))


def yes_counts(column):
    return {each.name.partition(": ")[2]: int(np.nansum(each.numbers)) for each in column.answers}


def test_several_answers_in_a_cell():
    column = column_of("HTA; diabète", "Diabète", "hta", "diabète;HTA;asthme", "aucun", "HTA, asthme", "NA", "HTA")
    assert yes_counts(column) == {"aucun": 1, "asthme": 2, "diabète": 3, "HTA": 5}
    assert column.answers[0].present.sum() == 7
    assert yes_counts(column_of("1,2,3", "1", "2", "2,3")) == {"1": 2, "2": 3, "3": 2}
    assert yes_counts(column_of('"cough\nfever"', "cough", "fever", '"rash\nfever"', "rash"))["fever"] == 3
    symptoms = answer(read(WARD / "several-answers.csv").table["Symptoms"], "no")
    assert Table((symptoms,))["Symptoms: Fever"].numbers.mean() == 19 / 40


@pytest.mark.parametrize(
    "written",
    [
        "Yes|No|Yes, often|Yes, rarely",
        "White, non-Hispanic|Black, non-Hispanic|Hispanic",
        "FOLFOX|Cetuximab|FOLFOX + Cetuximab",
        "3+4|4+3|3+3",
        "Dupont, Jean|Martin, Jean|Dupont, Marie",
    ],
)
def test_a_separator_alone_does_not_make_several_answers(written):
    assert not column_of(*written.split("|") * 2).several


def test_counts_of_days_are_asked_about():
    admitted = read(WARD / "date-serials.csv").table["admitted"]
    assert cells(answer(admitted, "dates"))[0] == "2024-11-08"
    assert cells(answer(admitted, "numbers"))[0] == 45604
    assert open_question(column_of(45292, 45301, 45417, 45555, 45657))
    assert not open_question(column_of(45292, 45301, 45417, 45555, 45657, name="patient id"))
    assert not open_question(column_of(12000, 45301, 98000, 45555, 45657, name="platelets"))


def test_headers_of_several_rows():
    table = read(WARD / "three-row-header.xlsx").table
    assert (len(table), table.names[:3], table.names[6]) == (
        40,
        ["Patient", "Age", "Before Left IOP"],
        "After Left IOP",
    )
    body = "1,70,15,16,17,18\n2,60,14,13,12,11\n3,50,15,15,15,15\n"
    full = typed(f"id,age,Before,,After,\n,,Eye,,Eye,\n,,L,R,L,R\n{body}")
    assert (len(full), full.names[:2], full.names[-1]) == (3, ["id", "age"], "After Eye R")
    survey = read(WARD / "survey-headers.csv").table
    assert (len(survey), cells(survey["Do you smoke?"]).count("Yes")) == (40, 24)
    monkey = typed("Respondent ID,Age?,Smoker?\n,Open-Ended Response,Response\n11,40,Yes\n12,50,No\n13,60,No\n")
    assert contents(monkey) == {"Respondent ID": [11, 12, 13], "Age?": [40, 50, 60], "Smoker?": ["Yes", "No", "No"]}


def test_row_names_are_not_taken_for_the_first_variable():
    assert read(WARD / "row-names.csv").table["age"].numbers.mean() == 55.5
    with pytest.raises(Refusal, match="Line 2 has 3 cells"):
        typed("patient,kg\n1,82,5\n2,70,3\n3,64,1\n")


def test_dates_are_shown_and_sought_as_the_language_writes_them():
    table = typed("id,seen\n1,2024-03-04\n2,2024-04-03 10:30\n")
    assert [render(table["seen"].cell(row), "fr") for row in (0, 1)] == ["04/03/2024", "03/04/2024 10:30:00"]
    set_language("fr")
    try:
        assert [find_cells(table, text)[1].tolist() for text in ("03/04/2024", "2024-04-03")] == [[False, True]] * 2
    finally:
        set_language("en")


def test_a_name_that_differs_by_case_or_accent_is_suggested():
    with pytest.raises(Refusal, match="Did you mean “Âge”"):
        make_table(Âge=[1])["age"]


@pytest.mark.parametrize(
    ("words", "reference", "event"),
    [
        (["event", "no event"], "no event", "event"),
        (["Infection", "Pas d’infection"], "Pas d’infection", "Infection"),
        (["Ex-fumeur", "Fumeur", "Non-fumeur"], "Non-fumeur", None),
        (["Non-survivor", "Survivor"], "Non-survivor", None),
        (["East", "North"], "East", None),
        (["chilled", "nonchilled"], "chilled", None),
    ],
)
def test_a_level_that_denies_another_is_the_reference(words, reference, event):
    levels = tuple(map(Level, words))
    column = Column("x", Kind.CATEGORICAL, np.arange(len(words), dtype=np.int32), levels, natural=True)
    assert words[reference_index(column)] == reference
    assert usual_event(column) == (event and words.index(event))
