"""A study that ends in an interval: of a proportion, or of a test's sensitivity and specificity."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.core.text import Text, listed, msg
from analysis.procedures.planning.study_size.options import StudySizeOptions
from analysis.procedures.planning.study_size.recruiting import PlannedStudy, patients, percent, planned, size_table
from analysis.results.fields import MEASURE
from analysis.results.figure import Axis, Figure, Line, Points
from analysis.results.result import Notice, Result
from analysis.results.table import Field, ResultTable

SMALL_COUNT = 10


@dataclass(frozen=True)
class _Share:
    title: Text
    # The same, within a sentence.
    name: Text
    expected: float
    # The share of the patients on whom it is measured.
    among: float = 1

    def count(self, study: PlannedStudy) -> float:
        return study.effective[0] * self.among

    def half_width(self, study: PlannedStudy) -> float:
        critical = special.stdtrit(study.df(np.inf), 1 - study.options.alpha / 2)
        return float(critical * np.sqrt(self.expected * (1 - self.expected) / self.count(study)))

    def exact_limits(self, study: PlannedStudy) -> tuple[float, float]:
        from scipy import stats

        count = max(1, round(self.count(study)))
        return tuple(stats.binomtest(round(count * self.expected), count).proportion_ci(1 - study.options.alpha))


def _shares(options: StudySizeOptions) -> list[_Share]:
    if options.design == "precision":
        return [_Share(msg("Proportion"), msg("proportion"), options.proportion)]
    specificity = (
        [_Share(msg("Specificity"), msg("specificity"), options.specificity, 1 - options.prevalence)]
        if options.specificity
        else []
    )
    return [_Share(msg("Sensitivity"), msg("sensitivity"), options.sensitivity, options.prevalence), *specificity]


def precision_plan(options: StudySizeOptions) -> Result:
    shares = _shares(options)

    def widest(study: PlannedStudy) -> float:
        return max(share.half_width(study) for share in shares)

    is_sized = options.solve == "size"
    study = (
        PlannedStudy.smallest(options, lambda one: widest(one) <= options.half_width)
        if is_sized
        else PlannedStudy.given(options)
    )
    what = [msg("a {name} of {share}", name=share.name, share=percent(share.expected)) for share in shares]
    sentences: list[Text] = [
        msg(
            "Expecting {what}, {size} give a {level} confidence interval of ± {width:.3g} percentage points.",
            what=listed(what),
            size=patients(study.analysed),
            level=percent(1 - options.alpha),
            width=100 * (options.half_width if is_sized else widest(study)),
        )
    ]
    method = msg("The study’s size was calculated from the normal approximation to the interval of a proportion.")
    if options.design == "sensitivity":
        cases = round(study.analysed[0] * options.prevalence)
        sentences.append(
            msg(
                "At a prevalence of {share}, about {n} will have the disease.",
                share=percent(options.prevalence),
                n=cases,
            )
        )
        method = msg("The study’s size was calculated by Buderer’s formula, which allows for the prevalence.")
    notices = []
    if min(share.count(study) * min(share.expected, 1 - share.expected) for share in shares) < SMALL_COUNT:
        finding = msg("Very few events are expected, so this formula is only a rough guide.")
        notices.append(Notice("small_counts", finding, msg("The interval will be lopsided: judge by the exact one.")))
    table = size_table(study, {Field("half_width", msg("Precision (±)"), "percent"): widest(study)})
    return planned(study, sentences, [table, _curve(shares, study), _interval_table(shares, study)], [method], notices)


def _interval_table(shares: list[_Share], study: PlannedStudy) -> ResultTable:
    rows = [
        {
            "measure": share.title,
            "expected": share.expected,
            **dict(zip(("low", "high"), share.exact_limits(study), strict=True)),
        }
        for share in shares
    ]
    fields = (
        MEASURE,
        Field("expected", msg("Expected value"), "percent"),
        Field("low", msg("Exact interval"), "percent", "high"),
    )
    reading = msg("Clopper and Pearson’s interval, should the study find what it expects. It is a little wider.")
    return ResultTable("expected_intervals", msg("The interval to expect"), fields, rows, reading)


def _curve(shares: list[_Share], study: PlannedStudy) -> Figure:
    studies = study.around()
    x = np.array([each.total for each in studies], np.float64)
    lines = (
        Line(
            x,
            np.array([share.half_width(each) for each in studies]),
            colour=at,
            name=share.title if len(shares) > 1 else None,
        )
        for at, share in enumerate(shares)
    )
    own = np.array([share.half_width(study) for share in shares])
    return Figure(
        "precision_curve",
        msg("Precision by the size of the study"),
        Axis(msg("Patients to recruit, in all")),
        Axis(msg("Precision (±)"), limits=(0, 3 * own.max()), percent=True),
        (*lines, Points(np.full(len(own), study.total), own, colour="ink")),
        msg("Half the width of the interval. Halving it takes four times as many patients."),
        wide=True,
    )
