"""Work spread over the cores. Arrow and numpy release the interpreter's lock, so threads are enough."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from analysis.progress import checkpoint

Item = TypeVar("Item")
Done = TypeVar("Done")


def in_parallel(work: Callable[[Item], Done], items: Sequence[Item], share: float | None = None) -> Iterator[Done]:
    """The results in order. Progress rises to `share`, and cancelling drops the items not yet begun."""
    pool = ThreadPoolExecutor(os.cpu_count())
    # numpy's handling of errors, and the listener that cancels, live in the caller's context.
    context = copy_context()
    try:
        for count, done in enumerate(pool.map(lambda item: context.copy().run(work, item), items), 1):
            checkpoint(share and share * count / len(items))
            yield done
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
