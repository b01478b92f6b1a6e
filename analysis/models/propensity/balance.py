"""How alike the two groups are, before and after they are matched or weighted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from analysis.core.memory import cached_property
from analysis.core.progress import checkpoint
from analysis.data.table import Column, Kind
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.weighting import Mask, effective_size

BEFORE, AFTER = 0, 1
TREATED, CONTROL = 0, 1
# Of a standardised difference.
LIMIT = 0.1


@dataclass(frozen=True)
class Feature:
    """A measurement, its squared distance from the mean, or one level of a categorical variable."""

    name: str
    level: int | None = None
    squared: bool = False


@dataclass(frozen=True, eq=False)
class Balance:
    features: tuple[Feature, ...]
    # Features, by before and after, by treated and control.
    means: Floats
    variances: Floats
    # Before and after, by treated and control.
    effective: Floats

    @property
    def _scale(self) -> Floats:
        """The same before and after, so that a change of spread cannot pass for better balance."""
        return np.sqrt(self.variances[:, BEFORE].mean(axis=1))

    @cached_property
    def differences(self) -> Floats:
        """Standardised: features, by before and after."""
        gaps = self.means[..., TREATED] - self.means[..., CONTROL]
        return np.nan_to_num(gaps / self._scale[:, None], posinf=np.inf, neginf=-np.inf)

    def chance(self, sizes: Sequence[int]) -> Floats:
        """The standard deviation of each difference in a randomised trial with groups of these sizes."""
        return np.sqrt(self.variances[:, AFTER].mean(axis=1) * sum(1 / size for size in sizes)) / self._scale


def compared_columns(sample: Sample, names: Iterable[str]) -> list[Column]:
    """A number that is only ever 0 or 1 is read as yes or no."""

    def is_number(column: Column) -> bool:
        is_coded = column.kind not in (Kind.CONTINUOUS, Kind.DATE)
        return not is_coded and not ((column.numbers == 0) | (column.numbers == 1)).all()

    return [sample[name] if is_number(sample[name]) else sample.factor(name) for name in names]


def balance_of(columns: Sequence[Column], filled: Sequence[Column], treated: Mask, weights: Floats) -> Balance:
    """`filled` are the variables in one data set. `columns` give the levels and the centres, the same in all."""
    groups = np.array([treated, ~treated], np.float64)
    shares = np.vstack([groups, groups * weights])
    shares /= shares.sum(axis=1, keepdims=True)
    effective = np.array([effective_size(own) for own in shares])
    features, means, variances = [], [], []
    for feature, centre, values in chain.from_iterable(map(_features, columns, filled)):
        checkpoint()
        mean = shares @ values
        spread = (shares @ values**2 - mean**2) / (1 - 1 / effective) if feature.level is None else mean * (1 - mean)
        features.append(feature)
        means.append(mean + centre)
        variances.append(np.maximum(spread, 0))
    shape = -1, 2, 2
    return Balance(tuple(features), np.reshape(means, shape), np.reshape(variances, shape), effective.reshape(2, 2))


def _features(column: Column, own: Column) -> Iterator[tuple[Feature, float, Floats]]:
    if column.kind is not Kind.CATEGORICAL:
        centre = float(column.numbers.mean())
        yield Feature(column.name), centre, (centred := own.numbers - centre)
        yield Feature(column.name, squared=True), 0, centred**2
        return
    own = own.as_categorical()
    codes = {level.value: code for code, level in enumerate(own.levels)}
    for index, level in enumerate(column.levels):
        yield Feature(column.name, index), 0, (own.codes == codes.get(level.value, -1)).astype(np.float64)


def averaged(balances: Sequence[Balance]) -> Balance:
    """Over the imputed data sets."""
    parts = ("means", "variances", "effective")
    return replace(balances[0], **{key: np.mean([getattr(one, key) for one in balances], axis=0) for key in parts})
