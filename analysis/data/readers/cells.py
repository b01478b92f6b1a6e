"""Columns of written cells become numbers, dates, categories or text.

Each column is first surveyed on its own. What the columns prove together about the file's decimal mark and order of
dates then settles the cells that could be read two ways. Those that stay in doubt are left unread, as a question.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from analysis.core.parallel import in_parallel
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.doubts import doubting_blanks
from analysis.data.header_units import unit_in_name
from analysis.data.readers import suspicions
from analysis.data.readers.arrays import (
    all_digits,
    characters,
    lengths,
    matches,
    rewritten,
    select,
    string_array,
    string_column,
    to_numpy,
    wordy_matches,
)
from analysis.data.readers.categories import categories, free_text, missing_note
from analysis.data.readers.conventions import Conventions, Dates, read_dates
from analysis.data.readers.numbers import (
    MARKS,
    OTHER,
    SAMPLE,
    Numbers,
    read_numbers,
    without_unit,
    would_lose_digits,
)
from analysis.data.readers.plain import plain_numbers
from analysis.data.readers.settings import ColumnSettings, Mark, Note, Separator, Settings
from analysis.data.several import as_several, hold_several_answers
from analysis.data.spelling import CENTURY_PIVOT, MISSING_AMONG_NUMBERS, are_yes_and_no
from analysis.data.table import STRINGS, Column, Doubt, Kind

# With this many different numbers, a column is a measurement however often it holds a word such as <15.
MANY_NUMBERS = 5
MOST_LEVELS_ALL_DIFFERENT = 20
# Codes and combinations of answers are looked for among this many different words.
MOST_INSPECTED = 2000


@dataclass(frozen=True)
class Read:
    column: Column
    notes: tuple[Note, ...]
    # The cells with nothing written in them.
    blank: NDArray[np.bool_]
    # The decimal mark that the column proves to the others, if any.
    decimal: frozenset[Mark] = frozenset()


@dataclass(frozen=True)
class Survey:
    """A column as its different words, the last of which is "", and the word in each row."""

    name: str
    words: pa.Array
    codes: NDArray[np.int32]
    counts: NDArray[np.intp]
    kind: Kind
    numbers: Numbers | None = None
    dates: Dates | None = None
    identifiers: bool = False
    unit: str = ""
    doubt: Doubt | None = None
    several: bool = False
    # The first of the words that are neither empty nor stand for "missing".
    written: tuple[str, ...] = ()

    @property
    def blank(self) -> NDArray[np.bool_]:
        return (lengths(self.words) == 0)[self.codes]


def column_from_text(name: str, strings: Sequence[str], kind: Kind | None = None) -> Column:
    settings = Settings(columns={name: ColumnSettings(type=kind.value)} if kind else {})
    return read_columns({name: string_column(strings)}, settings)[0].column


def read_columns(
    cells: dict[str, pa.ChunkedArray], settings: Settings, separator: Separator | None = None
) -> list[Read]:
    """Empties `cells` as it goes, so that a large file's text and its values are never both held whole."""
    names = list(cells)
    rows = max(map(len, cells.values()), default=0)
    alone = in_parallel(lambda name: _read_alone(name, cells.pop(name), settings.column(name)), names, 0.8, cells=rows)
    found = list(alone)
    conventions = _conventions(found, separator)
    read: list[Read] = []
    for name in names:
        each = found.pop(0)
        own = settings.column(name)
        each = each if isinstance(each, Read) else _read_measured(each, own, conventions)
        read.append(each if own.type else replace(each, column=suspicions.with_lone_doubt(each.column, each.blank)))
        checkpoint(0.8 + 0.2 * len(read) / len(names))
    return read


def _conventions(found: list[Read | Survey], separator: Separator | None) -> Conventions:
    proofs = [each if isinstance(each, Read) else each.numbers for each in found]
    return Conventions(
        separator,
        frozenset(mark for proof in proofs if proof for mark in proof.decimal),
        frozenset(order for each in found if isinstance(each, Survey) and each.dates for order in each.dates.orders),
    )


def _read_alone(name: str, cells: pa.ChunkedArray, settings: ColumnSettings) -> Read | Survey:
    """A survey, where the reading may depend on the other columns."""
    first = list(filter(None, cells.slice(0, SAMPLE).to_pylist()))
    may_be_plain = settings.type == "continuous" or not (settings.type or suspicions.may_be_codes(name, first))
    reads_words = settings.missing_words and not suspicions.counts_smoking(name)
    if may_be_plain and reads_words and (plain := plain_numbers(cells, first)):
        noted = (missing_note(name, list(plain.missing), plain.missing.total()),) if plain.missing else ()
        return Read(Column(name, Kind.CONTINUOUS, plain.values), noted, plain.blank, plain.decimal)
    survey = _survey(name, cells, settings)
    return survey if survey.numbers or survey.dates else _read_words(survey, settings)


def _survey(name: str, cells: pa.ChunkedArray, settings: ColumnSettings) -> Survey:
    words, codes = _distinct(cells)
    survey = Survey(name, words, codes, np.bincount(codes, minlength=len(words)), Kind(settings.type or "categorical"))
    if settings.type == "text":
        return survey
    if settings.type == "date":
        return replace(survey, dates=read_dates(words, serials=True))
    if settings.type == "continuous":
        return _as_numbers(survey, forced=True)
    written = ~wordy_matches(words, f"|{MISSING_AMONG_NUMBERS}")
    spelt = tuple(select(words[:MOST_INSPECTED], written[:MOST_INSPECTED]).to_pylist())
    survey = replace(survey, identifiers=_are_identifiers(survey, written), written=spelt)
    if categorical := _as_categories(survey, settings):
        return categorical
    if not survey.identifiers and (measured := _as_measurement(survey, written, settings)):
        return measured
    all_different = np.count_nonzero(written) > max(MOST_LEVELS_ALL_DIFFERENT, survey.counts[written].sum() / 2)
    return replace(survey, kind=Kind.TEXT) if all_different and settings.type is None else survey


def _as_categories(survey: Survey, settings: ColumnSettings) -> Survey | None:
    """Columns of categories that would pass for numbers, dates or free text."""
    words = survey.written
    are_codes, doubt = suspicions.diagnostic_codes(survey.name, words)
    if are_codes:
        return replace(survey, identifiers=not doubt, doubt=None if settings.type else doubt)
    if settings.type:
        return None
    if len(words) < MOST_LEVELS_ALL_DIFFERENT and settings.merge_spellings and are_yes_and_no(set(words)):
        return survey
    if suspicions.were_ranges(words, len(survey.codes)):
        return replace(survey, doubt="ranges")
    return replace(survey, several=True) if settings.several and hold_several_answers(survey.name, words) else None


def _are_identifiers(survey: Survey, written: NDArray[np.bool_]) -> bool:
    """Whole numbers, of which some would lose a leading zero or their last digits."""
    whole = all_digits(survey.words)
    if not would_lose_digits(select(survey.words, whole)):
        return False
    has_decimals = matches(select(survey.words, ~whole), r"[-+−]?\d*[.,]\d+").any()
    return not has_decimals and _prevail(whole, written, survey.counts)


def _as_measurement(survey: Survey, written: NDArray[np.bool_], settings: ColumnSettings) -> Survey | None:
    """The column as numbers or dates, where those prevail."""
    if not written.any() or matches(survey.words, r"[-+−–.,]{0,2}\p{Nd}.*").any():
        counted = _as_numbers(survey, forced=False)
        found = counted.numbers.found if counted.numbers else written
        if settings.type == "categorical":
            # Codes that are all numbers keep their numeric order.
            return counted if found[written].all() and not counted.unit and not _would_merge(counted) else None
        if _prevail(found, written, survey.counts):
            return counted
    # Apgar scores such as 7/8/10 are valid dates.
    may_be_dates = settings.type is None and "apgar" not in survey.name.lower()
    if may_be_dates and read_dates(select(survey.words, written)[:SAMPLE]).found.any():
        dates = read_dates(survey.words)
        if _prevail(dates.found, written, survey.counts):
            return replace(survey, kind=Kind.DATE, dates=dates)
    return None


def _would_merge(counted: Survey) -> bool:
    """Whether two codes, such as 1.1 and 1.10, are one number. 1 and 1.0 are one code."""
    values = np.fmax(*counted.numbers.readings.values()) if counted.numbers else np.empty(0)
    fractions = values[values % 1 > 0]
    return len(np.unique(fractions)) < len(fractions)


def _as_numbers(survey: Survey, *, forced: bool) -> Survey:
    bare, unit = without_unit(_half_width(survey.words), unit_in_name(survey.name), always=forced)
    return replace(survey, kind=Kind.CONTINUOUS, numbers=read_numbers(bare), unit=unit)


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    encoded = cells.dictionary_encode()
    # Undocumented: one dictionary, which the last chunk holds whole, serves all the chunks.
    words = encoded.chunks[-1].dictionary if encoded.chunks else string_array([])
    parts = [to_numpy(chunk.indices, np.int32, len(words)) for chunk in encoded.chunks]
    text = characters(words)[0]
    if ((text <= ord(" ")) | (text > ord("~")) | (text == ord("'"))).any():
        words = pc.utf8_trim(rewritten(words, r"[\pZ\t]{2,}|[^\PZ ]|\t", " "), " \r\n\u200b\ufeff")
        # The apostrophe that keeps a spreadsheet from running a text as a formula is not part of that text.
        words = rewritten(words, "^'([-=+@])", r"\1")
    return pa.concat_arrays([words, string_array([""])]), np.concatenate([np.empty(0, np.int32), *parts])


def _half_width(words: pa.Array) -> pa.Array:
    if not matches(words, ".*[０-９].*").any():
        return words
    narrowed = (re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), w) for w in words.to_pylist())
    return string_array(list(narrowed))


def _prevail(found: NDArray[np.bool_], written: NDArray[np.bool_], counts: NDArray[np.intp]) -> bool:
    different = np.count_nonzero(found)
    most_rows = 2 * counts[found].sum() >= counts[written].sum()
    return bool(most_rows or (different >= MANY_NUMBERS and 2 * different > np.count_nonzero(written)))


def _read_words(survey: Survey, settings: ColumnSettings) -> Read:
    name, build = survey.name, free_text if survey.kind is Kind.TEXT else categories
    words = rewritten(survey.words, r"[\r\n]+", ";") if survey.several else survey.words
    column, notes = build(name, words, survey.codes, settings)
    if survey.identifiers:
        notes.append(Note(msg("“{name}” is not read as numbers, so that its codes keep every digit.", name=name)))
    if survey.several:
        column = doubting_blanks(as_several(column))
        notes.append(Note(msg("“{name}” is read as several answers in a cell.", name=name), "several", name))
    return Read(replace(column, doubt=survey.doubt) if survey.doubt else column, tuple(notes), survey.blank)


def _read_measured(survey: Survey, settings: ColumnSettings, conventions: Conventions) -> Read:
    undecided = not (settings.type or settings.decimal)
    if undecided and suspicions.may_be_answers(survey.written, decimal_points="." in conventions.decimal):
        return _read_words(replace(survey, kind=Kind.CATEGORICAL, doubt="answers"), settings)
    column, notes = _measured(survey, settings, conventions)
    return Read(column.as_categorical() if settings.type == "categorical" else column, tuple(notes), survey.blank)


def _measured(survey: Survey, settings: ColumnSettings, conventions: Conventions) -> tuple[Column, list[Note]]:
    name, words, notes = survey.name, survey.words, []
    doubt, held_back = None, dict[int, str]()
    if numbers := survey.numbers:
        decimal = {held: settings.decimal or conventions.decimal_mark(numbers, held) for held in MARKS}
        values = numbers.values(decimal)
        for held in MARKS:
            surprising = decimal[held] != held or OTHER[held] in numbers.decimal
            if decimal[held] and surprising and numbers.doubtful[held].any():
                first = int(numbers.doubtful[held].argmax())
                example = {"written": words[first].as_py(), "value": values[first]}
                notes.append(Note(msg("In “{name}”, {written} is read as {value:exact}.", name=name, **example)))
        if survey.unit:
            notes.append(Note(msg("In “{name}”, “{unit}” is read as the unit.", name=name, unit=survey.unit)))
        if numbers.percent:
            notes.append(Note(msg("In “{name}”, percentages are read as fractions: 15% is 0.15.", name=name)))
    elif survey.dates:
        values = survey.dates.values(settings.dates or conventions.date_order(survey.dates))
        # What the user types into a cell comes without a name, and is meant.
        if name:
            doubt, held_back = suspicions.doubtful_dates(name, words, values)
            values[list(held_back)] = np.nan
        if doubt != "century" and matches(words, suspicions.TWO_DIGIT_YEAR).any():
            years = {"first": str(1900 + CENTURY_PIVOT), "last": str(1999 + CENTURY_PIVOT)}
            notes.append(Note(msg("In “{name}”, two-digit years are read as {first} to {last}.", name=name, **years)))
    unread = np.isnan(values) & (lengths(words) > 0)
    missing = wordy_matches(words, MISSING_AMONG_NUMBERS)
    if suspicions.counts_smoking(survey.name):
        missing &= ~matches(words, "(?i:nf)")
    if settings.missing_words and missing.any():
        unread &= ~missing
        notes.append(missing_note(name, select(words, missing).to_pylist(), int(survey.counts[missing].sum())))
    column = Column(name, survey.kind, values[survey.codes], unit=survey.unit, doubt=doubt)
    if not unread.any():
        return column, notes
    texts = np.zeros(len(words), STRINGS)
    texts[unread] = select(words, unread).to_pylist()
    texts[list(held_back)] = list(held_back.values())
    return replace(column, unread=texts[survey.codes]), notes
