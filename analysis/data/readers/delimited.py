"""CSV and other delimited text: its encoding, its separator and its header."""

import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, cast

import chardet
import pyarrow as pa

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.progress import checkpoint, stage
from analysis.core.text import msg, plural
from analysis.data.names import likely_id
from analysis.data.readers.grid import read_grid
from analysis.data.readers.layout import Header, Row, find_header
from analysis.data.readers.limits import check_shape
from analysis.data.readers.pasted import as_saved
from analysis.data.readers.records import find_separator, row_reader
from analysis.data.readers.settings import TOP_ROWS, Imported, Note, Separator, Settings
from analysis.data.readers.splitting import Splitter

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac-roman")
# What hospital systems export under the name of a workbook.
WEB_PAGE = re.compile(r"(?is)\s*(?:mime-version:|(?!.*<workbook)(?=<).*<(?:!doctype html|html|body|style|table))")
XML = re.compile(r"\s*<(?:[!?]|Workbook)")
# PDF, RTF and JSON.
DOCUMENT = re.compile(r"\s*(?:%PDF|\{\\rtf|[\[{]\s*[{\"])")
NUMBERING = re.compile(r"(?i)|.|n[or]?\.?|num\w*|obs\w*|ligne|rang|rank|row|index|ca?se?|code|\w*id")
# Small enough to stay in the processor's cache while it is decoded.
BLOCK_CHARACTERS = 1 << 18
# The layout of a very wide table is plain from fewer lines, and each is slow to look at.
FEWEST_TOP_LINES, ENOUGH_TOP_CHARACTERS = 30, 100_000

# chardet unpacks its models at its first call, which takes three times as long while other threads are at work.
chardet.detect(b"a")


def read(path: Path, settings: Settings) -> Imported:
    with path.open(encoding=encoding_of(path), errors="replace", newline="") as file:
        return _read(file, settings)


def read_text(text: str, settings: Settings) -> Imported:
    if '"' in text and (settings.separator or find_separator(text.replace('"', "") if "\t" in text else text)) == "\t":
        text, settings = as_saved(text), changed(settings, separator="\t")
    return _read(io.StringIO(text.encode(errors="replace").decode(), newline=""), settings)


def encoding_of(path: Path) -> str:
    raw = path.read_bytes()
    # chardet takes lone carriage returns for a sign of Mac Roman, even against the letters, and has no option for it.
    shown = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
    encoding = chardet.detect(shown, max_bytes=sys.maxsize, include_encodings=ENCODINGS)["encoding"]
    start = raw[:2000].decode(encoding or "ascii", errors="replace")
    if WEB_PAGE.match(start):
        message = msg(
            "“{name}” is a web page (HTML), whatever its name says. Open it in Excel or LibreOffice, and save it as a "
            "workbook (.xlsx).",
            name=path.name,
        )
        raise Refusal(message)
    if XML.match(start):
        message = msg(
            "“{name}” is an XML document, whatever its name says. Open it in Excel or LibreOffice, and save it as a "
            "workbook (.xlsx).",
            name=path.name,
        )
        raise Refusal(message)
    if encoding is None or DOCUMENT.match(start):
        raise Refusal(
            msg(
                "“{name}” is not a table that Clinistat reads. Save it as CSV, Excel, OpenDocument, Stata, SPSS, SAS, "
                "R or Parquet.",
                name=path.name,
            )
        )
    return encoding


def _read(file: TextIO, settings: Settings) -> Imported:
    lines = [*islice(file, FEWEST_TOP_LINES + (settings.header_row or 0))] or [""]
    if sum(map(len, lines)) < ENOUGH_TOP_CHARACTERS:
        lines += islice(file, 3 * TOP_ROWS - len(lines))
    header, splitter, skipped = _layout(lines, settings)
    body, short = splitter.columns(chain(["".join(lines[skipped:])], _blocks(file)), skipped)
    if short:
        message = plural(
            "{n} row has fewer cells than the header: its last values are read as missing.",
            "{n} rows have fewer cells than the header: their last values are read as missing.",
            short,
        )
        header = replace(header, notes=(*header.notes, Note(message)))
    with stage(0.5, 1):
        imported = read_grid(header, body, settings, splitter.separator)
    pa.default_memory_pool().release_unused()
    return imported


def _blocks(file: TextIO) -> Iterator[str]:
    while block := file.read(BLOCK_CHARACTERS) + file.readline():
        checkpoint()
        yield block


def _layout(lines: list[str], settings: Settings) -> tuple[Header, Splitter, int]:
    """From the first lines: the header, how to split the rows, and how many lines come before them."""
    separator, lines_to_parse = _separator(lines, settings)
    top, lines_read = _top_rows(lines_to_parse, separator)
    header = find_header(top, settings)
    skipped = lines_read[header.skipped]
    widths = Counter(len(row) for row in top[header.skipped :] if row)
    usual = max(widths, key=widths.__getitem__, default=1)
    named = len(top[header.row - 1]) if header.row else max(widths, default=1)
    if _has_row_names(top[header.skipped :], lines[skipped : lines_read[-1]], named, header.names, separator):
        note = Note(msg("The first column has no name, as when R writes its row names. It is named V1."))
        header, named = replace(header, names=["", *header.names], notes=(*header.notes, note)), named + 1
    named = max(named, 1)
    padded = separator == " " or any(f'{separator} "' in line for line in lines)
    return header, Splitter(separator, named, max(usual, named), padded), skipped


def _separator(lines: list[str], settings: Settings) -> tuple[Separator, list[str]]:
    """The separator, and the lines with Excel's “sep=” line, if there is one, left blank."""
    announced = re.fullmatch(r'(?i)"?sep=([,;\t|])"?[,;\s]*', lines[0])
    separator = settings.separator or (cast(Separator, announced[1]) if announced else find_separator("".join(lines)))
    check_shape(1, max(line.count(separator) for line in lines) if separator != " " else 1)
    return separator, ["\n", *lines[1:]] if announced else lines


def _top_rows(lines: list[str], separator: Separator) -> tuple[list[Row], list[int]]:
    """The first rows, and the line on which each starts, followed by the line after the last."""
    reader = row_reader("".join(lines), separator)
    top, lines_read = [], [0]
    for row in islice(reader, TOP_ROWS):
        top.append(row)
        lines_read.append(reader.line_num)
    return top, lines_read


def _has_row_names(rows: list[Row], lines: list[str], named: int, names: Row, separator: Separator) -> bool:
    """R's write.table puts a row name before each row, and no name above them."""
    rows = list(filter(None, rows))
    if set(map(len, rows)) != {named + 1} or not any(row[-1] for row in rows):
        return False
    if separator != "," and all(line.startswith('"') for line in lines if line.strip()):
        return True
    # After a column of ids, the cell too many is rather a decimal comma's.
    numbered = [row[0] for row in rows] == [str(number) for number in range(1, len(rows) + 1)]
    return numbered and len(rows) > 2 and bool(names) and not (likely_id(names[:1]) or NUMBERING.fullmatch(names[0]))
