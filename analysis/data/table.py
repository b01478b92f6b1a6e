"""The immutable table that analyses read. Edits make new columns and share the rest."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.number_format import format_number
from analysis.core.options import Value
from analysis.core.text import Text, compose, msg
from analysis.data.names import searchable, words_of
from analysis.data.ordering import MOST_RANKED, natural_order

STRINGS = np.dtypes.StringDType()
# Under such a name, 0 and 1 are two kinds or two moments, and “No” would be wrong.
_OF_KINDS = re.compile(
    r"sexe?|gender|genre|groupe?|grp|arm|bras|treatment|traitement|trt|ttt|rx|side|cote|hand|main|type|classe?|grade|"
    r"sta[gd]e|score|site|centre|center|time|temps|visite?|periode?|phase|methode?|technique|procedure|race"
)
# numpy holds up every other thread, the window's included, while it makes or picks strings.
STRINGS_AT_ONCE = 10_000
EPOCH = datetime(1970, 1, 1)
_TRUTH_WORDS: dict[Value, tuple[str, ...]] = {1: ("true", "vrai"), 0: ("false", "faux")}
# In a variable with several answers: what joins them in a level, and the level of those who gave none.
BETWEEN_ANSWERS, NO_ANSWER = "; ", "∅"
Doubt = Literal["swapped", "century", "serials", "ticks", "answers", "codes", "ranges"]


class Kind(StrEnum):
    CONTINUOUS = "continuous"  # float64, NaN where empty
    CATEGORICAL = "categorical"  # int32 positions in `levels`, -1 where empty
    DATE = "date"  # float64 days since EPOCH, NaN where empty
    TEXT = "text"  # STRINGS, "" where empty: ids and free text


@dataclass(frozen=True)
class Level:
    value: float | str
    label: str = ""

    @property
    def name(self) -> float | str:
        """What options call it: its label or, without one, its value."""
        return self.label or self.value

    @property
    def title(self) -> Text:
        return self.label or (self.value if isinstance(self.value, str) else compose("{x:exact}", x=self.value))

    def is_named(self, name: Value) -> bool:
        """Whether `name` is this level's label or value, however it is typed: 1, "1" and true are all the value 1."""
        written = _spelling(name)
        return written == _spelling(self.value) or (bool(self.label) and written == _spelling(self.label))


def _spelling(value: Value) -> str:
    return value.strip().casefold() if isinstance(value, str) else format_number(float(value), "exact", "en")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    # As stored, missing codes included; analyses read `numbers`, `codes` and `present`.
    values: NDArray[Any]
    levels: tuple[Level, ...] = ()
    label: str = ""
    unit: str = ""
    reference: Value | None = None
    # Values that stand for "missing", and values that only look as if they did.
    missing: tuple[Value, ...] = ()
    real: tuple[Value, ...] = ()
    # In a column of numbers or dates, the text of the cells that are neither (NaN in `values`), "" elsewhere.
    unread: NDArray[Any] | None = None
    # Why analyses must not use the values: a source of this derived variable, or of a filter, is missing or in doubt.
    blocked: Refusal | None = None
    # Whether the levels are ranked, from the lowest to the highest.
    ordered: bool = False
    # Whether each level is a combination of answers.
    several: bool = False
    # Whether words take their natural order, and a control is the reference. Format 1's columns keep the alphabet.
    natural: bool = False
    # What the reader could not decide; `doubts.py` asks it.
    doubt: Doubt | None = None
    # Whether the values identify a person; None where nobody has said. Read it with `identifying.identifies`.
    identifying: bool | None = None
    # What it was computed by, if by a formula. It may no longer hold, as after a change of shape.
    formula: str = ""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def title(self) -> str:
        """What results call the variable."""
        return self.label or self.name

    @property
    def title_with_unit(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def may_be_yes_no(self) -> bool:
        """Whether 0 and 1, if it holds nothing else, read as no and yes."""
        return not self.unit and not any(map(_OF_KINDS.fullmatch, words_of(f"{self.name} {self.label}")))

    @cached_property
    def level_titles(self) -> tuple[Text, ...]:
        """What results call the levels: a bare 0 and 1 are “No” and “Yes”."""
        is_yes_no = len(self.levels) == 2 and {level.name for level in self.levels} == {0, 1} and self.may_be_yes_no
        bare = is_yes_no and all(type(level) is Level for level in self.levels)
        return tuple(no_or_yes(level.value) if bare else level.title for level in self.levels)

    @property
    def has_worded_levels(self) -> bool:
        return any(isinstance(level.value, str) for level in self.levels)

    def require_unblocked(self) -> None:
        if self.blocked:
            raise Refusal(self.blocked.message, question_on=self.blocked.question_on)

    def is_missing_code(self, value: Value) -> bool:
        return any(Level(value).is_named(code) for code in self.missing)

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        """A categorical column's positions in `levels`, -1 where missing. Levels with the same label are one."""
        if not self.missing and not any(level.label for level in self.levels):
            return self.values
        return np.array([*self._counted_as, -1], np.int32)[self.values]

    @cached_property
    def _counted_as(self) -> list[int]:
        """For each level, the first that has its name as a label, or else itself; -1 for a missing code."""
        kept = {index: level for index, level in enumerate(self.levels) if not any(map(level.is_named, self.missing))}
        first = {_spelling(level.label): index for index, level in reversed(kept.items()) if level.label}
        merged = {index: first.get(_spelling(level.name), index) if first else index for index, level in kept.items()}
        return [merged.get(index, -1) for index in range(len(self.levels))]

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """The values as numbers, NaN where missing. A column that holds words is refused."""
        if self.kind is Kind.TEXT:
            return self.as_categorical().numbers
        if self.kind is Kind.CATEGORICAL:
            # Codes that share a label are still different numbers.
            held = np.bincount(self.values[self.present], minlength=len(self.levels))
            numbers = (
                self._level_number(level) if count else np.nan for level, count in zip(self.levels, held, strict=True)
            )
            return np.array([*numbers, np.nan])[self.values]
        codes = [number for number in map(_as_number, self.missing) if number is not None]
        return np.where(np.isin(self.values, codes), np.nan, self.values) if codes else self.values

    def _level_number(self, level: Level) -> float:
        number = _as_number(level.value)
        if number is None:
            raise Refusal(
                msg("“{name}” must hold numbers, but it holds “{value}”.", name=self.title, value=level.value)
            )
        return number

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        if self.kind is Kind.CATEGORICAL:
            return self.codes >= 0
        if self.kind is Kind.TEXT:
            return (self.as_categorical().codes >= 0) if self.missing else (self.values != "")
        return ~np.isnan(self.numbers)

    @property
    def blank(self) -> NDArray[np.bool_]:
        """The cells that hold nothing at all, not even a missing code."""
        if self.kind in (Kind.CATEGORICAL, Kind.TEXT):
            return self.values == "" if self.kind is Kind.TEXT else self.values < 0
        return np.isnan(self.values) & (True if self.unread is None else self.unread == "")

    @cached_property
    def answers(self) -> tuple["AnswerColumn", ...]:
        """A yes/no column for each answer, where a cell may hold several."""
        if not self.several or self.identifying:
            return ()
        held = [[part.strip() for part in str(level.value).split(BETWEEN_ANSWERS[0])] for level in self.levels]
        titles = {level.value: level.label for level in self.levels}
        given = (parts for parts, level in zip(held, self.levels, strict=True) if not self.is_missing_code(level.value))
        return tuple(
            AnswerColumn(
                f"{self.name}: {answer}",
                Kind.CATEGORICAL,
                np.array([*(answer in parts for parts in held), -1], np.int32)[self.codes],
                (_NoOrYes(0.0), _NoOrYes(1.0)),
                f"{self.title} – {titles.get(answer) or answer}",
                blocked=self.blocked,
                identifying=False,
                question=self.title,
                word=titles.get(answer) or answer,
            )
            for answer in dict.fromkeys(chain.from_iterable(given))
            if answer not in ("", NO_ANSWER)
        )

    def cell(self, row: int) -> Text:
        """One cell as the grid and point labels show it; a missing code shows as itself."""
        value = self.values[row]
        if self.kind is Kind.TEXT:
            return str(value)
        if self.kind is Kind.CATEGORICAL:
            return self.levels[value].title if value >= 0 else ""
        if np.isnan(value):
            return "" if self.unread is None else str(self.unread[row])
        return shown_date(value) if self.kind is Kind.DATE else compose("{x:exact}", x=float(value))

    def take(self, rows: NDArray[Any] | slice) -> "Column":
        return replace(
            self, values=_at(self.values, rows), unread=None if self.unread is None else _at(self.unread, rows)
        )

    def as_continuous(self) -> "Column":
        return (
            self
            if self.kind is Kind.CONTINUOUS
            else replace(self, kind=Kind.CONTINUOUS, values=self.numbers, levels=(), ordered=False, several=False)
        )

    def as_categorical(self) -> "Column":
        """Each distinct value becomes a level, in rising order; cells that were not read follow as levels too."""
        if self.kind is Kind.CATEGORICAL:
            return self
        filled = self.values != "" if self.kind is Kind.TEXT else ~np.isnan(self.values)
        distinct, positions = np.unique(self.values[filled], return_inverse=True)
        if self.kind is Kind.TEXT and self.natural and len(distinct) <= MOST_RANKED:
            in_order = np.array(natural_order(distinct.tolist())[0], STRINGS)
            distinct, positions = in_order, np.argsort(in_order)[positions]
        codes = np.full(len(self), -1, np.int32)
        codes[filled] = positions
        levels = [Level(value, date_text(value) if self.kind is Kind.DATE else "") for value in distinct.tolist()]
        if self.unread is not None:
            written = self.unread != ""
            words, positions = np.unique(self.unread[written], return_inverse=True)
            codes[written] = len(levels) + positions
            levels += map(Level, words.tolist())
        return replace(self, kind=Kind.CATEGORICAL, values=codes, levels=tuple(levels), unread=None)

    def level_counts(self, *, as_stored: bool = False) -> NDArray[np.intp]:
        """The rows at each level. As stored, missing codes count, and levels with the same label stay apart."""
        return np.bincount((self.values if as_stored else self.codes) + 1, minlength=len(self.levels) + 1)[1:]

    def without_unused_levels(self) -> "Column":
        """A categorical column with only the levels that occur, missing codes left out."""
        occurs = self.level_counts() > 0
        if occurs.all():
            return self
        positions = np.append(np.cumsum(occurs) - 1, -1).astype(np.int32)
        levels = tuple(level for level, kept in zip(self.levels, occurs, strict=True) if kept)
        return replace(self, values=positions[self.codes], levels=levels)

    def level_index(self, name: Value) -> int:
        """The position of the level with this label or, failing that, this value. 1 and true also name a TRUE."""
        labelled = (
            index for index, level in enumerate(self.levels) if level.label and Level(level.label).is_named(name)
        )
        valued = (index for index, level in enumerate(self.levels) if level.is_named(name))
        words = _TRUTH_WORDS.get(name, ())
        logical = (index for index, level in enumerate(self.levels) if any(map(level.is_named, words)))
        found = next(chain(labelled, valued, logical), None)
        if found is None:
            raise Refusal(
                msg(
                    "“{name}” has no level “{level}” in the rows analysed. Its levels include {levels}.",
                    name=self.title,
                    level=Level(name).title,
                    levels=[level.title for level in self.levels[:8]],
                )
            )
        return found if self._counted_as[found] < 0 else self._counted_as[found]


def no_or_yes(code: float | str) -> Text:
    return msg("Yes") if code else msg("No")


class _NoOrYes(Level):
    @property
    def title(self) -> Text:
        return no_or_yes(self.value)


@dataclass(frozen=True, eq=False)
class AnswerColumn(Column):
    """Whether one answer was given, among the several that a variable's cells may hold."""

    question: str = ""
    word: str = ""


def _as_number(value: Value) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if np.isfinite(number) else None


def date_text(days: float) -> str:
    return (EPOCH + timedelta(seconds=round(days * 86400))).isoformat(" ").removesuffix(" 00:00:00")


def shown_date(days: float) -> Text:
    """In the order of the reader's language. English has two, so it keeps the year first."""
    written = date_text(days)
    return msg("{year}-{month}-{day}{time}", year=written[:4], month=written[5:7], day=written[8:10], time=written[10:])


@dataclass(frozen=True)
class FilterCount:
    # The user's name for a filter, or a message that gives a reason.
    name: Text
    removed: int
    # Whether the name quotes a value that singles out patients.
    personal: bool = False
    # The patients who lost their last row to it; None where there is no id.
    patients: int | None = None
    # Why, where the user has said. It is printed in place of the name.
    reason: Text = ""
    # Who was left out, where the name only repeats the conditions.
    failed: Text = ""
    # Those conditions only compare variables with each other, so they quote nobody's value.
    is_valueless: bool = False

    @property
    def cause(self) -> Text:
        """Empty where there is only the name of a criterion."""
        return self.reason or self.failed or ("" if isinstance(self.name, str) else self.name)


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...] = ()
    # Where filters have removed rows: each remaining row's position in the grid, and what each filter removed.
    grid_rows: NDArray[np.intp] | None = None
    filters: tuple[FilterCount, ...] = ()
    # The column that tells patients apart, or "".
    id: str = ""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def _answers(self) -> dict[str, Column]:
        """They can be named like variables, though they are no columns of the table."""
        return {answer.name: answer for column in self.columns if column.several for answer in column.answers}

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    @property
    def rows(self) -> NDArray[np.intp]:
        """Each row's position in the grid."""
        return np.arange(len(self)) if self.grid_rows is None else self.grid_rows

    def __contains__(self, name: object) -> bool:
        return name in self._by_name or name in self._answers

    def __getitem__(self, name: str) -> Column:
        if (column := self.get(name)) is not None:
            return column
        for known in self._by_name:
            if searchable(known) == searchable(name.strip()):
                raise Refusal(msg("No variable is named “{name}”. Did you mean “{other}”?", name=name, other=known))
        raise Refusal(msg("The data have no variable named “{name}”.", name=name))

    def get(self, name: str) -> Column | None:
        return self._by_name[name] if name in self._by_name else self._answers.get(name)

    def take(self, rows: NDArray[Any]) -> "Table":
        """The rows given by positions or by a mask. They remember their place in the grid."""
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), grid_rows=self.rows[rows])

    def with_columns(self, columns: Iterable[Column]) -> "Table":
        """Replace the columns of the same name, and append the others."""
        return replace(self, columns=tuple({**self._by_name, **{column.name: column for column in columns}}.values()))


def _at(cells: NDArray[Any], rows: NDArray[Any] | slice) -> NDArray[Any]:
    if cells.dtype != STRINGS or isinstance(rows, slice) or len(rows) <= STRINGS_AT_ONCE or rows.dtype == bool:
        return cells[rows]
    return np.concatenate([cells[rows[at : at + STRINGS_AT_ONCE]] for at in range(0, len(rows), STRINGS_AT_ONCE)])


def make_column(name: str, values: Iterable[Any]) -> Column:
    """A continuous column from numbers, or a categorical one from strings ("" is missing)."""
    array = np.asarray(values if isinstance(values, np.ndarray) else list(values))
    if array.dtype.kind in "biuf":
        return Column(name, Kind.CONTINUOUS, array.astype(np.float64, copy=False))
    return Column(name, Kind.TEXT, array.astype(STRINGS)).as_categorical()


def make_table(**columns: Iterable[Any]) -> Table:
    return Table(tuple(make_column(name, values) for name, values in columns.items()))
