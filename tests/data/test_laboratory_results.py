import numpy as np
import pytest

from analysis.data.comparing import worded_as
from analysis.data.levels import default_event, event_index
from analysis.data.questions import open_question, usual_value
from analysis.data.readers.cells import column_from_text
from analysis.data.table import Table
from tests.data.reading import cells


def read(words):
    column = column_from_text("test", words)
    return [column.levels[code].value if code >= 0 else None for code in column.codes]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("pos pos Pos + positif neg nég - négatif NF ?", ["positif"] * 5 + ["négatif"] * 4 + [None] * 2),
        ("+ - + NF", ["+", "-", "+", None]),
        ("pos + neg - douteux NF", ["pos", "pos", "neg", "neg", "douteux", None]),
        ("neg - + ++ +++", ["neg", "neg", "+", "++", "+++"]),
        ("positif négatif - NF", ["positif", "négatif", None, None]),
        ("pos neg douteux –", ["pos", "neg", "douteux", None]),
        ("neg neg - E.coli", ["neg", "neg", "-", "E.coli"]),
        ("- + ++ NF", ["-", "+", "++", None]),
        ("A+ A- O+ NF", ["A+", "A-", "O+", "NF"]),
        ("CBT CBT C.B.T. C.B.T usual", ["CBT"] * 4 + ["usual"]),
        ("oui non NF -", ["oui", "non", None, None]),
    ],
)
def test_the_spellings_of_a_result_are_one_category(words, meant):
    assert read(words.split()) == meant


@pytest.mark.parametrize("word", ["NF", "nf", "non fait", "Non réalisée", "non dosé", "Not done"])
def test_a_test_that_was_not_done_is_missing(word):
    column = column_from_text("CRP", ["1,5", word, "12", "7"])
    assert open_question(column) is None
    np.testing.assert_array_equal(column.numbers, [1.5, np.nan, 12, 7])


@pytest.mark.parametrize("name", ["Tabac (PA)", "paquets_annees", "Pack-years"])
def test_among_pack_years_nf_may_be_a_non_smoker(name):
    column = column_from_text(name, ["15", "NF", "12", "NA", "30"])
    assert open_question(column).values == ("NF",)


@pytest.mark.parametrize("words", [("positif", "négatif"), ("+", "-"), ("Présent", "Absent"), ("abnormal", "normal")])
def test_a_positive_result_is_the_event_and_keeps_its_name(words):
    column = column_from_text("biopsy", words * 3)
    assert column.levels[event_index(column, None)].value == words[0]
    assert default_event(column) is None


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("<0,1", 0.05),
        ("< 5", 2.5),
        ("≤0.003", 0.0015),
        ("inf à 3", 1.5),
        (">500 mg/L", 500),
        (">1,000", None),
        ("hémolysé", None),
    ],
)
def test_a_result_beyond_a_limit_has_a_usual_value(word, value):
    assert usual_value(word) == value


@pytest.mark.parametrize(
    ("before", "now", "meant"),
    [
        ("Oui Non NA", "OUI NON", ["Oui", "Non"]),
        ("Oui Non", "OUI NON peut-être", ["Oui", "Non", "peut-être"]),
        ("Oui Non", "O N NA", ["Oui", "Non", None]),
        ("positif négatif -", "+ -", ["positif", "négatif"]),
        ("positif négatif", "pos neg -", ["positif", "négatif", None]),
        ("Oui Non", "O A B", ["O", "A", "B"]),
    ],
)
def test_a_new_export_keeps_the_former_spellings(before, now, meant):
    old, new = (Table((column_from_text("test", words.split()),)) for words in (before, now))
    assert cells(worded_as(old, new)["test"]) == meant
