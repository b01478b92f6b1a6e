"""What the formats that store each column's type share: value labels, missing codes, and the user's corrections."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.core.options import changed
from analysis.core.progress import checkpoint
from analysis.core.text import msg, render
from analysis.data.arrow import from_arrow, to_arrow
from analysis.data.cells import FIRST_DAY, LAST_DAY
from analysis.data.ordering import natural_order
from analysis.data.readers.arrays import string_column
from analysis.data.readers.cells import column_from_text, read_columns
from analysis.data.readers.layout import distinct_names
from analysis.data.readers.numbers import MOST_DIGITS
from analysis.data.readers.settings import Imported, Note, Settings
from analysis.data.readers.suspicions import without_date_codes
from analysis.data.table import STRINGS, Column, Kind, Level, Table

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
    notes: tuple[Note, ...] = ()


def numbers(values: NDArray[np.float64], unit: str = "") -> Column:
    return _set_apart(Column("", Kind.CONTINUOUS, values, unit=unit), np.isinf(values))


def dates(days: NDArray[np.float64]) -> Column:
    return _set_apart(Column("", Kind.DATE, days), (days < FIRST_DAY) | (days >= LAST_DAY + 1))


def _set_apart(column: Column, unusable: NDArray[np.bool_]) -> Column:
    """Infinite numbers, and days outside the calendar, are asked about as they are in a text file."""
    if not unusable.any():
        return column
    unread = np.zeros(len(column), STRINGS)
    unread[unusable] = [f"{value:.15g}" for value in column.values[unusable].tolist()]
    return replace(column, values=np.where(unusable, np.nan, column.values), unread=unread)


def as_typed(singles: NDArray[np.float64]) -> NDArray[np.float64]:
    """In single precision 7.1 is 7.0999999, which a filter or a cut at 7.1 would put on the wrong side."""
    shortest = to_arrow(singles.astype(np.float32)).cast(pa.string()).cast(pa.float64())
    return np.where(singles == np.rint(singles), singles, from_arrow(shortest))


def factor(codes: NDArray[np.integer], titles: Sequence[str], ordered: bool = False) -> Column:
    """Levels keep the file's order, whose first is the reference. An empty one is missing, as is the code -1."""
    positions = {title: position for position, title in enumerate(dict.fromkeys(filter(None, titles)))}
    recoded = np.array([*(positions.get(title, -1) for title in titles), -1], np.int32)
    return Column("", Kind.CATEGORICAL, recoded[codes], tuple(map(Level, positions)), ordered=ordered)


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
        notes += own.notes
        if not isinstance(column, Column):
            (read,) = read_columns({name: column}, _as_words(settings, name) if own.value_labels else settings)
            column = read.column
            notes += read.notes
        elif column.kind is Kind.DATE:
            column = without_date_codes(column)
        # JSON, in which a project keeps the codes, has neither NaN nor infinity.
        missing = (*column.missing, *(code for code in own.missing if isinstance(code, str) or np.isfinite(code)))
        column = replace(column, name=name, label=own.label if own.label != name else "", missing=missing)
        if own.value_labels and wanted != "continuous":
            column = with_value_labels(column, own.value_labels, always=wanted == "categorical")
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


def with_value_labels(column: Column, labels: Mapping[Code, str], *, always: bool) -> Column:
    """Categories where most values have a label. A measurement with a few labelled values stays one."""
    if column.kind is Kind.CONTINUOUS and not always:
        values = np.unique(column.numbers[column.present])
        has_label = np.isin(values, [code for code in labels if not isinstance(code, str)])
        if len(values) and 2 * np.count_nonzero(has_label) <= len(values):
            return _doubting(column, values[has_label], values[~has_label], labels)
    column = column.as_categorical()
    by_spelling = {render(Level(code).title, "en"): label for code, label in labels.items()}
    spellings = [render(level.title, "en") for level in column.levels]
    titles = [by_spelling.get(code, level.label) for code, level in zip(spellings, column.levels, strict=True)]
    # Two codes may have one label, but options and results know a level by its label alone.
    uses = Counter(filter(None, titles))
    levels = (
        Level(level.value, f"{title} ({code})" if uses[title] > 1 else title)
        for level, title, code in zip(column.levels, titles, spellings, strict=True)
    )
    column = replace(column, levels=tuple(levels))
    named = [level.label for level in column.levels if not any(map(level.is_named, column.missing))]
    return replace(column, ordered=natural_order(named) == (named, True))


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
