"""Cells merged over several rows, whose value belongs to each of those rows."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse

from analysis.core.progress import checkpoint

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """Counted from 0; the bottom row is included."""

    top: int
    bottom: int
    column: int


def fill_merged(rows: list[list[Any]], merges: Iterable[Merge], first_row: int) -> bool:
    """Whether any cell was filled."""
    filled = False
    for top, bottom, column in merges:
        for row in rows[top + 1 : bottom + 1] if top >= first_row else ():
            if column < len(row) and rows[top][column] != "" and any(cell != "" for cell in row):
                row[column], filled = rows[top][column], True
    return filled


def open_document_merges(content: bytes, sheet: str) -> Iterator[Merge]:
    """From an .ods file's content.xml, since calamine gives the merged cells of Excel's formats alone."""
    if not re.search(rb'number-rows-spanned="(?!1")', content):
        return
    top, is_chosen = 0, False
    for event, element in iterparse(BytesIO(content), ("start", "end")):
        if (event, element.tag) == ("start", f"{TABLE}table"):
            top, is_chosen = 0, element.get(f"{TABLE}name") == sheet
        elif (event, element.tag) == ("end", f"{TABLE}table-row"):
            checkpoint()
            yield from _merges_from(element, top) if is_chosen else ()
            top += _number(element, "rows-repeated")
            element.clear()


def _merges_from(row: Element, top: int) -> Iterator[Merge]:
    column = 0
    for cell in row:
        if (height := _number(cell, "rows-spanned")) > 1:
            yield Merge(top, top + height - 1, column)
        column += _number(cell, "columns-repeated")


def _number(element: Element, of: str) -> int:
    return int(element.get(f"{TABLE}number-{of}", 1))
