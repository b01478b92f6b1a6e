"""Files that would give a wrong figure without a word, and sound files that would be called damaged."""

import struct
from dataclasses import replace
from datetime import date, timedelta
from zipfile import ZipFile, ZipInfo

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.cells import with_cells
from analysis.data.project import Project
from analysis.data.project_file import load, save
from analysis.data.questions import open_question
from analysis.data.readers.settings import SeveralSheets
from analysis.data.table import date_text, make_column
from tests.data.reading import AS_SAVED, WARD, answer, cells, column_of, contents, read, typed
from tests.running import run


def asked(column):
    question = open_question(column)
    return question and render(question.message)


def workbook(path, **columns):
    book = openpyxl.Workbook()
    for row in (list(columns), *zip(*columns.values(), strict=True)):
        book.active.append(row)
    book.save(path)
    return read(path).table


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([60, 72, 91, 55, -99, -98, -97, -95], (-99, -98, -97, -95)),
        ([60, 72, 97, 55, 997, 998, 999], (997, 998, 999)),
        ([1, 2, 3, 2, 1, 98, 99], (98, 99)),
        ([709, 2500, 4990, -99], (-99,)),
        ([0, 1, 1, 0, -8, -9], (-9, -8)),
        ([95, 96, 97, 98, 99, 97, 88], None),
        ([60, 72, 95, 98, 99, 40], None),
        ([-120, 40, 250, -99], None),
        ([3, 12, 40, 998], None),
    ],
)
def test_missing_codes_do_not_hide_one_another(values, codes):
    question = open_question(make_column("x", values))
    assert (question and question.values) == codes


def test_a_code_is_still_asked_about_once_its_neighbour_is_settled():
    assert open_question(replace(make_column("x", [60, 72, 998, 999]), missing=(999,))).values == (998,)


def test_codes_among_dates_are_held_back(tmp_path):
    pq.write_table(pa.table({"seen": [date(2020, 1, 5), date(2999, 1, 1)]}), tmp_path / "a.parquet")
    assert "2999-01-01 among its dates" in asked(read(tmp_path / "a.parquet").table["seen"])
    death = read(WARD / "code-among-dates.xlsx").table["death"]
    assert open_question(death).values == ("999", "9", "99")
    assert date_text(np.nanmin(death.values)).startswith("2023")
    assert "01-01-2999, 01-01-2995 among its dates" in asked(read(WARD / "several-missing-codes.csv").table["visit"])
    assert "01/01/1900" in asked(column_of("13/02/2023", "01/01/1900", "14/05/2021"))
    assert not asked(column_of("13/02/1901", "01/01/1908", "14/05/1931", "14/05/1950"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Oui O N Non N O O", "Oui Oui Non Non Non Oui Oui"),
        ("Yes y N No No Yes", "Yes Yes No No No Yes"),
        ("1 0 1 0 0 1 oui non", "oui non oui non non oui oui non"),
        ("O A B O non", "O A B O non"),
        ("oui non oui non oui 1 2", "oui non oui non oui 1 2"),
    ],
)
def test_initials_and_digits_beside_yes_and_no(written, meant):
    assert cells(column_of(*written.split())) == meant.split()


def test_each_data_set_of_a_transport_file_is_a_sheet():
    with pytest.raises(SeveralSheets, match="DM, LB"):
        read(WARD / "two-datasets.xpt")
    ages = read(WARD / "two-datasets.xpt", sheet="DM").table["AGE"].numbers
    assert (len(ages), ages.mean()) == (40, pytest.approx(57.1, abs=0.05))
    assert "AGE" not in read(WARD / "two-datasets.xpt", sheet="LB").table


def test_errors_and_uncomputed_formulas_are_no_zeros(tmp_path):
    bmi = read(WARD / "error-cells.ods").table["bmi"]
    assert (np.nanmean(bmi.numbers), np.count_nonzero(~bmi.present)) == (pytest.approx(26.17), 2)
    assert "never computed" in asked(read(WARD / "formulas-never-computed.xlsx").table["bmi"])
    table = workbook(tmp_path / "a.xlsx", kg=[60, 70, 80], bmi=[21.5, 22.5, "=A4/3"])
    assert "never computed" in asked(table["bmi"])
    assert not asked(table["kg"])
    assert cells(replace(table["bmi"], missing=open_question(table["bmi"]).values)) == [21.5, 22.5, None]


def test_swapped_dates_are_asked_about_and_swapped_back():
    table = read(WARD / "half-swapped-dates.xlsx").table
    assert "swapped days and months" in asked(table["admitted"])
    admitted, discharged = (answer(table[name], "swap") for name in ("admitted", "discharged"))
    assert date_text(np.floor(np.median(admitted.numbers))) == "2023-07-02"
    assert (discharged.numbers >= admitted.numbers).all()
    assert not asked(admitted)
    assert cells(answer(table["admitted"], "keep"))[1] == "2023-10-03"


def test_a_date_corrected_by_hand_is_not_swapped_again():
    admitted = read(WARD / "half-swapped-dates.xlsx").table["admitted"]
    corrected = with_cells(admitted, np.array([1]), [float((date(2023, 3, 10) - date(1970, 1, 1)).days)])
    assert cells(answer(corrected, "swap"))[1] == "2023-03-10"


@pytest.mark.parametrize("seed", range(5))
def test_whatever_a_spreadsheet_swaps_comes_back(tmp_path, seed):
    days = [date(2020, 1, 1) + timedelta(int(day)) for day in np.random.default_rng(seed).integers(0, 999, 30)]
    saved = [date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    table = workbook(tmp_path / "a.xlsx", swapped=saved, sound=days)
    assert cells(answer(table["swapped"], "swap")) == cells(table["sound"]) == list(map(str, days))
    assert not asked(table["sound"])


def test_ranges_that_became_dates_are_restored(tmp_path):
    first, second, october = date(2024, 2, 1), date(2024, 4, 3), date(2014, 10, 1)
    table = workbook(
        tmp_path / "a.xlsx",
        mixed=[0, first, second, october, "15-19", first],
        alone=[first, second] * 3,
        visits=[date(2024, 1, 15), date(2024, 6, 20)] * 3,
    )
    assert "turned ranges into dates" in asked(table["mixed"])
    restored = answer(table["mixed"], "ranges")
    assert cells(restored) == ["0", "1-2", "3-4", "10-14", "15-19", "1-2"]
    assert [level.value for level in restored.levels] == ["0", "1-2", "3-4", "10-14", "15-19"]
    assert cells(answer(table["alone"], "ranges"))[:2] == ["1-2", "3-4"]
    assert (table["visits"].kind, asked(table["visits"])) == ("date", None)


def test_births_of_the_twenties(tmp_path):
    table = read(WARD / "two-digit-births.csv").table
    assert "2029 may stand for 1929" in asked(table["birth"])
    assert not asked(table["admitted"])
    ages = (table["admitted"].numbers - answer(table["birth"], "1900s").numbers) / 365.25
    assert np.floor(ages).mean() == pytest.approx(89.5, abs=0.05)
    stored = workbook(tmp_path / "a.xlsx", naissance=[date(year, 5, 20) for year in (1934, 2027, 1961, 2003)])
    assert [cell[:4] for cell in cells(answer(stored["naissance"], "1900s"))] == ["1934", "1927", "1961", "2003"]
    assert not asked(column_of("13/01/98", "14/02/05", "15/03/12", "16/04/23"))


def test_early_births_are_asked_about_though_birth_dates_are_not_analysed():
    with pytest.raises(Refusal, match="two digits"):
        run("table_one", read(WARD / "two-digit-births.csv").table, describe=["birth"])


def test_a_question_outlives_the_project_file(tmp_path):
    save(Project(read(WARD / "two-digit-births.csv").table), tmp_path / "a.clinistat")
    assert cells(answer(load(tmp_path / "a.clinistat").source["birth"], "1900s"))[0] == "1929-01-13"


def test_two_answers_are_no_decimal():
    column = read(WARD / "answer-codes.csv").table["complications"]
    assert "two answers or a decimal" in asked(column)
    assert answer(column, "several").answers[0].numbers.sum() == 18
    assert cells(answer(column, "numbers"))[:2] == [1.2, 2.4]
    assert contents(typed("id;k;dose\n1;3,5;1,5\n2;4,1;2,5\n3;3,8;3\n"))["dose"] == [1.5, 2.5, 3]


def test_diagnostic_codes_keep_their_zeros():
    codes = ["250.1", "250.10", "038.9", "401.9", "250.1"]
    assert cells(column_of(*codes, name="ICD-9")) == cells(column_of(*codes, type="categorical")) == codes
    assert not asked(column_of(*codes, name="ICD-9"))
    assert "whose zero matters" in asked(column_of(*codes))
    assert cells(answer(column_of(*codes), "codes")) == codes
    assert cells(answer(column_of("072.5", "101.0"), "numbers")) == [72.5, 101]
    assert cells(column_of("1.1", "1.10", "1.2", type="categorical")) == ["1.1", "1.10", "1.2"]
    assert cells(column_of("7.1", "7.10", "7.35")) == [7.1, 7.1, 7.35]


def test_durations_past_a_day_are_not_dates_of_1900():
    table = read(WARD / "durations.xlsx").table
    assert cells(table["vent_hmm"]) == cells(table["vent"])
    assert cells(table["vent"])[:2] == ["09:55:00", "62:20:00"]


def test_a_workbook_whose_timestamps_disagree_is_read(tmp_path):
    with ZipFile(AS_SAVED / "two-sheets.xlsx") as source, ZipFile(tmp_path / "a.xlsx", "w") as copy:
        for name in source.namelist():
            member = ZipInfo(name)
            # The flags promise one time, and three follow.
            member.extra = struct.pack("<HHB3I", 0x5455, 13, 1, 1, 2, 3)
            copy.writestr(member, source.read(name))
    assert contents(read(tmp_path / "a.xlsx").table) == contents(read(AS_SAVED / "two-sheets.xlsx").table)


def test_a_file_that_cannot_be_read_is_called_what_it_is(tmp_path):
    for name, member in (("a.numbers", "Index/Document.iwa"), ("a.zip", "data.csv")):
        with ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(member, "x")
    (tmp_path / "b.numbers").mkdir()
    (tmp_path / "a.xls").write_text('<?xml version="1.0"?>\n<Workbook><Worksheet><Table><Row/></Table></Worksheet>')
    (tmp_path / "b.xls").write_text("<html><body><table><tr><td>é</td></tr></table>", encoding="utf-16")
    causes = {
        tmp_path / "a.numbers": "Numbers document",
        tmp_path / "b.numbers": "Numbers document",
        tmp_path / "a.zip": "zip archive",
        tmp_path / "a.xls": "XML document",
        tmp_path / "b.xls": "web page",
        WARD / "web-page.xls": "web page",
        WARD / "workspace.RData": "fitted model.*saveRDS",
    }
    for path, cause in causes.items():
        with pytest.raises(Refusal, match=cause):
            read(path)
