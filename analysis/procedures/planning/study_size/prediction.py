"""A study that develops a prediction model, by Riley's criteria."""

from collections.abc import Iterator

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import Text, listed, msg, plural
from analysis.estimators import riley
from analysis.estimators.power import smallest
from analysis.procedures.planning.study_size.options import StudySizeOptions
from analysis.procedures.planning.study_size.recruiting import PlannedStudy, patients, percent, planned, size_table
from analysis.results.figure import Axis, Figure, Line, Points
from analysis.results.result import Block, Result
from analysis.results.table import STRONG, Field, ResultTable

# Of the largest possible R², where nothing is known: Riley's cautious choice.
MODEST_R2 = 0.15
_OVERFITTING = msg("Coefficients shrink by 10% at most"), msg("R² is optimistic by 0.05 at most")
_CRITERIA = {
    True: (*_OVERFITTING, msg("The residual SD is known to 10%"), msg("The mean is known to 10%")),
    False: (*_OVERFITTING, msg("The overall risk is known to 5 points")),
}


class _Model:
    def __init__(self, options: StudySizeOptions) -> None:
        self.options, self.is_measured = options, options.predicted == "continuous"
        self.auc = options.auc if options.predicted == "binary" and not options.r2 else None
        self.largest = 1 if self.is_measured else riley.largest_r2(options.prevalence, options.predicted == "survival")
        self.r2 = (
            riley.r2_from_auc(self.auc, options.prevalence) if self.auc else options.r2 or MODEST_R2 * self.largest
        )
        if self.r2 >= 0.95 * self.largest:
            message = msg(
                "With this share of events, Cox and Snell’s R² cannot reach {largest:.2f}. Is yours Nagelkerke’s? "
                "Multiply it by that figure.",
                largest=self.largest,
            )
            raise Refusal(message)

    def sizes(self, parameters: int) -> list[int]:
        if self.is_measured:
            return riley.for_measurement(parameters, self.r2, self.options.variation)
        return riley.for_events(parameters, self.r2, self.largest, self.options.prevalence)

    def assumptions(self) -> Iterator[Text]:
        if not self.is_measured:
            yield msg("the event in {share} of patients", share=percent(self.options.prevalence))
        if self.auc:
            yield msg("an AUC of {auc:exact}", auc=self.auc)
        elif self.is_measured:
            yield msg("an adjusted R² of {r2:.3g}", r2=self.r2)
        else:
            yield msg("a Cox–Snell R² of {r2:.3g}", r2=self.r2)


def prediction_plan(options: StudySizeOptions) -> Result:
    model, parameters = _Model(options), options.parameters
    if options.solve == "size":
        study = PlannedStudy.of_units(options, max(model.sizes(parameters)))
    else:
        study = PlannedStudy.given(options)
        parameters = (smallest(lambda count: max(model.sizes(count)) > study.analysed[0]) or 1) - 1
        if not parameters:
            raise Refusal(msg("Even one coefficient would need {n} patients to analyse.", n=max(model.sizes(1))))
    sentences = [
        plural(
            "Assuming {assumptions}, {size} are enough for a model with {n} candidate coefficient.",
            "Assuming {assumptions}, {size} are enough for a model with {n} candidate coefficients.",
            parameters,
            assumptions=listed(model.assumptions()),
            size=patients(study.analysed),
        )
    ]
    if not (model.auc or options.r2):
        sentences.append(msg("For want of an earlier model, that R² is set at 15% of its largest possible value."))
    figures: dict[Field, float] = {Field("parameters", msg("Coefficients"), "integer"): parameters}
    if not model.is_measured:
        events = study.analysed[0] * options.prevalence
        figures[Field("events", msg("Events"), "integer")] = events
        figures[Field("events_each", msg("Events for each coefficient"), ".1f")] = events / parameters
    blocks: list[Block] = [size_table(study, figures), _curve(model, parameters), _criteria_table(model, parameters)]
    method = msg("The study’s size was calculated by Riley’s criteria for developing a prediction model.")
    return planned(study, list(sentences), blocks, [method], [])


def _criteria_table(model: _Model, parameters: int) -> ResultTable:
    sizes = model.sizes(parameters)
    rows = [
        {"criterion": criterion, "patients": size, STRONG: size == max(sizes)}
        for criterion, size in zip(_CRITERIA[model.is_measured], sizes, strict=False)
    ]
    fields = Field("criterion", msg("Criterion"), "text"), Field("patients", msg("To analyse"), "integer")
    reading = msg(
        "The study must meet them all, so the largest decides. It replaces the rule of ten events a variable."
    )
    return ResultTable("criteria", msg("Riley’s criteria"), fields, rows, reading)


def _curve(model: _Model, parameters: int) -> Figure:
    x = np.union1d(np.linspace(1, max(2 * parameters, 10), 30).round(), parameters)
    y = np.array([max(model.sizes(int(count))) for count in x], np.float64)
    return Figure(
        "size_curve",
        msg("Patients by the number of coefficients"),
        Axis(msg("Candidate coefficients")),
        Axis(msg("Patients to analyse"), limits=(0, 1.05 * y.max())),
        (Line(x, y), Points(x[x == parameters], y[x == parameters], colour="ink")),
        msg("Every coefficient that is tried costs patients, even if a selection then drops it."),
        wide=True,
    )
