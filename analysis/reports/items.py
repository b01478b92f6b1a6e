"""What a report is made of, whatever its format."""

from dataclasses import dataclass
from typing import Literal

from analysis.reports.figure_edits import Print
from analysis.reports.flow import FlowChart
from analysis.reports.page import Paper
from analysis.reports.written import WrittenTable
from analysis.results.table import ResultTable

ParagraphKind = Literal["title", "subtitle", "heading", "subheading", "opening", "body", "bullet", "check", "reference"]


@dataclass(frozen=True)
class Caption:
    kind: Literal["table", "figure"]
    # "Table" or "Figure", in the report's language.
    word: str
    number: int
    text: str
    # The letter before the numbers of the appendix.
    series: str = ""

    @property
    def label(self) -> str:
        return f"{self.series}{self.number}"

    @property
    def name(self) -> str:
        return f"{self.word}\u00a0{self.label}"

    @property
    def lead(self) -> str:
        return f"{self.name}."

    @property
    def anchor(self) -> str:
        return f"{self.kind}_{self.label}"


@dataclass(frozen=True)
class Span:
    text: str
    # With an anchor, the text is the number of that table or figure.
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[Span, ...]
    kind: ParagraphKind = "body"
    # Words in bold that open the paragraph.
    lead: str = ""
    new_page: bool = False

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class TableItem:
    caption: Caption
    table: WrittenTable
    # Its numbers, for a spreadsheet.
    source: ResultTable


@dataclass(frozen=True, eq=False)
class FigureItem:
    caption: Caption
    figure: Print | FlowChart

    @property
    def description(self) -> str:
        """For those who cannot see it."""
        return self.figure.in_words if isinstance(self.figure, FlowChart) else self.caption.text


@dataclass(frozen=True)
class Contents:
    """The list of the report's headings. What follows it starts a new page."""

    title: str


Item = Paragraph | TableItem | FigureItem | Contents


@dataclass(frozen=True)
class Outline:
    title: str
    # A `Notation`: figures and tables follow the journal's style too.
    language: str
    paper: Paper
    items: tuple[Item, ...]
    # The position of the item that opens the appendix, if there is one.
    appendix: int | None = None

    @property
    def headings(self) -> dict[int, Paragraph]:
        """By their positions among the items."""
        paragraphs = ((position, item) for position, item in enumerate(self.items) if isinstance(item, Paragraph))
        return {position: item for position, item in paragraphs if item.kind in ("heading", "subheading")}

    @property
    def figures(self) -> list[FigureItem]:
        return [item for item in self.items if isinstance(item, FigureItem)]


@dataclass(frozen=True)
class Picture:
    png: bytes
    width_cm: float
    height_cm: float
