"""The plots of a yes/no outcome against a measurement."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from analysis.blocks.describing import plots
from analysis.core.text import Text, msg
from analysis.data.table import Column
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats
from analysis.estimators.lowess import lowess
from analysis.procedures.describe.binary_relation.options import FITS, LOWESS, RelationOptions
from analysis.procedures.describe.binary_relation.relation import Curve, Relation
from analysis.results.figure import Axis, Dash, Figure, Layer, Line, Panels, Points, Segments

JITTER = 0.03
STYLES: dict[str, tuple[int, Dash]] = {"logit": (0, "solid"), "linear": (2, "dashed"), "probit": (3, "dotted")}
HELP = msg(
    "Each dot is a patient, with or without the event. Each square is the proportion of events in a quantile group, "
    "with its 95% interval. Lowess follows the data freely: a fit that stays close to it describes them well. On the "
    "logit scale, a logistic fit is a straight line."
)

Curves = dict[str, Curve]


@dataclass(frozen=True, eq=False)
class Drawing:
    column: Column
    event: Text
    members: Members
    options: RelationOptions

    def figures(self, relations: list[Relation], curves: list[Curves]) -> tuple[Figure | Panels, ...]:
        title = msg("“{event}” against {name}", event=self.event, name=self.column.title)
        own = [
            self._figure(f"relation.{index}", each.title, self._layers(each, fits))
            for index, (each, fits) in enumerate(zip(relations, curves, strict=True))
        ]
        if len(own) == 1:
            return (replace(own[0], key="relation", title=title, wide=True),)
        together = self._figure("relation", title, self._overlaid(relations, curves))
        return replace(together, wide=True), Panels("groups", msg("Each group"), tuple(own), 2, HELP)

    def _figure(self, key: str, title: Text, layers: Iterator[Layer]) -> Figure:
        y = Axis(msg("Logit of the probability")) if self.options.scale == "logit" else Axis(msg("Probability"))
        return Figure(key, title, plots.value_axis(self.column), y, tuple(layers), HELP)

    def _scaled(self, probabilities: Floats) -> Floats:
        """A probability of 0 or 1, or beyond, has no logit: the line breaks there."""
        if self.options.scale == "probability":
            return probabilities
        return logit(np.where((probabilities > 0) & (probabilities < 1), probabilities, np.nan))

    def _layers(self, relation: Relation, curves: Curves) -> Iterator[Layer]:
        if self.options.scale == "probability":
            offsets = plots.jitter(len(relation.y), JITTER if self.options.jitter else 0)
            yield Points(
                relation.x,
                relation.y + offsets,
                colour="muted",
                members=self.members.take(relation.rows),
            )
        if self.options.proportions:
            squares, intervals = self._proportions(relation)
            yield from (intervals, squares)
        if self.options.lowess:
            yield replace(self._lowess(relation), colour=1, name=LOWESS)
        for kind, curve in curves.items():
            yield replace(self._line(relation, curve), colour=STYLES[kind][0], name=FITS[kind])

    def _overlaid(self, relations: list[Relation], curves: list[Curves]) -> Iterator[Layer]:
        """One colour for each group: its proportions, and its fits or else its lowess."""
        for index, (relation, fits) in enumerate(zip(relations, curves, strict=True)):
            layers: list[Layer] = [self._line(relation, curve) for curve in fits.values()] or [self._lowess(relation)]
            layers += self._proportions(relation)[:1] if self.options.proportions else ()
            yield from (
                replace(layer, colour=index, name=None if at else relation.title) for at, layer in enumerate(layers)
            )

    def _proportions(self, relation: Relation) -> tuple[Points, Segments]:
        groups = relation.quantiles(self.options.quantiles)
        shares, (low, high) = groups.events / groups.n, groups.interval
        if self.options.scale == "logit":
            # The empirical logit, with half a patient added on each side, exists for a group without events too.
            shares = (groups.events + 0.5) / (groups.n + 1)
            low, high = np.where(groups.events > 0, low, shares), np.where(groups.events < groups.n, high, shares)
        return (
            Points(
                groups.mean, self._scaled(shares), marker="square", colour="ink", name=msg("Proportions by quantile")
            ),
            Segments(groups.mean, self._scaled(low), groups.mean, self._scaled(high), colour="muted"),
        )

    def _lowess(self, relation: Relation) -> Line:
        tally = relation.tally
        n = tally.events + tally.others
        x, smooth = lowess(tally.scores, tally.events / n, n, self.options.bandwidth)
        return Line(x, self._scaled(smooth))

    def _line(self, relation: Relation, curve: Curve) -> Line:
        x = np.linspace(relation.x.min(), relation.x.max(), 200)
        return Line(x, self._scaled(curve.at(x)), STYLES[curve.kind][1])
