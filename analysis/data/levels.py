"""Which level is the event, and which the reference, when the user has not said."""

import re

from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Value
from analysis.core.text import Message, first_few, msg, render
from analysis.data.names import searchable
from analysis.data.ordering import is_control
from analysis.data.spelling import category_key, positive_or_negative, yes_or_no
from analysis.data.table import Column, Level

YES = ("1", "true", "yes", "vrai", "oui")
NO = ("0", "false", "no", "faux", "non")
_CENSORED = re.compile(r"cens[ou]r|\balive|\bvivant|\ben vie|event.free|\blost\b|perdue? de vue")
_PRESENCE = {"present": True, "presente": True, "absent": False, "absente": False}
_NORMALITY = {"abnormal": True, "anormal": True, "anormale": True, "normal": False, "normale": False}
_WITHOUT = re.compile(r"(?:no|without|sans|aucune?)[ _]|(?:pas|absence) d(?:e |['’])")
# “Non-survivor” says which is the reference, but not which is the event.
_NOT = re.compile(rf"{_WITHOUT.pattern}|(?:non|not)[ _-]")
STRAY_SHARE = 0.03


def _find(column: Column, words: tuple[str, ...]) -> int | None:
    # A label wins over its code: 1 = "no", 2 = "yes" is a common coding.
    shown = (Level(level.name) for level in column.levels)
    return next((index for index, level in enumerate(shown) if any(map(level.is_named, words))), None)


def truth_of(level: Level) -> bool | None:
    """Whether a level says yes or no; None if it says neither."""
    return yes_or_no(render(level.title, "en"))


def finding_of(level: Level) -> bool | None:
    """Whether a level says that something was found: yes, positive, present or abnormal. None if it does not say."""
    word = render(level.title, "en")
    said = yes_or_no(word), positive_or_negative(word), (_PRESENCE | _NORMALITY).get(category_key(word))
    return next((each for each in said if each is not None), None)


def findings_of(column: Column) -> list[bool | None]:
    """For each level. Beside normal, an absent reflex or flow is no negative test."""
    words = [category_key(render(level.title, "en")) for level in column.levels]
    unclear = _PRESENCE if _NORMALITY.keys() & words else {}
    return [None if word in unclear else finding_of(level) for word, level in zip(words, column.levels, strict=True)]


def tells_presence(level: Level) -> bool:
    """A sign that is present may be the healthy one, as a pulse is."""
    return category_key(render(level.title, "en")) in _PRESENCE


def _denial(column: Column, negation: re.Pattern[str]) -> int | None:
    """The level that denies another, as “no relapse” does “relapse”."""
    words = [searchable(str(level.name)) for level in column.levels]
    known = set(words)
    return next(
        (at for at, word in enumerate(words) if (no := negation.match(word)) and word[no.end() :] in known), None
    )


def reference_index(column: Column, chosen: Value | None = None) -> int:
    """The level chosen; else the declared reference; else 0, false or no; else the control; else the first level."""
    reference = column.reference if chosen is None else chosen
    if reference is not None:
        return column.level_index(reference)
    found = _find(column, NO)
    if found is None and column.natural:
        found = next((at for at, level in enumerate(column.levels) if is_control(str(level.name))), None)
        found = _denial(column, _NOT) if found is None else found
    return found or 0


def default_event(column: Column) -> int | None:
    """The level 1, true or yes of a two-level column. Coded 1 and 2 without labels, neither is safe to assume."""
    if len(column.levels) != 2:
        return None
    if not column.natural:
        return _find(column, YES) if _find(column, NO) is not None else None
    truths = list(map(truth_of, column.levels))
    return truths.index(True) if set(truths) == {True, False} else None


def usual_event(column: Column) -> int | None:
    """Also the positive one of two results, which unlike a yes must be named wherever it is counted."""
    if len(column.levels) != 2 or all(truth_of(level) is not None for level in column.levels):
        return default_event(column)
    if column.natural and (without := _denial(column, _WITHOUT)) is not None:
        return 1 - without
    findings = findings_of(column)
    return findings.index(True) if set(findings) == {True, False} else None


def censoring_levels(status: Column) -> set[int]:
    """Those that plainly say that follow-up ended without an event."""
    worded = {at for at, level in enumerate(status.levels) if _CENSORED.search(searchable(str(level.name)))}
    return worded | {at for at in [_find(status, NO)] if at is not None}


def beside_yes_and_no(column: Column) -> list[Level]:
    """The other levels that occur, in a column of yes and no. Beside 0 and 1, a common 2 is a category of its own."""
    if len(column.levels) < 3:
        return []
    used = column.without_unused_levels()
    truths = list(map(truth_of, used.levels))
    if True not in truths or False not in truths:
        return []
    rows = used.level_counts()
    others = [position for position, truth in enumerate(truths) if truth is None]
    only_numbers = not any(isinstance(level.name, str) for level in used.levels)
    most = max(1, STRAY_SHARE * rows.sum()) if only_numbers else rows.sum() / 2
    return [used.levels[position] for position in others] if rows[others].sum() <= most else []


def strays_of(outcome: Column) -> list[Level]:
    """Those that the user has not called real."""
    return [level for level in beside_yes_and_no(outcome) if not any(map(level.is_named, outcome.real))]


def holds_strays(outcome: Column, strays: list[Level]) -> Message:
    return msg(
        "“{name}” is a yes/no outcome, but it also holds {values}. Say what that stands for.",
        name=outcome.name,
        values=first_few((level.title for level in strays), 5),
    )


def event_index(column: Column, event: Value | None) -> int:
    """The event of a categorical outcome whose unused levels are already dropped."""
    levels = [level.title for level in column.levels[:8]]
    if len(column.levels) < 2:
        raise never_varies(column.title)
    found = usual_event(column) if event is None else column.level_index(event)
    # An event that is neither yes nor no is a deliberate choice among three or more categories.
    if (found is None or truth_of(column.levels[found]) is not None) and (strays := strays_of(column)):
        raise Refusal(holds_strays(column, strays), question_on=column.name)
    if found is None:
        raise Refusal(
            msg("Say which value of “{name}” is the event. It holds {levels}.", name=column.title, levels=levels)
        )
    return found
