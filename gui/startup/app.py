"""Starts the window. Qt is imported only once it is known to load."""

import gc
import sys
from pathlib import Path


def run(path: Path | None = None) -> int:
    if _obstacle_reported():
        return 1
    # The application collects on its own schedule; until then, collections only delay the start page.
    gc.disable()
    from gui.startup.application import Application

    application = Application()
    application.start(path)
    return application.exec()


def self_test(language: str) -> int:
    if _obstacle_reported():
        return 1
    from gui.self_test import run_checks

    return run_checks(language)


def _obstacle_reported() -> bool:
    if sys.platform == "linux":
        from gui.startup.linux_libraries import obstacle

        if message := obstacle():
            print(message, file=sys.stderr)
            return True
    return False
