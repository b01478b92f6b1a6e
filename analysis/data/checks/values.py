"""Values that are impossible, or in another unit. A value that is merely extreme is none of this check's business."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.core.text import compose, msg, plural
from analysis.data.checks.finding import Finding, Fix, Gravity, Inspected, Rows, sampled
from analysis.data.checks.quantities import DIASTOLIC, SYSTOLIC, KnownQuantity, Unit, quantity_of
from analysis.data.derived import sources
from analysis.data.formula.operands import holds_words
from analysis.data.formula.syntax import names_in
from analysis.data.names import is_named_like, likely_id
from analysis.data.questions import EVERY_SUSPECT, open_question
from analysis.data.reasons import ENTRY_ERROR, IMPOSSIBLE, OTHER_UNIT
from analysis.data.recomputing import origins
from analysis.data.table import Column, Kind

Numbers = NDArray[np.float64]
FEWEST_VALUES = 12
FEWEST_DISTINCT = 10
# A value stands apart where nothing lies within this ratio of it, this many robust SDs of the logarithm away.
GAP, FAR = 3.0, 6.0
# Below this SD of the logarithm a variable keeps near its median, so that even a small value or a zero is odd.
NARROW = 0.3
RARE = 0.02
CODES = "code cp zip postal postcode tel telephone phone numero num"


@dataclass(frozen=True)
class Bulk:
    """The values that raise no doubt lie between these."""

    low: float
    high: float

    def holds(self, values: Numbers) -> NDArray[np.bool_]:
        return (values >= self.low) & (values <= self.high)


def findings(data: Inspected) -> Iterator[Finding]:
    table, derived = data.table, data.sheet.derived
    # Numbers taken out of text, such as 120/80, have not been checked in their source.
    extracted = [
        table[name]
        for name, each in derived.items()
        if any(source in table and holds_words(table[source]) for source in sources(each.rule))
    ]
    # A height of 1.65 must not slip out unseen through a filter on height.
    deciding = {
        name
        for each in data.sheet.filters
        for used in names_in(each.formula)
        for name in (used, *origins(used, derived))
    }
    everyone = Inspected(replace(data.sheet, selection=None, deleted=()))
    for column in (*data.columns, *extracted):
        checkpoint()
        if column.kind is Kind.CONTINUOUS and not column.doubt and _is_measured(column):
            among = everyone if column.name in deciding else data
            yield from _findings(among, among.table[column.name])
    yield from _pressures_reversed(data, [each for each in (*data.columns, *extracted) if each.kind is Kind.CONTINUOUS])


def _pressures_reversed(data: Inspected, columns: list[Column]) -> Iterator[Finding]:
    highs, lows = ([each for each in columns if quantity_of(each) is wanted] for wanted in (SYSTOLIC, DIASTOLIC))
    for high, low in zip(highs, lows, strict=True) if len(highs) == len(lows) else ():
        systolic, diastolic = high.numbers, low.numbers
        # A systolic pressure under this limit has a finding of its own.
        rows = np.flatnonzero(
            (systolic <= diastolic) & (systolic >= SYSTOLIC.possible[0]) & (diastolic <= SYSTOLIC.possible[1])
        )
        if 0 < len(rows) <= max(1, 5 * RARE * len(systolic)):
            title = plural(
                "“{high}” is not above “{low}” in {n} row",
                "“{high}” is not above “{low}” in {n} rows",
                len(rows),
                high=high.name,
                low=low.name,
            )
            fixes = (
                ()
                if data.sheet.derived.keys() & {high.name, low.name}
                else (data.swapping(msg("Swap the two values"), rows, high, low),)
            )
            cells = _to_correct(data, high, rows) | _to_correct(data, low, rows)
            yield Finding("pressures", Gravity.VALUES, title, data.quoted(rows, high, low), cells, fixes)


def _to_correct(data: Inspected, column: Column, rows: Rows) -> dict[str, Rows]:
    """A derived variable is corrected in its source."""
    derivation = data.sheet.derived.get(column.name)
    return data.cells(rows, *(sources(derivation.rule) if derivation else [column.name]))


def _is_measured(column: Column) -> bool:
    """Neither an id, nor a code, nor one instant of a curve, which is headed by its time."""
    return any(map(str.isalpha, column.name)) and not likely_id([column.name]) and not is_named_like(column, CODES)


def _findings(data: Inspected, column: Column) -> Iterator[Finding]:
    whole = data.sheet.table[column.name]
    question, vouched = open_question(whole), () if whole.real is EVERY_SUSPECT else whole.real
    # A 999 has its own question, or has been vouched for.
    codes = [each for each in (*(question.values if question else ()), *vouched) if isinstance(each, float)]
    values = column.numbers
    some = _sorted_sample(values, codes)
    if len(some) < FEWEST_VALUES:
        return
    quantity = quantity_of(column)
    unit = quantity and next((each for each in quantity.units if _is_typical(quantity, each, some)), None)
    low, high = _by_the_data(some)
    if quantity and unit:
        least, most = ((bound - unit.zero) / unit.size for bound in quantity.possible)
        # An infant among adults is possible; a weight of 6.5 among them still deserves a look.
        low, high = (least if quantity.words == "age" else max(low, least)), min(high, most)
    rows = np.flatnonzero((values < low) | (values > high))
    rows = rows[~np.isin(values[rows], codes)]
    usual = some[Bulk(low, high).holds(some)]
    if not len(rows) or not len(usual):
        return
    bulk = Bulk(*np.quantile(usual, (0, 1)))
    for other in quantity.units if quantity and unit else ():
        assert unit
        converted = (values[rows] * other.size + other.zero - unit.zero) / unit.size
        fits = Bulk(max(low, bulk.low / 1.2), min(high, bulk.high * 1.2)).holds(converted)
        if fits.any():
            yield _in_another_unit(data, column, rows[fits], converted[fits], other, unit)
            rows = rows[~fits]
    factors = _slipped_by(values[rows], bulk)
    for factor in np.unique(factors).tolist():
        yield _implausible(data, column, rows[factors == factor], bulk, factor, sure=bool(unit))


def _slipped_by(values: Numbers, bulk: Bulk) -> Numbers:
    """For each value, the factor that would bring it among the others, or 0."""
    # Several negative values are more likely codes than slips.
    factors = (0.1, 10, 0.01, 100, 0.001, 1000, *([-1] if np.count_nonzero(values < 0) == 1 else []))
    return np.select([bulk.holds(values * factor) & (bulk.low > 0) for factor in factors], factors, 0.0)


def _sorted_sample(values: Numbers, codes: list[float]) -> Numbers:
    """With every value beyond the sample's range, or the one slip in a million would be missed."""
    some = sampled(values)
    some = some[np.isfinite(some) & ~np.isin(some, codes)]
    beyond = values[(values < some.min(initial=np.inf)) | (values > some.max(initial=-np.inf))]
    return np.sort(np.append(some, beyond[np.isfinite(beyond) & ~np.isin(beyond, codes)]))


def _is_typical(quantity: KnownQuantity, unit: Unit, some: Numbers) -> bool:
    median = some[len(some) // 2] * unit.size + unit.zero
    possible = Bulk(*quantity.possible).holds(some * unit.size + unit.zero)
    # Ages that run on past a hundred and five are months or days.
    if quantity.words == "age" and len(np.unique(some[(some > 105) & (some < 150)])) >= FEWEST_DISTINCT:
        return False
    # Two values are an answer, such as “age over 65”, and no measurement.
    return quantity.typical[0] <= median <= quantity.typical[1] and possible.mean() >= 0.5 and len(np.unique(some)) > 2


def _by_the_data(some: Numbers) -> tuple[float, float]:
    """Limits that only a wide empty gap can set, since many measurements have a long tail."""
    distinct, low, high = np.unique(some), -np.inf, np.inf
    if len(distinct) < FEWEST_DISTINCT:
        return low, _highest_code(some, distinct)
    positive, negative = some[some > 0], some[some < 0]
    if len(positive) < max(FEWEST_VALUES, len(some) / 2):
        return low, high
    rare = max(1, RARE * len(some))
    if len(negative) > rare or (len(negative) and -negative[-1] < positive[len(positive) // 4]):
        # A change or a score around zero: ratios mean nothing.
        return low, high
    logs = np.log(positive)
    centre = np.median(logs)
    spread = 1.4826 * np.median(np.abs(logs - centre)) or logs.std()
    gaps = np.flatnonzero(np.diff(logs) >= np.log(GAP))
    above, below = gaps[logs[gaps + 1] > centre + FAR * spread], gaps[logs[gaps] < centre - FAR * spread]
    high = positive[above[0]] * 2 if len(above) else high
    low = 0 if len(negative) else low
    if spread < NARROW and len(below):
        low = positive[below[-1] + 1] / 2
    elif spread < NARROW and 0 < len(some) - len(positive) <= rare and positive[0] > np.exp(centre) / GAP:
        low = positive[0] / 2
    return low, high


def _highest_code(some: Numbers, distinct: Numbers) -> float:
    """An 11 among 0 and 1. A 2 could be a count."""
    if (distinct % 1).any():
        return np.inf
    gaps = np.flatnonzero(np.diff(distinct) > np.maximum(2, 2 * (distinct[:-1] - distinct[0])))
    last = next(
        (distinct[at] for at in gaps if at and np.count_nonzero(some > distinct[at]) <= max(1, RARE * len(some))),
        np.inf,
    )
    return float(last)


def _rounded(values: Numbers) -> Numbers:
    """1.65 × 100 is 165, not 164.99999999999997."""
    return np.round(values, 9)


def _fixes(data: Inspected, column: Column, rows: Rows, *first: Fix) -> tuple[Fix, ...]:
    return (
        ()
        if column.name in data.sheet.derived
        else (*first, data.emptying(msg("Make missing"), column.name, rows, IMPOSSIBLE))
    )


def _in_another_unit(
    data: Inspected, column: Column, rows: Rows, converted: Numbers, other: Unit, unit: Unit
) -> Finding:
    title = plural(
        "“{name}” has {n} value in {other} among {unit}",
        "“{name}” has {n} values in {other} among {unit}",
        len(rows),
        name=column.name,
        other=other.name,
        unit=unit.name,
    )
    exact = np.round(converted, 1) if other.zero or unit.zero else _rounded(converted)
    fix = data.rewriting(msg("Convert to {unit}", unit=unit.name), column.name, rows, exact, OTHER_UNIT)
    return Finding(
        "unit",
        Gravity.VALUES,
        title,
        data.quoted(rows, column),
        _to_correct(data, column, rows),
        _fixes(data, column, rows, fix),
    )


def _implausible(data: Inspected, column: Column, rows: Rows, bulk: Bulk, factor: float, sure: bool) -> Finding:
    values, name = column.numbers[rows], column.name
    slips = []
    if factor:
        now = _rounded(values * factor)
        if len(np.unique(now)) == 1:
            label = msg("Change to {value:exact}", value=now[0])
        else:
            label = (
                compose("÷ {by:exact}", by=round(1 / factor)) if 0 < factor < 1 else compose("× {by:exact}", by=factor)
            )
        slips.append(data.rewriting(label, name, rows, now, ENTRY_ERROR))
    title = plural("“{name}” has {n} implausible value", "“{name}” has {n} implausible values", len(rows), name=name)
    detail = msg(
        "{cells}. The others run from {low:short} to {high:short}.",
        cells=data.quoted(rows, column),
        low=bulk.low,
        high=bulk.high,
    )
    return Finding(
        "value",
        Gravity.VALUES if sure else Gravity.DOUBT,
        title,
        detail,
        _to_correct(data, column, rows),
        _fixes(data, column, rows, *slips),
    )
