"""Where the table lies among a sheet's rows: titles and the header above it, totals and remarks below."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse, islice, pairwise

from analysis.core.text import msg, plural
from analysis.data.readers.settings import Note, Settings
from analysis.data.spelling import MISSING_AMONG_NUMBERS, UNIT, tidy

Row = list[str]
NUMBER = re.compile(r"[-+−<>]? ?[.,]?\d[\d .,'’/:-]*(?:[eE][-+]?\d+)? ?%?")
NOTHING = re.compile(f"|{MISSING_AMONG_NUMBERS}")
HEADER_UNIT = re.compile(rf"[(\[].*[)\]]|0/1|{UNIT}")
SUMMARY = re.compile(
    r"(?i)(?:grand |sous-|sub)?(?:total|totals|totaux|somme|sum|moyennes?|mean|average|m[eé]diane?|[eé]cart[- ]type|sd"
    r"|min|max|minimum|maximum|effectif|count)(?: g[eé]n[eé]rale?)? ?:?"
)
# Qualtrics' third row, and what SurveyMonkey writes under a question with one answer.
IMPORT_ID = re.compile(r"""\{["']ImportId["']:.*""")
RESPONSE = re.compile(r"(?:Open-Ended )?Response")
DASHES = "-–—"
MOST_DETAIL_ROWS = 8
MOST_HEADER_ROWS = 4
MOST_FOOTER_ROWS = 20


@dataclass(frozen=True)
class Header:
    # Counted from 1; 0 where the columns have no names.
    row: int
    names: Row
    units: Row
    # How many rows come before the data.
    skipped: int
    notes: tuple[Note, ...] = ()


def distinct_names(written: Iterable[str]) -> list[str]:
    """Empty names become V1, V2… by position, and a repeated name is numbered. Neither depends on the language."""
    wanted = [tidy(name) for name in written]
    reserved, names = set(wanted), dict[str, None]()
    copies: Counter[str] = Counter()
    for position, own in enumerate(wanted, 1):
        name = stem = own or f"V{position}"
        while name in names or (name != own and name in reserved):
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        names[name] = None
    return list(names)


def find_header(top: list[Row], settings: Settings) -> Header:
    width = max(map(len, top), default=0)
    rows = [[tidy(cell) for cell in row] + [""] * (width - len(row)) for row in top]
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled or settings.header_row == 0:
        return Header(0, [], [], 0)
    body = [rows[index] for index in filled[len(filled) // 2 :]]
    numeric = [column for column, cells in enumerate(zip(*body, strict=True)) if _mostly_numbers(cells)]
    if settings.header_row is None:
        index = _header_index(rows, body, numeric)
        if _is_data(rows[index], rows[index + 1 :], numeric):
            unnamed = Note(msg("The first row holds values, so the columns are named V1, V2 and so on."))
            return Header(0, [], [], index, (*_title_notes(rows[:index]), unnamed))
    else:
        index = min(settings.header_row, len(rows)) - 1
    names, highest = _names(rows, index)
    notes = _title_notes(rows[:highest])
    below = rows[index + 1] if index + 1 < len(rows) else []
    if below and IMPORT_ID.fullmatch(below[0]):
        return Header(index + 1, names, [], index + 2, tuple(notes))
    if settings.units_row and _is_units(below, numeric):
        notes.append(Note(msg("The row under the header is read as units: {cells}", cells=_shown(below)), "units_row"))
        return Header(index + 1, names, [unit.strip(f"()[]{DASHES}") for unit in below], index + 2, tuple(notes))
    return Header(index + 1, names, [], index + 1, tuple(notes))


def _count(row: Iterable[str]) -> int:
    return sum(map(bool, row))


def _shown(row: Row) -> list[str]:
    return [cell[:60] for cell in row if cell][:4]


def _mostly_numbers(cells: Iterable[str]) -> bool:
    written = list(islice(filterfalse(NOTHING.fullmatch, cells), 20))
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in written) > len(written)


def _is_wordy(row: Row, numeric: list[int]) -> bool:
    """Whether the row has words, and no number, in the columns that hold numbers."""
    written = [row[column] for column in numeric if not NOTHING.fullmatch(row[column])]
    return bool(written) and not any(map(NUMBER.fullmatch, written))


def _header_index(rows: list[Row], body: list[Row], numeric: list[int]) -> int:
    for index, (row, below) in enumerate(pairwise(rows[:MOST_HEADER_ROWS])):
        if IMPORT_ID.fullmatch(below[0]) or (index and any(map(RESPONSE.fullmatch, row)) and not row[0]):
            return index
    usual = sorted(map(_count, body))[len(body) // 2]
    first = next(index for index, row in enumerate(rows) if 2 * _count(row) > usual)
    later = range(first + 1, min(first + MOST_DETAIL_ROWS, len(rows) - 1))
    wordy = [
        i for i in later if _is_wordy(rows[i], numeric) and not _is_units(rows[i], numeric) and rows[i] != rows[first]
    ]
    complete = [
        index for index in wordy if all(rows[index][column] for column in numeric) and _count(rows[index]) >= usual
    ]
    for index in complete:
        # Details of the export came first.
        if not any(rows[index - 1]) or max(map(_count, rows[first:index])) < _count(rows[index]):
            return index
    second = first + 1
    under_groups = second in wordy and len(set(rows[first]) - {""}) < usual < 2 * _count(rows[second])
    index = second if under_groups or (second in complete and _is_no_patient(rows[second], numeric)) else first
    # A row that leaves measurements unnamed is a row of groups, if the next one names them all.
    while index + 1 in wordy and (
        unnamed := [c for c in numeric if not any(row[c] for row in rows[first : index + 1])]
    ):
        if not all(any(row[column] for row in rows[index + 1 : first + 3]) for column in unnamed):
            break
        index += 1
    return index


def _is_no_patient(row: Row, numeric: list[int]) -> bool:
    """A patient's row may say "refused" in place of each number, but not a different word for each."""
    words = {row[column] for column in numeric if row[column][:1].isalpha()}
    return len(words) == len(numeric) > 2


def _is_data(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether the would-be header looks like the rows under it. Rising numbers are names: times, or years."""
    if not numeric or not all(NUMBER.fullmatch(row[column]) for column in numeric):
        return False
    words = [(column, cell) for column, cell in enumerate(row) if cell and column not in numeric]
    if words:
        return all(any(_shape(cell) == _shape(other[column]) for other in below) for column, cell in words)
    try:
        numbers = [float(row[column].replace(",", ".")) for column in numeric]
    except ValueError:
        return True
    return len(numbers) < 5 or not all(earlier < later for earlier, later in pairwise(numbers))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_units(row: Row, numeric: list[int]) -> bool:
    words = [cell for cell in row if cell.strip(DASHES)]
    if not words:
        return any(row)
    return _is_wordy(row, numeric) and 2 * sum(bool(HEADER_UNIT.fullmatch(cell)) for cell in words) > len(words)


def _names(rows: list[Row], index: int) -> tuple[Row, int]:
    """The names in this row, completed from the rows above it; and the highest row that gave any."""
    names = ["" if index and RESPONSE.fullmatch(name) else name for name in rows[index]]
    highest = index
    for above in range(index - 1, max(index - MOST_HEADER_ROWS, -1), -1):
        if _count(rows[above]) < 2:
            break
        if (completed := _with_groups(names, rows[above])) != names:
            names, highest = completed, above
    return names, highest


def _with_groups(names: Row, above: Row) -> Row:
    """An upper row completes the names that are empty or repeated."""
    repeats = Counter(names)
    groups = list(above)
    for position in range(1, len(groups)):
        groups[position] = groups[position] or groups[position - 1]
    return [
        f"{group} {name}".strip() if name and repeats[name] > 1 else name or upper
        for name, upper, group in zip(names, above, groups, strict=True)
    ]


def _title_notes(above: list[Row]) -> list[Note]:
    written = [row for row in above if any(row)]
    if not written:
        return []
    message = plural(
        "{n} row above the table is left out: {cells}",
        "{n} rows above the table are left out: {cells}",
        len(written),
        cells=_shown(written[0]),
    )
    return [Note(message)]


def footer_length(bottom: list[Row]) -> int:
    """How many of a table's last rows are totals, remarks or empty."""
    rows = [[tidy(cell) for cell in row] for row in bottom]
    length = 0
    while length < min(len(rows) - 1, MOST_FOOTER_ROWS) and _is_footer(rows[-1 - length], rows[: -1 - length]):
        length += 1
    return length


def _is_footer(row: Row, above: list[Row]) -> bool:
    if not any(row):
        return True
    column, label = next((column, cell) for column, cell in enumerate(row) if cell)
    others = [other[column] for other in above if other[column]]
    # "Total" is also a kind of hip replacement, and "Moyenne" a severity.
    if label in others or NUMBER.fullmatch(label) or NOTHING.fullmatch(label):
        return False
    if SUMMARY.fullmatch(label):
        # Max is also a first name: a full row under other words needs more to be a summary.
        among_ids = all(any(map(str.isdigit, other)) for other in others[:10])
        set_apart = _count(row) < _count(above[0]) or not any(above[-1]) or SUMMARY.fullmatch(above[-1][column])
        return bool(among_ids or set_apart or label.lower().startswith("tota"))
    apart = not any(above[-1]) or " " in label or not any(map(str.isalnum, label))
    return _count(row) == 1 < _count(above[0]) and apart
