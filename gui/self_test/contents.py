"""The checks that nothing is absent from the installation."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from PySide6.QtCore import QCoreApplication

from analysis.core.text import LANGUAGES, current_language, msg, render
from analysis.data.examples import EXAMPLES
from analysis.lessons.catalogue import bundled, translation
from analysis.procedures import registry
from gui.manual import pages as manual
from gui.self_test.check import Check, expect, expect_none_absent
from gui.widgets import preferences, theme


def checks() -> Iterator[Check]:
    yield Check(msg("Every module loads"), _modules)
    yield Check(msg("Every example opens"), _examples)
    yield Check(msg("Icons are drawn"), _icons)
    yield Check(msg("French is installed"), _french)
    yield Check(msg("The manual is installed"), _manual)
    yield Check(msg("Every lesson opens"), _lessons)


def _modules() -> None:
    for name in ("analysis", "gui"):
        for module in pkgutil.walk_packages(import_module(name).__path__, f"{name}."):
            import_module(module.name)


def _examples() -> None:
    expect_none_absent(key for key, example in EXAMPLES.items() if not len(example.read()))


def _icons() -> None:
    names = {"clinistat", *(path.stem for path in theme.ICONS.glob("*.svg"))}
    expect_none_absent(name for name in names if theme.icon(name).pixmap(16, 16).isNull())


def _french() -> None:
    expect_none_absent(
        entry.key for entry in registry.ENTRIES if render(entry.title, "fr") == render(entry.title, "en")
    )
    before = current_language()
    preferences.choose("language", "fr")
    qt_says = QCoreApplication.translate("QPlatformTheme", "Cancel")
    preferences.choose("language", before)
    expect(qt_says, "Annuler")


def _manual() -> None:
    wanted = {entry.manual_page for entry in registry.ENTRIES}.union(*map(manual.pages, LANGUAGES))
    expect_none_absent(f"{each}/{page}.md" for each in LANGUAGES for page in wanted - manual.pages(each).keys())


def _lessons() -> None:
    from analysis.lessons.reading import read_lesson, read_project

    paths = {translation(listed.path, each) for first in LANGUAGES for listed in bundled(first) for each in LANGUAGES}
    expect_none_absent(f"lessons/{language}" for language in LANGUAGES if not bundled(language))
    for path in sorted(paths):
        read_project(read_lesson(path), path)
