"""The bundled lessons. The start page lists them, so this imports nothing heavy."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from analysis import RESOURCES
from analysis.core.files import exists

FOLDER = RESOURCES / "lessons"
SUFFIX, HAND_IN_SUFFIX = ".toml", ".handin"


@dataclass(frozen=True)
class Listed:
    path: Path
    title: str
    summary: str


@cache
def bundled(language: str) -> tuple[Listed, ...]:
    """In teaching order, which is that of the files' names."""
    return tuple(map(_listed, sorted((FOLDER / language).glob(f"*{SUFFIX}"))))


def _listed(path: Path) -> Listed:
    """Each opens with these two lines. Importing tomllib for them would delay the start page."""
    title, summary = (line.partition(" = ")[2][1:-1] for line in path.read_text(encoding="utf-8").split("\n", 2)[:2])
    return Listed(path, title, summary)


def translation(path: Path, language: str) -> Path:
    """The same lesson in this language. A teacher's own has only the one that it is written in."""
    return bundled_path(bundled_name(path), language) or path


def bundled_name(path: Path) -> str:
    """What hand-ins call one of these lessons, whatever its place among them; "" for a teacher's own."""
    return path.stem.partition("-")[2] if path.parent.parent == FOLDER else ""


def bundled_path(name: str, language: str) -> Path | None:
    return next((each.path for each in bundled(language) if bundled_name(each.path) == name), None)


def following(path: Path, language: str) -> Listed | None:
    return next((after for before, after in pairwise(bundled(language)) if before.path == path), None)


def lesson_beside(data: Path) -> Path | None:
    """The teacher's lesson with which this data file was saved."""
    stem, count = re.subn(r"(?<=.)-data(?:-\d+)?$", "", data.stem)
    return lesson if count and exists(lesson := data.with_name(stem + SUFFIX)) else None
