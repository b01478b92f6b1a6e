"""Which group is healthy, when the user has not said."""

from analysis.data.levels import NO
from analysis.data.table import Column, Level

_HEALTHY = (
    *("healthy", "control", "controls", "normal"),
    *("sain", "saine", "sains", "témoin", "témoins", "temoin", "contrôle", "controle", "bien portant"),
    *NO,
)


def healthy_index(groups: Column) -> int | None:
    """The declared reference, or the level whose name says so. The first level is no safe guess."""
    if groups.reference is not None:
        return groups.level_index(groups.reference)
    shown = [Level(level.name) for level in groups.levels]
    return next((index for word in _HEALTHY for index, level in enumerate(shown) if level.is_named(word)), None)


def ill_index(groups: Column) -> int | None:
    healthy = healthy_index(groups) if len(groups.levels) == 2 else None
    return None if healthy is None else 1 - healthy
