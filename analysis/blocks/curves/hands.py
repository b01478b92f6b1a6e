"""Which curves are of a patient's affected hand, and which of their other one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves.traits import Traits
from analysis.core.errors import Refusal
from analysis.core.text import Text, msg, render
from analysis.data.recording_names import side_of
from analysis.data.table import Column
from analysis.estimators.curves import Flags
from analysis.results.result import Notice

AFFECTED, OTHER = msg("Affected hand"), msg("Other hand")
_BOTH = {"both", "bilateral", "bilatéral", "bilatérale", "b", "les deux", "deux"}


@dataclass(frozen=True, eq=False)
class Hands:
    """A curve is neither where its person is healthy, or has two affected hands."""

    affected: Flags
    other: Flags
    unsaid: Flags
    """The patient's side is missing, or names no hand."""

    @classmethod
    def of(cls, traits: Traits, is_healthy: Flags) -> "Hands":
        if not (traits.affected and traits.hand):
            neither = np.zeros(traits.count, bool)
            return cls(neither, neither, neither)
        own, said = _sides(traits.hand), _sides(traits.affected)
        one_sided = np.isin(said, [*own, "L", "R"]) & ~is_healthy
        unsaid = ~(one_sided | is_healthy | np.isin(said, list(_BOTH)))
        written = (said != "") & ~is_healthy
        if written.any() and not np.isin(said[written], [*own, *_BOTH]).any():
            raise Refusal(
                msg(
                    "“{affected}” must name a patient’s hand as “{hand}” does: {values}.",
                    affected=traits.affected.title,
                    hand=traits.hand.title,
                    values=list(traits.hand.level_titles[:4]),
                )
            )
        other = one_sided & (own != said)
        # Other hands alone are no group beside the rest.
        return cls(one_sided & ~other, other & ~other.all(), unsaid)


def _sides(column: Column) -> np.ndarray:
    """Empty where it is missing."""
    return np.array([*(side_of(render(level.title).strip()) for level in column.levels), ""])[column.codes]


def unsaid_notices(names: list[Text]) -> Iterator[Notice]:
    if names:
        finding = msg("No affected side is known for {names}.", names=names)
        why = msg("Both of their hands count as affected. Write left, right or both in the data.")
        yield Notice("no_side", finding, why, personal=True)
