"""The rows and outcome that every model of one procedure shares, and the checks of those models."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from analysis.blocks.building.options import EitherOptions
from analysis.blocks.model.checks import design_notices, not_converged
from analysis.blocks.model.options import TermsOptions
from analysis.blocks.model.outcome import Outcome, read_outcome
from analysis.blocks.model.regression import Regression
from analysis.blocks.model.separation import separation_notice
from analysis.core.errors import Refusal
from analysis.core.options import Term, changed
from analysis.core.text import Text, compose, msg
from analysis.data.table import Table
from analysis.design.matrix import Design, term_variables
from analysis.design.sample import Sample, select_sample
from analysis.results.result import Action, Notice

ROWS_FOR_EACH_COEFFICIENT = 10


def common_rows(table: Table, options: EitherOptions, terms: Iterable[Term]) -> tuple[Sample, Outcome]:
    sample = select_sample(table, options, [options.outcome, *term_variables(terms)])
    column = sample[options.outcome]
    if options.model == "linear" and len(column.levels) == 2 and isinstance(column.levels[0].value, str):
        raise Refusal(msg("“{name}” has two categories: set “Kind of outcome” to yes/no.", name=column.title))
    return sample, read_outcome(sample, options.outcome, options.scale, options.event)


def outcome_facts(outcome: Outcome) -> tuple[Text, ...]:
    if outcome.is_binary:
        return (msg("Events ({event}): {n}.", event=outcome.title, n=int(outcome.values.sum())),)
    if outcome.scale == "log":
        return (msg("The outcome is on the log scale: coefficients, residuals and the fit refer to its logarithm."),)
    return ()


def comparison_method(outcome: Outcome) -> Text:
    if outcome.is_binary:
        return msg(
            "Logistic models of {outcome} were compared on the same rows, by likelihood ratios.", outcome=outcome.title
        )
    name = compose("ln({x})", x=outcome.title) if outcome.scale == "log" else outcome.title
    return msg("Linear models of {outcome} were compared on the same rows, by F tests.", outcome=name)


def variable_notices(design: Design, options: EitherOptions, outcome: Outcome) -> Iterator[Notice]:
    """The checks of a design, without the remedies that would remove a term."""
    if not outcome.is_binary and has_two_values(outcome):
        yield two_values_notice(outcome, Action(msg("Use logistic regression"), changed(options, model="logistic")))
    model = TermsOptions(id=options.id, variables=options.variables, outcome=options.outcome, terms=design.terms)
    for notice in design_notices(design, model):
        actions = (
            action if action.analysis else replace(action, options=changed(options, variables=action.options.variables))
            for action in notice.actions
            if action.analysis or action.options.variables != options.variables
        )
        yield replace(notice, actions=tuple(actions))


def has_two_values(outcome: Outcome) -> bool:
    values = outcome.values
    return not ((values > values.min()) & (values < values.max())).any()


def two_values_notice(outcome: Outcome, remedy: Action) -> Notice:
    finding = msg("{name} has only two values.", name=outcome.title)
    why = msg("A straight line can predict risks below 0 or above 1, and the residuals cannot be normal.")
    return Notice("binary_outcome", finding, why, actions=(remedy,))


def size_notices(model: Regression, actions: tuple[Action, ...] = ()) -> Iterator[Notice]:
    """Too few rows for the coefficients or, for a yes/no outcome, too few of the rarer kind."""
    slopes, count = len(model.coefficients) - 1, model.fit.n
    if model.outcome.is_binary:
        events = count * np.average(model.outcome.values, weights=model.design.sample.weights)
        count = round(min(events, count - events))
    if count >= ROWS_FOR_EACH_COEFFICIENT * slopes:
        return
    if model.outcome.is_binary:
        finding = msg("Only {ratio:.1f} events for each parameter; ten are advised.", ratio=count / slopes)
        why = msg("Odds ratios tend to be exaggerated, and the model to do worse on new patients. Use fewer terms.")
        yield Notice("few_events", finding, why, actions=actions)
    else:
        finding = msg("There are only {ratio:.1f} rows for each coefficient.", ratio=count / slopes)
        why = msg("Below about ten, the model follows the noise of this sample, and R² flatters it. Use fewer terms.")
        yield Notice("few_rows", finding, why, actions=actions)


def fit_notices(model: Regression) -> Iterator[Notice]:
    if model.separated is not None:
        yield separation_notice(model, model.separated)
    if not model.fit.converged:
        yield not_converged()
    yield from size_notices(model)


def distinct(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Several models often draw the same remark."""
    return tuple({notice.finding: notice for notice in notices}.values())
