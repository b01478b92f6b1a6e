"""A table for the clipboard: as HTML, which Word and Excel paste as a table, and as tab-separated text."""

import csv
from html import escape
from io import StringIO

from analysis.data.spelling import inert
from analysis.reports.written import WrittenRow, write_table
from analysis.results.table import ResultTable
from analysis.results.withholding import withheld

_RULE = "1pt solid black"
# Excel and LibreOffice would otherwise read a label such as =1+1 as a formula, and 1-2 as a date.
_AS_TEXT = "mso-number-format:'\\@';"
_AS_TEXT_IN_LIBREOFFICE = ' sdnum="1033;0;@"'


def table_html(table: ResultTable, language: str) -> str:
    written = write_table(withheld(table), language)
    rules = f"font-weight:bold;border-top:{_RULE};border-bottom:{_RULE};"
    header = "".join(_cell("th", *cell, rules) for cell in zip(written.header, written.words, strict=True))
    body = "".join(_row(row, written.words, row is written.rows[-1]) for row in written.rows)
    notes = "".join(_line(note, "font-size:smaller;") for note in written.notes)
    return (
        f'<html><head><meta charset="utf-8"></head><body>{_line(written.title, "font-weight:bold;")}'
        f'<table style="border-collapse:collapse"><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>'
        f"{notes}</body></html>"
    )


def table_tsv(table: ResultTable, language: str) -> str:
    written = write_table(withheld(table), language)
    lines = [[inert(title) for title in written.header]]
    for row in written.rows:
        cells = zip(row.cells, row.numbers, strict=True)
        lines.append([_readable(text) if number else inert(text) for text, number in cells])
    out = StringIO()
    csv.writer(out, delimiter="\t", lineterminator="\n").writerows(lines)
    return out.getvalue()


def _line(text: str, style: str) -> str:
    """A paragraph. A spreadsheet makes a cell of it, and a leading word joiner keeps that cell text."""
    guard = "\u2060" if inert(text) != text else ""
    return f'<p style="{style}">{guard}{escape(text)}</p>'


def _row(row: WrittenRow, words: tuple[bool, ...], last: bool) -> str:
    style = ("font-weight:bold;" if row.strong else "") + (f"border-bottom:{_RULE};" if last else "")
    indent = f"padding-left:{6 + 10 * row.indent}pt;"
    cells = [
        _cell("td", text, left, style + (indent if row.indent and not position else ""), number)
        for position, (text, left, number) in enumerate(zip(row.cells, words, row.numbers, strict=True))
    ]
    return f"<tr>{''.join(cells)}</tr>"


def _cell(tag: str, text: str, left: bool, style: str, number: bool = False) -> str:
    style = f"padding:2pt 6pt;text-align:{'left' if left else 'right'};{style}"
    if number:
        return f'<{tag} style="{style}">{escape(_readable(text))}</{tag}>'
    return f'<{tag} style="{style}{_AS_TEXT}"{_AS_TEXT_IN_LIBREOFFICE}>{escape(text)}</{tag}>'


def _readable(number: str) -> str:
    """Spreadsheets do not read the typographic minus."""
    return number if "∞" in number else number.replace("−", "-")
