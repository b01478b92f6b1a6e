"""The printed page, and how a table is fitted to it, in Word and in PDF alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from analysis.core.number_format import NO_BREAK
from analysis.reports.written import WrittenRow, WrittenTable

MARGIN_CM = 2.2
# On any paper, so that tables and figures keep their size.
TEXT_CM = 16.0
# What is left of the shortest page beside a heading and a caption.
FIGURE_CM = 20.0
POINTS_PER_CM = 72 / 2.54
TEXT_POINTS = TEXT_CM * POINTS_PER_CM
CELL_PADDING = 4.0
INDENT = 9.0
TYPE_SIZES = (9.0, 8.0, 7.5)
# A table of up to this many rows is never split between pages.
UNBROKEN_ROWS = 18
# Words wrap rather than make a column wider than this, in ems, where the table is short of room.
_WRAPPED_EMS = 13.0
# Sooner than cut a table in two, estimates part from their intervals too.
_TIGHT_EMS = 8.5
_MOST_EXTRA = 36.0
# Arial's widths, in ems; capitals and other scripts are counted apart.
_EMS = {
    **dict.fromkeys(" \u00a0.,:;!|'’/[]ijlftI", 0.29),
    **dict.fromkeys("()-r²", 0.34),
    **dict.fromkeys("<>=+−×", 0.6),
    **dict.fromkeys("mwMW%—…½", 0.92),
}


@dataclass(frozen=True)
class Paper:
    width_cm: float
    height_cm: float

    @property
    def side_cm(self) -> float:
        return (self.width_cm - TEXT_CM) / 2

    @property
    def text_height_cm(self) -> float:
        return self.height_cm - 2 * MARGIN_CM


PAPERS = {"a4": Paper(21.0, 29.7), "letter": Paper(21.59, 27.94)}


@dataclass(frozen=True)
class Setting:
    """How a kind of paragraph is set, in points."""

    size: float
    before: float
    after: float
    bold: bool = False
    muted: bool = False
    keep_with_next: bool = False


PARAGRAPHS = {
    "title": Setting(21, 0, 2, bold=True),
    "subtitle": Setting(10, 0, 6, muted=True),
    "heading": Setting(13.5, 20, 6, bold=True, keep_with_next=True),
    "subheading": Setting(11, 14, 4, bold=True, keep_with_next=True),
    "opening": Setting(10, 3, 3, keep_with_next=True),
    "body": Setting(10, 3, 3),
    "bullet": Setting(10, 2, 2),
    "check": Setting(10, 5, 5),
    "reference": Setting(9, 2, 0),
    "contents": Setting(13.5, 20, 6, bold=True),
    "listed heading": Setting(10, 7, 0, bold=True),
    "listed subheading": Setting(10, 3, 0),
    "caption": Setting(9, 10, 4),
    "note": Setting(8, 2, 0),
}


@dataclass(frozen=True)
class FittedTable:
    table: WrittenTable
    # In points, as are the widths.
    type_size: float
    widths: tuple[float, ...]

    def indent(self, row: WrittenRow, column: int) -> float:
        return INDENT * _is_indented(self.table, row.indent, column)


def on_page(width_cm: float, height_cm: float) -> float:
    """The factor by which a figure shrinks to fit."""
    return min(1.0, TEXT_CM / width_cm, FIGURE_CM / height_cm)


def stays_with_next(table: WrittenTable, index: int) -> bool:
    """Whether a page may not end after this row."""
    rows = table.rows
    if index == len(rows) - 1:
        return bool(table.notes)
    return len(rows) <= UNBROKEN_ROWS or index in (0, len(rows) - 2) or rows[index + 1].indent > rows[index].indent


def fit_table(table: WrittenTable, stretch: float = 1.0) -> Iterator[FittedTable]:
    """The table in the largest type that fits or, if none does, in parts that each repeat the first column.
    `stretch` is how much wider than Arial the font is."""
    table = replace(table, header=tuple(map(_with_brackets_whole, table.header)))
    needs = [_column_needs(table, column, stretch) for column in range(len(table.header))]
    least = [need[0] for need in needs]
    size = next((size for size in TYPE_SIZES if _points(least, size) <= TEXT_POINTS), None)
    if size is not None:
        yield FittedTable(table, size, _widths(needs, size))
        return
    size, parts = TYPE_SIZES[1], [[0]]
    tight = [(min(first, _TIGHT_EMS * stretch), second, third) for first, second, third in needs]
    for small in TYPE_SIZES[1:]:
        if _points([need[0] for need in tight], small) <= TEXT_POINTS:
            yield FittedTable(table, small, _widths(tight, small))
            return
    for column in range(1, len(needs)):
        if len(parts[-1]) > 1 and _points([least[each] for each in (*parts[-1], column)], size) > TEXT_POINTS:
            # A last column alone, such as a p, would have lost what it is about.
            is_alone = column == len(needs) - 1 and len(parts[-1]) > 2
            pair = _points([least[0], least[column - 1], least[column]], size)
            parts.append([0, parts[-1].pop()] if is_alone and pair <= TEXT_POINTS else [0])
        parts[-1].append(column)
    for part in parts:
        yield FittedTable(_columns_of(table, part), size, _widths([needs[column] for column in part], size))


def _with_brackets_whole(title: str) -> str:
    """A header that wraps must not do so within “(95% CI)” or “(n = 130)”."""
    return re.sub(r"\([^()]{1,12}\)", lambda found: found[0].replace(" ", NO_BREAK), title)


def arial_ems(text: str, bold: bool = False) -> float:
    widths = (
        _EMS.get(letter) or (1.0 if letter >= "\u2e80" else 0.73 if letter.isupper() else 0.57) for letter in text
    )
    return sum(widths) * (1.08 if bold else 1.0)


def _is_indented(table: WrittenTable, row_is: int, column: int) -> int:
    """Levels stand in from their variable, and words from the numbers on their left."""
    return table.words[column] and not table.words[column - 1] if column else row_is


def _column_needs(table: WrittenTable, column: int, stretch: float) -> tuple[float, float, float]:
    """In ems: the least width that reads well, the width at which no cell wraps, and that at which nothing does."""
    title = table.header[column]
    cells = {(row.cells[column], row.strong, _is_indented(table, row.indent, column)) for row in table.rows}
    widest = max((arial_ems(text, strong) + indent for text, strong, indent in cells), default=0.0)
    # A number must not wrap, even in a font wider than Arial.
    widest += 0 if table.words[column] else 0.4
    header = max(arial_ems(title, True) / 2.6, *(arial_ems(word, True) for word in title.split(" ")))
    header += _is_indented(table, False, column)
    least = min(max(header, widest), _WRAPPED_EMS)
    return stretch * least, stretch * max(least, widest), stretch * max(least, widest, arial_ems(title, True) + 1)


def _points(ems: list[float], size: float) -> float:
    return sum(ems) * size + 2 * CELL_PADDING * len(ems)


def _widths(needs: list[tuple[float, float, float]], size: float) -> tuple[float, ...]:
    """Room to spare first unwraps the cells, then the header, and then is shared out."""
    ems = [need[0] for need in needs]
    for stage in (1, 2):
        spare = (TEXT_POINTS - _points(ems, size)) / size
        wanted = [need[stage] - width for need, width in zip(needs, ems, strict=True)]
        share = min(1.0, spare / sum(wanted)) if sum(wanted) > 0 else 0.0
        ems = [width + share * more for width, more in zip(ems, wanted, strict=True)]
    spare = TEXT_POINTS - _points(ems, size)
    # The eye loses its row in a small table that is stretched across the page.
    extra = (spare if spare < _MOST_EXTRA * 2 * len(ems) else _MOST_EXTRA * len(ems)) / len(ems)
    return tuple(width * size + 2 * CELL_PADDING + extra for width in ems)


def _columns_of(table: WrittenTable, columns: list[int]) -> WrittenTable:
    rows = tuple(
        replace(
            row, cells=tuple(row.cells[each] for each in columns), numbers=tuple(row.numbers[each] for each in columns)
        )
        for row in table.rows
    )
    header, words = zip(*((table.header[each], table.words[each]) for each in columns), strict=True)
    return replace(table, header=header, words=words, rows=rows)
