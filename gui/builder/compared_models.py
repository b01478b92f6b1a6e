"""The models to compare: a grid of ticks, with a row for each term and a column for each model."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem

from analysis.blocks.building.forms import FORMS
from analysis.core.options import Control, changed
from analysis.core.text import render, tr
from analysis.design.matrix import Product, expand
from analysis.design.sample import is_categorical
from analysis.procedures.building.comparison.options import MOST_MODELS, Compared, ComparisonOptions
from gui.builder.editor import FieldEditor
from gui.builder.inputs import Chooser
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import icon_button, label, link_button, tooltip

MOST_ROWS_SHOWN = 10


class Editor(FieldEditor):
    options: ComparisonOptions

    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.terms: tuple[Product, ...] = ()
        self.grid = QTableWidget()
        self.grid.setAccessibleName(render(control.label))
        self.grid.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.grid.setTabKeyNavigation(False)
        self.grid.setProperty("role", "ticks")
        self.grid.setShowGrid(False)
        self.grid.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.grid.horizontalHeader().setMinimumSectionSize(em(self, 1.8))
        self.grid.verticalHeader().setDefaultSectionSize(em(self, 1.6))
        self.grid.verticalHeader().setMaximumWidth(em(self, 7))
        self.grid.itemChanged.connect(self._tick)
        self.grid.currentCellChanged.connect(self._show_cell)
        self.add = link_button("add", tr("Add a model"), self._add)
        self.remove = icon_button("delete", tr("Remove this model"), self._remove)
        self.name = QLineEdit()
        self.name.setAccessibleName(tr("Name of the model"))
        self.name.editingFinished.connect(lambda: self._change(self._current, name=self.name.text().strip()))
        self.form_label = label(wrap=True)
        self.form = Chooser(tr("Form"))
        self.form.chosen.connect(self._choose_form)
        parts = row(self.add, None), row(self.name, self.remove), self.form_label, self.form
        column(self.grid, *parts, on=self, spacing=4)

    @property
    def _current(self) -> int:
        return self.grid.currentColumn() if self.grid.currentColumn() >= 0 else len(self.options.compared) - 1

    def refresh(self) -> None:
        self.terms, models = expand(self.options.terms), self.options.compared
        with QSignalBlocker(self.grid):
            self.grid.setRowCount(len(self.terms))
            self.grid.setColumnCount(len(models))
            self.grid.setVerticalHeaderLabels([" × ".join(term) for term in self.terms])
            self.grid.setHorizontalHeaderLabels([f"M{number}" for number in range(1, len(models) + 1)])
            for at, model in enumerate(models):
                for line, term in enumerate(self.terms):
                    self._fill(line, at, term, model)
        lines = min(max(len(self.terms), 1), MOST_ROWS_SHOWN) * self.grid.verticalHeader().defaultSectionSize()
        self.grid.setFixedHeight(lines + self.grid.horizontalHeader().sizeHint().height() + 4)
        self.add.setEnabled(len(models) < MOST_MODELS)
        self.remove.setEnabled(len(models) > 2)
        self._show_cell()

    def _fill(self, line: int, at: int, term: Product, model: Compared) -> None:
        item = self.grid.item(line, at)
        if item is None:
            item = QTableWidgetItem()
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable)
            self.grid.setItem(line, at, item)
        item.setCheckState(Qt.CheckState.Checked if model.holds(term) else Qt.CheckState.Unchecked)
        form = model.forms.get(term[0]) if len(term) == 1 else None
        item.setText(render(FORMS[form]) if form else "")
        item.setToolTip(tooltip(item.text()))

    def _show_cell(self) -> None:
        model, name = self.options.compared[self._current], self._continuous_variable()
        self.name.setText(model.name)
        self.name.setPlaceholderText(tr("Name of M{n}", n=self._current + 1))
        self.form_label.setVisible(name is not None)
        self.form.setVisible(name is not None)
        if name is not None:
            self.form_label.setText(tr("Form of “{name}” in M{n}", name=name, n=self._current + 1))
            self.form.offer(FORMS.items(), model.forms.get(name, self.options.variable(name).form))

    def _continuous_variable(self) -> str | None:
        line = self.grid.currentRow()
        if not 0 <= line < len(self.terms) or len(self.terms[line]) > 1:
            return None
        name = self.terms[line][0]
        return (
            name if name in self.table and not is_categorical(self.table[name], self.options.variable(name)) else None
        )

    def _change(self, at: int, **changes: Any) -> None:
        models = list(self.options.compared)
        models[at] = changed(models[at], **changes)
        if tuple(models) != self.options.compared:
            self.commit(tuple(models))

    def _tick(self, item: QTableWidgetItem) -> None:
        """Ticking an interaction ticks its parts; unticking a term unticks its interactions."""
        ticked, model = self.terms[item.row()], self.options.compared[item.column()]
        if item.checkState() == Qt.CheckState.Checked:
            without = [term for term in self.terms if not model.holds(term) and not set(term) <= set(ticked)]
        else:
            without = [term for term in self.terms if not model.holds(term) or term == ticked]
        self._change(item.column(), without=tuple(term if len(term) > 1 else term[0] for term in without))

    def _choose_form(self, form: str) -> None:
        name, forms = self._continuous_variable(), self.options.compared[self._current].forms
        if name is not None:
            own = {} if form == self.options.variable(name).form else {name: form}
            self._change(self._current, forms={key: each for key, each in forms.items() if key != name} | own)

    def _add(self) -> None:
        models = self.options.compared
        self.commit((*models, changed(models[self._current], name="")))
        self.grid.setCurrentCell(0, len(models))

    def _remove(self) -> None:
        self.commit(tuple(model for at, model in enumerate(self.options.compared) if at != self._current))
