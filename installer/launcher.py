"""The `clinistat` package's entry point: the wheel ships this file as its `__init__.py`."""

import sys
from pathlib import Path


def launch() -> int:
    # The sources import `analysis` and `gui` absolutely, and sit beside this file once installed.
    sys.path.insert(0, str(Path(__file__).parent))
    from main import main

    return main()
