"""Journals' rules for p-values and intervals."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Journal:
    p_letter: str = "p"
    # The decimals of a p-value from each of these sizes up. Below the last, it is only said to be smaller.
    p_decimals: tuple[tuple[float, int], ...] = ((0.001, 3),)
    # Whether signs such as = and < have spaces around them.
    spaced: bool = True
    # These two hold in English alone.
    leading_zero: bool = True
    decimal_mark: str = "."
    limits: Literal["words", "brackets", "-", "–"] = "words"


STANDARD = Journal()
JOURNALS = {
    "standard": STANDARD,
    "brackets": Journal(limits="brackets"),
    "apa": Journal(leading_zero=False, limits="brackets"),
    "jama": Journal("P", ((0.01, 2), (0.001, 3)), leading_zero=False, limits="-"),
    "nejm": Journal("P", ((0.01, 2), (0.001, 3)), spaced=False),
    "lancet": Journal("p", ((0.1, 2), (0.01, 3), (0.0001, 4)), spaced=False, decimal_mark="·", limits="–"),
}


class Notation(str):
    """A language's code, and the journal whose rules its numbers follow. It passes wherever a language does."""

    journal = STANDARD


def notation(language: str, journal: str) -> str:
    """`journal` is a key of JOURNALS."""
    chosen = Notation(language)
    chosen.journal = JOURNALS.get(journal, STANDARD)
    return chosen


def journal_of(language: str) -> Journal:
    return language.journal if isinstance(language, Notation) else STANDARD
