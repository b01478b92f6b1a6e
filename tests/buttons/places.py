"""Each place in the source that makes a button, so that those never pressed can be listed."""

import ast
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import analysis
from analysis.core.options import Action
from analysis.data.checks.finding import Fix
from analysis.results.outputs import OpenData, Prepare, SaveHandouts

KINDS = Action, Prepare, OpenData, SaveHandouts, Fix
ROOT = Path(analysis.__file__).parent


def _calls(tree):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [(getattr(call.func, "id", getattr(call.func, "attr", "")), call.lineno) for call in calls]


@cache
def _source(path):
    return path.read_text(encoding="utf-8")


@cache
def _tree(path):
    return ast.parse(_source(path))


def _files_calling(root, names):
    return [path for path in root.rglob("*.py") if any(f"{name}(" in _source(path) for name in names)]


def calls_in(root, names):
    """The file and line of each call."""
    paths = _files_calling(root, names)
    return [(path, line) for path in paths for called, line in _calls(_tree(path)) if called in names]


def _takes_a_label(node):
    return isinstance(node, ast.FunctionDef) and any(given.arg == "label" for given in node.args.args)


@cache
def places():
    """By file and line. A function that makes a button of the `label` that it is given counts wherever it is called."""
    found, known, makers = set(), set(), {kind.__name__ for kind in KINDS}
    while new := makers - known:
        known |= new
        found.update(calls_in(ROOT, new))
        for path in _files_calling(ROOT, new):
            for function in filter(_takes_a_label, ast.walk(_tree(path))):
                if not any(called in known for called, _ in _calls(function)):
                    continue
                if function.name.startswith("_"):
                    found.update((path, line) for called, line in _calls(_tree(path)) if called == function.name)
                else:
                    makers.add(function.name)
    return {(str(path), line): f"{path.relative_to(ROOT).as_posix()}:{line}" for path, line in found}


def _noting_places(initialise):
    def noting(button, *given, **named):
        initialise(button, *given, **named)
        frame, made_at = sys._getframe(1), ()
        if frame.f_globals["__name__"] == "dataclasses":
            made_at = frame.f_locals["obj"].made_at
        while place := places().get((frame.f_code.co_filename, frame.f_lineno)):
            made_at, frame = (*made_at, place), frame.f_back
        object.__setattr__(button, "made_at", made_at)

    return noting


@contextmanager
def tracing():
    """Buttons made meanwhile have `made_at`."""
    with ExitStack() as patches:
        for kind in KINDS:
            patches.enter_context(patch.object(kind, "__init__", _noting_places(kind.__init__)))
        yield


def identity(button):
    """One place may word its button in several ways, and several places in the same way."""
    return getattr(button.label, "template", "a text of the user’s"), button.made_at
