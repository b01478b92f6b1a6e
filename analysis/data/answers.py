"""The ways in which people write yes and no."""

from analysis.core.text import render
from analysis.data.names import searchable
from analysis.data.table import Level

YES_WORDS = ("yes", "oui", "true", "vrai", "y", "o", "1")
NO_WORDS = ("no", "non", "false", "faux", "n", "0")


def yes_or_no(level: Level) -> bool | None:
    """A label wins over its code, but 1 = “dead” and 0 = “alive” are still yes and no."""
    words = (searchable(render(each.title, "en")) for each in (level, Level(level.value)))
    return next((word in YES_WORDS for word in words if word in (*YES_WORDS, *NO_WORDS)), None)
