"""The colours that the user gave the levels of a variable, which hold in every figure of the project."""

from collections.abc import Mapping
from dataclasses import replace

from analysis.reports.figure_edits import Drawing
from analysis.results.figure import Figure, Panels
from analysis.results.result import Result

# By variable, then by the value of its level, a colour such as "#0072b2".
Colours = Mapping[str, Mapping[str, str]]


def coloured(drawing: Drawing, colours: Colours) -> Drawing:
    if isinstance(drawing, Panels):
        return replace(drawing, figures=tuple(_coloured(figure, colours) for figure in drawing.figures))
    return _coloured(drawing, colours)


def _coloured(figure: Figure, colours: Colours) -> Figure:
    if figure.coloured_by is None:
        return figure
    chosen = colours.get(figure.coloured_by.variable, {})
    palette = {at: chosen[level] for at, level in enumerate(figure.coloured_by.levels) if level in chosen}
    return replace(figure, look=replace(figure.look, palette=palette))


def coloured_result(result: Result, colours: Colours) -> Result:
    if not colours:
        return result
    sections = (
        replace(each, blocks=tuple(coloured(one, colours) if isinstance(one, Drawing) else one for one in each.blocks))
        for each in result.sections
    )
    return replace(result, sections=tuple(sections))
