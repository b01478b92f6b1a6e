"""The checks that any model's design gets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.blocks.model.errors import error_notices
from analysis.blocks.model.left_out import left_out_notices
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sampled import sampling_notices
from analysis.core.errors import Refusal
from analysis.core.options import Action, Variable, changed, names_in, with_variable
from analysis.core.quantiles import quantiles
from analysis.core.text import Text, first_few, msg
from analysis.data.table import Kind
from analysis.design.coding import Factor, Linear, QuantileGroups
from analysis.design.curved import FractionalPolynomial
from analysis.design.forms import make_coding
from analysis.design.matrix import Design, Product
from analysis.design.sample import Sample
from analysis.estimators.firth import is_within_reach
from analysis.models.fitted import FittedModel
from analysis.models.spec import ModelSpec, Specified
from analysis.results.result import Notice

FEW_ROWS = 5
MOST_NAMED = 8
# Whole numbers with this many values at most, from 0 or 1, are often codes for categories.
FEW_CODES = 5
# In ranges of the variable: one unit of pH, or of a waist-to-hip ratio, is already more.
OVERSIZED_UNIT = 1.5
# In units across the variable's range: one gram of a birth weight gives a ratio such as 0.9995.
FINE_SPREAD = 0.5
# They rule out most variables without sorting a million values.
ENOUGH_FOR_QUARTILES = 10_000
TINY_UNIT = 300


def design_notices(design: Design, options: ModelSpec) -> tuple[Notice, ...]:
    return (
        *_collinear(design, options),
        *_sparse(design),
        *_forms(design, options),
        *left_out_notices(design.sample, options),
    )


def fit_notices(model: FittedModel[Any], options: ModelSpec) -> Iterator[Notice]:
    """The checks of any fit, in whichever analysis shows it."""
    small = model.outcome.size_notice(len(model.coefficients) - 1, model.design.sample.repeats)
    for notice in (*model.family.notices(model), *filter(None, [small])):
        yield (
            replace(notice, actions=firth_actions(model, options))
            if notice.code in ("separation", "few_events")
            else notice
        )
    yield from error_notices(model, options)
    yield from sampling_notices(model)


def firth_actions(model: FittedModel[Any], options: ModelSpec) -> tuple[Action, ...]:
    if (
        "firth" not in options.family.choices.get("method", ())
        or options.method == "firth"
        or not options.uses("method")
    ):
        return ()
    if not is_within_reach(model.fit.n, len(model.coefficients)):
        return ()
    return (Action(msg("Use Firth’s regression"), changed(options, method="firth", link="logit")),)


def without_term(options: Specified, term: Product) -> Specified:
    """The options without a term, nor the interactions that contain it."""
    kept = (other for other in options.terms if not set(term) <= set(names_in(other)))
    reduced = changed(options, terms=tuple(kept))
    return reduced.within_terms() if isinstance(reduced, ModelOptions) else reduced


def _collinear(design: Design, options: ModelSpec) -> list[Notice]:
    dropped = [coefficient for coefficient, kept in zip(design.all_coefficients, design.kept, strict=True) if not kept]
    notices = []
    for term in dict.fromkeys(coefficient.term for coefficient in dropped):
        own = [index for index, coefficient in enumerate(dropped) if coefficient.term == term]
        used = np.flatnonzero(design.aliases[:, own].any(axis=1) & design.kept)
        twins = list(dict.fromkeys(design.all_coefficients[index].term for index in used if index))
        is_whole = not len(design.columns[term])
        names = [design.term_title(term)] if is_whole else [dropped[index].title for index in own[:MOST_NAMED]]
        if twins:
            finding = msg(
                "Dropped: {names}. It duplicates {twins} exactly.",
                names=names,
                twins=list(map(design.term_title, twins)),
            )
        else:
            finding = msg("Dropped: {names}. No row has that combination.", names=names)
        if is_whole and len(term) == 1:
            why = msg("The data cannot tell such terms apart, so the later one is left out. The other estimates stand.")
        else:
            why = msg(
                "The effects that the data cannot tell apart have no estimate, and the remaining coefficients of these "
                "terms cannot be read one by one. The other estimates stand."
            )
        removable = [term] if is_whole or len(term) > 1 else list(dict.fromkeys([term, *twins]))[:2]
        actions = (
            Action(msg("Remove {term}", term=design.term_title(one)), without_term(options, one)) for one in removable
        )
        notices.append(Notice("collinear", finding, why, actions=tuple(actions)))
    return notices


def _sparse(design: Design) -> list[Notice]:
    sparse: list[Text] = []
    for coding in design.codings.values():
        if isinstance(coding, Factor):
            levels, titles = coding.level_of(coding.observed), coding.level_titles
        elif coding.is_indicator:
            levels, titles = coding.observed.astype(np.intp), ["0", "1"]
        else:
            continue
        counts = np.bincount(levels, design.sample.repeats)
        for level in np.flatnonzero(counts < FEW_ROWS):
            sparse.append(msg("{name} = {level} ({n})", name=coding.title, level=titles[level], n=round(counts[level])))
    if not sparse:
        return []
    finding = msg(
        "Categories with fewer than five rows: {categories}.",
        categories=first_few(sparse, MOST_NAMED),
    )
    why = msg("Their estimates are very uncertain. Merge each with a neighbouring category (Data menu).")
    return [Notice("sparse_category", finding, why)]


def spline_actions(sample: Sample, options: ModelSpec, name: str, analysis: str | None = None) -> tuple[Action, ...]:
    """No button where the values are too tied to place the knots."""
    curved = with_variable(options, name, form="spline")
    try:
        make_coding(sample, name, curved.variable(name))
    except Refusal:
        return ()
    return (Action(msg("Use a spline"), curved, analysis),)


def _forms(design: Design, options: ModelSpec) -> list[Notice]:
    notices = []
    for name, coding in design.codings.items():
        if isinstance(coding, QuantileGroups):
            finding = msg("{name} is cut into quantile groups.", name=coding.title)
            why = msg(
                "Groups help to see a shape, but in a final model they lose power, create artificial thresholds and "
                "leave residual confounding. Keep them only where the thresholds have a clinical meaning."
            )
            spline = spline_actions(design.sample, options, name)
            notices.append(Notice("quantile_groups", finding, why, "info", spline))
        elif isinstance(coding, FractionalPolynomial) and not options.variable(name).powers:
            finding = msg(
                "The powers of {name} were chosen on these data: {powers:exact}.",
                name=coding.title,
                powers=coding.powers,
            )
            notices.append(
                Notice("searched_powers", finding, msg("Its p-values and intervals ignore that search."), "info")
            )
        elif isinstance(coding, Linear) and options.variable(name) == Variable() and _looks_coded(coding):
            finding = msg("{name} holds a few whole numbers, and is treated as a measurement.", name=coding.title)
            why = msg("That suits a count or a score. If they are codes for categories, the result is meaningless.")
            actions = (
                Action(msg("Treat as categorical"), with_variable(options, name, type="categorical")),
                Action(msg("It is a number"), with_variable(options, name, type="continuous")),
            )
            notices.append(Notice("maybe_categorical", finding, why, "info", actions))
        elif isinstance(coding, Linear) and coding.per > OVERSIZED_UNIT * (width := coding.span[1] - coding.span[0]):
            finding = msg(
                "The effect of {name} is given for {amount}, but its values span only {width}.",
                name=coding.title,
                amount=coding.amount(coding.per),
                width=coding.amount(width),
            )
            why = msg("No two patients differ by that much, so the effect looks far larger than it is.")
            notices.append(
                Notice("oversized_unit", finding, why, actions=(_in_tens(coding, options, name, width / 2),))
            )
        elif isinstance(coding, Linear) and options.variable(name).per is None and np.ptp(coding.span) > TINY_UNIT:
            finding = msg(
                "The effect of {name} is given for only {amount}.", name=coding.title, amount=coding.amount(1)
            )
            why = msg("A larger step reads better and needs fewer decimals. It changes no p-value.")
            larger = _in_tens(coding, options, name, np.ptp(coding.span) / 3)
            notices.append(Notice("tiny_unit", finding, why, "info", (larger,)))
        elif isinstance(coding, Linear) and options.variable(name).per is None and _is_finely_spread(coding):
            finding = msg(
                "The effect of {name} is given for {amount}, which is more than most patients differ by.",
                name=coding.title,
                amount=coding.amount(1),
            )
            why = msg("A smaller step reads better. It changes no p-value.")
            smaller = _in_tens(coding, options, name, np.ptp(coding.outer_quartiles))
            notices.append(Notice("large_unit", finding, why, "info", (smaller,)))
    return notices


def _is_finely_spread(coding: Linear) -> bool:
    """As glucose in g/L is, for which one unit gives an odds ratio such as 38."""
    enough = coding.observed[:: len(coding.observed) // ENOUGH_FOR_QUARTILES + 1]
    if coding.is_indicator or np.ptp(quantiles(enough, (1, 3), 4)) > 2 * FINE_SPREAD:
        return False
    return bool(0 < np.ptp(coding.outer_quartiles) < FINE_SPREAD)


def _in_tens(coding: Linear, options: ModelSpec, name: str, most: float) -> Action:
    per = 10.0 ** int(np.floor(np.log10(most)))
    return Action(msg("Give it per {amount}", amount=coding.amount(per)), with_variable(options, name, per=per))


def _looks_coded(coding: Linear) -> bool:
    low, high = coding.span
    if coding.column.kind is not Kind.CONTINUOUS or low not in (0, 1) or not 2 <= high - low < FEW_CODES:
        return False
    return bool((coding.observed == np.round(coding.observed)).all())
