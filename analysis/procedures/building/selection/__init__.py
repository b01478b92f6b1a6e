"""Guided selection of a model's variables, as the courses teach it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from analysis.blocks.building.checks import comparison_methods, model_facts, variable_notices
from analysis.blocks.building.links import open_model, optimism_notice, selection_methods
from analysis.blocks.model.checks import firth_actions
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, Variable, changed
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.selection import Plan, SelectionStep, select
from analysis.procedures.base import Procedure
from analysis.procedures.building.selection.checks import idle_overrules, missing_notices, require_coherent_roles
from analysis.procedures.building.selection.options import SelectionOptions
from analysis.procedures.building.selection.result import SelectionResult
from analysis.procedures.building.selection.tables import (
    log_table,
    model_steps,
    model_tables,
    roles_table,
    screen_table,
)
from analysis.procedures.building.selection.wording import STAGES, reason, verdict
from analysis.procedures.building.selection.workspace import SelectionFits
from analysis.results.result import Answer, Notice, Section, Sentences


def compute(table: Table, options: SelectionOptions) -> SelectionResult:
    require_coherent_roles(options)
    plan = options.plan
    work = remembered(table, SelectionFits, table, options.spec, plan.without_rules)
    if plan.by_aic and not work.empty.has_aic:
        raise Refusal(msg("This model has no AIC that could be compared. Select by p-value."))
    coming = select(plan, work.fits)
    steps = tuple(islice(coming, options.steps))
    finished = next(coming, None) is None
    # The final model remembers only the overrules that shaped it.
    applied = tuple(decision.overrule for step in steps for decision in step.decisions if decision.overrule)
    followed = changed(plan, overrules=applied)
    roles = roles_table(table, plan)
    sections = (
        Section(
            msg("Final model") if finished else STAGES[steps[-1].stage],
            (_progress(work, options, followed, steps, finished),),
        ),
        *([Section(msg("Models"), model_tables(work, plan, steps))] if len(steps) > 1 or finished else []),
        Section(
            msg("How it was decided"),
            (*[roles] * bool(roles.rows), screen_table(work, steps[0]), log_table(work, plan, steps)),
        ),
    )
    # Each kind of trouble is told once, of the latest model that has it.
    troubles = {notice.code: notice for step in model_steps(steps) for notice in work.summary(step.model).notices}
    on_variables = list(variable_notices(work.design, options, work.outcome))
    # A selection has its own account of missing values, which takes over the buttons of a model's.
    compare = tuple(action for notice in on_variables if notice.code == "missing_values" for action in notice.actions)
    notices = (
        *(_with_remedy(notice, work, options) for notice in troubles.values()),
        *(notice for notice in on_variables if notice.code != "missing_values"),
        *missing_notices(table, options, len(work.sample), steps[-1].model if finished else None, compare),
        *((*idle_overrules(options, steps), optimism_notice()) if finished else ()),
    )
    return SelectionResult(
        msg("Guided selection for {outcome}", outcome=work.outcome.title),
        work.sample.flow,
        sections,
        notices,
        model_facts(work.empty),
        (*comparison_methods(work.empty), *selection_methods(table, followed, work.outcome)) if finished else (),
        answer=Answer(supporting=True),
        plan=plan,
        steps=steps,
        finished=finished,
    )


def _with_remedy(notice: Notice, work: SelectionFits, options: SelectionOptions) -> Notice:
    """Added last, since a button carries all the options and the fits outlive them."""
    return replace(notice, actions=firth_actions(work.empty, options)) if notice.code == "separation" else notice


def _progress(
    work: SelectionFits, options: SelectionOptions, plan: Plan, steps: Sequence[SelectionStep], finished: bool
) -> Sentences:
    terms, number = steps[-1].model, len(model_steps(steps))
    held = list(map(work.title, terms)) or [msg("no variable")]
    if finished:
        final = open_model(
            msg("Open the final model"), options, terms=terms, variables=work.spec.variables, selected_by=plan
        )
        again = Action(msg("Step through from the start"), changed(options, steps=1))
        line = msg("The selection ends with M{number}: {terms}.", number=number, terms=held)
        return Sentences("progress", (line,), (final, *[again] * (len(steps) > 1)))
    lines = (*_step_lines(work, plan, steps), msg("The model is now M{number}: {terms}.", number=number, terms=held))
    back = Action(msg("Go back one step"), changed(options, steps=len(steps) - 1))
    onwards = (
        Action(msg("Next step"), changed(options, steps=len(steps) + 1)),
        Action(msg("Run it all"), changed(options, steps=None)),
    )
    return Sentences("progress", lines, (*onwards, *[back] * (len(steps) > 1)))


def _step_lines(work: SelectionFits, plan: Plan, steps: Sequence[SelectionStep]) -> Iterator[Text]:
    step = steps[-1]
    if step.stage == "screen":
        out = [work.title(decision.variable) for decision in step.decisions if not decision.kept]
        yield msg("Step 1. Screened out: {names}.", names=out) if out else msg("Step 1. Every candidate goes on.")
    elif len(step.decisions) > 1:
        yield msg("Step {n}. No other variable can be removed.", n=len(steps))
    else:
        (decision,) = step.decisions
        said = {"name": work.title(decision.variable), "verdict": verdict(decision), "reason": reason(decision, plan)}
        yield msg("Step {n}. {name}: {verdict} ({reason}).", n=len(steps), **said)


PROCEDURE = Procedure(
    SelectionOptions,
    compute,
    "lbw",
    SelectionOptions(
        outcome="bwt",
        exposure="smoke",
        candidates=("age", "lwt", "race", "ui", "ht", "ptl"),
        variables={"race": Variable(type="categorical"), "ptl": Variable(type="continuous")},
    ),
)
