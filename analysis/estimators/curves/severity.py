"""How far a curve's shape and size lie from those of a reference group, once timing is set aside."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.warps import norm, srvf


@dataclass(frozen=True)
class Reference:
    velocity: Floats
    """The mean SRVF of the reference group's aligned curves."""

    @classmethod
    def of(cls, aligned: Floats) -> "Reference":
        return cls(srvf(aligned).mean(axis=0))

    def severity(self, aligned: Floats) -> Floats:
        """The amplitude distance over the reference's own size, which frees it of units."""
        return _relative_distance(srvf(aligned), self.velocity)


def severities(aligned: Floats, is_reference: Flags, people: Integers) -> Floats:
    """A member of the reference group is measured from the others, so as not to look healthier than they are."""
    velocities = srvf(aligned)
    own_sums = np.zeros((people.max() + 1, velocities.shape[1]))
    np.add.at(own_sums, people[is_reference], velocities[is_reference])
    others = is_reference.sum() - np.bincount(people, is_reference)[people, None]
    means = (own_sums.sum(axis=0) - own_sums[people]) / np.where(others > 0, others, np.nan)
    return _relative_distance(velocities, means)


def _relative_distance(velocities: Floats, reference: Floats) -> Floats:
    return norm(velocities - reference) / norm(reference)
