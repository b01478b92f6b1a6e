"""The model as points to add up on paper (after Sullivan and others 2004)."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, compose, msg
from analysis.data.table import Kind
from analysis.design.coding import Coding
from analysis.estimators.algebra import Floats
from analysis.models.fitted import FittedModel

# The strongest variable spans this many points.
MOST_POINTS = 10
BANDS = 4


@dataclass(frozen=True, eq=False)
class Item:
    """One variable of a score, with the points of each of its categories or bands."""

    coding: Coding
    # Where each band but the first starts. None for categories.
    cuts: Floats | None
    points: NDArray[np.intp]

    @property
    def titles(self) -> list[Text]:
        coding = self.coding
        if self.cuts is None:
            return list(map(coding.describe, coding.steps()))
        if not len(self.cuts):
            return [msg("Any value")]
        is_date = coding.column.kind is Kind.DATE
        edges = [coding.describe(cut) if is_date else compose("{x:exact}", x=cut) for cut in self.cuts]
        middle = (msg("{low} to under {high}", low=low, high=high) for low, high in pairwise(edges))
        return [msg("Under {x}", x=edges[0]), *middle, msg("{x} or more", x=edges[-1])]


def can_be_scored(model: FittedModel[Any]) -> bool:
    design, fit = model.design, model.fit
    is_additive = all(len(term) == 1 for term in design.terms)
    return bool(design.terms) and is_additive and fit.converged and fit.separated is None


def score_items(model: FittedModel[Any]) -> dict[str, Item]:
    """Empty where the model gives no score."""
    codings = model.design.codings if can_be_scored(model) else {}
    cuts = {name: None if coding.is_discrete else _round_cuts(coding) for name, coding in codings.items()}
    effects = {name: _effects(model, name, own) for name, own in cuts.items()}
    widest = max((own.max() for own in effects.values()), default=0)
    if not widest > 0:
        return {}
    points = {name: np.round(own * MOST_POINTS / widest).astype(np.intp) for name, own in effects.items()}
    return {name: _item(coding, cuts[name], points[name]) for name, coding in codings.items()}


def totals_of(items: Mapping[str, Item], settings: Mapping[str, Floats]) -> NDArray[np.intp]:
    return np.sum(
        [item.points[_places(item.coding, item.cuts, settings[name])] for name, item in items.items()], axis=0
    )


def _item(coding: Coding, cuts: Floats | None, points: NDArray[np.intp]) -> Item:
    """Neighbouring bands with the same points are one band."""
    if cuts is None:
        return Item(coding, None, points)
    differs = np.diff(points) != 0
    return Item(coding, cuts[differs], points[np.append(True, differs)])


def _places(coding: Coding, cuts: Floats | None, settings: Floats) -> NDArray[np.intp]:
    return coding.level_of(settings).astype(np.intp) if cuts is None else np.searchsorted(cuts, settings, side="right")


def _effects(model: FittedModel[Any], name: str, cuts: Floats | None) -> Floats:
    """The mean effect of each category or band, above the lowest."""
    design, coding = model.design, model.design.codings[name]
    places, columns, weights = _places(coding, cuts, coding.observed), design.columns[name,], design.sample.frequencies
    sums = np.bincount(places, weights * (design.matrix[:, columns] @ model.coefficients[columns]))
    effects = sums / np.bincount(places, weights)
    return effects - effects.min()


def _round_cuts(coding: Coding) -> Floats:
    """Near the quartiles, at figures that are easy to remember. Each starts a band that holds some rows."""
    values = np.unique(coding.observed)
    if len(values) <= BANDS + 1:
        return values[1:]
    low, high = coding.outer_quartiles
    exponent = int(np.floor(np.log10((high - low) / 2)))
    step = max(size * 10.0**exponent for size in (1, 2, 5) if size * 10.0**exponent <= (high - low) / 2 * (1 + 1e-9))
    # 6 × 0.2 is a little over 1.2, which would put a patient at 1.2 in the band below.
    cuts = np.round(np.round(np.append(coding.quartiles, high) / step) * step, -exponent)
    places, first = np.unique(np.searchsorted(values, cuts), return_index=True)
    inside = cuts[first[(places > 0) & (places < len(values))]]
    return inside if len(inside) else values[[len(values) // 2]]
