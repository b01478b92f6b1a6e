"""Progress and cancellation, without a callback in every signature."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Listener = Callable[[float | None], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda fraction: None)


class Cancelled(BaseException):
    """Raised by a listener to stop the work. Like KeyboardInterrupt, it passes through `except Exception`."""


def checkpoint(fraction: float | None = None) -> None:
    """Report how much of the current stage is done, and stop here if the job was cancelled."""
    _listener.get()(fraction)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stage(start: float, end: float) -> Iterator[None]:
    """Map the fractions reported inside onto this part of the enclosing stage."""
    outer = _listener.get()
    outer(start)
    with listening(lambda fraction: outer(None if fraction is None else start + fraction * (end - start))):
        yield


def nth_stage(index: int, count: int) -> AbstractContextManager[None]:
    """The stage of one item, from 0, among `count` that take about as long."""
    return stage(index / count, (index + 1) / count)
