"""Diagnosis from curves, by kernel regression, with its accuracy measured on repeated splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.curves import distances, figures, measures, mistakes, people, performance
from analysis.blocks.curves.classes import Classes
from analysis.blocks.curves.curve_set import CurveSet, build_curve_set
from analysis.blocks.curves.groups import no_reference
from analysis.blocks.curves.layout import read_layout
from analysis.blocks.curves.measures import Measure
from analysis.blocks.curves.model import Model, distance_matrices, distances_figure, model_table
from analysis.blocks.curves.new_patients import new_patients_section
from analysis.blocks.curves.options import ClassificationOptions
from analysis.blocks.curves.scoring import Patient, added_patient, score_patients, undiagnosed
from analysis.blocks.curves.separation import Separation, alignment_methods, curve_facts
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, changed
from analysis.core.progress import stage
from analysis.core.text import Message, msg, plural
from analysis.data.recordings_table import covariate_roles
from analysis.data.table import Table
from analysis.estimators.curves import Floats
from analysis.estimators.curves.protocol import TRAINING_SHARE, Split, evaluate, votes
from analysis.estimators.curves.training import Cohort, train
from analysis.procedures.base import Procedure
from analysis.results.result import Answer, Block, Notice, Result, Section, Sentences
from analysis.results.table import ResultTable

_FEWEST_PEOPLE = 5
_FEW_PEOPLE = 25
# Each is compared with every other, so the time grows as their square.
MOST_CURVES = 20_000


@dataclass(frozen=True, eq=False)
class _Study:
    """All that does not change when a patient is added or a curve opened."""

    model: Model
    scores: ResultTable
    reading: Sentences
    accuracy: Section
    mistakes: Section
    details: tuple[Section, ...]
    measures: list[Measure]
    undiagnosed: list[Patient]


def compute(table: Table, options: ClassificationOptions) -> Result:
    study = remembered(table, _study, table, changed(options, new_curves=(), opened=None))
    model, curves, classes = study.model, study.model.curves, study.model.classes
    added = [added_patient(curve, curves) for curve in options.new_curves]
    scored, scoring_notices = score_patients(model, [*study.undiagnosed, *added])
    chance = performance.chance_notices(study.scores)
    accuracy = (*study.reading.lines[:1], *(notice.finding for notice in chance))
    new = [new_patients_section(scored, options, accuracy)] if scored else []
    opened = mistakes.opened_curve(model, options.opened)
    return Result(
        msg("Diagnosis from curves"),
        curves.flow,
        (study.accuracy, *new, replace(study.mistakes, blocks=(*study.mistakes.blocks, *opened)), *study.details),
        notices=(*curves.notices, *chance, *_few_people(classes), *_class_notices(model, options), *scoring_notices),
        facts=(*curve_facts(curves), plural("{n} random split.", "{n} random splits.", options.repeats)),
        methods=(*alignment_methods(curves, model.separation), *_methods(curves, classes, options)),
        savable=people.savable(curves, study.measures),
        actions=(*_use_covariates(table, options), people.open_people(curves, options, study.measures)),
        answer=Answer("performance_reading", "performance", "roc"),
    )


def _study(table: Table, options: ClassificationOptions) -> _Study:
    layout = read_layout(table, options)
    if len(layout.curves) > MOST_CURVES:
        counts = {"most": MOST_CURVES, "n": len(layout.curves)}
        raise Refusal(msg("A diagnosis is learnt from {most} curves at most; these data hold {n}.", **counts))
    curves = build_curve_set(layout, options, to_diagnose=True)
    classes = Classes.of(curves, options)
    if classes.fewest < _FEWEST_PEOPLE:
        raise Refusal(
            msg("Each diagnosis needs at least {least} people; one has {n}.", least=_FEWEST_PEOPLE, n=classes.fewest)
        )
    covariates = curves.traits.covariates() if curves.traits.named else None
    cohort = Cohort(curves.values, classes.labels, curves.people, curves.widths, covariates)
    # The final model costs about as much as two splits.
    with stage(0, options.repeats / (options.repeats + 2)):
        splits = evaluate(cohort, options.repeats, options.seed)
    model = Model(curves, classes, Separation.of(curves), train(cohort, np.arange(len(curves))))
    graded = measures.severities(model.separation.profiles, classes.is_healthy, curves.people)
    scores = performance.scores_table(splits, curves, classes)
    reading = performance.reading(scores, curves, classes)
    by_class = [] if classes.is_binary else [performance.by_class_table(splits, classes)]
    operating = performance.operating_figures(splits, curves, classes)
    variants = performance.usual_variant(splits), performance.variants_figure(splits, curves)
    final: list[Block] = [model_table(model), distances_figure(model), distance_matrices(model)]
    final += [distances.severity_figure(curves, each) for each in graded]
    return _Study(
        model,
        scores,
        reading,
        Section(msg("Accuracy"), (reading, scores, *by_class, performance.gains_table(splits, curves), *operating)),
        mistakes.section(model, votes(splits, len(curves))),
        (
            Section(msg("Variants"), (*variants, performance.variants_table(splits))),
            figures.derivatives_section(curves, model.separation),
            Section(msg("Final model"), tuple(final)),
            figures.aligned_section(curves, model.separation),
            figures.smoothing_section(curves, model.separation),
        ),
        [*graded, *_test_probabilities(splits, classes), *measures.efforts(curves.recordings, curves.quantity)],
        undiagnosed(layout, options),
    )


def _few_people(classes: Classes) -> tuple[Notice, ...]:
    if classes.fewest >= _FEW_PEOPLE:
        return ()
    finding = msg("The smallest group has only {n} people.", n=classes.fewest)
    why = msg("Each split tests on a handful of them, so other patients could give very different scores.")
    return (Notice("few_people", finding, why),)


def _class_notices(model: Model, options: ClassificationOptions) -> Iterator[Notice]:
    groups = model.curves.groups
    assert groups
    if len(groups.levels) > len(model.classes.names):
        finding = msg("“{event}” is set against all the other diagnoses together.", event=model.classes.names[1])
        apart = Action(msg("Tell all the diagnoses apart"), changed(options, event=None))
        yield Notice("pooled", finding, level="info", actions=(apart,))
    if model.classes.healthy is None:
        yield no_reference(groups, options)


def _use_covariates(table: Table, options: ClassificationOptions) -> Iterator[Action]:
    unused = {role: name for role, name in covariate_roles(table).items() if name not in options.roles}
    if unused and not (options.age or options.sex):
        yield Action(msg("Allow for {names}", names=list(unused.values())), changed(options, **unused))


def _test_probabilities(splits: list[Split], classes: Classes) -> Iterator[Measure]:
    rows, count = np.concatenate([split.test_rows for split in splits]), len(classes.labels)
    probabilities: Floats = np.concatenate([split.final.probabilities for split in splits])
    for label in splits[0].final.targets:
        means = np.bincount(rows, probabilities[:, label], count) / np.bincount(rows, minlength=count)
        title = msg("Probability of “{event}” as a test curve", event=classes.names[label])
        yield Measure(classes.probability_key(label), title, means)


def _methods(curves: CurveSet, classes: Classes, options: ClassificationOptions) -> tuple[Message, ...]:
    several = msg("Each curve was put in its likeliest class, and Matthews’ correlation was Gorodkin’s extension.")
    adjusted = msg(
        "A linear discriminant analysis, learnt on the training part, combined those probabilities with {traits}; the "
        "same analysis without them was a second baseline.",
        traits=curves.traits.named or "",
    )
    one_hand = msg("Where a patient had one affected hand, the other was neither learnt from nor tested.")
    return (
        *([one_hand] if curves.hands.affected.any() else []),
        msg(
            "The probability of the diagnosis was estimated by Nadaraya–Watson regression with a Gaussian kernel, on "
            "cosine coefficients of the intensity, velocity, acceleration or curvature, aligned or not, under the L2 "
            "or the spherical geodesic distance."
        ),
        msg(
            "People were split at random, stratified by diagnosis, with {share:.0%} for training (splits: {n}; "
            "seed: {seed:exact}). The smoothing and the template were learnt again from each training part, where "
            "the variant, bandwidth and threshold were chosen by Matthews’ correlation, leaving out one person at a "
            "time. Scores are means over the test parts. The baseline was a linear discriminant analysis of "
            "each curve’s peak.",
            share=TRAINING_SHARE,
            n=options.repeats,
            seed=options.seed,
        ),
        *([] if classes.is_binary else [several]),
        *([adjusted] if curves.traits.named else []),
        msg(
            "The mean test AUC was given with Newcombe’s score interval, and its gain over a baseline with a corrected "
            "resampled t interval, both allowing for a correlation of 0.4 between splits."
        ),
    )


PROCEDURE = Procedure(
    ClassificationOptions, compute, "grips", ClassificationOptions(id="id", group="diagnosis", units="N", repeats=3)
)
