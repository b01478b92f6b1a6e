"""The marks that show one group's values: a box with its whiskers, and dots side by side."""

from dataclasses import dataclass

import numpy as np

from analysis.core.quantiles import quantiles
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.results.figure import Bars, Colour, Layer, Segments

WHISKER = 1.5
# How many dots fit one above the other in a plot.
DOT_ROWS = 45


@dataclass(frozen=True)
class Box:
    """Tukey's: the whiskers reach the last values within 1.5 box lengths."""

    lowest: float
    q1: float
    median: float
    q3: float
    highest: float

    @classmethod
    def of(cls, values: Floats) -> "Box":
        q1, median, q3 = quantiles(values, (1, 2, 3), 4)
        near = values[(values >= q1 - WHISKER * (q3 - q1)) & (values <= q3 + WHISKER * (q3 - q1))]
        return cls(near.min(), q1, median, q3, near.max())

    def beyond(self, values: Floats) -> np.ndarray:
        return (values < self.lowest) | (values > self.highest)

    def marks(self, x: float, width: float, colour: Colour, name: Text | None = None) -> tuple[Layer, Layer]:
        """The box, and the lines, which go over any points."""
        half, cap = width / 2, width / 6
        lines = np.array(
            [
                (x, self.lowest, x, self.q1),
                (x, self.q3, x, self.highest),
                (x - half, self.median, x + half, self.median),
                *((x - cap, end, x + cap, end) for end in (self.lowest, self.highest)),
            ]
        )
        sides = np.array([x], float), np.array([self.q3]), width, np.array([self.q1])
        box = Bars(*sides, colour=colour, name=name, hover=self._read)
        return box, Segments(lines[:, 0], lines[:, 1], lines[:, 2], lines[:, 3], colour="ink", hover=self._read)

    def _read(self, _: int) -> tuple[Text, ...]:
        return (
            msg("Median {m:short} (quartiles {low:short} to {high:short})", m=self.median, low=self.q1, high=self.q3),
        )


def swarm(values: Floats, span: float, width: float, gap: float) -> Floats:
    """Offsets that set close values side by side, `gap` apart or as far as `width` allows. `span` is the axis's."""
    rows = np.rint((values - values.min()) / (span or 1) * DOT_ROWS).astype(np.intp)
    order, counts = np.argsort(values, kind="stable"), np.bincount(rows)
    ranks = np.empty(len(values))
    ranks[order] = np.arange(len(values)) - np.repeat(counts.cumsum() - counts, counts)
    # From the middle outwards, to each side in turn.
    places = np.ceil(ranks / 2) * np.where(ranks % 2, 1, -1) - (counts[rows] % 2 == 0) / 2
    return places * min(gap, width / max(counts.max() - 1, 1))
