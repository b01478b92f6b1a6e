"""The functions that a formula may call, under their English and French names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg
from analysis.data.formula import texts
from analysis.data.formula.operands import (
    TRUTH,
    Numbers,
    condition,
    days,
    holds_words,
    is_constant_text,
    number,
    numbers,
    truth,
)
from analysis.data.formula.texts import giving_numbers, giving_text, giving_truth
from analysis.data.levels import truth_of
from analysis.data.several import from_boxes
from analysis.data.spelling import SERIAL_OF_EPOCH
from analysis.data.table import Column, Kind, Level

MANY = range(2, 1000)


@dataclass(frozen=True)
class Function:
    english: str
    french: str
    compute: Callable[..., Column]
    arity: range
    # How it is called, and what it gives.
    usage: Message


def _choose(*choices: tuple[NDArray[np.bool_], Column]) -> Column:
    """Each row takes the first operand whose mask holds; a row with none is missing."""
    masks = [mask for mask, _ in choices]
    operands = [operand for _, operand in choices]
    filled = [operand for operand in operands if operand.levels or operand.kind is not Kind.CATEGORICAL]
    if any(operand.kind is Kind.DATE for operand in operands):
        dates = [days(operand) if operand in filled else operand.numbers for operand in operands]
        return number(np.select(masks, dates, np.nan), Kind.DATE)
    if not any(map(holds_words, operands)) and not all(operand.kind is Kind.CATEGORICAL for operand in filled):
        return number(np.select(masks, [operand.numbers for operand in operands], np.nan))
    levels: dict[float | str, tuple[int, Level]] = {}
    codes = []
    for operand in map(Column.as_categorical, operands):
        positions = [levels.setdefault(level.value, (len(levels), level))[0] for level in operand.levels]
        codes.append(np.array([*positions, -1], np.int32)[operand.codes])
    chosen = np.select(masks, codes, np.int32(-1))
    return Column("", Kind.CATEGORICAL, chosen, tuple(level for _, level in levels.values()))


def _if(test: Column, then: Column, otherwise: Column) -> Column:
    true, false = truth(test)
    return _choose((true, then), (false, otherwise))


def _first(*operands: Column) -> Column:
    return _choose(*((operand.present, operand) for operand in operands))


def _missing(operand: Column) -> Column:
    return Column("", Kind.CATEGORICAL, (~operand.present).astype(np.int32), TRUTH)


def _present(operand: Column) -> Column:
    return condition(operand.present, np.ones(1, bool))


def _each(compute: Callable[[Numbers], Any]) -> Callable[[Column], Column]:
    return lambda operand: number(compute(numbers(operand)))


def _extreme(pick: Callable[..., Any]) -> Callable[..., Column]:
    def compute(*operands: Column) -> Column:
        if any(operand.kind is Kind.DATE for operand in operands):
            return number(reduce(pick, map(days, operands)), Kind.DATE)
        return number(reduce(pick, map(numbers, operands)))

    return compute


def _sum(*operands: Column) -> Column:
    return number(reduce(np.add, map(numbers, operands)))


def _round(operand: Column, decimals: Column | None = None) -> Column:
    """Halves go away from zero, as in a spreadsheet: 1.005 gives 1.01 although it is stored just below."""
    values, scale = numbers(operand), 10.0 ** (np.trunc(numbers(decimals)) if decimals else 0)
    return number(np.sign(values) * np.floor(np.round(np.abs(values) * scale, 9) + 0.5) / scale)


def _calendar(operand: Column) -> tuple[Numbers, Numbers]:
    """Each date's months since January 1970, and its days since the start of that month."""
    whole = np.floor(days(operand))
    months = whole.astype("datetime64[D]").astype("datetime64[M]")
    return np.where(np.isnan(whole), np.nan, months.astype(np.int64)), whole - months.astype("M8[D]").astype(np.int64)


def _age(birth: Column, date: Column) -> Column:
    (first_month, first_day), (month, day) = _calendar(birth), _calendar(date)
    return number(np.floor((month - first_month - (day < first_day)) / 12))


def _elapsed(unit: float) -> Callable[[Column, Column], Column]:
    return lambda start, end: number((days(end) - days(start)) / unit)


def _excel_date(serial: Column) -> Column:
    # Excel counts a 29 February 1900, so only the days after it can be trusted.
    return number(np.where(numbers(serial) > 60, numbers(serial) - SERIAL_OF_EPOCH, np.nan), Kind.DATE)


def _answers(*operands: Column) -> Column:
    names, boxes = operands[::2], operands[1::2]
    if len(names) != len(boxes) or not all(map(is_constant_text, names)):
        raise Refusal(msg("Write each answer in quotes, then its condition."))
    ticked, unticked = (np.column_stack(np.broadcast_arrays(*side)) for side in zip(*map(_ticks, boxes), strict=True))
    return from_boxes([str(name.levels[0].value) for name in names], ticked, (ticked | unticked).all(axis=1))


def _ticks(box: Column) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """A variable of yes and no serves as a condition here."""
    if box.kind is not Kind.CATEGORICAL:
        return truth(box)
    said = [*map(truth_of, box.levels), None]
    return np.array([each is True for each in said])[box.codes], np.array([each is False for each in said])[box.codes]


ONE, TWO, THREE = range(1, 2), range(2, 3), range(3, 4)
FUNCTIONS = (
    Function("if", "si", _if, THREE, msg("if(condition; value if true; value if false)")),
    Function("missing", "manquant", _missing, ONE, msg("missing(x): true where x has no value")),
    Function("present", "present", _present, ONE, msg("present(x): true where x has a value")),
    Function("first", "premier", _first, MANY, msg("first(a; b; …): the first that is not missing")),
    Function("ln", "ln", _each(np.log), ONE, msg("ln(x): natural logarithm")),
    Function("log", "log", _each(np.log), ONE, msg("log(x): natural logarithm, as in R and Stata")),
    Function("log10", "log10", _each(np.log10), ONE, msg("log10(x): logarithm to base 10")),
    Function("log2", "log2", _each(np.log2), ONE, msg("log2(x): logarithm to base 2")),
    Function("exp", "exp", _each(np.exp), ONE, msg("exp(x): exponential")),
    Function("sqrt", "racine", _each(np.sqrt), ONE, msg("sqrt(x): square root")),
    Function("abs", "abs", _each(np.abs), ONE, msg("abs(x): absolute value")),
    Function("round", "arrondi", _round, range(1, 3), msg("round(x; decimals): x rounded")),
    Function("floor", "ent", _each(np.floor), ONE, msg("floor(x): x rounded down")),
    Function("min", "min", _extreme(np.minimum), MANY, msg("min(a; b; …): the row’s smallest")),
    Function("max", "max", _extreme(np.maximum), MANY, msg("max(a; b; …): the row’s largest")),
    Function("sum", "somme", _sum, MANY, msg("sum(a; b; …): the row’s sum")),
    Function(
        "mean",
        "moyenne",
        lambda *operands: number(_sum(*operands).values / len(operands)),
        MANY,
        msg("mean(a; b; …): the row’s mean"),
    ),
    Function("days", "jours", _elapsed(1), TWO, msg("days(start; end): days between two dates")),
    Function("months", "mois", _elapsed(365.25 / 12), TWO, msg("months(start; end): months between two dates")),
    Function("years", "annees", _elapsed(365.25), TWO, msg("years(start; end): years between two dates")),
    Function("age", "age", _age, TWO, msg("age(birth; date): age in completed years")),
    Function(
        "year",
        "annee",
        lambda date: number(1970 + np.floor(_calendar(date)[0] / 12)),
        ONE,
        msg("year(date): the calendar year"),
    ),
    Function(
        "answers",
        "reponses",
        _answers,
        MANY,
        msg('answers("name"; condition; …): the names whose condition is true, as several answers'),
    ),
    Function("exceldate", "dateexcel", _excel_date, ONE, msg("exceldate(x): the date that Excel counts as day x")),
    Function(
        "contains",
        "contient",
        giving_truth(str.__contains__),
        MANY,
        msg("contains(text; a; …): true where the text holds one of these words"),
    ),
    Function(
        "starts",
        "commence",
        giving_truth(str.startswith),
        MANY,
        msg("starts(text; a; …): true where the text starts with one of these"),
    ),
    Function(
        "ends",
        "finit",
        giving_truth(str.endswith),
        MANY,
        msg("ends(text; a; …): true where the text ends with one of these"),
    ),
    Function("upper", "majuscule", giving_text(str.upper), ONE, msg("upper(text): in capitals")),
    Function("lower", "minuscule", giving_text(str.lower), ONE, msg("lower(text): in small letters")),
    Function(
        "trim",
        "supprespace",
        giving_text(lambda text: " ".join(text.split())),
        ONE,
        msg("trim(text): without its extra spaces"),
    ),
    Function("length", "nbcar", giving_numbers(len), ONE, msg("length(text): its number of characters")),
    Function("left", "gauche", giving_text(texts.left), TWO, msg("left(text; n): its first n characters")),
    Function("right", "droite", giving_text(texts.right), TWO, msg("right(text; n): its last n characters")),
    Function(
        "mid", "stxt", giving_text(texts.middle), THREE, msg("mid(text; start; n): n characters from that position")
    ),
    Function(
        "replace",
        "substitue",
        giving_text(texts.replaced),
        THREE,
        msg("replace(text; old; new): with each “old” changed to “new”"),
    ),
    Function("part", "partie", giving_text(texts.part), THREE, msg("part(text; separator; n): its nth part")),
    Function(
        "join",
        "joindre",
        giving_text(texts.joined_texts),
        MANY,
        msg("join(a; b; …): one after the other, with spaces between"),
    ),
    Function(
        "concat",
        "concat",
        giving_text(lambda *parts: "".join(parts)),
        MANY,
        msg("concat(a; b; …): one right after the other"),
    ),
    Function(
        "number",
        "nombre",
        giving_numbers(texts.nth_number),
        range(1, 3),
        msg("number(text; n): its nth number, such as 80 in 120/80"),
    ),
    Function("weeks", "semaines", giving_numbers(texts.weeks), ONE, msg("weeks(text): 38+2 as weeks with decimals")),
    Function(
        "minutes",
        "minutes",
        giving_numbers(texts.minutes),
        ONE,
        msg("minutes(text): a duration such as 26:30 or 1h30, in minutes"),
    ),
    Function(
        "hours",
        "heures",
        giving_numbers(lambda text: texts.minutes(text) / 60),
        ONE,
        msg("hours(text): a duration such as 26:30 or 1h30, in hours"),
    ),
)
BY_NAME = {name: function for function in FUNCTIONS for name in (function.english, function.french)}
