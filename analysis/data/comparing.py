"""How a new export differs from the old one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from analysis.data.previews import MOST_LISTED
from analysis.data.questions import open_question
from analysis.data.spelling import category_key
from analysis.data.table import Column, Level, Table
from analysis.text import Message, first_few, msg, plural


def lost_columns(old: Table, new: Table) -> Iterator[Message]:
    if lost := [name for name in old.names if name not in new]:
        yield plural(
            "The new data lack the column {names}.", "The new data lack the columns {names}.", len(lost), names=lost
        )


def changed_types(old: Table, new: Table) -> Iterator[Message]:
    for now in (column for column in new.columns if column.name in old):
        if old[now.name].kind is not now.kind:
            yield msg("“{name}” is not of the same type as before.", name=now.name)


def new_doubts(old: Table, new: Table) -> Iterator[Message]:
    for now in (column for column in new.columns if column.name in old):
        asked, question = open_question(old[now.name]), open_question(now)
        if question and not set(question.values) <= set(asked.values if asked else ()):
            yield question.message


def worded_as(old: Table, new: Table) -> Table:
    """A CSV export has no labels or units of its own, and its commonest spelling of Oui may now be OUI."""
    return new.with_columns(
        replace(now, label=now.label or was.label, unit=now.unit or was.unit, levels=_respelt(was, now))
        for was, now in ((column, new[column.name]) for column in old.columns if column.name in new)
    )


def _respelt(old: Column, new: Column) -> tuple[Level, ...]:
    def spellings(column: Column) -> dict[str, str]:
        """Each category that has a single spelling."""
        words = [level.value for level in column.levels if isinstance(level.value, str)]
        counts = Counter(map(category_key, words))
        return {key: word for word in words if counts[key := category_key(word)] == 1}

    known = spellings(old)
    respelt: dict[float | str, str] = {word: known[key] for key, word in spellings(new).items() if key in known}
    return tuple(replace(level, value=respelt.get(level.value, level.value)) for level in new.levels)


def differences(old: Table, new: Table) -> Iterator[Message]:
    yield msg("Rows: {before} before, {now} now.", before=len(old), now=len(new))
    if added := [name for name in new.names if name not in old]:
        yield plural("New column: {names}.", "New columns: {names}.", len(added), names=added)
    for before, now in ((column, new[column.name]) for column in old.columns if column.name in new):
        known = {level.value for level in before.levels}
        if known and (fresh := [level.title for level in now.levels if level.value not in known]):
            yield msg("“{name}” has new categories: {levels}.", name=now.name, levels=first_few(fresh, MOST_LISTED))
