"""The Methods: one text for all the analyses, in which nothing is said twice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from analysis import version
from analysis.blocks.model.multiplicity import ADJUSTED
from analysis.core.text import Message, Text, compose, msg, plural, with_semicolons
from analysis.data.reasons import DUPLICATE
from analysis.design.sample import Flow
from analysis.reports.figure_edits import figures_of
from analysis.reports.flow import Cohort, reason, reasons
from analysis.reports.items import Caption, Paragraph
from analysis.reports.pen import CITATION, Pen, Sentence
from analysis.reports.preparation import preparation_methods
from analysis.reports.references import References, mentions, wording
from analysis.reports.study import Study
from analysis.results.evidence import ANYWHERE, where_shown
from analysis.results.result import Block, Result, Sentences
from analysis.results.table import Absent, ResultTable

# In sentences.
SHORTEST_PARAGRAPH, OWN_PARAGRAPH = 2, 5
_ENDS_ON_A_LIST = re.compile(r": \{(\w+):inline\}\.$")
_CORRECTED = r"^(Within each family of comparisons|Comparisons of pairs of curves were corrected)"
DESIGNS = {
    "cohort": msg("This was a cohort study."),
    "case_control": msg("This was a case-control study."),
    "cross_sectional": msg("This was a cross-sectional study."),
    "trial": msg("This was a clinical trial."),
}


@dataclass(frozen=True, eq=False)
class Described:
    """An analysis, the variables that it used, and the table or figure by which the text refers to it."""

    result: Result
    used: tuple[str, ...]
    cited: tuple[Caption, ...]
    # The blocks that are printed, where some are left out.
    printed: Sequence[Block] | None = None
    # Those of its tables and figures, by the keys of their blocks.
    captions: Mapping[str, Caption] = field(default_factory=dict)

    @property
    def methods(self) -> list[Text]:
        """Less the reference categories, where the table marks them, and whatever is about nothing printed."""
        table = self.result.main_table if any(each.kind == "table" for each in self.cited) else None
        cells = (cell for row in (table.rows if table else ()) for cell in row.values())
        marked = any(isinstance(cell, Absent) and cell.text == msg("reference") for cell in cells)
        unsaid = ["^The reference categor"] * marked
        if self.printed is not None and not any(map(_has_corrected_p, self.printed)):
            unsaid.append(_CORRECTED)
        said = filter(self._is_borne_out, self.result.methods)
        return [text for text in said if not any(mentions(text, pattern) for pattern in unsaid)]

    def _is_borne_out(self, method: Text) -> bool:
        shown = where_shown(method)
        if self.printed is None or (shown.finding and self.result.main_table in self.printed):
            return True
        return any(key == ANYWHERE or _is_of(block.key, key) for key in shown.keys for block in self.printed)

    def shows(self, *keys: str) -> tuple[Caption, ...]:
        """The captions of the first of these kinds of block that has any."""
        found = (tuple(caption for own, caption in self.captions.items() if _is_of(own, key)) for key in keys)
        return next(filter(None, found), ())

    def cited_for(self, method: Text) -> tuple[Caption, ...]:
        if mentions(method, _CORRECTED):
            return self.shows(*(block.key for block in self.result.blocks() if _has_corrected_p(block))) or self.cited
        shown, table = where_shown(method), self.result.main_table
        return self.shows(*shown.keys, *[table.key] if table and shown.finding else ()) or self.cited


def _is_of(block_key: str, key: str) -> bool:
    return key in (block_key, block_key.partition(".")[0])


def _has_corrected_p(block: Block) -> bool:
    if isinstance(block, Sentences):
        return mentions(block.lines, r"Holm|adjusted p ")
    if isinstance(block, ResultTable):
        return any(field.key in (ADJUSTED, "holm") for field in block.fields)
    columns = (field for figure in figures_of(block) if figure.beside for field in figure.beside.right)
    return any((field.beside or field).key == ADJUSTED for field in columns)


def methods(
    analyses: Sequence[Described],
    study: Study,
    cohort: Cohort,
    pen: Pen,
    references: References,
    plans: Sequence[list[Sentence]] = (),
) -> Iterator[Paragraph]:
    """`plans` tell how the study's size was chosen, which comes before its analyses."""
    paragraphs = [
        list(map(pen.sentence, _patients(study, cohort, analyses[0].result.flow))),
        list(map(pen.sentence, _preparation(analyses, study))),
    ]
    if len(paragraphs[0]) + len(paragraphs[1]) <= 3 * SHORTEST_PARAGRAPH:
        paragraphs = [paragraphs[0] + paragraphs[1]]
    statistics: list[list[Sentence]] = [[]]
    for sentences, opens in _statistics(analyses, pen, references):
        if opens and len(statistics[-1]) >= SHORTEST_PARAGRAPH:
            statistics.append([])
        statistics[-1] += sentences
    closing = list(map(pen.sentence, _conventions([each.result for each in analyses])))
    return (pen.prose(sentences) for sentences in (*paragraphs, *plans, *statistics, closing) if sentences)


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
            reasons=with_semicolons(why),
        )
    spare = [step for step, lost in zip(rows.filters, cohort.shared, strict=False) if not lost.removed]
    if copies := sum(step.removed for step in spare if step.cause == DUPLICATE):
        yield plural("Cleaning removed {n} duplicate record.", "Cleaning removed {n} duplicate records.", copies)
    if why := reasons(step for step in spare if step.cause != DUPLICATE):
        yield msg("Some rows were removed with no loss of patients ({reasons}).", reasons=why)


def _preparation(analyses: Sequence[Described], study: Study) -> list[Text]:
    used = (name for each in analyses for name in each.used)
    return preparation_methods(study.sheet, used) if study.sheet else []


@dataclass
class _Statement:
    """A sentence, and the analyses of which it is true."""

    text: Text
    users: list[Described] = field(default_factory=list)
    cited: list[Caption] = field(default_factory=list)
    # Where the sentence ends on a list of methods, each of those that any analysis named.
    listed: "dict[str, _Statement]" = field(default_factory=dict)

    def note(self, analysis: Described, text: Text) -> None:
        if analysis not in self.users:
            self.users.append(analysis)
            self.cited += analysis.cited_for(text)


def _list_of_methods(text: Text) -> str:
    """The name of the argument, in a sentence such as “Groups were compared with two-sided tests: {tests}.”"""
    if isinstance(text, str) or not text.plural or not (found := _ENDS_ON_A_LIST.search(text.template)):
        return ""
    items = text.arguments[found[1]]
    return found[1] if isinstance(items, list | tuple) and all(isinstance(each, Message) for each in items) else ""


def _statistics(
    analyses: Sequence[Described], pen: Pen, references: References
) -> Iterator[tuple[list[Sentence], bool]]:
    """For each analysis, the sentences that no earlier one had, and whether they can open a paragraph."""
    statements: dict[str, _Statement] = {}
    own: list[list[_Statement]] = []
    for analysis in analyses:
        own.append([])
        for text in analysis.methods:
            name = _list_of_methods(text)
            key = text.template if name and isinstance(text, Message) else pen.words(text)
            statement = statements.setdefault(key, _Statement(text))
            own[-1] += [statement] * (analysis not in statement.users)
            statement.note(analysis, text)
            for item in text.arguments[name] if name and isinstance(text, Message) else ():
                statement.listed.setdefault(pen.words(item), _Statement(item)).note(analysis, text)
    # An analysis that adds little is told right after the one whose methods it takes up.
    runs: list[tuple[Described, list[_Statement], bool]] = []
    for analysis, said in zip(analyses, own, strict=True):
        new = [statement for statement in said if statement.users[0] is analysis]
        opens = (len(new) > 1 and new[0] is said[0]) or len(new) >= OWN_PARAGRAPH
        kin = said[0].users[0] if said and not opens else None
        place = next((at + 1 for at, run in enumerate(runs) if run[0] is kin), len(runs))
        place = next((at for at in range(place, len(runs)) if runs[at][2]), len(runs))
        runs.insert(place, (analysis, new, opens))
    for analysis, new, opens in runs:
        yield list(_cited(new, pen, references, set(analysis.cited if len(analyses) == 1 else ()))), opens


def _cited(
    statements: list[_Statement], pen: Pen, references: References, understood: set[Caption]
) -> Iterator[Sentence]:
    """A sentence that cites nothing is about the same tables as the one before it, which are `understood`."""
    for statement in statements:
        text, cited = statement.text, set(statement.cited)
        if len(statement.users) > 1 and statement.listed and isinstance(text, Message):
            yield _pooled(text, list(statement.listed.values()), pen, references)
            understood = set()
        else:
            yield pen.sentence(text, () if cited == understood else statement.cited, references.marks(text))
            understood = cited


def _pooled(text: Message, methods: list[_Statement], pen: Pen, references: References) -> Sentence:
    frame = replace(text, arguments=text.arguments | {"n": len(methods), _list_of_methods(text): CITATION})
    parts = [
        pen.clause(compose("{x:inline}", x=each.text), each.cited, references.marks(each.text)) for each in methods
    ]
    return pen.around(frame, pen.listed(parts))


def _conventions(results: list[Result]) -> Iterator[Text]:
    if any(mentions(result.methods, r"imput") for result in results):
        yield msg("Where no imputation is mentioned, each estimate used only the complete cases for its variables.")
    elif any(mentions(result.methods, r"missed visits were kept") for result in results):
        yield msg("Missing values were not imputed.")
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
