"""The ways in which a project reaches a window. Each imports what it needs only once it is used."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.core.files import is_folder, real_path
from analysis.core.text import render, tr
from analysis.data.examples import EXAMPLES
from analysis.lessons import catalogue
from gui.shell.host import Host
from gui.shell.start_page import CALCULATORS
from gui.shell.teaching import open_lesson
from gui.shell.warming import once_warm
from gui.widgets import preferences
from gui.widgets.messages import ask

if TYPE_CHECKING:
    from analysis.data.readers.settings import Imported
    from analysis.data.steps import Step
    from analysis.data.table import Table
    from gui.project.recovery import Autosave


@once_warm
def ask_for_file(window: Host) -> None:
    from gui.importing import file_filter
    from gui.widgets.open_dialog import ask_what_to_open

    lessons = f"*{catalogue.SUFFIX}", f"*{catalogue.HAND_IN_SUFFIX}"
    ask_what_to_open(window, tr("Open a file"), file_filter(also=lessons), partial(open_path, window))


@once_warm
def open_path(window: Host, path: Path) -> None:
    from analysis.data.project_file import SUFFIX
    from gui.importing import import_file

    def imported(read: "Imported") -> None:
        preferences.remember(path)
        _start_project(window, read.table, read.origin, read.settings, read.steps)

    if is_folder(path):
        open_recordings(window, path)
    elif path.suffix.lower() in (catalogue.SUFFIX, catalogue.HAND_IN_SUFFIX):
        open_lesson(window, path)
    elif path.suffix.lower() != SUFFIX:
        import_file(window, path, imported)
    elif holder := _window_holding(window, path):
        holder.bring_forward()
    elif lesson := catalogue.lesson_beside(path):
        # Of the two files that a student is given, this is the one that opens with a double click.
        ask(
            window,
            tr("These are the data of the lesson “{name}”.", name=lesson.stem),
            (tr("Follow the lesson"), partial(open_lesson, window, lesson)),
            (tr("Open only the data"), lambda: window.vacant().saver.open(path)),
        )
    else:
        window.vacant().saver.open(path)


def _window_holding(window: Host, path: Path) -> Host | None:
    wanted = real_path(path)
    return next(
        (each for each in window.open_windows if each.saver.path and real_path(each.saver.path) == wanted), None
    )


@once_warm
def open_example(window: Host, key: str) -> None:
    example = EXAMPLES[key]
    start = partial(_start_project, window, origin=example.path.name, takes_plan=False)
    window.runner.submit("open example", example.read, start, title=render(example.title))


@once_warm
def paste(window: Host) -> None:
    from gui.importing import import_clipboard

    def imported(read: "Imported") -> None:
        # No file holds these data, so closing must ask.
        _start_project(window, read.table, read.origin, read.settings, read.steps).document.undo_stack.resetClean()

    import_clipboard(window, imported)


@once_warm
def open_recordings(window: Host, folder: Path | None = None) -> None:
    from analysis.data.steps import SetId
    from gui.curves import import_folder

    def imported(table: "Table", options: dict[str, Any], origin: str) -> None:
        target = _start_project(window, table, origin, steps=(SetId(name=options["id"]),))
        target.document.undo_stack.resetClean()
        target.new_analysis("curve_alignment", options)

    import_folder(window, imported, folder)


@once_warm
def open_calculator(window: Host, key: str) -> None:
    """An analysis that needs no data joins the open project, or starts one that has none."""
    from analysis.data.project import Analysis, Project

    options = CALCULATORS[key][1]
    if window.workspace:
        window.new_analysis(key, dict(options))
    elif workspace := window.start(
        Project(analyses=(Analysis(id=key, procedure=key, options=dict(options)),))
    ).workspace:
        workspace.focus_tab(workspace.tabs.currentIndex())


@once_warm
def recover(window: Host, autosave: "Autosave") -> None:
    """One project has one window. Where that has unsaved work of its own, what is recovered becomes a new project."""
    holder = _window_holding(window, autosave.path) if autosave.path else None
    if holder and not holder.document.modified:
        holder.bring_forward()
        holder.saver.recover(autosave, autosave.path)
    else:
        window.vacant().saver.recover(autosave, None if holder else autosave.path)


def _holds_a_plan(window: Host) -> bool:
    """A study is sized before it has data, and its manuscript needs both."""
    project = window.document.project if window.workspace else None
    return bool(project and not project.source.columns and "study_size" in (one.procedure for one in project.analyses))


def _start_project(
    window: Host,
    table: "Table",
    origin: str = "",
    settings: dict[str, Any] | None = None,
    steps: "tuple[Step, ...]" = (),
    *,
    takes_plan: bool = True,
) -> Host:
    from analysis.data.id_proposal import with_proposed_id
    from analysis.data.project import Project
    from gui.shell.workspace import DATA

    project = Project(table, origin, settings or {}, with_proposed_id(table, steps))
    if takes_plan and _holds_a_plan(window):
        plan, target = window.document.project, window
        window.document.reset(replace(project, analyses=plan.analyses, notes=plan.notes, report=plan.report))
        window.document.undo_stack.resetClean()
    else:
        target = window.start(project)
    if target.workspace:
        target.workspace.go_to(target.workspace.current, DATA)
        target.workspace.data_tab.offer.show()
    return target
