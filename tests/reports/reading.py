"""Reads reports back, as their readers' programs would."""

import re
import shutil
import subprocess

import docx
import pytest
from lxml import html


def paragraphs_of(path):
    """Each paragraph's style and text, the numbers of captions included."""
    return [(each.style.name, "".join(each._p.xpath(".//w:t/text()"))) for each in docx.Document(path).paragraphs]


def tables_of(path):
    if path.suffix == ".docx":
        return [[[cell.text for cell in row.cells] for row in table.rows] for table in docx.Document(path).tables]
    tables = html.parse(path).iter("table")
    return [[[cell.text_content() for cell in row] for row in table.iter("tr")] for table in tables]


def pages_of(path):
    if not shutil.which("pdftotext"):
        pytest.skip("reading a PDF back needs Poppler's pdftotext")
    read = subprocess.run(["pdftotext", "-layout", "-enc", "UTF-8", path, "-"], capture_output=True, check=True)
    return read.stdout.decode().split("\f")[:-1]


def text_of(path):
    if path.suffix == ".docx":
        text = " ".join("".join(each.xpath(".//w:t/text()")) for each in docx.Document(path).element.xpath("//w:p"))
    else:
        text = " ".join(pages_of(path)) if path.suffix == ".pdf" else html.parse(path).find("body").text_content()
    return re.sub(r"\s+", " ", text)
