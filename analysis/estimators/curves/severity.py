"""How far a curve lies from a reference group in strength, speed and shape, whenever its movements came."""

import numpy as np

from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.warps import compose, norm, signed_root


def profiles(curves: Floats, warps: Floats) -> Floats:
    """q∘γ. Without the factor √γ′ of the amplitude distance, a warp cannot hide a slow rise."""
    return compose(signed_root(np.gradient(curves, axis=1)), warps)


def severity(profiles: Floats, reference: Floats) -> Floats:
    """The L2 distance over the reference's own size, which frees it of units."""
    return norm(profiles - reference) / norm(reference)


def signed_severity(profiles: Floats, reference: Floats) -> Floats:
    """The share of the reference that a curve lacks: 0.3 for the reference at 70% of its force, −0.3 at 130%."""
    along = np.mean(profiles * reference, axis=-1) / norm(reference) ** 2
    # A profile grows as the square root of the force.
    return 1 - along * np.abs(along)


def references(profiles: Floats, is_reference: Flags, people: Integers) -> Floats:
    """A member of the reference group is measured from the others, so as not to look healthier than they are."""
    own_sums = np.zeros((people.max() + 1, profiles.shape[1]))
    np.add.at(own_sums, people[is_reference], profiles[is_reference])
    others = is_reference.sum() - np.bincount(people, is_reference)[people, None]
    return (own_sums.sum(axis=0) - own_sums[people]) / np.where(others > 0, others, np.nan)
