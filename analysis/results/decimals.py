"""One number of decimals for the figures of a table that are read together."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from analysis.results.table import CELL_STYLES, RECORDED, STYLE, Columnar, Field, ResultTable, Row

# Longer tables are lists, which are looked up rather than read.
MOST_ROWS = 500
MOST_DECIMALS = 5
MOST_SHARED_BY_RATIOS = 3
# A row takes on this many decimals beyond its own needs, to match the others.
MOST_ADDED = 2
LARGEST = 1e9
SAMPLED_VALUES = 2_000
_DIGITS = {"number": 3, "precise": 4, "short": 0}
_FIXED = re.compile(r"\.(\d)f")
# These columns are in the unit of the estimate before them.
_SPREADS = re.compile(r"(.*_)?(se|sd|low|q1)")


def recorded_decimals(values: NDArray[np.float64]) -> int:
    """How finely a variable was recorded. A few finer values, such as an imputed mean, do not count."""
    sample = values[:: max(1, len(values) // SAMPLED_VALUES)]
    for decimals in range(MOST_DECIMALS):
        if np.isclose(sample, sample.round(decimals), rtol=1e-7, atol=1e-12).sum() >= 0.95 * len(sample):
            return decimals
    return MOST_DECIMALS


def summary_decimals(recorded: int, sd: float) -> int:
    """For a mean and its SD: one decimal more than the values have, or fewer if those show two digits of the SD."""
    return min(recorded + 1, max(_for_digits(sd, 2), int(sd < 100))) if 0 < sd < math.inf else recorded


def fixed(decimals: int) -> str:
    return f"z,.{decimals}f"


def with_even_decimals(table: ResultTable) -> ResultTable:
    if isinstance(table.rows, Columnar) or len(table.rows) > MOST_ROWS:
        return table
    styles: list[dict[str, str]] = [{} for _ in table.rows]
    groups = list(_groups(table.fields))
    # Crude and adjusted ratios, or the coefficients of several models, stand side by side.
    needs = {
        (index, group): need
        for index, row in enumerate(table.rows)
        for group in groups
        if (need := _need(group, row)) is not None
    }
    peers: dict[object, list[int]] = {}
    for kind, decimals in needs.values():
        peers.setdefault(kind, []).append(decimals)
    for (index, group), (kind, decimals) in needs.items():
        most = MOST_SHARED_BY_RATIOS if kind == "ratio" else min(peers[kind]) + MOST_ADDED
        shared = max(each for each in peers[kind] if each <= max(most, decimals))
        styles[index] |= {each.key: fixed(shared) for each in group}
    rows = [{**row, CELL_STYLES: own} if own else row for row, own in zip(table.rows, styles, strict=True)]
    return replace(table, rows=rows)


def _groups(fields: tuple[Field, ...]) -> Iterator[tuple[Field, ...]]:
    """Each estimate, with its interval and its spread."""
    group: list[Field] = []
    for field in (each for outer in fields for each in (outer, outer.beside) if each):
        if field.style not in (*_DIGITS, "ratio"):
            continue
        if group and not (_SPREADS.fullmatch(field.key) and (field.style == "ratio") == (group[0].style == "ratio")):
            yield tuple(group)
            group = []
        group.append(field)
    if group:
        yield tuple(group)


def _need(group: tuple[Field, ...], row: Row) -> tuple[object, int] | None:
    """The kind of figures that these must match, and the decimals that they need themselves."""
    cells = (row.get(key) for field in group for key in (field.key, field.upper) if key)
    values = [float(cell) for cell in cells if isinstance(cell, Real) and math.isfinite(cell)]
    style, first = row.get(STYLE, group[0].style), group[0]
    if not values or max(map(abs, values)) > LARGEST or CELL_STYLES in row:
        return None
    spreads = list(_spreads(group, row))
    if style in _DIGITS and RECORDED in row:
        return (first.key, *_variable_of(row)), _for_summary(values, style, row)
    if _DIGITS.get(style) and any(values):
        digits = _for_digits(max(map(abs, values)), _DIGITS[style])
        decimals = max([digits, *(_for_digits(spread, 2) for spread in spreads)])
        return (re.sub(r".*_|\d", "", first.key), decimals) if decimals <= MOST_DECIMALS else None
    if style == "ratio" or (_FIXED.fullmatch(style) and _is_narrow_ratio(style, spreads)):
        if min(values) <= 0 or max(values) >= 1e4:
            return None
        # A limit must show which side of 1 it is on.
        near_one = (_for_digits(gap, 1) for value in values[1:] if 1e-9 < (gap := abs(value - 1)) < 0.005)
        narrow = (_for_digits(spread, 2) for spread in spreads if spread < 0.1)
        decimals = max(2, _for_digits(min(values), 1), *near_one, *narrow)
        return ("ratio", decimals) if decimals <= MOST_DECIMALS else None
    return None


def _is_narrow_ratio(style: str, spreads: list[float]) -> bool:
    """Whether `ratio_style` chose these decimals, and not the procedure."""
    return any(spread < 0.1 and style == f".{_for_digits(spread, 2)}f" for spread in spreads)


def _spreads(group: tuple[Field, ...], row: Row) -> Iterator[float]:
    for field in group:
        low, high = row.get(field.key), row.get(field.upper or "")
        if isinstance(low, Real) and _SPREADS.fullmatch(field.key):
            spread = float(high) - float(low) if isinstance(high, Real) else float(low)
            if 0 < spread < math.inf:
                yield spread


def _variable_of(row: Row) -> tuple[int, int]:
    """Rows match if they were recorded as finely, and spread about as widely."""
    return row[RECORDED], summary_decimals(row[RECORDED], row.get("sd", math.nan))


def _for_summary(values: list[float], style: str, row: Row) -> int:
    """Quantiles are values that were recorded, or lie half-way between two."""
    recorded, finest = _variable_of(row)
    exact = style == "short" and all(math.isclose(value, round(value, recorded)) for value in values)
    return min(finest, recorded) if exact else finest


def _for_digits(size: float, digits: int) -> int:
    return max(0, digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]))
