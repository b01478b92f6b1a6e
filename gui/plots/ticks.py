"""Round values for the ticks of an axis, and how they are written."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

from analysis.core.number_format import format_number

Tick = tuple[float, str]
# Whether ticks, at their positions along the axis, leave each other room.
Fits = Callable[[list[Tick]], bool]
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOG_STEPS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
MOST_TICKS = 11
# Each layout of a plot tries several sets of ticks, mostly those of the layout before.
TEXTS_REMEMBERED = 1000


def linear_ticks(low: float, high: float, fits: Fits, language: str, *, percent: bool = False) -> list[Tick]:
    ticks: list[Tick] = []
    magnitude = math.floor(math.log10(max(abs(low), abs(high))))
    for step in _round_steps((high - low) / (MOST_TICKS - 1)):
        values = [n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        if len(values) < 2 and ticks:
            break
        ticks = [(value, _linear_text(value, step, magnitude, language, percent)) for value in values]
        if fits(ticks):
            break
    return ticks


def stepped_ticks(low: float, high: float, step: float, fits: Fits, language: str, *, percent: bool) -> list[Tick]:
    """Ticks at multiples of `step`, or none where fewer than two would be in view."""
    magnitude = math.floor(math.log10(max(abs(low), abs(high))))
    written = step * (100 if percent else 1)
    decimals = next((places for places in range(9) if math.isclose(round(written, places), written)), 9)
    unit = 10.0**-decimals / (100 if percent else 1)
    for stride in (step * times for times in (1, 2, 3, 4, 5, 10, 20, 50, 100)):
        steps = range(math.ceil(low / stride - 1e-9), math.floor(high / stride + 1e-9) + 1)
        if 2 <= steps.stop - steps.start <= 4 * MOST_TICKS:
            ticks = [(n * stride, _linear_text(n * stride, unit, magnitude, language, percent)) for n in steps]
            if fits(ticks):
                return ticks
    return []


def log_ticks(low: float, high: float, fits: Fits, language: str, *, percent: bool = False) -> list[Tick]:
    """Ticks between two powers of ten, `low` and `high`. The positions returned are powers too."""
    if high - low < 0.6:
        # Within a factor of four, as around an odds ratio of 1, evenly spaced values read better.
        return _logged(linear_ticks(10**low, 10**high, lambda ticks: fits(_logged(ticks)), language, percent=percent))
    ticks: list[Tick] = []
    for candidates in _log_candidates(math.floor(low), math.ceil(high)):
        values = [value for value in candidates if low - 1e-9 <= math.log10(value) <= high + 1e-9]
        if len(values) < 2 and ticks:
            break
        ticks = [(math.log10(value), _log_text(value, max(-low, high), language, percent)) for value in values]
        if len(ticks) <= MOST_TICKS and fits(ticks):
            break
    return ticks


def _logged(ticks: list[Tick]) -> list[Tick]:
    return [(math.log10(value), text) for value, text in ticks if value > 0]


def _round_steps(smallest: float) -> Iterator[float]:
    power = math.floor(math.log10(smallest))
    steps = (digit * 10.0**exponent for exponent in range(power, power + 3) for digit in (1, 2, 5))
    return (step for step in steps if step >= smallest * 0.9)


def _log_candidates(first: int, last: int) -> Iterator[list[float]]:
    powers = range(max(first, -300), min(last, 300) + 1)
    for digits in _LOG_STEPS:
        yield [digit * 10.0**power for power in powers for digit in digits]
    for stride in (2, 3, 5, 10, 20, 50, 100):
        yield [10.0**power for power in powers if power % stride == 0]


@lru_cache(TEXTS_REMEMBERED)
def _linear_text(value: float, step: float, magnitude: int, language: str, percent: bool) -> str:
    decimals = max(0, -math.floor(math.log10(step * (100 if percent else 1)) + 1e-9))
    if percent:
        return format_number(value, f"z.{decimals}%", language)
    if not -4 <= magnitude < 9:
        return _scientific(value, language)
    # Years have no thousands separator.
    return format_number(value, f"z{',' if magnitude >= 4 else ''}.{decimals}f", language)


def _log_text(value: float, farthest_power: float, language: str, percent: bool) -> str:
    if percent:
        return format_number(value, f".{max(0, -math.floor(math.log10(value * 100) + 1e-9))}%", language)
    return _scientific(value, language) if farthest_power >= 5 else format_number(value, ",g", language)


def _scientific(value: float, language: str) -> str:
    mantissa, _, exponent = f"{value:.9e}".partition("e")
    digits = format_number(float(mantissa), "exact", language).replace("-", "−")
    if not int(exponent):
        return digits
    power = f"10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return power if digits == "1" else f"{digits}×{power}"
