"""The `clinistat` package's entry point: the wheel ships this file as its `__init__.py`."""

import gc
import sys
from pathlib import Path


def launch() -> int:
    # The sources import `analysis` and `gui` absolutely, and sit beside this file once installed.
    sys.path.insert(0, str(Path(__file__).parent))
    from main import main

    code = main()
    # Otherwise Python's exit spends a tenth of a second looking for garbage among the libraries.
    gc.freeze()
    return code
