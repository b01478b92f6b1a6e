"""Clinistat without its window: data, statistics and reports."""

from pathlib import Path

RESOURCES = Path(__file__).resolve().parent.parent / "resources"


def version() -> str:
    # Imported here, since it would slow every start.
    from importlib import metadata

    return metadata.version("clinistat")
