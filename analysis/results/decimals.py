"""One number of decimals for the figures of a table that are read together."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from analysis.core.number_format import ratio_decimals
from analysis.results.table import CELL_STYLES, RECORDED, STYLE, Columnar, Field, ResultTable, Row

# Longer tables are lists, which are looked up rather than read.
MOST_ROWS = 500
MOST_DECIMALS = 5
RATIO_DECIMALS = 2
# A row takes on this many decimals beyond its own needs, to match the others.
MOST_ADDED = 2
LARGEST = 1e9
SAMPLED_VALUES = 2_000
_DIGITS = {"number": 3, "precise": 4, "short": 0}
# These columns are in the unit of the estimate before them.
_SPREADS = re.compile(r"(.*_)?(se|sd|low|q1)")


@dataclass(frozen=True)
class _Need:
    """The decimals that an estimate can do with, and those that it would have alone."""

    # Estimates of the same kind should match.
    kind: object
    least: int
    liked: int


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


def difference_style(usual: int, low: float, high: float) -> str:
    """The usual decimals, and more where they would hide the width of an interval, or that it leaves out 0."""
    if not 0 < high - low < LARGEST:
        return "number"
    least = max(usual, _for_digits(high - low, 2))
    shown = (
        count for count in range(least, MOST_DECIMALS + 1) if low <= 0 <= high or round(low, count) * round(high, count)
    )
    return next(map(fixed, shown), "number")


def with_even_decimals(table: ResultTable) -> ResultTable:
    if isinstance(table.rows, Columnar) or len(table.rows) > MOST_ROWS:
        return table
    styles: list[dict[str, str]] = [{} for _ in table.rows]
    groups = list(_groups(table.fields))
    # The coefficients of several models stand side by side.
    needs = {
        (index, group): need
        for index, row in enumerate(table.rows)
        for group in groups
        if (need := _need(group, row)) is not None
    }
    peers: dict[object, list[_Need]] = {}
    for need in needs.values():
        peers.setdefault(need.kind, []).append(need)
    shared = {kind: _shared(kind, each) for kind, each in peers.items()}
    for (index, group), need in needs.items():
        decimals = shared[need.kind] if shared[need.kind] >= need.least else need.liked
        styles[index] |= {each.key: fixed(decimals) for each in group}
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


def _shared(kind: object, needs: list[_Need]) -> int:
    if kind == "ratio":
        return RATIO_DECIMALS
    coarsest = min(need.liked for need in needs)
    return max([coarsest, *(need.least for need in needs if need.least <= coarsest + MOST_ADDED)])


def _need(group: tuple[Field, ...], row: Row) -> _Need | None:
    cells = (row.get(key) for field in group for key in (field.key, field.upper) if key)
    values = [float(cell) for cell in cells if isinstance(cell, Real) and math.isfinite(cell)]
    style, first = row.get(STYLE, group[0].style), group[0]
    if not values or max(map(abs, values)) > LARGEST or CELL_STYLES in row:
        return None
    if style in _DIGITS and RECORDED in row:
        return _Need((first.key, *_variable_of(row)), *[_for_summary(values, style, row)] * 2)
    if _DIGITS.get(style) and any(values):
        spreads = list(_spreads(group, row))
        least = max((_for_digits(spread, 2) for spread in spreads), default=0)
        liked = max(least, _for_digits(max(map(abs, values)), _DIGITS[style]))
        # An estimate that stands out from its spread keeps two digits.
        least = max(least, _for_digits(values[0], 2)) if spreads and abs(values[0]) > max(spreads) / 5 else least
        least = least if spreads and style == "number" else liked
        return _Need(re.sub(r".*_|\d", "", first.key), least, max(least, liked)) if liked <= MOST_DECIMALS else None
    if style.startswith("ratio") and min(values) > 0 and max(values) < 1000:
        limits = ratio_decimals(min(values), max(values)) if len(values) > 1 else RATIO_DECIMALS
        decimals = max(limits, _for_digits(min(values), 1))
        return _Need("ratio", decimals, decimals) if decimals <= MOST_DECIMALS else None
    return None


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
