"""The body of a delimited text into columns. Arrow splits it piece by piece; uneven rows go through `csv`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from analysis.core.errors import Refusal
from analysis.core.parallel import in_parallel
from analysis.core.text import msg
from analysis.data.readers.arrays import string_column
from analysis.data.readers.layout import Row
from analysis.data.readers.limits import check_shape
from analysis.data.readers.records import row_reader
from analysis.data.readers.settings import Misshapen, Separator

PIECE_BYTES = 1 << 22
# Wide tables get larger pieces, since each column of each piece costs a few calls.
PIECE_COLUMNS, MOST_SCALE = 40, 4
END = "\ue000"


@dataclass(frozen=True)
class Piece:
    """Whole rows, in UTF-8."""

    text: bytes
    lines_before: int


@dataclass(frozen=True)
class Splitter:
    separator: Separator
    # Cells beyond the header's own must be empty: they come from a separator inside a value, which shifts the rest.
    named: int
    # The usual number of cells in a row, which may include empty ones at the end.
    width: int
    # Only `csv` skips the spaces that follow a separator.
    padded: bool

    def columns(self, blocks: Iterable[str], lines_before: int) -> tuple[list[pa.ChunkedArray], int]:
        """The columns of these blocks of whole lines, and how many of their rows stop short."""
        chunks: list[list[pa.Array]] = [[] for _ in range(self.named)]
        short = 0
        for columns, stopped in in_parallel(self._split, self._pieces(blocks, lines_before), 0.5):
            short += stopped
            for kept, column in zip(chunks, columns, strict=True):
                kept += column.chunks
        return [pa.chunked_array(kept, pa.string()) for kept in chunks], short

    def _pieces(self, blocks: Iterable[str], lines: int) -> Iterator[Piece]:
        size = PIECE_BYTES * min(1 + self.named // PIECE_COLUMNS, MOST_SCALE)
        for text in _whole_rows(map(str.encode, blocks), size):
            piece, lines = Piece(text, lines), lines + (_count(text, b"\n") or _count(text, b"\r"))
            check_shape(lines, self.named)
            yield piece

    def _split(self, piece: Piece) -> tuple[list[pa.ChunkedArray], int]:
        if b"\0" in piece.text:
            raise Refusal(msg("The file holds bytes that are not text: it is damaged. Save or copy it again."))
        quotes = _count(piece.text, b'"')
        if self.padded or quotes % 2:
            return self._uneven(piece)
        names = list(map(str, range(self.width)))
        try:
            columns = pyarrow.csv.read_csv(
                pa.BufferReader(piece.text),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * MOST_SCALE * PIECE_BYTES),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=bool(quotes)),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ).columns
        except pa.ArrowInvalid:
            return self._uneven(piece)
        overflows = any(column.null_count < len(column) for column in columns[self.named :])
        return self._uneven(piece) if overflows else (columns[: self.named], 0)

    def _uneven(self, piece: Piece) -> tuple[list[pa.ChunkedArray], int]:
        reader = row_reader(f"{piece.text.decode()}\n{END}", self.separator)
        rows: list[Row] = []
        short, line, stops_short = 0, piece.lines_before + 1, False
        for row in reader:
            if row == [END]:
                break
            if row and row[-1].endswith(END):
                raise Refusal(msg("A quotation mark on line {line} is never closed.", line=str(line)))
            if "".join(row[self.named :]).strip():
                raise self._too_long(row, line)
            line = piece.lines_before + reader.line_num + 1
            if "".join(row).strip():
                stops_short = 1 < len(row) < self.named
                short += stops_short
            rows.append(row[: self.named] + [""] * (self.named - len(row)))
        if stops_short and short == 1 and not piece.text.endswith((b"\n", b"\r")):
            raise Refusal(msg("The file stops in the middle of its last row: it was cut short. Save or copy it again."))
        return [string_column([row[index] for row in rows]) for index in range(self.named)], short

    def _too_long(self, row: Row, line: int) -> Refusal:
        return Misshapen(
            msg(
                "Line {line} has {cells} cells, but the header has {named}: {start}. A value may hold the separator; "
                "put that value in quotation marks.",
                line=str(line),
                cells=len(row),
                named=self.named,
                start=self.separator.join(row)[:80],
            )
        )


def _whole_rows(blocks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """After an odd number of quotes, a line's end may lie inside a cell: the piece goes on."""
    held: list[bytes] = []
    length = quotes = 0
    for block in blocks:
        held.append(block)
        length, quotes = length + len(block), quotes + _count(block, b'"')
        if length >= size and not quotes % 2:
            yield b"".join(held)
            held, length = [], 0
    # A lone quote, as in 5'10", must not make one piece of the rest of a large file.
    if length > 2 * size:
        yield from held
    elif length:
        yield b"".join(held)


def _count(text: bytes, mark: bytes) -> int:
    """numpy counts several times faster than `bytes.count`, and lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(mark))) if mark in text else 0
