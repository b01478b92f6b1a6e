"""Stata, SPSS and SAS files, with their labels and missing codes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyreadstat
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.readers import parsing, protected
from analysis.data.readers.arrays import string_column
from analysis.data.readers.clocks import SAS, SECONDS_A_DAY, SPSS, STATA, Clock, clock_of, duration_text
from analysis.data.readers.limits import check_shape
from analysis.data.readers.settings import Imported, Note, Settings, choose_sheet
from analysis.data.readers.transport import data_sets
from analysis.data.readers.typed import Code, Stored, as_typed, codes_between, dates, numbers, read_stored
from analysis.data.table import STRINGS, Column

# Each reader, whether it can return the codes that the file's author declared missing, and the program's clocks.
READERS: dict[str, tuple[Callable[..., Any], bool, tuple[Clock, ...]]] = {
    ".dta": (pyreadstat.read_dta, True, STATA),
    ".sav": (pyreadstat.read_sav, True, SPSS),
    ".zsav": (pyreadstat.read_sav, True, SPSS),
    ".por": (pyreadstat.read_por, False, SPSS),
    ".sas7bdat": (pyreadstat.read_sas7bdat, True, SAS),
    ".xpt": (pyreadstat.read_xport, False, SAS),
}
# Beyond this many days, a time is no duration: its format only hides its date.
LONGEST_DURATION = 3_653
SAS_ENCODING_AT, SAS_MAC_ROMAN = 70, bytes([69])


def read(path: Path, settings: Settings) -> Imported:
    with path.open("rb") as file, parsing(path):
        if b"ENCRYPTED" in file.read(20):
            raise protected(path)
        file.seek(0)
        sets = data_sets(file.read()) if path.suffix.lower() == ".xpt" else {}
        sheet = choose_sheet(list(sets), list(sets), settings.sheet) if len(sets) > 1 else None
        data, described = _parsed(BytesIO(b"".join(sets[sheet])) if sheet else file, path)
    catalogued, notes = _catalogue_labels(path, described)
    labels = described.variable_value_labels | catalogued
    stored: list[Stored] = []
    for name in described.column_names:
        checkpoint(len(stored) / len(described.column_names))
        clock = clock_of(described.original_variable_types[name] or "", READERS[path.suffix.lower()][2])
        stored.append(_stored(name, data.pop(name), labels.get(name, {}), described, clock))
    imported = read_stored(stored, settings)
    return replace(imported, notes=(*notes, *imported.notes), sheets=tuple(sets) if sheet else (), sheet=sheet)


def _parsed(file: BinaryIO, path: Path) -> tuple[dict[str, list[Any]], Any]:
    reader, has_codes, _ = READERS[path.suffix.lower()]
    encoding = _sas_encoding(file) if path.suffix.lower() == ".sas7bdat" else None
    # The documentation promises arrays; the columns are lists, with None where a value is missing.
    reader = partial(reader, output_format="dict", disable_datetime_conversion=True)
    reader = partial(reader, encoding=encoding) if encoding else reader
    file.seek(0)
    try:
        _, described = reader(file, metadataonly=True)
    except pyreadstat.ReadstatError as error:
        if "character set" not in str(error):
            raise
        message = msg(
            "“{name}” uses a character set that Clinistat cannot read. Save it again in UTF-8, or as CSV.",
            name=path.name,
        )
        raise Refusal(message) from error
    check_shape(described.number_rows or 0, described.number_columns)
    file.seek(0)
    data, described = reader(file, **({"user_missing": True} if has_codes else {}))
    return data, described


def _sas_encoding(file: BinaryIO) -> str | None:
    """ReadStat calls Mac Roman by a name that not every system's iconv knows."""
    file.seek(SAS_ENCODING_AT)
    return "MACINTOSH" if file.read(1) == SAS_MAC_ROMAN else None


def _catalogue_labels(path: Path, described: Any) -> tuple[dict[str, dict[Code, str]], list[Note]]:
    """SAS keeps value labels in a file of their own, beside the data."""
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    catalogue = next(filter(Path.exists, beside), None) if path.suffix.lower() == ".sas7bdat" else None
    if catalogue is None:
        return {}, []
    try:
        with catalogue.open("rb") as file:
            encoding = _sas_encoding(file)
            file.seek(0)
            formats = pyreadstat.read_sas7bcat(file, encoding=encoding, output_format="dict")[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OSError, UnicodeDecodeError):
        message = msg("The catalogue “{name}” cannot be read, so the codes have no labels.", name=catalogue.name)
        return {}, [Note(message)]
    return {name: formats[key] for name, key in described.variable_to_label.items() if key in formats}, []


def _stored(name: str, cells: list[Any], labels: dict[Code, str], described: Any, clock: Clock | None) -> Stored:
    label = described.column_names_to_labels.get(name) or ""
    ranges = described.missing_ranges.get(name, [])
    storage = described.readstat_variable_types[name]
    if storage == "string":
        words = string_column([cell or "" for cell in cells])
        return Stored(name, words, label, labels, tuple(bounds["lo"] for bounds in ranges))
    # Stata's and SAS's missing values .a to .z arrive as bare letters among the numbers.
    tags = {tag: f".{tag}" for tag in sorted(described.missing_user_values.get(name, ()))}
    values = np.array([None if cell in tags else cell for cell in cells] if tags else cells, np.float64)
    codes = [code for bounds in ranges for code in codes_between(values, bounds["lo"], bounds["hi"])]
    if clock:
        return Stored(name, _times(np.where(np.isin(values, codes), np.nan, values), clock), label)
    column = numbers(as_typed(values) if storage == "float" else values)
    if tags:
        column = replace(column, unread=np.array([tags.get(cell, "") for cell in cells], STRINGS))
        labels = {f".{code}" if isinstance(code, str) else code: text for code, text in labels.items()}
    return Stored(name, column, label, labels, (*codes, *tags.values()))


def _times(ticks: NDArray[np.float64], clock: Clock) -> Column | pa.ChunkedArray:
    days = ticks / clock.ticks_a_day
    if clock.shows == "date":
        # A hidden hour would put a visit on the wrong side of a filter on its own day.
        return dates(np.floor(days) - clock.epoch)
    if clock.shows == "both" or (np.abs(days) > LONGEST_DURATION).any():
        return dates((ticks - clock.epoch * clock.ticks_a_day) / clock.ticks_a_day)
    return string_column(["" if np.isnan(each) else duration_text(each) for each in (days * SECONDS_A_DAY).tolist()])
