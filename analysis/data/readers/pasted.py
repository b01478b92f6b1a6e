"""Cells copied from a spreadsheet, which quotes a cell only if it holds a tab or a line break."""

import csv
import io
import re

# A quote that fills its cell is a ditto mark, unless it plainly opens a text that starts with a line break.
_OPENING = r'"(?:(?![\t\n])|(?=\n[^"\t\n]*[^"\t\n\d]"))'
_QUOTED = _OPENING + r'(?=[^"]*(?:[\t\n]|""))(?P<quoted>(?:[^"]|"")*+)"'
_CELL = re.compile(rf"(?:{_QUOTED}|(?P<plain>[^\t\n]*))(?P<end>[\t\n])")


def copied_rows(text: str) -> list[list[str]]:
    if not text:
        return []
    rows: list[list[str]] = [[]]
    for cell in _CELL.finditer(re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n"):
        rows[-1].append(cell["plain"] if cell["quoted"] is None else cell["quoted"].replace('""', '"'))
        if cell["end"] == "\n":
            rows.append([])
    return rows[:-1]


def as_saved(text: str) -> str:
    """The same cells, quoted as in a tab-separated file."""
    saved = io.StringIO()
    csv.writer(saved, delimiter="\t").writerows(row if any(row) else () for row in copied_rows(text))
    return saved.getvalue()
