"""The bar that says when a table made by an analysis of another project no longer matches it."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame

from analysis.core.text import tr
from analysis.data.project import MadeFrom
from analysis.procedures.made_from import matches, matches_saved, source_in
from gui.project.background import compute
from gui.shell.host import Host
from gui.widgets import preferences
from gui.widgets.layouts import column
from gui.widgets.messages import label


class SourceBar(QFrame):
    """The source is looked for in the open windows, and then among the recent projects."""

    def __init__(self, window: Host) -> None:
        super().__init__(window)
        self.setProperty("role", "warning")
        self._window, self._words = window, label(wrap=True)
        # Files are read once: while the source is closed, it does not change.
        self._sought_on_disk: MadeFrom | None = None
        column(self._words, on=self, margin=8)
        self.hide()
        window.installEventFilter(self)
        window.document.data_changed.connect(self.check)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The source may have been opened or closed meanwhile.
        if event.type() == QEvent.Type.WindowActivate and self._window in Host.open_windows:
            self.check()
        return False

    def check(self) -> None:
        if self._window not in Host.open_windows:
            return
        if (made := self._window.document.project.made_from) is None:
            self._sought_on_disk = None
            self._window.runner.cancel(self)
            self.hide()
            return
        say = partial(self._say, made)
        for document in (each.document for each in Host.open_windows if each.workspace):
            if source := source_in(document.project, made):
                self._sought_on_disk = None
                for signal in (document.data_changed, document.analyses_changed):
                    signal.connect(self.check, Qt.ConnectionType.UniqueConnection)
                work = partial(matches, made, document.analysed, source)
                compute(self, document.analysed, self, work, say, lambda _: say(None))
                return
        if made != self._sought_on_disk:
            self._sought_on_disk = made
            search = partial(matches_saved, made, preferences.recent_files())
            self._window.runner.submit(self, search, say, title="", owner=self)

    def _say(self, made: MadeFrom, is_current: bool | None) -> None:
        name = made.name or tr("Untitled")
        self._words.setText(
            tr("This table was made from “{name}”. Open that project to check that it is still up to date.", name=name)
            if is_current is None
            else tr(
                "This table is out of date: “{name}” has changed since. To update it, open the table again from there.",
                name=name,
            )
        )
        self.setVisible(not is_current)
