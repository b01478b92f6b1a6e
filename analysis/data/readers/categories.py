"""Columns of words: spellings of one category are merged, and words that mean "missing" are set aside."""

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.core.text import compose, first_few, joined, msg, plural
from analysis.data.ordering import natural_order
from analysis.data.readers.arrays import matches, select, wordy_matches
from analysis.data.readers.settings import ColumnSettings, Note
from analysis.data.spelling import (
    MISSING_AMONG_NUMBERS,
    MISSING_AMONG_WORDS,
    MISSING_OR_CODE,
    are_yes_and_no,
    category_key,
    positive_or_negative,
    tidy,
    two_letter_codes,
    yes_or_no,
)
from analysis.data.table import STRINGS, STRINGS_AT_ONCE, Column, Kind, Level

MOST_SHOWN = 6


def missing_note(name: str, words: list[str], count: int) -> Note:
    message = plural(
        "In “{name}”, {n} cell is read as missing: {words}",
        "In “{name}”, {n} cells are read as missing: {words}",
        count,
        name=name,
        words=[msg("“{word}”", word=word) for word in sorted(set(words))[:MOST_SHOWN]],
    )
    return Note(message, "missing_words", name)


def free_text(
    name: str, words: pa.Array, codes: NDArray[np.int32], settings: ColumnSettings
) -> tuple[Column, list[Note]]:
    blocks = (words[at : at + STRINGS_AT_ONCE] for at in range(0, len(words) + 1, STRINGS_AT_ONCE))
    texts, notes = np.concatenate([np.array(block.to_pylist(), STRINGS) for block in blocks]), []
    if settings.missing_words and (missing := wordy_matches(words, MISSING_AMONG_WORDS)).any():
        texts[missing] = ""
        notes.append(missing_note(name, select(words, missing).to_pylist(), int(np.count_nonzero(missing[codes]))))
    in_order = len(codes) < len(texts) and (codes == np.arange(len(codes))).all()
    return Column(name, Kind.TEXT, texts).take(slice(len(codes)) if in_order else codes), notes


def categories(
    name: str, words: pa.Array, codes: NDArray[np.int32], settings: ColumnSettings
) -> tuple[Column, list[Note]]:
    spellings = [tidy(word) for word in words.to_pylist()]
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(codes, minlength=len(words)).tolist(), strict=True):
        counts[spelling] += count
    del counts[""]
    missing = _missing_words(words, set(counts))
    in_doubt = missing if missing <= set(MISSING_OR_CODE) and two_letter_codes(counts.keys() - missing) else set()
    merged = _merged(counts, missing) if settings.merge_spellings else {}
    known, ordered = natural_order(counts.keys() - merged.keys() - (missing - in_doubt))
    titles = [*known, *sorted(missing - in_doubt)]
    positions = {title: position for position, title in enumerate(titles)}
    recoded = np.array([positions.get(merged.get(spelling, spelling), -1) for spelling in spellings], np.int32)
    notes = [_merged_note(name, merged)] if merged else []
    # Kept as levels and declared missing, so that the Variables tab can bring them back.
    declared: tuple[str, ...] = ()
    if settings.missing_words and missing and not in_doubt:
        declared = tuple(sorted(missing))
        notes.append(missing_note(name, list(missing), sum(counts[word] for word in missing)))
    real = () if settings.missing_words else tuple(sorted(missing))
    levels = tuple(map(Level, titles))
    return Column(name, Kind.CATEGORICAL, recoded[codes], levels, missing=declared, real=real, ordered=ordered), notes


def _missing_words(words: pa.Array, spellings: set[str]) -> set[str]:
    """Beside yes and no, or positive and negative, a question mark or NR is no third answer."""
    certain, possible = (
        set(map(tidy, select(words, matches(words, pattern)).to_pylist()))
        for pattern in (MISSING_AMONG_WORDS, MISSING_AMONG_NUMBERS)
    )
    if possible == certain or are_yes_and_no(spellings - possible):
        return possible
    in_words = {positive_or_negative(word) for word in spellings if len(word) > 1}
    # Where both results are written out and no plus sign stands for one, a dash is a test that was not done.
    if in_words >= {True, False} and not any("+" in word for word in spellings):
        return possible
    untested = {word for word in possible if positive_or_negative(word) is None}
    results = set(map(positive_or_negative, spellings - untested))
    is_graded = False in results and {"+", "++"} <= spellings
    return untested if results == {True, False} or in_words >= {True, False} or is_graded else certain


def _merged(counts: Counter[str], missing: set[str]) -> dict[str, str]:
    """Each rarer spelling, and the commonest spelling of the same category."""
    spellings = [spelling for spelling, _ in counts.most_common() if spelling not in missing]
    abbreviated = _abbreviate_yes_and_no(spellings)
    groups: dict[str | bool, list[str]] = defaultdict(list)
    # A whole word is kept rather than its initial, however common that is.
    for spelling in sorted(spellings, key=lambda word: abbreviated and len(word) == 1):
        truth = yes_or_no(spelling) if abbreviated else None
        groups[category_key(spelling) if truth is None else truth].append(spelling)
    kept = _results_in_full([commonest for commonest, *_ in groups.values()])
    merged = {each: kept.get(group[0], group[0]) for group in groups.values() for each in group}
    return {rarer: commonest for rarer, commonest in merged.items() if rarer != commonest}


def _results_in_full(spellings: list[str]) -> dict[str, str]:
    """For +, pos and positive, the longest of them; likewise for negative. Beside ++, + is a grade."""
    signed = {word for word in spellings if "+" in word}
    # Without a plus sign, a dash need not be a result at all.
    apart = {"+"} if signed - {"+"} else set() if signed else {word for word in spellings if len(word) == 1}
    results = {word: positive_or_negative(word) for word in spellings if word not in apart}
    longest = {result: word for word, result in sorted(results.items(), key=lambda pair: len(pair[0]))}
    return {word: longest[result] for word, result in results.items() if result is not None}


def _abbreviate_yes_and_no(spellings: list[str]) -> bool:
    """Whether O, Y, N, 1 and 0 are yes and no here. Beside A and B, O is a blood group, and beside 2, 1 is a code."""
    truths = [word for word in spellings if yes_or_no(word) is not None]
    others = set(spellings).difference(truths)
    is_answer = any(len(word) > 1 for word in truths) or are_yes_and_no(set(spellings))
    return is_answer and not any(
        word.isalnum() and (len(word) == 1 or word.isdigit()) and word.strip("9") for word in others
    )


def _merged_note(name: str, merged: dict[str, str]) -> Note:
    pairs = (compose("{rarer} → {kept}", rarer=rarer, kept=kept) for rarer, kept in merged.items())
    shown = joined(", ", first_few(pairs, MOST_SHOWN))
    return Note(msg("In “{name}”, spellings are merged: {pairs}", name=name, pairs=shown), "merge_spellings", name)
