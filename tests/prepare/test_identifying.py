"""What is taken to identify a person, and what is not."""

from pathlib import Path

import numpy as np
import pytest

from analysis.data.examples import EXAMPLES
from analysis.data.identifying import identifies, with_proposals
from analysis.data.project import Project
from analysis.data.project_file import load, save
from analysis.data.readers import read_table
from analysis.data.readers.cells import column_from_text
from analysis.data.table import Table

NAMED = Path(__file__).parent / "exports" / "names-and-comments.csv"
ROWS = range(60)
SYLLABLES = ["zor", "marn", "tol", "brax", "fen", "qui", "dal", "vok"]
SURNAMES = [(SYLLABLES[row % 8] + SYLLABLES[row // 8]).title() for row in ROWS]
BIRTHS = [f"{1930 + row}-03-14" for row in ROWS]
ADMISSIONS = [f"2024-0{1 + row % 9}-{10 + row % 19}" for row in ROWS]
RECORDS = [str(8_800_100 + 7 * row) for row in ROWS]
DRUGS = ["Amoxicilline", "Ceftriaxone", "Pipéracilline tazobactam", "Vancomycine", "Gentamicine", "Méropénem"]
DIAGNOSES = ["Chronic obstructive pulmonary disease with acute exacerbation", "Marie Bamberger syndrome", "Stroke"]


def cycled(values):
    return [values[row % len(values)] for row in ROWS]


def sparse(*values):
    return [*values, *[""] * (len(ROWS) - len(values))]


IDENTIFYING = [
    *((header, SURNAMES) for header in ("Nom", "Prénom", "NOM_USUEL", "lastName", "Patient", "Identité", "v1")),
    ("Nom de naissance", cycled(SURNAMES[:10])),
    (
        "v2",
        cycled(
            [f"{name.upper()} {given}" for name, given in zip(SURNAMES, ["Marie", "Jean", "Ysoline"] * 3, strict=False)]
        ),
    ),
    ("v3", cycled([f"Mme {name}" for name in SURNAMES[:8]])),
    ("Initiales", [name[0] + name[-1].upper() for name in SURNAMES]),
    *((header, RECORDS) for header in ("IPP", "N° dossier", "MRN", "id", "patient_id", "NHS number")),
    ("v4", [f"1 54 03 75 112 {row:03} 42" for row in ROWS]),
    ("v5", [f"1540375112{row:03}" for row in ROWS]),
    *((header, BIRTHS) for header in ("Date de naissance", "DDN", "dob", "Né(e) le", "birthDate", "BRTHDTC")),
    ("Adresse", [f"Les {name}s" for name in SURNAMES]),
    ("v6", [f"{row + 1} rue des {name}s" for row, name in enumerate(SURNAMES)]),
    ("Code postal", [str(75001 + row) for row in ROWS]),
    ("Tél", [str(612_345_600 + row) for row in ROWS]),
    ("v7", [f"06 12 34 56 {row:02}" for row in ROWS]),
    ("v8", sparse("someone@example.org")),
    ("Commentaire", sparse("RAS")),
    ("v9", sparse("her daughter works in the laundry")),
    ("v10", [f"seen again at home on day {row} with his wife" for row in ROWS]),
]
ORDINARY = [
    *((header, cycled(DRUGS)) for header in ("Nom du médicament", "drug_name", "antibiotique", "v1")),
    *((header, cycled(DIAGNOSES)) for header in ("Diagnostic", "diagnosis name", "v2")),
    *(
        (header, cycled(["Henri Mondor", "Saint Louis", "Robert Debré"]))
        for header in ("Centre", "Nom du centre", "site_name")
    ),
    ("Cause of death", sparse("septic shock after a perforated ulcer", "massive stroke")),
    ("redcap_event_name", cycled(["baseline_arm_1", "month_6_arm_1"])),
    *((header, ADMISSIONS) for header in ("Date d'admission", "date_deces", "Date d'accouchement")),
    *((header, [str(2500 + 17 * row) for row in ROWS]) for header in ("Poids de naissance", "birth weight")),
    *((header, [str(row + 1) for row in ROWS]) for header in ("id", "Patient", "Note", "NOM", "IPP score")),
    ("id", [f"P{row:03}" for row in ROWS]),
    ("platelets", [str(150_000 + 3001 * row) for row in ROWS]),
    *((header, cycled(["Oui", "Non"])) for header in ("IPP", "Suivi téléphone", "Adressé", "Né à terme")),
    ("Adressé par", cycled(["Médecin traitant", "Urgences", "Spécialiste"])),
    ("ICD", [f"K{row:02}.{row % 9}" for row in ROWS]),
    ("TA", [f"{110 + row}/{60 + row}" for row in ROWS]),
]


@pytest.mark.parametrize(("cases", "verdict"), [(IDENTIFYING, True), (ORDINARY, False)])
def test_headers_and_contents(cases, verdict):
    assert [header for header, texts in cases if identifies(column_from_text(header, texts)) != verdict] == []


def test_a_birth_date_is_known_by_its_distance_from_the_others():
    table = with_proposals(Table((column_from_text("d1", BIRTHS), column_from_text("d2", ADMISSIONS))))
    assert [column.identifying for column in table.columns] == [True, False]


def test_no_example_raises_an_alarm():
    assert [each.name for example in EXAMPLES.values() for each in example.read().columns if each.identifying] == []


def test_a_project_that_never_said_gets_the_proposal(tmp_path):
    save(Project(Table((column_from_text("nom", SURNAMES), column_from_text("x", RECORDS)))), tmp_path / "p.clinistat")
    assert [column.identifying for column in load(tmp_path / "p.clinistat").source.columns] == [True, False]


def test_the_verdict_is_made_on_import():
    table = read_table(NAMED).take(np.arange(2))
    assert [column.name for column in table.columns if column.identifying] == ["id", "name", "birth date", "comment"]
