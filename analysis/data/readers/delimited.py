"""CSV and other delimited text. Arrow splits it piece by piece; a piece with uneven rows goes through `csv`."""

import codecs
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import cast

import pyarrow as pa
import pyarrow.csv

from analysis.data.readers.arrays import string_column
from analysis.data.readers.grid import read_grid
from analysis.data.readers.layout import Header, Row, find_header
from analysis.data.readers.limits import MOST_CELLS, check_shape
from analysis.data.readers.records import find_separator, row_reader
from analysis.data.readers.settings import TOP_ROWS, Imported, Misshapen, Note, Separator, Settings
from analysis.errors import Refusal
from analysis.parallel import in_parallel
from analysis.progress import checkpoint, stage
from analysis.text import msg, plural

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac-roman")
DECODED_BYTES = 1 << 18
PIECE_BYTES = 1 << 22
# Wide tables get larger pieces, since each column of each piece costs a few calls.
PIECE_COLUMNS, MOST_SCALE = 40, 8
LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")
END = "\ue000"


def read(path: Path, settings: Settings) -> Imported:
    return _read_body(*_split(_as_utf8(path.read_bytes(), path.name), settings), settings)


def read_text(text: bytes, settings: Settings) -> Imported:
    return _read_body(*_split(text, settings), settings)


def _read_body(header: Header, body: list[pa.ChunkedArray], separator: Separator, settings: Settings) -> Imported:
    with stage(0.5, 1):
        imported = read_grid(header, body, settings, separator)
    pa.default_memory_pool().release_unused()
    return imported


def _as_utf8(raw: bytes, name: str) -> bytes:
    is_binary = b"\0" in raw
    if is_binary or not raw.isascii():
        import chardet

        # chardet takes lone carriage returns for a sign of Mac Roman, even against the letters.
        shown = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
        encoding = chardet.detect(shown, max_bytes=sys.maxsize, include_encodings=ENCODINGS)["encoding"]
        raw = b"".join(map(str.encode, codecs.iterdecode(_blocks(raw), encoding, "replace"))) if encoding else b"\0"
        is_binary = b"\0" in raw
    if is_binary or re.match(rb"(?i)\s*(?:<[!?]|<html|<table|%PDF|\{\\rtf|[\[{]\s*[{\"])", raw):
        raise Refusal(
            msg(
                "“{name}” is not a table that Clinistat reads. Save it as CSV, Excel, OpenDocument, Stata, SPSS, SAS, "
                "R or Parquet.",
                name=name,
            )
        )
    return raw


def _blocks(raw: bytes) -> Iterator[bytes]:
    for start in range(0, len(raw), DECODED_BYTES):
        checkpoint()
        yield raw[start : start + DECODED_BYTES]


@dataclass(frozen=True)
class Splitter:
    text: bytes
    separator: Separator
    # Cells beyond the header's own must be empty: they come from a separator inside a value, which shifts the rest.
    named: int
    # The usual number of cells in a row, which may include empty ones at the end.
    width: int
    # Only `csv` skips the spaces that follow a separator.
    padded: bool

    def columns(self, piece: slice) -> tuple[list[pa.ChunkedArray], int]:
        """A piece's columns, and how many of its rows stop short."""
        quoted = self.text.find(b'"', piece.start, piece.stop) >= 0
        if not self.padded and not (quoted and self.text.count(b'"', piece.start, piece.stop) % 2):
            names = list(map(str, range(self.width)))
            try:
                columns = pyarrow.csv.read_csv(
                    pa.BufferReader(pa.py_buffer(self.text)[piece]),
                    pyarrow.csv.ReadOptions(
                        column_names=names, use_threads=False, block_size=2 * MOST_SCALE * PIECE_BYTES
                    ),
                    pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=quoted),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()),
                        null_values=[""],
                        strings_can_be_null=True,
                        check_utf8=False,
                    ),
                ).columns
            except pa.ArrowInvalid:
                return self._uneven(piece)
            if all(column.null_count == len(column) for column in columns[self.named :]):
                return columns[: self.named], 0
        return self._uneven(piece)

    def _uneven(self, piece: slice) -> tuple[list[pa.ChunkedArray], int]:
        reader = row_reader(f"{self.text[piece].decode()}\n{END}", self.separator)
        rows: list[Row] = []
        short, line, stops_short = 0, 0, False
        for row in reader:
            if row == [END]:
                break
            if row and row[-1].endswith(END):
                message = msg("A quotation mark on line {line} is never closed.", line=self._line(piece, line))
                raise Refusal(message)
            if "".join(row[self.named :]).strip():
                raise self._too_long(row, self._line(piece, line))
            line = reader.line_num
            if "".join(row).strip():
                stops_short = 1 < len(row) < self.named
                short += stops_short
            rows.append(row[: self.named] + [""] * (self.named - len(row)))
        if stops_short and short == 1 and piece.stop == len(self.text) and not self.text.endswith((b"\n", b"\r")):
            raise Refusal(msg("The file stops in the middle of its last row: it was cut short. Save or copy it again."))
        return [string_column([row[index] for row in rows]) for index in range(self.named)], short

    def _line(self, piece: slice, lines_read: int) -> str:
        return str(max(self.text.count(end, 0, piece.start) for end in (b"\n", b"\r")) + lines_read + 1)

    def _too_long(self, row: Row, line: str) -> Refusal:
        return Misshapen(
            msg(
                "Line {line} has {cells} cells, but the header has {named}: {start}. A value may hold the separator; "
                "put that value in quotation marks.",
                line=line,
                cells=len(row),
                named=self.named,
                start=self.separator.join(row)[:80],
            )
        )


def _split(text: bytes, settings: Settings) -> tuple[Header, list[pa.ChunkedArray], Separator]:
    lines = [found[0].decode() for found in islice(LINE.finditer(text), 3 * TOP_ROWS)]
    separator, lines_to_parse = _separator(lines, settings)
    top, lines_read = _top_rows(lines_to_parse, separator)
    header = find_header(top, settings)
    first_line = lines_read[header.skipped]
    widths = Counter(len(row) for row in top[header.skipped :] if row)
    usual = max(widths, key=widths.__getitem__, default=1)
    named = len(top[header.row - 1]) if header.row else max(widths, default=1)
    if _has_row_names(top[header.skipped :], lines[first_line : lines_read[-1]], named, separator):
        header, named = replace(header, names=["", *header.names]), named + 1
    named = max(named, 1)
    if len(text) * named > MOST_CELLS and (len(text) > MOST_CELLS or usual < named):
        check_shape(text.count(b"\n"), named)
    padded = separator == " " or any(f'{separator} "' in line for line in lines)
    splitter = Splitter(text, separator, named, max(usual, named), padded)
    body, short = _columns(splitter, len("".join(lines[:first_line]).encode()))
    if short:
        message = plural(
            "{n} row has fewer cells than the header: its last values are read as missing.",
            "{n} rows have fewer cells than the header: their last values are read as missing.",
            short,
        )
        header = replace(header, notes=(*header.notes, Note(message)))
    return header, body, separator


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


def _has_row_names(rows: list[Row], lines: list[str], named: int, separator: Separator) -> bool:
    """R's write.table puts a quoted row name before each row, and no name above them."""
    one_more = {len(row) for row in rows if row} == {named + 1} and any(row and row[-1] for row in rows)
    return separator != "," and one_more and all(line.startswith('"') for line in lines if line.strip())


def _columns(splitter: Splitter, start: int) -> tuple[list[pa.ChunkedArray], int]:
    pieces = list(_pieces(splitter.text, start, PIECE_BYTES * min(1 + splitter.named // PIECE_COLUMNS, MOST_SCALE)))
    chunks: list[list[pa.Array]] = [[] for _ in range(splitter.named)]
    short = 0
    for columns, stopped in in_parallel(splitter.columns, pieces, 0.5):
        short += stopped
        for kept, column in zip(chunks, columns, strict=True):
            kept += column.chunks
    return [pa.chunked_array(kept, pa.string()) for kept in chunks], short


def _pieces(text: bytes, start: int, size: int) -> Iterator[slice]:
    """Whole rows, a few megabytes at a time. After an odd number of quotes, a line's end may lie inside a cell."""
    while start < len(text):
        stop = text.find(b"\n", start + size) + 1 or len(text)
        odd = text.find(b'"', start, stop) >= 0 and text.count(b'"', start, stop) % 2
        if odd and (closing := text.find(b'"', stop)) >= 0:
            while odd and stop < len(text):
                following = text.find(b"\n", max(stop, closing)) + 1 or len(text)
                odd, stop = (odd + text.count(b'"', stop, following)) % 2, following
        yield slice(start, stop)
        start = stop
