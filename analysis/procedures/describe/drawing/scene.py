"""The rows to draw, cut into panels, colours and places along x, and the plot that fits them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.describing.groups import (
    Groups,
    described,
    few_whole_numbers,
    groups_of,
    is_measured,
    limited_factor,
)
from analysis.core.errors import Refusal, never_varies
from analysis.core.memory import cached_property
from analysis.core.options import changed
from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, msg
from analysis.data.table import Column, Table
from analysis.design.sample import Sample, id_name, select_sample
from analysis.estimators.algebra import Floats
from analysis.procedures.describe.drawing.options import DrawingOptions, Plot, shown_level
from analysis.results.figure import Axis, AxisRow, AxisTable, Grouping, category_axis, grouping

MOST_COLOURS = 12
MOST_PANELS = 24
MOST_VISITS = 30
MOST_CELLS = 600
# Up to this many values in a group, a box would say less than the values themselves.
FEW = 15
PALETTE = 8
SLOT = 0.8
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Cell:
    panel: int
    place: int
    colour: int
    rows: Rows


@dataclass(frozen=True, eq=False)
class Scene:
    options: DrawingOptions
    sample: Sample
    y: Column
    x: Column | None
    colours: Groups
    panels: Groups
    # The name of the variable that tells patients apart, if there is one.
    identity: str

    @classmethod
    def of(cls, table: Table, options: DrawingOptions) -> "Scene":
        names = [name for name in (options.y, options.x, options.colour, options.panels) if name]
        if options.y in names[1:]:
            raise Refusal(msg("Each role needs a different variable."))
        sample = select_sample(table, options, names)
        if _is_constant(sample[options.y]):
            raise never_varies(sample[options.y].title)
        y, *x = described(sample, options, filter(None, (options.y, options.x)))
        if x and _reads_better_turned(sample, options.plot, y, x[0]):
            y, x, options = x[0], [y], changed(options, plot="box" if options.plot == "auto" else options.plot)
        if not x and options.colour and (options.plot in ("box", "violin", "dots") or not is_measured(y)):
            x = [limited_factor(sample[options.colour], MOST_COLOURS)]
        # Groups along x have their own colours already.
        options = changed(options, colour="") if x and x[0].name == options.colour else options
        colours, panels = (
            groups_of(sample, options.colour, MOST_COLOURS),
            groups_of(sample, options.panels, MOST_PANELS),
        )
        return cls(options, sample, y, x[0] if x else None, colours, panels, id_name(table, options))

    @cached_property
    def plot(self) -> Plot:
        x, graded = self.x, not is_measured(self.y) or few_whole_numbers(self.y)
        if self.options.plot != "auto":
            return self.options.plot
        if x is None:
            return "bars" if graded else "histogram"
        if _are_visits(self.sample, x) and (is_measured(self.y) or self.level is not None):
            return "means" if len(np.unique(x.values)) <= MOST_VISITS else "lines"
        if is_measured(self.y) and is_measured(x) and not few_whole_numbers(x):
            return "scatter"
        if graded:
            return "bars"
        largest = groups_of(self.sample, x.name).sizes.max()
        return "dots" if largest <= FEW * len(self.colours) * len(self.panels) else "box"

    @property
    def constants(self) -> list[Column]:
        return list(filter(_is_constant, self.sample.table.columns))

    @cached_property
    def categories(self) -> Column:
        return limited_factor(self.y)

    @cached_property
    def level(self) -> int | None:
        """The category of y whose percentage is drawn, if one is."""
        if is_measured(self.y):
            return None
        chosen = self.options.level
        return shown_level(self.categories) if chosen is None else self.categories.level_index(chosen)

    @cached_property
    def counted(self) -> bool:
        """Whether y is drawn as categories."""
        return not is_measured(self.y) or (self.plot == "bars" and bool(few_whole_numbers(self.y)))

    @cached_property
    def values(self) -> Floats:
        if self.level is not None and self.plot in ("bars", "means"):
            return (self.categories.codes == self.level).astype(np.float64)
        return self.y.numbers

    @cached_property
    def span(self) -> float:
        return float(np.ptp(self.values))

    @cached_property
    def places(self) -> Groups:
        """The groups along x, where the plot has some."""
        if self.x is None or self.plot in ("scatter", "lines", "histogram"):
            return groups_of(self.sample, "")
        return groups_of(self.sample, self.x.name)

    @cached_property
    def cells(self) -> list[Cell]:
        shape = len(self.panels), len(self.places), len(self.colours)
        if np.prod(shape) > MOST_CELLS:
            raise Refusal(
                msg(
                    "That makes {n} groups, too many for one figure. Use fewer colours or panels.",
                    n=int(np.prod(shape)),
                )
            )
        codes = np.ravel_multi_index((self.panels.codes, self.places.codes, self.colours.codes), shape)
        parts = Groups(codes, ("",) * int(np.prod(shape))).rows
        return [
            Cell(panel, place, colour, rows)
            for (panel, place, colour), rows in zip(np.ndindex(shape), parts, strict=True)
            if len(rows)
        ]

    def cells_of(self, panel: int) -> Iterator[Cell]:
        for cell in self.cells:
            if cell.panel == panel:
                checkpoint()
                yield cell

    @cached_property
    def repeats_in_a_cell(self) -> bool:
        patients = self.sample.patients
        return patients is not None and any(np.bincount(patients[cell.rows]).max() > 1 for cell in self.cells)

    @property
    def width(self) -> float:
        """The room that one colour has at one place."""
        return SLOT / len(self.colours)

    def position(self, cell: Cell) -> float:
        return cell.place + (cell.colour + 0.5) * self.width - SLOT / 2

    @cached_property
    def coloured_by(self) -> Grouping | None:
        by_place = self.x is not None and 1 < len(self.places) <= PALETTE and self.plot != "means"
        name = self.options.colour or (self.x.name if self.x is not None and by_place else "")
        return grouping(limited_factor(self.sample[name])) if name else None

    def colour(self, cell: Cell) -> int:
        return cell.place if self.coloured_by and not self.options.colour else cell.colour

    @property
    def names_colours(self) -> bool:
        """Not where each colour is a patient: a legend goes into reports, which leave ids out."""
        return self.options.colour not in ("", self.identity)

    def legend(self, cell: Cell) -> Text | None:
        return self.colours.full_titles[cell.colour] if self.names_colours else None

    @property
    def place_axis(self) -> Axis:
        axis = category_axis(self.places.name, self.places.titles if self.x is not None else ("",))
        return replace(axis, personal=self.x is not None and self.x.name == self.identity)

    def sizes(self, panel: int) -> AxisTable:
        """The number of values under each box or bar."""
        counts = {self.position(cell): len(cell.rows) for cell in self.cells_of(panel)}
        return AxisTable((AxisRow("n", lambda place: compose("{n}", n=counts[place]), places=tuple(counts)),))


def _is_constant(column: Column) -> bool:
    return bool((column.values == column.values[0]).all())


def _are_visits(sample: Sample, x: Column) -> bool:
    """Whether most patients are seen at several values of x, and seldom twice at one."""
    if sample.patients is None or np.mean(np.bincount(sample.patients)[sample.patients] > 1) < 0.5:
        return False
    values, places = np.unique(x.values, return_inverse=True)
    return len(np.unique(sample.patients * len(values) + places)) >= 0.9 * len(sample)


def _reads_better_turned(sample: Sample, plot: Plot, y: Column, x: Column) -> bool:
    """Categories against a measurement are drawn as that measurement in each category, unless x holds visits."""
    if is_measured(y) or not is_measured(x) or few_whole_numbers(x):
        return False
    if plot == "auto":
        return len(np.unique(x.values)) > MOST_VISITS or not _are_visits(sample, x)
    return plot in ("box", "violin", "dots")
