"""The builder of any analysis, made wholly from the controls of its options."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, QPoint, QTimer, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from analysis.core.errors import Refusal
from analysis.core.options import MORE, Control, Options, Role, Switch, Term, controls
from analysis.core.text import Message, render, tr
from analysis.data.table import Table
from analysis.design.answers import with_answers
from analysis.procedures.base import Procedure
from analysis.results.result import Result
from gui.builder.assignments import takes_interactions, unassign
from gui.builder.columns import suits
from gui.builder.editor import FieldEditor
from gui.builder.fields import editor_for
from gui.builder.inputs import Chooser
from gui.builder.roles import RoleEditor
from gui.builder.variable_list import VariableList
from gui.widgets.commands import passing_menu
from gui.widgets.jobs import PAINT_BEGUN_MS
from gui.widgets.layouts import Fold, TallScroll, column, row, settle_layouts
from gui.widgets.messages import label, literal, tooltip

LONGEST_EQUATION = 320


class Builder(QWidget):
    # The complete new options. The builder shows them only once they come back through `show_options`.
    edited = Signal(object)

    def __init__(
        self, procedure: Procedure[Any], latest_options: Callable[[], Options], parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.procedure, self._latest_options = procedure, latest_options
        self.editors: dict[str, FieldEditor] = {}
        self.groups: dict[Message, Fold] = {}
        self._holders: dict[str, QWidget] = {}
        self._table, self._options = Table(), procedure.options()
        self._result: Result | None = None
        self._chosen_role: RoleEditor | None = None
        self.variables = VariableList()
        self.equation = label(role="equation", wrap=True, selectable=True)
        self.equation.setAccessibleName(tr("Equation"))
        self.fields = TallScroll(self._make_fields())
        sides = row(self.variables, self.fields, spacing=8)
        sides.setStretch(0, 2)
        sides.setStretch(1, 3)
        below = row(self.equation)
        below.setContentsMargins(0, 0, 10, 0)
        self._footer = column(below, spacing=4)
        column(sides, self._footer, on=self, spacing=8).setContentsMargins(10, 10, 0, 10)
        self.variables.picked.connect(self._assign_to_target)
        self.variables.list.dropped.connect(self._take_back)
        self.variables.list.customContextMenuRequested.connect(self._show_menu)

    def add_footer(self, widget: QWidget) -> None:
        self._footer.addWidget(widget)

    def _make_fields(self) -> QWidget:
        fields = QWidget()
        layout = column(on=fields, spacing=10)
        layout.setContentsMargins(0, 0, 6, 0)
        declared = controls(self.procedure.options)
        shared = controls(Options)

        def rank(field: str) -> tuple[bool, ...]:
            """Fields in view come first; the options that every analysis shares, declared first, come last."""
            control = declared[field]
            return control.group is not None, control.group == MORE, control is shared.get(field)

        for field in sorted(declared, key=rank):
            group = declared[field].group
            self._holders[field] = QWidget()
            column(on=self._holders[field], spacing=3)
            (self._group_layout(group, layout) if group else layout).addWidget(self._holders[field])
        layout.addStretch(1)
        return fields

    def _group_layout(self, title: Message, outer: QVBoxLayout) -> Any:
        if title not in self.groups:
            body = QWidget()
            column(on=body, spacing=10).setContentsMargins(4, 0, 0, 4)
            self.groups[title] = Fold(title, body)
            # Beside a lesson, the list of variables gives way before a heading is cut.
            self.groups[title].heading.setMinimumWidth(0)
            self.groups[title].heading.toggled.connect(self._refresh)
            self.groups[title].heading.clicked.connect(lambda: self._scroll_to_group(self.groups[title]))
            outer.addWidget(self.groups[title])
        return self.groups[title].body.layout()

    def _make_editor(self, field: str, control: Control) -> FieldEditor:
        editor = editor_for(self.procedure.options, field, control)
        editor.latest_options = self._latest_options
        editor.edited.connect(self.edited)
        holder: Any = self._holders[field]
        if not isinstance(control, Switch):
            holder.layout().addWidget(label(control.label, "" if control.group else "strong", wrap=True))
        holder.layout().addWidget(editor)
        if control.hint:
            holder.setToolTip(tooltip(control.hint))
            editor.setAccessibleDescription(render(control.hint))
        if isinstance(editor, RoleEditor):
            editor.wanted.connect(partial(self._assign, editor))
            editor.list.clicked.connect(partial(self._scroll_to_settings, editor))
            editor.clicked.connect(partial(self._choose_role, editor))
            editor.list.entered_terms.connect(partial(self._search_for, editor))
        return editor

    def show_options(self, table: Table, options: Options) -> None:
        before, self._table, self._options = self._options, table, options
        self.variables.show_options(table, options)
        if self.editors:
            self._unfold_what_changed(before)
        else:
            QTimer.singleShot(PAINT_BEGUN_MS, self, partial(self._unfold_gradually, before))
        self._refresh()
        self._show_equation()

    def show_result(self, result: Result | None) -> None:
        self._result = result
        for editor in self.editors.values():
            editor.show_result(result)

    def _unfold_what_changed(self, before: Options) -> None:
        """A setting that a check's button, an undo or a saved project brings must not act out of sight."""
        for group in self._changed_groups(before):
            self.groups[group].heading.setChecked(True)

    def _changed_groups(self, before: Options) -> set[Message]:
        return {
            control.group
            for field, control in controls(self.procedure.options).items()
            if control.group and field != "id" and getattr(before, field) != getattr(self._options, field)
        }

    def _unfold_gradually(self, before: Options) -> None:
        """An editor a turn: a new page's, made in one go, would hold up the window."""
        groups = self._changed_groups(before)
        for field, control in controls(self.procedure.options).items():
            if control.group in groups and field not in self.editors and control.applies(self._options):
                self._show_editor(field, control)
                QTimer.singleShot(1, self, partial(self._unfold_gradually, before))
                return
        self._unfold_what_changed(before)

    def _refresh(self) -> None:
        """Editors are made, and kept up to date, only while they are in view."""
        declared = controls(self.procedure.options)
        for field, control in declared.items():
            applies = control.applies(self._options)
            if applies and (control.group is None or self.groups[control.group].heading.isChecked()):
                self._show_editor(field, control)
            self._holders[field].setVisible(applies)
        for title, fold in self.groups.items():
            fold.setVisible(any(each.group == title and each.applies(self._options) for each in declared.values()))
        self.variables.setVisible(self.takes_variables)
        self._mark_target()

    @property
    def takes_variables(self) -> bool:
        declared = controls(self.procedure.options).values()
        return any(isinstance(each, Role) and each.applies(self._options) for each in declared)

    def take_focus(self) -> None:
        (self.variables.search if self.takes_variables else self.fields.findChildren(Chooser)[0]).setFocus()

    def _show_editor(self, field: str, control: Control) -> None:
        is_new = field not in self.editors
        if is_new:
            self.editors[field] = self._make_editor(field, control)
        self.editors[field].show_options(self._table, self._options)
        if is_new:
            self.editors[field].show_result(self._result)

    def _show_equation(self) -> None:
        try:
            options = with_answers(self._table, self._options)
            text = render(self.procedure.equation(self._table, options)) if self.procedure.equation else ""
        except Refusal:
            text = ""
        self.equation.setText(text if len(text) <= LONGEST_EQUATION else f"{text[:LONGEST_EQUATION]}…")
        self.equation.setVisible(bool(text))

    def _roles(self) -> list[RoleEditor]:
        editors = (self.editors.get(field) for field in self._holders)
        return [
            each for each in editors if isinstance(each, RoleEditor) and self._holders[each.field].isVisibleTo(self)
        ]

    def target(self, name: str = "") -> RoleEditor | None:
        """Where a double-clicked variable goes: the role last clicked, else the next that needs one and can take it."""
        roles = self._roles()
        if self._chosen_role in roles:
            return self._chosen_role
        in_view = [role for role in roles if role.control.group is None]
        is_complete = all(role.value for role in roles if role.control.required)
        candidates = (
            *(
                role
                for role in roles
                if (role.control.required or (role.control.usual and not is_complete)) and not role.value
            ),
            *(role for role in in_view if role.several and role.control.required),
            *(role for role in in_view if role.several or not role.value),
        )
        usual = [role for role in (*candidates, *reversed(in_view)) if not role.control.named]
        if name not in self._table:
            return next(iter(usual), None)
        column, variable = self._table[name], self._options.variable(name)
        return next((role for role in candidates if suits(role.control, column, variable)), next(iter(usual), None))

    def _mark_target(self) -> None:
        target = self.target()
        for role in self._roles():
            role.set_target(role is target)

    def _choose_role(self, chosen: RoleEditor) -> None:
        self._chosen_role = chosen
        self._deselect_others(chosen)
        self._mark_target()

    def _search_for(self, role: RoleEditor) -> None:
        self._choose_role(role)
        self.variables.search.setFocus()

    def _scroll_to_group(self, group: Fold) -> None:
        """As much of it as fits, from its heading down."""
        settle_layouts()
        for edge in (group.geometry().bottom(), group.y()):
            self.fields.ensureVisible(0, edge, 0, 4)

    def _scroll_to_settings(self, role: RoleEditor, clicked: QModelIndex) -> None:
        if len(role.list.selected()) == 1 and role.control.group is None:
            settle_layouts()
            self.fields.ensureVisible(0, self._holders[role.field].geometry().bottom(), 0, 4)

    def _deselect_others(self, kept: RoleEditor) -> None:
        for role in self._roles():
            if role is not kept:
                role.list.clearSelection()

    def _assign_to_target(self) -> None:
        selected = self.variables.list.selected()
        if target := self.target(str(selected[0]) if len(selected) == 1 else ""):
            self._assign(target)

    def _assign(self, role: RoleEditor, terms: list[Term] | None = None) -> None:
        terms = terms or self.variables.list.selected()
        if not terms:
            self._search_for(role)
            return
        if not role.several:
            self._chosen_role = None
        self._deselect_others(role)
        role.receive(terms)

    def _take_back(self, terms: list[Term], source: str) -> None:
        if source:
            self.edited.emit(unassign(self._options, source, terms))

    def _show_menu(self, position: QPoint) -> None:
        names = tuple(map(str, self.variables.list.selected()))
        if not names:
            return
        menu = passing_menu(self)
        for role in self._roles():
            menu.addAction(literal(tr("Put in “{role}”", role=role.control.label)), partial(self._assign, role))
            if len(names) > 1 and takes_interactions(self._options, role.field):
                menu.addAction(tr("Add interaction"), partial(self._assign, role, [names]))
        menu.popup(self.variables.list.viewport().mapToGlobal(position))
