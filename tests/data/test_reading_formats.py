import csv
import datetime
import decimal
import random

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from analysis.core.errors import Refusal
from analysis.data.levels import default_event
from analysis.data.questions import open_question
from analysis.data.readers.settings import SeveralSheets
from tests.data.reading import AS_SAVED, cells, contents, notes, read


def as_numbers(column):
    return (column.codes == default_event(column.without_unused_levels()) if column.levels else column.numbers).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *("clean.csv", "excel-french.csv", "excel-unicode.txt", "letter-case.csv", "title-and-empty-rows.csv"),
        *("true-false.csv", "two-sheets.xlsx", "two-sheets.xls", "two-sheets.ods", "labels.dta", "coded-one-two.sav"),
    ],
)
def test_every_format_gives_the_clean_file(name):
    with (AS_SAVED / "clean.csv").open(encoding="utf-8") as file:
        clean = np.array(list(csv.reader(file))[1:], float)
    table = read(AS_SAVED / name).table
    assert [as_numbers(column) for column in table.columns] == clean.T.tolist()
    assert not any(map(open_question, table.columns))


@pytest.fixture
def workbook(tmp_path):
    def written(merge=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cell_range in merge:
                sheet.merge_cells(cell_range)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return written


def test_a_workbook_keeps_its_types(workbook):
    day = datetime.datetime(2025, 4, 3)
    rows = [
        ["id", "stored", "typed", "day", "died", "ratio", "time"],
        ["007", 1.234, "0,435", day, True, "#DIV/0!", datetime.time(8, 30)],
        ["008", 709, 2.5, day.replace(hour=8), False, 0.1 + 0.2, None],
    ]
    imported = read(workbook(data=rows))
    assert contents(imported.table) == {
        "id": ["007", "008"],
        "stored": [1.234, 709],
        "typed": [0.435, 2.5],
        "day": ["2025-04-03", "2025-04-03 08:00:00"],
        "died": ["TRUE", "FALSE"],
        "ratio": [None, 0.3],
        "time": ["08:30:00", None],
    }
    assert "#DIV/0!" in notes(imported)


def test_merged_cells_give_their_value_to_each_row(workbook):
    path = workbook(merge=["A2:A3"], data=[["patient", "kg"], ["P1", 70], [None, 71], ["P2", 60]])
    assert cells(read(path).table["patient"]) == ["P1", "P1", "P2"]
    assert cells(read(path, fill_merged=False).table["patient"]) == ["P1", None, "P2"]


def test_several_sheets_with_data_are_a_question(workbook):
    path = workbook(notes=[["Read me"], ["first"]], old=[["a", "b"], [1, 2]], new=[["a", "b"], [3, 4]])
    with pytest.raises(SeveralSheets, match="old, new"):
        read(path)
    assert contents(read(path, sheet="new").table) == {"a": [3], "b": [4]}
    with pytest.raises(Refusal, match="no sheet named “2026”"):
        read(path, sheet="2026")


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_built(workbook):
    path = workbook(data=[["a", "b"], [1, 2]])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(path)
    assert contents(read(path).table) == {"a": [1], "b": [2]}
    book.active["XFD1048576"] = "x"
    book.save(path)
    with pytest.raises(Refusal, match="the limit is"):
        read(path)


def test_the_content_decides_between_text_and_workbook(tmp_path):
    (tmp_path / "export.xls").write_text("a\tb\n1\t2\n")
    (tmp_path / "renamed.csv").write_bytes((AS_SAVED / "two-sheets.xlsx").read_bytes())
    assert [len(read(tmp_path / name).table) for name in ("export.xls", "renamed.csv")] == [1, 189]


def test_spss_labels_and_missing_ranges(tmp_path):
    data = {
        "age": [30, 41, 997, 998, 52, 63],
        "pain": [0, 2, 3, 5, 7, 10],
        "income": [10, 20, 30, 40, 50, 88],
        "stage": [3, 1, 2, 9, 1, 4],
        "sex": ["f", "m", "x", "f", "m", "f"],
        "seen": [datetime.date(2025, 4, 3)] * 5 + [None],
    }
    pyreadstat.write_sav(
        pd.DataFrame(data),
        tmp_path / "ward.sav",
        column_labels={"age": "Âge"},
        variable_value_labels={
            "age": {997: "Refused", 998: "Unknown"},
            "pain": {0: "None", 10: "Worst"},
            "income": {88: "Refused"},
            "stage": {1: "Mild", 2: "Bad", 3: "Awful", 9: "Unknown"},
            "sex": {"f": "Female", "m": "Male"},
        },
        missing_ranges={"age": [{"lo": 990, "hi": 999}], "stage": [9], "sex": ["x"]},
    )
    table = read(tmp_path / "ward.sav").table
    assert (table["age"].label, cells(table["age"])) == ("Âge", [30, 41, None, None, 52, 63])
    assert cells(table["stage"]) == ["Awful", "Mild", "Bad", None, "Mild", "4"]
    assert [level.value for level in table["stage"].levels] == [1, 2, 3, 4, 9]
    assert cells(table["sex"]) == ["Female", "Male", None, "Female", "Male", "Female"]
    assert cells(table["seen"]) == ["2025-04-03"] * 5 + [None]
    assert cells(table["pain"]) == data["pain"]
    assert open_question(table["income"]).values == ("88 (Refused)",)
    assert cells(read(tmp_path / "ward.sav", columns={"income": {"type": "continuous"}}).table["income"])[-1] == 88


def test_stata_tagged_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"kg": [70.5, "a", None, 80.0], "smoker": [0, 1, "b", 1]}),
        tmp_path / "ward.dta",
        variable_value_labels={"smoker": {0: "No", 1: "Yes", "b": "Not asked"}},
        missing_user_values={"kg": ["a"], "smoker": ["b"]},
    )
    table = read(tmp_path / "ward.dta").table
    assert contents(table) == {"kg": [70.5, None, None, 80], "smoker": ["No", "Yes", None, "Yes"]}
    assert (table["kg"].cell(1), table["smoker"].cell(2)) == (".a", "Not asked")
    assert not any(map(open_question, table.columns))


def test_spss_portable(tmp_path):
    pyreadstat.write_por(pd.DataFrame({"KG": [70.5, None], "ARM": ["A", "B"]}), tmp_path / "ward.por")
    assert contents(read(tmp_path / "ward.por").table) == {"KG": [70.5, None], "ARM": ["A", "B"]}


def test_sas_transport(tmp_path):
    frame = pd.DataFrame({"kg": [70.5, None], "arm": ["A", "B"]})
    pyreadstat.write_xport(frame, tmp_path / "ward.xpt", column_labels=["Weight", "Arm"])
    table = read(tmp_path / "ward.xpt").table
    assert (contents(table), table["kg"].label) == ({"kg": [70.5, None], "arm": ["A", "B"]}, "Weight")


def test_r_data_frames():
    """Written by as_saved/make.R."""
    imported = read(AS_SAVED / "ward.rds")
    assert contents(imported.table) == {
        "stage": ["late", "early", None, "middle"],
        "visits": [1, None, 3, 4],
        "weight": [70.5, None, 1.234, 80],
        "died": ["TRUE", "FALSE", None, "TRUE"],
        "seen": ["2025-04-03", None, "1969-12-31", "2024-02-29"],
        "at": ["2025-07-01 08:30:00", None, "2025-01-01 23:30:00", "2025-01-02"],
        "town": ["Genève", None, "007", "Lyon"],
        "number": [1, 2, 3, 4],
        "smoker": ["No", "Yes", None, "Yes"],
        "scaled": [-1, 0, 1, 0],
    }
    assert [level.value for level in imported.table["stage"].levels] == ["middle", "early", "late"]
    assert imported.table["weight"].label == "Poids à l’entrée" and "nested" in notes(imported)
    with pytest.raises(SeveralSheets, match="ward, other"):
        read(AS_SAVED / "wards.RData")
    assert contents(read(AS_SAVED / "wards.RData", sheet="ward").table) == contents(imported.table)


def test_parquet(tmp_path):
    columns = {
        "id": pa.array([2**53 + 1, None]),
        "n": pa.array([None, 3], pa.uint8()),
        "dose": pa.array([decimal.Decimal("1.25"), None]),
        "stage": pa.DictionaryArray.from_arrays([1, 0], ["mild", "bad"]),
        "died": [True, None],
        "day": [datetime.date(2025, 4, 3), None],
        "at": pa.array([0, None], pa.timestamp("s", "Europe/Paris")),
        "nested": [[1], [2]],
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "ward.parquet")
    table = read(tmp_path / "ward.parquet").table
    assert contents(table) == {
        "id": ["9007199254740993", None],
        "n": [None, 3],
        "dose": [1.25, None],
        "stage": ["bad", "mild"],
        "died": ["true", None],
        "day": ["2025-04-03", None],
        "at": ["1970-01-01 01:00:00", None],
    }
    assert [level.value for level in table["stage"].levels] == ["mild", "bad"]


BINARY = ["two-sheets.xlsx", "two-sheets.xls", "two-sheets.ods", "labels.dta", "user-missing.sav", "ward.rds"]


@pytest.mark.parametrize("name", BINARY)
def test_a_truncated_or_misnamed_file_gets_a_message(tmp_path, name):
    content = (AS_SAVED / name).read_bytes()
    for damaged in (content[: len(content) // 2], content[:20], b"\x89PNG\r\n\x1a\n" + bytes(99)):
        (tmp_path / name).write_bytes(damaged)
        with pytest.raises(Refusal, match=name):
            read(tmp_path / name)


@pytest.mark.parametrize("name", BINARY)
def test_a_damaged_file_gives_a_table_or_a_message(tmp_path, name):
    chance, content = random.Random(name), (AS_SAVED / name).read_bytes()
    for _ in range(25):
        damaged = bytearray(content)
        damaged[chance.randrange(min(len(content), 3000))] = chance.randrange(256)
        (tmp_path / name).write_bytes(damaged)
        try:
            assert len(read(tmp_path / name).table)
        except Refusal as refusal:
            assert str(refusal)


def test_files_that_cannot_be_opened(tmp_path, monkeypatch):
    (tmp_path / "secret.sav").write_bytes(b"\x1c" + bytes(7) + b"ENCRYPTEDSAV" + bytes(40))
    causes = {
        "absent.csv": "not found",
        ".": "a folder",
        "secret.sav": "by a password",
        AS_SAVED / "password.xlsx": "by a password",
    }
    for name, cause in causes.items():
        with pytest.raises(Refusal, match=cause):
            read(tmp_path / name)

    def locked(*arguments):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(type(tmp_path), "open", locked)
    with pytest.raises(Refusal, match="another program has it open"):
        read(tmp_path / "secret.sav")
