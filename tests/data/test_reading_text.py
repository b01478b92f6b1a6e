import csv
import datetime
import io
import random
import subprocess
import sys

import numpy as np
import pytest

from analysis import RESOURCES
from analysis.core.errors import Refusal
from analysis.core.progress import Cancelled, listening
from analysis.data.questions import open_question
from analysis.data.readers import delimited, limits, pasted_rows, read_pasted, splitting
from analysis.data.readers.settings import Settings
from tests.data.reading import AS_SAVED, cells, contents, notes, read


@pytest.fixture
def text(tmp_path):
    def written(content, encoding="utf-8", **settings):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return read(path, **settings)

    return written


@pytest.fixture
def column(text):
    """The column x of a file that holds these cells beside a row number."""

    def written(words, separator=";", beside=None, **settings):
        content = io.StringIO()
        rows = zip(beside or range(1, len(words) + 1), words, strict=True)
        csv.writer(content, delimiter=separator).writerows([("n", "x"), *rows])
        return text(content.getvalue(), **settings).table["x"]

    return written


THOUSANDS = ["1,021", "2,523", "3,100", "4,990", "2,750", "709"]


@pytest.mark.parametrize(
    ("words", "separator", "expected"),
    [
        (["0,435", "1,234"], ",", [0.435, 1.234]),
        (["1,234", "2,345"], ";", [1.234, 2.345]),
        (["1.234", "2.345"], ",", [1.234, 2.345]),
        (["1.234", "2.345"], "\t", [1.234, 2.345]),
        (["1,234.5", "2,345", "12"], ",", [1234.5, 2345, 12]),
        (["1.234,5", "2.345", "12"], ";", [1234.5, 2345, 12]),
        (["1.234.567", "2.345"], ";", [1234567, 2345]),
        (["1 234,5", "2\u00a0345", "1\u202f000\u202f000", "1'200.5"], ";", [1234.5, 2345, 1e6, 1200.5]),
        (["1,5", "2.5", " 3 ", "−4", "+5", "1E-3", ",5", "１２"], ";", [1.5, 2.5, 3, -4, 5, 0.001, 0.5, 12]),
        (["70.3", "82,555", "47.6"], ";", [70.3, 82.555, 47.6]),
        (["15%", "7,5 %"], ";", [0.15, 0.075]),
        (["1", "NA", "nd", "n/a", ".", "#N/A", "#DIV/0!", "-", "NaN", "", "2"], ";", [1, *[None] * 9, 2]),
        ([f"{60 + n},5 kg" for n in range(10)], ";", [60.5 + n for n in range(10)]),
        (["007", "12", "0100"], ",", ["007", "12", "0100"]),
        (["9007199254740993", "9007199254740992"], ",", ["9007199254740993", "9007199254740992"]),
        (["0x10", "0x1F"], ",", ["0x10", "0x1F"]),
        (["5 mg", "10 mg", "5 mg"], ",", ["5 mg", "10 mg", "5 mg"]),
        (["Oui", "oui ", "OUI", "Oui.", "Oui", "Non", "ND"], ";", [*["Oui"] * 5, "Non", None]),
        (["Élevé", "ELEVE", "E\u0301leve\u0301", "Bas"], ";", ["Élevé", "Élevé", "Élevé", "Bas"]),
        (["VRAI", "TRUE", "VRAI", "FAUX"], ";", ["VRAI", "VRAI", "VRAI", "FAUX"]),
        (["EU", "AS", "NA", "n/a"], ";", ["EU", "AS", None, None]),
        (["oui", "?", "non", "NR", "Oui", "oui"], ";", ["oui", None, "non", None, "oui", "oui"]),
        (["CR", "PR", "NR", "?"], ";", ["CR", "PR", "NR", "?"]),
        (["AA", "Aa", "aa"], ";", ["AA", "Aa", "aa"]),
        (["+", "-", "Na", "NR", "None"], ";", ["+", "-", "Na", "NR", "None"]),
        (["03/04/2025", "25/12/2024"], ";", ["2025-04-03", "2024-12-25"]),
        (["03/04/2025", "12/25/2024 1:05 PM"], ",", ["2025-03-04", "2024-12-25 13:05:00"]),
        (
            ["03.04.2025", "3 avril 2025", "03-Apr-25", "April 3, 2025", "03APR2025", "2025/4/3"],
            ";",
            ["2025-04-03"] * 6,
        ),
        (
            ["2025-04-03T08:30:00", "2025-01-31 23:59", "1er août 1945"],
            ";",
            ["2025-04-03 08:30:00", "2025-01-31 23:59:00", "1945-08-01"],
        ),
    ],
)
def test_cells_are_read_as_their_author_meant(column, words, separator, expected):
    found = column(words, separator)
    assert cells(found) == expected
    assert open_question(found) is None


@pytest.mark.parametrize(
    ("words", "separator", "kind", "named"),
    [
        (["20", "<15", "30"], ",", "unread", "<15"),
        (["<15"] * 9 + ["16", "17", "18", "19", "25"], ",", "unread", "<15"),
        (["1.5", "inf", "2.5"], ",", "unread", "inf"),
        (["15%", "20", "30"], ",", "unread", "15%"),
        (["2025-01-05", "31/02/2025", "2025-01-06"], ",", "unread", "31/02/2025"),
        (["20", "999", "30"], ",", "code", "999"),
        (["20.5", "999.9", "30"], ",", "code", "999.9"),
        (["EU", "NA", "AS"], ",", "code", "NA"),
        (THOUSANDS, ",", "decimal", "1,021"),
        (["1.234", "2.345"], ";", "decimal", "1.234"),
        ([word.replace(",", ".") for word in THOUSANDS], "\t", "decimal", "1.021"),
        (["0.5", "850.2", "1,234"], ";", "decimal", "1,234"),
        (["03/04/2025", "05/06/2025"], ";", "dates", "03/04/2025"),
        (["03/04/2025", "25/12/2024", "12/25/2024"], ";", "dates", "03/04/2025"),
    ],
)
def test_what_is_ambiguous_is_a_question(column, words, separator, kind, named):
    question = open_question(column(words, separator))
    assert question.kind == kind
    assert named in str(Refusal(question.message)) and "“x”" in str(Refusal(question.message))


def test_another_column_settles_the_mark_and_the_order(column):
    assert cells(column(THOUSANDS, ",", beside=["0.5"] * 6)) == [1021, 2523, 3100, 4990, 2750, 709]
    assert cells(column(["1,234", "2,345"], "\t", beside=["0,5", "1"])) == [1.234, 2.345]
    assert cells(column(["03/04/2025"], beside=["25/12/2024"])) == ["2025-04-03"]
    # Another column's decimal point does not make thousands of a column that always has three decimals.
    for separator in ",;\t":
        assert open_question(column(THOUSANDS[:-1], separator, beside=["85.0"] * 5)).kind == "decimal"
    assert open_question(column(THOUSANDS, ";", beside=["0.5"] * 6)).kind == "decimal"
    # One typed value is no proof of thousands.
    assert open_question(column(["1.234", "2"], ";", beside=["0,5", "1"])).kind == "decimal"


def test_the_unit_in_the_header_may_be_repeated_in_a_cell(text):
    age = text("n;Âge (ans)\n1;70\n2;82 ans\n3;65\n4;18 mois\n").table["Âge (ans)"]
    assert (cells(age), age.unit, open_question(age).values) == ([70, 82, 65, None], "", ("18 mois",))
    infants = "".join(f"1;{n}\n1;{n} mois\n" for n in range(1, 13))
    assert len(open_question(text(f"n;Âge (ans)\n{infants}").table["Âge (ans)"]).values) == 12


@pytest.mark.parametrize(
    ("named", "written"), [("années", "ans"), ("years", "yrs"), ("U/L", "UI/l"), ("mmHg", "mm Hg"), ("kg/m²", "kg/m2")]
)
def test_a_cell_may_spell_the_header_s_unit_another_way(text, named, written):
    rows = "".join(f"1;{n} {written}\n" for n in range(1, 13))
    assert cells(text(f"n;x ({named})\n1;0\n{rows}").table[f"x ({named})"]) == list(range(13))


def test_a_few_doses_stay_categories_under_their_unit(text):
    for doses in (["5 mg", "10 mg", "20 mg"], ["0", "10 mg", "20 mg"]):
        assert cells(text("n;Dose (mg)\n" + "".join(f"1;{dose}\n" for dose in doses)).table["Dose (mg)"]) == doses


def test_months_are_not_years_in_a_column_declared_continuous(text):
    read = text("n;Age (years)\n1;70\n2;18 months\n", columns={"Age (years)": {"type": "continuous"}})
    assert open_question(read.table["Age (years)"]).values == ("18 months",)


def test_settings_answer_questions_and_undo_changes(column):
    assert cells(column(["1,234"], ",", decimal=".")) == [1234]
    assert cells(column(["1,234"], ",", columns={"x": {"decimal": ","}})) == [1.234]
    assert cells(column(["03/04/2025"], dates="mdy")) == ["2025-03-04"]
    assert cells(column(["Oui", "OUI"], columns={"x": {"merge_spellings": False}})) == ["Oui", "OUI"]
    assert cells(column(["D", "ND"], columns={"x": {"missing_words": False}})) == ["D", "ND"]
    assert cells(column(["007", "08"], columns={"x": {"type": "continuous"}})) == [7, 8]
    assert cells(column(["45360"], columns={"x": {"type": "date"}})) == ["2024-03-09"]
    assert cells(column(["1", "2", "4a"], columns={"x": {"type": "categorical"}})) == ["1", "2", "4a"]
    assert [level.value for level in column(["10", "2"], columns={"x": {"type": "categorical"}}).levels] == [2, 10]


@pytest.mark.parametrize("number", ["2,5", "2"])
@pytest.mark.parametrize("word", ["NaN", "ND", "."])
def test_a_late_word_for_missing_is_counted(text, monkeypatch, number, word):
    monkeypatch.setattr(splitting, "PIECE_BYTES", 300)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 50)
    imported = text("n;x\n" + f"1;{number}\n" * 400 + f"1;{word}\n1;\n" + f"1;{number}\n" * 99 + f"1;{word}\n")
    assert [row for row, cell in enumerate(cells(imported.table["x"])) if cell is None] == [400, 401, 501]
    assert f"2 cells are read as missing: “{word}”" in notes(imported)


def test_a_late_cell_counts_as_much_as_an_early_one(column):
    assert cells(column(["1"] * 500 + ["007"]))[-2:] == ["1", "007"]
    assert cells(column(["1"] * 500 + ["2,5"]))[-1] == 2.5
    assert open_question(column(["0,5"] * 500 + ["1.234"], "\t")) is None
    assert open_question(column(["0,5"] * 499 + ["80,5", "1.234"])).kind == "decimal"


TABLE = {"id": [1, 2, 3, 4], "age": [30, 41, 52, 63], "sex": ["F", "M", "F", "M"]}
BODY = "1,30,F\n2,41,M\n3,52,F\n4,63,M\n"


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (f"sep=,\nid,age,sex\n{BODY}", ""),
        (f"Ward 4, 2025\n\nid,age,sex\n{BODY}", "above the table"),
        (f"Exported,2025-01-01\nBy,AB\nid,age,sex\n{BODY}", "2 rows above"),
        (f"id,Patient,\n,age,sex\n{BODY}", ""),
        (f"id,age,sex\n-,years,-\n{BODY}", "read as units"),
        (f"id,age,sex\n{BODY}Total,186,\n\nSource: the ward’s register\n" + ",,\n" * 300, "2 rows under"),
        (f"id,age,sex\n{BODY}Moyenne,46.5,\n", "Moyenne"),
        (f"id,age,sex\n{BODY},186,\n", "sums"),
        ("id,age,sex\n" + BODY.replace("\n", ",\n"), ""),
        (f"id,age,sex,\n{BODY}".replace("M\n", "M,\n").replace("F\n", "F,\n"), ""),
        (",id,,age,sex\n,1,,30,F\n,,,,\n,2,,41,M\n  \n,3,,52,F\n,4,,63,M", ""),
        (f"id,age,sex\n{BODY}".replace("\n", "\r"), ""),
        ('id, age, sex\n1, 30, "F"\n2, 41, "M"\n3, 52, "F"\n4, 63, "M"\n', ""),
        (f"id,age,sex\n{BODY}".replace(",", "|"), ""),
        (f"id,age,sex\n{BODY}".replace(",", "  "), ""),
    ],
)
def test_the_table_is_found_among_titles_and_totals(text, content, note):
    imported = text(content)
    assert contents(imported.table) == TABLE
    assert note in notes(imported)


def test_data_are_not_mistaken_for_titles_or_totals(text):
    assert len(text("hip,age\nTotal,70\nPartial,60\nTotal,65\n").table) == 3
    assert len(text("pain,age\nMild,70\nMild,60\nMild,50\nMoyenne,65\n").table) == 4
    assert len(text("name,age\nAnn,70\nBo,60\nMax,65\n").table) == 3
    assert len(text("id,age\nP1,70\nP2,60\nMean,65\nMax,70\n").table) == 2
    assert len(text("id,age,crp\nP1,refused,refused\nP2,60,5\nP3,61,6\nP4,62,7\n").table) == 4
    assert len(text(f"id,age,sex\n{BODY}Total,186,\n", drop_footer=False).table) == 5
    assert text("id,0,0.5,1\nP1,3,4,5\nP2,3,4,6\n").table.names == ["id", "0", "0.5", "1"]


def test_headers(text):
    assert text("a,a,,a_2\n1,2,3,4\n").table.names == ["a", "a_3", "V3", "a_2"]
    assert contents(text(BODY).table) == dict(zip(["V1", "V2", "V3"], TABLE.values(), strict=True))
    assert text(BODY, header_row=2).table.names == ["2", "41", "M"]
    assert text(",Before,,After,\nid,kg,cm,kg,cm\n1,2,3,4,5\n2,3,4,5,6\n").table.names[1:3] == [
        "Before kg",
        "Before cm",
    ]
    assert text('"a" "b"\n"r1" 1 2\n"r2" 3 4\n').table["b"].values.tolist() == [2, 4]
    assert text(f"id,age,sex\n,(years),\n{BODY}").table["age"].unit == "years"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("poids\n82,5\n70,25\n61\n", {"poids": [82.5, 70.25, 61]}),
        ("full name\nAnn Lee\nBo Chen\n", {"full name": ["Ann Lee", "Bo Chen"]}),
        ("poids, kg;taille, m\n82,5;1,7\n70,2;1,6\n", {"poids, kg": [82.5, 70.2], "taille, m": [1.7, 1.6]}),
        (
            "n;note\n1;toux, fièvre\n2;rien, revu\n3;a, b, c\n",
            {"n": [1, 2, 3], "note": ["toux, fièvre", "rien, revu", "a, b, c"]},
        ),
        ("n,codes\n1,a;b\n2,c;d;e\n3,f;g\n", {"n": [1, 2, 3], "codes": ["a;b", "c;d;e", "f;g"]}),
        ('n,note\n1,"two\nlines, ""quoted"""\n2,5\'10"\n', {"n": [1, 2], "note": ['two lines, "quoted"', "5'10\""]}),
        ("a,b,c\n1,2\n3,4,5\n", {"a": [1, 3], "b": [2, 4], "c": [None, 5]}),
    ],
)
def test_separators_and_quotes(text, content, expected):
    assert contents(text(content).table) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("\n \n", "No rows"),
        ("a,b\n", "No rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ("id,kg\n1,82,5\n2,70,3\n", "Line 2 has 3 cells"),
        ('a,b\n1,2\n3,"four\n5,6\n', "line 3 is never closed"),
        ("a,b,c\n1,2,3\n4,5", "cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table"),
        ("<html><table><tr><td>1</td></tr></table>", "web page"),
        ('[{"a": 1, "b": 2},\n{"a": 1, "b": 2}]', "not a table"),
        (",".join(["a"] * 20_002) + "\n", "the limit is 20,000"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_gets_a_message(text, content, cause):
    with pytest.raises(Refusal, match=cause):
        text(content)


def test_too_many_cells_are_refused_before_they_are_made(text):
    with pytest.raises(Refusal, match=f"{limits.MOST_CELLS:,} cells"):
        text(",".join(f"c{n}" for n in range(10_000)) + "\n" + "1\n" * 40_000, header_row=1, separator=",")


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_old_encodings_keep_their_accents(text, encoding, line_end):
    content = (AS_SAVED / "excel-french.csv").read_text("cp1252").replace("\n", line_end)
    assert text(content, encoding).table.names[2:4] == ["âge", "poids mère (kg)"]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "utf-8", "utf-16-le"])
def test_the_only_accent_may_be_on_the_last_line(text, encoding):
    table = text("n;town\n" + "1;Lyon\n2;Paris\n" * 100_000 + "3;Genève\n", encoding).table
    assert [level.value for level in table["town"].levels] == ["Genève", "Lyon", "Paris"]


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "PAR1"])
def test_a_first_name_may_look_like_the_signature_of_a_format(text, name):
    assert text(f"{name},age\n20,30\n").table.names == [name, "age"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("late", "cause"),
    [("3,4,5", "Line 502 has 3 cells"), ('3,"four', "line 502 is never closed"), ("3,\0\0", "damaged")],
)
def test_a_fault_is_placed_in_a_later_piece(text, monkeypatch, line_end, late, cause):
    monkeypatch.setattr(splitting, "PIECE_BYTES", 100)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 51)
    with pytest.raises(Refusal, match=cause):
        text(line_end.join(["a,b", *["1,2"] * 500, late, *["1,2"] * 100, ""]))


def test_pasted_cells():
    block = 'id\tpoids\tnote\r\n007\t82,5\t"a\nb"\r\n008\t\tc\r\n'
    assert contents(read_pasted(block, Settings()).table) == {
        "id": ["007", "008"],
        "poids": [82.5, None],
        "note": ["a b", "c"],
    }
    assert pasted_rows(block)[1:] == [["007", "82,5", "a\nb"], ["008", "", "c"]]


@pytest.mark.parametrize("seed", range(60))
def test_any_way_of_saving_gives_the_same_table(text, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(splitting, "PIECE_BYTES", chance.choice([64, 500, 1 << 20]))
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 50)
    count = chance.randrange(30, 150)
    days = [datetime.date(2024, 1, 25) + datetime.timedelta(chance.randrange(900) * bool(row)) for row in range(count)]
    truth = {
        "n°": [f"{row:04}" for row in range(count)],
        "coût": [None if chance.random() < 0.1 else round(chance.uniform(-50, 90_000), 2) for _ in range(count)],
        "décès": [chance.choice(["Décédé", "En vie", 'dit "perdu"; à revoir, vite']) for _ in range(count)],
        "entrée": [day.isoformat() for day in days],
    }
    mark, between = chance.choice([(".", ""), (",", ""), (",", " "), (",", "\u00a0"), (".", ","), (",", ".")])
    absent, layout = chance.choice(["", "NA", "ND", ".", "#N/A"]), chance.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
    marks = str.maketrans({".": mark, ",": between})
    costs = [absent if cost is None else f"{cost:,}".translate(marks) for cost in truth["coût"]]
    words = [word.replace(" ", chance.choice([" ", "  ", "\n"])) for word in truth["décès"]]
    rows = [list(truth), *zip(truth["n°"], costs, words, [day.strftime(layout) for day in days], strict=True)]
    rows.insert(chance.randrange(2, count), [""] * 4)
    content = io.StringIO()
    style = {"delimiter": chance.choice(",;\t"), "lineterminator": chance.choice(["\n", "\r\n"])}
    writer = csv.writer(content, quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), **style)
    writer.writerows([["Étude périnatale", "", "", ""]] * chance.randrange(2) + rows)
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    assert contents(text(content.getvalue(), encoding).table) == truth


@pytest.mark.parametrize("seed", range(8))
def test_scrambled_text_gives_a_table_or_a_message(text, seed):
    chance = random.Random(seed)
    pieces = [
        *',,,;;\t\n\n\n\r"" .-%|',
        "1",
        "007",
        "1,234",
        "1e999",
        "NA",
        "é",
        "03/04/25",
        "Total",
        "kg",
        "²",
        "٣",
        "x",
    ]
    for _ in range(60):
        content = "".join(chance.choices(pieces, k=chance.randrange(1, 50)))
        settings = chance.choice([{}, {}, {"header_row": chance.randrange(4)}])
        try:
            table = text(content, **settings).table
        except Refusal:
            continue
        assert {len(column) for column in table.columns} == {len(table)} and len(table.names) == len(table.columns)


def test_reading_reports_progress_and_can_be_cancelled(text, monkeypatch):
    monkeypatch.setattr(splitting, "PIECE_BYTES", 100)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 50)
    seen = []
    with listening(seen.append):
        text("id,age,sex\n" + BODY * 150)
    seen = [fraction for fraction in seen if fraction is not None]
    assert len(seen) > 10 and seen == sorted(seen) and seen[-1] == pytest.approx(1)

    def cancel(fraction):
        raise Cancelled

    with listening(cancel), pytest.raises(Cancelled):
        text("id,age,sex\n" + BODY * 50)


def test_a_clean_file_imports_no_slow_library():
    script = (
        "import sys, pathlib; from analysis.data.readers import read_table; read_table(pathlib.Path(sys.argv[1]));"
        "print([name for name in ('pandas', 'clevercsv') if name in sys.modules])"
    )
    command = [sys.executable, "-c", script, RESOURCES / "examples" / "infert.csv"]
    assert (
        subprocess.run(command, capture_output=True, text=True, check=True, cwd=RESOURCES.parent).stdout.strip() == "[]"
    )


def test_more_ids_than_one_block_are_read_and_picked_in_order(tmp_path):
    ids = [f"P{number}" for number in (*range(120_000), 7)]
    path = tmp_path / "ids.csv"
    path.write_text("\n".join(["id,age", *(f"{each},50" for each in ids)]))
    column = read(path).table["id"]
    assert column.values.tolist() == ids
    assert column.take(np.arange(len(ids))[::-1]).values.tolist() == ids[::-1]


@pytest.mark.parametrize(("titles", "settings"), [(3, {}), (45, {"header_row": 46})])
def test_a_very_wide_table_under_titles_reads_as_without_them(text, titles, settings):
    values = np.random.default_rng(0).normal(size=(60, 700)).round(3)
    table = "\n".join([",".join(f"m{i}" for i in range(700)), *(",".join(map(str, row)) for row in values)])
    found = text(f"Export{',' * 699}\n" * titles + table, **settings).table
    assert found.names[-1] == "m699"
    assert np.array_equal(np.transpose([column.numbers for column in found.columns]), values)
