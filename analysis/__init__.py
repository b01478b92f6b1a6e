"""Clinistat without its window: data, statistics and reports."""

from pathlib import Path

RESOURCES = Path(__file__).resolve().parent.parent / "resources"
