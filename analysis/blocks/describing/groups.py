"""The groups that a description is split by, and whether a variable is described by counts or as a measurement."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal, has_no_values, never_varies
from analysis.core.memory import cached_property
from analysis.core.options import Options, Value
from analysis.core.pieces import gathered
from analysis.core.progress import checkpoint
from analysis.core.text import Text, msg, number
from analysis.data.levels import NO, YES, default_event
from analysis.data.table import Column, Kind, Level, shown_date
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.results.figure import Grouping, grouping
from analysis.results.result import Notice

MOST_GROUPS = 50
MOST_LISTED = 500
FEWEST_ROWS_EACH = 5
FEW_VALUES = 7
ALL = msg("All")


@dataclass(frozen=True, eq=False)
class Groups:
    # Each row's position in `titles`.
    codes: NDArray[Any]
    titles: tuple[Text, ...]
    # The grouping variable; empty where all the rows form one group.
    name: Text = ""
    factor: Column | None = None

    @classmethod
    def of(cls, factor: Column) -> "Groups":
        return cls(factor.codes, factor.level_titles, factor.title, factor)

    def __len__(self) -> int:
        return len(self.titles)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self))

    @cached_property
    def rows(self) -> list[NDArray[np.intp]]:
        checkpoint()
        return np.split(np.argsort(self.codes.astype(np.int16), kind="stable"), np.cumsum(self.sizes)[:-1])

    @property
    def full_titles(self) -> tuple[Text, ...]:
        """Titles that stand by themselves."""
        return self.titles if self.factor is None else standing_names(self.factor)

    @property
    def colours(self) -> Grouping | None:
        return None if self.factor is None else grouping(self.factor)

    def split(self, values: Floats) -> list[Floats]:
        """Each group's values, without the missing ones."""
        return [part[~np.isnan(part)] for part in (gathered(values, rows) for rows in self.rows)]

    def count(self, factor: Column) -> Floats:
        """Levels by groups. The last row counts the missing values."""
        height = len(factor.levels) + 1
        cells = np.bincount(factor.codes % height * len(self) + self.codes, minlength=height * len(self))
        return cells.reshape(height, len(self)).astype(np.float64)


def standing_names(factor: Column) -> tuple[Text, ...]:
    """Each level's title, after the variable's where it says nothing alone: “Placebo”, but “Smoking: Yes”."""
    words = [level.name for level in factor.levels]
    if all(isinstance(word, str) and word[:3].isalpha() and len(word) > 3 for word in words) and not is_yes_no(factor):
        return factor.level_titles
    return tuple(group_name(factor.title, title) for title in factor.level_titles)


def group_name(variable: str, level: Text) -> Text:
    """What follows “the group” in a sentence."""
    return level if variable.lower() in ("group", "groupe") else msg("{name}: {level}", name=variable, level=level)


def is_yes_no(factor: Column) -> bool:
    return any(Level(level.name).is_named(word) for level in factor.levels for word in (*YES, *NO))


def event_name(factor: Column, index: int) -> Text:
    """What a patient at this level has: “Smoking” for a yes or a 1, and otherwise “Outcome: Dead”."""
    if len(factor.levels) == 2 and default_event(factor) == index:
        return factor.title
    return msg("{name}: {level}", name=factor.title, level=factor.level_titles[index])


def read_event(sample: Sample, name: str, event: Value | None) -> tuple[Floats, Text]:
    """A yes/no outcome as 0 and 1, and what to call its event."""
    factor = sample.factor(name)
    values, title = sample.events(name, event)
    if len(factor.levels) > 2:
        return values, msg("{name}: {level}", name=factor.title, level=title)
    return values, event_name(factor, int(factor.codes[values.argmax()]))


def order_checks(groups: Groups) -> Iterator[Notice]:
    """Before a test for trend: words may stand in the alphabet's order."""
    if groups.factor is not None and groups.factor.has_worded_levels and not groups.factor.ordered:
        finding = msg("The levels of “{name}” have not been given an order.", name=groups.name)
        why = msg("The test for trend takes them as they are listed. Check that order, or set it in the Variables tab.")
        yield Notice("trend_order", finding, why)


def require_distinct(*names: str) -> None:
    given = [name for name in names if name]
    if len(set(given)) < len(given):
        raise Refusal(msg("Each role needs a different variable."))


def varying(column: Column) -> Floats:
    """The numbers of a column that is not constant."""
    if not column.present.any():
        raise has_no_values(column.title)
    if np.nanmin(column.numbers) == np.nanmax(column.numbers):
        raise never_varies(column.title)
    return column.numbers


def most_listed(rows: int) -> int:
    """How many categories may have a line each. Many must be well filled: centres are, names are not."""
    return min(max(rows // FEWEST_ROWS_EACH, MOST_GROUPS), MOST_LISTED)


def groups_of(sample: Sample, name: str, most: int = MOST_GROUPS) -> Groups:
    if not name:
        return Groups(np.zeros(len(sample), np.int32), (ALL,))
    return Groups.of(limited_factor(sample[name], most))


def limited_factor(column: Column, most: int = MOST_GROUPS) -> Column:
    """The variable's categories, those that occur. An id or a measurement is refused before they are built."""
    checkpoint()
    if column.kind is Kind.CATEGORICAL:
        count = len(column.without_unused_levels().levels)
    else:
        count = len(np.unique(column.values[column.present]))
    if count > most:
        raise Refusal(
            msg(
                "“{name}” has {count} different values, and at most {most} categories can be shown here. Cut it into "
                "groups first, from the Data menu.",
                name=column.title,
                count=count,
                most=most,
            )
        )
    return column.as_categorical().without_unused_levels()


def few_whole_numbers(column: Column) -> int:
    """How many distinct values a column of numbers has, if they are few and whole as codes are; otherwise 0."""
    if column.kind is not Kind.CONTINUOUS:
        return 0
    checkpoint()
    values = column.numbers[column.present]
    if len(np.unique(values[:1000])) > FEW_VALUES:
        return 0
    distinct = np.unique(values)
    return len(distinct) if len(distinct) <= FEW_VALUES and (distinct == np.round(distinct)).all() else 0


def described(sample: Sample, options: Options, names: Iterable[str]) -> list[Column]:
    """The columns to describe. Two whole numbers, such as 0 and 1, are categories unless declared otherwise."""
    columns = [sample[name] for name in dict.fromkeys(names)]
    return [
        column.as_categorical()
        if options.variable(column.name).type is None and few_whole_numbers(column) == 2
        else column
        for column in columns
    ]


def is_measured(column: Column) -> bool:
    return column.kind in (Kind.CONTINUOUS, Kind.DATE)


def written(column: Column, value: float, style: str) -> Text:
    """A value of the column, as a date where it holds dates."""
    if column.kind is Kind.DATE and not np.isnan(value):
        return shown_date(np.floor(value))
    return number(value, style)
