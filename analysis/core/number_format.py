"""How numbers are written. Rounding happens here and nowhere else, and never follows the computer's locale."""

import math
from collections.abc import Callable

from analysis.core.journals import Journal, journal_of

UNDEFINED = "—"
NO_BREAK = "\u00a0"
SIGNIFICANCE = 0.05
MOST_RATIO_DECIMALS = 5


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


def ratio_decimals(low: float, high: float) -> int:
    """Two, and more where two would hide the width of an interval, or that it leaves out 1."""

    def shows_both(decimals: int) -> bool:
        touches_one = 1 in (round(low, decimals), round(high, decimals)) and not low <= 1 <= high
        return high - low >= 2 * 10**-decimals and not touches_one

    return next(filter(shows_both, range(2, MOST_RATIO_DECIMALS)), MOST_RATIO_DECIMALS) if low < high else 2


def ratio_style(low: float, high: float) -> str:
    """The style that gives a ratio and its limits the same decimals."""
    return f"ratio{ratio_decimals(low, high)}" if low >= 0.02 and high < 1000 else "ratio"


def _p(value: float, journal: Journal, language: str, *, in_sentence: bool) -> str:
    decimals = next((count for least, count in journal.p_decimals if value >= least), None)
    if decimals is None:
        sign, number = "<", f"{journal.p_decimals[-1][0]:f}".rstrip("0")
    elif round(value, decimals) >= 1:
        sign, number = ">", f"0.{'9' * decimals}"
    else:
        # 0.0496 must not print as 0.050, which reads as "not significant".
        while value < SIGNIFICANCE <= round(value, decimals) and decimals < 6:
            decimals += 1
        sign, number = "=" * in_sentence, f"{value:.{decimals}f}"
    if language != "fr" and not journal.leading_zero:
        number = number.removeprefix("0")
    return sign + NO_BREAK * (bool(sign) and (journal.spaced or language == "fr")) + number


def _risk(value: float) -> str:
    """A model's prediction is never a certainty, so it is not rounded to one."""
    sign = f"<{NO_BREAK}" if value < 0.0005 else f">{NO_BREAK}" if 0.9995 <= value <= 1 else ""
    return f"{sign}{min(max(value, 0.001), 0.999) if sign else value:.1%}"


STYLES: dict[str, Callable[[float], str]] = {
    "number": lambda value: _significant(value, 3),
    "precise": lambda value: _significant(value, 4),
    "statistic": lambda value: f"{value:z,.2f}",
    "integer": lambda value: f"{value:z,.0f}",
    "ratio": _ratio,
    **{f"ratio{count}": f"{{:.{count}f}}".format for count in range(2, MOST_RATIO_DECIMALS + 1)},
    "percent": lambda value: f"{100 * value:z,.1f}%",
    # A difference of two percentages, which “15%” would let one read as a relative change.
    "points": lambda value: f"{100 * value:z,.1f}",
    "risk": _risk,
    "exact": lambda value: f"{value:z.15g}",
    "short": lambda value: f"{value:z.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:z.4g}",
}
_FRENCH_MARKS = str.maketrans({",": NO_BREAK, ".": ",", "%": f"{NO_BREAK}%"})


def format_number(value: float | None, style: str, language: str) -> str:
    """`style` is one of STYLES, `p`, `p_is` (a p-value with its sign), or a format specification such as `.1f`."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    journal = journal_of(language)
    if style in ("p", "p_is"):
        written = _p(value, journal, language, in_sentence=style == "p_is")
    else:
        written = STYLES[style](value) if style in STYLES else format(value, style)
        written = written if written.strip("-0.") else written.lstrip("-")
    written = written.translate(_FRENCH_MARKS) if language == "fr" else written.replace(".", journal.decimal_mark)
    # Exact values are typed back and pasted into spreadsheets, which do not read the typographic minus.
    return written if style == "exact" else written.replace("-", "−")
