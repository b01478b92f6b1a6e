"""Numbers, text and names as R reads them. Users’ text enters only through `quoted`, `comment` and `symbol`."""

import math
import re
import textwrap
from collections.abc import Collection, Iterable
from itertools import count

from analysis.data.names import searchable

WIDTH, LONGEST_TEXT, LONGEST_NAME = 110, 300, 30
# R's own words, and the script's variables that a column would hide.
RESERVED = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "next", "break", "in", "d", "fit", "imputation", "x"}
)


def number(value: float | None, digits: int | None = None) -> str:
    """Exact, unless `digits` is given."""
    if value is None or math.isnan(value):
        return "NA"
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    return f"{value:.{digits}g}" if digits else repr(float(value)).removesuffix(".0")


def vector(items: Iterable[str]) -> str:
    return f"c({', '.join(items)})"


def quoted(text: str) -> str:
    return '"' + "".join(map(_escaped, text[:LONGEST_TEXT])) + '"'


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if character.isprintable() or character == "\u00a0":
        return character
    # No string of R holds a null.
    return f"\\U{{{ord(character) or 0xFFFD:x}}}"


def comment(text: str) -> str:
    plain = "".join(character if character.isprintable() or character == "\u00a0" else " " for character in text)
    return "\n".join(f"# {line}" for line in textwrap.wrap(plain, WIDTH))


def symbol(name: str, taken: Collection[str]) -> str:
    """A plain name that needs no quoting in a formula."""
    stem = re.sub(r"[^a-z0-9]+", "_", searchable(name)).strip("_")[:LONGEST_NAME]
    stem = stem if stem[:1].isalpha() else f"v{stem}"
    tried = (f"{stem}_{index}" if index > 1 else stem for index in count(1))
    return next(each for each in tried if each not in taken and each not in RESERVED)
