"""Patients' sheets as one document, with a page for each."""

from collections.abc import Iterator, Sequence

from analysis.core.text import msg
from analysis.reports.figure_edits import Print
from analysis.reports.items import Item, Outline
from analysis.reports.page import PAPERS, TEXT_CM
from analysis.reports.pen import Pen
from analysis.results.outputs import Handout
from analysis.results.result import Sentences
from analysis.results.table import ResultTable
from analysis.results.withholding import withheld

_FIGURE_CM = 6.0


def handouts_outline(handouts: Sequence[Handout], language: str, paper: str) -> Outline:
    items = (item for place, each in enumerate(handouts) for item in _items(each, Pen(language), new_page=place > 0))
    return Outline(Pen(language).words(msg("Patient’s sheet")), language, PAPERS[paper], tuple(items))


def _items(handout: Handout, pen: Pen, new_page: bool) -> Iterator[Item]:
    # The title alone names anyone: the sheet is asked for by that patient's name, and goes in their file.
    yield pen.paragraph(handout.title, "title", new_page=new_page)
    yield pen.dateline()
    for block in withheld(handout.blocks):
        if isinstance(block, Sentences):
            yield pen.paragraph(" ".join(map(pen.words, block.lines)))
        elif isinstance(block, ResultTable):
            yield pen.table(block)
        else:
            yield pen.figure(block.title, Print(block, TEXT_CM, _FIGURE_CM))
