from pathlib import Path

import numpy as np
import pytest

from analysis.blocks.curves.new_files import read_new_curves
from analysis.blocks.curves.options import CurveOptions
from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.readers import read_table
from analysis.data.recording_names import Names
from analysis.data.recordings import read_folder
from analysis.data.recordings_table import Choices, assemble, force_names, likely_diagnoses
from analysis.data.table import make_table

TIMES = np.arange(20) / 10
FORCES = np.round(100 * np.sin(TIMES * 1.6), 2)


def lines(header, form):
    rows = enumerate(zip(TIMES, FORCES, strict=True))
    return header + "".join(form.format(n=n, t=time, f=force) for n, (time, force) in rows)


PLAIN = lines("time,force\n", "{t},{f}\n")


def folder_of(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return read_folder(tmp_path)


def cells(column):
    return [render(column.cell(row)) for row in range(0, len(column), len(TIMES))]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        lines("", "{t},{f}\n"),
        lines("", "{t} {f}\n"),
        lines("Force (N);Temps (s)\n", "{f};{t}\r\n").replace(".", ","),
        lines("Dynamometer export\n\nsample\tclock\tpatient\tgrip\n", "{n}\t{t}\t12\t{f}\n"),
    ],
)
def test_a_recording_as_devices_save_it(tmp_path, text):
    table = assemble(folder_of(tmp_path, {"P1.txt": text}), None, Choices()).table
    np.testing.assert_allclose(table["time"].numbers, TIMES)
    np.testing.assert_allclose(table["force"].numbers, FORCES)


def test_a_file_of_forces_alone_has_its_samples_numbered(tmp_path):
    table = assemble(folder_of(tmp_path, {"P1.csv": lines("N\n", "{f}\n")}), None, Choices()).table
    np.testing.assert_allclose(table["time"].numbers, np.arange(20))


def test_squeezes_join_their_diagnoses_and_every_mismatch_is_named(tmp_path):
    files = dict.fromkeys(["P1_1.csv", "p1_2.csv", "P2_10.csv", "P2_2.csv", "P3_1.csv", "._P1_1.csv"], PLAIN)
    files |= {"notes.txt": "Seen by\nthe nurse\n", "diagnoses.csv": "n,patient,status\n1,p2,ill\n2,P1,well\n3,P4,ill\n"}
    folder = folder_of(tmp_path, files)
    path = likely_diagnoses(folder)
    assembly = assemble(folder, read_table(path), Choices(path))
    assert assembly.roles == {"id": "id", "squeeze": "squeeze", "group": "status", "time": "time", "value": "force"}
    assert cells(assembly.table["id"]) == ["P1", "P1", "P2", "P2", "P3"]
    assert cells(assembly.table["squeeze"]) == ["1", "2", "2", "10", "1"]
    assert cells(assembly.table["status"]) == ["well", "well", "ill", "ill", ""]
    assert list(map(render, assembly.problems)) == [
        "notes.txt: No column of forces was found.",
        "Not in the table of diagnoses, so treated as new patients: P3.",
        "In the table of diagnoses, but without a recording: P4.",
    ]


def test_ids_match_without_their_shared_prefix_and_never_by_row_number(tmp_path):
    folder = folder_of(tmp_path, dict.fromkeys(["subject_01.csv", "subject_02.csv", "subject_03.csv"], PLAIN))
    assembly = assemble(folder, make_table(row=[1, 2, 3], id=[3, 2, 7], group=["c", "b", "x"]), Choices())
    assert cells(assembly.table["group"]) == ["", "b", "c"]


@pytest.mark.parametrize(
    ("names", "numbered"),
    [
        (["A_1", "A_2", "B_1", "B_2"], True),
        (["A-essai1", "A-essai2", "B (1)", "B (2)"], True),
        (["patient_1", "patient_2", "patient_3"], False),
        (["P1", "P2", "Q1", "Q2"], False),
        ([f"{group}_{number}" for group in ("healthy", "ra") for number in range(15)], False),
    ],
)
def test_squeeze_numbers_are_told_from_patient_numbers(names, numbered):
    assert ("squeeze" in Names.of(Path(f"{name}.csv") for name in names).likeliest()) is numbered


@pytest.mark.parametrize(
    ("form", "first"),
    [
        ("P00{p}_{h}_{n}", ("P001", "", "L", 1)),
        ("P00{p}{h}{n}", ("P001", "", "L", 1)),
        ("{h}_P00{p}_{n}", ("P001", "", "L", 1)),
        ("patient_{p} {main} (essai{n})", ("patient_1", "", "L", 1)),
        ("P{p}_grip_V{n}_{h}", ("P1", "V1", "L", 1)),
        ("P{p}_2026-03-0{n}_{h}", ("P1", "2026-03-01", "L", 1)),
    ],
)
def test_hands_and_visits_are_read_from_the_names(form, first):
    sides = (("L", "gauche"), ("R", "droite"))
    paths = [
        Path(form.format(p=p, h=h, main=main, n=n) + ".csv") for p in (1, 2, 3) for h, main in sides for n in (1, 2)
    ]
    names = Names.of(paths)
    found = names.identities(names.likeliest())
    assert len(found) == 12 and len({each.id for each in found.values()}) == 3
    assert found[paths[0]] == first


def test_the_user_says_what_a_part_is(tmp_path):
    folder = folder_of(tmp_path, dict.fromkeys(["A_x_1.csv", "A_y_1.csv", "B_x_2.csv", "B_y_2.csv"], PLAIN))
    assembly = assemble(folder, None, Choices(reading=("id", "hand", "nothing")))
    assert (cells(assembly.table["id"]), cells(assembly.table["hand"])) == (list("AABB"), list("xyxy"))
    with pytest.raises(Refusal, match="name the same recording"):
        assemble(folder, None, Choices(reading=("id", "nothing", "squeeze")))


def test_the_force_is_asked_for_where_two_columns_could_be_it(tmp_path):
    folder = folder_of(tmp_path, {"P1.csv": lines("t,left,right\n", "{t},{f},{f}1\n")})
    assert force_names(folder) == ["left", "right"]
    with pytest.raises(Refusal, match="Choose the one that is the force"):
        assemble(folder, None, Choices())
    np.testing.assert_allclose(assemble(folder, None, Choices(force="left")).table["left"].numbers, FORCES)


@pytest.mark.parametrize(
    ("names", "diagnoses", "words"),
    [
        ([], None, "holds no data file"),
        (["P1.csv", "P1.txt"], None, "name the same recording"),
        (["P1.csv"], make_table(id=["Q1"], group=["a"]), "No file’s name"),
        (["P1.csv"], make_table(id=["P1", "P1"], group=["a", "b"]), "several rows for P1"),
    ],
)
def test_refusals_name_the_cause(tmp_path, names, diagnoses, words):
    with pytest.raises(Refusal, match=words):
        assemble(folder_of(tmp_path, dict.fromkeys(names, PLAIN)), diagnoses, Choices())


def test_new_patients_come_from_recordings_or_from_tables(tmp_path):
    files = {
        "A_2.csv": PLAIN.replace("0.5,71.74", "0.5,"),
        "A_1.csv": PLAIN,
        "long.csv": lines("id,time,force\n", "B,{t},{f}\n"),
        "wide.csv": f"id,{','.join(map(str, TIMES))}\nC,{','.join(map(str, FORCES))}\n",
    }
    folder_of(tmp_path, files)
    options = CurveOptions(id="id", group="status", time="time", value="force", squeeze="n")
    long, wide, joined = read_new_curves([tmp_path / name for name in files], options)
    assert (long.name, wide.name, joined.name) == ("B", "C", "A")
    assert long.squeezes == wide.squeezes == joined.squeezes[:1]
    assert joined.squeezes[1].values == tuple(np.delete(FORCES, 5))


def test_a_new_patients_file_with_two_recordings_is_refused(tmp_path):
    folder_of(tmp_path, {"A.csv": PLAIN + lines("", "{t},{f}\n")})
    with pytest.raises(Refusal, match=r"A\.csv: Its times start again"):
        read_new_curves([tmp_path / "A.csv"], CurveOptions())


def test_the_units_in_the_headers_are_kept_where_the_files_agree(tmp_path):
    files = {f"P{n}.csv": lines(f"Time (s),Force ({unit})\n", "{t},{f}\n") for n, unit in enumerate(("N", "kg"))}
    table = assemble(folder_of(tmp_path, files), None, Choices()).table
    assert (table["time"].title_with_unit, table["force"].title_with_unit) == ("Time (s)", "Force")


def test_a_name_is_one_patient_however_macos_writes_its_accents(tmp_path):
    folder = folder_of(tmp_path, dict.fromkeys(["Zoe\u0301_1.csv", "Zoé_2.csv", "Bo_1.csv"], PLAIN))
    assembly = assemble(folder, make_table(patient=["Zoé", "Bo"], status=["ill", "well"]), Choices())
    assert cells(assembly.table["id"]) == ["Bo", "Zoé", "Zoé"]
    assert cells(assembly.table["status"]) == ["well", "ill", "ill"]
