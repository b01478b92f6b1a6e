"""An age, a stay or a delay, from two dates and without a formula to write."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from analysis.core.errors import Refusal
from analysis.core.text import msg, render, tr
from analysis.data.follow_up import guessed_rule
from analysis.data.identifying import is_birth
from analysis.data.intervals import MEASURES, Interval
from analysis.data.steps import Describe, Description, Formula, Rule, Step
from analysis.data.table import Column, Kind
from gui.prepare.derive_dialogs import DeriveDialog
from gui.prepare.fields import Pick, VariablePick, form
from gui.project.document import Document


def _is_date(column: Column) -> bool:
    return column.kind is Kind.DATE


class IntervalDialog(DeriveDialog):
    def __init__(self, parent: QWidget, document: Document, source: str = "") -> None:
        super().__init__(parent, document, tr("Age or time between two dates"), "")
        dates, entry = list(filter(_is_date, self.table.columns)), guessed_rule(self.table).start
        birth = next((each.name for each in dates if is_birth(each)), "")
        start = birth or entry or (dates[0].name if dates else "")
        others = [each.name for each in dates if each.name != start]
        end = next((name for name in (source, entry, *others) if name in others), "")
        self.start = VariablePick(tr("First date"), self.table, start, _is_date)
        self.end = VariablePick(tr("Second date"), self.table, end, _is_date)
        self.measure = Pick(tr("Count in"), MEASURES.items(), "age" if birth else "days")
        self.start.chosen.connect(lambda: self.measure.choose("age" if is_birth(self.start.column) else "days"))
        picks = self.start, self.end, self.measure
        explanation = tr("The new variable is computed again whenever the data change.")
        self.lay_out(explanation, form(*picks, self.name), None, watched=[pick.chosen for pick in picks])

    def _interval(self) -> Interval:
        if not (self.start.value and self.end.value) or self.start.value == self.end.value:
            raise Refusal(msg("Choose two different dates."))
        return Interval(self.start.value, self.end.value, self.measure.value)

    def rule(self) -> Rule:
        self.propose_name(tr("Age") if self.measure.value == "age" else tr("Duration"))
        return Formula(text=self._interval().formula)

    def steps(self) -> Sequence[Step]:
        derived = super().steps()
        name = self.name.text().strip() or self.name.placeholderText()
        return *derived, Describe(name=name, changes=Description(unit=render(self._interval().unit)))
