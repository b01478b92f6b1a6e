"""The lasso and elastic net, for linear and logistic models."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.building.data import common_rows, outcome_facts, variable_notices
from analysis.blocks.model.checks import not_converged
from analysis.blocks.model.design import model_design
from analysis.blocks.model.outcome import Outcome
from analysis.blocks.model.wording import term_methods
from analysis.core.errors import Refusal
from analysis.core.options import Variable, changed
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import Design, expand
from analysis.estimators.elastic_net.folds import assign_folds
from analysis.estimators.elastic_net.path import Path, Solution, fit_path
from analysis.estimators.logistic import fit_binary
from analysis.procedures.base import Procedure, remembered
from analysis.procedures.building.penalised.figures import PENALTY, coefficient_path, error_curve, error_title
from analysis.procedures.building.penalised.options import RULES, PenalisedOptions
from analysis.results.fields import TERM
from analysis.results.result import Action, Notice, Result, Savable, Section, Sentences
from analysis.results.table import STRONG, Absent, Field, ResultTable

FEWEST_IN_A_FOLD = 3
# In a longer table, the coefficients at zero are counted and not listed.
MOST_LISTED = 30


@dataclass(frozen=True, eq=False)
class Fitted:
    design: Design
    outcome: Outcome
    path: Path
    # The cross-validated choices, by their key in RULES: a position on the path, and the fit there.
    choices: dict[str, tuple[int, Solution]]


def compute(table: Table, options: PenalisedOptions) -> Result:
    key = changed(options, penalty=None, rule="minimum")
    fitted = remembered(table, "penalised", key, lambda: _fit(table, options))
    design, outcome, path = fitted.design, fitted.outcome, fitted.path
    position, solution = fitted.choices[options.rule]
    penalty = float(path.penalties[position]) if options.penalty is None else options.penalty
    solution = solution if options.penalty is None else path.at(penalty)
    # The plots come before the tables, so that they stay still while the tables' lengths follow the handle.
    plots = error_curve(path, penalty), coefficient_path(design, path, penalty)
    tables = _coefficient_table(fitted, solution), _choices_table(fitted, options, penalty, solution)
    sections = (
        Section(msg("Choice of the penalty"), (_summary(options, penalty, solution), *plots)),
        Section(msg("Coefficients"), tables),
    )
    predicted = outcome.natural(design.matrix @ solution.coefficients)
    names = {"method": _method_name(options.mix), "outcome": outcome.title}
    return Result(
        msg("{method} for {outcome}", **names),
        design.sample.flow,
        sections,
        (*_notices(fitted, solution), *variable_notices(design, options, outcome)),
        outcome_facts(outcome),
        (*_methods(fitted, options, penalty), *term_methods(design)),
        (Savable("predicted", outcome.prediction_title, predicted, design.sample.members),),
    )


def _method_name(mix: float) -> Text:
    return {1.0: msg("Lasso"), 0.0: msg("Ridge regression")}.get(mix, msg("Elastic net"))


def _fit(table: Table, options: PenalisedOptions) -> Fitted:
    terms = (*options.unpenalised, *options.terms)
    sample, outcome = common_rows(table, options, terms)
    design = model_design(sample, terms, options.variables, outcome, drop_duplicates=False)
    free = set(map(frozenset, expand(options.unpenalised)))
    penalised = np.array([frozenset(coefficient.term) not in free for coefficient in design.coefficients[1:]])
    if not penalised.any():
        raise Refusal(msg("Every term is exempt from the penalty. Add a candidate, or use an ordinary regression."))
    y, count = outcome.values, min(options.folds, len(sample) // FEWEST_IN_A_FOLD)
    if count < 3 or (outcome.is_binary and min(y.sum(), len(y) - y.sum()) < 3):
        raise Refusal(msg("Cross-validation needs nine rows at least and, for a yes/no outcome, three of each kind."))
    exempt = np.append(True, ~penalised)
    if outcome.is_binary and free and fit_binary(design.matrix[:, exempt], y).separated is not None:
        raise Refusal(
            msg(
                "The terms exempt from the penalty ({terms}) predict some rows without error (separation), so "
                "their odds ratios have no estimate. Penalise them too.",
                terms=[design.term_title(term) for term in design.terms if frozenset(term) in free],
            )
        )
    x = design.matrix[:, 1:]
    fold = assign_folds(x, y, count, options.seed, stratified=outcome.is_binary)
    path = fit_path(x, y, fold, binary=outcome.is_binary, mix=options.mix, penalised=penalised)
    positions = {"minimum": path.minimum, "one_se": path.one_se}
    return Fitted(design, outcome, path, {rule: (at, path.at(path.penalties[at])) for rule, at in positions.items()})


def _choices_table(fitted: Fitted, options: PenalisedOptions, penalty: float, solution: Solution) -> ResultTable:
    path = fitted.path

    def row(name: Text, value: float, fit: Solution, used: bool) -> dict[str, Any]:
        kept = int(np.count_nonzero(fit.standardised))
        return {"choice": name, "penalty": value, "kept": kept, "explained": fit.explained, STRONG: used}

    rows = [
        row(RULES[rule], path.penalties[at], fit, fit is solution) | {"error": path.error[at], "se": path.error_se[at]}
        for rule, (at, fit) in fitted.choices.items()
    ]
    if options.penalty is not None:
        rows.append(row(msg("Your choice"), penalty, solution, True))
    fields = (
        Field("choice", msg("Choice"), "text"),
        Field("penalty", PENALTY),
        Field("kept", msg("Coefficients kept"), "integer"),
        Field("error", error_title(path), "precise", beside=Field("se", "")),
        Field("explained", msg("Deviance explained") if path.folds.binary else "R²", "percent"),
    )
    reading = msg(
        "The row in bold is in use. The lowest error predicts best; the one-SE choice gives up a little of that for a "
        "simpler and more stable model. The last column is measured on the fitted rows, so it is optimistic."
    )
    return ResultTable("penalties", msg("Penalties"), fields, rows, reading)


def _coefficient_table(fitted: Fitted, solution: Solution) -> ResultTable:
    design, ratios = fitted.design, fitted.outcome.is_multiplicative
    intercept, *slopes = design.coefficients
    rows: list[dict[str, Any]] = [{"term": intercept.title, "estimate": design.origin @ solution.coefficients}]
    for coefficient, value, scaled in zip(slopes, solution.coefficients[1:], solution.standardised, strict=True):
        if value:
            ratio = {"ratio": np.exp(value)} if ratios else {}
            rows.append({"term": coefficient.title, "estimate": value, **ratio, "standardised": scaled})
        elif len(slopes) <= MOST_LISTED:
            rows.append({"term": coefficient.title, "estimate": Absent(msg("0 (left out)"))})
    fields = (
        TERM,
        Field("estimate", msg("Coefficient"), "precise"),
        *[Field("ratio", fitted.outcome.effect_title, "ratio")] * ratios,
        Field("standardised", msg("Standardised coefficient")),
    )
    reading = msg(
        "Coefficients are in the units of the data, and shrunk towards zero on purpose. The standardised ones, for one "
        "standard deviation of each variable, can be compared with one another."
    )
    note = msg("There are no p-values or intervals: the usual ones are not valid after a penalty.")
    return ResultTable("coefficients", msg("Penalised coefficients"), fields, rows, reading, (note,))


def _summary(options: PenalisedOptions, penalty: float, solution: Solution) -> Sentences:
    counts = {"kept": int(np.count_nonzero(solution.standardised)), "total": len(solution.standardised)}
    line = msg("Coefficients kept at λ = {penalty}: {kept} of {total}.", penalty=penalty, **counts)
    actions = tuple(
        Action(title, changed(options, penalty=None, rule=rule))
        for rule, title in RULES.items()
        if options.penalty is not None or rule != options.rule
    )
    return Sentences("summary", (line,), actions)


def _notices(fitted: Fitted, solution: Solution) -> Iterator[Notice]:
    if not solution.converged:
        yield not_converged()
    if fitted.path.minimum == 0:
        finding = msg("No candidate improves the prediction of unseen rows.")
        yield Notice("no_signal", finding, msg("Any that a smaller penalty keeps is likely to be noise."), "info")


def _methods(fitted: Fitted, options: PenalisedOptions, penalty: float) -> Iterator[Text]:
    said = {"outcome": fitted.outcome.title, "mix": options.mix, "penalty": penalty}
    if fitted.outcome.is_binary:
        yield msg("{outcome} was modelled by elastic-net logistic regression (α = {mix:exact}, λ = {penalty}).", **said)
    else:
        yield msg("{outcome} was modelled by elastic-net linear regression (α = {mix:exact}, λ = {penalty}).", **said)
    yield from outcome_facts(fitted.outcome) if options.scale == "log" else ()
    yield msg("Variables were standardised for the penalty; coefficients are given on their original scale.")
    folds = {"folds": len(fitted.path.folds.held_out), "seed": options.seed}
    if options.penalty is None and options.rule == "minimum":
        yield msg("λ minimised the error of a {folds}-fold cross-validation (seed {seed:exact}).", **folds)
    elif options.penalty is None:
        yield msg(
            "λ followed the one-standard-error rule in a {folds}-fold cross-validation (seed {seed:exact}).", **folds
        )
    if options.unpenalised:
        names = list(map(fitted.design.term_title, expand(options.unpenalised)))
        yield msg("These terms were not penalised: {names}.", names=names)


PROCEDURE = Procedure(
    PenalisedOptions,
    compute,
    "lbw",
    PenalisedOptions(
        outcome="bwt",
        terms=("age", "lwt", "race", "smoke", "ht", "ui"),
        variables={"race": Variable(type="categorical")},
    ),
)
