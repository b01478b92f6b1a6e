"""Opening, making and marking lessons. The start page imports this, so the rest is imported once it is used."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDockWidget, QWidget

from analysis.core.text import current_language, msg, tr
from analysis.lessons.catalogue import HAND_IN_SUFFIX, SUFFIX, bundled_path
from gui.shell.host import Host
from gui.shell.warming import once_warm
from gui.widgets import preferences
from gui.widgets.messages import inform

if TYPE_CHECKING:
    from analysis.data.project import Project
    from analysis.lessons.hand_in import HandIn
    from analysis.lessons.lesson import Lesson
    from analysis.lessons.marking import Collected, Marks

Opened = tuple["Lesson", "Project"]


def _ask_for(window: Host, caption: str, chosen: Callable[[Path], object], *suffixes: str) -> None:
    from gui.widgets.open_dialog import ask_what_to_open

    patterns = " ".join(f"*{suffix}" for suffix in (SUFFIX, *suffixes))
    ask_what_to_open(window, caption, f"{tr('Lessons')} ({patterns})", chosen)


@once_warm
def ask_for_lesson(window: Host) -> None:
    _ask_for(window, tr("Open a lesson"), partial(open_lesson, window), HAND_IN_SUFFIX)


@once_warm
def open_lesson(window: Host, path: Path) -> None:
    """A lesson, or a hand-in to go on with. It takes a new window if this one has a project."""
    from analysis.lessons.lesson import WHOLE
    from analysis.lessons.sampling import sampled
    from gui.lessons.student import NameDialog

    def draw(lesson: "Lesson", project: "Project", student: str) -> None:
        start = partial(_follow, window, lesson, path, student, None)
        window.runner.submit("open lesson", partial(sampled, project, lesson, student), start, title="")

    def begin(opened: Opened) -> None:
        lesson, project = opened
        if lesson.sample == WHOLE:
            _follow(window, lesson, path, "", None, project)
        else:
            why = msg(
                "In this lesson each student has different patients. Your name decides which, and goes on your hand-in."
            )
            NameDialog(window, why, partial(draw, lesson, project)).open()

    if path.suffix.lower() == HAND_IN_SUFFIX:
        _resume(window, path)
    else:
        _read(window, path, begin)


def _read(window: Host, path: Path, done: Callable[[Opened], object]) -> None:
    from analysis.lessons.reading import read_lesson, read_project

    def read() -> Opened:
        lesson = read_lesson(path)
        return lesson, read_project(lesson, path)

    window.runner.submit("open lesson", read, done, title=tr("Opening the lesson"))


def _resume(window: Host, path: Path) -> None:
    from analysis.data.project_file import load
    from analysis.lessons.hand_in import read_hand_in

    def start(opened: "tuple[HandIn, Project]") -> None:
        hand_in, project = opened
        origin = bundled_path(hand_in.bundled, current_language()) or path
        _follow(window, hand_in.lesson, origin, hand_in.student, hand_in, project)

    window.runner.submit("open lesson", lambda: (read_hand_in(path), load(path)), start, title=tr("Opening the lesson"))


def _follow(
    window: Host, lesson: "Lesson", path: Path, student: str, resumed: "HandIn | None", project: "Project"
) -> None:
    from gui.lessons.dock import LessonDock
    from gui.shell.bench import WindowBench

    target = window.start(project)
    bench = WindowBench(target)
    dock = LessonDock(target, bench, lesson, path, student, resumed)
    bench.setParent(dock)
    dock.next_requested.connect(partial(open_lesson, target))


@once_warm
def make_lesson(window: Host, opened: "tuple[Lesson, Path] | None" = None) -> None:
    from gui.lessons.composer import Composer
    from gui.shell.bench import WindowBench

    if not window.workspace:
        inform(window, msg("Open the data first, and run the analyses that the lesson is to ask about."))
    elif any(not panel.isHidden() for panel in window.findChildren(QDockWidget)):
        inform(window, msg("Close the lesson that is open in this window first."))
    else:
        bench = WindowBench(window)
        bench.setParent(Composer(window, bench, opened))


@once_warm
def edit_lesson(window: Host) -> None:
    def read(path: Path) -> None:
        _read(window, path, lambda opened: make_lesson(window.start(opened[1]), (opened[0], path)))

    _ask_for(window, tr("Edit a lesson"), read)


@once_warm
def mark_hand_ins(window: Host) -> None:
    from analysis.lessons.marking import collect, lesson_answered, mark
    from gui.lessons.marks import MarksWindow
    from gui.widgets.open_dialog import Mode, ask_what_to_open

    submit = partial(window.runner.submit, "mark", title=tr("Marking the hand-ins"))

    def show(marks: "Marks") -> None:
        shown = MarksWindow(window, marks)
        shown.hand_in_requested.connect(partial(open_lesson, window))
        shown.show()

    def find_lesson(folder: Path, found: "tuple[Collected, Path | None]") -> None:
        collected, known = found

        def against(lesson: Path) -> None:
            submit(partial(mark, folder, collected, lesson), show)

        if known:
            against(known)
        else:
            _ask_for(window, tr("Choose your own copy of the lesson that they answer"), against)

    def read(folder: Path) -> None:
        recent = preferences.recent_files()

        def gather() -> "tuple[Collected, Path | None]":
            collected = collect(folder)
            return collected, lesson_answered(collected, recent)

        submit(gather, partial(find_lesson, folder))

    ask_what_to_open(window, tr("Choose the folder of hand-ins"), "", read, Mode.Directory)


@once_warm
def open_playground(beside: QWidget, key: str) -> None:
    from gui.lessons.playground import show_playground

    show_playground(beside, key)
