"""The editor of a role: the variables or terms that it holds, and the settings of the selected one."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QLayout, QWidget

from analysis.core.options import Options, Role, Term, Terms, names_in
from analysis.core.text import msg, render, tr
from gui.builder.assignments import assign, held, suited_to_outcome, takes_interactions, takes_several, unassign
from gui.builder.columns import icon_of
from gui.builder.editor import FieldEditor
from gui.builder.term_list import TermList, TermLook
from gui.builder.term_settings import TermSettings, summary
from gui.widgets.commands import passing_menu
from gui.widgets.layouts import column, row
from gui.widgets.messages import icon_button, link_button, tooltip

WANTED = {
    "any": msg("Drop a variable here"),
    "continuous": msg("A numeric variable"),
    "categorical": msg("A variable with categories"),
    "binary": msg("A yes/no variable"),
}
MOST_ROWS_SHOWN = 9


class RoleEditor(FieldEditor):
    # The user asks for the variables selected in the builder's list.
    wanted = Signal()
    clicked = Signal()

    control: Role

    def __init__(self, field: str, control: Role) -> None:
        super().__init__(field, control)
        self.list = TermList(field, render(control.label), self._look)
        self.add = icon_button("assign", tr("Put the selected variables in “{role}”", role=control.label))
        self.remove = icon_button("close", tr("Remove from “{role}”", role=control.label), self._remove)
        # The list's Delete key does the same, and saves a stop for Tab.
        self.remove.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.interact = link_button("interaction", tr("Add interaction"), self._add_interaction)
        self.interact.setToolTip(tooltip(tr("Select two or more terms above, with Ctrl or Shift held.")))
        self._settings: TermSettings | None = None
        beside = row(self._on_first_line(self.add), self.list, self._on_first_line(self.remove), spacing=1)
        self._column = column(beside, row(self.interact, None), on=self, spacing=4)
        self.add.clicked.connect(self.wanted)
        self.list.viewport().installEventFilter(self)
        self.list.dropped.connect(self._drop)
        self.list.delete_pressed.connect(self._remove)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.selectionModel().selectionChanged.connect(self._show_selection)

    def _on_first_line(self, tool: QWidget) -> QLayout:
        tool.setFixedHeight(self.list.row_height() + 6)
        return column(tool, None)

    @property
    def settings(self) -> TermSettings:
        if self._settings is None:
            self._settings = TermSettings(isinstance(self.control, Terms))
            self._settings.edited.connect(self.commit_options)
            self._column.addWidget(self._settings)
        return self._settings

    @property
    def several(self) -> bool:
        return takes_several(self.options, self.field)

    def refresh(self) -> None:
        terms = held(self.options, self.field)
        self.list.placeholder = tr("Drop variables here") if self.several else render(WANTED[self.control.wants])
        self.list.show_terms(terms)
        rows = min(max(len(terms), 2), MOST_ROWS_SHOWN) if self.several else 1
        self.list.setFixedHeight(rows * self.list.row_height() + 6)
        self.interact.setVisible(takes_interactions(self.options, self.field) and len(terms) > 1)
        self._show_selection()

    def receive(self, terms: Sequence[Term]) -> None:
        self.commit_options(self._given(terms))
        self.list.select(terms[-1:])

    def _given(self, terms: Sequence[Term], position: int | None = None) -> Options:
        new = [term for term in terms if term not in held(self.options, self.field)]
        options = assign(self.options, self.field, terms, position).given(self.field, new, self.table)
        return suited_to_outcome(options, self.table) if self.field == "outcome" else options

    def set_target(self, is_target: bool) -> None:
        """Show that a double-clicked variable would come here."""
        if is_target != bool(self.list.property("target")):
            self.list.setProperty("target", is_target)
            self.list.style().polish(self.list)

    def _look(self, term: Term) -> TermLook:
        if not isinstance(term, str):
            return TermLook("interaction", " × ".join(term))
        if term not in self.table:
            return TermLook("problem", term, tr("not in the data"))
        settings = summary(self.table[term], self.options.variable(term)) if isinstance(self.control, Terms) else ""
        return TermLook(icon_of(self.table, self.options, term), term, settings or self.table[term].label)

    def _show_selection(self) -> None:
        selected = self.list.selected()
        self.remove.setEnabled(bool(selected or (self.value and not self.several)))
        self.interact.setEnabled(len(selected) > 1)
        name = selected[0] if len(selected) == 1 else None
        adjustable = isinstance(self.control, Terms) or (self.control.wants == "any" and self.field != "id")
        if adjustable and isinstance(name, str) and name in self.table:
            self.settings.setVisible(self.settings.show_variable(self.table[name], self.options))
        elif self._settings:
            self._settings.hide()

    def _remove(self) -> None:
        terms = self.list.selected() if self.several else held(self.options, self.field)
        self.commit_options(unassign(self.options, self.field, terms))

    def _add_interaction(self) -> None:
        self.list.setFocus()
        self.receive([tuple(dict.fromkeys(name for term in self.list.selected() for name in names_in(term)))])

    def _drop(self, terms: list[Term], source: str, position: int) -> None:
        options = self._given(terms, position)
        if source not in ("", self.field):
            options = unassign(options, source, [term for term in terms if term in held(options, self.field)])
        self.commit_options(options)
        self.list.select(terms[-1:])

    def _show_menu(self, position: QPoint) -> None:
        menu = passing_menu(self)
        if self.interact.isVisible():
            menu.addAction(tr("Add interaction"), self._add_interaction).setEnabled(self.interact.isEnabled())
        menu.addAction(tr("Remove"), self._remove).setEnabled(self.remove.isEnabled())
        menu.popup(self.list.viewport().mapToGlobal(position))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self.clicked.emit()
        return False
