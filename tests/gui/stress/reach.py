"""What the random user has reached of all that there is, and so what to try next."""

import ast
import pkgutil
from collections import Counter
from importlib import import_module
from pathlib import Path

from PySide6.QtWidgets import QDialog

import analysis
import gui
from analysis.procedures import registry


class Tally:
    def __init__(self, known=()):
        self.known, self.done = set(known), Counter()

    def least_done(self, random, offered):
        self.known.update(offered)
        return min(offered, key=lambda each: self.done[each] + random.random())

    def note(self, each):
        self.known.add(each)
        self.done[each] += 1

    def described(self, title):
        reached, missed = sorted(self.done), sorted(self.known - set(self.done))
        lines = f"{title}: {len(reached)} of {len(self.known)}", "  reached: " + "; ".join(reached)
        return "\n".join(lines) + ("\n  NOT reached: " + "; ".join(missed)) * bool(missed)


def written_texts(package, function, position):
    """The English of each message that the source passes to this function."""
    for path in Path(package.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source if f"{function}(" in source else "")):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == function:
                for given in node.args[position : position + 1]:
                    if isinstance(given, ast.Call) and given.args and isinstance(given.args[0], ast.Constant):
                        yield given.args[0].value


def _dialogs(base=QDialog):
    for kind in base.__subclasses__():
        if kind.__module__.startswith("gui."):
            yield kind.__name__
        yield from _dialogs(kind)


class Reach:
    def __init__(self):
        for module in pkgutil.walk_packages(gui.__path__, "gui."):
            import_module(module.name)
        self.menus, self.formats = Tally(), Tally()
        self.analyses = Tally(registry.REGISTRY)
        # Only a fault shows the dialog of a crash.
        self.dialogs = Tally(set(_dialogs()) - {"CrashDialog"})
        self.commands_that_save = Tally(written_texts(gui, "ask_where_to_save", 1))
        self.buttons = Tally(written_texts(analysis, "Action", 0))
        self._asked_for = []

    def note_dialog(self, dialog):
        """It stands for the dialogs that it extends too."""
        for name in self.dialogs.known.intersection(kind.__name__ for kind in type(dialog).__mro__):
            self.dialogs.note(name)

    def expect(self, command, path):
        self._asked_for.append((command, path))

    def note_files(self):
        """A format counts once its file exists."""
        for command, path in self._asked_for[:]:
            if path.exists():
                self._asked_for.remove((command, path))
                self.commands_that_save.note(command)
                self.formats.note(f"{command} {path.suffix}")

    def __str__(self):
        tallies = {
            "Menu entries": self.menus,
            "Analyses compared with a fresh run": self.analyses,
            "Dialogs": self.dialogs,
            "Commands that save": self.commands_that_save,
            "Their formats": self.formats,
            "Buttons of checks, questions and next steps": self.buttons,
        }
        return "\n".join(tally.described(title) for title, tally in tallies.items())
