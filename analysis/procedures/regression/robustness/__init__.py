"""How robust is my result? One effect under every reasonable analysis, and its E-value."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from analysis.blocks.building.links import open_in
from analysis.blocks.charts.forest import forest_plot
from analysis.blocks.model import e_value as e_values
from analysis.blocks.model.checks import fit_notices
from analysis.blocks.model.e_value import EValue
from analysis.blocks.model.errors import error_methods
from analysis.blocks.model.imputed import imputation_methods
from analysis.blocks.model.propensity_wording import caliper_methods
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, names_in
from analysis.core.text import Text, compose, first_few, joined, listed, msg, number
from analysis.data.table import Table
from analysis.design.coding import Factor
from analysis.models.propensity.balance import LIMIT
from analysis.procedures.base import Procedure
from analysis.procedures.regression.robustness.lines import INFLUENTIAL, Variants, variants_of
from analysis.procedures.regression.robustness.options import RobustnessOptions
from analysis.results.fields import N, P, interval, under_heading
from analysis.results.figure import AxisTable
from analysis.results.result import Answer, Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

LEVEL, MOST_NAMED = 0.05, 8
ANALYSIS, WHOM = Field("term", msg("Analysis"), "text"), Field("whom", msg("About"), "text")
HEADINGS = {
    "crude": msg("Not adjusted"),
    "conditional": msg("Conditional: like patients"),
    "marginal": msg("Marginal: whole groups"),
}
READING = msg(
    "A conditional effect compares patients who are alike in the other variables. A marginal one compares whole "
    "groups, so an odds or hazard ratio lies nearer to 1 even without bias: compare the lines within each heading. "
    "They all share the same patients and confounders, so their agreement does not rule out an unmeasured one."
)


def compute(table: Table, options: RobustnessOptions) -> Result:
    exposure = options.exposure
    terms = (exposure, *(term for term in options.terms if exposure not in names_in(term)))
    modifiers = [name for term in options.terms if exposure in names_in(term) for name in names_in(term)]
    spec = options.spec.with_terms(dict.fromkeys([*terms, *modifiers]))
    if len(spec.terms) < 2:
        raise Refusal(msg("Choose a variable for “{role}”.", role=msg("Confounders")))
    variants = remembered(table, variants_of, table, spec, exposure, options.level)
    model, main = variants.model, variants.main
    outcome, sample = model.outcome, model.design.sample
    rows: list[dict[str, Any]] = []
    for kind, lines in groupby(variants.lines, lambda line: line.kind):
        own = ({"term": line.title, "whom": line.whom, "n": line.n, **line.cells} for line in lines)
        rows += under_heading("term", HEADINGS[kind], own)
    said = {"exposure": _followed(variants), "outcome": outcome.subject}
    forest = forest_plot(
        "forest",
        msg("{exposure} and {outcome}: sensitivity analyses", **said),
        outcome.effect_title,
        rows,
        ratios=outcome.is_multiplicative,
        left=(ANALYSIS, WHOM, N),
        right=(),
        reading=READING,
    )
    fields = ANALYSIS, WHOM, N, Field("estimate", outcome.effect_title), interval(), P
    title = msg("{exposure} and {outcome}, under each analysis", **said)
    figures = np.array([main.cells[key] for key in ("estimate", "low", "high")])
    sensitivity = [EValue.of_effect(outcome, figures, sample.weights)] if main.exists else []
    forest = replace(forest, below=AxisTable((), sensitivity[0].caption)) if sensitivity else forest
    reading = Sentences("conclusion", (*_verdict(variants), *(one.sentence for one in sensitivity)))
    blocks: tuple[Block, ...] = (
        reading,
        forest,
        *(one.table for one in sensitivity),
        ResultTable("estimates", title, fields, rows, READING),
    )
    return Result(
        msg("Robustness: {exposure} and {outcome}", exposure=variants.effect.coding.title, outcome=outcome.subject),
        (variants.imputed if spec.impute and variants.imputed else sample).flow,
        (Section(msg("Sensitivity analysis"), blocks),),
        (*fit_notices(model, options), *_notices(variants, set(modifiers) - {exposure})),
        methods=(*model.family.methods(model), *error_methods(model), *_methods(variants)),
        actions=tuple(_actions(variants, options)),
        answer=Answer(table=None, figure="forest"),
    )


def _followed(variants: Variants) -> Text:
    effect = variants.effect
    change = effect.change.label
    if isinstance(effect.coding, Factor):
        change = msg("{first} vs {second}", first=change, second=effect.coding.describe(effect.change.start))
    return compose("{name} ({change})", name=effect.coding.title, change=change)


def _verdict(variants: Variants) -> Iterator[Text]:
    """It states what the lines show. Losing significance along with patients is not called a disagreement."""
    outcome, main = variants.model.outcome, variants.main
    lines = [line for line in variants.lines if line.kind != "crude" and line.exists and line.is_fair]
    if len(lines) < 2 or not main.exists:
        return
    values = [line.cells["estimate"] for line in lines]
    style = outcome.effect_style(main.cells["low"], main.cells["high"])
    low, high = (number(end(values), style) for end in (min, max))
    yield msg(
        "For {exposure}, the adjusted {measure} was {value}, and it lay between {low} and {high} in the {n} adjusted "
        "analyses.",
        exposure=_followed(variants),
        measure=outcome.effect_name,
        n=len(lines),
        value=outcome.written(main.cells["estimate"], main.cells["low"], main.cells["high"])["value"],
        low=low,
        high=high,
    )
    clear = [line for line in lines if line.cells["p"] < LEVEL]
    if len({line.cells["estimate"] > outcome.is_multiplicative for line in clear}) > 1:
        yield msg("They disagreed: some showed a significant effect in one direction, and some in the other.")
    elif len(clear) == len(lines):
        yield msg("The effect was significant, and in the same direction, in all of them.")
    elif not clear:
        yield msg("The effect was significant in none of them.")
    else:
        yield msg("The effect was significant in {n} of them.", n=len(clear))
    if unfair := [line.title for line in variants.lines if not line.is_fair]:
        yield msg("Not counted, because the groups remained far apart: {names}.", names=unfair)


def _notices(variants: Variants, modifiers: set[str]) -> Iterator[Notice]:
    sample, titles = variants.model.design.sample, dict[str, list[Text]]()
    for title, why in variants.skipped:
        titles.setdefault(repr(why), []).append(title)
    for why in {repr(why): why for _, why in variants.skipped}.values():
        yield Notice("not_done", msg("Not done: {names}.", names=titles[repr(why)]), why, "info")
    if modifiers:
        names = [sample[name].title for name in sorted(modifiers)]
        finding = msg("The exposure’s interaction with {names} is left out here.", names=names)
        yield Notice("interaction_left_out", finding, msg("Each line is then one average effect."), "info")
    if unbalanced := [line for line in variants.lines if line.imbalance > LIMIT]:
        quoted = [compose("{name} ({size:.2f})", name=line.title, size=line.imbalance) for line in unbalanced]
        finding = msg("Standardised differences remain above 0.1: {names}.", names=quoted)
        why = msg("Look at the balance in the propensity score analysis before you rely on these lines.")
        yield Notice("imbalance", finding, why, "info")
    if variants.any_is_influential:
        members, rows = sample.members, variants.influential
        who = first_few(dict.fromkeys(map(members.first_id, rows)), MOST_NAMED)
        finding = msg(
            "These patients each move the estimate by over half a standard error: {ids}.", ids=joined(", ", who)
        )
        why = msg(
            "Check them for typing errors. A true value should stay: report whether the conclusions depend on it."
        )
        yield Notice("influential", finding, why, "info", personal=True, rows=tuple(members.grid_rows[rows].tolist()))


def _methods(variants: Variants) -> Iterator[Text]:
    done, design = {line.key for line in variants.lines}, variants.model.design
    yield msg(
        "In sensitivity analyses, the effect of {exposure} was estimated with and without adjustment for {names}.",
        exposure=variants.effect.coding.title,
        names=listed(design.term_title(term) for term in design.terms if term != (variants.exposure,)),
    )
    if variants.imputed is not None:
        yield from imputation_methods(variants.imputed, variants.spec)
    if "without_influential" in done and variants.any_is_influential:
        yield msg(
            "The model was refitted without the patients who alone moved that effect by over {size:exact} standard "
            "errors (DFBETAS).",
            size=INFLUENTIAL,
        )
    elif "without_influential" in done:
        yield msg("The model was refitted without the patient who had the most influence on that effect (DFBETA).")
    if done & {"matching", "ate", "overlap"}:
        yield msg("Marginal effects rested on a propensity score, from a logistic regression on the same variables.")
    if variants.matched is not None:
        yield msg(
            "Matching was 1:1, on the nearest logit of the score, without replacement, with standard errors clustered "
            "by pair."
        )
        yield from caliper_methods(variants.matched)
    if done & {"ate", "overlap"}:
        yield msg(
            "Weighting used inverse probabilities of treatment (ATE) and overlap weights, with sandwich standard "
            "errors that allow for the estimation of the score."
        )
    yield e_values.METHOD


def _actions(variants: Variants, options: RobustnessOptions) -> Iterator[Action]:
    if any(line.kind == "marginal" for line in variants.lines):
        label = msg("Open the propensity score analysis")
        yield open_in("propensity", label, options, exposure=options.exposure, terms=variants.confounders)


PROCEDURE = Procedure(
    RobustnessOptions,
    compute,
    "lbw",
    RobustnessOptions(model="logistic", outcome="low", exposure="smoke", terms=("age", "lwt", "race", "ht")),
)
