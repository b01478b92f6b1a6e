"""The log of the preparation, in which a reason can be given after the fact."""

from dataclasses import replace
from functools import partial

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import render, tr
from analysis.data.log import LogEntry, preparation_log
from analysis.data.project import replay
from analysis.data.reasons import CORRECTIONS, EXCLUSIONS
from analysis.data.sheet import Sheet
from gui.prepare.reason import ReasonDialog, ReasonField
from gui.project.background import OVERTAKEN, compute
from gui.project.document import Document
from gui.widgets.layouts import column, row
from gui.widgets.messages import button, label, show_refusal
from gui.widgets.theme import icon

ICONS = {"correction": "edit", "formula": "formula", "exclusion": "filter", "shape": "table", "check": "passed"}


class LogList(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._entries: list[LogEntry] = []
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setAccessibleName(tr("Log"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setLayoutMode(QListWidget.LayoutMode.Batched)
        self.explain = button(tr("Give a reason…"), self._ask)
        about = tr("Every correction, formula and exclusion, the latest first. A report can carry this log.")
        column(label(about, "muted", wrap=True), self.list, row(self.explain, None), on=self, margin=8, spacing=8)
        self.list.currentRowChanged.connect(lambda: self.explain.setEnabled(self._current() is not None))
        self.list.itemActivated.connect(self._ask)
        document.data_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            document = self._document
            compute(self, document.table, "log", partial(preparation_log, document.project, document.sheet), self._show)

    def _show(self, entries: list[LogEntry]) -> None:
        current = self.list.currentRow() if len(entries) == len(self._entries) else 0
        self.list.clear()
        self._entries = entries[::-1]
        for entry in self._entries:
            lines = (
                entry.what,
                entry.who and tr("Concerns: {ids}", ids=entry.who),
                entry.reason and tr("Reason: {reason}", reason=entry.reason),
            )
            QListWidgetItem(icon(ICONS[entry.topic]), "\n".join(map(render, filter(None, lines))), self.list)
        self.list.setCurrentRow(current)
        self.explain.setEnabled(self._current() is not None)

    def _current(self) -> LogEntry | None:
        """The selected entry, if its step takes a reason."""
        at = self.list.currentRow()
        return self._entries[at] if 0 <= at < len(self._entries) and hasattr(self._entries[at].step, "reason") else None

    def _ask(self) -> None:
        if entry := self._current():
            field = ReasonField(
                EXCLUSIONS if entry.topic == "exclusion" else CORRECTIONS, getattr(entry.step, "reason", "")
            )
            ReasonDialog(self, tr("Reason"), entry.what, tr("Apply"), field, partial(self._explain, entry)).open()

    def _explain(self, entry: LogEntry, reason: str) -> None:
        document, before = self._document, self._document.project
        steps = tuple(structs.replace(step, reason=reason) if step is entry.step else step for step in before.steps)
        project = replace(before, steps=steps)

        def take(sheet: Sheet) -> None:
            if document.project is before:
                document.change(tr("Give a reason"), project, sheet)
            else:
                show_refusal(self, Refusal(OVERTAKEN))

        compute(
            self, document.table, "reason", partial(replay, project), take, title=tr("Changing the data…"), vital=True
        )
