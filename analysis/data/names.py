"""Names for new variables and filters."""

from collections.abc import Container
from itertools import count

from analysis.errors import Refusal
from analysis.text import msg


def free_name(wanted: str, taken: Container[str]) -> str:
    candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in candidates if name not in taken)


def require_free(name: str, taken: Container[str]) -> None:
    if not name.strip():
        raise Refusal(msg("Give it a name."))
    if name in taken:
        raise Refusal(msg("The name “{name}” is already in use.", name=name))
