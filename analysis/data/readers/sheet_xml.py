"""What calamine does not tell of a sheet, read from the workbook's own XML. Rows and columns count from 0."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from analysis.core.progress import checkpoint
from analysis.data.spelling import SPREADSHEET_ERROR

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[ >/][^<]*(?:</f>)?(?:<v>([^<]*))?')


class MergedCells(NamedTuple):
    """The bottom row is included."""

    top: int
    bottom: int
    column: int


def open_document_cells(content: bytes, sheet: str) -> tuple[list[MergedCells], dict[tuple[int, int], str]]:
    """An .ods sheet's merged cells, and its errors, which Excel saves with the value 0."""
    merges: list[MergedCells] = []
    errors: dict[tuple[int, int], str] = {}
    if not re.search(rb'number-rows-spanned="(?!1")|<text:p>#', content):
        return merges, errors
    for top, height, left, cell in _cells(content, sheet):
        if (spanned := _number(cell, "rows-spanned")) > 1:
            merges.append(MergedCells(top, top + spanned - 1, left))
        if re.fullmatch(SPREADSHEET_ERROR, shown := "".join(cell.itertext()).strip()):
            columns = range(left, left + _number(cell, "columns-repeated"))
            errors |= {(row, column): shown for row in range(top, top + height) for column in columns}
    return merges, errors


def _cells(content: bytes, sheet: str) -> Iterator[tuple[int, int, int, Element]]:
    top, is_chosen = 0, False
    for event, element in iterparse(BytesIO(content), ("start", "end")):
        if (event, element.tag) == ("start", f"{TABLE}table"):
            top, is_chosen = 0, element.get(f"{TABLE}name") == sheet
        elif (event, element.tag) == ("end", f"{TABLE}table-row"):
            checkpoint()
            left, height = 0, _number(element, "rows-repeated")
            for cell in element if is_chosen else ():
                yield top, height, left, cell
                left += _number(cell, "columns-repeated")
            top += height
            element.clear()


def _number(element: Element, of: str) -> int:
    return int(element.get(f"{TABLE}number-{of}", 1))


def uncomputed_formulas(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """A program that writes formulas without computing them saves 0 or nothing, and asks Excel to do it on opening."""
    book = archive.read("xl/workbook.xml")
    if not re.search(rb'fullCalcOnLoad="(?:1|true)"', book):
        return []
    listed = next(each for each in fromstring(book).iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in listed.items() if key.endswith("}id"))
    target = next(each for each in fromstring(archive.read("xl/_rels/workbook.xml.rels")) if each.get("Id") == link)
    content = archive.read("xl/" + target.attrib["Target"].removeprefix("/xl/"))
    formulas = _FORMULA.findall(content) if b"><f" in content else []
    if any(value not in (b"", b"0") for _, _, value in formulas):
        return []
    return [(int(row) - 1, _column_number(letters)) for letters, row, _ in formulas]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
