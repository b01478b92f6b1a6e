import re
import zipfile
from dataclasses import replace

import docx
import pytest
from lxml import html
from PySide6.QtGui import QImage

from analysis import version
from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.progress import Cancelled, listening
from analysis.core.text import msg
from analysis.data.examples import EXAMPLES
from analysis.data.project import Project
from analysis.design.sample import Flow
from analysis.procedures import registry
from analysis.reports.page import TEXT_POINTS
from analysis.reports.reported import Reported
from analysis.reports.settings import ReportSettings
from analysis.reports.study import Study
from analysis.results.figure import Axis
from analysis.results.result import Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable
from gui.reports import export_report
from tests.plots import gallery
from tests.reports.reading import pages_of, paragraphs_of, tables_of, text_of

SUFFIXES = (".docx", ".pdf", ".html")
HOSTILE = "<b>=1+1</b> & <script>x</script>\x00\x1b{0}"
AS_READ = "<b>=1+1</b> & <script>x</script> {0}"


def result_of(*blocks, title="Result", **rest):
    return Result(title, Flow((), 10, 10), (Section("Section", blocks),), **rest)


def study(title, notes, full=True):
    return Study(ReportSettings(title=title, full=full, contents=False), project=Project(notes=notes))


def numbers(rows, columns=2):
    fields = (Field("name", "Name", "text"), *(Field(f"c{n}", f"Column{n}", "statistic") for n in range(columns)))
    cells = [{"name": f"row{row}", **{f"c{n}": 1000 * row + n for n in range(columns)}} for row in range(rows)]
    return ResultTable("numbers", "Numbers", fields, cells)


@pytest.fixture(scope="module")
def smoking():
    procedure = registry.load("logistic")
    options = from_json(procedure.options, {"outcome": "low", "terms": ["smoke"]})
    return Reported(procedure.run(EXAMPLES["lbw"].read(), options), procedure="logistic")


@pytest.mark.parametrize("suffix", [".docx", ".html"])
@pytest.mark.parametrize(
    ("language", "expected"), [("en", ["2.02", "1.08 to 3.78", "0.028"]), ("fr", ["2,02", "1,08 à 3,78", "0,028"])]
)
def test_the_odds_ratio_reads_back(tmp_path, smoking, suffix, language, expected):
    """30 of 74 smokers against 29 of 115: (30/44)/(29/86) = 2.022, and Woolf's interval is 1.081 to 3.783."""
    path = tmp_path / f"report{suffix}"
    export_report(path, [smoking], language)
    assert tables_of(path)[0][-1][1:] == expected


def test_word_has_numbered_captions_repeated_headers_and_print_pictures(tmp_path, smoking):
    path = tmp_path / "report.docx"
    export_report(path, [smoking], "fr")
    document = docx.Document(path)
    captions = [text.split(".")[0].split("\u00a0") for style, text in paragraphs_of(path) if style == "Caption"]
    for word, count in (("Tableau", len(document.tables)), ("Figure", len(document.inline_shapes))):
        assert count > 3 and [int(number) for each, number in captions if each == word] == list(range(1, count + 1))
    for table in document.tables:
        assert [bool(row._tr.xpath(".//w:tblHeader")) for row in table.rows] == [True] + [False] * (len(table.rows) - 1)
        assert sum(column.width.pt for column in table.columns) <= TEXT_POINTS + 1
    for shape in document.inline_shapes:
        image = QImage.fromData(document.part.related_parts[shape._inline.xpath(".//a:blip/@r:embed")[0]].blob)
        assert image.width() / shape.width.inches == pytest.approx(300, abs=1)
        assert image.pixelColor(0, 0).name() == "#ffffff" and shape._inline.docPr.get("descr")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_parts_come_in_order_and_a_refusal_is_stated(tmp_path, suffix):
    model = result_of(numbers(2), title="Model", methods=("It was fitted.",), notices=(Notice("x", "Few events."),))
    analyses = [
        Reported(model, note="My reading."),
        Reported(Refusal(msg("There are no rows to analyse.")), name="Subgroup"),
        Reported(result_of(numbers(1), title="Baseline"), procedure="table_one"),
    ]
    path = tmp_path / f"report{suffix}"
    export_report(path, analyses, "en", study("Thesis", "Closing words."))
    expected = (
        *("Thesis", "Flow diagram", "1. Baseline", "Table 1. Numbers", "2. Model", "Caution. Few events."),
        *("Table 2. Numbers", "My reading.", "3. Subgroup", "could not be run. There are no rows to analyse."),
        *("Closing words.", "Statistical methods", "It was fitted (Table 2).", f"version {version()}."),
    )
    assert re.search(".*".join(map(re.escape, expected)), text_of(path))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_label_stays_text(tmp_path, suffix):
    table = ResultTable("t", HOSTILE, (Field("a", HOSTILE, "text"),), [{"a": HOSTILE}], notes=(HOSTILE,))
    figure = replace(gallery.bars(), title=HOSTILE, y=Axis(HOSTILE))
    result = result_of(table, figure, Sentences("s", (HOSTILE,)), notices=(Notice("x", HOSTILE),), methods=(HOSTILE,))
    path = tmp_path / f"report{suffix}"
    export_report(path, [Reported(result, HOSTILE, HOSTILE)], "en", study(HOSTILE[3:12], HOSTILE))
    # Heading, check, caption, header, cell, table note, figure caption, sentence, two notes, and the methods.
    assert text_of(path).count(AS_READ) >= 11
    if suffix == ".html":
        page = html.parse(path)
        assert not page.xpath("//script | //b | //link | //*[@href and not(starts-with(@href, '#'))]")
        assert all(source.startswith("data:image/png") for source in page.xpath("//@src"))


def test_word_says_nothing_of_the_computer_or_the_library(tmp_path):
    path = tmp_path / "report.docx"
    export_report(path, [Reported(result_of(numbers(1)))], "en")
    with zipfile.ZipFile(path) as package:
        described = b"".join(package.read(name) for name in package.namelist() if name.startswith("docProps"))
    assert b"python-docx" not in described and b"JFIF" not in described and tmp_path.name.encode() not in described


def test_a_long_table_repeats_its_header_in_pdf_and_loses_no_row(tmp_path):
    path = tmp_path / "report.pdf"
    export_report(path, [Reported(result_of(numbers(130)))], "en")
    pages = [page for page in pages_of(path) if "row1" in page or "row5" in page]
    assert len(pages) >= 3 and all(page.count("Column0") == 1 for page in pages)
    assert re.findall(r"row(\d+)", "".join(pages_of(path))) == [str(row) for row in range(130)]


def test_a_table_wider_than_the_page_is_split_and_loses_no_column(tmp_path):
    path = tmp_path / "report.docx"
    export_report(path, [Reported(result_of(numbers(2, 25)))], "en")
    parts = tables_of(path)
    assert len(parts) > 1 and all(part[2][0] == "row1" for part in parts)
    assert [cell for part in parts for cell in part[2][1:]] == [f"1,{n:03}.00" for n in range(25)]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_cancelling_leaves_the_earlier_file_whole(tmp_path, smoking, suffix):
    path, fractions = tmp_path / f"report{suffix}", []
    path.write_text("earlier")

    def listen(fraction):
        fractions.extend([fraction] if fraction else [])
        if fraction and fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled), listening(listen):
        export_report(path, [smoking], "en")
    assert len(fractions) > 5 and fractions == sorted(fractions) and fractions[-1] < 0.7
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"\.docx"):
        export_report(tmp_path / "report.odt", [], "en")
