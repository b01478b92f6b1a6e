import csv
from io import StringIO

import pytest
from lxml import html

from analysis.design.sample import Flow
from analysis.reports.tables import table_html, table_tsv
from analysis.reports.text import result_text
from analysis.results.result import Result, Section
from analysis.results.table import INDENT, Field, ResultTable

FIELDS = (Field("name", "Name", "text"), Field("b", "Estimate"), Field("low", "CI", upper="high"))


def table(label):
    return ResultTable(
        "t", label, FIELDS, [{"name": label, "b": -1.5, "low": -2, "high": 1, INDENT: True}], notes=(label,)
    )


@pytest.mark.parametrize(
    ("label", "pasted"),
    [("=1+1", "'=1+1"), ("\t@SUM(1)", "' @SUM(1)"), ('"=1+1"', '"=1+1"'), ("a\tb\r\nc\x00", "a b c "), ("<b>", "<b>")],
)
def test_a_label_pastes_as_one_cell_of_text(label, pasted):
    rows = list(csv.reader(StringIO(table_tsv(table(label), "fr")), delimiter="\t"))
    assert rows[1:] == [[pasted, "-1,50", "−2,00 à 1,00"]]


def test_html_marks_labels_as_text_and_leaves_numbers_numbers():
    page = html.fromstring(table_html(table("=1+1<b>"), "en"))
    label, number, _ = page.iter("td")
    assert (label.text, number.text) == ("=1+1<b>", "-1.50") and not page.xpath("//b")
    assert "mso-number-format:'\\@'" in label.get("style") and "mso" not in number.get("style")
    assert [line.text for line in page.iter("p")] == ["\u2060=1+1<b>"] * 2


def test_text_lines_up_and_passes_no_escape_to_the_terminal():
    text = result_text(Result("Title", Flow((), 3, 3), (Section("", (table("\x1b[2J"),)),)), "en")
    assert "Name    Estimate             CI\n" in text and "\n   [2J     −1.50  −2.00 to 1.00\n" in text
