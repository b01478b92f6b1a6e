import os
from pathlib import Path

import pytest

from analysis.core.text import set_language

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "data" / "outside"


@pytest.fixture(autouse=True)
def english():
    set_language("en")


@pytest.fixture
def outside():
    """The path of a data set that may not be redistributed; the test skips where it is absent."""

    def locate(name):
        path = OUTSIDE / f"{name}.csv"
        if not path.exists():
            pytest.skip(f"{name} is not redistributed with Clinistat")
        return path

    return locate
