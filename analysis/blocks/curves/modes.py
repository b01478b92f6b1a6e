"""The principal components of amplitude and of phase: their scores, and their modes drawn."""

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.measures import Measure
from analysis.blocks.curves.separation import Separation
from analysis.core.text import Message, compose, msg
from analysis.estimators.curves.components import MODE_SDS, Components, amplitude_components, phase_components
from analysis.results.figure import Axis, Figure, Line, Panels, Points
from analysis.results.result import Block, Section
from analysis.results.table import Field, ResultTable

_METHOD = msg(
    "Principal components of amplitude were those of the aligned curves, and principal components of phase those of "
    "the square roots of the warping functions’ slopes, in the tangent space at the identity."
)
_READING = msg(
    "A component is one way in which the curves differ most. Each curve has a score on it, in standard deviations: "
    "above zero it is higher than the mean curve (amplitude), or later (phase). Scores do not use the diagnosis."
)


def _title(kind: str, rank: int) -> Message:
    return msg("Amplitude score {n}", n=rank) if kind == "amplitude" else msg("Phase score {n}", n=rank)


def principal_components(curves: CurveSet, separation: Separation) -> tuple[list[Measure], list[Section]]:
    """Copies of one curve have none."""
    found = {
        "amplitude": amplitude_components(separation.aligned),
        "phase": phase_components(separation.warps, separation.aligned.mean(axis=0)),
    }
    scores = [
        Measure(f"{kind}_{rank}", _title(kind, rank), values)
        for kind, components in found.items()
        for rank, values in enumerate(components.scores.T, 1)
    ]
    if not all(len(components.shares) for components in found.values()):
        return scores, []
    blocks: tuple[Block, ...] = _modes(curves, separation, found), _shares(found), _first_scores(curves, found)
    return scores, [Section(msg("Principal components"), blocks)]


def _shares(found: dict[str, Components]) -> ResultTable:
    rows = [
        {"component": _title(kind, rank + 1), "share": share, "cumulative": components.shares[: rank + 1].sum()}
        for kind, components in found.items()
        for rank, share in enumerate(components.shares)
    ]
    fields = (
        Field("component", msg("Component"), "text"),
        Field("share", msg("Share of the variance"), "percent"),
        Field("cumulative", msg("With those before it"), "percent"),
    )
    return ResultTable(
        "components", msg("Variance carried by each component"), fields, rows, help=_READING, notes=(_METHOD,)
    )


def _modes(curves: CurveSet, separation: Separation, found: dict[str, Components]) -> Panels:
    mean = Line(curves.times, separation.aligned.mean(axis=0), colour="ink", name=msg("Mean"))
    figures = []
    for rank in range(min(len(components.shares) for components in found.values())):
        for kind, components in found.items():
            low, high = components.modes[rank]
            layers = (
                Line(curves.times, low, "dashed", colour=4, name=msg("−{n} SD", n=MODE_SDS)),
                mean,
                Line(curves.times, high, colour=5, name=msg("+{n} SD", n=MODE_SDS)),
            )
            title = compose("{name} ({share:percent})", name=_title(kind, rank + 1), share=components.shares[rank])
            figures.append(Figure(f"{kind}_mode_{rank + 1}", title, curves.time_axis, curves.value_axis, layers))
    return Panels("modes", msg("Modes of variation"), tuple(figures), columns=2, help=_READING)


def _first_scores(curves: CurveSet, found: dict[str, Components]) -> Figure:
    x, y = (found[kind].scores[:, 0] for kind in ("phase", "amplitude"))
    points = Points(x, y, series=curves.codes, series_names=curves.legend, members=curves.members)
    axes = Axis(_title("phase", 1)), Axis(_title("amplitude", 1))
    return Figure("scores", msg("First scores of each curve"), *axes, (points,), _READING, coloured_by=curves.colours)
