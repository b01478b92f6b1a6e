"""What a selection's user must be told: the cost of missing values, and overrules that no longer apply."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.blocks.model.checks import MOST_NAMED
from analysis.core.errors import Refusal
from analysis.core.options import Action, changed
from analysis.core.text import compose, msg, plural
from analysis.data.table import Table
from analysis.design.matrix import term_variables
from analysis.design.sample import declared
from analysis.design.selection import Model, SelectionStep
from analysis.procedures.building.selection.options import SelectionOptions
from analysis.results.result import Notice


def require_coherent_roles(options: SelectionOptions) -> None:
    plan = options.plan
    if clash := next((name for name in plan.forced if name in (*options.mediators, *options.colliders)), None):
        raise Refusal(msg("“{name}” cannot be both always in the model and never in it.", name=clash))
    if not plan.candidates:
        raise Refusal(msg("Every candidate already has another role, so there is nothing to select."))
    if options.steps is not None and options.steps < 1:
        raise Refusal(msg("A selection has one step at least."))
    if unexplained := next((overrule for overrule in plan.overrules if not overrule.reason.strip()), None):
        raise Refusal(msg("Write the reason for overruling the decision on “{name}”.", name=unexplained.variable))


def missing_notices(
    table: Table, options: SelectionOptions, used: int, final: Model | None, compare: tuple[Action, ...]
) -> Iterator[Notice]:
    if used == len(table) or options.impute:
        return
    plan = options.plan
    names = options.outcome, *plan.forced, *plan.candidates
    absent = {name: ~declared(table[name], options.variable(name)).present for name in names}
    only_one = sum(absent.values(), np.zeros(len(table), np.intp)) == 1
    costs = {name: int(np.count_nonzero(absent[name] & only_one)) for name in plan.candidates}
    costly = sorted(filter(costs.__getitem__, costs), key=lambda name: -costs[name])[:MOST_NAMED]
    lost = len(table) - used
    finding = plural(
        "Every step uses the same rows, so missing values cost {n} row ({share:percent}).",
        "Every step uses the same rows, so missing values cost {n} rows ({share:percent}).",
        lost,
        share=lost / len(table),
    )
    why = msg("The selection may be biased if the patients left out differ from the others.")
    if costly:
        regained = [compose("{name} ({n})", name=table[name].title, n=costs[name]) for name in costly]
        why = msg("{why} Rows regained by doing without one candidate: {counts}.", why=why, counts=regained)
    actions = tuple(
        Action(
            msg("Do without {name}", name=table[name].title),
            changed(options, candidates=tuple(other for other in options.candidates if other != name)),
        )
        for name in costly[: min(2, len(plan.candidates) - 1)]
    )
    yield Notice("common_rows", finding, why, "warning" if lost > 0.05 * len(table) else "info", (*actions, *compare))
    if final is not None:
        complete = int(np.count_nonzero(~np.any([absent[name] for name in (names[0], *term_variables(final))], axis=0)))
        if complete > used:
            finding = msg(
                "Opened on its own, the final model will use {n} rows rather than {used}.", n=complete, used=used
            )
            why = msg("It no longer needs the variables that left, so its figures will differ a little from these.")
            yield Notice("final_rows", finding, why, "info")


def idle_overrules(options: SelectionOptions, steps: Sequence[SelectionStep]) -> Iterator[Notice]:
    applied = {decision.overrule for step in steps for decision in step.decisions}
    if idle := [overrule.variable for overrule in options.overrules if overrule not in applied]:
        forget = changed(options, overrules=tuple(filter(applied.__contains__, options.overrules)))
        yield Notice(
            "idle_overrule",
            msg("These overrules no longer change anything: {names}.", names=idle),
            msg("The rule now agrees with you, or that decision no longer arises."),
            "info",
            (Action(msg("Forget them"), forget),),
        )
