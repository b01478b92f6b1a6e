"""The heavy imports are made in the background: first those that open data, then those that analyse them.

Two threads that import at once can deadlock. So the user's actions wait for the stage under way, and the second
stage starts only when it is needed or nothing else is going on.
"""

import gc
from collections import deque
from collections.abc import Callable
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import Concatenate, ParamSpec, TypeVar

from PySide6 import QtCore, QtGui, QtWidgets

from analysis.core.progress import checkpoint
from analysis.core.text import Message, render, tr
from analysis.data.examples import EXAMPLES
from analysis.procedures import registry
from gui.widgets.jobs import runner_of

P = ParamSpec("P")
W = TypeVar("W", bound=QtWidgets.QWidget)
Act = Callable[Concatenate[W, P], None]
CLASSES_PER_TURN = 25
POLL_MS = 50

_to_come: deque[Thread] = deque()
_started: list[Thread] = []
_user_has_begun = Event()


def start_warming(application: QtCore.QCoreApplication, is_idle: Callable[[], bool]) -> None:
    qt_is_loaded = Event()
    application.aboutToQuit.connect(qt_is_loaded.set)
    _to_come.append(Thread(target=_import_for_data, args=(qt_is_loaded,), name="imports"))
    _to_come.append(Thread(target=_import_for_analyses, name="imports"))
    _start_next()
    _carry_on(is_idle)
    _load_classes([(module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module)], qt_is_loaded)


def _carry_on(is_idle: Callable[[], bool]) -> None:
    if is_idle():
        _start_next()
    if _to_come:
        QtCore.QTimer.singleShot(POLL_MS, partial(_carry_on, is_idle))


def _start_next() -> None:
    if _to_come and not _is_importing():
        _started.append(_to_come.popleft())
        _started[-1].start()


def _is_importing() -> bool:
    return any(thread.is_alive() for thread in _started)


def _load_classes(classes: list[tuple[object, str]], loaded: Event) -> None:
    """PySide makes each class on first use, which is not safe from two threads."""
    for module, name in classes[:CLASSES_PER_TURN]:
        getattr(module, name)
    if rest := classes[CLASSES_PER_TURN:]:
        QtCore.QTimer.singleShot(0, partial(_load_classes, rest, loaded))
    else:
        loaded.set()


def _import_for_data(qt_is_loaded: Event) -> None:
    # Readers import their libraries on first use, and catalogues are read only as far as a message needs.
    EXAMPLES["lbw"].read()
    render(Message(""))
    qt_is_loaded.wait()
    import_module("gui.shell.workspace")
    import_module("gui.project.saving")
    # The libraries' objects live for ever: a full collection need not visit them again.
    gc.freeze()


def _import_for_analyses() -> None:
    from analysis.core.options import from_json

    for key in registry.REGISTRY:
        # A record's annotations are read on first use.
        from_json(registry.load(key).options, {})
    import_module("gui.shell.analysis_page")
    import_module("gui.reports")
    # Frozen, the user's data would never leave the memory.
    if not _user_has_begun.is_set():
        gc.freeze()


def once_data_can_open(act: Act[W, P]) -> Act[W, P]:
    """Defers a function of a window while imports are being made."""
    return _deferred(act, needs_all=False)


def once_warm(act: Act[W, P]) -> Act[W, P]:
    """Defers a function of a window until all the imports are made."""
    return _deferred(act, needs_all=True)


def _deferred(act: Act[W, P], *, needs_all: bool) -> Act[W, P]:
    def attempt(window: W, /, *args: P.args, **kwargs: P.kwargs) -> None:
        if needs_all:
            _start_next()
        if _is_importing() or (needs_all and _to_come):
            again = partial(attempt, window, *args, **kwargs)
            runner_of(window).submit(object(), _wait, lambda _: again(), title=tr("Starting…"))
        else:
            _user_has_begun.set()
            act(window, *args, **kwargs)

    return attempt


def _wait() -> None:
    while _is_importing():
        checkpoint()
        _started[-1].join(0.05)
