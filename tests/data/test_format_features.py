"""What each format's specification allows, and a library could get silently wrong."""

import datetime
import decimal
import gzip
import uuid
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

from analysis.core.errors import Refusal
from analysis.data import project_file
from analysis.data.project import Project
from analysis.data.questions import open_question
from tests.data.reading import AS_SAVED, cells, contents, notes, read

# 3 April 2025, counted from each program's day zero.
DAYS = (datetime.date(2025, 4, 3) - datetime.date(1960, 1, 1)).days
SPSS_SECONDS = (datetime.date(2025, 4, 3) - datetime.date(1582, 10, 14)).days * 86_400
HALF_PAST_EIGHT = 8.5 * 3600
WRITERS = {".dta": pyreadstat.write_dta, ".sav": pyreadstat.write_sav, ".xpt": pyreadstat.write_xport}


def rewrite(path, member, old, new):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members[member]
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new) if name == member else content)


@pytest.mark.parametrize(
    ("suffix", "display_format", "stored", "expected"),
    [
        *((".dta", each, DAYS, "2025-04-03") for each in ("%td", "%-td", "%d", "%tdDD/NN/CCYY", "%tdnn/dd/CCYY")),
        (".dta", "%tcDDmonCCYY_HH:MM", (DAYS * 86_400 + HALF_PAST_EIGHT) * 1000, "2025-04-03 08:30:00"),
        (".dta", "%tcHH:MM", (DAYS * 86_400 + HALF_PAST_EIGHT) * 1000, "2025-04-03 08:30:00"),
        (".dta", "%tcHH:MM", HALF_PAST_EIGHT * 1000, "08:30:00"),
        (".dta", "%tm", 783, 783),
        (".dta", "%9.0g", DAYS, DAYS),
        *((".sav", each, SPSS_SECONDS, "2025-04-03") for each in ("DATE11", "EDATE10", "MOYR8")),
        (".sav", "DATE11", SPSS_SECONDS + HALF_PAST_EIGHT, "2025-04-03"),
        (".dta", "%td", DAYS + 0.75, "2025-04-03"),
        (".xpt", "DATE9.", DAYS + 0.75, "2025-04-03"),
        (".sav", "DATETIME20", SPSS_SECONDS + HALF_PAST_EIGHT, "2025-04-03 08:30:00"),
        (".sav", "TIME8", 26.5 * 3600, "26:30:00"),
        (".sav", "TIME11.2", -90.25, "-00:01:30.250"),
        (".sav", "DOLLAR8", 12, 12),
        *((".xpt", each, DAYS, "2025-04-03") for each in ("DATE9.", "DDMMYYS10.", "FRADFDD10.", "MONYY7.")),
        *((".xpt", each, DAYS * 86_400, "2025-04-03") for each in ("DATETIME20.", "DTDATE9.", "E8601DT19.")),
        (".xpt", "TIME8.", HALF_PAST_EIGHT, "08:30:00"),
        (".xpt", "BEST12.", DAYS, DAYS),
    ],
)
def test_the_display_format_tells_dates_and_times(tmp_path, suffix, display_format, stored, expected):
    path = tmp_path / f"ward{suffix}"
    WRITERS[suffix](pd.DataFrame({"n": [1, 2], "x": [stored, np.nan]}), path, variable_format={"x": display_format})
    assert cells(read(path).table["x"]) == [expected, None]


def test_the_missing_code_of_a_date_is_no_date(tmp_path):
    path, frame = tmp_path / "ward.sav", pd.DataFrame({"seen": [SPSS_SECONDS, 99.0]})
    pyreadstat.write_sav(frame, path, variable_format={"seen": "DATE11"}, missing_ranges={"seen": [99.0]})
    assert cells(read(path).table["seen"]) == ["2025-04-03", None]


def test_two_codes_with_one_label_stay_apart(tmp_path):
    path, labels = tmp_path / "ward.sav", {1: "Other", 2: "Hip", 3: "Other"}
    pyreadstat.write_sav(pd.DataFrame({"site": [1, 2, 3]}), path, variable_value_labels={"site": labels})
    assert cells(read(path).table["site"]) == ["Other (1)", "Hip", "Other (3)"]


def test_single_precision_gives_the_numbers_typed(tmp_path):
    frame = pd.DataFrame({"hba1c": np.float32([7.1, 999.9, 123_456_792, np.nan])})
    frame.to_stata(tmp_path / "ward.dta", write_index=False)
    frame.to_parquet(tmp_path / "ward.parquet")
    for name in ("ward.dta", "ward.parquet"):
        assert cells(read(tmp_path / name).table["hba1c"]) == [7.1, 999.9, 123_456_792, None]


def test_odd_r_values_are_asked_about_and_survive_a_project(tmp_path):
    """Written by as_saved/make.R."""
    imported = read(AS_SAVED / "odd.rds")
    project_file.save(Project(imported.table), tmp_path / "odd.clinistat")
    table = project_file.load(tmp_path / "odd.clinistat").source
    universal = ["1970-01-01", "1970-01-01 01:00:00"]
    assert contents(table) == {
        "ratio": [1.5, None],
        "day": ["1970-01-01", None],
        "zoneless": universal,
        "unknown_zone": universal,
        "never": ["1970-01-01 01:00:00", None],
        "stay": [1, 4.5],
        "score": [1, None],
    }
    assert [open_question(table[name]).values for name in ("ratio", "day")] == [("inf",), ("3000000",)]
    assert table["stay"].unit == "weeks" and "“zoneless” names no time zone" in notes(imported)


def test_r_for_windows_wrote_unmarked_strings_in_its_code_page(tmp_path):
    def counted(text):
        return len(text).to_bytes(4) + text

    content = gzip.decompress((AS_SAVED / "ward.rds").read_bytes())
    start = content.index(counted("Genève".encode()))
    unmarked = b"\0\0\0\x09" + counted("Genève".encode("cp1252"))
    content = content[: start - 4] + unmarked + content[start + 11 :]
    (tmp_path / "ward.rds").write_bytes(content.replace(counted(b"UTF-8"), counted(b"CP1252"), 1))
    assert cells(read(tmp_path / "ward.rds").table["town"])[0] == "Genève"


def test_a_transport_file_names_no_encoding(tmp_path):
    path = tmp_path / "ward.xpt"
    pyreadstat.write_xport(pd.DataFrame({"town": ["Geneve"]}), path)
    path.write_bytes(path.read_bytes().replace(b"Geneve", "Genève".encode("cp1252")))
    with pytest.raises(Refusal, match="accents in an encoding"):
        read(path)


def test_parquet_types(tmp_path):
    columns = {
        "dose": [decimal.Decimal("7.10"), None],
        "id": [decimal.Decimal(10**19), decimal.Decimal(10**19 + 1)],
        "arm": pa.array(["", "A"]).dictionary_encode(),
        "day": pa.array([0, 3_000_000], pa.date32()),
        "stay": pa.array([43_200, None], pa.duration("s")),
        "key": pa.array([uuid.UUID(int=2**127).bytes] * 2, pa.uuid()),
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "ward.parquet")
    imported = read(tmp_path / "ward.parquet")
    assert contents(imported.table) == {
        "dose": [7.1, None],
        "id": [str(10**19), str(10**19 + 1)],
        "arm": [None, "A"],
        "day": ["1970-01-01", None],
        "stay": [0.5, None],
    }
    assert imported.table["stay"].unit == "days" and "left out: key" in notes(imported)


def test_the_dates_of_a_mac_workbook_count_from_1904(tmp_path):
    path = tmp_path / "ward.xlsx"
    with xlsxwriter.Workbook(path, {"date_1904": True, "default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet().write_column(0, 0, ["seen", datetime.date(2025, 4, 3)])
    # Excel adds a second element of that name, which has made calamine forget the first.
    second = b'<extLst><ext xmlns:x15="x15"><x15:workbookPr chartTrackingRefBase="1"/></ext></extLst></workbook>'
    rewrite(path, "xl/workbook.xml", b"</workbook>", second)
    assert cells(read(path).table["seen"]) == ["2025-04-03"]


def test_durations_errors_and_merges_away_from_the_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "ward.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("C3", ["id", "delay", "crp"])
        sheet.merge_range("C4:C5", "P1")
        sheet.write_column("D4", [1.5, -1.5 / 24], book.add_format({"num_format": "[h]:mm"}))
        sheet.write_number("E4", 12)
        sheet.write_formula("E5", "=A1", None, "#N/A")
    rewrite(tmp_path / "ward.xlsx", "xl/worksheets/sheet1.xml", b"#N/A", b"#SPILL!")
    table = read(tmp_path / "ward.xlsx").table
    assert contents(table) == {"id": ["P1", "P1"], "delay": ["36:00:00", "-01:30:00"], "crp": [12, None]}
    assert open_question(table["crp"]) is None


def test_open_document_cells_merged_over_rows(tmp_path):
    def cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        cell("id") + cell("kg"),
        cell("P1", 'table:number-rows-spanned="2"') + cell(70),
        "<table:covered-table-cell/>" + cell(71),
        cell("P2") + cell(60),
    ]
    sheet = (
        f'<table:table table:name="ward"><table:table-row table:number-rows-repeated="2">{margin}</table:table-row>'
        + "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet>"
    )
    path = tmp_path / "ward.ods"
    path.write_bytes((AS_SAVED / "two-sheets.ods").read_bytes())
    rewrite(path, "content.xml", b"</office:spreadsheet>", sheet.encode())
    assert contents(read(path, sheet="ward").table) == {"id": ["P1", "P1", "P2"], "kg": [70, 71, 60]}
