"""What a report says and in what order, whatever its format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import Any, Literal

from analysis import version
from analysis.core.text import Text, msg
from analysis.reports.figure_edits import Drawing, Print, companions, figures_of, lettered, printed, read_edits
from analysis.reports.flow import FlowChart, flow_charts
from analysis.reports.privacy import without_patients
from analysis.reports.reported import Reported
from analysis.reports.written import WrittenTable, one_line, write_table
from analysis.results.figure import Figure, Points
from analysis.results.result import Block, Notice, Result, Sentences, flow_sentences
from analysis.results.table import ResultTable

_Printable = ResultTable | Sentences | Print
FIRST_PROCEDURE = "table_one"
# Fewer sentences are quicker to read again than to look up.
FEWEST_REFERRED_TO = 4
_LEVELS = {"info": msg("Note."), "warning": msg("Caution."), "problem": msg("Problem.")}


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: Literal["title", "subtitle", "heading", "subheading", "opening", "body", "bullet", "check"] = "body"
    # Words in bold that open the paragraph.
    lead: str = ""


@dataclass(frozen=True)
class Caption:
    # "Table" or "Figure", in the report's language.
    word: str
    number: int
    text: str

    @property
    def lead(self) -> str:
        return f"{self.word}\u00a0{self.number}."


@dataclass(frozen=True)
class TableItem:
    caption: Caption
    table: WrittenTable


@dataclass(frozen=True, eq=False)
class FigureItem:
    caption: Caption
    figure: Print | FlowChart

    @property
    def description(self) -> str:
        """For those who cannot see it."""
        return self.figure.in_words if isinstance(self.figure, FlowChart) else self.caption.text


Item = Paragraph | TableItem | FigureItem


@dataclass(frozen=True)
class Outline:
    title: str
    language: str
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Picture:
    png: bytes
    width_cm: float
    height_cm: float


def outline(
    analyses: Sequence[Reported], language: str, *, title: str = "", notes: str = "", personal: bool = False
) -> Outline:
    """Without `personal`, nothing that names a patient is kept."""
    kept = analyses if personal else without_patients(analyses)
    ordered = sorted(kept, key=lambda analysis: analysis.procedure != FIRST_PROCEDURE)
    heading = one_line(title or msg("Statistical report"), language)
    return Outline(heading, language, tuple(_Outliner(language).report(heading, ordered, notes)))


class _Outliner:
    def __init__(self, language: str) -> None:
        self._language = language
        self._tables, self._figures = count(1), count(1)

    def _words(self, text: Text) -> str:
        return one_line(text, self._language)

    def _heading(self, text: Text) -> Paragraph:
        return Paragraph(self._words(text), "heading")

    def _prose(self, text: str) -> Iterator[Paragraph]:
        return (Paragraph(one_line(line)) for line in text.splitlines() if line.strip())

    def _figure(self, title: Text, figure: Print | FlowChart) -> FigureItem:
        return FigureItem(Caption(self._words(msg("Figure")), next(self._figures), self._words(title)), figure)

    def report(self, title: str, analyses: list[Reported], notes: str) -> Iterator[Item]:
        yield Paragraph(title, "title")
        year, month, day = date.today().isoformat().split("-")
        today = self._words(msg("{year}-{month}-{day}", year=year, month=month, day=day))
        yield Paragraph(f"{today} · Clinistat {version()}", "subtitle")
        results = [
            (n, each.title, each.result) for n, each in enumerate(analyses, 1) if isinstance(each.result, Result)
        ]
        if results:
            yield self._heading(msg("Flow diagram"))
        for chart in flow_charts([(n, name, result.flow) for n, name, result in results], self._language):
            yield self._figure(msg("From the rows imported to the rows analysed"), chart)
        for number, analysis in enumerate(analyses, 1):
            yield self._heading(f"{number}. {self._words(analysis.title)}")
            yield from self._analysis(analysis)
        if notes.strip():
            yield self._heading(msg("Notes"))
            yield from self._prose(notes)
        yield self._heading(msg("Statistical methods"))
        if prepared := dict.fromkeys(self._words(line) for each in analyses for line in each.preparation):
            yield Paragraph(" ".join(prepared))
        yield from self._methods(results)

    def _analysis(self, analysis: Reported) -> Iterator[Item]:
        if isinstance(analysis.result, Result):
            yield from self._result(analysis.result, analysis.figures, analysis.borrowed)
        else:
            lead = self._words(msg("This analysis could not be run."))
            yield Paragraph(self._words(analysis.result.message), "check", lead)
        if analysis.note.strip():
            yield Paragraph(self._words(msg("Notes")), "subheading")
            yield from self._prose(analysis.note)

    def _result(self, result: Result, edits: Mapping[str, Any], borrowed: Mapping[str, Figure]) -> Iterator[Item]:
        sentences = map(self._words, (*flow_sentences(result.flow), *result.facts))
        yield Paragraph(" ".join(line if line.endswith(".") else f"{line}." for line in sentences), "opening")
        # The flow has just said who was left out.
        yield from (self._check(each) for each in result.gravest_first if each.code != "excluded_rows" or each.personal)
        absorbed, others = _absorbed(result, edits), {**borrowed, **companions(result, edits)}
        for section in result.sections:
            kept = (_as_printed(block, edits, others) for block in section.blocks if block.key not in absorbed)
            items = [item for block in _paired(kept) for item in self._block(block)]
            if items and len(result.sections) > 1:
                yield Paragraph(self._words(section.title), "subheading")
            yield from items

    def _check(self, notice: Notice) -> Paragraph:
        text = " ".join(self._words(part) for part in (notice.finding, notice.why) if part)
        return Paragraph(text, "check", self._words(_LEVELS[notice.level]))

    def _block(self, block: _Printable) -> Iterator[Item]:
        if isinstance(block, Sentences):
            kind: Literal["bullet", "body"] = "bullet" if len(block.lines) > 1 else "body"
            yield from (Paragraph(self._words(line), kind) for line in block.lines)
        elif isinstance(block, Print):
            yield self._figure(_caption(block.drawing), block)
        elif len(block.rows):
            table = write_table(block, self._language)
            yield TableItem(Caption(self._words(msg("Table")), next(self._tables), table.title), table)

    def _methods(self, results: list[tuple[int, Text, Result]]) -> Iterator[Paragraph]:
        """Analyses that were run in the very same way share a paragraph."""
        users: dict[tuple[str, ...], list[tuple[int, Text]]] = {}
        for number, name, result in results:
            if result.methods:
                users.setdefault(tuple(map(self._words, result.methods)), []).append((number, name))
        endings: dict[tuple[str, ...], int] = {}
        for sentences, analyses in users.items():
            (number, name), numbers = analyses[0], [number for number, _ in analyses]
            lead = msg("{name} (section {n}).", name=name, n=number)
            text = " ".join(self._not_repeated(sentences, number, endings))
            yield Paragraph(
                text, lead=self._words(lead if len(numbers) == 1 else msg("Sections {numbers}.", numbers=numbers))
            )
        software = msg("Analyses were run with Clinistat, version {version}.", version=version())
        yield Paragraph(self._words(software))

    def _not_repeated(self, sentences: tuple[str, ...], number: int, endings: dict[tuple[str, ...], int]) -> list[str]:
        """A final model's methods end as its selection's do. `endings` gathers where each was first written."""
        for start in range(1, len(sentences) - FEWEST_REFERRED_TO + 1):
            if (first := endings.setdefault(sentences[start:], number)) != number:
                return [*sentences[:start], self._words(msg("The rest was as for section {n}.", n=first))]
        return list(sentences)


def _caption(drawing: Drawing) -> Text:
    points = (layer for figure in figures_of(drawing) for layer in figure.layers if isinstance(layer, Points))
    reasons = [each.flagged_for for each in points if each.flagged is not None and len(each.flagged)]
    if distinct := list(dict.fromkeys(filter(None, reasons))):
        title = drawing.title.removesuffix(".") if isinstance(drawing.title, str) else drawing.title
        return msg("{title}. Highlighted: {points}", title=title, points=distinct)
    return drawing.title


def _as_printed(block: Block, edits: Mapping[str, Any], others: Mapping[str, Figure]) -> _Printable:
    return printed(block, read_edits(edits.get(block.key)), others) if isinstance(block, Drawing) else block


def _paired(blocks: Iterable[_Printable]) -> Iterator[_Printable]:
    """Small figures that follow each other stand two abreast, as on the screen, unless the user gave them a size."""
    waiting: Figure | None = None
    for block in blocks:
        small = block.small_figure if isinstance(block, Print) else None
        if waiting and small:
            yield Print(lettered([waiting, small], 2))
            waiting = None
            continue
        if waiting:
            yield Print(waiting)
        waiting = small
        if not small:
            yield block
    if waiting:
        yield Print(waiting)


def _absorbed(result: Result, edits: Mapping[str, Any]) -> set[str]:
    """The figures that appear as panels of another, and so not on their own."""
    keys = (block.key for block in result.blocks() if isinstance(block, Drawing))
    hosts = {key: parts for key in keys if (parts := read_edits(edits.get(key)).combined_with)}
    return {part for parts in hosts.values() for part in parts} - hosts.keys()
