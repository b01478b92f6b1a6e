"""The full report: every check, table and figure of every analysis."""

from collections.abc import Iterator, Sequence

from analysis.core.text import msg
from analysis.reports.items import Item
from analysis.reports.methods import Described, methods
from analysis.reports.participants import Participants
from analysis.reports.pen import Pen
from analysis.reports.places import WHOLE
from analysis.reports.printing import Printer, captions_by_key, captions_of
from analysis.reports.references import References
from analysis.reports.reported import Reported
from analysis.reports.study import Study
from analysis.results.result import Result, flow_sentences

MOST_NAMED = 2


def full_report(analyses: Sequence[Reported], study: Study, pen: Pen) -> Iterator[Item]:
    analyses = [each for each in analyses if each.places.get(WHOLE) != "out"]
    ran = {
        n: each.result for n, each in enumerate(analyses, 1) if isinstance(each.result, Result) and each.result.has_data
    }
    numbers, described = list(ran), []
    participants = Participants([result.flow for result in ran.values()], study) if ran else None

    def named(positions: list[int]) -> str:
        chosen = [numbers[position] for position in positions]
        if len(chosen) > MOST_NAMED:
            return pen.words(msg("Sections {numbers}", numbers=chosen))
        return "; ".join(f"{number}. {pen.words(analyses[number - 1].title)}" for number in chosen)

    if participants:
        yield pen.paragraph(msg("Flow diagram"), "heading")
        yield from (pen.figure(participants.title, chart) for chart in participants.charts(named, pen.language))
    for number, analysis in enumerate(analyses, 1):
        yield pen.paragraph(f"{number}. {pen.words(analysis.title)}", "heading")
        if not isinstance(result := analysis.result, Result):
            yield pen.paragraph(result.message, "check", msg("This analysis could not be run."))
        elif not result.has_data:
            yield from _result(Printer(analysis, result, pen, ()))
            yield pen.prose(map(pen.sentence, result.methods))
        elif participants:
            items = list(_result(Printer(analysis, result, pen, participants.whom(numbers.index(number)))))
            described.append(
                Described(result, analysis.used, tuple(captions_of(items)[:1]), None, captions_by_key(items))
            )
            yield from items
        if analysis.note.strip():
            yield pen.paragraph(msg("Notes"), "subheading")
            yield from pen.as_typed(analysis.note)
    if study.notes.strip():
        yield pen.paragraph(msg("Notes"), "heading")
        yield from pen.as_typed(study.notes)
    if participants:
        references = References()
        yield pen.paragraph(msg("Statistical methods"), "heading")
        yield from methods(described, study, participants.cohort, pen, references)
        yield from (pen.paragraph(line, "reference") for line in references)


def _result(printer: Printer) -> Iterator[Item]:
    result, pen = printer.result, printer.pen
    sentences = map(pen.words, (*flow_sentences(result.flow), *result.facts))
    if result.has_data:
        yield pen.paragraph(" ".join(line if line.endswith(".") else f"{line}." for line in sentences), "opening")
    # The flow has just said who was left out.
    yield from (pen.check(each) for each in result.gravest_first if each.code != "excluded_rows" or each.personal)
    kept = printer.without_panels(list(result.blocks()))
    for section in result.sections:
        items = list(printer.items(block for block in section.blocks if block in kept))
        if items and len(result.sections) > 1:
            yield pen.paragraph(section.title, "subheading")
        yield from items
