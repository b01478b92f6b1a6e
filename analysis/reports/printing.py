"""An analysis's blocks as a report prints them: edited, captioned and numbered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from analysis.core.text import Text, msg
from analysis.reports.captions import caption, with_highlights
from analysis.reports.figure_edits import Drawing, Print, companions, lettered, printed, read_edits
from analysis.reports.items import Caption, FigureItem, Item, TableItem
from analysis.reports.pen import Pen
from analysis.reports.reported import Reported
from analysis.reports.study import TABLE_ONE
from analysis.reports.table_edits import presented
from analysis.results.figure import Figure
from analysis.results.result import Block, Result, Sentences
from analysis.results.table import ResultTable

_Printable = ResultTable | Sentences | Print


@dataclass(frozen=True)
class Printer:
    analysis: Reported
    result: Result
    pen: Pen
    # For the captions: the study's population, and the analysis's own filters.
    whom: tuple[Text, ...] = ()

    def without_panels(self, blocks: Sequence[Block]) -> list[Block]:
        """A figure that is a panel of another of these does not appear on its own."""
        drawings = (block.key for block in blocks if isinstance(block, Drawing))
        hosts = {key: parts for key in drawings if (parts := read_edits(self.analysis.figures.get(key)).combined_with)}
        absorbed = {part for parts in hosts.values() for part in parts} - hosts.keys()
        return [block for block in blocks if block.key not in absorbed]

    def told(self, blocks: Iterable[Block], series: str) -> Iterator[Item]:
        """For a manuscript, where sentences that go with the answer are prose, and cite the blocks after them."""
        also, runs = self.result.answer.also, [list[Block]()]
        for block in blocks:
            if (isinstance(block, Sentences) and block.key in also) or (
                _opens(runs[-1], also) and block.key not in also
            ):
                runs.append([])
            runs[-1].append(block)
        for run in runs:
            opening = _opens(run, also)
            items = list(self.items(run[bool(opening) :], series))
            if opening:
                first, *rest = opening.lines
                yield self.pen.prose([self.pen.sentence(first, captions_of(items)), *map(self.pen.sentence, rest)])
            yield from items

    def items(self, blocks: Iterable[Block], series: str = "") -> Iterator[Item]:
        others = {**self.analysis.borrowed, **companions(self.result, self.analysis.figures)}
        for block in _paired(self._edited(block, others) for block in blocks):
            if isinstance(block, Sentences):
                yield from (
                    self.pen.paragraph(line, "bullet" if len(block.lines) > 1 else "body") for line in block.lines
                )
            elif isinstance(block, Print):
                # Panels from other analyses have their own patients.
                panels = read_edits(self.analysis.figures.get(block.drawing.key)).combined_with
                mixed = not self.analysis.borrowed.keys().isdisjoint(panels)
                title = with_highlights(block.drawing.title if mixed else self._caption(block.drawing), block.drawing)
                yield self.pen.figure(title, block, series)
            elif len(block.rows):
                yield self.pen.table(replace(block, title=self._caption(block)), series)

    def _edited(self, block: Block, others: dict[str, Figure]) -> _Printable:
        stored = self.analysis.figures.get(block.key)
        if isinstance(block, ResultTable):
            return presented(block, stored)
        return block if isinstance(block, Sentences) else printed(block, read_edits(stored), others)

    def _caption(self, block: ResultTable | Drawing) -> Text:
        subject = "" if self.analysis.procedure == TABLE_ONE else self.analysis.title
        flows = (each.flow for each in self.result.sections if any(one.key == block.key for one in each.blocks))
        if complete := next(flows, None):
            return caption(block.title, complete, subject, (*self.whom, msg("complete cases")))
        return caption(block.title, self.result.flow, subject, self.whom)


def _opens(run: list[Block], also: tuple[str, ...]) -> Sentences | None:
    return run[0] if run and isinstance(run[0], Sentences) and run[0].key in also else None


def captions_of(items: Iterable[Item]) -> list[Caption]:
    return [item.caption for item in items if isinstance(item, TableItem | FigureItem)]


def captions_by_key(items: Iterable[Item]) -> dict[str, Caption]:
    """Of figures set side by side, only the first is known."""
    found = {}
    for item in items:
        if isinstance(item, TableItem):
            found[item.source.key] = item.caption
        elif isinstance(item, FigureItem) and isinstance(item.figure, Print):
            found[item.figure.drawing.key] = item.caption
    return found


def _paired(blocks: Iterable[_Printable]) -> Iterator[_Printable]:
    """Small figures that follow each other stand two abreast, as on the screen, unless the user gave them a size."""
    waiting: tuple[Print, Figure] | None = None
    for block in blocks:
        small = block.small_figure if isinstance(block, Print) else None
        if waiting and small:
            yield replace(waiting[0], drawing=lettered([waiting[1], small], 2))
            waiting = None
            continue
        if waiting:
            yield waiting[0]
        waiting = (block, small) if small and isinstance(block, Print) else None
        if not waiting:
            yield block
    if waiting:
        yield waiting[0]
