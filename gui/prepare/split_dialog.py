"""Getting numbers out of cells such as 120/80, 38+2 and 26:30."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg, tr
from analysis.data import splitting
from analysis.data.names import free_name, require_free
from analysis.data.steps import Derive, Describe, Description, Formula, Step
from analysis.data.table import Kind
from gui.prepare.fields import Pick, SmallTable, VariablePick, form, text_field
from gui.prepare.step_dialog import StepDialog
from gui.project.document import Document

WAYS: dict[splitting.Way, Text] = {
    "numbers": msg("Each number apart (120/80)"),
    "weeks": msg("Weeks and days, as weeks (38+2)"),
    "minutes": msg("A duration, in minutes (26:30)"),
    "hours": msg("A duration, in hours (26:30)"),
    "parts": msg("Each part of the text apart"),
    "exceldate": msg("Excel’s number for a date (45000)"),
}


class SplitDialog(StepDialog):
    def __init__(self, parent: QWidget, document: Document, source: str = "") -> None:
        super().__init__(parent, document, tr("Split and convert"), tr("Add"))
        self._formulas: list[str] = []
        self.source = VariablePick(tr("Variable"), self.table, source, lambda column: column.kind is not Kind.DATE)
        self.way, self.separator = Pick(tr("Take"), WAYS.items(), "numbers"), text_field(tr("Separator"), tr("A space"))
        self.names = SmallTable(tr("New variables"), [tr("Formula"), tr("New variable")], editable=1)
        self._form = form(self.source, self.way, self.separator)
        self.source.chosen.connect(self._guess)
        self.way.chosen.connect(self._list_pieces)
        self.separator.textEdited.connect(self._list_pieces)
        explanation = tr(
            "The new variables follow later corrections of the cells. Clear a name to leave that part out."
        )
        self.lay_out(explanation, self._form, self.names, watched=[self.names.itemChanged])
        self._guess()

    def _guess(self) -> None:
        if self.source.value:
            self.way.choose(splitting.likely_way(self.source.column))
            self.separator.setText(splitting.likely_separator(self.source.column).strip())
        self._list_pieces()

    def _list_pieces(self) -> None:
        self._form.setRowVisible(self.separator, self.way.value == "parts")
        if self.source.value:
            self._formulas = splitting.formulas(self.source.column, self.way.value, self.separator.text().strip())
            names = (free_name(f"{self.source.value}_{ending}", self.table) for ending in self._endings())
            self.names.fill(zip(self._formulas, names, strict=False))
            self.changed()

    def _unit(self) -> str:
        return {"weeks": tr("weeks"), "minutes": "min", "hours": "h"}.get(self.way.value, "")

    def _endings(self) -> list[str]:
        if self.way.value == "numbers" and len(self._formulas) == 2 and splitting.is_blood_pressure(self.source.column):
            return [tr("systolic"), tr("diastolic")]
        if self.way.value in ("numbers", "parts"):
            return [str(position + 1) for position in range(len(self._formulas))]
        return [self._unit() or "date"]

    def steps(self) -> Sequence[Step]:
        named = {formula: name for formula, name in zip(self._formulas, self.names.texts(), strict=True) if name}
        if not named:
            raise Refusal(msg("Choose a variable."))
        taken = self.table.names
        for name in named.values():
            require_free(name, taken)
            taken.append(name)
        units = (Describe(name=name, changes=Description(unit=self._unit())) for name in named.values() if self._unit())
        # Among whole weeks, 38+2 is text among numbers, which would hold up whatever is computed from it.
        mixed = self.source.column.unread is not None and self.way.value != "exceldate"
        as_text = [Describe(name=self.source.value, changes=Description(kind=Kind.TEXT))] if mixed else []
        return [*as_text, *(Derive(name=name, rule=Formula(text=formula)) for formula, name in named.items()), *units]
