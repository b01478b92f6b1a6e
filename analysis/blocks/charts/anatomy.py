"""The diagram of a mixed model: the average line, one group's line, and its rows, with each gap named."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.text import Text, compose, msg
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats
from analysis.results.figure import Axis, Layer, Line, Points, Segments, Tags

GROUP, LEVEL_GAP, SLOPE_GAP = 2, 0, 1
# Room for the names beside the ends of the lines, as a share of their length.
MARGIN = 0.14


@dataclass(frozen=True)
class Anatomy:
    # Where the lines start and end, and there the heights of the average line.
    ends: Floats
    average: Floats
    # At both ends: u₀ + u₁x.
    departure: Floats
    # The group's rows.
    x: Floats
    y: Floats
    # Whether the lines start at x = 0, where they show β₀ and u₀ alone.
    from_zero: bool = True

    def axis(self, along: Axis) -> Axis:
        room = MARGIN * np.ptp(self.ends)
        return replace(along, limits=(self.ends.min() - room, self.ends.max() + room))

    def layers(self, members: Members | None = None) -> tuple[Layer, ...]:
        own, parallel = self.average + self.departure, self.average + self.departure[0]
        fitted = own[0] + np.diff(own) / np.diff(self.ends) * (self.x - self.ends[0])
        furthest = [np.abs(self.y - fitted).argmax()]
        return (
            Line(self.ends, self.average, colour="ink", name=msg("Average")),
            Line(self.ends, parallel, "dotted", colour="muted"),
            Line(self.ends, own, colour=GROUP, name=msg("This group")),
            Segments(self.x, fitted, self.x, self.y, colour="muted"),
            Points(self.x, self.y, colour=GROUP, members=members),
            *self._gap(
                0,
                self.average[0],
                own[0],
                "u₀" if self.from_zero or not np.ptp(self.departure) else "u₀ + u₁x",
                LEVEL_GAP,
            ),
            *self._gap(1, parallel[1], own[1], "u₁x" if self.from_zero else "u₁Δx", SLOPE_GAP),
            Tags(self.x[furthest], ((self.y + fitted) / 2)[furthest], ("ε",), "right"),
            self._name_on_average(0, "β₀" if self.from_zero else "β₀ + β₁x"),
            self._name_on_average(0.85, compose("{slope} β₁", slope=msg("slope"))),
        )

    def _name_on_average(self, share: float, name: Text) -> Tags:
        """This far along the line, on the side away from the group's."""
        x, y, departure = (each[:1] + share * np.diff(each) for each in (self.ends, self.average, self.departure))
        return Tags(x, y, (name,), "below" if departure[0] > 0 else "above")

    def _gap(self, end: int, start: float, stop: float, name: Text, colour: int) -> tuple[Layer, ...]:
        if np.isclose(start, stop, rtol=1e-9, atol=0):
            return ()
        x = self.ends[[end]]
        arrow = Segments(x, np.array([start]), x, np.array([stop]), arrow=True, colour=colour)
        return arrow, Tags(x, np.array([(start + stop) / 2]), (name,), "right")
