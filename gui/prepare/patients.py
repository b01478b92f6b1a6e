"""Who the patients are: their count in the status bar, and the choice of their id."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from analysis.core.text import Text, msg, render, tr
from analysis.data.id_proposal import proposed_id, size_in_words
from analysis.data.steps import SetId, Step
from analysis.data.table import Kind
from gui.prepare.fields import Pick, form
from gui.prepare.step_dialog import StepDialog
from gui.project.background import compute
from gui.project.document import Document
from gui.widgets.buttons import PushButton
from gui.widgets.messages import literal, tooltip


class IdDialog(StepDialog):
    manual_heading = "Patients"

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, tr("Patient id"), tr("Apply"))
        names = ((each.name, each.name) for each in self.table.columns if each.kind is not Kind.DATE)
        choices: list[tuple[str, Text]] = [("", msg("None: only count rows")), *names]
        self.variable = Pick(tr("Patient id"), choices, self.table.id or proposed_id(self.table))
        explanation = tr(
            "The variable that tells patients apart. Every analysis then counts patients, and notices those who "
            "have several rows."
        )
        self.lay_out(explanation, form(self.variable), None, watched=[self.variable.chosen])

    def steps(self) -> Sequence[Step]:
        return [SetId(name=self.variable.value)]


class PatientCount(PushButton):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._document = document
        self.setProperty("role", "link")
        self.clicked.connect(lambda: IdDialog(window, document).open())
        document.data_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        sheet = self._document.sheet

        def count() -> str:
            whole = size_in_words(sheet.table)
            if not sheet.table.id:
                return tr("{size} · Choose the patient id…", size=whole)
            filtered = len(sheet.analysed) < len(sheet.table)
            return (
                tr("{size} · kept: {kept}", size=whole, kept=size_in_words(sheet.analysed))
                if filtered
                else render(whole)
            )

        self.setToolTip(
            tooltip(sheet.table.id and tr("Patients are told apart by “{name}”. Click to change.", name=sheet.table.id))
        )
        compute(
            self,
            sheet.table,
            "patients",
            count,
            lambda text: self.setText(literal(text)),
        )
