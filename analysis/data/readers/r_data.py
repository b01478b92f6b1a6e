"""R's .rds and .RData files. The parsed objects are read directly, since converting them drops their labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from rdata.parser import CharFlags, RObject, RObjectType, parse_data

from analysis.data.readers import parsing
from analysis.data.readers.arrays import string_column
from analysis.data.readers.limits import check_shape
from analysis.data.readers.settings import Imported, Settings, choose_sheet
from analysis.data.readers.typed import Stored, codes_between, factor, integers, left_out, numbers, read_stored
from analysis.data.table import Column, Kind
from analysis.errors import Refusal
from analysis.progress import checkpoint
from analysis.text import msg

VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


def read(path: Path, settings: Settings) -> Imported:
    content = path.read_bytes()
    with parsing(path):
        saved = parse_data(content, extension=".rds" if path.suffix.lower() == ".rds" else ".rda").object
        objects = dict(_pairs(saved)) if saved.info.type is RObjectType.LIST else {path.stem: saved}
        frames = {name: found for name, found in objects.items() if "data.frame" in _attribute(found, "class")}
        if not frames:
            raise Refusal(msg("“{name}” holds no data frame.", name=path.name))
        chosen = choose_sheet(list(frames), list(frames), settings.sheet if len(frames) > 1 else None)
        stored, skipped = _columns(frames[chosen])
    return replace(left_out(read_stored(stored, settings), skipped), sheets=tuple(frames), sheet=chosen)


def _pairs(node: RObject | None) -> Iterator[tuple[str, RObject]]:
    while node is not None and node.info.type is RObjectType.LIST and node.tag is not None:
        value, following = node.value
        yield _string((node.tag.referenced_object or node.tag).value), value
        node = following


def _string(characters: RObject) -> str:
    """NA is empty. R marks the strings that are Latin-1, and writes the others as UTF-8."""
    latin = characters.info.gp & CharFlags.LATIN1
    return (characters.value or b"").decode("cp1252" if latin else "utf-8", errors="replace")


def _items(vector: RObject) -> list[Any]:
    return list(map(_string, vector.value)) if vector.info.type is RObjectType.STR else vector.value.tolist()


def _attribute(owner: RObject, name: str) -> list[Any]:
    found = dict(_pairs(owner.attributes)).get(name)
    return _items(found) if found is not None and found.info.type in VECTORS else []


def _columns(frame: RObject) -> tuple[list[Stored], list[str]]:
    stored, skipped = [], []
    row_names = _attribute(frame, "row.names")
    if row_names and isinstance(row_names[0], str):
        stored.append(Stored("row.names", string_column(row_names)))
    for name, vector in zip(_attribute(frame, "names"), frame.value, strict=True):
        checkpoint()
        # scale() leaves a matrix of one column, which is a column like any other.
        if vector.info.type in VECTORS and _attribute(vector, "dim")[1:] in ([], [1]):
            check_shape(len(vector.value), len(frame.value))
            stored.append(_stored(name, vector))
        else:
            skipped.append(name)
    return stored, skipped


def _stored(name: str, vector: RObject) -> Stored:
    """With the labels and missing codes that the packages haven and Hmisc attach."""
    values = _values(vector)
    labelled = dict(_pairs(vector.attributes)).get("labels")
    labels = dict(zip(_items(labelled), _attribute(labelled, "names"), strict=False)) if labelled else {}
    missing = _attribute(vector, "na_values")
    if (bounds := _attribute(vector, "na_range")) and isinstance(values, Column):
        missing += codes_between(values.values, *bounds)
    return Stored(name, values, "".join(map(str, _attribute(vector, "label"))), labels, tuple(missing))


def _values(vector: RObject) -> Column | pa.ChunkedArray:
    classes = _attribute(vector, "class")
    if vector.info.type is RObjectType.STR:
        return string_column(_items(vector))
    if "integer64" in classes:
        whole = np.asarray(vector.value, np.float64).view(np.int64)
        return integers(whole, whole == np.iinfo(np.int64).min)
    values: NDArray[np.float64] = np.ma.filled(vector.value.astype(np.float64), np.nan)
    # R's NA is a signalling NaN, on which numpy's arithmetic warns.
    values = np.where(np.isnan(values), np.nan, values)
    if "factor" in classes:
        levels = _attribute(vector, "levels")
        written = [level for level in levels if level]
        positions = np.array([-1, *np.where(list(map(bool, levels)), np.cumsum(list(map(bool, levels))) - 1, -1)])
        return factor(positions[np.nan_to_num(values).astype(np.intp)], written)
    if vector.info.type is RObjectType.LGL:
        return factor(np.nan_to_num(values, nan=-1).astype(np.int32), ["FALSE", "TRUE"])
    if "POSIXct" in classes:
        return numbers(_local_days(values, "".join(_attribute(vector, "tzone")[:1])), Kind.DATE)
    return numbers(values, Kind.DATE if "Date" in classes else Kind.CONTINUOUS)


def _local_days(seconds: NDArray[np.float64], zone: str) -> NDArray[np.float64]:
    """The time on the clock where the file names its zone; otherwise UTC, never this computer's zone."""
    import pandas as pd

    clock = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone or "UTC").tz_localize(None)
    return np.asarray((clock - pd.Timestamp(0)) / pd.Timedelta(days=1), np.float64)
