"""Stata and SPSS files, with labels and missing codes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg, render
from analysis.data.export.cells import has_times, open_words, texts
from analysis.data.levels import default_event
from analysis.data.readers.clocks import SPSS_EPOCH, STATA_EPOCH
from analysis.data.spelling import unaccented
from analysis.data.table import Column, Kind, Table

NAME_LENGTH, STATA_LABEL_LENGTH, SPSS_CODES = 32, 80, 3
DRAFT_LENGTH = 20
SPSS_TEXT_BYTES = 32_767
# Stata 14's format is every later Stata's too. pyreadstat's default, 15, is the one for over 32,767 variables.
STATA_VERSION = 14
RESERVED = re.compile(
    r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|byte|double|float|if|in|int|long|using|strl|str\d.*|[\d_].*|"
)


@dataclass(frozen=True)
class Coded:
    """A column as these programs hold it: numbers with labels, or strings."""

    values: NDArray[Any]
    labels: dict[float, str] = field(default_factory=dict)
    # The codes that mean "missing" and occur in `values`.
    missing: tuple[float, ...] = ()


def _legal_names(table: Table) -> list[str]:
    names: dict[str, str] = {}
    for column in table.columns:
        stem = re.sub(r"\W+", "_", unaccented(column.name), flags=re.ASCII).strip("_")
        stem = f"v_{stem}".rstrip("_") if RESERVED.fullmatch(stem) else stem
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        candidates = (stem[: NAME_LENGTH - len(ending)] + ending for ending in endings)
        name = next(candidate for candidate in candidates if candidate.lower() not in names)
        names[name.lower()] = name
    return list(names.values())


def _label(column: Column, name: str) -> str:
    """A name that had to change survives as the label."""
    return column.title_with_unit if column.label or column.unit or name != column.name else ""


def _coded(column: Column) -> Coded:
    checkpoint()
    if column.kind is Kind.TEXT or open_words(column) is not None:
        return Coded(np.array(texts(column), object))
    if column.kind is not Kind.CATEGORICAL:
        # Neither program has infinite numbers.
        finite = np.where(np.isinf(column.values), np.nan, column.values)
        return Coded(finite, missing=_codes_set_aside(finite, column))
    codes = _level_codes(column)
    # A category that no cell holds any more may be a name that the user has removed.
    held = np.unique(column.values[column.values >= 0]).tolist()
    labels = {codes[index]: render(column.levels[index].title, "en") for index in held}
    values = np.array([*codes, np.nan])[column.values]
    return Coded(values, labels, _codes_set_aside(values, column))


def _codes_set_aside(values: NDArray[np.float64], column: Column) -> tuple[float, ...]:
    return tuple(np.unique(values[~column.present & ~np.isnan(values)]).tolist())


def _level_codes(column: Column) -> list[float]:
    """Whole numbers stay. No and yes become 0 and 1, which Stata's logit needs, and other levels 1, 2, 3…"""
    own = [level.value for level in column.levels if not isinstance(level.value, str)]
    if len(own) == len(column.levels) and all(float(code).is_integer() and abs(code) < 2e9 for code in own):
        return own
    used = column.without_unused_levels()
    event = default_event(used)
    fixed = {} if event is None else {used.levels[event]: 1, used.levels[1 - event]: 0}
    following = count(2 if fixed else 1)
    return [float(fixed[level] if level in fixed else next(following)) for level in column.levels]


def write_stata(table: Table, path: Path) -> None:
    from pyreadstat import write_dta

    data, labels, tags, formats = {}, {}, {}, {}
    names = _legal_names(table)
    # pyreadstat names a set of labels by adding a counter to its variable's name, which can be too long or another's.
    drafts = [f"{name[:DRAFT_LENGTH]}_{position}_" for position, name in enumerate(names)]
    for name, column in zip(drafts, table.columns, strict=True):
        coded = _coded(column)
        values = coded.values
        if column.kind is Kind.DATE and values.dtype != object:
            days = column.numbers + STATA_EPOCH
            values, formats[name] = (np.round(days * 86_400_000), "%tc") if has_times(column) else (days, "%td")
            coded = Coded(values)
        # Stata's missing codes are .a to .z, each labelled here with the code that it replaces.
        tagged = dict(zip(coded.missing, ascii_lowercase, strict=False))
        data[name] = np.where(np.isin(values, coded.missing), np.nan, values) if coded.missing else values
        for code, tag in tagged.items():
            data[name] = data[name].astype(object)
            data[name][values == code] = tag
        labels[name] = {int(code): text for code, text in coded.labels.items() if code not in coded.missing} | {
            tag: coded.labels.get(code, f"{code:.15g}") for code, tag in tagged.items()
        }
        tags[name] = list(tagged.values())
    _write(
        write_dta,
        data,
        path,
        column_labels=[_label(*pair)[:STATA_LABEL_LENGTH] for pair in zip(table.columns, names, strict=True)],
        variable_value_labels={name: own for name, own in labels.items() if own},
        version=STATA_VERSION,
        missing_user_values={name: own for name, own in tags.items() if own},
        variable_format=formats,
    )
    _rename_variables(path, names)


def _rename_variables(path: Path, names: list[str]) -> None:
    """Stata's format 118 lists the names near the start, each in 129 bytes."""
    with path.open("r+b") as file:
        start = file.read(4096 + 2 * len(names))
        file.seek(start.index(b"<varnames>") + len(b"<varnames>"))
        file.write(b"".join(name.encode().ljust(129, b"\0") for name in names))


def write_spss(table: Table, path: Path) -> None:
    from pyreadstat import write_sav

    data, labels, missing, formats, measures = {}, {}, {}, {}, {}
    names = _legal_names(table)
    for name, column in zip(names, table.columns, strict=True):
        coded = _coded(column)
        if column.kind is Kind.DATE and coded.values.dtype != object:
            coded = Coded(np.round((column.numbers + SPSS_EPOCH) * 86_400))
            formats[name] = "DATETIME20" if has_times(column) else "DATE11"
        if coded.values.dtype == object and max(len(text.encode()) for text in coded.values) > SPSS_TEXT_BYTES:
            raise Refusal(msg("“{name}” holds a text too long for SPSS.", name=column.name))
        # SPSS declares three codes for a variable; any others become its plain missing value.
        surplus = coded.missing[SPSS_CODES:]
        data[name] = np.where(np.isin(coded.values, surplus), np.nan, coded.values) if surplus else coded.values
        labels[name], missing[name] = coded.labels, list(coded.missing[:SPSS_CODES])
        measures[name] = "nominal" if coded.labels or coded.values.dtype == object else "scale"
    _write(
        write_sav,
        data,
        path,
        column_labels=[_label(*pair) for pair in zip(table.columns, names, strict=True)],
        variable_value_labels={name: own for name, own in labels.items() if own},
        missing_ranges={name: own for name, own in missing.items() if own},
        variable_format=formats,
        variable_measure=measures,
    )


def _write(writer: Callable[..., None], data: dict[str, NDArray[Any]], path: Path, **description: Any) -> None:
    from pandas import DataFrame
    from pyreadstat import PyreadstatError, ReadstatError

    class Interruptible(DataFrame):
        def itertuples(self, *args: Any, **kwargs: Any) -> Iterator[tuple[Any, ...]]:
            """Undocumented: pyreadstat's one call takes its rows here, where Cancel and other threads get a turn."""
            for row in super().itertuples(*args, **kwargs):
                checkpoint()
                yield row

    try:
        writer(Interruptible(data), path, **description)
    except (PyreadstatError, ReadstatError) as error:
        raise OSError(str(error)) from error
