"""From one row for each patient to one row for each visit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Value
from analysis.core.text import msg
from analysis.data.cells import picked
from analysis.data.doubts import asked_of
from analysis.data.occasions import in_time_order, occasion_in
from analysis.data.ordering import natural_order
from analysis.data.questions import NINES, open_question, require_settled
from analysis.data.readers.limits import check_shape
from analysis.data.steps import Reshape, Stack
from analysis.data.table import STRINGS, Column, Kind, Level, Table

_NUMBERED = re.compile(r"(.*?)([0-9]+(?:[.,][0-9]+)?)([^0-9]*)", re.DOTALL)
_SEPARATORS = " _.-"


def suggest_stacks(names: Sequence[str]) -> tuple[tuple[Stack, ...], tuple[float | str, ...]]:
    """Sort the chosen columns into measurements and occasions by their names: sbp_0, sbp_6, weight_0, weight_6."""
    numbered = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    by_number = [(match[1] + match[3], float(match[2].replace(",", "."))) for match in numbered]
    by_suffix = [(re.sub(r"[ _.-][^ _.-]*$", "", name), re.split("[ _.-]", name)[-1]) for name in names]
    by_visit = [(each.stem, each.title) for each in map(occasion_in, names) if each]
    for parts in (by_number, by_visit, by_suffix):
        cells: dict[tuple[str, float | str], str] = dict(zip(parts, names, strict=False))
        stems, occasions = (list(dict.fromkeys(side)) for side in ([a for a, _ in cells], [b for _, b in cells]))
        if len(occasions) > 1 and len(cells) == len(names) == len(stems) * len(occasions):
            occasions = sorted(occasions) if parts is by_number else [*in_time_order(map(str, occasions))]
            stacks = (
                Stack(name=_trimmed(str(stem)), columns=tuple(cells[str(stem), at] for at in occasions))
                for stem in stems
            )
            return tuple(stacks), tuple(occasions)
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return (Stack(name=_trimmed("".join(letters[0] for letters in shared)), columns=tuple(names)),), tuple(names)


def _trimmed(stem: str) -> str:
    """Without the letter that stands for the day, week or month: weight_M of weight_M6."""
    return re.sub(r"(?<=\w)[ _.-][DJMSTVWdjmstvw]$", "", stem).strip(_SEPARATORS)


def lengthened(table: Table, step: Reshape) -> Table:
    count, stacked = len(step.occasions), [name for stack in step.stacks for name in stack.columns]
    if count < 2 or not step.stacks or any(len(stack.columns) != count for stack in step.stacks):
        raise Refusal(msg("Choose at least two columns for each measurement, one for each occasion."))
    if len(set(step.occasions)) < count or "" in step.occasions:
        raise Refusal(msg("Each occasion needs a name of its own."))
    check_shape(len(table) * count, len(table.columns) - len(stacked) + len(step.stacks) + 2)
    rows, visits = np.divmod(np.arange(len(table) * count), count)
    subject = [Column(step.subject, Kind.TEXT, (rows + 1).astype(STRINGS))] if step.subject else []
    kept = [column.take(rows) for column in table.columns if column.name not in stacked]
    time = Column(
        step.time, Kind.CATEGORICAL, visits.astype(np.int32), tuple(map(Level, step.occasions)), real=step.occasions
    )
    if not any(isinstance(occasion, str) for occasion in step.occasions):
        time = time.as_continuous()
    measured = [_stacked(stack.name, [table[name] for name in stack.columns]) for stack in step.stacks]
    return Table((*subject, *kept, time, *measured))


def _stacked(name: str, columns: list[Column]) -> Column:
    rows = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1).T.ravel()
    return replace(end_to_end(name, columns).take(rows), label="", reference=None)


def end_to_end(name: str, columns: list[Column]) -> Column:
    """The cells of them all, described as the first is."""
    for column in columns:
        column.require_unblocked()
        # An answer would otherwise apply to the cells of them all.
        if asked_of(column):
            require_settled(column)
    # Each column has its own missing codes, so they are emptied; an open question passes to the new column.
    real = _real_codes(columns)
    columns = [_without_codes(column) for column in columns]
    kinds = {column.kind for column in columns if column.present.any() or column.unread is not None} or {
        Kind.CONTINUOUS
    }
    if len(kinds) > 1 and Kind.DATE in kinds:
        raise Refusal(msg("The columns of “{name}” mix dates with other values.", name=name))
    unit = columns[0].unit if len({column.unit for column in columns}) == 1 else ""
    identifying = any(column.identifying for column in columns) or columns[0].identifying
    first = replace(columns[0], name=name, unit=unit, identifying=identifying)
    if not kinds <= {Kind.CONTINUOUS, Kind.DATE}:
        return _levels_end_to_end(first, [column.as_categorical() for column in columns])
    unread = None
    if any(column.unread is not None for column in columns):
        unread = np.concatenate(
            [np.zeros(len(each), STRINGS) if each.unread is None else each.unread for each in columns]
        )
    values = np.concatenate([column.numbers for column in columns])
    return replace(first, kind=kinds.pop(), values=values, levels=(), real=real, unread=unread)


def _real_codes(columns: list[Column]) -> tuple[Value, ...]:
    """The nines that raise no doubt in any of the columns."""
    measured = [replace(column, unread=None) for column in columns if column.kind is Kind.CONTINUOUS]
    asked = {value for question in map(open_question, measured) if question for value in question.values}
    held = {code for column in measured for code in NINES[np.isin(NINES, column.numbers)].tolist()}
    return tuple(sorted(held - asked))


def _without_codes(column: Column) -> Column:
    if not column.missing:
        return column
    kept = column.present
    if column.unread is not None:
        kept = kept | ((column.unread != "") & column.as_categorical().present)
    return replace(picked(column, np.where(kept, np.arange(len(column)), -1)), missing=())


def _levels_end_to_end(first: Column, columns: list[Column]) -> Column:
    real = tuple(dict.fromkeys(value for column in columns for value in column.real))
    levels: dict[float | str, Level] = {}
    for level in (level for column in columns for level in column.levels):
        known = levels.setdefault(level.value, level)
        if level.label and known.label and level.label != known.label:
            message = msg(
                "In the columns of “{name}”, one code means both “{first}” and “{second}”. Recode them first.",
                name=first.name,
                first=known.label,
                second=level.label,
            )
            raise Refusal(message)
        levels[level.value] = known if known.label else level
    # A grade that the first column lacks belongs among its grades, not after them.
    words = [value for value, level in levels.items() if isinstance(value, str) and not level.label]
    in_order, is_scale = natural_order(words) if first.natural and len(words) == len(levels) else ([], False)
    if len(levels) > len(columns[0].levels):
        first = replace(first, ordered=is_scale)
        levels = {word: levels[word] for word in in_order} if is_scale else levels
    positions = {value: index for index, value in enumerate(levels)}
    codes = [
        np.array([*(positions[level.value] for level in each.levels), -1], np.int32)[each.codes] for each in columns
    ]
    values = np.concatenate(codes)
    return replace(first, kind=Kind.CATEGORICAL, values=values, levels=tuple(levels.values()), real=real, unread=None)
