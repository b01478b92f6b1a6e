"""R's .rds and .RData files. The parsed objects are read directly, since converting them drops their labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from rdata.parser import CharFlags, RData, RObject, RObjectType, parse_data

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.readers import parsing
from analysis.data.readers.arrays import string_column
from analysis.data.readers.clocks import SECONDS_A_DAY
from analysis.data.readers.limits import check_shape
from analysis.data.readers.settings import Imported, Note, Settings, choose_sheet
from analysis.data.readers.typed import Stored, codes_between, dates, factor, integers, left_out, numbers, read_stored
from analysis.data.table import Column

VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


@dataclass(frozen=True)
class Node:
    """A parsed object, with the encoding of the session that saved it."""

    parsed: RObject
    encoding: str

    def pairs(self) -> Iterator[tuple[str, "Node"]]:
        link = self.parsed
        while link.info.type is RObjectType.LIST and link.tag is not None:
            name, (value, link) = (link.tag.referenced_object or link.tag).value, link.value
            yield self._string(name), replace(self, parsed=value)

    def items(self) -> list[Any]:
        if self.parsed.info.type is RObjectType.STR:
            return list(map(self._string, self.parsed.value))
        return self.parsed.value.tolist() if self.parsed.info.type in VECTORS else []

    @property
    def attributes(self) -> dict[str, "Node"]:
        return dict(replace(self, parsed=self.parsed.attributes).pairs()) if self.parsed.attributes else {}

    def attribute(self, name: str) -> list[Any]:
        found = self.attributes.get(name)
        return found.items() if found else []

    def word(self, attribute: str) -> str:
        return "".join(map(str, self.attribute(attribute)[:1]))

    def _string(self, characters: RObject) -> str:
        """NA is empty. A string is marked as UTF-8, as Latin-1 (by which R means cp1252), or not at all."""
        marks = characters.info.gp
        encoding = "utf-8" if marks & CharFlags.UTF8 else "cp1252" if marks & CharFlags.LATIN1 else self.encoding
        return (characters.value or b"").decode(encoding, errors="replace")


def read(path: Path, settings: Settings) -> Imported:
    content = path.read_bytes()
    with parsing(path):
        file = _parsed(content, path)
        saved = Node(file.object, _session_encoding(file.extra.encoding))
        objects = dict(saved.pairs()) or {path.stem: saved}
        frames = {name: found for name, found in objects.items() if "data.frame" in found.attribute("class")}
        if not frames:
            raise Refusal(msg("“{name}” holds no data frame.", name=path.name))
        chosen = choose_sheet(list(frames), list(frames), settings.sheet if len(frames) > 1 else None)
        stored, skipped = _columns(frames[chosen])
    return replace(left_out(read_stored(stored, settings), skipped), sheets=tuple(frames), sheet=chosen)


def _parsed(content: bytes, path: Path) -> RData:
    try:
        return parse_data(content, extension=".rds" if path.suffix.lower() == ".rds" else ".rda")
    except (ValueError, NotImplementedError) as error:
        # rdata has no exception of its own for the kinds of object that it does not know.
        if "RObjectType" not in str(error):
            raise
        message = msg(
            "“{name}” also holds R objects that Clinistat cannot read, such as a fitted model. In R, save the data "
            'frame alone, with saveRDS(my_data, "data.rds"), and open that.',
            name=path.name,
        )
        raise Refusal(message) from error


def _session_encoding(named: str | None) -> str:
    """Before version 4.2, R for Windows worked in the system's code page. Without a locale, it passes UTF-8 through."""
    return named if named and named.upper().startswith(("CP", "ISO")) else "utf-8"


def _columns(frame: Node) -> tuple[list[Stored], list[str]]:
    stored, skipped = [], []
    row_names = frame.attribute("row.names")
    if row_names and isinstance(row_names[0], str):
        stored.append(Stored("row.names", string_column(row_names)))
    for name, parsed in zip(frame.attribute("names"), frame.parsed.value, strict=True):
        checkpoint()
        vector = replace(frame, parsed=parsed)
        # scale() leaves a matrix of one column, which is a column like any other.
        if parsed.info.type in VECTORS and vector.attribute("dim")[1:] in ([], [1]):
            check_shape(len(parsed.value), len(frame.parsed.value))
            stored.append(_stored(name, vector))
        else:
            skipped.append(name)
    return stored, skipped


def _stored(name: str, vector: Node) -> Stored:
    """With the labels and missing codes that the packages haven and Hmisc attach."""
    if "POSIXct" in vector.attribute("class"):
        return _moments(name, vector)
    values = _values(vector)
    labelled = vector.attributes.get("labels")
    labels = dict(zip(labelled.items(), labelled.attribute("names"), strict=False)) if labelled else {}
    missing = [code for code in vector.attribute("na_values") if code is not None]
    if (bounds := vector.attribute("na_range")) and isinstance(values, Column):
        missing += codes_between(values.values, *bounds)
    return Stored(name, values, vector.word("label"), labels, tuple(missing))


def _values(vector: Node) -> Column | pa.ChunkedArray:
    classes, kind = vector.attribute("class"), vector.parsed.info.type
    if kind is RObjectType.STR:
        return string_column(vector.items())
    if "integer64" in classes:
        whole = np.asarray(vector.parsed.value, np.float64).view(np.int64)
        return integers(whole, whole == np.iinfo(np.int64).min)
    values = _floats(vector)
    if "factor" in classes:
        return factor(np.nan_to_num(values).astype(np.intp) - 1, vector.attribute("levels"), "ordered" in classes)
    if kind is RObjectType.LGL:
        return factor(np.nan_to_num(values, nan=-1).astype(np.int32), ["FALSE", "TRUE"])
    return dates(values) if "Date" in classes else numbers(values, vector.word("units"))


def _floats(vector: Node) -> NDArray[np.float64]:
    values = np.ma.filled(vector.parsed.value.astype(np.float64), np.nan)
    # R's NA is a signalling NaN, on which numpy's arithmetic warns.
    return np.where(np.isnan(values), np.nan, values)


def _moments(name: str, vector: Node) -> Stored:
    """The time on the clock where the file names its zone; otherwise UTC, never this computer's zone."""
    import pandas as pd

    seconds, zone = _floats(vector), vector.word("tzone")
    if zone not in available_timezones():
        note = Note(msg("“{name}” names no time zone: its times are read as universal time (UTC).", name=name))
        return Stored(name, dates(seconds / SECONDS_A_DAY), vector.word("label"), notes=(note,))
    in_calendar = np.nan_to_num(dates(seconds / SECONDS_A_DAY).values) * SECONDS_A_DAY
    universal = pd.DatetimeIndex(np.rint(in_calendar).astype("datetime64[s]"))
    ahead = universal.tz_localize("UTC").tz_convert(zone).tz_localize(None) - universal
    return Stored(name, dates((seconds + ahead.total_seconds().to_numpy()) / SECONDS_A_DAY), vector.word("label"))
