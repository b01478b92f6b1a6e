"""A student's hand-in: a project file that also holds the lesson and every answer tried."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from zipfile import ZIP_STORED, ZipFile

import msgspec

from analysis.core.errors import Refusal
from analysis.core.options import Record
from analysis.core.text import LANGUAGES, msg
from analysis.data import project_file
from analysis.data.project import Project
from analysis.data.readers import opening
from analysis.lessons.lesson import Lesson
from analysis.lessons.reading import require_sound

FORMAT = 1
MEMBER = "hand-in.json"
LARGEST_BYTES = 20_000_000
LONGEST_NAME, LONGEST_ANSWER = 80, 60
_UNREADABLE = (*project_file.DAMAGE, MemoryError)


class Try(Record, frozen=True, kw_only=True):
    """An answer that was checked. Its verdict is not kept: marking works it out again."""

    typed: Annotated[str, msgspec.Meta(max_length=LONGEST_ANSWER)] = ""
    choice: int = 0
    # The analysis that it was read from, and the language in which that was printed.
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    language: Annotated[str, msgspec.Meta(pattern=f"^({'|'.join(LANGUAGES)})$")] = "en"


class Attempt(msgspec.Struct, omit_defaults=True):
    """What a student has done with one question."""

    typed: str = ""
    choice: int = 0
    # The right answer, once it was found or asked for. Later tries do not count.
    answer: str = ""
    revealed: bool = False
    tries: list[Try] = msgspec.field(default_factory=list)

    @property
    def found(self) -> bool:
        return bool(self.answer) and not self.revealed


class HandIn(Record, frozen=True, kw_only=True):
    format: int
    student: Annotated[str, msgspec.Meta(max_length=LONGEST_NAME)]
    lesson: Lesson
    # The file's name, if it is one of Clinistat's own lessons.
    bundled: str = ""
    # One for each step.
    attempts: tuple[Attempt, ...]
    # When the lesson was first opened, which tells a later state of the same work from a fresh start.
    started: datetime | None = None

    def goes_on_from(self, other: "HandIn") -> bool:
        if not self.started or (self.started, self.student, len(self.attempts)) != (
            other.started,
            other.student,
            len(other.attempts),
        ):
            return False
        pairs = zip(self.attempts, other.attempts, strict=True)
        return all(own.tries[: len(old.tries)] == old.tries and own.revealed >= old.revealed for own, old in pairs)


def save_hand_in(hand_in: HandIn, project: Project, path: Path) -> None:
    project_file.save(project, path, {MEMBER: msgspec.json.encode(hand_in)})


def read_hand_in(path: Path) -> HandIn:
    """`project_file.load` reads its project."""
    with opening(path):
        file = path.open("rb")
    try:
        with file, ZipFile(file) as archive:
            if MEMBER not in archive.namelist() and project_file.MANIFEST in archive.namelist():
                raise Refusal(msg("“{name}” is a project, not a hand-in: it holds no answers.", name=path.name))
            text = project_file.content(archive, MEMBER, ZIP_STORED, LARGEST_BYTES)
        project_file.require_known_format(text, FORMAT, path)
        hand_in = msgspec.json.decode(text, type=HandIn)
        if len(hand_in.attempts) != len(hand_in.lesson.steps):
            raise ValueError("not one attempt for each step")
    except _UNREADABLE as error:
        raise Refusal(msg("“{name}” is damaged, or is not a hand-in.", name=path.name)) from error
    require_sound(hand_in.lesson, path)
    return hand_in
