"""How a new export differs from the old one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from analysis.core.text import Message, first_few, msg, plural
from analysis.data.describing import described
from analysis.data.identifying import identifies
from analysis.data.previews import MOST_LISTED
from analysis.data.questions import open_question
from analysis.data.spelling import (
    MISSING_AMONG_NUMBERS,
    MISSING_OR_CODE,
    are_yes_and_no,
    category_key,
    positive_or_negative,
    yes_or_no,
)
from analysis.data.steps import Description
from analysis.data.table import Column, Level, Table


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
    """A CSV export has no labels or units of its own, and its commonest spelling of Oui may now be OUI or O."""
    return new.with_columns(_worded_as(column, new[column.name]) for column in old.columns if column.name in new)


def _worded_as(old: Column, new: Column) -> Column:
    # Whether a word such as ? is missing depends on the others: where it was a category, it stays one.
    words = {level.value for level in old.levels if re.fullmatch(MISSING_AMONG_NUMBERS, str(level.value))}
    kept = words - {*old.missing, *MISSING_OR_CODE}
    missing = tuple(code for code in new.missing if code not in kept)
    label, unit = new.label or old.label, new.unit or old.unit
    new = replace(new, identifying=True) if identifies(old) else new
    new = replace(new, label=label, unit=unit, levels=_respelt(old, new), missing=missing)
    if old.natural:
        return new
    # A project of format 1 keeps its order, and with it its references.
    order = Description(order=tuple(level.value for level in old.levels))
    return described(replace(new, natural=False, ordered=old.ordered, several=old.several), order)


def _respelt(old: Column, new: Column) -> tuple[Level, ...]:
    """A word takes the former spelling of its category or, failing that, of the same answer or result."""
    before, now = ([each.value for each in column.levels if isinstance(each.value, str)] for column in (old, new))
    respelt: dict[float | str, str] = {}
    are_answers = all(are_yes_and_no(set(each).difference(own.missing)) for each, own in ((before, old), (now, new)))
    for key_of in (category_key, yes_or_no if are_answers else positive_or_negative):
        taken = set(respelt.values())
        known = _single_spellings([word for word in before if word not in taken and word not in old.missing], key_of)
        found = _single_spellings([word for word in now if word not in respelt and word not in new.missing], key_of)
        respelt |= {word: known[key] for key, word in found.items() if key in known}
    return tuple(replace(level, value=respelt.get(level.value, level.value)) for level in new.levels)


def _single_spellings(words: list[str], key_of: Callable[[str], object]) -> dict[object, str]:
    counts = Counter(map(key_of, words))
    return {key: word for word in words if (key := key_of(word)) is not None and counts[key] == 1}


def differences(old: Table, new: Table) -> Iterator[Message]:
    yield msg("Rows: {before} before, {now} now.", before=len(old), now=len(new))
    if added := [name for name in new.names if name not in old]:
        yield plural("New column: {names}.", "New columns: {names}.", len(added), names=added)
    for before, now in ((column, new[column.name]) for column in old.columns if column.name in new):
        known = {level.value for level in before.levels}
        if known and (fresh := [level.title for level in now.levels if level.value not in known]):
            yield msg("“{name}” has new categories: {levels}.", name=now.name, levels=first_few(fresh, MOST_LISTED))
