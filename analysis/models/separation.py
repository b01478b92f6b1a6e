"""Names what separates events from non-events."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, joined, msg, plural
from analysis.design.coding import Coding
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit
from analysis.models.outcome import Outcome
from analysis.results.result import Notice

MOST_CAUSES = 8


def separation_notice(design: Design, outcome: Outcome, fit: Fit) -> Notice:
    separated = fit.separated
    assert separated is not None
    causes = [*pure_cells(design, outcome.values), *_thresholds(design, outcome.values)]
    causes = causes or [_combination(design, fit)]
    if separated.all():
        kind = msg("Complete separation.")
        why = msg("The model predicts every row without error, so no odds ratio has an estimate.")
    else:
        count = int(separated.sum() if design.sample.repeats is None else design.sample.repeats[separated].sum())
        kind = plural("Quasi-complete separation, in {n} row.", "Quasi-complete separation, in {n} rows.", count)
        why = msg(
            "The likelihood keeps rising as these odds ratios go to zero or infinity, so they have no estimate. The "
            "other estimates come from the remaining rows, and are valid."
        )
    return Notice("separation", joined(" ", [kind, *causes[:MOST_CAUSES]]), why, "problem")


def limit_notice(design: Design, fit: Fit, causes: list[Text]) -> Notice:
    """For the likelihoods where a row may be separated from only some of its possible outcomes."""
    finding = joined(" ", [msg("Separation."), *(causes[:MOST_CAUSES] or [_combination(design, fit)])])
    why = msg(
        "The likelihood keeps rising as these ratios go to zero or infinity, so they have no estimate. The other "
        "estimates are valid. Merging categories often cures it."
    )
    return Notice("separation", finding, why, "problem")


def _combination(design: Design, fit: Fit) -> Text:
    width = len(design.gram)
    involved = (
        ()
        if fit.undetermined is None
        else np.flatnonzero(fit.undetermined[: width * fit.equations].any(axis=1)) % width
    )
    terms = list(map(design.term_title, design.terms_of(involved)))
    return msg("A combination of {terms} predicts the outcome without error.", terms=terms)


def _levels(coding: Coding) -> NDArray[np.intp]:
    return coding.level_of(coding.observed).astype(np.intp)


def cells_without(design: Design, present: NDArray[np.bool_]) -> Iterator[Text]:
    """Categories, and cells of interactions between categories, where this holds of no row."""
    explained = np.zeros(len(present), bool)
    for term in design.terms:
        codings = [design.codings[name] for name in term]
        if not all(coding.is_discrete for coding in codings):
            continue
        steps = [coding.steps() for coding in codings]
        shape = tuple(map(len, steps))
        cells = np.ravel_multi_index(tuple(map(_levels, codings)), shape)
        pure = (np.bincount(cells) > 0) & (np.bincount(cells, present) == 0)
        for cell in np.flatnonzero(pure & (np.bincount(cells, ~explained) > 0 if len(term) > 1 else True)):
            levels = np.unravel_index(cell, shape)
            yield design.describe({name: step[level] for name, step, level in zip(term, steps, levels, strict=True)})
        explained |= pure[cells]


def pure_cells(design: Design, y: Floats, *, full: bool = True) -> Iterator[Text]:
    """Those that hold no event or, with `full`, only events."""
    yield from (msg("No row with {where} has the event.", where=where) for where in cells_without(design, y > 0))
    for where in cells_without(design, y == 0) if full else ():
        yield msg("Every row with {where} has the event.", where=where)


def _thresholds(design: Design, y: Floats) -> Iterator[Text]:
    for coding in design.codings.values():
        if coding.is_discrete:
            continue
        events, others = coding.observed[y == 1], coding.observed[y == 0]
        if others.max() <= events.min():
            limit = coding.describe(others.max())
            yield msg("Every row with {name} above {limit} has the event.", name=coding.title, limit=limit)
        elif events.max() <= others.min():
            limit = coding.describe(events.max())
            yield msg("No row with {name} above {limit} has the event.", name=coding.title, limit=limit)
