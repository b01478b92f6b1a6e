"""Several answers in a cell. Each combination is a level, and analyses read a yes/no column for each answer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import render
from analysis.data.names import searchable
from analysis.data.ordering import natural_order
from analysis.data.spelling import category_key
from analysis.data.table import BETWEEN_ANSWERS, NO_ANSWER, Column, Kind, Level

MOST_ANSWERS = 60
_LISTS = re.compile(r"atcd|antecedent|comorb|history|pmh|sympt|signe?s|complication|facteurs|fdr|factors|allerg")
_SPACE = r"(?<=\d) (?=\d)"
_ANY_SEPARATOR = r"[,+/&]| (?:et|and) "
# In the order in which they are tried, since an answer may hold a later one: "Pain, acute; Fever".
SEPARATORS = (r"[;|\n]", ",", r"\+", "/", _SPACE)


def split_answers(word: str, separator: str) -> list[str]:
    return [answer for part in re.split(separator, word) if (answer := part.strip())]


def means_none(answer: str) -> bool:
    return category_key(answer) in (
        "none",
        "aucun",
        "aucune",
        "no",
        "0",
        "neant",
        "ras",
        "none of the above",
        NO_ANSWER,
    )


def separator_of(words: Iterable[str]) -> str:
    text = "\t".join(words)
    return next((separator for separator in SEPARATORS if re.search(separator, text)), SEPARATORS[0])


def as_several(column: Column) -> Column:
    """A categorical column with each combination spelt one way. The answers themselves are its first levels."""
    if column.several:
        return column
    titles = [render(level.title, "en") for level in column.levels]
    absent = [any(map(level.is_named, column.missing)) for level in column.levels]
    if not column.has_worded_levels:
        # Read as numbers, the answers 1,2 became 1.2.
        titles = [
            title if level.label else title.replace(".", ",")
            for title, level in zip(titles, column.levels, strict=True)
        ]
    separator = separator_of(title for title, gone in zip(titles, absent, strict=True) if not gone)
    held = [[] if gone else split_answers(title, separator) for title, gone in zip(titles, absent, strict=True)]
    held = _split_further(held)
    spelt = _commonest_spellings(held, column.level_counts(as_stored=True).tolist())
    answers = natural_order(set(spelt.values()) - {NO_ANSWER})[0]
    ranks = {answer: rank for rank, answer in enumerate(answers)}
    positions, recoded = dict(ranks), []
    for title, gone, parts in zip(titles, absent, held, strict=True):
        given = sorted({spelt[part] for part in parts} - {NO_ANSWER}, key=ranks.__getitem__)
        recoded.append(
            positions.setdefault(title if gone else BETWEEN_ANSWERS.join(given) or NO_ANSWER, len(positions))
        )
    values = np.array([*recoded, -1], np.int32)[column.values]
    return replace(
        column, values=values, levels=tuple(map(Level, positions)), several=True, ordered=False, reference=None
    )


def _split_further(held: list[list[str]]) -> list[list[str]]:
    """People mix their separators. An answer is split again where each of its pieces is an answer elsewhere."""
    known = {category_key(part) for parts in held for part in parts}

    def pieces(part: str) -> list[str]:
        split = split_answers(part, _ANY_SEPARATOR)
        return split if split and known.issuperset(map(category_key, split)) else [part]

    return [[piece for part in parts for piece in pieces(part)] for parts in held]


def from_boxes(answers: Sequence[str], ticked: NDArray[np.bool_], known: NDArray[np.bool_]) -> Column:
    """`ticked` has a column for each answer, and `known` says which rows were asked."""
    names = [answer.replace(BETWEEN_ANSWERS[0], ",") for answer in answers]
    packed = np.ascontiguousarray(np.packbits(ticked, axis=1))
    _, firsts, rows = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
    spelt = (BETWEEN_ANSWERS.join(compress(names, ticked[first])) or NO_ANSWER for first in firsts)
    codes = np.array([positions.setdefault(each, len(positions)) for each in spelt], np.int32)
    values = np.where(known, codes[rows], np.int32(-1))
    return Column("", Kind.CATEGORICAL, values, tuple(map(Level, positions)), several=True)


def _commonest_spellings(held: Sequence[list[str]], rows: Sequence[int]) -> dict[str, str]:
    counts: Counter[str] = Counter()
    for parts, count in zip(held, rows, strict=True):
        counts.update(dict.fromkeys(parts, count))
    kept: dict[str, str] = {}
    return {part: kept.setdefault(category_key(part), part) for part, _ in counts.most_common()}


def hold_several_answers(name: str, words: Sequence[str]) -> bool:
    """Whether the same few answers come back in different combinations, as “Yes, often” and “Doe, Jane” do not."""
    separator = separator_of(words)
    split = [split_answers(word, separator) for word in words]
    combinations = {frozenset(map(category_key, parts)) for parts in split if len(parts) > 1}
    alone = {category_key(parts[0]) for parts in split if len(parts) == 1}
    uses = Counter(answer for combination in combinations for answer in combination)
    if not combinations or len(uses.keys() | alone) > MOST_ANSWERS:
        return False
    if any(map(str.isdigit, "".join(uses))) and separator != SEPARATORS[0]:
        # 1,2 may be a decimal, 3+4 is a Gleason score and 120/80 a pressure.
        codes = all(re.fullmatch(r"[1-9]\d?", answer) for answer in uses)
        rising = codes and all(list(map(int, p)) == sorted(set(map(int, p))) for p in split if len(p) > 1)
        evident = separator == _SPACE or (separator == "," and any(len(parts) > 2 for parts in split))
        return rising and evident and len(uses.keys() & alone) >= 2
    if separator == SEPARATORS[0]:
        return 2 * sum(answer in alone or count > 1 for answer, count in uses.items()) >= max(len(uses), 3)
    # With + or /, a combination is as often a category of its own, such as a trial's arm.
    return (separator == "," or bool(_LISTS.search(searchable(name)))) and 2 * len(uses.keys() & alone) > max(
        len(uses), 2
    )
