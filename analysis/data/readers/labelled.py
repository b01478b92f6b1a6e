"""Stata, SPSS and SAS files, with their labels and missing codes."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from analysis.data.readers import parsing, protected
from analysis.data.readers.arrays import string_column
from analysis.data.readers.limits import check_shape
from analysis.data.readers.settings import Imported, Settings
from analysis.data.readers.typed import Code, Stored, codes_between, numbers, read_stored
from analysis.data.table import STRINGS, Kind
from analysis.progress import checkpoint

# Each reader, and whether it can return the codes that the file's author declared missing.
READERS: dict[str, tuple[Callable[..., Any], bool]] = {
    ".dta": (pyreadstat.read_dta, True),
    ".sav": (pyreadstat.read_sav, True),
    ".zsav": (pyreadstat.read_sav, True),
    ".por": (pyreadstat.read_por, False),
    ".sas7bdat": (pyreadstat.read_sas7bdat, True),
    ".xpt": (pyreadstat.read_xport, False),
}


def read(path: Path, settings: Settings) -> Imported:
    reader, has_codes = READERS[path.suffix.lower()]
    with path.open("rb") as file, parsing(path):
        if b"ENCRYPTED" in file.read(20):
            raise protected(path)
        file.seek(0)
        _, described = reader(file, metadataonly=True, output_format="dict")
        check_shape(described.number_rows or 0, described.number_columns)
        file.seek(0)
        data, described = reader(file, output_format="dict", **({"user_missing": True} if has_codes else {}))
        labels = described.variable_value_labels | _catalogue_labels(path, described)
    stored: list[Stored] = []
    for name in described.column_names:
        checkpoint(len(stored) / len(described.column_names))
        stored.append(_stored(name, data.pop(name), labels.get(name, {}), described))
    return read_stored(stored, settings)


def _catalogue_labels(path: Path, described: Any) -> dict[str, dict[Code, str]]:
    """SAS keeps value labels in a file of their own, beside the data."""
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    catalogue = next(filter(Path.exists, beside), None) if path.suffix.lower() == ".sas7bdat" else None
    if catalogue is None:
        return {}
    with catalogue.open("rb") as file:
        formats = pyreadstat.read_sas7bcat(file, output_format="dict")[1].value_labels
    return {name: formats[key] for name, key in described.variable_to_label.items() if key in formats}


def _stored(name: str, cells: list[Any], labels: dict[Code, str], described: Any) -> Stored:
    label = described.column_names_to_labels.get(name) or ""
    ranges = described.missing_ranges.get(name, [])
    if described.readstat_variable_types[name] == "string":
        words = string_column([cell or "" for cell in cells])
        return Stored(name, words, label, labels, tuple(bounds["lo"] for bounds in ranges))
    types = set(map(type, cells))
    if time in types:
        return Stored(
            name, string_column([cell.isoformat() if isinstance(cell, time) else "" for cell in cells]), label
        )
    if types & {date, datetime}:
        moments = np.array([cell if isinstance(cell, date) else None for cell in cells], "datetime64[ms]")
        return Stored(name, numbers((moments - np.datetime64(0, "ms")) / np.timedelta64(1, "D"), Kind.DATE), label)
    if str in types:
        return _with_tags(name, cells, label, labels)
    values = np.array(cells, np.float64)
    missing = tuple(code for bounds in ranges for code in codes_between(values, bounds["lo"], bounds["hi"]))
    return Stored(name, numbers(values), label, labels, missing)


def _with_tags(name: str, cells: list[Any], label: str, labels: dict[Code, str]) -> Stored:
    """Stata's and SAS's missing values .a to .z, which arrive as bare letters among the numbers."""
    tags = [f".{cell}" if isinstance(cell, str) else "" for cell in cells]
    values = np.array([None if tag else cell for cell, tag in zip(cells, tags, strict=True)], np.float64)
    labels = {f".{code}" if isinstance(code, str) else code: text for code, text in labels.items()}
    column = replace(numbers(values), unread=np.array(tags, STRINGS))
    return Stored(name, column, label, labels, tuple(sorted(set(tags) - {""})))
