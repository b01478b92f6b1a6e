"""The heavy imports are made behind the start page. Two threads that import at once can deadlock, so actions wait."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import Concatenate, ParamSpec, TypeVar

from PySide6 import QtCore, QtGui, QtWidgets

from analysis.core import interpreter
from analysis.core.progress import checkpoint
from analysis.core.text import Message, render, tr
from analysis.data.examples import EXAMPLES
from analysis.procedures import registry
from gui.widgets.jobs import runner_of

P = ParamSpec("P")
W = TypeVar("W", bound=QtWidgets.QWidget)
Act = Callable[Concatenate[W, P], None]
CLASSES_PER_TURN = 25

_qt_is_loaded = Event()


def _import_everything() -> None:
    from analysis.models.families import FAMILIES, load_family

    # Readers import their libraries on first use, and catalogues are read only as far as a message needs.
    EXAMPLES["lbw"].read()
    render(Message(""))
    for key in registry.REGISTRY:
        # A record's annotations are read on first use.
        registry.read_options(key, {})
    for key in FAMILIES:
        load_family(key)
    _qt_is_loaded.wait()
    for name in ("gui.shell.workspace", "gui.project.saving", "gui.reports"):
        import_module(name)
    interpreter.spare_libraries()


_imports = Thread(target=_import_everything, name="imports")


def start_warming(application: QtCore.QCoreApplication) -> None:
    application.aboutToQuit.connect(_qt_is_loaded.set)
    _imports.start()
    _load_classes([(module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module)])


def _load_classes(classes: list[tuple[object, str]]) -> None:
    """PySide makes each class on first use, which is not safe from two threads."""
    for module, name in classes[:CLASSES_PER_TURN]:
        getattr(module, name)
    if rest := classes[CLASSES_PER_TURN:]:
        QtCore.QTimer.singleShot(0, partial(_load_classes, rest))
    else:
        _qt_is_loaded.set()


def once_warm(act: Act[W, P]) -> Act[W, P]:
    """Defers a function of a window while the imports are being made."""

    def attempt(window: W, /, *args: P.args, **kwargs: P.kwargs) -> None:
        if _imports.is_alive():
            # A second, impatient click replaces the first.
            runner_of(window).submit(
                (act, repr((args, kwargs))), _wait, lambda _: act(window, *args, **kwargs), title=tr("Starting…")
            )
        else:
            act(window, *args, **kwargs)

    return attempt


def _wait() -> None:
    while _imports.is_alive():
        checkpoint()
        _imports.join(0.05)
