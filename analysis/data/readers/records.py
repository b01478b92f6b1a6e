"""Delimited text into rows, and its separator."""

import csv
import io
import re
from typing import TYPE_CHECKING, cast

from analysis.data.readers.settings import Separator

if TYPE_CHECKING:
    from _csv import Reader

CANDIDATES: tuple[Separator, ...] = ("\t", ";", ",", "|")
SAMPLED_LINES = 40
LONGEST_SAMPLE = 20_000

# A quote that is never closed makes one cell of the rest of the file; it is reported once that cell is known.
csv.field_size_limit(2**31 - 1)


def row_reader(text: str, separator: str) -> "Reader":
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def find_separator(text: str) -> Separator:
    unquoted = re.sub(r'"[^"]*"', "q", text)
    lines = [line for line in unquoted.splitlines()[:SAMPLED_LINES] if line.strip()]
    frequent = [mark for mark in CANDIDATES if 2 * sum(mark in line for line in lines) >= len(lines)]
    if frequent == [","] and _one_column_of_decimals(lines):
        return ";"
    if len(frequent) > 1:
        # Commas that only ever stand between digits, beside another separator, are decimal commas.
        if not re.search(r"(?<!\d),|,(?!\d)", "\n".join(lines[len(lines) // 2 :])):
            frequent = [mark for mark in frequent if mark != ","]
        return frequent[0] if len(frequent) == 1 else _most_consistent(text, frequent)
    return frequent[0] if frequent else " " if _spaced(lines) else "\t"


def _most_consistent(text: str, candidates: list[Separator]) -> Separator:
    from clevercsv import Detector

    dialect = Detector().detect(text[:LONGEST_SAMPLE], delimiters=candidates)
    return cast(Separator, dialect.delimiter) if dialect and dialect.delimiter in candidates else candidates[0]


def _one_column_of_decimals(lines: list[str]) -> bool:
    split = [line.strip() for line in lines if "," in line]
    return "," not in lines[0] and all(re.fullmatch(r"[-−+]?[\d\s.]+,\d+", line) for line in split)


def _spaced(lines: list[str]) -> bool:
    """Whether spaces make a table, with a column of numbers, as R's write.table does."""
    header, *body = [line.split() for line in lines]
    widths = set(map(len, body))
    if len(header) < 2 or widths not in ({len(header)}, {len(header) + 1}):
        return False
    thousands = all(re.fullmatch(r"\d{1,3}(?: \d{3})+(?:,\d+)?", " ".join(row)) for row in body)
    numeric = (all(re.fullmatch(r"[-+.\deE]+|NA", cell) for cell in cells) for cells in zip(*body, strict=True))
    return not thousands and any(numeric)
