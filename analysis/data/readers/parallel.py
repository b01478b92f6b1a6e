"""Work spread over the cores. Arrow releases the interpreter's lock, so threads are enough."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from analysis.progress import checkpoint

Item = TypeVar("Item")
Done = TypeVar("Done")


def in_parallel(work: Callable[[Item], Done], items: Sequence[Item], share: float) -> Iterator[Done]:
    """The results in order. Progress rises to `share`, and cancelling drops the items not yet begun."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for count, done in enumerate(pool.map(work, items), 1):
            checkpoint(share * count / len(items))
            yield done
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
