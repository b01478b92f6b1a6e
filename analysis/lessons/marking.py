"""Marking hand-ins against the teacher's own lesson and data. No verdict in a student's file is trusted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import nth_stage
from analysis.core.text import Message, current_language, msg
from analysis.data import project_file
from analysis.data.names import searchable
from analysis.data.project import Analysis, Project, replay
from analysis.data.table import Kind, Table
from analysis.lessons.catalogue import HAND_IN_SUFFIX, SUFFIX, bundled_name, bundled_path
from analysis.lessons.checking import AnswerKey, Verdict, difference
from analysis.lessons.hand_in import Attempt, HandIn, Try, read_hand_in
from analysis.lessons.lesson import WHOLE, Lesson, LessonStep
from analysis.lessons.reading import read_lesson, read_project
from analysis.lessons.sampling import sampled, student_key

MOST_FILES = 2000
Collected = dict[Path, HandIn | Refusal]


@dataclass(frozen=True)
class Marked:
    """One question of one student. `tries` are as they were given, up to the first that is right."""

    expected: str
    tries: tuple[str, ...]
    found: bool
    revealed: bool


@dataclass(frozen=True)
class Script:
    """One file of the folder. Where it could not be marked, it has no questions and its remarks say why."""

    path: Path
    student: str = ""
    questions: tuple[Marked, ...] = ()
    remarks: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Marks:
    lesson: Lesson
    lesson_path: Path
    folder: Path
    scripts: tuple[Script, ...]


def collect(folder: Path) -> Collected:
    """Course platforms give each student a folder, so those are read too. A project may be handed in by mistake."""
    visible = (path for path in chain(folder.glob("*"), folder.glob("*/*")) if not path.name.startswith("."))
    wanted = (path for path in visible if path.suffix.lower() in (HAND_IN_SUFFIX, project_file.SUFFIX))
    paths = sorted(islice(wanted, MOST_FILES + 1))
    if len(paths) > MOST_FILES:
        raise Refusal(msg("This folder holds more than {most} hand-ins. Mark one class at a time.", most=MOST_FILES))
    if not any(path.suffix.lower() == HAND_IN_SUFFIX for path in paths):
        raise Refusal(msg("“{name}” holds no hand-in. Their names end in .handin.", name=folder.name))
    collected: Collected = {}
    for index, path in enumerate(paths):
        with nth_stage(index, len(paths)):
            try:
                collected[path] = read_hand_in(path)
            except Refusal as refusal:
                collected[path] = refusal
    return collected


def lesson_answered(collected: Collected, own_files: Sequence[Path]) -> Path | None:
    """The lesson of most hand-ins: one of Clinistat's, or the only one like it among the teacher's own files."""
    hand_ins = [each for each in collected.values() if isinstance(each, HandIn)]
    if not hand_ins:
        return None
    if bundled := Counter(each.bundled for each in hand_ins).most_common(1)[0][0]:
        return bundled_path(bundled, current_language())
    wanted, found = Counter((each.lesson.title, each.lesson.seed) for each in hand_ins).most_common(1)[0][0], []
    for path in (each for each in own_files if each.suffix == SUFFIX):
        with suppress(Refusal):
            lesson = read_lesson(path)
            found += [path] * ((lesson.title, lesson.seed) == wanted)
    return found[0] if len(found) == 1 else None


def mark(folder: Path, collected: Collected, lesson_path: Path) -> Marks:
    lesson = read_lesson(lesson_path)
    if not lesson.questions:
        raise Refusal(msg("This lesson asks no question, so there is nothing to mark."))
    marker, scripts = _Marker(lesson, lesson_path), []
    collected = {path: each for path, each in collected.items() if path != lesson_path.parent / lesson.data}
    replaced = _replaced(collected)
    current = [each for path, each in collected.items() if isinstance(each, HandIn) and path not in replaced]
    names = Counter(student_key(each.student) for each in current)
    for index, (path, hand_in) in enumerate(collected.items()):
        if isinstance(hand_in, Refusal):
            scripts.append(Script(path, remarks=(hand_in.message,)))
        elif path in replaced:
            later = msg(
                "Replaced by “{name}”, a later copy of the same work.",
                name=replaced[path].relative_to(folder).as_posix(),
            )
            scripts.append(Script(path, hand_in.student, remarks=(later,)))
        else:
            with nth_stage(index, len(collected)):
                script = marker.script(path, hand_in)
            if names[student_key(hand_in.student)] > 1:
                script = replace(script, remarks=(*script.remarks, *_on_a_second_start(hand_in)))
            scripts.append(script)
    scripts.sort(key=lambda each: (not each.questions, searchable(each.student)))
    return Marks(lesson, lesson_path, folder, tuple(scripts))


def _replaced(collected: Collected) -> dict[Path, Path]:
    """For each earlier state of a student's work, the file that counts instead."""

    def progress(hand_in: HandIn) -> int:
        return sum(len(attempt.tries) + attempt.revealed for attempt in hand_in.attempts)

    hand_ins = {path: each for path, each in collected.items() if isinstance(each, HandIn)}
    counted: dict[object, list[Path]] = defaultdict(list)
    replaced = {}
    for path, hand_in in sorted(hand_ins.items(), key=lambda item: -progress(item[1])):
        rivals = counted[hand_in.student, hand_in.started]
        if later := next((each for each in rivals if hand_ins[each].goes_on_from(hand_in)), None):
            replaced[path] = later
        else:
            rivals.append(path)
    return replaced


def _on_a_second_start(hand_in: HandIn) -> Iterator[Message]:
    yield msg("Another hand-in bears the same name.")
    if hand_in.started:
        yield msg("This one was started on {time}.", time=f"{hand_in.started:%Y-%m-%d %H:%M}")


class _Marker:
    def __init__(self, lesson: Lesson, path: Path) -> None:
        self._lesson, self._bundled = lesson, bundled_name(path)
        self._project = read_project(lesson, path)
        self._common = _key_of(self._project)

    def script(self, path: Path, hand_in: HandIn) -> Script:
        lesson, theirs, student = self._lesson, hand_in.lesson, hand_in.student
        same_title = hand_in.bundled == self._bundled if self._bundled else theirs.title == lesson.title
        is_same = _tasks(theirs) == _tasks(lesson)
        if not (is_same or same_title) or _kinds(theirs) != _kinds(lesson):
            other = msg("Not marked: it answers other questions, those of “{title}”.", title=theirs.title)
            return Script(path, student, remarks=(other,))
        key = self._common if lesson.sample == WHOLE else _key_of(sampled(self._project, lesson, student))
        remarks = [] if is_same else [msg("It was done on another version of the lesson.")]
        remarks += _remarks_on_data(path, key.table)
        questions = []
        for number, (step, attempt) in enumerate(zip(lesson.steps, hand_in.attempts, strict=True), 1):
            if not step.question:
                continue
            try:
                questions.append(_marked(step, attempt, key))
            except Refusal as refusal:
                remarks.append(msg("Step {number}: {fault}", number=number, fault=refusal.message))
                questions.append(Marked("", tuple(each.typed for each in attempt.tries), False, attempt.revealed))
        return Script(path, student, tuple(questions), tuple(remarks))


def _key_of(project: Project) -> AnswerKey:
    return AnswerKey(replay(project).analysed)


def _kinds(lesson: Lesson) -> list[object]:
    return [(step.analysis, bool(step.answer), len(step.choices)) for step in lesson.steps]


def _tasks(lesson: Lesson) -> object:
    """What decides the answers, whatever the wording."""
    return msgspec.to_builtins([lesson.sample, lesson.seed, [(s.options, s.answer, s.right) for s in lesson.steps]])


def _remarks_on_data(path: Path, given: Table) -> Iterator[Message]:
    try:
        used = replay(project_file.load(path)).analysed
    except Refusal:
        yield msg("Its project is damaged.")
        return
    pairs = ((each, used.get(each.name)) for each in given.columns)
    compared = [(a.values, b.values, a.kind) for a, b in pairs if b is not None and a.kind is b.kind]
    alike = (np.array_equal(a, b, equal_nan=kind is not Kind.TEXT) for a, b, kind in compared)
    if len(used) != len(given) or not all(alike):
        yield msg("Its data are not those that the lesson gives this student.")


def _marked(step: LessonStep, attempt: Attempt, key: AnswerKey) -> Marked:
    expected = step.choices[step.right - 1] if step.choices else key.expected(step).printed
    given = []
    for tried in attempt.tries:
        verdict = _verdict(step, tried, key)
        # Being asked for one more digit costs no try.
        if verdict in ("right", "wrong"):
            given.append(_chosen(step.choices, tried.choice) if step.choices else tried.typed)
        if verdict == "right":
            return Marked(expected, tuple(given), True, False)
    return Marked(expected, tuple(given), False, attempt.revealed)


def _chosen(choices: Sequence[str], position: int) -> str:
    return choices[position - 1] if 1 <= position <= len(choices) else "?"


def _verdict(step: LessonStep, tried: Try, key: AnswerKey) -> Verdict:
    """As the lesson's panel gave it, an answer is also right for an analysis that the step allowed."""
    if step.choices:
        return "right" if tried.choice == step.right else "wrong"
    verdict = key.expected(step, language=tried.language).judge(tried.typed)
    with suppress(Refusal):
        own = Analysis(id="", procedure=step.analysis, options=tried.options)
        if verdict != "right" and not difference(step, own, key.table.id):
            return key.expected(step, tried.options, tried.language).judge(tried.typed)
    return verdict
