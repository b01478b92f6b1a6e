"""Opening lessons and playgrounds. The start page imports this, so the rest is imported once it is used."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from analysis.core.text import tr
from analysis.lessons.catalogue import SUFFIX
from gui.shell.host import Host
from gui.shell.warming import once_warm

if TYPE_CHECKING:
    from analysis.data.project import Project
    from analysis.lessons.lesson import Lesson


@once_warm
def ask_for_lesson(window: Host) -> None:
    from gui.widgets.open_dialog import ask_what_to_open

    ask_what_to_open(window, tr("Open a lesson"), f"{tr('Lessons')} (*{SUFFIX})", partial(open_lesson, window))


@once_warm
def open_lesson(window: Host, path: Path) -> None:
    """It takes a new window if this one has a project, so that it replaces nobody's work."""
    from analysis.lessons.reading import read_lesson, read_project
    from gui.lessons.dock import LessonDock
    from gui.shell.bench import WindowBench

    def read() -> "tuple[Lesson, Project]":
        lesson = read_lesson(path)
        return lesson, read_project(lesson, path)

    def start(opened: "tuple[Lesson, Project]") -> None:
        lesson, project = opened
        target = window.start(project)
        bench = WindowBench(target)
        dock = LessonDock(target, bench, lesson, path)
        bench.setParent(dock)
        dock.next_requested.connect(partial(open_lesson, target))

    window.runner.submit("open lesson", read, start, title=tr("Opening the lesson"))


@once_warm
def open_playground(beside: QWidget, key: str) -> None:
    from gui.lessons.playground import show_playground

    show_playground(beside, key)
