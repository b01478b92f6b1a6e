"""How a table's columns share its width. They give way in stages, so that scrolling sideways is the last resort."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtGui import QFontMetrics

from analysis.core.memory import cached_property

PADDING, TIGHT_PADDING = 8, 4
NO_BREAK, MAY_BREAK = "\u00a0", "\u200b"
LONGEST_WORD = 20
_PIECES = re.compile(r"[^_./-]{1,12}[_./-]?|.")


@dataclass(frozen=True)
class MeasuredText:
    text: str
    metrics: QFontMetrics
    # Beside the text: its indent, or spare room.
    extra: int
    # The width down to which the text wraps before anything else gives way. None for figures.
    wraps_to: int | None

    @cached_property
    def width(self) -> int:
        return self._widest(self.text.split("\n"))

    @cached_property
    def least(self) -> int:
        return self._widest(re.split(f"[ \n{MAY_BREAK}]", self.text))

    def _widest(self, parts: list[str]) -> int:
        # Advances are rounded, and a text that is a fraction of a pixel too wide would wrap.
        return max(map(self.metrics.horizontalAdvance, parts)) + 1 + self.extra

    def wrapped(self, share: float) -> int:
        if self.wraps_to is None or self.width <= share * self.wraps_to:
            return self.width
        return max(self.least, round(share * self.wraps_to))


def figures_unbroken(text: str) -> str:
    """An estimate may part from its bracketed interval, but nowhere else."""
    return re.sub(r" (?![(\[])", NO_BREAK, text)


def words_breakable(text: str) -> str:
    """A short bracket stays whole. A name such as `days_in_intensive_care` may break, lest it push the figures out."""
    text = re.sub(rf"\S{{{LONGEST_WORD + 1},}}", lambda found: MAY_BREAK.join(_PIECES.findall(found[0])), text)
    return re.sub(r"\([^()]{1,12}\)", lambda found: found[0].replace(" ", NO_BREAK), text)


def share_out(columns: list[list[MeasuredText]], room: int, *, may_wrap_figures: bool) -> tuple[list[int], int]:
    """The width of each column, and the padding of the cells. The widths exceed `room` only if nothing else fits."""
    wider: list[int] = []
    for contents, padding in _stages(columns, may_wrap_figures):
        widths = [each + 2 * padding + 2 for each in contents]
        spare = room - sum(widths)
        if spare >= 0:
            wishes = [wide - narrow for wide, narrow in zip(wider, widths, strict=True)] if wider else [1] * len(widths)
            return [each + spare * wish // sum(wishes) for each, wish in zip(widths, wishes, strict=True)], padding
        wider = widths
    return wider, TIGHT_PADDING


def _stages(columns: list[list[MeasuredText]], may_wrap_figures: bool) -> Iterator[tuple[list[int], int]]:
    yield [max(cell.width for cell in cells) for cells in columns], PADDING
    yield [max(cell.wrapped(1) for cell in cells) for cells in columns], PADDING
    yield [max(cell.wrapped(0.7) for cell in cells) for cells in columns], TIGHT_PADDING
    if may_wrap_figures:
        yield [max(cell.least for cell in cells) for cells in columns], TIGHT_PADDING
