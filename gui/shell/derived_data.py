"""A result's table as a project of its own. It is a copy: it bears its date, and says when its source has changed."""

from datetime import date
from functools import partial
from typing import Any, cast

from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from analysis.core.options import from_json, to_json
from analysis.core.text import LANGUAGES, render, tr
from analysis.data.project import Project
from analysis.data.readers.settings import Imported
from analysis.data.steps import SetId
from analysis.data.table import Table
from analysis.results.outputs import OpenData
from gui.project.document import Document
from gui.shell.host import Host
from gui.widgets.layouts import column, discard
from gui.widgets.messages import ask, label


class Source:
    """What a table was made from."""

    def __init__(self, document: Document, analysis: str, action: OpenData) -> None:
        self.document, self.action, self._analysis = document, action, analysis
        self._project, self._options = document.project, self._options_now()

    def _options_now(self) -> dict[str, Any] | None:
        if not (analysis := self.document.analysis(self._analysis)):
            return None
        options = to_json(from_json(type(self.action.options), analysis.options))
        return {key: value for key, value in options.items() if key not in self.action.regardless_of}

    @property
    def has_changed(self) -> bool:
        now, then = self.document.project, self._project
        return (
            now.source is not then.source or now.steps != then.steps or self._options_now() not in (None, self._options)
        )


class OutdatedBar(QFrame):
    def __init__(self, window: Host, source: Source) -> None:
        super().__init__()
        self.setProperty("role", "warning")
        self._source, self._words = source, label(wrap=True)
        column(self._words, on=self, margin=8)
        cast(QBoxLayout, cast(QWidget, window.centralWidget()).layout()).insertWidget(0, self)
        source.document.data_changed.connect(self._follow)
        source.document.analyses_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        advice = tr(
            "This table is out of date: its source has changed. To update it, click “{button}” again.",
            button=self._source.action.label,
        )
        self._words.setText(advice)
        self.setVisible(self._source.has_changed)


def open_derived(window: Host, action: OpenData) -> None:
    source = Source(window.document, (window.workspace and window.workspace.current) or "", action)
    make = partial(action.make, window.document.table)
    window.runner.submit("open data", make, partial(_place, window, source), title=render(action.label))


def _place(window: Host, source: Source, table: Table) -> None:
    """An earlier copy, saved or not, can take the new table and keep its analyses."""
    names = tuple(render(source.action.name, language) for language in LANGUAGES)
    others = (each for each in reversed(window.open_windows) if each is not window and each.workspace)
    copy = next((each for each in others if each.document.project.origin.startswith(names)), None)
    data = Imported(Table(table.columns), origin=f"{render(source.action.name)} {date.today().isoformat()}")

    def start() -> None:
        steps = (SetId(name=table.id),) if table.id else ()
        opened = window.start(Project(data.table, data.origin, steps=steps, colours=window.document.project.colours))
        # No file holds these data, so closing must ask.
        opened.document.undo_stack.resetClean()
        OutdatedBar(opened, source)

    if copy is None:
        start()
        return
    name = copy.document.path.name if copy.document.path else copy.document.project.origin
    ask(
        window,
        tr("“{name}” is open. Update its data and refit its analyses?", name=name),
        (tr("Update it"), lambda: _update(copy, source, data) if copy in window.open_windows else start()),
        (tr("Open a new window"), start),
    )


def _update(copy: Host, source: Source, data: Imported) -> None:
    from gui.prepare.replace_dialog import ReplaceDialog

    def follow_anew() -> None:
        for bar in copy.findChildren(OutdatedBar):
            discard(bar)
        OutdatedBar(copy, source)

    copy.bring_forward()
    dialog = ReplaceDialog(copy, copy.document, data, {}, data.origin)
    dialog.accepted.connect(follow_anew)
    source.document.destroyed.connect(dialog.reject)
    dialog.open()
