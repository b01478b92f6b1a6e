"""Diagnosis from curves, by kernel regression, with its accuracy measured on repeated splits."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves import distances, figures, performance
from analysis.blocks.curves.curve_set import CurveSet, build_curve_set
from analysis.blocks.curves.groups import ill_index
from analysis.blocks.curves.layout import NO_GROUP, read_layout
from analysis.blocks.curves.model import Model, distances_figure, model_table
from analysis.blocks.curves.new_patients import Patient, added_patient, score_patients
from analysis.blocks.curves.options import ClassificationOptions
from analysis.blocks.curves.separation import Separation, alignment_methods, curve_facts, savable_severity
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import changed
from analysis.core.progress import stage
from analysis.core.text import Message, msg, plural
from analysis.data.levels import event_index
from analysis.data.table import Column, Table
from analysis.estimators.curves import Floats
from analysis.estimators.curves.protocol import TRAINING_SHARE, Split, evaluate
from analysis.estimators.curves.severity import cohort_severity
from analysis.estimators.curves.training import Cohort, train
from analysis.procedures.base import Procedure
from analysis.results.result import Notice, Result, Savable, Section

_FEWEST_PEOPLE = 5
_FEW_PEOPLE = 25


@dataclass(frozen=True, eq=False)
class _Study:
    """All that does not change when a patient is added."""

    model: Model
    splits: list[Split]
    sections: tuple[Section, ...]
    undiagnosed: list[Patient]


def compute(table: Table, options: ClassificationOptions) -> Result:
    study = remembered(table, _study, table, changed(options, new_curves=()))
    model, curves = study.model, study.model.curves
    added = [added_patient(curve, curves.grid) for curve in options.new_curves]
    scored, scoring_notices = score_patients(model, [*study.undiagnosed, *added])
    probability = msg("Probability of “{event}” as a test curve", event=model.event)
    return Result(
        msg("Diagnosis from curves"),
        curves.flow,
        # Whoever has just added a patient is looking for that answer.
        (*scored, *study.sections) if added else (study.sections[0], *scored, *study.sections[1:]),
        notices=(*curves.notices, *_few_people(model), *scoring_notices),
        facts=(*curve_facts(curves), plural("{n} random split.", "{n} random splits.", options.repeats)),
        methods=(*alignment_methods(curves, model.separation), *_methods(options)),
        savable=(
            savable_severity(curves, model.severity, model.healthy),
            Savable("probability", probability, _test_probabilities(study.splits, len(curves)), curves.first_rows),
        ),
    )


def _study(table: Table, options: ClassificationOptions) -> _Study:
    layout = read_layout(table, options)
    curves = build_curve_set(layout, options)
    assert curves.groups is not None
    event_code = _event_code(curves.groups, options)
    if (fewest := _smaller_group(curves)) < _FEWEST_PEOPLE:
        raise Refusal(msg("Each diagnosis needs at least {least} people; one has {n}.", least=_FEWEST_PEOPLE, n=fewest))
    cohort = Cohort(curves.values, curves.codes == event_code, curves.people, curves.widths)
    # The final model costs about as much as two splits.
    with stage(0, options.repeats / (options.repeats + 2)):
        splits = evaluate(cohort, options.repeats, options.seed)
    separation = Separation.of(curves)
    severity = cohort_severity(separation.profiles, ~cohort.events, curves.people)
    model = Model(curves, event_code, separation, severity, train(cohort, np.arange(len(curves))))
    undiagnosed: list[Patient] = [(curve.name, curve.squeezes) for curve in layout.curves if curve.group == NO_GROUP]
    return _Study(model, splits, _sections(model, splits), undiagnosed)


def _event_code(groups: Column, options: ClassificationOptions) -> int:
    if len(groups.levels) > 2:
        raise Refusal(
            msg(
                "“{name}” has {n} different values, and a diagnosis needs two. Merge some, or filter the others out.",
                name=groups.title,
                n=len(groups.levels),
            )
        )
    ill = ill_index(groups) if options.event is None else None
    return event_index(groups, options.event) if ill is None else ill


def _sections(model: Model, splits: list[Split]) -> tuple[Section, ...]:
    curves = model.curves
    accuracy = (*performance.headline(splits, model.event, model.healthy), *performance.operating_figures(splits))
    return (
        Section(msg("Accuracy"), accuracy),
        Section(msg("Variants"), (performance.variants_figure(splits), performance.variants_table(splits))),
        Section(
            msg("Final model"),
            (model_table(model), distances_figure(model), distances.severity_figure(curves, model.severity)),
        ),
        figures.aligned_section(curves, model.separation, folded=True),
        figures.smoothing_section(curves, model.separation, folded=True),
    )


def _smaller_group(curves: CurveSet) -> int:
    return min(len(np.unique(curves.people[curves.codes == code])) for code in (0, 1))


def _few_people(model: Model) -> tuple[Notice, ...]:
    fewest = _smaller_group(model.curves)
    if fewest >= _FEW_PEOPLE:
        return ()
    finding = msg("The smaller group has only {n} people.", n=fewest)
    why = msg("Each split tests on a handful of them, so other patients could give very different scores.")
    return (Notice("few_people", finding, why),)


def _test_probabilities(splits: list[Split], count: int) -> Floats:
    rows = np.concatenate([split.test_rows for split in splits])
    probabilities = np.concatenate([split.chosen.probabilities for split in splits])
    return np.bincount(rows, probabilities, count) / np.bincount(rows, minlength=count)


def _methods(options: ClassificationOptions) -> tuple[Message, ...]:
    return (
        msg(
            "The probability of the diagnosis was estimated by Nadaraya–Watson regression with a Gaussian kernel, on "
            "cosine coefficients of the intensity, velocity, acceleration or curvature, aligned or not, under the L2 "
            "or the spherical geodesic distance."
        ),
        msg(
            "People were split at random, stratified by diagnosis, with {share:percent} for training (splits: {n}; "
            "seed: {seed:exact}). The smoothing and the template were learnt again from each training part, where "
            "the variant, bandwidth and threshold were chosen by Matthews’ correlation, leaving out one person at a "
            "time. Scores are means over the test parts. The baseline was a cut-off on peak force.",
            share=TRAINING_SHARE,
            n=options.repeats,
            seed=options.seed,
        ),
    )


PROCEDURE = Procedure(
    ClassificationOptions, compute, "grips", ClassificationOptions(id="id", group="diagnosis", repeats=3)
)
