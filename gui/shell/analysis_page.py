"""The Results tab: one analysis's builder, beside its result."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QPushButton, QSplitter, QStackedWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.options import Options, Role, changed, controls, from_json, to_json, variables_used
from analysis.core.text import current_language, msg, render, tr
from analysis.data.follow_up import latest_follow_up
from analysis.data.id_proposal import nested_id_steps
from analysis.data.project import Analysis
from analysis.data.table import Kind
from analysis.procedures import registry
from analysis.reports.places import moved
from analysis.reports.settings import Place, read_settings
from analysis.results.outputs import OpenData, Prepare, SaveHandouts
from analysis.results.result import Action, Result, Savable
from gui.builder.builder import Builder
from gui.importing import settle
from gui.plots.canvas import Canvas
from gui.prepare.follow_up_dialog import FollowUpDialog
from gui.prepare.subgroup import SubgroupBar
from gui.project.document import Document
from gui.project.outcomes import Outcomes
from gui.project.report_settings import change_report
from gui.results.frame import PickedRows, Tools, Veil
from gui.results.pane import ResultPane
from gui.results.placeholder import Placeholder
from gui.results.section import SectionView
from gui.results.stage import Stage
from gui.shell.outputs import deliver
from gui.widgets.layouts import column, em, frame, settle_layouts
from gui.widgets.messages import announce, button, show_refusal
from gui.widgets.note_edit import NoteEdit


def _asks_for_more(before: Options, after: Options) -> bool:
    """Whether the user asked for something more about the same variables, and so wants to see it."""
    in_view = [field for field, each in controls(type(after)).items() if isinstance(each, Role) and not each.group]
    same_variables = all(getattr(before, field) == getattr(after, field) for field in ("variables", *in_view))
    return same_variables and before != after and QApplication.mouseButtons() == Qt.MouseButton.NoButton


class AnalysisPage(QSplitter):
    result_shown = Signal()
    rows_clicked = Signal(object)
    # A figure has come to fill the page, or has left it.
    enlarged = Signal()

    def __init__(self, document: Document, outcomes: Outcomes, identity: str, parent: QWidget) -> None:
        """Raises Refusal for an analysis whose options cannot be read."""
        analysis = document.analysis(identity)
        assert analysis
        self._procedure = registry.load(analysis.procedure)
        self.options: Options = from_json(self._procedure.options, analysis.options)
        # Given a parent later, every widget in it would be styled again.
        super().__init__(parent, childrenCollapsible=False, handleWidth=1)
        self.identity, self.analysis = identity, analysis
        self._document, self._outcomes = document, outcomes
        self._shown: Result | Refusal | None = None
        self._shown_options = self.options
        self._in_builder: tuple[object, Options] | None = None
        self._dragged: tuple[str, float] | None = None
        self.builder = Builder(self._procedure, self._latest_options, self)
        self.subgroup = SubgroupBar(document)
        self.builder.add_footer(self.subgroup)
        self.tools, self.pane, self.placeholder = Tools(), ResultPane(), Placeholder()
        self.stage = Stage(self.pane.context)
        self._had_options = True
        self.veil, self.picked = Veil(), PickedRows()
        self.note = NoteEdit(tr("Note on this analysis"), tr("Your note on this analysis. It goes in the report."), 3)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self._stack = QStackedWidget()
        self._stack.addWidget(self.placeholder)
        self._stack.addWidget(self.pane)
        self._stack.addWidget(self.stage)
        layers = QGridLayout()
        layers.addWidget(self._stack, 0, 0)
        layers.addWidget(self.veil, 0, 0)
        sheet = frame("paper")
        self._note_strip = QWidget()
        column(self.note, on=self._note_strip, margin=10)
        column(self._note_strip, layers, self.picked, on=sheet, spacing=0).setStretch(1, 1)
        for unneeded in (self._note_strip, self.veil, self.picked):
            unneeded.hide()
        self.addWidget(self.builder)
        self.addWidget(sheet)
        self.setStretchFactor(1, 1)
        self.setSizes([min(em(self, 29), 520), em(self, 20)])

    def _connect(self) -> None:
        self.builder.edited.connect(self._set_options)
        self.subgroup.chosen.connect(lambda formula: self._set_options(changed(self._latest_options(), filter=formula)))
        self.tools.options_button.toggled.connect(self.builder.setVisible)
        self.tools.note_button.toggled.connect(self._note_strip.setVisible)
        self.tools.note_button.clicked.connect(self._start_writing)
        self.note.edited.connect(self._set_note)
        self.tools.save_requested.connect(self._save_column)
        self.tools.outline_menu.aboutToShow.connect(self._list_sections)
        self.tools.checks_button.clicked.connect(self._go_to_top)
        self.veil.retry_requested.connect(self.refresh)
        self.pane.context.elsewhere = partial(self._outcomes.others, self.identity)
        self.pane.context.action_taken.connect(self._take)
        self.pane.context.rows_clicked.connect(self._pick_rows)
        self.pane.context.rows_sought.connect(self._jump_to_rows)
        self.pane.context.enlarged.connect(self.enlarge)
        self.pane.context.option_dragged.connect(self._drag)
        self.pane.context.option_set.connect(self._drag)
        self.pane.context.figure_edited.connect(self._edit_figure)
        self.pane.context.placed.connect(self._place)
        self.pane.context.journal_chosen.connect(self._choose_journal)
        self._document.undo_stack.indexChanged.connect(self._follow_settings)
        self._follow_settings()
        self._document.data_changed.connect(self.picked.hide)
        self._document.data_changed.connect(self.refresh)
        self._document.analyses_changed.connect(self.refresh)
        self._outcomes.finished.connect(self._finished)
        self._outcomes.stopped.connect(self._stopped)

    @property
    def result(self) -> Result | None:
        """The result shown, unless it is out of date."""
        return self._shown if self._is_current and isinstance(self._shown, Result) else None

    @property
    def _is_current(self) -> bool:
        analysis = self._document.analysis(self.identity)
        return analysis is not None and self._shown is not None and self._shown is self._outcomes.outcome(analysis)

    def focus_result(self) -> None:
        """Without a result, the keyboard goes to what would bring one."""
        candidates: list[QWidget] = [
            self.pane,
            *self.stage.findChildren(Canvas),
            *self.placeholder.findChildren(QPushButton),
        ]
        next((each for each in candidates if each.isVisible()), self.builder.variables.search).setFocus()

    @property
    def is_enlarged(self) -> bool:
        return bool(self.stage.key)

    def enlarge(self, key: str) -> None:
        """Give the page to this figure or, with "", back to the whole result. The options can be brought back."""
        before = self.stage.key
        if key == before:
            return
        options = self.tools.options_button
        had_focus = self.stage.isAncestorOf(self.window().focusWidget())
        if not before:
            self._had_options = options.isChecked()
        self._stack.setCurrentWidget(self.stage if self.stage.show_figure(key) else self.pane)
        options.setChecked(not self.is_enlarged and (self._had_options or options.isChecked()))
        self.enlarged.emit()
        if self.is_enlarged or had_focus:
            self.focus_result()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        """Out of sight, it waits: editing cells does not start a fit for each."""
        analysis = self._document.analysis(self.identity)
        if analysis is None or analysis.options != self.analysis.options:
            # A move that waits for the fit was made on options that an undo or a renaming has since replaced.
            self._dragged = None
        if analysis is None or not self.isVisible():
            return
        self.analysis, self.options = analysis, self._latest_options()
        unfilled = self._unfilled_roles()
        outcome = None if unfilled else self._outcomes.outcome(analysis)
        is_new = self._in_builder is None
        if self._in_builder != (self._document.analysed, self.options):
            self._in_builder = self._document.analysed, self.options
            self.builder.show_options(self._document.analysed, self.options)
            self.subgroup.show_formula(self.options.filter)
            self.subgroup.setVisible(self.builder.takes_variables or bool(self.options.filter))
        if unfilled or outcome:
            self._outcomes.stop()
        if unfilled:
            self._invite(unfilled)
        elif outcome:
            self._show(outcome)
        self._show_surroundings(analysis)
        settle_layouts()
        if not (unfilled or outcome):
            # Last, since a fit would slow the rest down.
            self._outcomes.start(analysis, is_new_page=is_new)
            self.veil.fall_soon()

    def _latest_options(self) -> Options:
        return from_json(self._procedure.options, (self._document.analysis(self.identity) or self.analysis).options)

    def _unfilled_roles(self) -> list[Role]:
        roles = ((field, each) for field, each in controls(type(self.options)).items() if isinstance(each, Role))
        return [
            role
            for field, role in roles
            if role.required and role.applies(self.options) and not getattr(self.options, field)
        ]

    def _show_surroundings(self, analysis: Analysis) -> None:
        if isinstance(self._shown, Result):
            self.pane.title.setText(analysis.name or render(self._shown.title))
        if analysis.note != self.note.text:
            self.note.show_text(analysis.note)
            self.tools.note_button.setChecked(True)
        if self.result is None:
            self.tools.save_menu.close()
        self.tools.save_button.setEnabled(self.result is not None)
        self.pane.context.places = analysis.places
        self.pane.show_edits(analysis.figures)
        if self.is_enlarged:
            self.stage.show_figure(self.stage.key)

    def _invite(self, roles: list[Role]) -> None:
        self._shown = None
        how = tr(
            "Double-click it in the list, drag it into place, or type its name and press Enter.\n"
            "The result appears here, and follows each change."
        )
        if self._document.table.columns:
            invitation = msg("Choose a variable for “{role}”.", role=roles[0].label)
            self.placeholder.say("chart", invitation, how, *self._from_dates())
        else:
            self.placeholder.say("table", msg("This analysis needs data."), tr("Open a file from the File menu."))
        self._show_no_result()

    def _from_dates(self) -> list[QPushButton]:
        """For a time to an event, where the data have dates in place of a time."""
        competing = controls(type(self.options)).get("competing")
        dates = sum(column.kind is Kind.DATE for column in self._document.table.columns)
        if not (competing and competing.applies(self.options) and dates > 1):
            return []

        def define() -> None:
            dialog = FollowUpDialog(self, self._document)
            dialog.defined.connect(use)
            dialog.open()

        def use() -> None:
            self._set_options(changed(self._latest_options(), **latest_follow_up(self._document.table)))

        return [button(tr("Define follow-up from the dates…"), define, "primary")]

    def _show_no_result(self) -> None:
        self.enlarge("")
        self.veil.lift()
        self._stack.setCurrentWidget(self.placeholder)
        self.tools.offer(None)
        self.builder.show_result(None)

    def _show(self, outcome: Result | Refusal) -> None:
        self.veil.lift()
        if outcome is self._shown:
            return
        before, self._shown = self._shown, outcome
        earlier, self._shown_options = self._shown_options, self.options
        if isinstance(outcome, Refusal):
            self._refuse(outcome)
        else:
            self.tools.offer(outcome)
            if all(block.key != self.stage.key for block in outcome.blocks()):
                self.enlarge("")
                self._stack.setCurrentWidget(self.pane)
            self._draw(outcome)
            self.builder.show_result(outcome)
            if isinstance(before, Result) and not self.is_enlarged and _asks_for_more(earlier, self.options):
                self.pane.bring_new_into_view(before)
        self.result_shown.emit()

    def _draw(self, result: Result) -> None:
        try:
            self.pane.show_result(result, self.analysis.figures)
        except Exception:
            # The pane still holds part of an earlier result.
            self._shown = None
            self.veil.say_stopped()
            raise

    def _refuse(self, refusal: Refusal) -> None:
        names = [] if refusal.question_on is None else [refusal.question_on]
        remedies = (
            button(tr("Settle “{name}”…", name=name), partial(settle, self.window(), self._document, name), "primary")
            for name in names
        )
        replies = (button(render(reply.label), partial(self._reply, reply)) for reply in refusal.replies)
        jumps = [button(tr("Show in the data"), partial(self._jump_to_rows, refusal.rows))] if refusal.rows else []
        self.placeholder.say("warning", refusal.message, "", *remedies, *replies, *jumps)
        self._show_no_result()

    def _list_sections(self) -> None:
        menu = self.tools.outline_menu
        menu.clear()
        menu.addAction(tr("Main result"), self._go_to_top)
        menu.addSeparator()
        for section in self.pane.sections:
            menu.addAction(section.heading.text(), partial(self._go_to, section))

    def _go_to_top(self) -> None:
        self.enlarge("")
        self.pane.go_to_top()

    def _go_to(self, section: SectionView) -> None:
        self.enlarge("")
        self.pane.go_to(section)

    def _finished(self) -> None:
        self.refresh()
        if dragged := self._dragged:
            self._drag(*dragged)

    def _stopped(self) -> None:
        self._dragged = None
        if self.isVisible():
            self.veil.say_stopped()

    def _set_options(self, options: Options) -> None:
        self._document.update_analysis(self.identity, options=to_json(options))

    def _drag(self, option: str, value: float) -> None:
        # Were each move to supersede the last, a steady drag would never show anything.
        self._dragged = (option, value) if self._outcomes.is_running else None
        if self._dragged is None:
            self._set_options(changed(self.options, **{option: value}))

    def _take(self, action: Action) -> None:
        if self.result is None:
            return
        if isinstance(action, OpenData | SaveHandouts):
            deliver(self, action)
        else:
            self._follow(action)

    def _reply(self, reply: Action) -> None:
        """That the project's ids restart in each centre is said once, for every analysis and every count."""
        table = self._document.table
        if (outer := reply.options.variable(table.id).within) and self.options.variable(table.id).within is None:
            self._document.apply(*nested_id_steps(table, outer))
        else:
            self._follow(reply)

    def _follow(self, action: Action) -> None:
        options = action.options
        if isinstance(action, Prepare):
            step = action.derive(current_language())
            options = changed(options, **{action.role: step.name})
            try:
                self._document.apply(step)
            except Refusal as refusal:
                show_refusal(self, refusal)
                return
        # A button keeps this analysis's subgroup, and leaves the project's id to the project.
        inherited = not self.options.id and options.id == self._document.table.id
        options = changed(options, filter=self.options.filter, id="" if inherited else options.id)
        if action.analysis:
            self._document.add_analysis(action.analysis, to_json(options))
        else:
            self._set_options(options)

    def _start_writing(self) -> None:
        if self.note.isVisible():
            self.note.setFocus()

    def _set_note(self, note: str) -> None:
        self._document.update_analysis(self.identity, note=note)

    def _edit_figure(self, key: str, edits: dict[str, Any]) -> None:
        figures = {name: each for name, each in {**self.analysis.figures, key: edits}.items() if each}
        self._document.update_analysis(self.identity, figures=figures)

    def _place(self, key: str, place: Place) -> None:
        self._document.update_analysis(self.identity, places=moved(self.analysis.places, key, place))

    def _choose_journal(self, journal: str) -> None:
        change_report(self._document, journal=journal)

    def _follow_settings(self) -> None:
        self.pane.context.settings = read_settings(self._document.project.report)
        self.pane.show_edits(self.pane.context.figure_edits)

    def _pick_rows(self, rows: Any) -> None:
        if self._is_current:
            rows = np.atleast_1d(np.asarray(rows, np.intp))
            self.picked.show_rows(self._document.table, rows, variables_used(self.options))
            self.rows_clicked.emit(rows)

    def _jump_to_rows(self, rows: Any) -> None:
        if self._is_current:
            self._pick_rows(rows)
            self.picked.grid_requested.emit()

    def _save_column(self, savable: Savable) -> None:
        if self.result is not None:
            values = savable.spread(len(self._document.table))
            name = self._document.add_column(savable.name, render(savable.label), values)
            announce(self, tr("Added to the data as “{name}”.", name=name))
