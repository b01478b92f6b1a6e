"""From the names that the user types beside categories to the steps that recode them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.browsing import summarise
from analysis.data.cells import number_or_word
from analysis.data.collapsing import visits_in
from analysis.data.describing import categories
from analysis.data.steps import Cell, Recode, RecodeInPlace
from analysis.data.table import Column, Kind, Level, Table

MOST_RECODED = 500
SAMPLED_ROWS = 500


@dataclass(frozen=True, eq=False)
class CountedCategories:
    columns: Sequence[Column]
    # Over all the columns, missing codes left out. Empty where there are too many.
    counts: dict[Level, int]


def categories_of(columns: Sequence[Column]) -> CountedCategories:
    try:
        grouped = list(map(categories, columns))
    except Refusal:
        return CountedCategories(columns, {})
    counts: Counter[Level] = Counter()
    for column in grouped:
        sizes = zip(column.levels, summarise(column).counts.tolist(), strict=True)
        counts.update({level: size for level, size in sizes if not any(map(level.is_named, column.missing))})
    return CountedCategories(grouped, dict(counts) if len(counts) <= MOST_RECODED else {})


def coded_alike(table: Table, source: Column) -> list[str]:
    """The other variables of whose categories at least half are also the source's."""

    def values(column: Column) -> set[float | str]:
        few = visits_in(column.take(slice(SAMPLED_ROWS))) if column.kind is Kind.CONTINUOUS else ()
        return {level.value for level in column.levels or few}

    known = values(source)
    others = ((each.name, values(each)) for each in table.columns if each is not source and known)
    return [name for name, theirs in others if theirs and 2 * len(theirs & known) >= len(theirs)]


def recode_rule(column: Column, named: Mapping[Level, str]) -> Recode:
    # A label left as it is goes on following its source, where it may be a quantile that moves.
    own = ((level, named[level]) for level in column.levels if level in named)
    return Recode(
        source=column.name, names=tuple((level.value, text) for level, text in own if not text or text != level.label)
    )


def in_place(column: Column, named: Mapping[Level, str]) -> RecodeInPlace:
    """A name that is that of an unchanged category joins it. Names that are all numbers become numbers."""
    changed = {
        level: named[level] for level in column.levels if named.get(level, render(level.title)) != render(level.title)
    }
    staying = [level for level in column.levels if level in named and level not in changed]
    values: dict[str, Cell] = {render(level.title).casefold(): level.value for level in staying} | {"": None}
    typed = {text: number_or_word(text) for text in changed.values() if text.casefold() not in values}
    numeric = not any(isinstance(value, str) for value in (*typed.values(), *(level.value for level in staying)))
    for text, number in typed.items():
        values.setdefault(text.casefold(), number if numeric else text)
    return RecodeInPlace(
        name=column.name, pairs=tuple((level.value, values[text.casefold()]) for level, text in changed.items())
    )
