"""A report's items, set as strips of the page."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from analysis.core.progress import checkpoint
from analysis.reports import page
from analysis.reports.figure_edits import Print
from analysis.reports.flow import FlowChart
from analysis.reports.items import Caption, Contents, FigureItem, Paragraph, TableItem
from analysis.reports.written import WrittenRow
from gui.plots.printing import PIXELS_PER_CM, Artwork, Proof
from gui.plots.style import LEFT, PRINT_FAMILIES, RIGHT, Type
from gui.reports.flow_diagram import FlowDiagram

# Fonts take whole sizes, so the page is set in half points.
UNIT = 2
UNITS_PER_CM = UNIT * page.POINTS_PER_CM
WIDTH = page.TEXT_CM * UNITS_PER_CM
# As in Word, so that the preview and the contents page hold for it too.
LEADING = 1.012
# By which a font that stands in for Arial is measured against it.
TYPICAL_CELL = "< 0.001"
BLACK, GREY, BAR = QColor("black"), QColor("#555555"), QColor("#999999")


@dataclass(frozen=True)
class Strip:
    """A band of the page that is never cut: a line, a row or a figure. Without `draw` it is a gap."""

    height: float
    draw: Callable[[QPainter], None] | None = None
    keep_with_next: bool = False
    # A table's header, to repeat above this row if it opens a page.
    header: "Strip | None" = None
    new_page: bool = False
    # For the first line of a heading, its position among the report's items.
    opens: int | None = None


def artwork_of(figure: Print | FlowChart, language: str) -> Artwork:
    return FlowDiagram(figure, language) if isinstance(figure, FlowChart) else Proof(figure, language, titled=False)


class Typesetter:
    def __init__(self) -> None:
        self._fonts: dict[tuple[float, bool], Type] = {}

    def font(self, points: float, bold: bool = False) -> Type:
        if (points, bold) not in self._fonts:
            self._fonts[points, bold] = Type(QFont(PRINT_FAMILIES), round(points * UNIT), bold=bold)
        return self._fonts[points, bold]

    def strips(self, item: Paragraph | TableItem | FigureItem, language: str, opens: int | None) -> Iterator[Strip]:
        if isinstance(item, Paragraph):
            gap, first, *rest = self._paragraph(item.kind, item.lead, item.text)
            yield from (replace(gap, new_page=item.new_page), replace(first, opens=opens), *rest)
        elif isinstance(item, TableItem):
            yield from self._table(item)
        else:
            yield from self._figure(item.caption, artwork_of(item.figure, language))

    def contents(self, item: Contents, headings: Mapping[int, Paragraph], pages: Mapping[int, int]) -> Iterator[Strip]:
        """`pages` need be filled only by the time that the strips are drawn."""

        def draw(position: int, font: Type, indent: float, painter: QPainter) -> None:
            line, number = QRectF(indent, 0, WIDTH - indent, font.line * LEADING), str(pages[position])
            words = font.elided(headings[position].text, line.width() - 4 * font.width("00"))
            dots = "." * int((line.width() - font.width(f"{words}  {number}")) / font.width("."))
            font.write(painter, line, [words], LEFT, BLACK)
            font.write(painter, line, [f"{dots} {number}"], RIGHT, BLACK)

        yield from self._paragraph("contents", "", item.title)
        for position, heading in headings.items():
            setting = page.PARAGRAPHS[f"listed {heading.kind}"]
            font = self.font(setting.size, setting.bold)
            yield Strip(setting.before * UNIT)
            yield Strip(font.line * LEADING, partial(draw, position, font, 0 if setting.bold else 12 * UNIT))
        yield Strip(0, new_page=True)

    def _paragraph(
        self, kind: str, lead: str, text: str, *, keep: bool = False, centred: bool = False
    ) -> Iterator[Strip]:
        setting = page.PARAGRAPHS[kind]
        keep = keep or setting.keep_with_next
        plain, bold = self.font(setting.size, setting.bold), self.font(setting.size, True)
        indent = UNIT * {"bullet": 16, "check": 9}.get(kind, 0)
        # The lead is wider in bold than it is measured here.
        slack = min(bold.width(lead) - plain.width(lead), WIDTH / 10)
        lines = plain.wrapped(f"{lead} {text}".strip(), WIDTH - indent - slack)
        height, colour = plain.line * LEADING, GREY if setting.muted else BLACK

        def draw(first: bool, strong: str, rest: str, painter: QPainter) -> None:
            left = (WIDTH - bold.width(strong) - plain.width(rest)) / 2 if centred else indent
            if kind == "check":
                painter.fillRect(QRectF(0, 0, 2 * UNIT, height + 0.5), BAR)
            elif kind == "bullet" and first:
                plain.write(painter, QRectF(4 * UNIT, 0, 0, height), ["•"], LEFT, colour)
            bold.write(painter, QRectF(left, 0, 0, height), [strong], LEFT, colour)
            plain.write(painter, QRectF(left + bold.width(strong), 0, 0, height), [rest], LEFT, colour)

        yield Strip(setting.before * UNIT, keep_with_next=True)
        unwritten = len(lead)
        for position, line in enumerate(lines):
            # No line stands alone at the foot or the head of a page.
            joined = keep or (len(lines) > 1 and position in (0, len(lines) - 2))
            yield Strip(height, partial(draw, not position, line[:unwritten], line[unwritten:]), joined)
            unwritten = max(0, unwritten - len(line) - 1)
        yield Strip(setting.after * UNIT, keep_with_next=keep)

    def _figure(self, caption: Caption, artwork: Artwork) -> Iterator[Strip]:
        scale = page.on_page(*artwork.size_cm) * UNITS_PER_CM / PIXELS_PER_CM

        def draw(painter: QPainter) -> None:
            painter.translate((WIDTH - artwork.size.width() * scale) / 2, 0)
            painter.scale(scale, scale)
            artwork.paint(painter)

        yield Strip(8 * UNIT, keep_with_next=True)
        yield Strip(artwork.size.height() * scale, draw, keep_with_next=True)
        _, *lines = self._paragraph("caption", caption.lead, caption.text, centred=True)
        yield from (*lines, Strip(6 * UNIT))

    def _table(self, item: TableItem) -> Iterator[Strip]:
        yield from self._paragraph("caption", item.caption.lead, item.caption.text, keep=True)
        stretch = self.font(10).width(TYPICAL_CELL) / (10 * UNIT * page.arial_ems(TYPICAL_CELL))
        for position, part in enumerate(page.fit_table(item.table, max(1.0, stretch))):
            yield Strip(10 * UNIT * bool(position), keep_with_next=True)
            header = self._row(part, WrittenRow(part.table.header, (), indent=False, strong=True), (1.0, 0.5))
            yield replace(header, keep_with_next=True)
            for index, row in enumerate(part.table.rows):
                checkpoint()
                strip = self._row(part, row, (0.0, 1.0 if row is part.table.rows[-1] else 0.0))
                yield replace(strip, header=header, keep_with_next=page.stays_with_next(part.table, index))
        for position, note in enumerate(item.table.notes, 1):
            yield from self._paragraph("note", "", note, keep=position < len(item.table.notes))
        yield Strip(6 * UNIT)

    def _row(self, part: page.FittedTable, row: WrittenRow, rules: tuple[float, float]) -> Strip:
        """`rules` are the widths, in points, of the lines above and below. A header sits on its lower one."""
        font, cells, left = self.font(part.type_size, row.strong), [], 0.0
        for column, (text, width, words) in enumerate(zip(row.cells, part.widths, part.table.words, strict=True)):
            start = page.CELL_PADDING + part.indent(row, column)
            room = UNIT * (width - start - page.CELL_PADDING)
            lines = font.wrapped(text, room + UNIT)
            cells.append(
                (QRectF(UNIT * (left + start), 0, room, len(lines) * font.line), lines, LEFT if words else RIGHT)
            )
            left += width
        padding = UNIT * (2.0 if rules[0] else 1.1)
        tallest = max(box.height() for box, _, _ in cells)

        def draw(painter: QPainter) -> None:
            for box, lines, align in cells:
                drop = tallest - box.height() if rules[0] else 0
                font.write(painter, box.translated(0, padding + drop), lines, align, BLACK)
            for weight, y in zip(rules, (0, tallest + 2 * padding), strict=True):
                if weight:
                    painter.setPen(QPen(BLACK, weight * UNIT))
                    painter.drawLine(QLineF(0, y, UNIT * sum(part.widths), y))

        return Strip(tallest + 2 * padding, draw)
