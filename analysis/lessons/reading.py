"""Reading a lesson's file and its data. Nothing in the file is evaluated."""

import tomllib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import msgspec

from analysis.core.errors import Refusal
from analysis.core.options import variables_used
from analysis.core.text import Message, Text, msg
from analysis.data import project_file
from analysis.data.examples import EXAMPLES
from analysis.data.id_proposal import with_proposed_id
from analysis.data.project import Project, replay
from analysis.data.readers import opening, read_file
from analysis.data.readers.settings import Settings
from analysis.data.table import Table
from analysis.lessons import playgrounds
from analysis.lessons.lesson import Lesson, LessonStep
from analysis.procedures import registry

LARGEST_BYTES = 1_000_000


def read_lesson(path: Path) -> Lesson:
    with opening(path), path.open("rb") as file:
        content = file.read(LARGEST_BYTES + 1)
    if len(content) > LARGEST_BYTES:
        raise _unusable(path, msg("It is larger than 1 MB."))
    try:
        # Notepad may start the file with a byte-order mark.
        lesson = msgspec.convert(tomllib.loads(content.decode("utf-8-sig")), Lesson)
    except UnicodeDecodeError as error:
        raise _unusable(path, msg("Save it as plain text, in UTF-8.")) from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise _unusable(path, msg("It does not follow the format of lessons: {cause}.", cause=str(error))) from error
    require_sound(lesson, path)
    return lesson


def require_sound(lesson: Lesson, path: Path) -> None:
    if fault := first_fault(lesson):
        raise _unusable(path, fault)


def unfinished(lesson: Lesson) -> Message | None:
    """What a teacher has left to write, in the words of the panel that makes lessons."""
    if not lesson.title or not lesson.steps:
        return msg("The lesson needs a title, and at least one step.")
    for number, step in enumerate(lesson.steps, 1):
        if not step.question and (step.answer or step.choices or not (step.text or step.clicks)):
            return _in_step(number, msg("Write its question."))
        if step.question and not step.answer and not (len(step.choices) > 1 and 1 <= step.right <= len(step.choices)):
            return _in_step(number, msg("Write at least two choices, and say which is right."))
    return None


def first_fault(lesson: Lesson) -> Message | None:
    return next(_faults(lesson), None)


def read_project(lesson: Lesson, path: Path) -> Project:
    """The data of the lesson that was read from `path`. They must hold every variable that its steps use."""
    project = _data(lesson, path)
    table = replay(project).table
    for number, step in enumerate(lesson.steps, 1):
        if name := _absent_variable(step, table):
            raise _unusable(path, _in_step(number, msg("The data have no variable named “{name}”.", name=name)))
    return project


def _data(lesson: Lesson, path: Path) -> Project:
    if lesson.example:
        example = EXAMPLES[lesson.example]
        table = example.read()
        return Project(table, example.path.name, steps=with_proposed_id(table, ()))
    if lesson.data.lower().endswith(project_file.SUFFIX):
        # Its analyses and notes would give the answers away.
        saved = project_file.load(path.parent / lesson.data)
        return Project(saved.source, saved.origin or path.stem, saved.settings, saved.steps)
    read = read_file(path.parent / lesson.data, Settings())
    return Project(read.table, read.origin, read.settings, with_proposed_id(read.table, read.steps))


def _absent_variable(step: LessonStep, table: Table) -> str:
    used = variables_used(registry.read_options(step.analysis, step.options)) if step.analysis else []
    return next((name for name in used if name not in table), "")


def _unusable(path: Path, fault: Text) -> Refusal:
    return Refusal(msg("The lesson “{name}” cannot be opened. {fault}", name=path.name, fault=fault))


def _in_step(number: int, fault: Message) -> Message:
    return msg("Step {number}: {fault}", number=number, fault=fault)


def _faults(lesson: Lesson) -> Iterator[Message]:
    if bool(lesson.example) == bool(lesson.data):
        yield msg("It needs either “example” or “data”, and not both.")
    if lesson.example and lesson.example not in EXAMPLES:
        yield msg("“{name}” is not one of {names}.", name=lesson.example, names=list(EXAMPLES))
    # Windows' rules are the stricter: they also know drives, shares and backslashes.
    if PureWindowsPath(lesson.data).name != lesson.data or "\0" in lesson.data:
        yield msg("“data” must be the name of a file in the same folder as the lesson.")
    for number, step in enumerate(lesson.steps, 1):
        yield from (_in_step(number, fault) for fault in _step_faults(step))


def _step_faults(step: LessonStep) -> Iterator[Message]:
    if step.analysis:
        try:
            registry.read_options(step.analysis, step.options)
        except Refusal as refusal:
            yield refusal.message
    elif step.options or step.block:
        yield msg("“options”, “show” and “answer” need an “analysis”.")
    if step.playground and step.playground not in playgrounds.TITLES:
        yield msg("“{name}” is not one of {names}.", name=step.playground, names=list(playgrounds.TITLES))
    if bool(step.answer) + bool(step.choices) != bool(step.question):
        yield msg("A “question” goes with either “answer” or “choices”.")
    if step.choices and not 1 <= step.right <= len(step.choices):
        yield msg("“right” must be the position of the right choice, from 1 to {count}.", count=len(step.choices))
