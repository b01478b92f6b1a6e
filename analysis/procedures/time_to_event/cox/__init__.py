"""Cox's and Fine and Gray's regressions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from analysis.blocks.model.checks import without_term
from analysis.blocks.model.sections import Details
from analysis.blocks.model.wording import equation
from analysis.blocks.survival import proportional
from analysis.blocks.survival.checks import competing_notices, immortal_notices
from analysis.blocks.survival.proportional import Proportionality
from analysis.blocks.survival.times import usual_horizon
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, changed
from analysis.core.text import Text, compose, msg
from analysis.data.table import Table
from analysis.estimators.survival.concordance import Concordance
from analysis.estimators.survival.partial import Point
from analysis.models.families.cox import CoxModel, hazard_of, is_fine_gray
from analysis.procedures.modelling import model_procedure
from analysis.procedures.registry import load
from analysis.procedures.time_to_event.cox.options import CoxOptions
from analysis.procedures.time_to_event.cox.predictions import Forecast
from analysis.procedures.time_to_event.cox.residuals import influence_blocks, martingale_panels, schoenfeld_panels
from analysis.results.evidence import shown_in
from analysis.results.fields import MEASURE, figures_table, interval
from analysis.results.result import Block, Notice, Savable, Section, Sentences
from analysis.results.table import Field, ResultTable

MOST_STRATA_OFFERED = 12
# With more events, the interval of C is a few thousandths wide, and would double its cost.
MOST_EVENTS_FOR_LIMITS = 50_000


def _fit_table(model: CoxModel) -> ResultTable:
    fit = model.fit
    rows: list[tuple[Text, float, str]] = [(msg("Partial log-likelihood"), fit.loglik, "statistic")]
    if model.is_comparable and fit.rank and fit.separated is None:
        null = replace(fit, loglik=Point(fit.partial, np.zeros(len(fit.partial.x))).loglik, rank=0)
        test = fit.against(null)
        rows += [
            (msg("Likelihood-ratio χ²"), test.statistic, "statistic"),
            (msg("df"), test.df, "integer"),
            (msg("p"), test.p, "p"),
        ]
    rows += [(msg("AIC"), fit.aic, "statistic")] * model.has_aic
    return figures_table(
        "fit", msg("Fit"), rows, msg("The test asks whether the terms, taken together, bear on the hazard.")
    )


def _discrimination(model: CoxModel) -> ResultTable:
    fit, clusters = model.fit, model.errors.clusters
    fields, cells = [MEASURE, Field("value", msg("Value"), ".3f")], {"value": np.nan}
    if not fit.diverging.any():
        found = Concordance(fit.point.predictors, fit.partial.sets)
        cells["value"] = found.area
        if len(fit.partial.sets.rows) <= MOST_EVENTS_FOR_LIMITS:
            cells["low"], cells["high"] = found.limits(model.outcome.owners if clusters is None else clusters.codes)
            fields.append(interval(".3f"))
    reading = msg(
        "Of two patients, the chance that the model gave the higher risk to the one whose event came first: 0.5 is a "
        "toss of a coin, and 1 is perfect."
    )
    return ResultTable(
        "concordance", msg("Discrimination"), tuple(fields), [{"measure": msg("Harrell’s C"), **cells}], reading
    )


def _proportionality(model: CoxModel) -> tuple[Proportionality, Block]:
    found = proportional.proportionality(model)
    first = [column for term in found.failing for column in model.design.columns[term].tolist()]
    return found, schoenfeld_panels(model, first)


def _diagnostics(model: CoxModel) -> tuple[Proportionality, tuple[Block, ...], ResultTable]:
    parts = _discrimination, _proportionality, influence_blocks, martingale_panels
    discrimination, (found, panels), influence, martingales = model.fit.partial.spread(lambda part: part(model), parts)
    return found, (found.table(), panels, *martingales, *influence), discrimination


def _curves(label: Text, options: CoxOptions, group: str, **fields: object) -> Action:
    keys = "id", "filter", "variables", "outcome", "event", "time", "competing", "entry", "landmark"
    onset = options.onset if options.delayed == group else ""
    shared = {key: getattr(options, key) for key in keys}
    return Action(label, load("survival").options(**shared, group=group, onset=onset, **fields), "survival")


def _groupings(model: CoxModel) -> list[str]:
    return [
        name
        for name, coding in model.design.codings.items()
        if coding.is_discrete and len(coding.steps()) <= MOST_STRATA_OFFERED
    ]


def _remedies(model: CoxModel, options: CoxOptions, found: Proportionality) -> Iterator[Action]:
    outcome = hazard_of(model)
    name = next((term[0] for term in found.failing if len(term) == 1 and term[0] in _groupings(model)), "")
    title = name and model.design.codings[name].title
    if (
        name
        and not options.strata
        and len(model.design.codings) > 1
        and name not in (options.exposure, options.delayed)
    ):
        yield Action(msg("Stratify on {name}", name=title), changed(without_term(options, (name,)), strata=name))
    if not is_fine_gray(options):
        middle = float(f"{np.median(outcome.time[outcome.values > 0]):.2g}")
        yield Action(msg("Split time at {time}", time=outcome.duration(middle)), changed(options, periods=(middle,)))
    if name and not options.weights:
        yield _curves(msg("Compare restricted means"), options, name, compare="restricted_mean")
    if is_fine_gray(options):
        yield _cause_specific(options)


def _cause_specific(options: CoxOptions) -> Action:
    return Action(msg("Model the cause-specific hazard (Cox)"), changed(options, hazard="cause_specific"))


def _actions(model: CoxModel, options: CoxOptions) -> Iterator[Action]:
    groupings = _groupings(model)
    if name := options.exposure if options.exposure in groupings else next(iter(groupings), ""):
        title = model.design.codings[name].title
        if not options.weights:
            yield _curves(msg("Curves by {name}", name=title), options, name)
        if not options.by and len(model.design.codings) > 1:
            yield Action(msg("Adjusted curves by {name}", name=title), changed(options, by=name))
    if is_fine_gray(options):
        yield _cause_specific(options)
    elif options.competing and hazard_of(model).entry is None:
        yield Action(
            msg("Model the cumulative incidence (Fine–Gray)"),
            changed(options, hazard="subdistribution", method=None, periods=()),
        )


def describe(table: Table, options: CoxOptions, model: CoxModel) -> Details:
    outcome, sample = hazard_of(model), model.design.sample
    notices = [
        *competing_notices(sample, options),
        *immortal_notices(
            table,
            options,
            outcome,
            lambda name, onset, landmark: changed(options, delayed=name, onset=onset, landmark=landmark),
        ),
    ]
    horizon = options.horizon or usual_horizon(outcome)

    def predicted(shown: CoxModel, blocks: Callable[[Forecast], tuple[Block, ...]]) -> tuple[Block, ...]:
        """A prediction that cannot be made must not take the hazard ratios away."""
        try:
            return blocks(remembered(table, Forecast, shown, horizon))
        except Refusal as refusal:
            notices.append(Notice("not_predicted", msg("A prediction could not be made."), refusal.message))
            return ()

    @cache
    def predictions(shown: CoxModel) -> tuple[Block, ...]:
        patient = options.patient
        adjusted = predicted(shown, lambda forecast: forecast.adjusted(options.by)) if options.by else ()
        return (
            adjusted if patient is None else (*adjusted, *predicted(shown, lambda forecast: forecast.patient(patient)))
        )

    curves = [block for block in predictions(model) if block.key == "adjusted_curves"]
    accuracy = predicted(model, Forecast.calibration) if options.horizon and outcome.entry is None else ()
    methods: list[Text] = [
        shown_in(
            msg("Adjusted curves were standardised over the sample, with intervals by the delta method."),
            "adjusted_curves",
        )
    ] * bool(curves)
    methods += [msg("The AUC and the Brier score at the horizon were weighted for censoring.")] * bool(accuracy)
    savable = [Savable("relative_hazard", outcome.prediction_title, model.fit.point.relative, sample.members)]
    savable += [remembered(table, Forecast, model, horizon).savable()] if accuracy else []
    details = Details(
        notices=notices,
        methods=methods,
        savable=savable if outcome.owners is None and model.fit.undetermined is None else (),
        actions=tuple(_actions(model, options)),
        predictions=predictions,
        coefficients=(_fit_table(model),),
        figure="adjusted_curves" if curves else "forest",
    )
    if not model.fit.kept.any():
        return details
    found, diagnostics, discrimination = remembered(table, _diagnostics, model)
    if found.failing and options.periods:
        finding = msg(
            "For {terms}, report the hazard ratios by period: a single one is only an average.",
            terms=list(map(model.design.term_title, found.failing)),
        )
        notices.append(replace(found.notice(()), code="report_by_period", finding=finding))
    elif found.failing:
        notices.append(found.notice(list(_remedies(model, options, found))))
    if not accuracy and outcome.entry is None:
        offer = Action(msg("Check them at {time}", time=outcome.duration(horizon)), changed(options, horizon=horizon))
        accuracy = (Sentences("ask_horizon", (msg("Calibration and the AUC are measured at a horizon."),), (offer,)),)
    periods = (remembered(table, proportional.periods_table, model, options.periods),) if options.periods else ()
    methods += [
        found.method,
        *[shown_in(msg("Hazard ratios were also estimated period by period."), "periods")] * bool(periods),
    ]
    return replace(
        details,
        sections=(Section(msg("Proportional hazards and residuals"), diagnostics),),
        effects=periods,
        calibration=(discrimination, *accuracy),
        table="periods" if periods else "",
    )


def _equation(table: Table, options: CoxOptions) -> Text:
    return compose("{model}\n{legend}", model=equation(table, options), legend=msg("β₀: any function of time"))


PROCEDURE = model_procedure(
    CoxOptions, describe, "lung", CoxOptions(outcome="status", time="time", terms=("age", "sex", "wt.loss")), _equation
)
