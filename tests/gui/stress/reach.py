"""What the random user has reached of all that there is, and so what to try next."""

import pkgutil
from collections import Counter
from importlib import import_module

from PySide6.QtWidgets import QDialog

import gui
from analysis.procedures import registry
from tests.buttons.places import places
from tests.buttons.scenes import SCENES
from tests.gui.stress.files import BESIDE_A_REPORT, FIGURE_FILES, commands_that_save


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
        missed = sorted(map(str, self.known - self.done.keys()))
        return "\n  NOT reached: ".join((f"{title}: {len(self.done)} of {len(self.known)}", *missed))


def _dialogs(base=QDialog):
    for kind in base.__subclasses__():
        if kind.__module__.startswith("gui."):
            yield kind.__name__
        yield from _dialogs(kind)


class Reach:
    def __init__(self):
        for module in pkgutil.walk_packages(gui.__path__, "gui."):
            import_module(module.name)
        self.menus, self.formats = Tally(), Tally((BESIDE_A_REPORT, suffix) for suffix in FIGURE_FILES)
        self.analyses = Tally(registry.REGISTRY)
        # Only a fault shows the dialog of a crash.
        self.dialogs = Tally(set(_dialogs()) - {"CrashDialog"})
        self.commands_that_save, self.places = Tally(commands_that_save()), Tally(places().values())
        # Each wording at each place. These are only known once they are offered.
        self.buttons = Tally()
        self.scenes, self.offered_by = Tally(), {}
        self.transfers, self.report_formats = Tally(), Tally()

    def note_dialog(self, dialog):
        """It stands for the dialogs that it extends too."""
        for name in self.dialogs.known.intersection(kind.__name__ for kind in type(dialog).__mro__):
            self.dialogs.note(name)

    def note_button(self, button):
        self.buttons.note(button)
        for place in button[1]:
            self.places.note(place)

    def note_file(self, command, path):
        if command != BESIDE_A_REPORT:
            self.commands_that_save.note(command)
        self.formats.note((command, path.suffix))

    def _promising_scenes(self):
        pressed, offers = self.buttons.done.keys(), self.offered_by
        return [each for each in range(len(SCENES)) if each not in offers or offers[each] - pressed]

    def next_scene(self, random):
        """One that has not been seen, or that had a button left. Failing that, other data may raise other checks."""
        number = self.scenes.least_done(random, self._promising_scenes() or range(len(SCENES)))
        self.scenes.note(number)
        return number

    @property
    def lacks_buttons(self):
        return bool(self._promising_scenes() or self.places.known - self.places.done.keys())

    def __str__(self):
        tallies = {
            "Menu entries": self.menus,
            "Analyses compared with a fresh run": self.analyses,
            "Dialogs": self.dialogs,
            "Commands that save": self.commands_that_save,
            "Their formats": self.formats,
            "Places that make a button of a check, a question or a next step": self.places,
            "Their buttons": self.buttons,
        }
        return "\n".join(tally.described(title) for title, tally in tallies.items())
