"""An outcome with several categories, ordered or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal, never_varies
from analysis.core.memory import cached_property
from analysis.core.options import Action, with_variable
from analysis.core.text import Text, first_few, joined, msg
from analysis.data.levels import reference_index
from analysis.data.table import Column
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.models.outcome import COMMON_OUTCOME, Outcome, few_events_notice
from analysis.models.spec import ModelSpec
from analysis.models.yes_no import Odds
from analysis.results.result import Notice

MOST_GRADES, MOST_CATEGORIES = 1000, 20
# More grades than this are shown in a few bands.
MOST_SHOWN, BANDS = 12, 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Share(Odds):
    """Falling in one category, or in a run of grades."""

    # As the fit numbers them.
    categories: range
    predictor_title = None
    adjusted_title = msg("Adjusted shares")
    marginal_titles = msg("Ratio of shares"), msg("Difference in shares")

    @property
    def prediction_title(self) -> Text:
        return msg("Predicted share")


@dataclass(frozen=True, eq=False, kw_only=True)
class Categories(Outcome):
    """`values` are positions among the levels of `column`."""

    column: Column

    is_multiplicative = True
    effect_title = msg("Odds ratio")
    effect_name = msg("odds ratio")
    the_effect = msg("the odds ratio")
    effect_wording = msg(
        "{opening}, the odds of a higher grade of {outcome} are multiplied by {value} "
        "(95% CI {low} to {high}; p {p:p_is})."
    )

    @property
    def has_two_values(self) -> bool:
        return False

    @property
    def codes(self) -> NDArray[np.intp]:
        return self.values.astype(np.intp)

    @property
    def titles(self) -> list[Text]:
        return [level.title for level in self.column.levels]

    @cached_property
    def bands(self) -> list[range]:
        return [range(level, level + 1) for level in range(len(self.column.levels))]

    def band_title(self, band: range) -> Text:
        first, last = (self.column.levels[level].title for level in (band[0], band[-1]))
        return first if len(band) == 1 else msg("{low} to {high}", low=first, high=last)

    def shares(self) -> Sequence[Share]:
        inside = (((self.values >= band[0]) & (self.values <= band[-1]), band) for band in self.bands)
        return [
            Share(self.name, self.band_title(band), rows.astype(np.float64), categories=band) for rows, band in inside
        ]

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        return np.sqrt(effects), COMMON_OUTCOME


class Grades(Categories):
    effect_name = msg("odds ratio of a higher grade")
    the_effect = msg("the odds ratio of a higher grade")
    formula = "logit P({y} > k) − δₖ"
    table_wording = msg("Odds ratios of a higher grade of {outcome}")

    @cached_property
    def bands(self) -> list[range]:
        count = len(self.column.levels)
        cuts: np.ndarray = np.arange(count)
        if count > MOST_SHOWN:
            cuts = np.quantile(self.codes, np.arange(1, BANDS) / BANDS, method="lower") + 1
        return [range(low, high) for low, high in pairwise(sorted({0, *map(int, cuts), count}))]

    @property
    def order(self) -> Text:
        titles = self.titles
        return joined(" < ", titles if len(titles) <= MOST_SHOWN else (*titles[:2], "…", titles[-1]))

    def facts(self, weights: Floats | None) -> Iterator[Text]:
        yield msg("{n} grades, in this order: {order}.", n=len(self.column.levels), order=self.order)

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        """What informs the fit is the patients outside the commonest grade."""
        counts = np.bincount(self.codes, weights)
        return few_events_notice(counts.sum() - counts.max(), slopes)


@dataclass(frozen=True, eq=False, kw_only=True)
class Unordered(Categories):
    reference: int

    formula = "ln(P({y} = k) / P₀)"
    table_wording = msg("Odds ratios of each category of {outcome}")

    @property
    def others(self) -> list[int]:
        return [level for level in range(len(self.column.levels)) if level != self.reference]

    @property
    def ranks(self) -> NDArray[np.intp]:
        """Each level's place in the fit, where the reference comes first."""
        return np.argsort([self.reference, *self.others])

    def shares(self) -> Sequence[Share]:
        places = (range(rank, rank + 1) for rank in self.ranks)
        return [replace(share, categories=place) for share, place in zip(super().shares(), places, strict=True)]

    def equations(self) -> Sequence[Outcome]:
        titles = self.titles
        names = (msg("{first} vs {second}", first=titles[one], second=titles[self.reference]) for one in self.others)
        return [Odds(self.name, name, (self.values == one) * 1.0) for name, one in zip(names, self.others, strict=True)]

    def facts(self, weights: Floats | None) -> Iterator[Text]:
        counts = np.bincount(self.codes, weights)
        sizes = [msg("{name}: {n}", name=title, n=round(n)) for title, n in zip(self.titles, counts, strict=True)]
        yield msg(
            "Each category is compared with “{reference}” ({sizes}).",
            reference=self.titles[self.reference],
            sizes=first_few(sizes, MOST_SHOWN),
        )

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        return few_events_notice(np.bincount(self.codes, weights).min(), slopes)


def _categories(sample: Sample, name: str, most: int) -> Column:
    column = sample.factor(name)
    if len(column.levels) < 2:
        raise never_varies(column.title)
    if len(column.levels) > most:
        raise Refusal(
            msg(
                "“{name}” has {n} different values, and this model takes {most} at most. Group them, or model it as a "
                "measurement.",
                name=column.title,
                n=len(column.levels),
                most=most,
            )
        )
    return column


def read_grades(sample: Sample, spec: ModelSpec) -> Grades:
    column = _categories(sample, spec.outcome, MOST_GRADES)
    grades = Grades(spec.outcome, column.title, column.codes.astype(np.float64), column=column)
    if column.has_worded_levels and not (column.ordered or spec.variable(spec.outcome).ordered):
        question = msg(
            "Do the values of “{name}” rise in this order: {order}? If not, put them in order in the variable’s "
            "description (Data tab).",
            name=column.title,
            order=grades.order,
        )
        agreed = Action(msg("Yes, in this order"), with_variable(spec, spec.outcome, ordered=True))
        raise Refusal(question, replies=(agreed,))
    return grades


def read_unordered(sample: Sample, spec: ModelSpec) -> Unordered:
    column = _categories(sample, spec.outcome, MOST_CATEGORIES)
    reference = reference_index(column, spec.base)
    return Unordered(spec.outcome, column.title, column.codes.astype(np.float64), column=column, reference=reference)
