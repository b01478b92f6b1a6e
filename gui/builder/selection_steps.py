"""Guided selection's own controls: step through the decisions, go back, and overrule one with a reason."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QScrollArea, QWidget

from analysis.core.options import Control, names_in
from analysis.core.text import render, tr
from analysis.design.selection import Decision
from analysis.procedures.building.selection.options import SelectionOptions
from analysis.procedures.building.selection.result import SelectionResult
from analysis.procedures.building.selection.wording import STAGES, reason, verdict
from analysis.results.result import Result
from gui.builder.editor import FieldEditor
from gui.widgets.layouts import FlowLayout, column, em, row
from gui.widgets.messages import button, icon_button, label, tooltip
from gui.widgets.theme import icon


class Editor(FieldEditor):
    options: SelectionOptions

    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.result: SelectionResult | None = None
        self._decisions: dict[int, tuple[int, Decision]] = {}
        self.restart = icon_button("reset", tr("Step through from the start"), lambda: self.commit(1))
        self.back = icon_button("left", tr("Go back one step"), lambda: self.commit(self._step - 1))
        self.forward = icon_button("right", tr("Next step"), lambda: self.commit(self._step + 1))
        self.finish = button(tr("Run it all"), lambda: self.commit(None), "link")
        self.log = QListWidget()
        self.log.setAccessibleName(tr("Decisions"))
        self.log.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.log.setIconSize(QSize(em(self, 1), em(self, 1)))
        self.log.setFixedHeight(em(self, 10))
        self.log.itemSelectionChanged.connect(self._show_chosen)
        self.why = label(role="muted", wrap=True)
        self.reason = QLineEdit(placeholderText=tr("Your reason to overrule it"))
        self.reason.setAccessibleName(self.reason.placeholderText())
        self.overrule = button("", self._overrule)
        self.withdraw = button(tr("Follow the rule again"), self._withdraw)
        self.reason.textChanged.connect(lambda text: self.overrule.setEnabled(bool(text.strip())))
        self.reason.returnPressed.connect(self.overrule.click)
        answers = FlowLayout()
        answers.addWidget(self.overrule)
        answers.addWidget(self.withdraw)
        self.chosen = QWidget()
        column(self.reason, answers, on=self.chosen, spacing=4)
        moves = row(self.restart, self.back, self.forward, None, self.finish, spacing=2)
        column(moves, self.log, self.why, self.chosen, on=self, spacing=4)
        self.show_result(None)

    @property
    def _step(self) -> int:
        """The step asked for, which is ahead of the result while the user clicks faster than it comes."""
        reached = len(self.result.steps) if self.result else 0
        return (
            reached
            if self.value is None or (self.result and self.result.finished and self.value > reached)
            else self.value
        )

    def refresh(self) -> None:
        """All that this editor shows comes from the result."""

    def show_result(self, result: Result | None) -> None:
        self.result = result if isinstance(result, SelectionResult) else None
        steps = len(self.result.steps) if self.result else 0
        for widget in (self.restart, self.back):
            widget.setEnabled(steps > 1)
        for waiting in (self.forward, self.finish):
            waiting.setEnabled(self.result is not None and not self.result.finished)
        self.log.clear()
        self._decisions = {}
        if self.result:
            self._list_decisions(self.result)
        self.log.setVisible(bool(steps))
        self._show_chosen()

    def _list_decisions(self, result: SelectionResult) -> None:
        stage = None
        for number, step in enumerate(result.steps, 1):
            if step.stage != stage:
                stage = step.stage
                heading = QListWidgetItem(render(STAGES[stage]), self.log)
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
            for decision in step.decisions:
                self._decisions[self.log.count()] = number, decision
                text = tr(
                    "{name}: {level}",
                    name=" × ".join(names_in(decision.term(result.plan.exposure))),
                    level=verdict(decision),
                )
                picture = "edit" if decision.overrule else "passed" if decision.kept else "close"
                QListWidgetItem(icon(picture), text, self.log).setToolTip(tooltip(text))
        if not result.finished and len(result.steps[-1].decisions) == 1:
            self.log.setCurrentRow(self.log.count() - 1)
        self.log.scrollToBottom()

    def _selected(self) -> tuple[int, Decision] | None:
        return next((self._decisions.get(index.row()) for index in self.log.selectedIndexes()), None)

    def _show_chosen(self) -> None:
        selected = self._selected()
        self.chosen.setVisible(selected is not None)
        if not self.result:
            self.why.setText(tr("The steps appear once there is an outcome and a candidate."))
        elif not selected:
            self.why.setText(tr("Select a decision to overrule it."))
        else:
            decision = selected[1]
            self.why.setText(render(reason(decision, self.result.plan)))
            self.reason.setText(decision.overrule.reason if decision.overrule else "")
            instead = tr("Leave it out instead") if decision.kept else tr("Keep it instead")
            self.overrule.setText(tr("Change the reason") if decision.overrule else instead)
            self.overrule.setEnabled(decision.overrule is not None)
            self.withdraw.setVisible(decision.overrule is not None)
            QTimer.singleShot(0, self, self._come_into_view)

    def _come_into_view(self) -> None:
        """Under a long list of candidates, the reason's field would open out of sight."""
        for area in self.window().findChildren(QScrollArea):
            if area.isAncestorOf(self):
                area.ensureWidgetVisible(self.chosen, 0, em(self, 1))

    def _overrule(self) -> None:
        self._answer(self.reason.text().strip())

    def _withdraw(self) -> None:
        self._answer(None)

    def _answer(self, written: str | None) -> None:
        if selected := self._selected():
            self.commit_options(self.options.overruling(*selected, written))
