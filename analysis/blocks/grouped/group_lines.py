"""Each group's own line beside the mixed model's: panels, shrinkage and spaghetti plots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.model.curves import curve_axis, curve_colours
from analysis.blocks.model.profiles import MOST_CURVES, sweep
from analysis.core.memory import cached_property
from analysis.core.pieces import rowwise
from analysis.core.text import Text, compose, msg
from analysis.design.coding import Coding
from analysis.design.matrix import Profile
from analysis.estimators.least_squares import fit_least_squares
from analysis.estimators.mixed.components import Component
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.results.figure import Axis, Curves, Figure, Layer, Line, Panels, Points

MOST_PANELS = 24
MOST_LINES = 200
SEPARATE, MIXED = 1, 2


def own_least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One group's coefficients, NaN where its rows do not determine them."""
    scale = np.abs(x).max(axis=0)
    scale[scale == 0] = 1
    coefficients, _, rank, _ = np.linalg.lstsq(x / scale, y, rcond=1e-10)
    return coefficients / scale if rank == x.shape[1] else np.full(x.shape[1], np.nan)


def some_groups(title: Text, shown: int, total: int) -> Text:
    return (
        title if shown == total else msg("{title} ({shown} of {total} groups)", title=title, shown=shown, total=total)
    )


@dataclass(frozen=True, eq=False)
class GroupLines:
    """One grouping's predictions along one variable, the other variables being at their typical values."""

    model: FittedModel[MixedFit]
    part: RandomPart
    component: Component
    name: str
    coding: Coding

    @cached_property
    def settings(self) -> np.ndarray:
        return sweep(self.coding)

    def position(self, settings: np.ndarray) -> np.ndarray:
        """Where settings are drawn: categories stand at 0, 1, 2…"""
        return np.asarray(self.coding.level_of(settings), np.float64)

    def average(self, settings: np.ndarray, held: Profile | None = None) -> np.ndarray:
        design = self.model.design
        rows = design.rows({**design.typical, **(held or {}), self.name: settings})
        return self.model.values(rows)

    def departures(self, groups: np.ndarray, settings: np.ndarray) -> np.ndarray:
        """Groups by settings."""
        return np.asarray(self.component.predictions[groups] @ self.part.z_at({self.name: settings}, len(settings)).T)

    def basis(self, settings: np.ndarray) -> np.ndarray:
        return np.array([np.ones(len(settings)), *self.coding.basis(settings)], np.float64).T

    @cached_property
    def adjusted(self) -> np.ndarray:
        """The outcome as it would be with the other variables at their typical values, and no other grouping."""
        if not self.is_adjusted:
            return self.model.outcome.values
        return rowwise(self._own_line, self.coding.observed, self.part.groups.codes) + self.model.fit.residuals

    def _own_line(self, settings: np.ndarray, groups: np.ndarray) -> np.ndarray:
        z = self.part.z_at({self.name: settings}, len(settings))
        return np.asarray(self.average(settings) + np.einsum("ij,ij->i", z, self.component.predictions[groups]))

    @property
    def is_adjusted(self) -> bool:
        return len({*self.model.design.codings, *self.part.slopes}) > 1 or len(self.model.fit.parts) > 1

    def outcome_axis(self, adjusted: bool) -> Axis:
        label: Text = self.model.outcome.title_with_unit
        label = compose("ln({name})", name=label) if self.model.spec.log_outcome else label
        return Axis(msg("{outcome}, adjusted", outcome=label) if adjusted else label)


def group_lines(model: FittedModel[MixedFit]) -> GroupLines | None:
    """Along the likeliest variable: one with a random slope, else a measurement, that varies within the groups."""
    candidates = [
        GroupLines(model, part, component, name, coding)
        for part, component in model.fit.random()
        for name, coding in (part.slopes or model.design.codings).items()
        if name in part.slopes or not part.groups.is_constant(coding.observed)
    ]
    # An interaction's empty cell leaves some lines without an estimate.
    drawable = (lines for lines in candidates if np.isfinite(lines.average(lines.settings)).all())
    return min(drawable, key=lambda lines: (not lines.part.slopes, lines.coding.is_discrete), default=None)


def panels(lines: GroupLines) -> Panels:
    groups, settings, observed = lines.part.groups, lines.settings, lines.coding.observed
    chosen, x, basis = groups.spread_by_size(MOST_PANELS), lines.position(settings), lines.basis(settings)
    pooled = basis @ _pooled_coefficients(lines)
    mixed = lines.average(settings) + lines.departures(chosen, settings)
    # A small group's own line can be wild, so it has no say in the scale.
    rows_of_each = groups.rows_of(chosen)
    shown = np.concatenate([lines.adjusted[np.concatenate(rows_of_each)], mixed.ravel()])
    limits = shown.min() - 0.05 * np.ptp(shown), shown.max() + 0.05 * np.ptp(shown)
    axes = curve_axis(lines.coding), replace(lines.outcome_axis(lines.is_adjusted), limits=limits)
    figures = []
    for group, rows, own in zip(chosen, rows_of_each, mixed, strict=True):
        at, y = observed[rows], lines.adjusted[rows]
        separate = basis @ own_least_squares(lines.basis(at), y)
        layers = (
            Points(lines.position(at), y, colour="muted", members=groups.sample.take(rows).members),
            Line(x, pooled, "dashed", colour="ink", name=msg("All groups pooled")),
            Line(x, separate, colour=SEPARATE, name=msg("This group alone")),
            Line(x, own, colour=MIXED, name=msg("Mixed model")),
        )
        name = compose("{name} (n = {n})", name=groups.names[group], n=len(rows))
        figures.append(Figure(f"panel_{group}", name, *axes, layers))
    reading = msg(
        "One panel for each group, from the smallest to the largest. The dashed line ignores the groups. The mixed "
        "model’s line follows a large group’s own data, and leans on the other groups where a group has few rows: "
        "this is partial pooling."
    )
    title = some_groups(msg("Three ways to fit each group: {group}", group=groups.title), len(chosen), len(groups))
    return Panels("panels", title, tuple(figures), min(6, len(figures)), reading, personal=True)


def _pooled_coefficients(lines: GroupLines) -> np.ndarray:
    basis = lines.basis(lines.coding.observed)
    means = np.append(0, basis[:, 1:].mean(axis=0))
    basis -= means
    coefficients = fit_least_squares(basis, lines.adjusted).coefficients
    coefficients[0] -= means @ coefficients
    return coefficients


def spaghetti(lines: GroupLines) -> Iterator[Figure]:
    """The observed trajectories, then the predicted ones."""
    groups, settings = lines.part.groups, lines.settings
    chosen = groups.spread_by_size(MOST_LINES)
    members, x, axis = groups.members_of(chosen), lines.position(settings), curve_axis(lines.coding)
    series, arms = _arms(lines, chosen)
    names = tuple(lines.model.design.describe(held) for held in arms if held)
    averages = np.array([lines.average(settings, held) for held in arms])
    means: list[Layer] = [
        Line(x, average, colour=arm if names else "ink", name=None if names else msg("Average"))
        for arm, average in enumerate(averages)
    ]
    colours, coloured_by = series if names else None, curve_colours(lines.model.design, arms)
    yield Figure(
        "spaghetti",
        some_groups(msg("Observed values"), len(chosen), len(groups)),
        axis,
        lines.outcome_axis(adjusted=False),
        (Curves(*_trajectories(lines, chosen), colours, names, members=members), *means),
        msg("Each thin line joins the observations of one group. The thick line is the model’s average."),
        coloured_by=coloured_by,
    )
    yield Figure(
        "predicted_lines",
        some_groups(msg("Predicted lines"), len(chosen), len(groups)),
        axis,
        lines.outcome_axis(lines.is_adjusted),
        (Curves(x, averages[series] + lines.departures(chosen, settings), colours, names, members=members), *means),
        msg("Each thin line is the model’s prediction for one group. Lines fan out where the slopes differ."),
        coloured_by=coloured_by,
    )


def _arms(lines: GroupLines, chosen: np.ndarray) -> tuple[np.ndarray, list[dict[str, float]]]:
    """Each chosen group's level of the first category that describes whole groups, such as a treatment."""
    groups = lines.part.groups
    for name, coding in lines.model.design.codings.items():
        if coding.is_discrete and len(coding.steps()) <= MOST_CURVES and groups.is_constant(coding.observed):
            own = groups.value_of_each(coding.observed)[chosen]
            return np.searchsorted(coding.steps(), own), [{name: setting} for setting in coding.steps()]
    return np.zeros(len(chosen), np.intp), [{}]


def _trajectories(lines: GroupLines, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean outcome at each of its values, padded with NaN."""
    paths = []
    for rows in lines.part.groups.rows_of(chosen):
        x, owner = np.unique(lines.position(lines.coding.observed[rows]), return_inverse=True)
        paths.append((x, np.bincount(owner, lines.model.outcome.values[rows]) / np.bincount(owner)))
    padded = np.full((2, len(paths), max(len(x) for x, _ in paths)), np.nan)
    for index, path in enumerate(paths):
        padded[:, index, : len(path[0])] = path
    return padded[0], padded[1]


def spread_along(lines: GroupLines) -> Iterator[Figure]:
    """With a random slope, the variance and the correlation within groups change along its variable."""
    if lines.name not in lines.part.slopes:
        return
    model, x, axis = lines.model, lines.position(lines.settings), curve_axis(lines.coding)
    zs = [part.z_at({lines.name: lines.settings}, len(x)) for part in model.fit.parts]
    covariances = np.array([z @ c.covariance @ z.T for z, c in zip(zs, model.fit.components, strict=True)])
    shared, between = covariances[model.fit.enclosing(lines.part)].sum(axis=0), covariances.sum(axis=0).diagonal()
    total = between + model.fit.residual_variance
    layers = (
        Line(x, total, name=msg("Total")),
        Line(x, between, colour=1, name=msg("Between groups")),
        Line(x, total - between, "dashed", colour="muted", name=msg("Residual")),
    )
    reading = msg(
        "With a random slope, groups’ lines spread apart or draw together, so the variance of the outcome is "
        "τ₀² + 2ρτ₀τ₁x + τ₁²x² + σ²."
    )
    y = Axis(msg("Variance"), limits=(0, 1.05 * total.max()))
    yield Figure("variance_along", msg("Variance by {name}", name=lines.coding.title), axis, y, layers, reading)
    # Two rows' correlation would also depend on the time between them.
    if model.fit.serial:
        return
    first = msg("One of them at {value}", value=lines.coding.describe(lines.settings[0]))
    correlations = (
        Line(x, shared.diagonal() / total, name=msg("Both at this value")),
        Line(x, shared[0] / np.sqrt(total[0] * total), "dashed", colour=1, name=first),
    )
    reading = msg(
        "The correlation between two rows of the same group. With a random intercept alone it would be a constant, "
        "the ICC; with a random slope it depends on where the two rows lie."
    )
    y = Axis(msg("Correlation"), limits=(min(0.0, correlations[1].y.min()), 1))
    yield Figure("correlation_along", msg("Correlation within a group"), axis, y, correlations, reading)
