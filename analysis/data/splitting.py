"""Numbers written several to a cell, or in a notation of their own: the formulas that get them out."""

from typing import Literal

from analysis.core.text import current_language, render
from analysis.data.formula import texts
from analysis.data.formula.functions import BY_NAME
from analysis.data.formula.syntax import written_name, written_text
from analysis.data.names import words_of
from analysis.data.table import Column, Kind

Way = Literal["numbers", "weeks", "minutes", "hours", "parts", "exceldate"]
SAMPLED_CELLS = 500
MOST_PIECES = 10
SEPARATORS = ("/", ";", ",", "+", "-", "_", "|", " ")
PREGNANCY_WEEKS = 15, 46
# 1927 to 2064.
SERIALS = 10_000, 60_000


def _sample(column: Column) -> list[str]:
    rows = range(0, len(column), max(1, len(column) // SAMPLED_CELLS))
    return [text for row in rows if (text := render(column.cell(row), "en"))] or [""]


def likely_way(column: Column) -> Way:
    cells = _sample(column)

    def most(found: list[bool]) -> bool:
        return 2 * sum(found) > len(found)

    if column.kind is Kind.CONTINUOUS and most([SERIALS[0] < texts.nth_number(cell) < SERIALS[1] for cell in cells]):
        return "exceldate"
    if most([texts.minutes(cell) >= 0 for cell in cells]):
        return "minutes"
    if most([PREGNANCY_WEEKS[0] < texts.weeks(cell) < PREGNANCY_WEEKS[1] for cell in cells]):
        return "weeks"
    return "numbers" if most([bool(texts.numbers_in(cell)) for cell in cells]) else "parts"


def likely_separator(column: Column) -> str:
    cells = _sample(column)
    return max(SEPARATORS, key=lambda separator: sum(separator in cell for cell in cells))


def is_blood_pressure(column: Column) -> bool:
    pairs = [pair for cell in _sample(column) if "/" in cell and len(pair := texts.numbers_in(cell)) == 2]
    words = words_of(column.name)
    named = not {"bp", "ta", "pa", "tension", "pression", "pressure"}.isdisjoint(words)
    return bool(pairs) and named


def formulas(column: Column, way: Way, separator: str = "") -> list[str]:
    """One for each new variable."""
    function = BY_NAME[{"numbers": "number", "parts": "part"}.get(way, way)]
    call = f"{function.french if current_language() == 'fr' else function.english}({written_name(column.name)}"
    if way not in ("numbers", "parts"):
        return [f"{call})"]
    pieces = (texts.numbers_in(cell) if way == "numbers" else cell.split(separator or None) for cell in _sample(column))
    call += "" if way == "numbers" else f"; {written_text(separator or ' ')}"
    return [f"{call}; {position + 1})" for position in range(min(max(1, *map(len, pieces)), MOST_PIECES))]
