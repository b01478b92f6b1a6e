"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.data.readers import parsing
from analysis.data.readers.arrays import to_numpy
from analysis.data.readers.limits import check_shape
from analysis.data.readers.settings import Imported, Settings
from analysis.data.readers.typed import Stored, as_typed, dates, factor, integers, left_out, numbers, read_stored
from analysis.data.table import Column

MICROSECONDS_A_DAY = 86_400e6


def read(path: Path, settings: Settings) -> Imported:
    stored: list[Stored] = []
    skipped = []
    with path.open("rb") as file, parsing(path):
        source = pyarrow.parquet.ParquetFile(file)
        check_shape(source.metadata.num_rows, source.metadata.num_columns)
        table = source.read()
        for name, cells in zip(table.column_names, table.columns, strict=True):
            checkpoint(len(stored) / table.num_columns)
            values = _values(cells)
            if values is None:
                skipped.append(name)
            else:
                stored.append(Stored(name, values))
    return left_out(read_stored(stored, settings), skipped)


def _values(cells: pa.ChunkedArray) -> Column | pa.ChunkedArray | None:
    kind, types = cells.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _values(cells.cast(kind.storage_type))
    if types.is_dictionary(kind):
        whole = cells.unify_dictionaries().combine_chunks()
        titles = ["" if title is None else str(title) for title in whole.dictionary.to_pylist()]
        return factor(to_numpy(whole.indices.cast(pa.int32()), np.int32, -1), titles, kind.ordered)
    if types.is_floating(kind) or types.is_null(kind):
        return numbers(as_typed(_floats(cells)) if types.is_float32(kind) else _floats(cells))
    if types.is_decimal(kind) and kind.scale:
        # Cast directly, 7.10 would be 7.1000000000000005.
        return numbers(_floats(cells.cast(pa.string())))
    if types.is_integer(kind):
        return _integers(cells.combine_chunks())
    if types.is_date(kind) or types.is_timestamp(kind):
        local = pc.local_timestamp(cells) if types.is_timestamp(kind) and kind.tz else cells
        return dates(_days(local.cast(pa.timestamp("us"), safe=False)))
    if types.is_duration(kind):
        return numbers(_days(cells.cast(pa.duration("us"), safe=False)), "days")
    is_text = kind in (pa.string(), pa.large_string(), pa.string_view(), pa.bool_())
    return cells.cast(pa.string()) if is_text or types.is_time(kind) or types.is_decimal(kind) else None


def _integers(whole: pa.Array) -> Column | pa.ChunkedArray:
    absent = to_numpy(whole.is_null().cast(pa.uint8()), np.uint8).view(bool)
    wide, dtype = (pa.uint64(), np.uint64) if pa.types.is_unsigned_integer(whole.type) else (pa.int64(), np.int64)
    return integers(to_numpy(whole.cast(wide), dtype), absent)


def _days(microseconds: pa.ChunkedArray) -> NDArray[np.float64]:
    return _floats(microseconds.cast(pa.int64())) / MICROSECONDS_A_DAY


def _floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return to_numpy(cells.cast(pa.float64(), safe=False).combine_chunks(), np.float64, np.nan)
