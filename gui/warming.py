"""The heavy imports are made in the background while the user looks at the start page."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import Concatenate, ParamSpec, TypeVar

from PySide6 import QtCore, QtGui, QtWidgets

from analysis.examples import EXAMPLES
from analysis.procedures import registry
from analysis.progress import checkpoint
from analysis.text import Message, render, tr
from gui.jobs import runner_of

P = ParamSpec("P")
W = TypeVar("W", bound=QtWidgets.QWidget)
WINDOW_MODULES = ("gui.workspace", "gui.saving", "gui.reports")
CLASSES_PER_TURN = 25

_under_way: list[Thread] = []


def start_warming(application: QtCore.QCoreApplication) -> None:
    qt_is_loaded = Event()
    thread = Thread(target=_import_everything, args=(qt_is_loaded,), name="imports")
    _under_way.append(thread)
    application.aboutToQuit.connect(qt_is_loaded.set)
    thread.start()
    # PySide makes each class on first use, which is not safe from two threads, and pyqtgraph's import uses them all.
    classes = [(module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module)]

    def load_some() -> None:
        for module, name in classes[:CLASSES_PER_TURN]:
            getattr(module, name)
        del classes[:CLASSES_PER_TURN]
        if classes:
            QtCore.QTimer.singleShot(0, load_some)
        else:
            qt_is_loaded.set()

    load_some()


def _import_everything(qt_is_loaded: Event) -> None:
    # Readers import their libraries on first use, and catalogues are read only as far as a message needs.
    EXAMPLES["lbw"].read()
    render(Message(""))
    for key in registry.REGISTRY:
        registry.load(key)
    qt_is_loaded.wait()
    for module in WINDOW_MODULES:
        import_module(module)
    # The libraries' objects live for ever: a full collection need not visit them again.
    gc.freeze()


def once_warm(act: Callable[Concatenate[W, P], None]) -> Callable[Concatenate[W, P], None]:
    """Defers a function of a window until the imports are made, since two threads that import at once can deadlock."""

    def deferred(window: W, /, *args: P.args, **kwargs: P.kwargs) -> None:
        proceed = partial(act, window, *args, **kwargs)
        if any(thread.is_alive() for thread in _under_way):
            runner_of(window).submit(object(), _wait, lambda _: proceed(), title=tr("Starting…"))
        else:
            proceed()

    return deferred


def _wait() -> None:
    for thread in _under_way:
        while thread.is_alive():
            checkpoint()
            thread.join(0.05)
