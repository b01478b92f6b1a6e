"""Writes a report's items in one language: it numbers tables and figures, and cites them in sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Literal

from analysis import version
from analysis.core.text import Message, Text, listed, msg, plural
from analysis.reports.figure_edits import Print
from analysis.reports.flow import FlowChart
from analysis.reports.items import Caption, FigureItem, Paragraph, ParagraphKind, Span, TableItem
from analysis.reports.written import one_line, write_table
from analysis.results.result import Notice
from analysis.results.table import ResultTable

APPENDIX = "A"
# In a message, the place of a citation. Such a message holds none of the user's text.
CITATION = "\ufffc"
# This many numbers in a row are cited as a range.
SHORTEST_RANGE = 3
Sentence = tuple[Span, ...]
_BEFORE_A_SIGN = re.compile(r"(?<=\bp) (?=[=<>]\u00a0)")
_LEVELS = {"info": msg("Note."), "warning": msg("Caution."), "problem": msg("Problem.")}


class Pen:
    def __init__(self, language: str) -> None:
        self.language = language
        self._counts = Counter[tuple[str, str]]()

    def words(self, text: Text) -> str:
        return one_line(text, self.language)

    def paragraph(self, text: Text, kind: ParagraphKind = "body", lead: Text = "", new_page: bool = False) -> Paragraph:
        return Paragraph((Span(self.words(text)),), kind, self.words(lead), new_page)

    def dateline(self) -> Paragraph:
        year, month, day = date.today().isoformat().split("-")
        today = self.words(msg("{year}-{month}-{day}", year=year, month=month, day=day))
        return self.paragraph(f"{today} · Clinistat {version()}", "subtitle")

    def as_typed(self, text: str) -> Iterator[Paragraph]:
        return (self.paragraph(line) for line in text.splitlines() if line.strip())

    def check(self, notice: Notice) -> Paragraph:
        text = " ".join(self.words(part) for part in (notice.finding, notice.why) if part)
        return self.paragraph(text, "check", _LEVELS[notice.level])

    def table(self, table: ResultTable, series: str = "") -> TableItem:
        caption = self._caption("table", msg("Table"), table.title, series)
        written = write_table(table, self.language)
        # Journals run a table's notes together.
        return TableItem(caption, replace(written, notes=(" ".join(written.notes),) * bool(written.notes)), table)

    def figure(self, title: Text, figure: Print | FlowChart, series: str = "") -> FigureItem:
        return FigureItem(self._caption("figure", msg("Figure"), title, series), figure)

    def _caption(self, kind: Literal["table", "figure"], word: Text, title: Text, series: str) -> Caption:
        self._counts[kind, series] += 1
        return Caption(kind, self.words(word), self._counts[kind, series], self.words(title), series)

    def sentence(self, text: Text, cited: Sequence[Caption] = (), after: str = "") -> Sentence:
        """It ends with a full stop. Before that come the tables and figures in brackets, then `after`."""
        return *self.clause(text, cited, after), Span(".")

    def clause(self, text: Text, cited: Sequence[Caption], after: str) -> Sentence:
        words = _BEFORE_A_SIGN.sub("\u00a0", self.words(_with_lists_ended(text))).removesuffix(".")
        if not cited:
            return (Span(words + after),)
        # Two pairs of brackets in a row become one.
        closed = re.search(r"\([^()]*[\s\d][^()]*\)$", words)
        opening = words[:-1] + self._semicolon if closed else f"{words} ("
        return Span(opening), *self.citation(cited), Span(f"){after}")

    def around(self, text: Message, inner: Sentence) -> Sentence:
        """A sentence that holds CITATION, with `inner` in its place."""
        before, _, after = self.words(text).partition(CITATION)
        return Span(before), *inner, Span(after)

    def citation(self, cited: Sequence[Caption]) -> Sentence:
        """As in “Tables 2, 4 and A1; Figure 3”."""
        parts: list[Sentence] = []
        for kind in ("table", "figure"):
            captions = sorted(
                {each for each in cited if each.kind == kind}, key=lambda each: (each.series, each.number)
            )
            if captions:
                count = len(captions)
                word = plural("table", "tables", count) if kind == "table" else plural("figure", "figures", count)
                written = self.words(word) if self.language == "fr" else self.words(word).capitalize()
                parts.append((Span(f"{written}\u00a0"), *self.listed(list(self._ranges(captions)))))
        return _joined(parts, ", ")

    def cited_in_words(self, cited: Sequence[Caption]) -> str:
        written = "".join(span.text for span in self.citation(cited))
        return written[:1].upper() + written[1:]

    def prose(self, sentences: Iterable[Sentence]) -> Paragraph:
        return Paragraph(_joined(list(sentences), " "))

    @property
    def _semicolon(self) -> str:
        return "\u00a0; " if self.language == "fr" else "; "

    def _ranges(self, captions: list[Caption]) -> Iterator[Sentence]:
        runs: list[list[Caption]] = []
        for each in captions:
            if not runs or (runs[-1][-1].series, runs[-1][-1].number + 1) != (each.series, each.number):
                runs.append([])
            runs[-1].append(each)
        for run in runs:
            spans = [Span(each.label, each.anchor) for each in run]
            if len(run) < SHORTEST_RANGE:
                yield from ((span,) for span in spans)
            else:
                yield spans[0], Span(" à " if self.language == "fr" else " to "), spans[-1]

    def listed(self, parts: list[Sentence]) -> Sentence:
        *first, last = parts
        return _joined([_joined(first, ", "), last], " et " if self.language == "fr" else " and ") if first else last


def _with_lists_ended(text: Text) -> Text:
    """A list takes “and” before its last item, unless it is in brackets or cut short."""
    if isinstance(text, str):
        return text
    if not text.translated and all(isinstance(each, Message) for each in text.arguments.values()):
        # Sentences set end to end.
        return text.given(**{name: _with_lists_ended(each) for name, each in text.arguments.items()})
    lists = {
        name: listed(value)
        for name, value in text.arguments.items()
        if isinstance(value, list | tuple) and len(value) > 1 and value[-1] != "…"
        if re.search(rf" \{{{name}\}}(?![^(]*\))", text.template)
    }
    return replace(text, arguments=text.arguments | lists)


def _joined(parts: Sequence[Sentence], separator: str) -> Sentence:
    return tuple(span for position, part in enumerate(parts) for span in (*[Span(separator)] * bool(position), *part))
