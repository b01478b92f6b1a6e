"""Numbers as people write them, whatever the computer's locale."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from analysis.data.readers.arrays import characters, lengths, matches, rewritten, select, to_numpy
from analysis.data.readers.settings import Mark
from analysis.data.spelling import UNIT, unit_key

MARKS: tuple[Mark, Mark] = (".", ",")
OTHER: dict[Mark, Mark] = {".": ",", ",": "."}
# An id of more digits than this does not survive as a float.
MOST_DIGITS = 15
SAMPLE = 200
# Fewer different values with a unit, such as 5 mg, 10 mg and 20 mg, are more likely categories.
MEASURED = 10
_BEFORE_A_UNIT = r"[-+−]?\d(?:[\d .,]*\d)? ?"


def ungrouped(mark: Mark) -> str:
    return rf"[+-]?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d{{1,3}})?"


def _grouped(mark: Mark, between: str) -> str:
    return rf"[+-]?[1-9]\d{{0,2}}(?:[{between}]\d{{3}})+(?:[{mark}]\d*)?"


@dataclass(frozen=True)
class Numbers:
    """Words read with each decimal mark in turn: NaN where a word is no number with that mark."""

    readings: dict[Mark, NDArray[np.float64]]
    # Which words, such as 1,234, are a different number with each mark, by the mark that they hold.
    doubtful: dict[Mark, NDArray[np.bool_]]
    # The marks that the other words prove to stand before decimals, and between thousands.
    decimal: frozenset[Mark]
    thousands: frozenset[Mark]
    percent: bool

    @property
    def found(self) -> NDArray[np.bool_]:
        return ~(np.isnan(self.readings["."]) & np.isnan(self.readings[","]))

    @property
    def whole(self) -> NDArray[np.bool_]:
        return self.readings["."] == self.readings[","]

    def values(self, decimal_given: dict[Mark, Mark | None]) -> NDArray[np.float64]:
        """`decimal_given` has the decimal mark for the doubtful words that hold each mark; None leaves them NaN."""
        values = np.fmax(*self.readings.values())
        for held, decimal in decimal_given.items():
            values[self.doubtful[held]] = self.readings[decimal][self.doubtful[held]] if decimal else np.nan
        return values


def would_lose_digits(whole_numbers: pa.Array) -> bool:
    """Whether one has a leading zero, or too many digits for a float."""
    sizes = lengths(whole_numbers)
    longest = sizes.max(initial=0)
    if longest < 2 or longest > MOST_DIGITS:
        return bool(longest > MOST_DIGITS)
    text, starts = characters(whole_numbers)
    return bool(((text.take(starts[:-1], mode="clip") == ord("0")) & (sizes > 1)).any())


def without_unit(words: pa.Array, named: str, *, always: bool) -> tuple[pa.Array, str]:
    """72 kg and 68.5 kg as 72 and 68.5, and their unit unless it is `named`, the one in the column's header."""
    measured = select(words, matches(words, _BEFORE_A_UNIT + UNIT))
    units = pc.unique(pc.replace_substring_regex(measured, f"^{_BEFORE_A_UNIT}", "", max_replacements=1)).to_pylist()
    repeated = [unit for unit in units if unit_key(unit) == unit_key(named)]
    bare = np.count_nonzero(matches(words, _BEFORE_A_UNIT)) if named else 0
    # Under “Age (years)”, 82 years is 82 however rare, and 18 months among bare numbers is never 18.
    removed = repeated if repeated or bare or len(units) > 1 else units
    # Beside a few doses, a lone bare number is the placebo's 0.
    is_measurement = always or bare > 1 or bare + len(measured) >= MEASURED
    if not is_measurement or removed in ([], ["%"]):
        return words, ""
    endings = "|".join(rf"\Q{unit}\E" for unit in removed)
    numbers = pc.utf8_rtrim(pc.replace_substring_regex(words, f"^({_BEFORE_A_UNIT})(?:{endings})$", r"\1"), " ")
    return numbers, "" if repeated else removed[0]


def read_numbers(words: pa.Array) -> Numbers:
    words = rewritten(words, "^[−–]", "-")
    # As in a spreadsheet, 15% is 0.15; beside bare numbers its scale is unknown, and it is left unread.
    percent = bool(matches(words, r"[\d .,+-]+%").any() and not matches(words, r"[\d .,+-]*\d").any())
    if percent:
        words = pc.replace_substring_regex(words, " ?%$", "e-2")
    readings, grouped, marked = {}, {}, {}
    for mark in MARKS:
        bare = matches(words, ungrouped(mark))
        grouped[mark] = np.zeros(len(words), bool)
        spaced = np.zeros(len(words), bool)
        rest = select(words, ~bare)
        grouped[mark][~bare] = matches(rest, _grouped(mark, OTHER[mark]))
        spaced[~bare] = matches(rest, _grouped(mark, " '’"))
        readings[mark] = np.full(len(words), np.nan)
        readings[mark][bare] = cast(select(words, bare), mark)
        apart = grouped[mark] | spaced
        readings[mark][apart] = cast(pc.replace_substring_regex(select(words, apart), f"[ '’{OTHER[mark]}]", ""), mark)
        readings[mark][np.isinf(readings[mark])] = np.nan
        marked[mark] = bare | spaced
    only = {mark: ~np.isnan(readings[mark]) & np.isnan(readings[OTHER[mark]]) for mark in MARKS}
    return Numbers(
        readings,
        doubtful={mark: marked[mark] & grouped[OTHER[mark]] for mark in MARKS},
        decimal=frozenset(mark for mark in MARKS if only[mark].any()),
        thousands=frozenset(OTHER[mark] for mark in MARKS if (only[mark] & grouped[mark]).any()),
        percent=percent,
    )


def cast(words: pa.Array, mark: Mark) -> NDArray[np.float64]:
    if mark == "," and len(words):
        validity, offsets, text = words.buffers()
        written = np.frombuffer(text, np.uint8)
        pointed = pa.py_buffer(written + (written == ord(",")).view(np.uint8) * (ord(".") - ord(",")))
        words = pa.Array.from_buffers(pa.string(), len(words), [validity, offsets, pointed], offset=words.offset)
    return to_numpy(words.cast(pa.float64()), np.float64, np.nan)
