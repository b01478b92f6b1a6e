"""The manuscript: Methods, Results that cite their tables and figures, references, and an appendix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from analysis.core.text import Text, msg
from analysis.reports.checklists import Evidence, checklist
from analysis.reports.figure_edits import Print
from analysis.reports.items import Caption, FigureItem, Item, Paragraph
from analysis.reports.methods import Described, methods
from analysis.reports.participants import Participants
from analysis.reports.pen import APPENDIX, CITATION, Pen, Sentence
from analysis.reports.places import CHECKS, NOTE, ReportPart, findings, parts_of, whole_place
from analysis.reports.printing import Printer, captions_by_key, captions_of
from analysis.reports.references import References
from analysis.reports.reported import Reported
from analysis.reports.settings import Place
from analysis.reports.study import TABLE_ONE, Study
from analysis.results.evidence import where_shown
from analysis.results.figure import Figure
from analysis.results.result import Block, Result, Sentences
from analysis.results.table import ResultTable

# A lone plot needs less room than on the screen, and then shares a page with its table.
SMALL_FIGURE_CM, WIDE_FIGURE_CM = 9.5, 13.0
_SERIES: dict[Place, str] = {"main": "", "appendix": APPENDIX}


@dataclass(eq=False)
class _Chapter:
    """An analysis that the manuscript reports, and what it prints of it in each place."""

    analysis: Reported
    result: Result
    parts: list[ReportPart]
    items: dict[Place, list[Item]] = field(default_factory=lambda: {"main": [], "appendix": []})

    @property
    def home(self) -> Place:
        """Where its prose is."""
        shown = (part for part in self.parts if part.block or part.key == NOTE)
        return "main" if any(part.place == "main" for part in shown) else "appendix"

    def captions(self, place: Place) -> list[Caption]:
        return captions_of(self.items[place])

    @property
    def cited(self) -> tuple[Caption, ...]:
        """Its first table or figure, by which other sentences refer to it."""
        return tuple([*self.captions("main"), *self.captions("appendix")][:1])

    @property
    def tables(self) -> Sequence[Caption]:
        return [caption for caption in self.captions("main") if caption.kind == "table"] or self.cited

    @property
    def described(self) -> Described:
        printed = [part.block for part in self.parts if part.block]
        captions = captions_by_key([*self.items["main"], *self.items["appendix"]])
        return Described(self.result, self.analysis.used, self.cited, printed, captions)


class Manuscript:
    """Tables and figures are numbered first, since the Methods and the flow diagram cite them."""

    def __init__(self, analyses: Sequence[Reported], study: Study, pen: Pen, log: ResultTable | None) -> None:
        self._study, self._settings, self._pen, self._log = study, study.settings, pen, log
        chapters = [chapter for chapter in map(self._chapter, analyses) if chapter]
        self._chapters = [chapter for chapter in chapters if chapter.result.has_data]
        # A study's size belongs to its Methods, and has no patients to count.
        self._plans = [chapter for chapter in chapters if not chapter.result.has_data]
        self._refused = [
            (each, each.result.message)
            for each in analyses
            if not isinstance(each.result, Result) and whole_place(None, each.places) != "out"
        ]
        self._flow: list[FigureItem] = []
        if self._chapters:
            self._participants = Participants([chapter.result.flow for chapter in self._chapters], study)
            self._number()
        for plan in self._plans:
            blocks = (part.block for part in plan.parts if part.block and part.block is not plan.result.main_sentences)
            plan.items["appendix"] = list(
                map(_compact, Printer(plan.analysis, plan.result, pen, ()).items(blocks, APPENDIX))
            )

    def _chapter(self, analysis: Reported) -> _Chapter | None:
        if not isinstance(result := analysis.result, Result):
            return None
        parts = parts_of(result, analysis.places, self._settings, noted=bool(analysis.note.strip()))
        kept = [part for part in parts if part.place != "out"]
        # Checks alone would be about a result that is not there.
        return _Chapter(analysis, result, kept) if any(part.key != CHECKS for part in kept) else None

    def _number(self) -> None:
        pen, participants, place = self._pen, self._participants, self._settings.flow
        # The diagram comes first, yet names the tables: its numbers are taken now, and its boxes filled last.
        drafts = participants.charts(lambda _: "", pen.language) if place != "out" else []
        self._flow = [pen.figure(participants.title, each, _SERIES[place]) for each in drafts if not each.is_one_box]
        for position, chapter in enumerate(self._chapters):
            printer = Printer(chapter.analysis, chapter.result, pen, participants.whom(position))
            kept = printer.without_panels([part.block for part in chapter.parts if part.block])
            for where, series in _SERIES.items():
                blocks = (part.block for part in chapter.parts if part.place == where and part.block in kept)
                chosen = [self._with_facts(block, chapter.result) for block in blocks if block]
                shown = (block for block in chosen if block is not chapter.result.main_sentences)
                chapter.items[where] = list(map(_compact, printer.told(shown, series)))
        charts = participants.charts(self._named, pen.language)
        self._flow = [replace(item, figure=chart) for item, chart in zip(self._flow, charts, strict=False)]

    def _with_facts(self, block: Block, result: Result) -> Block:
        """The events, the groups and the checks that the Methods name are told under the main table."""
        told = [*result.facts, *filter(None, (where_shown(method).finding for method in result.methods))]
        if block is not result.main_table or not told:
            return block
        facts = (words if words.endswith(".") else f"{words}." for words in map(self._pen.words, told))
        return replace(block, notes=(" ".join(facts), *block.notes))

    def _named(self, positions: list[int]) -> str:
        return self._pen.cited_in_words([each for position in positions for each in self._chapters[position].tables])

    def main_text(self) -> Iterator[Item]:
        if not (self._chapters or self._plans):
            return
        pen, references = self._pen, References()
        yield pen.paragraph(msg("Methods"), "heading")
        plans = [list(self._planned(plan, references)) for plan in self._plans]
        if not self._chapters:
            yield from map(pen.prose, plans)
        else:
            yield from methods(self._described, self._study, self._participants.cohort, pen, references, plans)
            yield pen.paragraph(msg("Results"), "heading")
            yield from self._results()
        if lines := list(references):
            yield pen.paragraph(msg("References"), "heading")
            yield from (pen.paragraph(line, "reference") for line in lines)

    def _planned(self, plan: _Chapter, references: References) -> Iterator[Sentence]:
        pen, answer = self._pen, plan.result.main_sentences
        for position, line in enumerate((*plan.result.methods, *(answer.lines if answer else ()))):
            yield pen.sentence(line, () if position else plan.captions("appendix"), references.marks(line))

    @property
    def _described(self) -> list[Described]:
        return [each.described for each in sorted(self._chapters, key=lambda chapter: chapter.home != "main")]

    def _results(self) -> Iterator[Item]:
        pen, main = self._pen, [chapter for chapter in self._chapters if chapter.home == "main"]
        first, *rest = self._participants.sentences()
        opening = [pen.sentence(first, [item.caption for item in self._flow]), *map(pen.sentence, rest)]
        baseline = main.pop(0) if main and main[0].analysis.procedure == TABLE_ONE else None
        yield pen.paragraph(msg("Study population"), "subheading")
        yield pen.prose([*opening, *(self._prose(baseline, "main") if baseline else ())])
        yield from self._flow if self._settings.flow == "main" else ()
        yield from self._body(baseline, "main") if baseline else ()
        for chapter in main:
            yield pen.paragraph(chapter.analysis.title, "subheading")
            yield from self._told(chapter, "main")
        if further := [chapter for chapter in self._chapters if chapter.home == "appendix"]:
            titles = [chapter.analysis.title for chapter in further]
            cited = [caption for chapter in further for caption in chapter.cited]
            yield pen.prose(
                [pen.sentence(msg("The appendix reports further analyses: {titles}", titles=titles), cited)]
            )

    def _told(self, chapter: _Chapter, place: Place) -> Iterator[Item]:
        if sentences := list(self._prose(chapter, place)):
            yield self._pen.prose(sentences)
        yield from self._body(chapter, place)

    def _prose(self, chapter: _Chapter, place: Place) -> Iterator[Sentence]:
        pen, answer, cited = self._pen, chapter.result.main_sentences, chapter.captions(place)
        at_home, lines = place == chapter.home, _lines_in(chapter, answer, place)
        position = self._chapters.index(chapter)
        earlier = [at for at in range(position) if self._chapters[at].home == chapter.home]
        who = self._participants.of_analysis(position, earlier[-1] if earlier else None)
        if at_home and who:
            yield pen.sentence(who)
        elif self._is_told_by_the_opening(chapter):
            lines = ()
        # The first sentence holds the finding. Further paragraphs cite their own tables.
        own = captions_of(takewhile(lambda item: not isinstance(item, Paragraph), chapter.items[place]))
        yield from (pen.sentence(line, () if at else own) for at, line in enumerate(lines))
        if at_home and cited and not lines:
            baseline = chapter.analysis.procedure == TABLE_ONE
            pointer = (
                msg("Their characteristics are given in {where}.", where=CITATION)
                if baseline
                else msg("The results are given in {where}.", where=CITATION)
            )
            yield pen.around(pointer, pen.citation(cited))
        if place == "main" and (details := chapter.captions("appendix")):
            yield pen.sentence(msg("The appendix gives more detail"), details)
        if place == "main" and any(part.key == CHECKS and part.place == "appendix" for part in chapter.parts):
            yield pen.sentence(msg("The checks call for some caution (see the appendix)."))

    def _is_told_by_the_opening(self, chapter: _Chapter) -> bool:
        """Table 1's sentence counts the patients and their groups, as the first words of the Results do."""
        is_baseline = chapter is self._chapters[0] and chapter.analysis.procedure == TABLE_ONE
        return is_baseline and self._study.baseline_groups in ("", self._study.arms)

    def _body(self, chapter: _Chapter, place: Place) -> Iterator[Item]:
        pen, result = self._pen, chapter.result
        here = {part.key for part in chapter.parts if part.place == place}
        if place == chapter.home:
            yield from (pen.check(notice) for notice in result.notices if notice.level == "problem")
        if CHECKS in here:
            # Why a finding matters, and what to do, is advice for the author.
            yield pen.prose(pen.sentence(notice.finding) for notice in findings(result))
        if NOTE in here:
            yield from pen.as_typed(chapter.analysis.note)
        yield from chapter.items[place]

    def appendix(self) -> Iterator[Item]:
        pen, settings = self._pen, self._settings
        if self._flow and settings.flow == "appendix":
            yield pen.paragraph(self._participants.title, "subheading")
            yield from self._flow
        for chapter in self._chapters:
            if items := list(self._told(chapter, "appendix")):
                baseline = chapter.analysis.procedure == TABLE_ONE and not chapter.analysis.name
                yield pen.paragraph(msg("Study population") if baseline else chapter.analysis.title, "subheading")
                yield from items
        for plan in self._plans:
            yield pen.paragraph(plan.analysis.title, "subheading")
            yield from self._body(plan, "appendix")
        for analysis, cause in self._refused:
            yield pen.paragraph(analysis.title, "subheading")
            yield pen.paragraph(cause, "check", msg("This analysis could not be run."))
        if self._study.notes.strip() and settings.notes:
            yield pen.paragraph(msg("Notes"), "subheading")
            yield from pen.as_typed(self._study.notes)
        if self._log:
            yield from self._titled(self._log)
        if settings.checklist and self._chapters:
            baseline_tables = (each.cited for each in self._chapters if each.analysis.procedure == TABLE_ONE)
            flow = [item.caption for item in self._flow]
            evidence = Evidence(
                self._described, self._study, self._participants.cohort, flow, next(baseline_tables, ())
            )
            yield from self._titled(checklist(settings.checklist, evidence, pen))

    def _titled(self, table: ResultTable) -> Iterator[Item]:
        yield self._pen.paragraph(table.title, "subheading")
        yield self._pen.table(table, APPENDIX)


def _lines_in(chapter: _Chapter, answer: Sentences | None, place: Place) -> tuple[Text, ...]:
    return (
        answer.lines if answer and any(part.block is answer and part.place == place for part in chapter.parts) else ()
    )


def _compact(item: Item) -> Item:
    if not isinstance(item, FigureItem) or not isinstance(figure := item.figure, Print):
        return item
    plot = figure.drawing
    if figure != Print(plot) or not isinstance(plot, Figure) or plot.rows:
        return item
    # The names beside a table of patients at risk take a third of a small figure.
    is_wide = plot.wide or bool(plot.below and plot.below.title)
    return replace(item, figure=Print(plot, WIDE_FIGURE_CM if is_wide else SMALL_FIGURE_CM, font_pt=8))
