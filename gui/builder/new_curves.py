"""The new patients that a classification of curves scores."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QListWidget

from analysis.blocks.curves.new_files import read_new_curves
from analysis.blocks.curves.options import ClassificationOptions, NewCurve
from analysis.core.options import Control
from analysis.core.text import render, tr
from gui.builder.editor import FieldEditor
from gui.importing import file_filter
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, row
from gui.widgets.messages import icon_button, link_button
from gui.widgets.open_dialog import Mode, ask_what_to_open

MOST_ROWS_SHOWN = 5


class Editor(FieldEditor):
    options: ClassificationOptions

    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.list = QListWidget()
        self.list.setAccessibleName(render(control.label))
        self.add = link_button("add", tr("Add recordings…"), self._ask)
        self.remove = icon_button("close", tr("Remove this patient"), self._remove)
        column(row(self.list, column(self.remove, None), spacing=1), row(self.add, None), on=self, spacing=4)

    def refresh(self) -> None:
        names = [curve.name for curve in self.options.new_curves]
        if names != [self.list.item(at).text() for at in range(self.list.count())]:
            self.list.clear()
            self.list.addItems(names)
            self.list.setCurrentRow(len(names) - 1)
        self.list.setFixedHeight(min(len(names), MOST_ROWS_SHOWN) * self.list.sizeHintForRow(0) + 8)
        self.list.setVisible(bool(names))
        self.remove.setVisible(bool(names))

    def _ask(self) -> None:
        ask_what_to_open(self, render(self.control.label), file_filter(), self._read, Mode.ExistingFiles)

    def _read(self, *paths: Path) -> None:
        work = partial(read_new_curves, paths, self.options)
        runner_of(self).submit(object(), work, self._add, title=tr("Reading the recordings…"), owner=self)

    def _add(self, curves: tuple[NewCurve, ...]) -> None:
        self.commit((*self.latest_options().new_curves, *curves))

    def _remove(self) -> None:
        self.commit(tuple(curve for at, curve in enumerate(self.options.new_curves) if at != self.list.currentRow()))
