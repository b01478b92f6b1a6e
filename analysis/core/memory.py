"""Costly values, kept for as long as their table, or their owner, is the same object."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    cached_property = functools.cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: TID251
        """As from Python 3.12. In 3.11 one lock serves every instance, and two threads can wait for each other's."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            super().__init__(compute)
            self.lock = nullcontext()


Computed = TypeVar("Computed")

_latest: WeakKeyDictionary[object, dict[str, tuple[Any, Any]]] = WeakKeyDictionary()
_lock = Lock()


def remembered(table: object, compute: Callable[..., Computed], *arguments: Any) -> Computed:
    """`compute(*arguments)`, reused while the arguments stay equal, so that dragging a handle refits nothing.

    The arguments are the whole key: `compute` must read nothing else. Its value must not refer to `table` itself, or
    neither is ever freed.
    """
    slot, key = f"{compute.__module__}.{compute.__qualname__}", [one for one in arguments if one is not table]
    with _lock:
        slots = _latest.setdefault(table, {})
        last = slots.get(slot)
        if last is not None and last[0] == key:
            return last[1]
        slots.pop(slot, None)
    del last
    value = compute(*arguments)
    slots[slot] = key, value
    return value
