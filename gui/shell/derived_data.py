"""A result's table as a project of its own. It is a copy, which bears its date and knows its source."""

from datetime import date

from analysis.core.text import LANGUAGES, render, tr
from analysis.data.project import MadeFrom, Project
from analysis.data.readers.settings import Imported
from analysis.data.steps import SetId
from analysis.data.table import Table
from analysis.procedures.made_from import fingerprint
from analysis.results.outputs import OpenData
from gui.shell.host import Host
from gui.widgets.messages import ask


def open_derived(window: Host, action: OpenData) -> None:
    document = window.document
    source = document.analysis((window.workspace and window.workspace.current) or "")
    assert source
    grid, analysed, name, ignored = document.table, document.analysed, document.name, action.regardless_of

    def make() -> tuple[Table, MadeFrom]:
        mark = fingerprint(analysed, source, ignored)
        return action.make(grid), MadeFrom(analysis=source.id, name=name, fingerprint=mark, ignored=ignored)

    window.runner.submit("open data", make, lambda made: _place(window, action, *made), title=render(action.label))


def _place(window: Host, action: OpenData, table: Table, made: MadeFrom) -> None:
    """An earlier copy, saved or not, can take the new table and keep its analyses."""
    names = tuple(render(action.name, language) for language in LANGUAGES)
    others = (each for each in reversed(window.open_windows) if each is not window and each.workspace)
    copy = next((each for each in others if each.document.project.origin.startswith(names)), None)
    data = Imported(Table(table.columns), origin=f"{render(action.name)} {date.today().isoformat()}")

    def start() -> None:
        steps = (SetId(name=table.id),) if table.id else ()
        colours = window.document.project.colours
        opened = window.start(Project(data.table, data.origin, steps=steps, colours=colours, made_from=made))
        # No file holds these data, so closing must ask.
        opened.document.undo_stack.resetClean()

    if copy is None:
        start()
        return
    name = copy.document.path.name if copy.document.path else copy.document.project.origin
    ask(
        window,
        tr("“{name}” is open. Update its data and refit its analyses?", name=name),
        (tr("Update it"), lambda: _update(copy, made, data) if copy in window.open_windows else start()),
        (tr("Open a new window"), start),
    )


def _update(copy: Host, made: MadeFrom, data: Imported) -> None:
    from gui.prepare.replace_dialog import ReplaceDialog

    copy.bring_forward()
    ReplaceDialog(copy, copy.document, data, {}, data.origin, made).open()
