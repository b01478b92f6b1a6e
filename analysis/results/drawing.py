"""JSON and text hold no figures, so a procedure whose figures are costly need not prepare them there."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_wanted = ContextVar("figures_wanted", default=True)


def figures_wanted() -> bool:
    return _wanted.get()


@contextmanager
def with_figures(wanted: bool) -> Iterator[None]:
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)
