"""Which level is the event, and which the reference, when the user has not said."""

from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Value
from analysis.core.text import msg
from analysis.data.table import Column, Level

YES = ("1", "true", "yes", "vrai", "oui")
NO = ("0", "false", "no", "faux", "non")


def _find(column: Column, words: tuple[str, ...]) -> int | None:
    # A label wins over its code: 1 = "no", 2 = "yes" is a common coding.
    shown = (Level(level.name) for level in column.levels)
    return next((index for index, level in enumerate(shown) if any(map(level.is_named, words))), None)


def reference_index(column: Column, chosen: Value | None = None) -> int:
    """The level chosen; else the declared reference; else 0, false or no; else the first level."""
    reference = column.reference if chosen is None else chosen
    return (_find(column, NO) or 0) if reference is None else column.level_index(reference)


def default_event(column: Column) -> int | None:
    """The level 1, true or yes of a two-level column. Coded 1 and 2 without labels, neither is safe to assume."""
    return _find(column, YES) if len(column.levels) == 2 and _find(column, NO) is not None else None


def event_index(column: Column, event: Value | None) -> int:
    """The event of a categorical outcome whose unused levels are already dropped."""
    levels = [level.title for level in column.levels[:8]]
    if len(column.levels) < 2:
        raise never_varies(column.title)
    found = default_event(column) if event is None else column.level_index(event)
    if found is None:
        raise Refusal(
            msg("Say which value of “{name}” is the event. It holds {levels}.", name=column.title, levels=levels)
        )
    return found
