import csv
from dataclasses import replace
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from analysis.core.errors import Refusal
from analysis.core.progress import Cancelled, listening
from analysis.data import steps as s
from analysis.data.export import WRITERS, export_table
from analysis.data.export.dictionary import export_dictionary
from analysis.data.readers.cells import column_from_text
from analysis.data.sheet import Sheet
from analysis.data.table import Column, Kind, Level, Table, make_table
from tests.data.reading import cells, read

WARD = Table(
    (
        column_from_text("n°", ["007", "008", "=1+1", ""], Kind.TEXT),
        replace(column_from_text("âge", ["30", "999", "", "-1.234"]), label="Âge", unit="ans", missing=(999.0,)),
        column_from_text("décès", ["Oui", "Non", "ND", "Oui"]),
        Column("stage", Kind.CATEGORICAL, np.array([1, 0, -1, 1], np.int32), (Level(1.0, "Mild"), Level(3.0, "Bad"))),
        column_from_text("2nd visit", ["2025-04-03", "1899-01-31", "", "2024-02-29"]),
        column_from_text("if", ["2025-04-03 08:30", "", "", "2024-02-29"]),
        column_from_text("crp", ["20", "<15", "", "0.5"]),
    )
)


@pytest.mark.parametrize("suffix", WRITERS)
def test_an_export_opens_as_the_same_data(tmp_path, suffix):
    path = tmp_path / f"données{suffix}"
    export_table(WARD, path)
    back = read(path, sheet="Data").table
    assert list(map(cells, back.columns)) == list(map(cells, WARD.columns))
    assert back.columns[-1].cell(1) == "<15"


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    table = make_table(**{"=name": ["=1+1", "@SUM(A1)", "-2+3", "-"], "x": [-1.5, 2, 3, 4]})
    export_table(table, tmp_path / "out.xlsx")
    written = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]]
    assert written == [(text, "s") for text in ("=name", "=1+1", "@SUM(A1)", "-2+3", "-")]
    export_table(table, tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["'=name", "x"], ["'=1+1", "-1.5"], ["'@SUM(A1)", "2"], ["'-2+3", "3"], ["-", "4"]]


def test_stata_gets_labels_and_missing_codes(tmp_path):
    export_table(WARD, tmp_path / "out.dta")
    with pd.read_stata(
        tmp_path / "out.dta", iterator=True, convert_missing=True, convert_categoricals=False, convert_dates=False
    ) as reader:
        frame, labels, values = reader.read(), reader.variable_labels(), list(reader.value_labels().values())
    assert list(frame) == ["n", "age", "deces", "stage", "v_2nd_visit", "v_if", "crp"]
    assert (labels["age"], labels["deces"]) == ("Âge (ans)", "décès")
    assert [str(cell) for cell in frame["deces"]] == ["1.0", "0.0", ".a", "1.0"] and str(frame["age"][1]) == ".a"
    assert {1: "Mild", 3: "Bad"} in values
    assert pd.read_stata(tmp_path / "out.dta")["v_if"][0] == pd.Timestamp("2025-04-03 08:30")


def test_spss_gets_labels_and_missing_codes(tmp_path):
    many = replace(column_from_text("score", ["5", "-1", "-2", "-3", "-4"][1:]), missing=(-1.0, -2.0, -3.0, -4.0))
    export_table(WARD.with_columns([many]), tmp_path / "out.sav")
    frame, described = pyreadstat.read_sav(tmp_path / "out.sav", user_missing=True)
    assert frame["age"][1] == 999 and described.missing_ranges["age"] == [{"lo": 999, "hi": 999}]
    assert described.variable_value_labels["deces"] == {0: "Non", 1: "Oui", 2: "ND"}
    assert pyreadstat.read_sav(tmp_path / "out.sav")[0]["score"].isna().all()


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_cancelled_export_leaves_the_old_file(tmp_path, suffix):
    def cancel(fraction):
        raise Cancelled

    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with listening(cancel), pytest.raises(Cancelled):
        export_table(WARD, path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".dta", ".sav"])
def test_a_labelled_file_can_be_cancelled_among_its_rows(tmp_path, suffix):
    checkpoints = []

    def cancel_late(fraction):
        checkpoints.append(fraction)
        if len(checkpoints) > 100:
            raise Cancelled

    with listening(cancel_late), pytest.raises(Cancelled):
        export_table(make_table(x=np.arange(200)), tmp_path / f"out{suffix}")
    assert list(tmp_path.iterdir()) == []


def test_stata_gets_the_format_that_every_edition_opens(tmp_path):
    export_table(WARD, tmp_path / "out.dta")
    assert b"<release>118</release>" in (tmp_path / "out.dta").read_bytes()


def test_excel_gets_any_text_and_a_legal_width(tmp_path):
    words = ["<r>&</r>", "_x0041_", "a\x01b"]
    export_table(make_table(**{"n" * 300: words, "x": [1, 2, 3]}), tmp_path / "out.xlsx")
    assert cells(read(tmp_path / "out.xlsx").table.columns[0]) == words
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active.column_dimensions["A"].width < 256


def test_a_disk_without_modes_takes_a_second_export(tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError(1, "Operation not permitted")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("os.chmod", refuse)
    export_table(WARD, tmp_path / "out.csv")
    assert len(read(tmp_path / "out.csv").table) == 4


def test_what_cannot_be_exported_is_refused(tmp_path):
    with pytest.raises(Refusal, match="1,048,575 rows"):
        export_table(make_table(x=np.zeros(1_048_576)), tmp_path / "out.xlsx")
    for suffix in (".xlsx", ".sav"):
        with pytest.raises(Refusal, match="“x” holds a text too long"):
            export_table(Table((column_from_text("x", ["a" * 32_768], Kind.TEXT),)), tmp_path / f"out{suffix}")
    with pytest.raises(Refusal, match="could not be saved"):
        export_table(WARD, tmp_path / "absent" / "out.dta")


def random_column(rng, name, length):
    makers = [
        lambda: [f"{number:.3f}5" for number in rng.normal(0, 50, length)],
        lambda: [str(number) for number in rng.integers(100, 500, length)],
        lambda: [str(np.datetime64("2020-01-01") + day) for day in rng.integers(-20_000, 900, length)],
        lambda: [f"2024-03-{day} 08:{day}" for day in rng.integers(10, 29, length)],
        lambda: rng.choice([f"{name[-3:]} é", "Sévère", 'a, "b"'], length).tolist(),
        lambda: rng.choice(["Oui", "Non"], length).tolist(),
        lambda: [f"P-{number}" for number in range(length)],
    ]
    which = rng.integers(len(makers))
    texts, gaps = makers[which](), rng.random(length) < rng.choice([0, 0.3])
    texts = ["" if gap and row else text for row, (text, gap) in enumerate(zip(texts, gaps, strict=True))]
    return column_from_text(name, texts, Kind.TEXT if which == len(makers) - 1 else None)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("seed", range(8))
def test_any_columns_come_back_from_any_format(tmp_path, suffix, seed):
    rng, length = np.random.default_rng(seed), 2 + 5 * seed
    names = [*(f"traitement{number or ''}" for number in range(14)), "a" * 31, "b" * 32, "c" * 40, "c" * 41, "é ç"]
    random = [random_column(rng, name, length) for name in rng.permutation(names).tolist()]
    table = Table((*make_table(row=np.arange(length)).columns, *random))
    export_table(table, tmp_path / f"out{suffix}")
    back = read(tmp_path / f"out{suffix}", sheet="Data", header_row=1).table
    assert list(map(cells, back.columns)) == list(map(cells, table.columns))


def test_stata_keeps_each_variable_its_name_and_its_own_labels(tmp_path):
    names = ["traitement1", *(f"x{number}" for number in range(9)), "traitement", "a" * 32]
    export_table(make_table(**{name: [f"{name} A", f"{name} B"] for name in names}), tmp_path / "out.dta")
    assert pd.read_stata(tmp_path / "out.dta").to_dict("list") == {name: [f"{name} A", f"{name} B"] for name in names}


REMOVALS = [
    s.EditCells(name="who", rows=(0,), values=(None,)),
    s.DeleteRows(rows=(0,)),
    s.SetFilter(name="adults", formula="age > 18"),
    s.ReplaceValues(name="who", pairs=(("Zormarn", "P1"),)),
]


@pytest.mark.parametrize("suffix", [".dta", ".sav", ".csv"])
@pytest.mark.parametrize("removal", REMOVALS)
def test_removed_text_is_not_exported(tmp_path, suffix, removal):
    sheet = Sheet(make_table(who=["Zormarn", "Tolbrax", "Braxfen"], age=[10, 50, 60])).after(removal)
    export_table(sheet.analysed, tmp_path / f"out{suffix}")
    written = (tmp_path / f"out{suffix}").read_bytes()
    assert b"Tolbrax" in written and b"Zormarn" not in written


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_the_dictionary_describes_each_variable_and_names_nobody(tmp_path, suffix):
    sheet = Sheet(WARD.with_columns(make_table(nom=["Zormarn", "Tolbrax", "Braxfen", "Fenzor"]).columns)).after(
        s.Derive(name="old", rule=s.Formula(text="[âge] > 65")),
        s.Derive(name="him", rule=s.Formula(text='nom = "Zormarn"')),
    )
    export_dictionary(sheet, path := tmp_path / f"out{suffix}")
    frame = (pd.read_csv if suffix == ".csv" else partial(pd.read_excel, engine="openpyxl"))(
        path, index_col="Name", dtype=str
    ).fillna("")
    assert list(frame.index) == sheet.table.names and "Zormarn" not in frame.to_string()
    assert frame.loc["âge"].drop("Values").tolist() == ["Âge", "Number", "ans", "999", "2", "2", "", ""]
    assert frame.loc["if", "Values"] == "2024-02-29 to 2025-04-03 08:30:00"
    assert (
        frame.loc["stage", "Values"] == "1 = Mild (1); 3 = Bad (2)" and frame.loc["old", "Definition"] == "[âge] > 65"
    )
    assert frame.loc["nom", "Identifies a person"] == "Yes"
