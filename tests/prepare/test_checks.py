from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data import steps as s
from analysis.data.checks import check_data
from analysis.data.examples import EXAMPLES
from analysis.data.id_proposal import proposed_id
from analysis.data.log import preparation_log
from analysis.data.project import Project
from analysis.data.sheet import Sheet
from analysis.data.table import Table, make_table
from analysis.results.withholding import withheld
from tests.prepare.ward import contents, dates, ids, random_step, shown, ward

RNG = np.random.default_rng(0)


def found(table):
    return check_data(Sheet(table))


def fixed(table, fix=0):
    (finding,) = found(table)
    sheet = Sheet(table).after(*finding.fixes[fix].steps())
    assert not check_data(sheet)
    return sheet.table


def test_the_examples_raise_only_their_identical_records():
    raised = {}
    for key, example in EXAMPLES.items():
        table = example.read()
        if checks := [each.check for each in found(replace(table, id=proposed_id(table)))]:
            raised[key] = checks
    assert raised == {"lbw": ["person", "person"], "infert": ["copy"]}


@pytest.mark.parametrize(
    ("name", "proposed"),
    [
        ("ID", True),
        ("N° patient", True),
        ("record_id", True),
        ("IPP", True),
        ("centre_id", False),
        ("patient_age", False),
        ("pT", False),
    ],
)
def test_which_names_are_proposed_as_the_id(name, proposed):
    assert proposed_id(make_table(**{name: range(1, 21)})) == (name if proposed else "")
    assert not proposed_id(make_table(**{name: [0, 1] * 10}))


@pytest.mark.parametrize(
    ("name", "centre", "slip", "right"),
    [
        ("poids", 70, 650, "65"),
        ("poids", 70, 72000, "72"),
        ("birth weight", 3200, 3.1, "3100"),
        ("height", 1.7, 165, "1.65"),
        ("taille", 170, 1.65, "165"),
        ("PAS", 130, 13, "130"),
        ("temperature", 37, 98.6, "37"),
        ("albumin", 3.5, 35, "3.5"),
        ("anything", 50, 5000, "50"),
        ("anything", 50, -50, "50"),
        ("anything", 50, 0, ""),
    ],
)
def test_a_slip_among_measurements(name, centre, slip, right):
    values = centre * np.linspace(0.9, 1.1, 40)
    assert not found(make_table(**{name: values}))
    assert shown(fixed(make_table(**{name: [*values, slip]}))[name])[-1] == right


def test_one_slip_is_found_beyond_the_sampled_rows():
    values = RNG.normal(100, 10, 100_000)
    values[7] = 9000
    assert [each.cells["x"].tolist() for each in found(make_table(x=values))] == [[7]]


def test_long_tails_and_values_around_zero_raise_next_to_nothing():
    draws = (RNG.lognormal(2, 1.5, n) for n in (20, 50, 400) * 30), (RNG.normal(2, 1, n) for n in (20, 400) * 30)
    assert sum(len(found(make_table(x=values))) for kind in draws for values in kind) <= 2


@pytest.mark.parametrize(
    ("usual", "rare", "merged"),
    [
        (["Oui", "Non"], "Nno", "Non"),
        (["Oui", "Non"], "O", "Oui"),
        (["yes", "no"], "yse", "yes"),
        (["Oui", "Non"], "NC", None),
        (["yes", "no"], "none", None),
        (["Cardiologie", "Urgences"], "Cardiolgie", "Cardiologie"),
        (["non smoker", "smoker"], "non-smoker", "non smoker"),
        (["II", "III"], "3", "III"),
        (["Oui", "Non"], "?", ""),
        (["type I", "none"], "type II", None),
        (["hépatite B", "none"], "hépatite C", None),
        (["typical", "none"], "atypical", None),
        (["microadenoma", "none"], "macroadenoma", None),
        (["ER+", "unknown"], "ER-", None),
        (["1-2", "3-4"], "12", None),
    ],
)
def test_near_spellings(usual, rare, merged):
    table = make_table(x=[*usual * 10, rare])
    assert shown(fixed(table)["x"])[-1] == merged if merged is not None else not found(table)


def test_dates_out_of_order_and_in_the_future():
    stay = (
        dates("entrée", "2024-01-05", "2024-03-09", "2024-05-01"),
        dates("sortie", "2024-01-09", "2024-03-02", "2024-05-01"),
    )
    assert shown(fixed(Table(stay))["sortie"])[1] == "2024-03-09"
    death = dates("date du décès", "", "2024-01-02", "2024-06-01")
    assert shown(fixed(Table((stay[0], death)), fix=1)["date du décès"]) == ["", "", "2024-06-01"]
    assert shown(fixed(Table((dates("naissance", "1950-01-01", "2049-02-03"),)))["naissance"])[1] == "1949-02-03"
    assert not found(Table((dates("next visit", "2099-01-01"),)))


def visits(**changes):
    table = make_table(
        id=np.repeat(np.arange(30), 3),
        visit=[0, 6, 12] * 30,
        sex=np.repeat(["F", "M"] * 15, 3),
        crp=RNG.lognormal(2, 1, 90),
    )
    sheet = Sheet(replace(table, id="id"))
    return sheet.after(*(s.EditCells(name=name, rows=(4,), values=(value,)) for name, value in changes.items())).table


def test_visits_are_no_duplicates_but_their_slips_are_found():
    assert not found(visits())
    assert shown(fixed(visits(sex="F"))["sex"])[3:6] == ["M"] * 3
    assert shown(fixed(visits(visit=0.0), fix=1)["visit"])[3:6] == ["0", "12", "0"]


def test_ids_that_start_again_are_not_taken_for_duplicates():
    table = make_table(id=[*range(40)] * 2, centre=["Lyon"] * 40 + ["Lille"] * 40, age=RNG.integers(20, 90, 80))
    assert shown(fixed(replace(table, id="id"))["centre_id"])[40] == "Lille / 0"


def test_each_slip_has_its_own_fix_and_a_split_value_leads_to_its_source():
    pressures = [f"{120 + at}/{60 + at}" for at in range(30)]
    table = make_table(poids=[*range(50, 80), 650, 6.2], ta=[*pressures, "80/130", "120/80"])
    parts = (s.Derive(name=name, rule=s.Formula(text=f"number(ta; {at})")) for at, name in ((1, "pas"), (2, "pad")))
    *weights, reversed_ = check_data(Sheet(table).after(*parts))
    assert [render(each.fixes[0].label, "en") for each in weights] == ["Change to 65", "Change to 62"]
    assert {name: rows.tolist() for name, rows in reversed_.cells.items()} == {"ta": [30]}


def test_one_person_under_two_ids_by_name_and_birth():
    names = replace(ids("DUPONT Marie", "Martin Luc", "Marie Dupont", "Roux Anne", name="nom"), identifying=True)
    born = dates("naissance", "1950-02-01", "1950-02-01", "1950-02-01", "1961-05-05")
    table = Table((ids(*"ABCD"), names, born, *make_table(crp=[1, 2, 3, 4]).columns), id="id")
    assert shown(fixed(table)["id"]) == ["A", "B", "D"]


def test_a_row_that_a_filter_leaves_out_needs_no_look_unless_its_slip_is_the_cause():
    sheet = Sheet(make_table(weight=[*range(60, 90), 650], arm=[*[1, 2] * 15, 3]))
    assert check_data(sheet) and not check_data(sheet.after(s.SetFilter(name="two", formula="arm < 3")))
    assert check_data(sheet.after(s.SetFilter(name="light", formula="weight < 80")))


def test_the_log_withholds_what_names_a_patient():
    names = replace(ids(*["Aubert", "Blanc", "Caron", "Denis", "Evrard", "Faure"], name="surname"), identifying=False)
    steps = (
        s.SetId(name="id"),
        s.EditCells(name="surname", rows=(0,), values=("Albert",)),
        s.DeleteRows(rows=(1,), reason="Lost to follow-up"),
        s.EditCells(name="age", rows=(2,), values=(59.0,), reason="Chart"),
        s.Derive(name="flag", rule=s.Formula(text='surname = "Caron"')),
        s.Derive(name="bmi", rule=s.Formula(text="weight_0 / (height / 100)^2")),
        s.SetFilter(name="out", formula='id <> "005"', reason="Moved"),
        s.Rename(name="surname", to="name"),
        s.Describe(name="name", changes=s.Description(identifying=True)),
    )
    log = preparation_log(Project(ward().with_columns([names]), steps=steps))
    assert [render(text, "en") for text in (log[2].what, log[2].who, log[2].reason)] == [
        "“age”, 1 cell: 58 → 59",
        "004",
        "Chart",
    ]
    assert [
        " | ".join(render(withheld(text), "en") for text in (each.what, each.who, each.reason)) for each in log
    ] == [
        "“surname”, 1 cell: … | … | ",
        "1 row deleted | … | Lost to follow-up",
        "“age”, 1 cell: 58 → 59 | … | Chart",
        "flag = … |  | ",
        "bmi = weight_0 / (height / 100)^2 |  | ",
        "Rows kept where … |  | Moved",
        "“surname” renamed “name” |  | ",
    ]


@pytest.mark.parametrize("seed", range(25))
def test_a_history_replayed_at_once_equals_its_steps_and_can_be_checked(seed):
    rng, sheet, taken = np.random.default_rng(seed), Sheet(ward()), []
    for _ in range(30):
        step = random_step(rng, sheet.table)
        try:
            sheet = sheet.after(step)
        except Refusal:
            continue
        taken.append(step)
    whole = Sheet(ward()).replayed(taken)
    assert not whole.skipped and contents(whole.analysed) == contents(sheet.analysed)
    assert whole.analysed.filters == sheet.analysed.filters
    logs = (preparation_log(Project(), each) for each in (whole, sheet))
    assert len({tuple((render(entry.what), render(entry.who)) for entry in log) for log in logs}) == 1
    for name in sheet.former:
        assert len(sheet.former[name]) == len(sheet.table) and sheet.former[name].kind is sheet.table[name].kind
    for finding in check_data(sheet):
        assert render(finding.title) and render(finding.detail)


def test_rows_without_an_id_do_not_become_one_patient_when_centres_are_told_apart():
    centres, numbers = np.repeat(["Lyon", "Pau"], 120), np.tile(np.arange(40.0).repeat(3), 2)
    numbers[[0, 3]], ages = np.nan, np.random.default_rng(1).integers(20, 90, 80).repeat(3)
    table = replace(make_table(id=numbers, centre=centres, age=ages), id="id")
    restart = next(each for each in found(table) if each.check == "restart")
    nested = Sheet(table).after(*restart.fixes[0].steps()).table
    assert np.flatnonzero(~nested[nested.id].present).tolist() == [0, 3]
    assert len(np.unique(nested[nested.id].values[nested[nested.id].present])) == 80
