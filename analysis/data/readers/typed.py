"""What the formats that store each column's type share: value labels, missing codes, and the user's corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.data.readers.arrays import string_column
from analysis.data.readers.cells import column_from_text, read_columns
from analysis.data.readers.layout import distinct_names
from analysis.data.readers.numbers import MOST_DIGITS
from analysis.data.readers.settings import Imported, Note, Settings
from analysis.data.table import STRINGS, Column, Kind, Level, Table
from analysis.options import changed
from analysis.progress import checkpoint
from analysis.text import msg, render

Code = float | str
SCALE_ENDS = (0, 10, 100)


@dataclass(frozen=True)
class Stored:
    """A column as a file holds it. Strings are read like the cells of a text file."""

    name: str
    values: Column | pa.ChunkedArray
    label: str = ""
    value_labels: Mapping[Code, str] = field(default_factory=dict)
    missing: tuple[Code, ...] = ()


def numbers(values: NDArray[np.float64], kind: Kind = Kind.CONTINUOUS) -> Column:
    return Column("", kind, values)


def factor(codes: NDArray[np.integer], titles: Sequence[str]) -> Column:
    """Levels keep the file's order, whose first is the reference."""
    return Column("", Kind.CATEGORICAL, codes.astype(np.int32), tuple(map(Level, titles)))


def integers(values: NDArray[np.integer], absent: NDArray[np.bool_]) -> Column | pa.ChunkedArray:
    """Ids too long for a float keep their digits."""
    floats = np.where(absent, np.nan, values)
    if (np.abs(floats) >= 10**MOST_DIGITS).any():
        return string_column(np.where(absent, "", values.astype(str)).tolist())
    return numbers(floats)


def codes_between(values: NDArray[np.float64], low: float, high: float) -> list[float]:
    """The codes that a range of missing values stands for in this column."""
    return [low] if low == high else np.unique(values[(low <= values) & (values <= high)]).tolist()


def read_stored(stored: Sequence[Stored], settings: Settings) -> Imported:
    columns: list[Column] = []
    notes: list[Note] = []
    for name, own in zip(distinct_names(column.name for column in stored), stored, strict=True):
        checkpoint()
        wanted = settings.column(name).type
        column = own.values
        if not isinstance(column, Column):
            (read,) = read_columns({name: column}, _as_words(settings, name) if own.value_labels else settings)
            column = read.column
            notes += read.notes
        missing = (*column.missing, *own.missing)
        column = replace(column, name=name, label=own.label if own.label != name else "", missing=missing)
        if own.value_labels and wanted != "continuous":
            column = _labelled(column, own.value_labels, always=wanted == "categorical")
        columns.append(_retyped(column, Kind(wanted)) if wanted else column)
    return Imported(Table(tuple(columns)), tuple(notes))


def _as_words(settings: Settings, name: str) -> Settings:
    own = changed(settings.column(name), type="categorical", merge_spellings=False)
    return changed(settings, columns={name: own})


def _retyped(column: Column, kind: Kind) -> Column:
    if kind is column.kind:
        return column
    if kind is Kind.CATEGORICAL:
        return column.as_categorical()
    if kind is Kind.CONTINUOUS:
        return column.as_continuous()
    cells = [render(column.cell(row), "en") for row in range(len(column))]
    return replace(column_from_text(column.name, cells, kind), label=column.label)


def _labelled(column: Column, labels: Mapping[Code, str], *, always: bool) -> Column:
    """Categories where most values have a label. A measurement with a few labelled values stays one."""
    if column.kind is Kind.CONTINUOUS and not always:
        distinct = np.unique(column.numbers[column.present])
        has_label = np.isin(distinct, [code for code in labels if not isinstance(code, str)])
        if len(distinct) and 2 * np.count_nonzero(has_label) <= len(distinct):
            return _doubting(column, distinct[has_label], distinct[~has_label], labels)
    column = column.as_categorical()
    by_spelling = {render(Level(code).title, "en"): label for code, label in labels.items()}
    levels = (replace(level, label=by_spelling.get(render(level.title, "en"), level.label)) for level in column.levels)
    return replace(column, levels=tuple(levels))


def _doubting(
    column: Column, labelled: NDArray[np.float64], others: NDArray[np.float64], labels: Mapping[Code, str]
) -> Column:
    """88 = "refused" among ages is a question; 0 = "no pain", at the end of a scale, is a value."""
    low, high = others.min(), others.max()
    codes = (code for code in labelled.tolist() if code not in SCALE_ENDS)
    apart = [code for code in codes if not low - 1 <= code <= high + 1 or code < 0 <= low]
    if not apart:
        return column
    values = column.values.copy()
    unread = np.zeros(len(column), STRINGS) if column.unread is None else column.unread.copy()
    for code in apart:
        unread[column.values == code] = f"{code:.15g} ({labels[code]})"
        values[column.values == code] = np.nan
    return replace(column, values=values, unread=unread)


def left_out(imported: Imported, names: list[str]) -> Imported:
    if not names:
        return imported
    note = Note(msg("Columns that hold lists or other objects are left out: {names}", names=names))
    return replace(imported, notes=(*imported.notes, note))
