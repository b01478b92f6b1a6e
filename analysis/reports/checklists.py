"""The STROBE, TRIPOD and STARD checklists, filled where the project has the answer. The items are in our own words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from analysis.core.text import Text, compose, msg
from analysis.reports.flow import Cohort
from analysis.reports.items import Caption
from analysis.reports.methods import Described
from analysis.reports.pen import Pen
from analysis.reports.references import mentions
from analysis.reports.study import Study
from analysis.results.table import Field, ResultTable

FOR_THE_AUTHORS = msg("To be written")
_MODELS = r"regression|\bmodel|estimating equations"
_VALIDATED = r"^(?=.*\bmodel).*(bootstrap|valida)"
_PERFORMANCE = r"^(?=.*\bmodel).*(ROC curve|calibration|concordance)"
_ACCURACY = r"specificit|ROC curve"
_READERS = r"kappa|intraclass correlation|limits of agreement"
_ADJUSTED = r"adjusted|model included|confounder|propensity"


@dataclass(frozen=True)
class Evidence:
    analyses: Sequence[Described]
    study: Study
    cohort: Cohort
    flow: Sequence[Caption]
    baseline: Sequence[Caption]


class _Answers:
    """Each is empty where the project does not know."""

    def __init__(self, evidence: Evidence, pen: Pen) -> None:
        self._evidence, self._pen = evidence, pen
        settings, cohort = evidence.study.settings, evidence.cohort
        self.methods = msg("Methods")
        self.design = self.methods if settings.design else ""
        self.eligibility = self.partly(self.methods) if cohort.shared or settings.population else ""
        self.size = self.partly(cohort.count(cohort.size))
        self.flow = pen.cited_in_words(evidence.flow) or msg("Results")
        self.baseline = pen.cited_in_words(evidence.baseline)
        self.results = self.where(lambda each: each.cited != tuple(evidence.baseline))

    def partly(self, known: Text) -> Text:
        return known and msg("{known}; to be completed", known=known)

    def where(self, holds: Callable[[Described], bool]) -> str:
        return self._pen.cited_in_words(
            [cited for each in self._evidence.analyses if holds(each) for cited in each.cited]
        )

    def by(self, method: str) -> str:
        said = ((each, line) for each in self._evidence.analyses for line in each.methods if mentions(line, method))
        return self._pen.cited_in_words([cited for each, line in said for cited in each.cited_for(line)])

    def showing(self, key: str) -> str:
        return self._pen.cited_in_words([cited for each in self._evidence.analyses for cited in each.shows(key)])

    def in_methods(self, method: str) -> Text:
        return compose("{part} ({found})", part=self.methods, found=found) if (found := self.by(method)) else ""


Items = Iterator[tuple[str, Text, Text]]


def _strobe(known: _Answers) -> Items:
    yield "1", msg("The design is named in the title or the abstract, which sums up the study fairly"), ""
    yield "2", msg("Why the question matters, and what was already known"), ""
    yield "3", msg("The aims, with the hypotheses that were set beforehand"), ""
    yield "4", msg("The design of the study"), known.design
    yield "5", msg("Where and when patients were recruited and followed"), ""
    yield "6", msg("Who was eligible, how they were chosen, and any matching"), known.eligibility
    yield "7", msg("How outcomes, exposures and confounders were defined"), known.partly(known.methods)
    yield "8", msg("Where each variable came from, and how it was measured"), ""
    yield "9", msg("What was done against bias"), ""
    yield "10", msg("Why the study had this size"), known.size
    yield "11", msg("How measurements entered the analyses, and any cut into groups"), known.methods
    yield "12a", msg("The statistical methods, with those against confounding"), known.methods
    yield "12b", msg("How subgroups and interactions were examined"), known.in_methods(r"interaction|subgroup| × ")
    yield "12c", msg("What was done about missing values"), known.methods
    yield "12d", msg("How loss to follow-up, matching or sampling was allowed for"), known.in_methods(r"censor|match")
    yield "12e", msg("Sensitivity analyses"), known.in_methods(r"sensitivity analys|E-value")
    yield "13", msg("How many patients there were at each stage, and why the others left"), known.flow
    yield "14", msg("What the patients were like, and how many values each variable lacked"), known.baseline
    yield "15", msg("The number of events, or a summary of the outcome"), known.results
    yield "16", msg("Crude and adjusted estimates, with their intervals"), known.by(rf"{_ADJUSTED}|{_MODELS}")
    yield "17", msg("The other analyses that were run"), known.where(lambda each: each.result.answer.supporting)
    yield "18", msg("The main findings, set against the aims"), ""
    yield "19", msg("The limits of the study, and which way they could bias it"), ""
    yield "20", msg("A cautious reading, in the light of other studies"), ""
    yield "21", msg("To whom else the findings may apply"), ""
    yield "22", msg("Who paid for the study, and their part in it"), ""


def _tripod(known: _Answers) -> Items:
    yield "1", msg("The title says that a model is built or validated, for whom, and to predict what"), ""
    yield "2", msg("The abstract sums up the aims, methods and results"), ""
    yield "3", msg("The clinical need, the existing models, and the aims"), ""
    yield "4", msg("The design, the source of the data, and their dates"), known.partly(known.design)
    yield "5", msg("The setting, who was eligible, and the treatments received"), known.eligibility
    yield "6", msg("How the outcome was defined and assessed, blind or not"), known.partly(known.methods)
    yield "7", msg("How the predictors were defined and measured, blind or not"), known.partly(known.methods)
    yield "8", msg("Why the study had this size"), known.size
    yield "9", msg("What was done about missing values"), known.methods
    yield "10a, b", msg("The kind of model, and how its predictors were coded and chosen"), known.in_methods(_MODELS)
    yield "10b, c", msg("How the model was validated"), known.in_methods(_VALIDATED)
    yield "10d", msg("How its performance was measured"), known.in_methods(_PERFORMANCE)
    yield "10e", msg("Any update of the model after validation"), ""
    yield "11", msg("How any risk groups were formed"), ""
    yield "12", msg("How the validation data differed from those that built the model"), ""
    yield "13a", msg("How many patients there were at each stage, and why the others left"), known.flow
    yield "13b, c", msg("What the patients were like, and how many values each variable lacked"), known.baseline
    yield "14", msg("The patients and events in each analysis, and crude associations"), known.results
    yield "15", msg("The whole model, with its intercept, and how to use it"), known.partly(known.by(_MODELS))
    yield "16", msg("Its performance, with intervals"), known.partly(known.by(_PERFORMANCE))
    yield "17", msg("The results of any update"), ""
    yield "18", msg("The limits of the study, and which way they could bias it"), ""
    yield "19", msg("A cautious reading, in the light of other studies"), ""
    yield "20", msg("What use the model could have in care and research"), ""
    yield "21", msg("Where to find the protocol, the data or a calculator"), ""
    yield "22", msg("Who paid for the study, and their part in it"), ""


def _stard(known: _Answers) -> Items:
    reference, cutoff = known.in_methods(r"reference standard"), known.in_methods(r"cut-off")
    yield "1", msg("The title or the abstract names a measure of accuracy, such as sensitivity"), ""
    yield "2", msg("The abstract sums up the aims, methods and results"), ""
    yield "3", msg("What was already known, and what place the test would take in care"), ""
    yield "4", msg("The aims, with the hypotheses that were set beforehand"), ""
    yield "5", msg("Whether the study was planned before the tests were done, or after"), known.partly(known.design)
    yield "6", msg("Who was eligible"), known.eligibility
    yield "7", msg("What brought patients to notice: symptoms, earlier tests or a register"), ""
    yield "8", msg("Where and when patients were recruited"), ""
    yield "9", msg("Whether they were taken one after another, at random or as convenient"), ""
    yield "10a", msg("How the test was done, so that others could repeat it"), ""
    yield "10b", msg("How the reference standard was done, so that others could repeat it"), known.partly(reference)
    yield "11", msg("Why this reference standard, if there were others"), ""
    yield "12a", msg("What made the test positive, and whether that was set beforehand"), known.partly(cutoff)
    yield "12b", msg("What made the reference standard positive, and whether that was set beforehand"), ""
    yield "13a", msg("What the readers of the test knew of the patient and of the reference standard"), ""
    yield "13b", msg("What the readers of the reference standard knew of the patient and of the test"), ""
    yield "14", msg("How accuracy was estimated and compared"), known.in_methods(_ACCURACY)
    yield "15", msg("What was done with results that were neither positive nor negative"), ""
    yield "16", msg("What was done about missing values"), known.methods
    yield "17", msg("Any study of how accuracy varied, and whether it was planned"), known.partly(known.by(_READERS))
    yield "18", msg("Why the study had this size"), known.size
    yield "19", msg("How many patients there were at each stage, and why the others left"), known.flow
    yield "20", msg("What the patients were like"), known.baseline
    yield "21a", msg("How severe the disease was, in those who had it"), ""
    yield "21b", msg("What the other patients had instead"), ""
    yield "22", msg("The delay between the test and the reference standard, and any care given meanwhile"), ""
    yield "23", msg("The test’s results, counted against the reference standard"), known.showing("classification")
    yield "24", msg("The measures of accuracy, with their intervals"), known.by(_ACCURACY)
    yield "25", msg("Any harm from the test or from the reference standard"), ""
    yield "26", msg("The limits of the study: bias, chance, and to whom else it applies"), ""
    yield "27", msg("What use the test could have in care"), ""
    yield "28", msg("The register that lists the study, and its number there"), ""
    yield "29", msg("Where to find the protocol"), ""
    yield "30", msg("Who paid for the study, and their part in it"), ""


_CHECKLISTS = {
    "strobe": (_strobe, "STROBE", "www.strobe-statement.org"),
    "tripod": (_tripod, "TRIPOD (2015)", "www.tripod-statement.org"),
    "stard": (_stard, "STARD (2015)", "www.equator-network.org"),
}


def checklist(kind: str, evidence: Evidence, pen: Pen) -> ResultTable:
    items, name, site = _CHECKLISTS[kind]
    fields = (
        Field("item", msg("Item"), "text"),
        Field("what", msg("What to report"), "text"),
        Field("where", msg("In this manuscript"), "text"),
    )
    rows = [
        {"item": number, "what": what, "where": where or FOR_THE_AUTHORS}
        for number, what, where in items(_Answers(evidence, pen))
    ]
    note = msg("The items are paraphrased. The official form is at {site}.", site=site)
    return ResultTable("checklist", msg("{name} checklist", name=name), fields, rows, notes=(note,))
