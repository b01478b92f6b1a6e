"""How well a cut-off that was chosen on some patients does on others."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.roc import Roc

SPLITS, HELD_OUT = 500, 0.1
# Each split of a large study holds out enough patients for fewer splits to be as steady.
LARGE_STUDY, SPLITS_IF_LARGE = 2_000, 100
# Beyond this many scores, neighbours are pooled: with so many patients there is little optimism to find.
MOST_SCORES = 300

# From sensitivities and specificities by cut-off, along the last axis: the position that it chooses.
Rule = Callable[[Floats, Floats], NDArray[np.intp]]


def youden(sensitivity: Floats, specificity: Floats) -> NDArray[np.intp]:
    """Of the cut-offs that give the highest sensitivity plus specificity, the lowest."""
    return np.argmax(np.round(sensitivity + specificity, 12), axis=-1)


def reaching(target: float) -> Rule:
    """The highest cut-off that still reaches this sensitivity."""
    return lambda sensitivity, _: np.count_nonzero(sensitivity >= target - 1e-12, axis=-1) - 1


def chosen_position(roc: Roc, rule: Rule) -> int:
    return int(rule(roc.sensitivity[:-1], roc.specificity[:-1]))


def corrected_accuracy(roc: Roc, rule: Rule, seed: int) -> tuple[float, float]:
    """The sensitivity and specificity of the chosen cut-off, less their optimism.

    That is how much better a cut-off chosen again in each split does on the patients kept than on those held out.
    The bootstrap would remove only two thirds of this optimism, since a maximum is not a smooth statistic.
    """
    checkpoint()
    position, random = chosen_position(roc, rule), np.random.default_rng(seed)
    travelled = (roc.specificity - roc.sensitivity)[:-1]
    spaced = np.searchsorted(travelled, np.linspace(-1, travelled[-1], MOST_SCORES))
    starts = np.arange(len(travelled)) if len(travelled) <= MOST_SCORES else np.union1d(spaced, position)
    counts = np.add.reduceat([roc.events, roc.others], starts, axis=1).round().astype(np.int64)
    if counts.sum(axis=1).min() < 2:
        return np.nan, np.nan
    splits = SPLITS_IF_LARGE if counts.sum() > LARGE_STUDY else SPLITS
    held = random.binomial(counts, HELD_OUT, (splits, *counts.shape))
    held = held[(counts - held).sum(axis=2).min(axis=1) > 0]
    kept_above, held_above = (np.cumsum(each[..., ::-1], axis=2)[..., ::-1] for each in (counts - held, held))
    rates = kept_above / kept_above[..., :1]
    picked = rule(rates[:, 0], 1 - rates[:, 1])
    # A cut-off is a score that the split has seen.
    seen = (counts - held).any(axis=1) & (np.arange(len(starts)) >= picked[:, None])
    picked = np.where(seen.any(axis=1), seen.argmax(axis=1), picked)
    # Counting only the patients whom the new cut-off classifies otherwise takes out most of the noise.
    on_kept, on_held = (
        (above[np.arange(len(held)), :, picked] - above[:, :, np.searchsorted(starts, position)]).sum(axis=0)
        / above[..., 0].sum(axis=0)
        for above in (kept_above, held_above)
    )
    optimism = np.maximum((on_kept - on_held) * (1, -1), 0)
    sensitivity, specificity = np.maximum([roc.sensitivity[position], roc.specificity[position]] - optimism, 0)
    return sensitivity, specificity
