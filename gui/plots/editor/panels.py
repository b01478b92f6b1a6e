"""Choosing the figures that join one as lettered panels, from any analysis of the project."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QSpinBox, QWidget

from analysis.core.text import tr
from analysis.reports.figure_edits import Edits
from analysis.reports.project_results import Companions, ProjectResults
from analysis.reports.written import one_line
from analysis.results.figure import Figure
from gui.plots.editor.page import Page
from gui.project.names import full_name
from gui.widgets.jobs import JobRunner
from gui.widgets.layouts import column
from gui.widgets.messages import label

KEY = Qt.ItemDataRole.UserRole


class PanelPicker(QWidget):
    changed = Signal()

    def __init__(self, own: dict[str, Figure], elsewhere: ProjectResults, runner: JobRunner) -> None:
        super().__init__()
        self._own, self._elsewhere, self._runner = own, elsewhere, runner
        # The letters follow the order in which the figures were ticked.
        self.ticked: list[str] = []
        self.source = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.source.setAccessibleName(tr("Combine with"))
        self.source.addItem(tr("Figures of this analysis"))
        for analysis in elsewhere.analyses.values():
            self.source.addItem(full_name(analysis), analysis.id)
        self.figures = QListWidget()
        self.figures.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._status = label(role="muted")
        column(self.source, self.figures, self._status, on=self)
        self.source.setVisible(bool(elsewhere.analyses))
        self.setFocusProxy(self.source if elsewhere.analyses else self.figures)
        self.source.currentIndexChanged.connect(self._load)
        self.figures.itemChanged.connect(self._tick)

    def show_ticked(self, keys: Sequence[str]) -> None:
        self.ticked = list(keys)
        self._load()

    def _load(self) -> None:
        self._runner.cancel(self)
        if identity := self.source.currentData():
            self.figures.clear()
            self._status.setText(tr("Running that analysis…"))
            self._runner.submit(self, partial(self._elsewhere.figures, identity), self._list, title="", owner=self)
        else:
            self._list(self._own)

    def _list(self, figures: dict[str, Figure]) -> None:
        self.figures.clear()
        for key, figure in figures.items():
            item = QListWidgetItem(one_line(figure.title))
            item.setData(KEY, key)
            item.setCheckState(Qt.CheckState.Checked if key in self.ticked else Qt.CheckState.Unchecked)
            self.figures.addItem(item)
        self._status.setText("" if figures else tr("No figure to combine."))

    def _tick(self, item: QListWidgetItem) -> None:
        self.ticked = [key for key in self.ticked if key != item.data(KEY)]
        if item.checkState() == Qt.CheckState.Checked:
            self.ticked.append(item.data(KEY))
        self.changed.emit()


class PanelsPage(Page):
    def __init__(self, companions: Companions, runner: JobRunner) -> None:
        super().__init__()
        self.picker = PanelPicker(companions.own, companions.elsewhere, runner)
        self.columns = QSpinBox(minimum=1, maximum=4)
        self.form.addRow(label(tr("Combine with"), "strong"))
        self.form.addRow(self.picker)
        self.form.addRow(tr("Panels in a row"), self.columns)
        self.picker.changed.connect(self.changed)
        self.picker.changed.connect(self._offer_columns)
        self.columns.valueChanged.connect(self.changed)

    def _offer_columns(self) -> None:
        self.columns.setEnabled(bool(self.picker.ticked))

    def show_edits(self, edits: Edits) -> None:
        self.columns.setValue(edits.columns)
        self.picker.show_ticked(edits.combined_with)
        self._offer_columns()

    def fields(self) -> dict[str, Any]:
        return {"combined_with": tuple(self.picker.ticked), "columns": self.columns.value()}
