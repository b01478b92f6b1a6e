from pathlib import Path

import numpy as np
import pytest

from analysis.blocks.curves.new_files import read_new_curves
from analysis.blocks.curves.options import CurveOptions
from analysis.core.errors import Refusal
from analysis.core.text import render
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
IN_MILLISECONDS = "".join(f"{100 * n},{force}\n" for n, force in enumerate(FORCES))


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
    path, diagnoses = likely_diagnoses(folder)
    assembly = assemble(folder, diagnoses, Choices(path))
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


def test_files_in_other_units_are_converted_to_the_commonest(tmp_path):
    files = dict.fromkeys(["P1.csv", "P2.csv"], lines("Time (s),Force (N)\n", "{t},{f}\n"))
    files["P3.csv"] = "Time (ms),Force (kg)\n" + IN_MILLISECONDS
    assembly = assemble(folder_of(tmp_path, files), None, Choices())
    time, force = assembly.table["time"], assembly.table["force"]
    assert (time.title_with_unit, force.title_with_unit) == ("Time (s)", "Force (N)")
    np.testing.assert_allclose(time.numbers, np.tile(TIMES, 3))
    np.testing.assert_allclose(force.numbers[-20:], 9.80665 * FORCES)
    assert render(assembly.problems[0]) == "1 file in ms was converted to s."
    with pytest.raises(Refusal, match="in N and some in kPa"):
        assemble(folder_of(tmp_path, {"P4.csv": lines("Time (s),Force (kPa)\n", "{t},{f}\n")}), None, Choices())


def test_a_clock_in_an_unnamed_other_unit_is_not_mixed_in(tmp_path):
    files = dict.fromkeys(["P1.csv", "P2.csv"], PLAIN) | {"P3.csv": "time,force\n" + IN_MILLISECONDS}
    assembly = assemble(folder_of(tmp_path, files), None, Choices())
    assert cells(assembly.table["id"]) == ["P1", "P2"] and "P3.csv: Left out" in render(assembly.problems[0])


TIDY = [f"P0{person}_{hand}_{number}" for person in (1, 2, 3) for hand in "LR" for number in (1, 2)]


@pytest.mark.parametrize(
    "name",
    ["p03 right 2", "P03-R-try2", "P3_R_2", "P03_R2", "P03R2", "P03 Right hand trial 2", "P03_2_R", "P03_R_2 good one"],
)
def test_one_untidy_name_is_read_like_the_others(name):
    names = Names.of(Path(f"{each}.csv") for each in [*TIDY[:-1], name])
    assert names.identities(names.likeliest())[Path(f"{name}.csv")] == ("P03", "", "R", 2)


def test_a_wards_folder_with_copies_a_false_start_and_a_list_of_any_name(tmp_path):
    files = dict.fromkeys([*TIDY[1:], "P01_L_1 false start", "P02_L_1 - Copy", "P02_R_1 (1)"], PLAIN)
    files["P01_L_2 again"] = PLAIN.replace("71.74", "70")
    files["Hand clinic 2026"] = "No,Group,Dominant side,Injured side\nP1,cut,R,L\nP2,cut,R,R\nP3,healthy,L,\n"
    folder = folder_of(tmp_path, {f"{name}.csv": text for name, text in files.items()})
    path, diagnoses = likely_diagnoses(folder)
    assembly = assemble(folder, diagnoses, Choices(path))
    assert list(map(render, assembly.summary)) == ["12 recordings", "3 people"]
    assert cells(assembly.table["squeeze"])[:4] == ["2", "3", "1", "2"]
    assert cells(assembly.table["Group"]) == ["cut"] * 8 + ["healthy"] * 4
    assert assembly.roles["affected"] == "Injured side"
    assert list(map(render, assembly.problems)) == [
        "P01_L_1 false start.csv: Left out, since its name says that it does not count.",
        "P02_L_1 - Copy.csv: Left out, as a copy of P02_L_1.csv.",
        "P02_R_1 (1).csv: Left out, as a copy of P02_R_1.csv.",
    ]


def test_a_name_is_one_patient_however_macos_writes_its_accents(tmp_path):
    folder = folder_of(tmp_path, dict.fromkeys(["Zoe\u0301_1.csv", "Zoé_2.csv", "Bo_1.csv"], PLAIN))
    assembly = assemble(folder, make_table(patient=["Zoé", "Bo"], status=["ill", "well"]), Choices())
    assert cells(assembly.table["id"]) == ["Bo", "Zoé", "Zoé"]
    assert cells(assembly.table["status"]) == ["well", "ill", "ill"]
