"""From a table and an analysis's options to the rows and columns that it analyses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal, has_no_values
from analysis.core.memory import cached_property
from analysis.core.options import Options, Value, Variable
from analysis.core.progress import checkpoint
from analysis.core.text import Text, first_few, joined, msg, plural
from analysis.data.follow_up import without_twin_statuses
from analysis.data.header_units import with_header_unit
from analysis.data.levels import event_index
from analysis.data.patients import count_patients, patient_numbers, patients_lost
from analysis.data.questions import answered, require_settled
from analysis.data.table import Column, FilterCount, Kind, Table
from analysis.design.imputed import Imputed
from analysis.design.restarting import grouping_column

MOST_IDS_SHOWN = 12
MOST_POOLED_SHOWN = 4
LARGEST_VALUE = 1e50


@dataclass(frozen=True, eq=False)
class Members:
    """Links the points of a plot, or the rows of a table, to the rows of the grid that they stand for."""

    grid_rows: NDArray[np.intp]
    # The point that each of those rows belongs to; None where there is one point for each row.
    owner: NDArray[np.integer] | None = None
    # The id of each of those rows; without it, rows are named by their number in the grid.
    ids: Column | None = None
    # A name for each point, such as a group's, used in place of its rows' ids.
    names: tuple[Text, ...] | None = None

    def _positions(self, point: int) -> NDArray[np.intp]:
        if self.owner is None:
            return np.array([point])
        # A row of grouped data is analysed as two: its events and its non-events.
        positions = np.flatnonzero(self.owner == point)
        return positions[np.unique(self.grid_rows[positions], return_index=True)[1]]

    def rows_of(self, point: int) -> NDArray[np.intp]:
        return self.grid_rows[self._positions(point)]

    def label(self, point: int, most: int = MOST_IDS_SHOWN) -> Text:
        if self.names is not None:
            return self.names[point]
        positions = self._positions(point)
        shown = joined(", ", map(self._id, positions[:most]))
        hidden = len(positions) - most
        return plural("{ids} and {n} other", "{ids} and {n} others", hidden, ids=shown) if hidden > 0 else shown

    def first_id(self, point: int) -> Text:
        return self._id(self._positions(point)[0])

    def points_named(self, name: str) -> NDArray[np.intp]:
        """The points that hold a row with this id, or with this row number written as in labels: #12."""
        if name.startswith("#") and name[1:].isdecimal():
            named = self.grid_rows == int(name[1:]) - 1
        elif self.ids is None:
            named = np.zeros(len(self.grid_rows), bool)
        elif self.ids.kind is Kind.TEXT:
            named = self.ids.values == name
        else:
            ids = self.ids.as_categorical()
            named = np.isin(ids.codes, [index for index, level in enumerate(ids.levels) if level.is_named(name)])
        return np.flatnonzero(named) if self.owner is None else self.owner[named]

    def _id(self, position: int) -> Text:
        return (self.ids and self.ids.cell(position)) or f"#{self.grid_rows[position] + 1}"

    def take(self, points: NDArray[Any]) -> "Members":
        """Some of the points, where each point is one row."""
        return Members(self.grid_rows[points], ids=self.ids and self.ids.take(points))


@dataclass(frozen=True)
class Flow:
    """Who was analysed and who was left out."""

    filters: tuple[FilterCount, ...]
    available: int
    used: int
    # For each variable that has any, its count of missing values among the available rows.
    missing: tuple[tuple[Text, int], ...] = ()
    # Rows left out for another reason than a missing value, with that reason.
    set_aside: tuple[tuple[Text, int], ...] = ()
    # The same flow counted in patients, where an id tells them apart. A patient is left out with their last row.
    patients: "Flow | None" = None
    # Where the analysed rows are in the grid, if some were left out: the flow diagram counts them by arm.
    rows: NDArray[np.intp] | None = field(default=None, compare=False, repr=False)
    # What the analysed rows add up to, where each holds a count.
    total: int | None = None
    # What was analysed, where rows are only its samples: “88 curves”.
    units: Text | None = None

    @property
    def repeats_patients(self) -> bool:
        """Whether some patient has several of the analysed rows."""
        return self.patients is not None and self.patients.used < self.used

    def less(self, reason: Text, count: int) -> "Flow":
        return replace(self, used=self.used - count, set_aside=(*self.set_aside, (reason, count))) if count else self


# The flow of a result that comes before any data, such as a study's size.
NO_DATA = Flow((), 0, 0)


@dataclass(frozen=True, eq=False)
class Sample:
    """The analysed rows of the variables that an analysis uses, as it declares them."""

    table: Table
    flow: Flow
    ids: Column | None
    # How many observations each row stands for; None where each is one.
    weights: NDArray[np.float64] | None = None
    # For each row, a number that its patient's rows share (some numbers go unused); None without an id.
    patients: NDArray[np.intp] | None = None
    # Where gaps were imputed: `table` then holds the first imputation.
    imputed: Imputed | None = None
    # The weights are sampling weights, scaled to a mean of 1: each row is still one patient.
    is_sampled: bool = False

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> Column:
        return self.table[name]

    def factor(self, name: str) -> Column:
        """The variable as categorical, with only the levels that occur."""
        checkpoint()
        return self[name].as_categorical().without_unused_levels()

    def events(self, name: str, event: Value | None) -> tuple[NDArray[np.float64], Text]:
        """A yes/no outcome as 0 and 1, and the name of the event, which says so where other values are pooled."""
        column = self.factor(name)
        index = event_index(column, event)
        others = list(column.level_titles)
        title = others.pop(index)
        if len(others) > 1:
            title = msg("{event} (vs {others})", event=title, others=first_few(others, MOST_POOLED_SHOWN))
        return (column.codes == index).astype(np.float64), title

    @cached_property
    def members(self) -> Members:
        """One point for each row. `replace(members, owner=...)` makes a point of each group."""
        return Members(self.table.rows, ids=self.ids)

    def complete(self, names: Iterable[str]) -> "Sample":
        """The rows that have a value for each of these variables."""
        required = without_twin_statuses([self[name] for name in dict.fromkeys(names)])
        keep, missing = np.ones(len(self), bool), []
        for column in required:
            checkpoint()
            gaps = len(self) - int(np.count_nonzero(column.present))
            if gaps == len(self):
                raise has_no_values(column.title)
            if gaps:
                keep &= column.present
                missing.append((column.title, gaps))
        if not missing:
            return self
        if not keep.any():
            raise Refusal(msg("No row has a value for all of {names}.", names=[title for title, _ in missing]))
        flow = replace(self.flow, used=int(np.count_nonzero(keep)), missing=tuple(missing))
        if flow.patients and self.patients is not None:
            flow = replace(flow, patients=_in_patients(flow.patients, self.patients, keep, required))
        return self.take(keep)._with_flow(flow)

    def without(self, unwanted: NDArray[np.bool_], reason: Text) -> "Sample":
        if not unwanted.any():
            return self
        if unwanted.all():
            raise Refusal(msg("There are no rows to analyse."))
        flow = self.flow.less(reason, int(unwanted.sum()))
        if flow.patients and self.patients is not None:
            flow = replace(flow, patients=flow.patients.less(reason, patients_lost(self.patients, [~unwanted])[0]))
        return self.take(~unwanted)._with_flow(flow)

    def _with_flow(self, flow: Flow) -> "Sample":
        total = None if self.repeats is None else round(self.repeats.sum())
        return replace(self, flow=replace(flow, rows=self.table.rows, total=total))

    def take(self, rows: NDArray[Any]) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        patients = None if self.patients is None else self.patients[rows]
        imputed = None if self.imputed is None else self.imputed.take(rows, len(self))
        ids = self.ids and self.ids.take(rows)
        return Sample(self.table.take(rows), self.flow, ids, weights, patients, imputed, self.is_sampled)

    def with_columns(self, *columns: Column) -> "Sample":
        return replace(self, table=self.table.with_columns(columns))

    def copies(self) -> Iterator["Sample"]:
        """One for each imputation; the sample alone if it has none."""
        if self.imputed is None:
            yield self
            return
        for index in range(len(self.imputed)):
            yield replace(self, table=self.imputed.filling(self.table, index), imputed=None)

    def counts(self, name: str) -> NDArray[np.float64]:
        """A variable that counts patients."""
        values = self[name].numbers
        wrong = values[(values < 0) | (values != np.round(values))]
        if len(wrong):
            message = msg(
                "“{name}” must hold counts, but it holds {value:exact}.", name=self[name].title, value=wrong[0]
            )
            raise Refusal(message)
        return values

    def weighted_by(self, name: str) -> "Sample":
        """Each row stands for as many observations as this variable says or, without a name, for one."""
        if not name:
            return self
        weights = self.counts(name)
        counted = replace(self, weights=weights, patients=None)._with_flow(replace(self.flow, patients=None))
        return counted.without(weights == 0, msg("a count of zero"))

    def sampled_by(self, name: str) -> "Sample":
        """Each row weighs as much as this variable says, in any unit."""
        column = self[name]
        if len(wrong := np.flatnonzero(column.numbers < 0)):
            message = msg("“{name}” holds negative values, which cannot be weights.", name=column.title)
            raise Refusal(message, rows=tuple(self.table.rows[wrong].tolist()))
        kept = self.without(column.numbers == 0, msg("a weight of zero"))
        return replace(kept, weights=kept[name].numbers / kept[name].numbers.mean(), is_sampled=True)

    @property
    def repeats(self) -> NDArray[np.float64] | None:
        """`weights`, where they count patients: what sizes and numbers of events are made of."""
        return None if self.is_sampled else self.weights

    @cached_property
    def frequencies(self) -> NDArray[np.float64]:
        """`weights`, with ones where there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights


def declared(column: Column, variable: Variable) -> Column:
    """The column as one analysis declares it. One with an open question is refused."""
    checkpoint()
    column = answered(column, variable)
    if variable.reference is not None:
        column = replace(column, reference=variable.reference)
    require_settled(column)
    # Only a categorical variable has a reference, so naming one declares the type.
    if variable.type == "categorical" or (variable.type is None and variable.reference is not None):
        return column.as_categorical()
    column = column.as_continuous() if variable.type == "continuous" else column
    if column.kind is Kind.CONTINUOUS:
        _require_ordinary_size(column)
    return column


def analysed_column(table: Table, options: Options, name: str) -> Column:
    """As the analysis declares it, and as its results call it."""
    return with_header_unit(declared(table[name], options.variable(name)), table)


def _require_ordinary_size(column: Column) -> None:
    """Analyses take fourth powers and products of variables, which must neither overflow nor vanish."""
    ends = (extreme.reduce(column.numbers, initial=0) for extreme in (np.fmin, np.fmax))
    largest = float(max(ends, key=abs))
    if np.isinf(largest):
        raise Refusal(msg("“{name}” holds an infinite value.", name=column.title))
    if largest and not 1 / LARGEST_VALUE <= abs(largest) <= LARGEST_VALUE:
        message = msg(
            "The largest value of “{name}” is about {value}, too far from 1 to calculate with. Correct "
            "that value, declare it missing, or change the variable’s unit.",
            name=column.title,
            value=f"{largest:.0e}",
        )
        raise Refusal(message)


def is_categorical(column: Column, variable: Variable) -> bool:
    """Whether the column, once `declared`, enters a model as categories. It reads no values."""
    if variable.type:
        return variable.type == "categorical"
    return variable.reference is not None or column.kind in (Kind.CATEGORICAL, Kind.TEXT)


def select_sample(table: Table, options: Options, complete: Iterable[str], partial: Iterable[str] = ()) -> Sample:
    """Keep the rows that have a value for every `complete` variable; `partial` variables may have gaps."""
    required = list(dict.fromkeys(complete))
    identity = id_name(table, options)
    groups = {name: grouping_column(table, options, name) for name in filter(None, (identity, *options.groupings()))}
    nested = {name: column for name, column in groups.items() if column is not table[name]}
    columns = {name: nested.get(name) or analysed_column(table, options, name) for name in (*required, *partial)}
    if not len(table):
        raise Refusal(msg("There are no rows to analyse."))
    ids, flow = groups.get(identity), Flow(table.filters, len(table), len(table), rows=table.grid_rows)
    patients = None if ids is None else patient_numbers(ids)
    # The filters have counted the project's patients, who may not be those of this analysis's own id.
    if patients is not None and ((identity == table.id and identity not in nested) or not table.filters):
        filters, count = (replace(step, removed=step.patients or 0) for step in table.filters), int(patients.max()) + 1
        flow = replace(flow, patients=Flow(tuple(filters), count, count))
    return Sample(replace(table, columns=tuple(columns.values())), flow, ids, patients=patients).complete(required)


def id_name(table: Table, options: Options) -> str:
    """The variable that tells patients apart: the analysis's own, else the project's, else ""."""
    return options.id or table.id


def _in_patients(flow: Flow, patients: NDArray[np.intp], keep: NDArray[np.bool_], required: list[Column]) -> Flow:
    analysed = np.zeros(patients.max() + 1, bool)
    analysed[patients[keep]] = True
    lost = np.flatnonzero(~analysed[patients])
    gaps = ((column.title, count_patients(patients[lost[~column.present[lost]]])) for column in required)
    return replace(flow, used=int(analysed.sum()), missing=tuple(gap for gap in gaps if gap[1]))
