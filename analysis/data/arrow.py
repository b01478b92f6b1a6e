"""Whole columns to and from Arrow, which sorts, searches and stores strings without holding up other threads."""

from typing import Any

import numpy as np
import pyarrow

from analysis.core.progress import checkpoint
from analysis.data.readers.arrays import string_array, to_numpy
from analysis.data.table import STRINGS

# Strings pass through Python objects a few at a time, since each cell that the grid paints waits its turn. Yet a chunk
# must outlast the interpreter's switch interval: dropping and retaking the lock more often starves the window.
CHUNK = 12_000
_DTYPES: dict[str, type[np.generic]] = {"double": np.float64, "uint64": np.intp, "int32": np.int32, "int8": np.int8}


def to_arrow(values: np.ndarray) -> Any:
    if values.dtype != STRINGS:
        buffers = [None, pyarrow.py_buffer(np.ascontiguousarray(values))]
        return pyarrow.chunked_array(
            [pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(values.dtype), len(values), buffers)]
        )
    chunks = []
    for start in range(0, len(values) or 1, CHUNK):
        checkpoint()
        chunks.append(string_array(values[start : start + CHUNK].tolist()))
    return pyarrow.chunked_array(chunks)


def from_arrow(array: Any) -> np.ndarray:
    if array.type != pyarrow.string():
        dtype = _DTYPES[str(array.type)]
        return np.concatenate([np.empty(0, dtype), *(to_numpy(chunk, dtype) for chunk in array.chunks)])
    values = np.empty(len(array), STRINGS)
    for start in range(0, len(array), CHUNK):
        checkpoint()
        values[start : start + CHUNK] = array[start : start + CHUNK].to_pylist()
    return values
