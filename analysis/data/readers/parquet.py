"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from numpy.typing import NDArray

from analysis.data.readers import parsing
from analysis.data.readers.arrays import to_numpy
from analysis.data.readers.limits import check_shape
from analysis.data.readers.settings import Imported, Settings
from analysis.data.readers.typed import Stored, factor, integers, left_out, numbers, read_stored
from analysis.data.table import Column, Kind
from analysis.progress import checkpoint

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
    if types.is_dictionary(kind):
        whole = cells.unify_dictionaries().combine_chunks()
        return factor(
            to_numpy(whole.indices.cast(pa.int32()), np.int32, -1), list(map(str, whole.dictionary.to_pylist()))
        )
    if types.is_integer(kind):
        whole = cells.combine_chunks()
        absent = to_numpy(whole.is_null().cast(pa.uint8()), np.uint8).view(bool)
        wide, dtype = (pa.uint64(), np.uint64) if types.is_unsigned_integer(kind) else (pa.int64(), np.int64)
        return integers(to_numpy(whole.cast(wide), dtype), absent)
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
        return numbers(_floats(cells))
    if types.is_date(kind) or types.is_timestamp(kind):
        local = pc.local_timestamp(cells) if types.is_timestamp(kind) and kind.tz else cells
        return numbers(
            _floats(local.cast(pa.timestamp("us"), safe=False).cast(pa.int64())) / MICROSECONDS_A_DAY, Kind.DATE
        )
    if types.is_duration(kind):
        return numbers(_floats(cells.cast(pa.duration("us"), safe=False).cast(pa.int64())) / MICROSECONDS_A_DAY)
    if (
        types.is_nested(kind)
        or types.is_binary(kind)
        or types.is_large_binary(kind)
        or types.is_fixed_size_binary(kind)
    ):
        return None
    return cells.cast(pa.string())


def _floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return to_numpy(cells.cast(pa.float64(), safe=False).combine_chunks(), np.float64, np.nan)
