"""Reshaping the table, and joining a second sheet to it."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import first_few, msg, render, tr
from analysis.data.cells import number_or_word
from analysis.data.id_proposal import proposed_id
from analysis.data.joining import likely_keys
from analysis.data.names import free_name, likely_id
from analysis.data.occasions import names_baseline, repeated_columns
from analysis.data.reshaping import suggest_stacks
from analysis.data.steps import Attached, Join, Reshape, SetId, Stack, Step
from analysis.data.table import Level, Table
from gui.prepare.fields import Pick, SmallTable, VariablePick, form, split_list, text_field, tick_list, ticked_in
from gui.prepare.step_dialog import Banner, StepDialog
from gui.project.document import Document
from gui.project.names import default_name, variables_in
from gui.widgets.layouts import em

MOST_NAMED = 3


class ReshapeDialog(StepDialog):
    manual_heading = "One row for each visit"

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, tr("One row for each visit"), tr("Reshape"))
        self._stacks: tuple[Stack, ...] = ()
        self.columns = QListWidget()
        self.columns.setAccessibleName(tr("Repeated columns"))
        self._used = [(each.name or default_name(each), variables_in(each)) for each in document.project.analyses]
        self._propose(repeated_columns(self.table))
        self.needed = Banner("warning")
        self.names = SmallTable(tr("Measurements"), [tr("Columns"), tr("New variable")], editable=1)
        self.names.setFixedHeight(em(self, 6))
        self.time, self.occasions = text_field(tr("Name of the time variable")), text_field(tr("Its values, in order"))
        self.time.setText(free_name(tr("time"), self.table))
        self.numbered = QCheckBox(tr("Add a number for each patient"))
        self.numbered.setChecked(not (self.table.id or likely_id(self.table.names)))
        self.columns.itemChanged.connect(self._sort_columns)
        watched = (self.names.itemChanged, self.time.textChanged, self.occasions.textChanged, self.numbered.toggled)
        explanation = tr("Mixed models need one row for each visit. Tick the columns that repeat a measurement.")
        self.lay_out(
            explanation,
            self.columns,
            self.needed,
            self.names,
            form(self.time, self.occasions),
            self.numbered,
            watched=watched,
        )
        self._sort_columns()

    def _propose(self, series: list[list[str]]) -> None:
        """A baseline that Table 1 describes stays a column of its own."""
        likely, used = [name for names in series for name in names], {name for _, own in self._used for name in own}
        staying = list(filter(names_baseline, likely))
        if used.isdisjoint(staying) or len(likely) - len(staying) < 2 * len(series):
            staying = []
        tick_list(self.columns, [*likely, *(name for name in self.table.names if name not in likely)])
        for row in (row for row, name in enumerate(likely) if name not in staying):
            self.columns.item(row).setCheckState(Qt.CheckState.Checked)

    def _sort_columns(self) -> None:
        ticked = ticked_in(self.columns)
        losing = first_few((title for title, own in self._used if not set(own).isdisjoint(ticked)), MOST_NAMED)
        warning = msg("These analyses use the ticked columns, and will need new variables: {names}.", names=losing)
        self.needed.say([warning] * bool(losing))
        self._stacks, occasions = suggest_stacks(ticked) if len(ticked) > 1 else ((), ())
        kept = [name for name in self.table.names if name not in ticked]
        self.names.fill([", ".join(each.columns), free_name(each.name or tr("value"), kept)] for each in self._stacks)
        self.occasions.setText("; ".join(render(Level(occasion).title) for occasion in occasions))
        self.changed()

    def steps(self) -> Sequence[Step]:
        if not self._stacks:
            raise Refusal(msg("Tick at least two columns, such as weight_0, weight_6 and weight_12."))
        typed, count = split_list(self.occasions.text()), len(self._stacks[0].columns)
        if len(typed) != count:
            raise Refusal(msg("Give {count} values of time, separated by semicolons.", count=count))
        named = zip(self.names.texts(), self._stacks, strict=True)
        step = Reshape(
            stacks=tuple(Stack(name=name, columns=stack.columns) for name, stack in named),
            time=self.time.text().strip(),
            occasions=tuple(map(number_or_word, typed)),
            subject=free_name(tr("patient"), self.table) if self.numbered.isChecked() else "",
        )
        patients = self.table.id or step.subject or proposed_id(self.table)
        return [step] if patients == self.table.id else [step, SetId(name=patients)]


class JoinDialog(StepDialog):
    manual_heading = "A second sheet"

    def __init__(self, parent: QWidget, document: Document, other: Table, settings: dict[str, Any] | None) -> None:
        super().__init__(parent, document, tr("Join a second sheet"), tr("Join"))
        self._other, self._settings = Attached(other), settings
        key, other_key = likely_keys(self.table, other)
        self.key = VariablePick(tr("Id in your data"), self.table, key)
        self.other_key = VariablePick(tr("Id in the second sheet"), other, other_key)
        choices = [
            (None, msg("Ask me")),
            ("first", msg("Use its first row")),
            ("last", msg("Use its last row")),
            ("missing", msg("Leave its values missing")),
        ]
        self.duplicates = Pick(tr("An id with several rows"), choices)
        picks = (self.key, self.other_key, self.duplicates)
        explanation = tr(
            "The second sheet’s columns are added to the rows with the same id. No row is added or removed."
        )
        self.lay_out(explanation, form(*picks), None, watched=[pick.chosen for pick in picks])

    def steps(self) -> Sequence[Step]:
        key, other_key = self.key.column.name, self.other_key.column.name
        duplicates = self.duplicates.value
        return [Join(other=self._other, key=key, other_key=other_key, duplicates=duplicates, settings=self._settings)]
