"""How numbers are written. Rounding happens here and nowhere else, and never follows the computer's locale."""

import math
from collections.abc import Callable

UNDEFINED = "—"
NO_BREAK = "\u00a0"
SMALLEST_P = 0.001


def _significant(value: float, digits: int) -> str:
    if value == 0:
        return "0"
    # The exponent is read after rounding, so that 9.996 becomes 10.0 and not 10.00.
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}" if -6 < exponent < 12 else scientific


def _ratio(value: float) -> str:
    """Two decimals, and more where two would hide which side of 1 the ratio is on."""
    if not 0.1 <= value < 100:
        return _significant(value, 3)
    gap = abs(value - 1)
    decimals = 2 if gap >= 0.005 or gap < 1e-9 else min(6, -math.floor(math.log10(gap)))
    return f"{value:.{decimals}f}"


def ratio_style(low: float, high: float) -> str:
    """The style for a ratio and its interval: a narrow interval gets the decimals that show its width."""
    width = high - low
    return f".{min(6, 1 - math.floor(math.log10(width)))}f" if 0 < width < 0.1 and low > 0.1 else "ratio"


def _p(value: float) -> str:
    if value < SMALLEST_P:
        return f"<{NO_BREAK}{SMALLEST_P}"
    # 0.0496 must not print as 0.050, which reads as "not significant".
    return f"{value:.4f}" if 0.0495 <= value < 0.05 else f"{value:.3f}"


STYLES: dict[str, Callable[[float], str]] = {
    "number": lambda value: _significant(value, 3),
    "precise": lambda value: _significant(value, 4),
    "statistic": lambda value: f"{value:z,.2f}",
    "integer": lambda value: f"{value:z,.0f}",
    "ratio": _ratio,
    "percent": lambda value: f"{100 * value:z,.1f}%",
    "p": _p,
    "p_is": lambda value: _p(value) if value < SMALLEST_P else f"={NO_BREAK}{_p(value)}",
    "exact": lambda value: f"{value:z.15g}",
    "short": lambda value: f"{value:z.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:z.4g}",
}
_FRENCH_MARKS = str.maketrans({",": NO_BREAK, ".": ",", "%": f"{NO_BREAK}%"})


def format_number(value: float | None, style: str, language: str) -> str:
    """Write a number in one of STYLES, or by a format specification such as `.1f`."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    written = STYLES[style](value) if style in STYLES else format(value, style)
    if language == "fr":
        written = written.translate(_FRENCH_MARKS)
    # Exact values are typed back and pasted into spreadsheets, which do not read the typographic minus.
    return written if style == "exact" else written.replace("-", "−")
