"""The Methods: one text for all the analyses, in which nothing is said twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from analysis import version
from analysis.core.text import Text, msg, plural
from analysis.design.sample import Flow
from analysis.reports.flow import Cohort, reason, reasons
from analysis.reports.items import Caption, Paragraph
from analysis.reports.pen import Pen, Sentence
from analysis.reports.preparation import preparation_methods
from analysis.reports.references import References, mentions, wording
from analysis.reports.study import Study
from analysis.results.result import Result, Sentences
from analysis.results.table import Absent, ResultTable

# An analysis with fewer sentences of its own goes on in the paragraph before it.
SHORTEST_PARAGRAPH = 3
DESIGNS = {
    "cohort": msg("This was a cohort study."),
    "case_control": msg("This was a case-control study."),
    "cross_sectional": msg("This was a cross-sectional study."),
    "trial": msg("This was a clinical trial."),
}


@dataclass(frozen=True)
class Described:
    """An analysis, the variables that it used, and the table or figure by which the text refers to it."""

    result: Result
    used: tuple[str, ...]
    cited: tuple[Caption, ...]

    @property
    def methods(self) -> list[Text]:
        """Less the reference categories, where the table marks them."""
        table = self.result.main_table if any(each.kind == "table" for each in self.cited) else None
        cells = (cell for row in (table.rows if table else ()) for cell in row.values())
        marked = any(isinstance(cell, Absent) and cell.text == msg("reference") for cell in cells)
        return [text for text in self.result.methods if not (marked and mentions(text, "^The reference categor"))]


def methods(
    analyses: Sequence[Described], study: Study, cohort: Cohort, pen: Pen, references: References
) -> Iterator[Paragraph]:
    paragraphs = [
        list(map(pen.sentence, _patients(study, cohort, analyses[0].result.flow))),
        list(map(pen.sentence, _preparation(analyses, study))),
    ]
    if len(paragraphs[0]) + len(paragraphs[1]) <= 2 * SHORTEST_PARAGRAPH:
        paragraphs = [paragraphs[0] + paragraphs[1]]
    statistics: list[list[Sentence]] = [[]]
    for sentences in _statistics(analyses, pen, references):
        if len(sentences) >= SHORTEST_PARAGRAPH <= len(statistics[-1]) or len(statistics[-1]) >= 2 * SHORTEST_PARAGRAPH:
            statistics.append([])
        statistics[-1] += sentences
    closing = list(map(pen.sentence, _conventions([each.result for each in analyses])))
    return (pen.prose(sentences) for sentences in (*paragraphs, *statistics, closing) if sentences)


def _patients(study: Study, cohort: Cohort, rows: Flow) -> Iterator[Text]:
    if study.settings.design:
        yield DESIGNS[study.settings.design]
    if population := study.settings.population.strip():
        yield msg("The study population was as follows: {population}.", population=population.removesuffix("."))
    if why := list(dict.fromkeys(reason(step) for step in cohort.shared if step.removed)):
        yield plural(
            "The reason for exclusion was: {reasons}.",
            "The reasons for exclusion were: {reasons}.",
            len(why),
            reasons=why,
        )
    if why := reasons(step for step, lost in zip(rows.filters, cohort.shared, strict=False) if not lost.removed):
        yield msg("Some rows were removed with no loss of patients ({reasons}).", reasons=why)


def _preparation(analyses: Sequence[Described], study: Study) -> list[Text]:
    used = (name for each in analyses for name in each.used)
    return preparation_methods(study.sheet, used) if study.sheet else []


def _statistics(analyses: Sequence[Described], pen: Pen, references: References) -> Iterator[list[Sentence]]:
    """Each analysis's sentences that no earlier one had. A sentence that several share cites them all."""
    users: dict[str, list[Described]] = {}
    for analysis in analyses:
        for words in dict.fromkeys(map(pen.words, analysis.methods)):
            users.setdefault(words, []).append(analysis)
    for analysis in analyses:
        own = {pen.words(text): text for text in analysis.methods}
        new = [(text, users[words]) for words, text in own.items() if users[words][0] is analysis]
        sentences, named = [], len(analyses) == 1
        for sharers, run in groupby(new, key=lambda pair: [id(each) for each in pair[1]]):
            texts, shared_by = zip(*run, strict=True)
            cited = [caption for each in shared_by[0] for caption in each.cited]
            # The first sentence of its own says which analysis this is; a shared run is cited as it ends.
            place = len(texts) - 1 if len(sharers) > 1 else None if named else 0
            named |= len(sharers) == 1
            sentences += [
                pen.sentence(text, cited if position == place else (), references.marks(text))
                for position, text in enumerate(texts)
            ]
        yield sentences


def _conventions(results: list[Result]) -> Iterator[Text]:
    if any(mentions(result.methods, r"imput") for result in results):
        yield msg("Where no imputation is mentioned, each estimate used only the complete cases for its variables.")
    else:
        yield msg("Missing values were not imputed: each estimate used the complete cases for its variables.")
    if any(map(_has_tests, results)):
        yield msg(
            "Unless stated otherwise, tests were two-sided, at the 5% significance level, with no correction for "
            "multiple testing, and confidence intervals were at 95%."
        )
    yield msg("Analyses were run with Clinistat, version {version}.", version=version())


def _has_tests(result: Result) -> bool:
    return any(
        any(field.style == "p" for field in block.fields)
        if isinstance(block, ResultTable)
        else isinstance(block, Sentences) and ":p_is}" in wording(block.lines)
        for block in result.blocks()
    )
