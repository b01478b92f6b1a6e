"""Headers and cells that mean something else on a ward than they seem to."""

import numpy as np
import pytest

from analysis.data.checks import check_data
from analysis.data.id_proposal import proposed_id
from analysis.data.levels import reference_index
from analysis.data.questions import open_question
from analysis.data.sheet import Sheet
from analysis.data.table import make_table
from tests.data.reading import answer, cells, column_of, read, typed
from tests.data.test_redcap import DICTIONARY, EXPORT

SURNAMES = ["KERBRAT", "OUDINOT", "ZEITOUN", "BRASSEUR", "FERRANDI", "LACOMBE", "NGUYEN", "ROCHEFORT"]


def sheet(**columns):
    lines = (map(str, row) for row in (columns, *zip(*columns.values(), strict=True)))
    return typed("\n".join(map("\t".join, lines)))


def test_namesakes_are_not_one_patient():
    born = [f"19{40 + row}-03-14" for row in range(24)]
    assert proposed_id(sheet(Patient=SURNAMES * 3, DDN=born, NIP=range(7_700_100, 7_700_124))) == "NIP"
    assert proposed_id(sheet(Patient=SURNAMES * 3, DDN=born)) == ""
    assert proposed_id(sheet(No=range(1, 10), Patient=[*SURNAMES, SURNAMES[0]])) == "No"
    # Here the numbers count the visits.
    assert proposed_id(sheet(No=range(1, 25), Patient=SURNAMES * 3, DDN=born[:8] * 3)) == "Patient"


@pytest.mark.parametrize(
    ("header", "usual", "once", "identifies"),
    [
        ("Suite", "RAS", "revu avec sa fille en consultation", True),
        ("Divers", "transfert", "vit chez son fils à Brest", True),
        ("Suite", "transfert", "appeler Mme Kerbrat", True),
        ("Suite", "transfert", "fille au 06 12 34 56 78", True),
        ("Suite", "transfert", "retour à domicile avec aide", False),
        ("Germe", "E. coli", "M. Tuberculosis", False),
    ],
)
def test_one_comment_among_stock_answers(header, usual, once, identifies):
    assert column_of(*[usual, "", ""] * 20, once, name=header).identifying is identifies


def test_ddn_is_a_birth_or_the_last_news():
    def year(first):
        return [f"{first}-{month:02}-14" for month in range(1, 13)]

    assert not sheet(diagnostic=year(2015), DDN=year(2021))["DDN"].identifying
    assert sheet(diagnostic=year(2015), DDN=year(1950))["DDN"].identifying
    assert sheet(DDR=year(2020), DDN=year(2020)[6:] + year(2021)[:6])["DDN"].identifying


def test_the_items_of_a_list_do_not_merge():
    items = ["1.1", "1.2", "1.9", "1.10", "1.11", "2.1"]
    assert cells(answer(column_of(*items), "codes")) == items == cells(column_of(*items, type="categorical"))
    assert cells(column_of("1.1", "1.10", "0.9", "1.45")) == [1.1, 1.1, 0.9, 1.45]


def test_observation_is_the_control_arm():
    arms = column_of(*["Lev", "Lev+5FU", "Obs"] * 3)
    assert arms.levels[reference_index(arms)].value == "Obs"


def test_ages_in_months_are_not_impossible():
    months = np.random.default_rng(1).gamma(2, 22, 2000).round()
    assert months.max() > 150 and not check_data(Sheet(make_table(age=months)))


def test_a_project_keeps_no_full_path_of_a_dictionary(tmp_path):
    for name, text in {"thesis/data/export.csv": EXPORT, "thesis/a.csv": DICTIONARY, "b.csv": DICTIONARY}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    for name, kept in {"thesis/a.csv": "../a.csv", "b.csv": "b.csv"}.items():
        imported = read(tmp_path / "thesis/data/export.csv", dictionary=str(tmp_path / name))
        assert imported.settings["dictionary"] == kept and imported.table["arm"].label == "Treatment"


@pytest.mark.parametrize(
    ("header", "written"),
    [
        ("D.O.B.", ["25/04/1961", "13/01/1944"]),
        ("Unit no", ["4837993", "2715087"]),
        ("CHI", ["1201558421", "1005555088"]),
        ("N° anapath", ["21H26386", "21H54682"]),
        ("PC", ["LS1 4AP", "SW1A 1AA"]),
        ("Init.", ["JD", "MP"]),
        ("NOK", SURNAMES),
        ("Pt", SURNAMES * 2),
    ],
)
def test_abbreviated_headers_identify(header, written):
    assert column_of(*written, name=header).identifying


@pytest.mark.parametrize(
    "levels",
    [
        ["<1 yr", "1-4 yrs", "5-9 yrs", "15+"],
        ["<6 months", "6-11 months", "1-4 years", "5+"],
        ["Baseline", "Week 2", "Week 12", "6 months"],
        ["Never", "Monthly", "Weekly", "Daily"],
        ["No treatment", "Drug"],
    ],
)
def test_levels_whose_units_vary_are_in_order(levels):
    assert [level.value for level in column_of(*sorted(levels) * 3).levels] == levels


def test_88_does_not_hide_99():
    assert open_question(column_of(*["1", "2", "3", "4", "5", "88", "99", "2", "77"])).values == (77, 88, 99)
    assert open_question(column_of(*["45", "67", "81", "58", "888", "999"])).values == (888, 999)
    assert not open_question(column_of(*["95", "96", "88", "99", "97", "98", "96"]))
    assert not open_question(column_of(*["34", "66", "51", "88", "99", "77", "45"]))


def test_a_plus_joins_past_illnesses_but_not_the_drugs_of_an_arm():
    written = ["HTA + diabète", "diabète", "HTA", "BPCO", "aucun", "HTA + BPCO"]
    assert column_of(*written, name="ATCD").several and not column_of(*written, name="Bras").several
