"""Renaming and merging categories, of one variable or of several, in new variables or in place."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import compose, msg, render, tr
from analysis.data.names import free_name
from analysis.data.recoding import MOST_RECODED, CountedCategories, categories_of, coded_alike, in_place, recode_rule
from analysis.data.steps import Derive, Recode, Rule, Step
from gui.prepare.derive_dialogs import DeriveDialog
from gui.prepare.fields import SmallTable, VariablePick, form, tick_list, ticked_in
from gui.project.background import compute
from gui.project.document import Document
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import button, label


class RecodeDialog(DeriveDialog):
    def __init__(self, parent: QWidget, document: Document, source: str = "", editing: str = "") -> None:
        super().__init__(parent, document, tr("Recode or merge categories"), editing)
        known = self.known if isinstance(self.known, Recode) else Recode(source=source, names=())
        self._given = dict(known.names)
        self._found: CountedCategories | None = None
        self.source = VariablePick(tr("Variable"), self.table, known.source, lambda column: column.name != editing)
        self.names = SmallTable(tr("Categories"), [tr("Category"), tr("Rows"), tr("Becomes")], editable=2)
        self.others, self._several = QListWidget(), QWidget()
        self.others.setAccessibleName(tr("Recode these in the same way"))
        self.others.setFixedHeight(em(self, 5.5))
        every = button(tr("Tick all"), self._tick_all, "link")
        column(row(label(self.others.accessibleName()), None, every), self.others, on=self._several, spacing=2)
        self.in_place = QCheckBox(tr("Replace the values in place"))
        self.source.chosen.connect(self._start_over)
        self.others.itemChanged.connect(self._list_levels)
        self.names.itemChanged.connect(self._remember)
        explanation = tr("Type a new name beside each category. Those with the same name merge; no name means missing.")
        parts = form(self.source), self.names, self._several, self.in_place, form(self.name)
        self.lay_out(explanation, *parts, watched=(self.names.itemChanged, self.in_place.toggled))
        self.in_place.setVisible(not editing)
        self._list_others()
        self.refresh()

    def _start_over(self) -> None:
        self._given = {}
        self._list_others()

    def _list_others(self) -> None:
        alike = coded_alike(self.table, self.source.column) if self.source.value and not self.editing else []
        tick_list(self.others, alike)
        self._several.setVisible(bool(alike))
        self._list_levels()

    def _tick_all(self) -> None:
        tick_list(self.others, coded_alike(self.table, self.source.column), ticked=True)
        self._list_levels()

    def _list_levels(self) -> None:
        self._found = None
        self.names.fill([])
        self.changed()
        if self.source.value is not None:
            columns = [self.source.column, *(self.table[name] for name in ticked_in(self.others))]
            compute(self, self.table, "levels", partial(categories_of, columns), self._show_levels)

    def _show_levels(self, found: CountedCategories) -> None:
        self._found = found
        self.names.fill(
            [render(level.title), render(compose("{n}", n=count)), self._given.get(level.value, render(level.title))]
            for level, count in found.counts.items()
        )
        self.changed()

    def _remember(self) -> None:
        """What was typed outlasts the ticking of another variable."""
        if self._found:
            self._given |= zip((level.value for level in self._found.counts), self.names.texts(), strict=True)

    def changed(self) -> None:
        self.name.setEnabled(not (self.editing or self.in_place.isChecked() or ticked_in(self.others)))
        self.ok.setText(tr("Apply") if self.editing or self.in_place.isChecked() else tr("Add"))
        super().changed()

    def _typed(self) -> tuple[CountedCategories, list[str]]:
        name = self.source.column.name
        if self._found is None:
            raise Refusal(msg("Counting the categories…"))
        if not self._found.counts:
            raise Refusal(
                msg("Choose a variable with 1 to {most} categories, or cut this one into groups.", most=MOST_RECODED)
            )
        self.propose_name(tr("{name}_recoded", name=name))
        return self._found, self.names.texts()

    def rule(self) -> Rule:
        found, texts = self._typed()
        return recode_rule(found.columns[0], dict(zip(found.counts, texts, strict=True)))

    def steps(self) -> Sequence[Step]:
        found, texts = self._typed()
        named = dict(zip(found.counts, texts, strict=True))
        if self.in_place.isChecked():
            return [in_place(each, named) for each in found.columns]
        if len(found.columns) == 1:
            return super().steps()
        names = (free_name(tr("{name}_recoded", name=each.name), self.table) for each in found.columns)
        return [
            Derive(name=name, rule=recode_rule(each, named)) for name, each in zip(names, found.columns, strict=True)
        ]
