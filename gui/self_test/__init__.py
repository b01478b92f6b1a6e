"""`clinistat self-test`: shows that an installation is whole, by using every part of it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import format_exception

from PySide6.QtCore import QSettings, qVersion

from analysis import version
from analysis.core.text import plural, render
from gui.project import recovery
from gui.self_test import contents, files
from gui.self_test.check import Check, Failure
from gui.self_test.driver import Driver
from gui.startup.application import Application
from gui.widgets import preferences


def run_checks(language: str) -> int:
    """Prints a line for each check, in `language`. Returns 0 if all passed, else 1."""
    with TemporaryDirectory(prefix="clinistat-self-test-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        # The user's settings, recent files and autosaves are neither read nor written.
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch / "settings"))
        recovery.recovery_folder = lambda: scratch / "recovery"
        preferences.store().setValue("language", language)
        application = Application()
        print(f"Clinistat {version()}, Python {sys.version.split()[0]}, Qt {qVersion()} ({application.platformName()})")
        driver = Driver(application, scratch)
        sys.excepthook = lambda _kind, error, _trace: driver.faults.append(error)
        try:
            outcomes = [_passes(check, language) for check in _checks(driver, scratch)]
        finally:
            sys.excepthook = sys.__excepthook__
            driver.close()
    failed = outcomes.count(False)
    if failed:
        verdict = plural("{n} check of {total} failed.", "{n} checks of {total} failed.", failed, total=len(outcomes))
    else:
        verdict = plural("{n} check passed.", "All {n} checks passed.", len(outcomes))
    print(render(verdict, language))
    return 1 if failed else 0


def _checks(driver: Driver, scratch: Path) -> Iterator[Check]:
    yield from driver.checks()
    yield from files.checks(scratch)
    yield from contents.checks()


def _passes(check: Check, language: str) -> bool:
    title = render(check.title, language)
    try:
        check.perform()
    except Exception as error:
        cause = render(error.message, language) if isinstance(error, Failure) else "".join(format_exception(error))
        print(f"✗ {title}", *cause.splitlines(), sep="\n    ", flush=True)
        return False
    print(f"✓ {title}", flush=True)
    return True
