"""The classes that a diagnosis from curves tells apart."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.groups import healthy_group, require_few_groups
from analysis.blocks.curves.options import ClassificationOptions
from analysis.core.text import Text, joined
from analysis.data.levels import event_index
from analysis.estimators.curves import Flags, Integers


@dataclass(frozen=True, eq=False)
class Classes:
    """Every diagnosis; or, of two and where one is to be detected, the rest (0) and that one (1)."""

    labels: Integers
    names: tuple[Text, ...]
    people: Integers
    healthy: int | None
    """The position of the healthy group among the diagnoses."""
    is_healthy: Flags

    @classmethod
    def of(cls, curves: CurveSet, options: ClassificationOptions) -> "Classes":
        groups, labels, names = curves.groups, curves.codes, curves.group_names
        assert groups is not None
        require_few_groups(groups)
        healthy = healthy_group(groups, options.reference)
        if len(names) > 2 and options.event is None:
            return cls(labels, names, curves.people, healthy, labels == healthy)
        implied = len(names) == 2 and options.event is None and healthy is not None
        event = 1 - (healthy or 0) if implied else event_index(groups, options.event)
        if len(names) == 2 and options.reference is None:
            healthy = 1 - event
        others = names[:event] + names[event + 1 :]
        names = joined(" / ", others) if len(others) > 1 else others[0], names[event]
        labels = (labels == event).astype(np.intp)
        return cls(labels, names, curves.people, healthy, curves.codes == healthy)

    @property
    def is_binary(self) -> bool:
        return len(self.names) == 2

    def sizes(self, label: int) -> tuple[int, int]:
        """The people in a class, and those in the others."""
        own = self.labels == label
        return len(np.unique(self.people[own])), len(np.unique(self.people[~own]))

    @property
    def fewest(self) -> int:
        return min(self.sizes(label)[0] for label in range(len(self.names)))

    def probability_key(self, label: int) -> str:
        return "probability" if self.is_binary else f"probability_{label + 1}"
