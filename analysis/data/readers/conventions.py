"""What settles a cell that can be read two ways: first its own column, then the rest of the file."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.data.readers.arrays import matches, select, to_numpy
from analysis.data.readers.numbers import OTHER, Numbers
from analysis.data.readers.settings import DateOrder, Mark, Separator
from analysis.data.spelling import SERIAL_OF_EPOCH, read_date

# So many different values, all with three digits after the mark, were formatted by a program and not typed.
FORMATTED = 5
# A column whose values lie within this ratio of each other cannot hold one that is a thousand times as large.
NARROW = 30
LAYOUTS: dict[DateOrder, int] = {"dmy": 0, "mdy": 1}


@dataclass(frozen=True)
class Dates:
    """Words read with the day first and with the month first: NaN where that gives no date."""

    readings: NDArray[np.float64]

    @property
    def found(self) -> NDArray[np.bool_]:
        return ~np.isnan(np.fmax(*self.readings.T))

    @property
    def orders(self) -> frozenset[DateOrder]:
        """The orders that some date, such as 25/12/2024, proves."""
        valid = ~np.isnan(self.readings)
        return frozenset(order for order, side in LAYOUTS.items() if (valid[:, side] & ~valid[:, 1 - side]).any())

    def values(self, order: DateOrder | None) -> NDArray[np.float64]:
        day_first, month_first = self.readings.T
        doubtful = np.abs(day_first - month_first) > 0
        return np.where(
            doubtful, self.readings[:, LAYOUTS[order]] if order else np.nan, np.fmax(day_first, month_first)
        )


def read_dates(words: pa.Array, *, serials: bool = False) -> Dates:
    """With `serials`, five digits are a date that lost its format in a spreadsheet: 45360 is 9 March 2024."""
    readings = np.empty((len(words), 2))
    # Arrow reads ISO timestamps, of which a column may hold a million different ones, much faster.
    iso = matches(words, r"[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])[ T](?:[01]\d|2[0-3])(?::[0-5]\d){1,2}")
    readings[iso] = to_numpy(select(words, iso).cast(pa.timestamp("s")), np.int64)[:, None] / 86400
    readings[~iso] = np.reshape([read_date(word) for word in select(words, ~iso).to_pylist()], (-1, 2))
    if serials:
        counted = matches(words, r"\d{5}(?:\.\d+)?")
        readings[counted] = to_numpy(select(words, counted).cast(pa.float64()), np.float64)[:, None] - SERIAL_OF_EPOCH
    return Dates(readings)


@dataclass(frozen=True)
class Conventions:
    """What the file's columns prove, taken together."""

    # None for cells that did not come from delimited text, where stored numbers say nothing about typed ones.
    separator: Separator | None
    decimal: frozenset[Mark]
    orders: frozenset[DateOrder]

    def decimal_mark(self, numbers: Numbers, held: Mark) -> Mark | None:
        """The decimal mark for a column's words like 1,234, which hold the mark `held`; None where nothing tells."""
        other = OTHER[held]
        if held in numbers.decimal or held in numbers.thousands:
            both = held in numbers.decimal and held in numbers.thousands
            return None if both else held if held in numbers.decimal else other
        if other in numbers.decimal:
            return held if _only_decimals_fit(numbers, held) else None
        # 709 beside 2.523: fixed decimals would have given 709.000, and free ones a 2.52 somewhere.
        grouped = np.count_nonzero(numbers.doubtful[held]) >= FORMATTED and numbers.whole.any()
        usual = (held, self.separator) in ((".", ","), (",", ";"))
        if self.decimal == {other}:
            return other if grouped and self.separator and not usual else None
        if self.decimal == {held} or usual:
            return held
        return held if held == "." and self.separator != ";" and not grouped else None

    def date_order(self, dates: Dates) -> DateOrder | None:
        proven = dates.orders or self.orders
        return next(iter(proven)) if len(proven) == 1 else None


def _only_decimals_fit(numbers: Numbers, held: Mark) -> bool:
    """82,555 among weights from 36.3 to 113.4 is not 82555."""
    sizes = numbers.values({held: held})
    return bool(0 < np.nanmax(sizes) <= NARROW * np.nanmin(sizes))
