"""The filter of one analysis alone."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from analysis.core.text import tr
from analysis.data.names import free_name
from analysis.data.previews import Preview
from analysis.data.steps import SetFilter, Step
from analysis.data.subgroup import in_words
from gui.prepare.filter_dialog import FilterDialog
from gui.project.document import Document
from gui.widgets.layouts import frame, picture, row
from gui.widgets.messages import icon_button, label, link_button


class SubgroupDialog(FilterDialog):
    """It is previewed as one more filter of the project, and never becomes one."""

    manual_heading = "Subgroups"

    def __init__(self, parent: QWidget, document: Document, formula: str, chosen: Callable[[str], object]) -> None:
        self._chosen, self._name = chosen, free_name("subgroup", [each.name for each in document.sheet.filters])
        super().__init__(parent, document, editing=SetFilter(name=self._name, formula=formula) if formula else None)
        self.setWindowTitle(tr("Analyse a subgroup"))
        self.explanation.setText(
            tr("Only this analysis is limited to these rows. To compare subgroups, duplicate the analysis.")
        )
        self.naming.hide()

    def steps(self) -> Sequence[Step]:
        return [SetFilter(name=self._name, formula=self.formula)]

    def take(self, steps: Sequence[Step], shown: Preview) -> None:
        self._chosen(self.formula)


class SubgroupBar(QFrame):
    chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._formula = document, ""
        self.offer = link_button("filter", tr("Analyse a subgroup…"), self._edit)
        self.words, self._chip = label(wrap=True), frame("info")
        edit = icon_button("edit", tr("Edit the subgroup"), self._edit)
        remove = icon_button("close", tr("Analyse all the rows"), lambda: self.chosen.emit(""))
        row(picture("filter", 16), self.words, edit, remove, on=self._chip, margin=4).setStretch(1, 1)
        line = row(self.offer, self._chip, None, on=self, spacing=0)
        line.setStretch(1, 100)
        line.setContentsMargins(0, 0, 10, 0)
        self._chip.hide()

    def show_formula(self, formula: str) -> None:
        self._formula = formula
        self.words.setText(formula and tr("Only where {condition}", condition=in_words(formula, self._document.table)))
        self.offer.setVisible(not formula)
        self._chip.setVisible(bool(formula))

    def _edit(self) -> None:
        SubgroupDialog(self, self._document, self._formula, self.chosen.emit).open()
