"""Work spread over the cores. Arrow and numpy release the interpreter's lock, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from analysis.core.progress import checkpoint

Item = TypeVar("Item")
Done = TypeVar("Done")

# On fewer, the threads spend longer passing the lock to each other than they work without it.
FEWEST_CELLS_SHARED = 20_000


def in_parallel(
    work: Callable[[Item], Done], items: Iterable[Item], share: float | None = None, *, cells: int = FEWEST_CELLS_SHARED
) -> Iterator[Done]:
    """The results in order. Progress rises to `share`, and cancelling drops the items not yet begun.

    `cells` is the size of an item, where it may be small.
    """
    pool = ThreadPoolExecutor(os.cpu_count())
    # numpy's handling of errors, and the listener that cancels, live in the caller's context.
    context = copy_context()
    try:
        pending = deque(
            pool.submit(context.copy().run, work, item).result if cells >= FEWEST_CELLS_SHARED else partial(work, item)
            for item in items
        )
        total = len(pending)
        while pending:
            done = pending.popleft()()
            checkpoint(share and share * (1 - len(pending) / total))
            yield done
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
