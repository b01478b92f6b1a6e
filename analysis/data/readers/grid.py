"""From a header and columns of written cells to a table: the part that text files and workbooks share."""

from dataclasses import replace
from itertools import chain, islice, repeat

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.core.text import msg, plural
from analysis.data.readers.arrays import select
from analysis.data.readers.cells import read_columns
from analysis.data.readers.layout import NUMBER, Header, distinct_names, footer_length
from analysis.data.readers.settings import TOP_ROWS, Imported, Note, Separator, Settings
from analysis.data.readers.subtotals import subtotal_rows
from analysis.data.table import Column, Kind, Table

FEWEST_SUMMED = 3


def read_grid(header: Header, body: list[pa.ChunkedArray], settings: Settings, separator: Separator | None) -> Imported:
    """Empties `body`, to free each column's text as soon as it is read."""
    written, units = (list(islice(chain(row, repeat("")), len(body))) for row in (header.names, header.units))
    names, notes = distinct_names(written), list(header.notes)
    length = len(body[0]) if body else 0
    if settings.drop_footer:
        length -= _footer(body, notes)
    body[:] = [cells.slice(0, length) for cells in body]
    if settings.drop_footer:
        length -= _drop_subtotals(body, notes)
    cells = {name: body.pop(0) for name in names}
    columns, empty = [], np.ones(length, bool)
    for read, own, unit in zip(read_columns(cells, settings, separator), written, units, strict=True):
        if own or not read.blank.all():
            columns.append(replace(read.column, unit=unit or read.column.unit))
            empty &= read.blank
            notes += read.notes
            if own and own != read.column.name:
                notes.append(Note(msg("A second column “{name}” is named “{new}”.", name=own, new=read.column.name)))
    if empty.any():
        columns = [column.take(~empty) for column in columns]
    if settings.drop_footer and _ends_with_sums(columns):
        columns = [column.take(slice(-1)) for column in columns]
        notes.append(Note(msg("The last row is left out: it holds the sums of the rows above."), "drop_footer"))
    return Imported(Table(tuple(columns)), tuple(notes), separator=separator, header_row=header.row)


def _footer(body: list[pa.ChunkedArray], notes: list[Note]) -> int:
    """The number of rows to drop at the end. Spreadsheets often leave hundreds of empty ones after the totals."""
    end = total = len(body[0]) if body else 0
    if not total or NUMBER.fullmatch(body[0][-1].as_py() or ""):
        return 0
    while end:
        start = max(0, end - TOP_ROWS)
        rows = [[cell or "" for cell in row] for row in zip(*(c[start:end].to_pylist() for c in body), strict=True)]
        last = max((index for index, row in enumerate(rows, 1) if "".join(row).strip()), default=0)
        if last == len(rows):
            break
        end = start + last
    if not end:
        return total
    length = footer_length(rows)
    labels = [next(filter(str.strip, row)) for row in rows[len(rows) - length :] if "".join(row).strip()]
    if labels:
        message = plural(
            "{n} row under the table is left out: {cells}",
            "{n} rows under the table are left out: {cells}",
            len(labels),
            cells=[label[:60] for label in labels[:4]],
        )
        notes.append(Note(message, "drop_footer"))
    return total - end + length


def _drop_subtotals(body: list[pa.ChunkedArray], notes: list[Note]) -> int:
    labels = subtotal_rows(body)
    if labels:
        kept = np.ones(len(body[0]), bool)
        kept[list(labels)] = False
        body[:] = [pa.chunked_array([select(cells.combine_chunks(), kept)]) for cells in body]
        message = plural(
            "{n} row of subtotals is left out: {cells}",
            "{n} rows of subtotals are left out: {cells}",
            len(labels),
            cells=[label[:60] for label in islice(labels.values(), 4)],
        )
        notes.append(Note(message, "drop_footer"))
    return len(labels)


def _ends_with_sums(columns: list[Column]) -> bool:
    """Whether the last row is a total without a label."""
    if not columns or not len(columns[0]):
        return False
    filled = [column for column in columns if column.cell(len(column) - 1)]
    sums = all(column.kind is Kind.CONTINUOUS and _is_sum(column.values) for column in filled)
    return sums and bool(filled) and len(columns) > 1


def _is_sum(values: NDArray[np.float64]) -> bool:
    above = values[:-1]
    summed = np.count_nonzero(np.abs(above) > 0) >= FEWEST_SUMMED
    return bool(summed and np.isclose(values[-1], np.nansum(above), rtol=1e-9, atol=0))
