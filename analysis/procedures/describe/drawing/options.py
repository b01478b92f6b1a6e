"""The options of a drawn figure."""

from typing import Annotated, Literal

from analysis.core.options import MORE, Choice, LevelOf, Number, Options, Role, Switch
from analysis.core.text import msg
from analysis.data.levels import default_event
from analysis.data.table import Column

Plot = Literal["auto", "bars", "box", "violin", "dots", "histogram", "scatter", "means", "lines"]
PLOTS = {
    "auto": msg("The one that fits"),
    "bars": msg("Bars"),
    "box": msg("Boxes"),
    "violin": msg("Violins"),
    "dots": msg("Dots"),
    "histogram": msg("Histogram"),
    "scatter": msg("Scatter plot"),
    "means": msg("Means over time"),
    "lines": msg("A line for each patient"),
}
SPREADS = {"interval": msg("95% CI"), "sd": msg("SD"), "none": msg("No error bars")}
TRENDS = {"none": msg("No line"), "straight": msg("Straight line"), "smooth": msg("Smooth curve")}


def shown_level(factor: Column) -> int | None:
    """Of two levels, the event or else the second. The axis names it, so nothing is assumed unseen."""
    if len(factor.levels) != 2:
        return None
    event = default_event(factor)
    return 1 if event is None else event


class DrawingOptions(Options, frozen=True, kw_only=True):
    y: Annotated[str, Role(msg("What to show (y)"), required=True)] = ""
    x: Annotated[str, Role(msg("Against (x)"), hint=msg("A group, a time or another measurement."))] = ""
    colour: Annotated[str, Role(msg("Colour by"), wants="categorical")] = ""
    panels: Annotated[str, Role(msg("One panel for each"), wants="categorical")] = ""
    plot: Annotated[Plot, Choice(msg("Kind of plot"), PLOTS)] = "auto"
    points: Annotated[bool, Switch(msg("Show each value"), when=("plot", ("auto", "box", "violin")))] = True
    spread: Annotated[
        Literal["interval", "sd", "none"], Choice(msg("Error bars"), SPREADS, when=("plot", ("auto", "bars", "means")))
    ] = "interval"
    trend: Annotated[
        Literal["none", "straight", "smooth"], Choice(msg("Trend"), TRENDS, when=("plot", ("auto", "scatter")))
    ] = "none"
    level: Annotated[
        bool | float | str | None, LevelOf(msg("Show the percentage of"), "y", default=shown_level, group=MORE)
    ] = None
    bins: Annotated[int | None, Number(msg("Bars in a histogram"), 2, 200, automatic=msg("Automatic"), group=MORE)] = (
        None
    )
