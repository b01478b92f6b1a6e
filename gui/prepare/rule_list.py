"""The user's own rules for the check of the data."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from analysis.core.text import tr
from analysis.data.names import free_name, require_free
from analysis.data.steps import RemoveRule, SetRule, Step
from gui.prepare.fields import form, text_field
from gui.prepare.formula_dialog import FormulaEditor
from gui.prepare.step_dialog import StepDialog
from gui.project.background import change_data
from gui.project.document import Document
from gui.widgets.layouts import TallScroll, column, frame, refill, row
from gui.widgets.messages import button, icon_button, label


class RuleDialog(StepDialog):
    manual_heading = "Checking the data"

    def __init__(self, parent: QWidget, document: Document, editing: SetRule | None = None) -> None:
        super().__init__(parent, document, tr("A rule for the data"), tr("Apply"))
        self._editing = editing
        self._taken = [each.name for each in document.sheet.rules if each != editing]
        self.editor, self.name = (
            FormulaEditor(self.table, tr("For example: systolic > diastolic")),
            text_field(tr("Name")),
        )
        if editing:
            self.editor.edit.setPlainText(editing.formula)
            self.name.setText("" if editing.name == editing.formula else editing.name)
        explanation = tr("Write what should be true in every row. A row with a missing value breaks no rule.")
        self.lay_out(
            explanation, self.editor, form(self.name), watched=(self.editor.edit.textChanged, self.name.textChanged)
        )
        self.editor.setFocus()

    def steps(self) -> Sequence[Step]:
        self.name.setPlaceholderText(free_name(" ".join(self.editor.formula.split()), self._taken))
        step = SetRule(name=self.name.text().strip() or self.name.placeholderText(), formula=self.editor.formula)
        require_free(step.name, self._taken)
        renamed = self._editing and self._editing.name != step.name
        return [RemoveRule(name=self._editing.name), step] if self._editing and renamed else [step]


class RuleList(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._cards, page = document, column(), QWidget()
        explanation = tr(
            "A rule is a formula that every row should meet, such as “discharge - admission <= 90”. "
            "The rows that break it join the findings."
        )
        add = button(tr("Add a rule…"), lambda: RuleDialog(self, document).open())
        column(label(explanation, "muted", wrap=True), self._cards, row(add, None), None, on=page, margin=8, spacing=8)
        column(TallScroll(page), on=self)
        document.data_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        refill(self._cards, *map(self._card, self._document.sheet.rules))

    def _card(self, rule: SetRule) -> QWidget:
        card, words = frame("card"), column(label(rule.name, "strong", wrap=True), spacing=2)
        if rule.formula != rule.name:
            words.addWidget(label(rule.formula, "muted", wrap=True))
        edit = icon_button("edit", tr("Edit the rule"), lambda: RuleDialog(self, self._document, rule).open())
        remove = partial(change_data, self, self._document, lambda: [RemoveRule(name=rule.name)])
        row(words, edit, icon_button("close", tr("Remove the rule"), remove), on=card, margin=8).setStretch(0, 1)
        return card
