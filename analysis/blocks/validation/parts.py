"""Each way to validate a model: bootstrap, cross-validation, split sample and external data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.blocks.model.checks import firth_actions
from analysis.blocks.model.options import ExternalData, ModelOptions
from analysis.blocks.validation.calibration import DECIMALS, Tested, performance_title, reading, tested_blocks
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, changed
from analysis.core.text import Text, msg, plural
from analysis.data.table import Table
from analysis.estimators import validation
from analysis.estimators.proportions import Estimate
from analysis.models.family import Performance
from analysis.models.fitted import FittedModel
from analysis.models.relearning import Relearning, relearning
from analysis.models.yes_no import YesNo
from analysis.results.fields import MEASURE
from analysis.results.result import Block, Notice, Sentences, exclusion_sentences
from analysis.results.table import Field, ResultTable

if TYPE_CHECKING:
    from analysis.blocks.validation.external import External

USUAL_RESAMPLES, USUAL_FOLDS = 500, 10
# Of the refits: the share without an estimate that earns a warning, and the share beyond which nothing is reported.
MANY_FAILED, TOO_MANY_FAILED = 0.1, 0.5
ENOUGH_EVENTS = 100
NOT_DONE = msg("A validation could not be done.")


@dataclass(frozen=True, eq=False)
class ValidationPart:
    blocks: tuple[Block, ...] = ()
    notices: tuple[Notice, ...] = ()
    methods: tuple[Text, ...] = ()
    actions: tuple[Action, ...] = ()
    # The bootstrap's estimate for the first measure, and the other patients: a points score is judged by them too.
    optimism: float | None = None
    external: "External | None" = None

    @property
    def reported(self) -> tuple[str, ...]:
        """The keys of what a manuscript prints."""
        keys = [block.key for block in self.blocks if block.key != "optimistic"]
        return (*keys, *["calibration_plot"] * (keys == ["bootstrap_reading", "bootstrap"]))


def validation_part(table: Table, model: FittedModel[Any], options: ModelOptions, *, invite: bool) -> ValidationPart:
    """With `invite`, where none is asked for, buttons offer some."""
    kept = partial(remembered, table)

    def resampling(method: Callable[..., ValidationPart], size: float) -> ValidationPart:
        again = kept(relearning, table, model, options.setting("impute", False).spec, options.selected_by, options.seed)
        return kept(method, again, model, size)

    wanted: list[tuple[Any, Callable[[Any], ValidationPart]]] = [
        (options.bootstrap, partial(resampling, _bootstrap)),
        (options.folds, partial(resampling, _cross_validation)),
        (options.test_share, partial(resampling, _split_sample)),
        (options.external, partial(kept, _external, model)),
    ]
    asked = [partial(compute, setting) for setting, compute in wanted if setting]
    parts: list[ValidationPart] = []
    if not asked:
        parts += [_invitation(options)] * invite
    elif model.fit.separated is not None or not model.fit.converged:
        parts.append(_not_done(msg("The model has no finite estimate.")))
    else:
        parts += map(_or_why_not, asked)
    notices = (_with_remedy(notice, model, options) for part in parts for notice in part.notices)
    methods = dict.fromkeys(line for part in parts for line in part.methods)
    return ValidationPart(
        tuple(block for part in parts for block in part.blocks),
        tuple(notices),
        tuple(methods),
        tuple(action for part in parts for action in part.actions),
        next((part.optimism for part in parts if part.optimism is not None), None),
        next((part.external for part in parts if part.external), None),
    )


def _with_remedy(notice: Notice, model: FittedModel[Any], options: ModelOptions) -> Notice:
    """Added last, since a button carries all the options and a kept part would hold old ones."""
    if notice.code not in ("no_estimate", "unstable_refits"):
        return notice
    return replace(notice, actions=firth_actions(model, options))


def _invitation(options: ModelOptions) -> ValidationPart:
    actions = (
        Action(msg("Correct by bootstrap"), changed(options, bootstrap=USUAL_RESAMPLES)),
        Action(msg("Cross-validate"), changed(options, folds=USUAL_FOLDS)),
    )
    line = msg("These figures come from the patients that the model was fitted on, so they are optimistic.")
    validate = replace(actions[0], label=msg("Validate the model"))
    return ValidationPart((Sentences("optimistic", (line,), actions),), actions=(validate,))


def _or_why_not(compute: Callable[[], ValidationPart]) -> ValidationPart:
    """A validation that cannot be done must not take the model's own result away."""
    try:
        return compute()
    except Refusal as refusal:
        return ValidationPart(notices=(Notice("not_validated", NOT_DONE, refusal.message, "problem"),))


def _not_done(why: Text) -> ValidationPart:
    return ValidationPart(notices=(Notice("no_estimate", NOT_DONE, why, "problem"),))


def _failures(failed: int, count: int) -> Text:
    return plural(
        "{n} of the {count} refitted models had no finite estimate, and was left out.",
        "{n} of the {count} refitted models had no finite estimate, and were left out.",
        failed,
        count=count,
    )


def _resampled(again: Relearning, model: FittedModel[Any], failed: int, count: int) -> ValidationPart:
    """What any resampling must say of itself: its `methods` also serve as the table's notes."""
    notes: list[Text] = [_failures(failed, count)] if failed else []
    if again.selects:
        notes.append(msg("The selection of variables was repeated in each refit."))
    if again.searches:
        notes.append(msg("The search for powers was repeated in each refit."))
    if (n := again.patients.weights.sum()) < model.fit.n:
        notes.append(msg("Only the {n:integer} patients with every candidate variable were used.", n=n))
    if again.patients.clusters is not None:
        notes.append(msg("Whole clusters were resampled, not patients."))
    why = msg("The model is too large for these data, and the figures that remain flatter it. Use fewer terms.")
    unstable = Notice("unstable_refits", _failures(failed, count), why)
    return ValidationPart(notices=(unstable,) * (failed > MANY_FAILED * count), methods=tuple(notes))


def _judge(model: FittedModel[Any]) -> Performance:
    assert isinstance(model.family, Performance)
    return model.family


def _bootstrap(again: Relearning, model: FittedModel[Any], count: int) -> ValidationPart:
    patients = again.patients
    family = _judge(model)
    own, original = validation.bootstrap(
        patients,
        again.learn,
        lambda predictors, *weights: family.performance(predictors, again.outcome, *weights),
        count,
    )
    if count - len(own) > TOO_MANY_FAILED * count:
        return _not_done(_failures(count - len(own), count))
    apparent = Tested(again.apparent, again.outcome, patients.weights).performance(family)
    # A resample that selects no variable has no slope.
    known = ~np.isnan(own - original)
    in_resamples, in_sample = (np.where(known, side, 0).sum(axis=0) / known.sum(axis=0) for side in (own, original))
    optimism = in_resamples - in_sample
    columns = {
        "apparent": (msg("Apparent"), apparent),
        "resamples": (msg("On the resamples"), in_resamples),
        "original": (msg("On the sample"), in_sample),
        "optimism": (msg("Optimism"), optimism),
        "corrected": (msg("Corrected"), apparent - optimism),
    }
    said = _resampled(again, model, count - len(own), count)
    how = msg("by bootstrap on {n:integer} patients, with correction for optimism", n=patients.weights.sum())
    table = ResultTable(
        "bootstrap",
        performance_title(model, how),
        (
            MEASURE,
            *(Field(key, title, DECIMALS) for key, (title, _) in columns.items()),
        ),
        [
            {"measure": name} | {key: values[index] for key, (_, values) in columns.items()}
            for index, name in enumerate(family.performance_titles)
        ],
        msg(
            "The model is built again on each resample. It does better there than on the original sample, and the mean "
            "gap is its optimism. Report the corrected figures: the apparent ones minus that gap."
        ),
        (msg("{n} resamples.", n=count), *said.methods),
    )
    method = msg(
        "Optimism was estimated from {n} bootstrap resamples (seed {seed:exact}).", n=count, seed=again.patients.seed
    )
    corrected = [Estimate(value, np.nan, np.nan) for value in apparent - optimism]
    blocks = reading("bootstrap", model, how, corrected, 0), table
    return ValidationPart(blocks, said.notices, (method, *said.methods), optimism=float(optimism[0]))


def _held_out(again: Relearning, shares: list[float]) -> tuple[Tested, int]:
    rows, predictors, weights, failed = validation.held_out(again.patients, again.learn, shares)
    clusters = None if again.patients.clusters is None else again.patients.clusters[rows]
    return Tested(predictors, again.outcome.take(rows), weights, clusters, has_intervals=len(shares) == 1), failed


def _cross_validation(again: Relearning, model: FittedModel[Any], folds: int) -> ValidationPart:
    patients = again.patients
    if folds > patients.units:
        raise Refusal(msg("These data can be cut into {n:integer} folds at most.", n=patients.units))
    tested, failed = _held_out(again, [1 / folds] * folds)
    if failed > TOO_MANY_FAILED * folds:
        return _not_done(_failures(failed, folds))
    said = _resampled(again, model, failed, folds)
    how = msg("by {folds}-fold cross-validation on {n:integer} patients", folds=folds, n=tested.weights.sum())
    blocks = _tested(model, "cross_validation", how, tested, said.methods)
    method = msg(
        "The model was cross-validated in {n} folds (seed {seed:exact}), and the held-out predictions were pooled.",
        n=folds,
        seed=again.patients.seed,
    )
    return ValidationPart(blocks, said.notices, (method, *said.methods))


def _split_sample(again: Relearning, model: FittedModel[Any], share: float) -> ValidationPart:
    tested, failed = _held_out(again, [share])
    if failed:
        return _not_done(msg("The model has no finite estimate on the patients kept for fitting."))
    said, title = _resampled(again, model, 0, 1), msg("Split sample ({share:.0%} held out)", share=share)
    method = msg(
        "The model was refitted without a random {share:.0%} of the sample (seed {seed:exact}), and tested "
        "on that part.",
        share=share,
        seed=again.patients.seed,
    )
    how = msg("on {n:integer} patients held out at random", n=tested.weights.sum())
    blocks = _tested(model, "split_sample", how, tested, said.methods)
    return ValidationPart(blocks, tuple(_few_events(title, tested)), (method, *said.methods))


def _external(model: FittedModel[Any], external: ExternalData) -> ValidationPart:
    # Reading stored tables loads Parquet and the data steps, which no other fit needs.
    from analysis.blocks.validation.external import predict_external

    found, title = predict_external(external, model), msg("External validation")
    notes = tuple(exclusion_sentences(found.flow))
    how = msg("by external validation on {n:integer} other patients", n=found.tested.weights.sum())
    method = msg(
        "The model was tested, without refitting, on {n:integer} other patients.", n=found.tested.weights.sum()
    )
    blocks = _tested(model, "external", how, found.tested, notes)
    return ValidationPart(blocks, (*found.notices, *_few_events(title, found.tested)), (method,), external=found)


def _rarer_outcome(tested: Tested) -> float:
    """Infinite for an outcome without events."""
    if (events := tested.outcome.events) is None:
        return np.inf
    return float(
        min(tested.weights @ events, tested.weights @ (events == 0))
        if isinstance(tested.outcome, YesNo)
        else tested.weights @ events
    )


def _tested(model: FittedModel[Any], key: str, how: Text, tested: Tested, notes: tuple[Text, ...]) -> tuple[Block, ...]:
    if not _rarer_outcome(tested):
        raise Refusal(msg("The patients tested must include some with the event and some without."))
    return tested_blocks(key, how, model, tested, notes)


def _few_events(title: Text, tested: Tested) -> Iterator[Notice]:
    if (count := _rarer_outcome(tested)) < ENOUGH_EVENTS:
        finding = msg(
            "{validation}: only {n:integer} of the patients tested have the rarer outcome.", validation=title, n=count
        )
        yield Notice("few_test_events", finding, msg("With fewer than 100, these figures are imprecise."), "info")
