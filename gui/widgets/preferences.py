"""What the user has chosen for the whole application: language, theme, type size and recent files."""

from functools import cache
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QLibraryInfo, QLocale, QObject, QSettings, Qt, QTranslator, Signal
from PySide6.QtWidgets import QApplication

from analysis.core.text import LANGUAGES, current_language, set_language
from gui.widgets import theme

MOST_RECENT = 8
DEFAULTS: dict[str, Any] = {
    "language": "system",
    "theme": "system",
    "large_type": False,
    "recent": [],
    "sidebar": "auto",
}


class _Announcer(QObject):
    # The language or the type size changed: windows rebuild their contents.
    restyled = Signal()


_announcer = _Announcer()
restyled = _announcer.restyled


def store() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "Clinistat", "Clinistat")


def get(name: str) -> Any:
    return store().value(name, DEFAULTS[name], type(DEFAULTS[name]))


def choose(name: str, value: Any) -> None:
    store().setValue(name, value)
    if name == "language":
        apply_language()
    else:
        apply_theme()
    if name != "theme":
        restyled.emit()


def _application() -> QApplication:
    return cast(QApplication, QApplication.instance())


def apply_theme() -> None:
    theme.apply(_application(), get("theme"), get("large_type"))


def follow_system_theme(scheme: Qt.ColorScheme) -> None:
    if get("theme") == "system" and theme.colours().dark != (scheme == Qt.ColorScheme.Dark):
        apply_theme()


@cache
def _translator(application: QApplication) -> QTranslator:
    return QTranslator(application)


def apply_language() -> None:
    wanted = (get("language"), *(tag[:2] for tag in QLocale.system().uiLanguages()))
    set_language(next((language for language in wanted if language in LANGUAGES), "en"))
    application = _application()
    translator = _translator(application)
    application.removeTranslator(translator)
    if translator.load(f"qtbase_{current_language()}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)


def recent_files() -> list[Path]:
    return [Path(name) for name in get("recent")]


def remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    store().setValue("recent", [str(each) for each in paths][:MOST_RECENT])


def clear_recent() -> None:
    store().remove("recent")
