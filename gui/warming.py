"""The heavy imports are made in the background while the user looks at the start page."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from threading import Event, Lock
from typing import Concatenate, ParamSpec, TypeVar

from PySide6.QtWidgets import QWidget

from analysis.examples import EXAMPLES
from analysis.procedures import registry
from analysis.text import Message, render, tr
from gui.jobs import runner_of

MODULES = ("gui.workspace", "gui.saving")

P = ParamSpec("P")
W = TypeVar("W", bound=QWidget)
_lock, _warm = Lock(), Event()


def warm_imports() -> None:
    with _lock:
        if _warm.is_set():
            return
        for module in MODULES:
            import_module(module)
        for key in registry.REGISTRY:
            registry.load(key)
        # Readers import their libraries on first use, and catalogues are read as far as a message needs.
        EXAMPLES["lbw"].read()
        render(Message(""))
        # The libraries' objects live for ever: a full collection need not visit them again.
        gc.freeze()
        _warm.set()


def once_warm(act: Callable[Concatenate[W, P], None]) -> Callable[Concatenate[W, P], None]:
    """Defers a function of a window until the imports are made.

    Making them on the GUI thread would freeze the window, and two threads that import at once can deadlock.
    """

    def deferred(window: W, /, *args: P.args, **kwargs: P.kwargs) -> None:
        proceed = partial(act, window, *args, **kwargs)
        if _warm.is_set():
            proceed()
        else:
            runner_of(window).submit(object(), warm_imports, lambda _: proceed(), title=tr("Starting…"))

    return deferred
