"""Computing a variable from a formula."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import current_language, msg, render, tr
from analysis.data.formula.functions import FUNCTIONS
from analysis.data.formula.syntax import written_name
from analysis.data.steps import Formula, Rule
from analysis.data.table import Table
from gui.prepare.derive_dialogs import DeriveDialog
from gui.prepare.fields import form
from gui.project.document import Document
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import label, tooltip
from gui.widgets.theme import icon

INSERTED = Qt.ItemDataRole.UserRole


class FormulaEditor(QWidget):
    """A formula's text, above the variables and functions that a click inserts."""

    def __init__(self, table: Table, example: str) -> None:
        super().__init__()
        self.edit = QPlainTextEdit(placeholderText=example, tabChangesFocus=True)
        self.edit.setAccessibleName(tr("Formula"))
        self.edit.setFixedHeight(em(self, 4.5))
        self.variables, self.functions = self._list(tr("Variables")), self._list(tr("Functions"))
        self.usage = label(tr("Double-click a variable or a function to insert it."), "muted", wrap=True)
        for each in table.columns:
            item = self._add(self.variables, each.name, written_name(each.name), each.title_with_unit)
            item.setIcon(icon(each.kind.value))
        for function in FUNCTIONS:
            name = function.french if current_language() == "fr" else function.english
            self._add(self.functions, name, f"{name}()", render(function.usage))
        lists = (column(label(each.accessibleName(), "strong"), each) for each in (self.variables, self.functions))
        column(self.edit, row(*lists), self.usage, on=self)
        self.setFocusProxy(self.edit)

    @property
    def formula(self) -> str:
        if text := self.edit.toPlainText().strip():
            return text
        raise Refusal(msg("Type a formula, or build it from the lists."))

    def _list(self, name: str) -> QListWidget:
        listed = QListWidget()
        listed.setIconSize(QSize(16, 16))
        listed.setAccessibleName(name)
        listed.itemActivated.connect(self._insert)
        listed.currentItemChanged.connect(lambda item: self.usage.setText(item.statusTip() if item else ""))
        return listed

    def _add(self, listed: QListWidget, title: str, inserted: str, usage: str) -> QListWidgetItem:
        item = QListWidgetItem(title, listed)
        item.setData(INSERTED, inserted)
        item.setStatusTip(usage)
        item.setToolTip(tooltip(usage))
        return item

    def _insert(self, item: QListWidgetItem) -> None:
        self.edit.insertPlainText(item.data(INSERTED))
        if item.listWidget() is self.functions:
            self.edit.moveCursor(self.edit.textCursor().MoveOperation.Left)
        self.edit.setFocus()


class FormulaDialog(DeriveDialog):
    manual_heading = "Formulas"

    def __init__(self, parent: QWidget, document: Document, source: str = "", editing: str = "") -> None:
        super().__init__(parent, document, tr("Compute with a formula"), editing)
        self.editor = FormulaEditor(self.table, tr("For example: weight / (height / 100)^2"))
        self.editor.edit.setPlainText(self.known.text if isinstance(self.known, Formula) else "")
        self.propose_name(tr("result"))
        explanation = tr("The new variable is computed again whenever the data change.")
        self.lay_out(explanation, form(self.name), self.editor, watched=[self.editor.edit.textChanged])

    def rule(self) -> Rule:
        return Formula(text=self.editor.formula)
