"""The new patients that a classification of curves scores."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QListWidget

from analysis.blocks.curves.new_files import read_new_curves
from analysis.blocks.curves.options import ClassificationOptions, NewCurve
from analysis.core.options import Control, changed
from analysis.core.text import render, tr
from gui.builder.editor import FieldEditor
from gui.builder.inputs import Chooser, NumberField
from gui.importing import file_filter
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, row
from gui.widgets.messages import icon_button, link_button
from gui.widgets.open_dialog import Mode, ask_what_to_open

MOST_ROWS_SHOWN = 5
MOST_SEXES = 4


class Editor(FieldEditor):
    options: ClassificationOptions

    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.list = QListWidget()
        self.list.setAccessibleName(render(control.label))
        self.add = link_button("add", tr("Add recordings…"), self._ask)
        self.remove = icon_button("close", tr("Remove this patient"), self._remove)
        self.age, self.sex = NumberField(tr("Age of this patient"), tr("Age")), Chooser(tr("Sex of this patient"))
        self.sex.setPlaceholderText(tr("Sex"))
        self.age.minimum = 0
        listed = row(self.list, column(self.remove, None), spacing=1)
        column(listed, row(self.age, self.sex), row(self.add, None), on=self, spacing=4)
        self.list.currentRowChanged.connect(self._show_patient)
        self.age.entered.connect(lambda age: self._describe(age=age))
        self.sex.chosen.connect(lambda sex: self._describe(sex=sex))

    def refresh(self) -> None:
        names = [" · ".join(filter(None, (each.name, each.hand, each.visit))) for each in self.options.new_curves]
        if names != [self.list.item(at).text() for at in range(self.list.count())]:
            self.list.clear()
            self.list.addItems(names)
            self.list.setCurrentRow(len(names) - 1)
        self.list.setFixedHeight(min(len(names), MOST_ROWS_SHOWN) * self.list.sizeHintForRow(0) + 8)
        self.list.setVisible(bool(names))
        self.remove.setVisible(bool(names))
        self._show_patient()

    @property
    def _selected(self) -> NewCurve | None:
        place, curves = self.list.currentRow(), self.options.new_curves
        return curves[place] if 0 <= place < len(curves) else None

    def _show_patient(self) -> None:
        curve, sexes = self._selected, self.table.get(self.options.sex)
        self.age.setVisible(bool(curve and self.options.age))
        self.sex.setVisible(bool(curve and sexes))
        if curve:
            self.age.show_value(curve.age)
        if curve and sexes:
            levels = sexes.as_categorical().without_unused_levels().levels[:MOST_SEXES]
            shown = next((each.value for each in levels if curve.sex is not None and each.is_named(curve.sex)), None)
            self.sex.offer(((each.value, each.title) for each in levels), shown)

    def _describe(self, **traits: Any) -> None:
        """It holds for all of that patient's curves."""
        if selected := self._selected:
            curves = self.latest_options().new_curves
            self.commit(tuple(changed(each, **traits) if each.name == selected.name else each for each in curves))

    def _ask(self) -> None:
        ask_what_to_open(self, render(self.control.label), file_filter(), self._read, Mode.ExistingFiles)

    def _read(self, *paths: Path) -> None:
        work = partial(read_new_curves, paths, self.options)
        runner_of(self).submit(object(), work, self._add, title=tr("Reading the recordings…"), owner=self)

    def _add(self, curves: tuple[NewCurve, ...]) -> None:
        self.commit((*self.latest_options().new_curves, *curves))

    def _remove(self) -> None:
        self.commit(tuple(curve for at, curve in enumerate(self.options.new_curves) if at != self.list.currentRow()))
