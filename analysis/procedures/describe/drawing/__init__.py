"""Draw a figure: the plot that fits the variables chosen, with no test attached."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from analysis.core.errors import never_varies
from analysis.core.text import Message, Text, msg
from analysis.data.table import Table
from analysis.procedures.base import Procedure
from analysis.procedures.describe.drawing import distributions, estimates, pairs
from analysis.procedures.describe.drawing.numbers import numbers_table
from analysis.procedures.describe.drawing.options import DrawingOptions
from analysis.procedures.describe.drawing.scene import Scene
from analysis.results.figure import Figure, Panels
from analysis.results.result import Answer, Notice, Result, Section

PAINTERS: dict[str, Callable[[Scene, int], Figure]] = {
    "bars": estimates.bars,
    "box": distributions.spreads,
    "violin": distributions.spreads,
    "dots": distributions.spreads,
    "histogram": distributions.histogram,
    "scatter": pairs.scatter,
    "means": estimates.means,
    "lines": pairs.lines,
}


def compute(table: Table, options: DrawingOptions) -> Result:
    scene = Scene.of(table, options)
    title = _title(scene)
    sections = (
        Section(msg("Figure"), (_drawing(scene, title),)),
        Section(msg("The numbers behind the figure"), (numbers_table(scene),), folded=True),
    )
    notices, answer = tuple(_checks(scene)), Answer(table=None)
    return Result(title, scene.sample.flow, sections, notices, methods=(_method(scene),), answer=answer)


def _title(scene: Scene) -> Text:
    by = [
        name for name in (scene.x.title if scene.x is not None else "", scene.colours.name, scene.panels.name) if name
    ]
    if not by:
        return msg("Distribution of {name}", name=scene.y.title)
    *first, last = dict.fromkeys(by)
    others = msg("{first:inline} and {last:inline}", first=first, last=last) if first else last
    return msg("{name} by {others:inline}", name=scene.y.title, others=others)


def _drawing(scene: Scene, title: Text) -> Figure | Panels:
    drawn = (PAINTERS[scene.plot](scene, panel) for panel in range(len(scene.panels)))
    figures = [replace(each, coloured_by=each.coloured_by or scene.coloured_by) for each in drawn]
    first = figures[0]
    if not scene.options.panels:
        return replace(first, key="figure", title=title, wide=first.wide or len(scene.cells) > 8)
    panels = tuple(
        replace(figure, key=f"figure.{at}", title=name)
        for at, (figure, name) in enumerate(zip(figures, scene.panels.full_titles, strict=True))
    )
    # Stacked bars name their own groups, and many groups need the width.
    crowded = len(scene.places) * len(scene.colours) > 4
    columns = 1 if first.rows else 2 if crowded or len(panels) in (2, 4) else 3 if len(panels) <= 9 else 4
    personal = scene.options.panels == scene.identity
    return Panels("figure", title, panels, columns, first.help, shared_axes=not first.rows, personal=personal)


def _checks(scene: Scene) -> Iterator[Notice]:
    for column in scene.constants:
        yield Notice("constant", never_varies(column.title).message, level="info")
    if scene.plot in ("scatter", "lines") or not scene.repeats_in_a_cell:
        return
    why = msg(
        "Each row counts once, and no confidence interval is drawn, since it would take them for different patients."
    )
    yield Notice("repeated_rows", msg("Some patients have several rows in one group of this figure."), why, "info")


def _method(scene: Scene) -> Message:
    if scene.plot in ("box", "violin"):
        return msg(
            "In figures, boxes show the median and quartiles, and whiskers the last values within 1.5 interquartile "
            "ranges."
        )
    if scene.plot in ("bars", "means") and estimates.error_bars(scene) == "interval" and scene.x is not None:
        if not scene.counted:
            return msg("In figures, means are shown with 95% confidence intervals from Student’s t distribution.")
        if scene.level is not None:
            return msg("In figures, percentages are shown with Wilson’s 95% confidence intervals.")
    if scene.plot == "scatter" and scene.options.trend == "smooth":
        return msg("In scatter plots, the curve is a locally weighted regression (lowess).")
    if scene.plot == "scatter" and scene.options.trend == "straight":
        return msg("In scatter plots, the line was fitted by least squares.")
    return msg("Descriptive figures were drawn without any test.")


PROCEDURE = Procedure(DrawingOptions, compute, "lbw", DrawingOptions(y="bwt", x="race", colour="smoke"))
