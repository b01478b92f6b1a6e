"""A report laid out on pages: for the PDF, for the preview, and for the numbers of the contents page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPainterStateGuard

from analysis.core.progress import checkpoint
from analysis.reports.items import Contents, Outline
from analysis.reports.page import MARGIN_CM
from gui.plots.style import CENTRE
from gui.reports.typesetter import GREY, UNITS_PER_CM, WIDTH, Strip, Typesetter


class Pages:
    """Use it from one thread at a time."""

    def __init__(self, outline: Outline) -> None:
        self.outline, self._setter = outline, Typesetter()
        self._height = outline.paper.text_height_cm * UNITS_PER_CM
        # The page of each heading, by its position among the items. The contents page reads it as it is painted.
        self.numbers: dict[int, int] = {}
        self._pages = list(self._filled(_with_gaps_shared(self._strips())))
        for number, strips in enumerate(self._pages, 1):
            self.numbers.update({strip.opens: number for strip in strips if strip.opens is not None})

    def __len__(self) -> int:
        return len(self._pages)

    @property
    def main_text(self) -> int:
        """How many pages lie between the contents and the appendix."""
        end = len(self) + 1 if self.outline.appendix is None else self.numbers[self.outline.appendix]
        return end - min(self.numbers.values(), default=1)

    def _strips(self) -> Iterator[Strip]:
        items, headings = self.outline.items, self.outline.headings
        for position, item in enumerate(items):
            checkpoint(position / len(items))
            if isinstance(item, Contents):
                yield from self._setter.contents(item, headings, self.numbers)
            else:
                yield from self._setter.strips(item, self.outline.language, position if position in headings else None)

    def _filled(self, strips: Iterable[Strip]) -> Iterator[list[Strip]]:
        filled: list[Strip] = []
        for group in _groups(strips):
            # What no page can hold whole might as well start on this one.
            if filled and (group[0].new_page or self._height - _height(filled) < _height(group) <= self._height):
                yield filled
                filled = []
            for strip in group:
                if filled and _height(filled) + strip.height > self._height:
                    yield filled
                    filled = []
                if not filled and strip.header:
                    filled.append(strip.header)
                if filled or strip.draw:
                    filled.append(strip)
        if filled:
            yield filled

    def paint(self, index: int, painter: QPainter, dots_per_cm: float) -> None:
        painter.scale(*[dots_per_cm / UNITS_PER_CM] * 2)
        painter.translate(self.outline.paper.side_cm * UNITS_PER_CM, MARGIN_CM * UNITS_PER_CM)
        foot = QRectF(0, self._height + UNITS_PER_CM, WIDTH, 0)
        self._setter.font(9).write(painter, foot, [str(index + 1)], CENTRE, GREY)
        for strip in self._pages[index]:
            if strip.draw is not None:
                with QPainterStateGuard(painter):
                    strip.draw(painter)
            painter.translate(0, strip.height)

    def image(self, index: int, width: int) -> QImage:
        paper = self.outline.paper
        image = QImage(width, round(width * paper.height_cm / paper.width_cm), QImage.Format.Format_RGB32)
        image.fill("white")
        with QPainter(image) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self.paint(index, painter, width / paper.width_cm)
        return image


def _with_gaps_shared(strips: Iterable[Strip]) -> Iterator[Strip]:
    """As in Word, the space between two paragraphs is the larger of those that they ask for."""
    gap = 0.0
    for strip in strips:
        yield strip if strip.draw else replace(strip, height=max(0, strip.height - gap))
        gap = 0 if strip.draw else max(gap, strip.height)


def _groups(strips: Iterable[Strip]) -> Iterator[list[Strip]]:
    group: list[Strip] = []
    for strip in strips:
        if strip.new_page and group:
            yield group
            group = []
        group.append(strip)
        if not strip.keep_with_next:
            yield group
            group = []
    if group:
        yield group


def _height(strips: list[Strip]) -> float:
    return sum(strip.height for strip in strips)
