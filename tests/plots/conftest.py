import pytest


@pytest.fixture(autouse=True)
def application(qapp):
    """Fonts need it."""
