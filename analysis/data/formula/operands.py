"""The signs of a formula. Every operand is a column; a constant is a column of one row, which numpy broadcasts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.cells import read_iso_date
from analysis.data.table import Column, Kind, Level

Numbers = NDArray[np.float64]
TRUTH = (Level(0.0), Level(1.0))
ARITHMETIC: dict[str, Callable[..., Any]] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
ORDER: dict[str, Callable[..., Any]] = {"<": np.less, "≤": np.less_equal, ">": np.greater, "≥": np.greater_equal}
# 0.1 + 0.2 equals 0.3, and a BMI of 81 / 1.8² is not below 25.
ROUNDING = 1e-14


def number(values: Numbers, kind: Kind = Kind.CONTINUOUS) -> Column:
    """What has no finite result, such as log(0), is missing."""
    return Column("", kind, np.where(np.isfinite(values), values, np.nan))


def condition(true: NDArray[np.bool_], known: NDArray[np.bool_]) -> Column:
    return Column("", Kind.CATEGORICAL, np.where(known, true, np.int32(-1)), TRUTH)


def constant_text(text: str) -> Column:
    """The empty text is a missing value."""
    return Column("", Kind.CATEGORICAL, np.array([0 if text else -1], np.int32), (Level(text),) if text else ())


def is_constant_text(operand: Column) -> bool:
    return not operand.name and len(operand) == 1 and holds_words(operand)


def holds_words(operand: Column) -> bool:
    return operand.kind is Kind.TEXT or operand.has_worded_levels


def numbers(operand: Column) -> Numbers:
    if operand.kind is Kind.DATE:
        raise Refusal(msg("A date cannot be used as a number here. Subtract two dates, or use years() or days()."))
    if not operand.name and holds_words(operand):
        raise Refusal(msg("The text “{text}” cannot be used as a number.", text=operand.levels[0].title))
    return operand.numbers


def days(operand: Column) -> Numbers:
    if is_constant_text(operand):
        return np.array([read_iso_date(str(operand.levels[0].value))], np.float64)
    if operand.kind is not Kind.DATE:
        raise Refusal(msg("A date is needed here: a date variable, or a date in quotes such as “2025-03-31”."))
    return operand.numbers


def truth(operand: Column) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Where a condition is true and where it is false. Where a value is missing it is neither."""
    if operand.levels is TRUTH:
        return operand.codes == 1, operand.codes == 0
    # A variable's own 0 and 1 count only without labels, which could say the opposite.
    if not holds_words(operand) and not any(level.label for level in operand.levels):
        true, false = operand.numbers == 1, operand.numbers == 0
        if np.array_equal(true | false, operand.present):
            return true, false
    raise Refusal(msg("A condition is needed here, such as age >= 65."))


def apply_sign(sign: str, left: Column, right: Column) -> Column:
    if sign in "&|":
        (true, false), (also_true, also_false) = truth(left), truth(right)
        true, false = (true & also_true, false | also_false) if sign == "&" else (true | also_true, false & also_false)
        return condition(true, true | false)
    if sign == "^":
        # numpy makes 1 of NaN^0 and of 1^NaN.
        return number(np.where(left.present & right.present, np.power(numbers(left), numbers(right)), np.nan))
    return _arithmetic(sign, left, right) if sign in ARITHMETIC else _comparison(sign, left, right)


def apply_prefix(sign: str, operand: Column) -> Column:
    if sign == "!":
        true, false = truth(operand)
        return condition(false, true | false)
    return number(-numbers(operand) if sign == "-" else numbers(operand))


def _arithmetic(sign: str, left: Column, right: Column) -> Column:
    dated = [side.kind is Kind.DATE for side in (left, right)]
    if sign == "-" and any(dated) and (dated[1] or is_constant_text(right)):
        return number(days(left) - days(right))
    if (sign == "+" and sum(dated) == 1) or (sign == "-" and dated[0]):
        return number(ARITHMETIC[sign](left.numbers, right.numbers), Kind.DATE)
    return number(ARITHMETIC[sign](numbers(left), numbers(right)))


def _comparison(sign: str, left: Column, right: Column) -> Column:
    if any(not side.name and side.kind is Kind.CATEGORICAL and not side.levels for side in (left, right)):
        raise Refusal(msg("To test for a missing value, write missing(variable)."))
    known = left.present & right.present
    if Kind.DATE in (left.kind, right.kind):
        first, second = days(left), days(right)
    elif sign in "=≠" and (holds_words(left) or holds_words(right)):
        return condition(_same_words(left, right) == (sign == "="), known)
    else:
        first, second = numbers(left), numbers(right)
    equal = np.abs(first - second) <= ROUNDING * np.abs(second)
    return condition(
        np.where(equal, sign in "=≤≥", ORDER[sign](first, second) if sign in ORDER else sign == "≠"), known
    )


def _same_words(left: Column, right: Column) -> NDArray[np.bool_]:
    if len(left) == 1 and not left.name:
        left, right = right, left
    constant = right.as_categorical().levels if len(right) == 1 and not right.name else ()
    if constant and left.kind is Kind.TEXT:
        sought = constant[0].value
        if isinstance(sought, str):
            return left.values == sought
        return np.strings.lstrip(left.values, "0") == f"{sought:.15g}".lstrip("0")
    first, second = left.as_categorical(), right.as_categorical()
    if constant:
        # A word that is no level of the variable is a slip, and would silently match nobody.
        return first.codes == first.level_index(constant[0].value)
    positions = {level.name: index for index, level in enumerate(first.levels)}
    in_first = np.array([*(positions.get(level.name, -2) for level in second.levels), -2])
    return first.codes == in_first[second.codes]
