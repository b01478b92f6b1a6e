"""How the interpreter is set: when garbage is collected, and how often threads take turns."""

import atexit
import gc
import sys

# With the default 5 ms, a job written in Python starves the window, and a reader's threads wait after each call into
# Arrow. Windows rounds anything shorter than this down to no wait at all, and threads then spin.
SWITCH_SECONDS = 0.001


def set_for_the_window() -> None:
    """Garbage waits for `collect`: a collection in a worker would destroy Qt objects there."""
    _set_for_any_use()
    gc.disable()


def set_for_one_run() -> None:
    """A short run frees little, and collections while modules load only cost time."""
    _set_for_any_use()
    gc.set_threshold(1_000_000)


def _set_for_any_use() -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    # Otherwise Python's exit spends a tenth of a second looking for garbage among the libraries.
    atexit.register(gc.freeze)


def collect(*, everything: bool = False) -> None:
    """What Python's own schedule would have collected by now, in the calling thread."""
    due = [generation for generation, count in enumerate(gc.get_count()) if count > gc.get_threshold()[generation]]
    if everything:
        gc.collect()
    elif due:
        gc.collect(due[-1])


def spare_libraries() -> None:
    """What exists now is never visited again, nor freed: call it before any user's data are read."""
    gc.freeze()
