"""The groups that curves are compared in, and which of them is healthy."""

from analysis.core.errors import Refusal
from analysis.core.options import Action, Options, Value, changed
from analysis.core.text import msg
from analysis.data.levels import NO
from analysis.data.table import Column, Level
from analysis.results.result import Notice

MOST_GROUPS = 8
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


def healthy_group(groups: Column | None, said: Value | None) -> int | None:
    if groups is None:
        return None
    return healthy_index(groups) if said is None else groups.level_index(said)


def require_few_groups(groups: Column | None) -> None:
    if groups and len(groups.levels) > MOST_GROUPS:
        raise Refusal(
            msg(
                "“{name}” has {n} different values. Curves can be compared in {most} groups at most.",
                name=groups.title,
                n=len(groups.levels),
                most=MOST_GROUPS,
            )
        )


def no_reference(groups: Column, options: Options) -> Notice:
    actions = tuple(
        Action(msg("“{group}” is healthy", group=level.title), changed(options, reference=level.name))
        for level in groups.levels
    )
    why = msg("Severity is each curve’s distance from that group’s mean.")
    return Notice("no_reference", msg("Say which group is healthy to get a severity score."), why, "info", actions)
