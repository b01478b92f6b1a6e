"""A table in the project file: its cells as Parquet, and what describes its columns as JSON."""

from typing import IO, Any

import numpy as np
import pyarrow
import pyarrow.parquet

from analysis.core.options import Record, Value
from analysis.core.progress import checkpoint
from analysis.data.arrow import from_arrow, to_arrow
from analysis.data.cells import FIRST_DAY, LAST_DAY
from analysis.data.readers.limits import MOST_CELLS
from analysis.data.table import Column, Doubt, Kind, Level, Table

MOST_BYTES = 16 * MOST_CELLS
TYPES = {
    Kind.CONTINUOUS: pyarrow.float64(),
    Kind.DATE: pyarrow.float64(),
    Kind.CATEGORICAL: pyarrow.int32(),
    Kind.TEXT: pyarrow.string(),
}


class StoredColumn(Record, frozen=True, kw_only=True):
    """Declared apart from `Column`, so that a change there cannot change the file format unnoticed."""

    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    label: str = ""
    unit: str = ""
    reference: Value | None = None
    missing: tuple[Value, ...] = ()
    real: tuple[Value, ...] = ()
    ordered: bool = False
    several: bool = False
    natural: bool = False
    doubt: Doubt | None = None
    identifying: bool | None = None


def stored_columns(table: Table) -> list[StoredColumn]:
    fields = StoredColumn.__struct_fields__
    return [StoredColumn(**{name: getattr(column, name) for name in fields}) for column in table.columns]


def write_cells(table: Table, file: IO[bytes]) -> None:
    arrays = {}
    for index, column in enumerate(table.columns):
        checkpoint()
        arrays[f"values{index}"] = to_arrow(column.values)
        if column.unread is not None:
            arrays[f"unread{index}"] = to_arrow(column.unread)
    # Without dictionaries, the sizes that the file declares are those that it takes in memory.
    pyarrow.parquet.write_table(pyarrow.table(arrays), file, use_dictionary=False, write_statistics=False)


def read_cells(content: bytes, columns: list[StoredColumn]) -> Table:
    """Raises ValueError where the cells are not those of these columns, and MemoryError where they are too many."""
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
    _check_size(file.metadata)
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two columns have one name")
    cells = file.read()
    return Table(tuple(_column(stored, cells, index) for index, stored in enumerate(columns)))


def _check_size(metadata: Any) -> None:
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    parts = [group.column(index) for group in groups for index in range(group.num_columns)]
    if any(part.has_dictionary_page for part in parts):
        raise ValueError("dictionary encoding")
    cells, size = sum(part.num_values for part in parts), sum(part.total_uncompressed_size for part in parts)
    if cells > 2 * MOST_CELLS or size > MOST_BYTES:
        raise MemoryError


def _column(stored: StoredColumn, cells: Any, index: int) -> Column:
    checkpoint()
    values = _checked(cells[f"values{index}"], stored.kind)
    unread = _checked(cells[f"unread{index}"], Kind.TEXT) if f"unread{index}" in cells.column_names else None
    if stored.kind is Kind.CATEGORICAL and ((values < -1) | (values >= len(stored.levels))).any():
        raise ValueError("a code without a level")
    if stored.kind is Kind.DATE and ((values < FIRST_DAY) | (values >= LAST_DAY + 1)).any():
        raise ValueError("a date outside the calendar")
    return Column(values=values, unread=unread, **{name: getattr(stored, name) for name in stored.__struct_fields__})


def _checked(array: Any, kind: Kind) -> np.ndarray:
    if array.type != TYPES[kind] or array.null_count:
        raise ValueError("a column of the wrong type")
    return from_arrow(array)
