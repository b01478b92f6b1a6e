"""The lasso and elastic net, for the families that take a penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.building.checks import variable_notices
from analysis.blocks.model.wording import term_methods
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, Variable, changed
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import Design, expand
from analysis.estimators.elastic_net.path import Path, Solution
from analysis.models.family import Penalties, not_converged
from analysis.models.fitting import full_design, model_sample
from analysis.models.outcome import Outcome
from analysis.procedures.base import Procedure
from analysis.procedures.building.penalised.figures import PENALTY, coefficient_path, error_curve, error_title
from analysis.procedures.building.penalised.options import RULES, PenalisedOptions
from analysis.results.fields import TERM
from analysis.results.result import Notice, Result, Savable, Section, Sentences
from analysis.results.table import STRONG, Absent, Field, ResultTable

FEWEST_IN_A_FOLD = 3
# In a longer table, the coefficients at zero are counted and not listed.
MOST_LISTED = 30


@dataclass(frozen=True, eq=False)
class Penalised:
    design: Design
    outcome: Outcome
    path: Path
    # The cross-validated choices, by their key in RULES: a position on the path, and the fit there.
    choices: dict[str, tuple[int, Solution]]


def compute(table: Table, options: PenalisedOptions) -> Result:
    key = changed(options, penalty=None, rule="minimum")
    fitted = remembered(table, _fit, table, key)
    design, outcome, path = fitted.design, fitted.outcome, fitted.path
    position, solution = fitted.choices[options.rule]
    penalty = float(path.penalties[position]) if options.penalty is None else options.penalty
    solution = solution if options.penalty is None else path.at(penalty)
    # The plots come before the tables, so that they stay still while the tables' lengths follow the handle.
    plots = error_curve(path, penalty), coefficient_path(design, path, penalty)
    tables = (
        _coefficient_table(fitted, solution, options.family.has_intercept),
        _choices_table(fitted, options, penalty, solution),
    )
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
        tuple(outcome.facts(None)),
        (*_methods(fitted, options, penalty), *term_methods(design, outcome)),
        (Savable("predicted", outcome.prediction_title, predicted, design.sample.members),),
    )


def _method_name(mix: float) -> Text:
    return {1.0: msg("Lasso"), 0.0: msg("Ridge regression")}.get(mix, msg("Elastic net"))


def _fit(table: Table, options: PenalisedOptions) -> Penalised:
    spec = options.spec.with_terms((*options.unpenalised, *options.terms))
    sample = model_sample(table, spec)
    if sample.flow.repeats_patients or (spec.delayed and spec.landmark is None):
        raise Refusal(msg("Cross-validation needs one row for each patient, but some patients have several."))
    _, design, outcome = full_design(spec, sample)
    free = set(map(frozenset, expand(options.unpenalised)))
    penalised = np.array([frozenset(coefficient.term) not in free for coefficient in design.coefficients[1:]])
    if not penalised.any():
        raise Refusal(msg("Every term is exempt from the penalty. Add a candidate, or use an ordinary regression."))
    count = min(options.folds, len(sample) // FEWEST_IN_A_FOLD)
    if count < 3:
        raise Refusal(msg("Cross-validation needs nine rows at least."))
    assert isinstance(spec.family, Penalties)
    path = spec.family.path(design, outcome, penalised, options.mix, count, options.seed)
    positions = {"minimum": path.minimum, "one_se": path.one_se}
    return Penalised(design, outcome, path, {rule: (at, path.at(path.penalties[at])) for rule, at in positions.items()})


def _choices_table(fitted: Penalised, options: PenalisedOptions, penalty: float, solution: Solution) -> ResultTable:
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
        Field("explained", msg("Deviance explained") if path.is_deviance else "R²", "percent"),
    )
    reading = msg(
        "The row in bold is in use. The lowest error predicts best; the one-SE choice gives up a little of that for a "
        "simpler and more stable model. The last column is measured on the fitted rows, so it is optimistic."
    )
    return ResultTable("penalties", msg("Penalties"), fields, rows, reading)


def _coefficient_table(fitted: Penalised, solution: Solution, has_intercept: bool) -> ResultTable:
    design, ratios = fitted.design, fitted.outcome.is_multiplicative
    intercept, *slopes = design.coefficients
    rows: list[dict[str, Any]] = [
        {"term": intercept.title, "estimate": design.origin @ solution.coefficients}
    ] * has_intercept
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


def _notices(fitted: Penalised, solution: Solution) -> Iterator[Notice]:
    if not solution.converged:
        yield not_converged()
    if fitted.path.minimum == 0:
        finding = msg("No candidate improves the prediction of unseen rows.")
        yield Notice("no_signal", finding, msg("Any that a smaller penalty keeps is likely to be noise."), "info")


def _methods(fitted: Penalised, options: PenalisedOptions, penalty: float) -> Iterator[Text]:
    said = {"outcome": fitted.outcome.title, "mix": options.mix, "penalty": penalty}
    assert isinstance(options.family, Penalties)
    yield msg(
        "{outcome} was modelled by {model} with an elastic-net penalty (α = {mix:exact}, λ = {penalty}).",
        model=options.family.penalised_name,
        **said,
    )
    yield from fitted.outcome.facts(None) if options.spec.log_outcome else ()
    yield msg("Variables were standardised for the penalty; coefficients are given on their original scale.")
    folds = {"folds": fitted.path.fold_count, "seed": options.seed}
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
