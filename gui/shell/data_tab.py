"""The Data tab: the grid with its search, sorting and menus."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QMenu, QScrollBar, QSplitter, QWidget

from analysis.core.text import msg, plural, render, tr
from analysis.data.browsing import sort_order
from analysis.data.checks.finding import Finding
from analysis.data.reasons import EXCLUSIONS, reason_text
from analysis.data.steps import AddRows, DeleteRows
from gui.grid.editing import Editing
from gui.grid.search import Search
from gui.grid.view import GridView
from gui.prepare.actions import add_derivation_actions, add_variable_actions
from gui.prepare.check_panel import Checker, CheckOffer, CheckPanel
from gui.prepare.filter_dialog import FilterDialog
from gui.prepare.reason import ReasonDialog, ReasonField
from gui.project.background import change_data, compute
from gui.project.document import Document
from gui.widgets.commands import add_action, passing_menu
from gui.widgets.jobs import once_painted
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import button, label

Key = QKeySequence.StandardKey


class DataTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.view = GridView(tr("Data"), editable=True)
        self.view.setFrameShape(GridView.Shape.NoFrame)
        self.model, self.editing = self.view.source, Editing(self.view, document)
        self.search = Search(self.view)
        self.status = label(role="muted")
        # The status gives way in a narrow window.
        self.status.setMinimumWidth(1)
        self._source = document.project.source
        self._new_variable = button(tr("New variable"), lambda: None, "menu")
        self._new_variable.setMenu(QMenu(self._new_variable))
        self._new_variable.menu().aboutToShow.connect(self._offer_new_variables)
        tools = (button(tr("Add a row"), self.add_row), self._new_variable, button(tr("Filter…"), self._new_filter))
        self._checker = Checker(self, document)
        self.panel: CheckPanel | None = None
        self.offer = CheckOffer(document, self._checker)
        self.offer.accepted.connect(self.check)
        self._sides = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._sides.addWidget(self.view)
        top = row(self.search, None, self.status, *tools, button(tr("Check the data"), self.check), margin=8, spacing=8)
        column(self.offer, top, self._sides, on=self, spacing=0).setStretch(2, 1)
        self._add_actions()
        self._connect_headers()
        self.view.selectionModel().selectionChanged.connect(self._show_status)
        self.view.itemDelegate().closeEditor.connect(self._edited)
        document.data_changed.connect(self._refresh)
        self._refresh()

    def _add_actions(self) -> None:
        add = partial(add_action, self.view)

        add(tr("Copy"), self.editing.copy, Key.Copy)
        add(tr("Copy with the variables’ names"), lambda: self.editing.copy(with_names=True))
        add(tr("Paste"), self.editing.paste, Key.Paste)
        add(tr("Clear the cells"), self.editing.clear, Key.Delete, Qt.Key.Key_Backspace)
        add(tr("Restore the former values"), self.editing.restore)
        add("", lambda: None).setSeparator(True)
        add(tr("Add a row"), self.add_row)
        add(tr("Delete the selected rows…"), self._delete_rows)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_action(
            self, "", lambda: self.search.field.setFocus(Qt.FocusReason.ShortcutFocusReason), Key.Find, within=True
        )

    def _connect_headers(self) -> None:
        columns, rows = self.view.horizontalHeader(), self.view.verticalHeader()
        columns.sectionClicked.connect(self._cycle_sort)
        columns.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        columns.customContextMenuRequested.connect(self._column_menu)
        rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        rows.customContextMenuRequested.connect(self._row_menu)

    def _refresh(self) -> None:
        sheet, before, current = self.document.sheet, self.model.table, self.view.currentIndex()
        widths = {name: self.view.columnWidth(position) for position, name in enumerate(before.names)}
        scrolled = [(bar, bar.value()) for bar in (self.view.horizontalScrollBar(), self.view.verticalScrollBar())]
        sorted_by, other_data = self.model.sorted_by, self.document.project.source is not self._source
        if other_data or (sorted_by and sorted_by[0] not in sheet.table):
            self._source, self.model.order, self.model.sorted_by = self.document.project.source, None, None
        self.model.sheet = sheet
        reshaped = self.model.show(
            sheet.table, sheet.selection.keeps if sheet.selection else None, frozenset(sheet.derived)
        )
        if reshaped or before.names != sheet.table.names:
            self.view.fit_columns(None if other_data else widths)
        if reshaped and not other_data:
            self._keep_place(current.row(), current.column(), scrolled, set(widths))
        if self.model.sorted_by and self.model.order is None:
            self.sort(*self.model.sorted_by)
        self.search.search()
        self._update_headers()
        self._show_status()

    def _keep_place(self, top: int, left: int, scrolled: list[tuple[QScrollBar, int]], known: set[str]) -> None:
        """Stay where the user was, except to show a variable that has just been added."""
        self.view.doItemsLayout()
        place = self.model.index(min(top, self.model.rowCount() - 1), min(left, self.model.columnCount() - 1))
        self.view.selectionModel().setCurrentIndex(place, self.view.selectionModel().SelectionFlag.NoUpdate)
        for bar, value in scrolled:
            bar.setValue(value)
        if known and set(self.model.table.names) > known:
            self.view.horizontalScrollBar().setValue(self.view.horizontalScrollBar().maximum())

    def _update_headers(self) -> None:
        for part in (self.view.horizontalHeader(), self.view.verticalHeader(), self.view):
            part.viewport().update()

    def _show_status(self) -> None:
        table, selected = (
            self.model.table,
            len(self.view.selected_rows()) if self.view.selectionModel().hasSelection() else 0,
        )
        parts = [plural("{n} variable", "{n} variables", len(table.columns))]
        if self.model.order is not None and not self.model.sorted_by:
            parts = [msg("The finding’s rows come first")]
        if selected > 1:
            parts.insert(0, plural("{n} row selected", "{n} rows selected", selected))
        self.status.setText(" · ".join(map(render, parts)))

    def _edited(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Enter goes down a row, as in a spreadsheet."""
        current = self.view.currentIndex()
        below = current.siblingAtRow(current.row() + 1)
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache and below.isValid():
            self.view.setCurrentIndex(below)

    def select_rows(self, grid_rows: ArrayLike) -> None:
        """Select these rows of the table and scroll to them, however the grid is sorted."""
        rows = np.asarray(grid_rows, np.intp)
        shown = self.model.shown_rows(rows[rows < len(self.model.table)])
        if (selected := self.view.select_shown(shown)) < len(shown):
            self.status.setText(tr("The first {count} of {total} rows are selected", count=selected, total=len(shown)))

    def check(self, log: bool = False) -> None:
        """Open the panel of findings, rules and log beside the grid."""
        if self.panel is None:
            self.panel = CheckPanel(self.document, self._checker)
            self.panel.findings.shown.connect(self._show_finding)
            self.panel.closed.connect(self._close_check)
            self._sides.addWidget(self.panel)
            self._sides.setStretchFactor(0, 1)
            self._sides.setSizes([max(self.width() - em(self, 27), em(self, 12)), em(self, 27)])
        self.offer.hide()
        self.panel.setCurrentWidget(self.panel.log if log else self.panel.findings)
        self.panel.show()
        self.panel.setFocus()

    def _close_check(self) -> None:
        assert self.panel
        self.view.setFocus()
        self.panel.hide()
        if not self.model.sorted_by:
            self.sort(None)

    def _show_finding(self, finding: Finding) -> None:
        if any(map(len, finding.cells.values())):
            self.view.gather(finding.cells, finding.whole_rows)
            self._update_headers()
            self._show_status()
            self.view.setFocus()

    def _delete_rows(self) -> None:
        if count := len(self.view.selected_rows()):
            given = (reason_text(step.reason) for step in self.document.project.steps if isinstance(step, DeleteRows))
            field = ReasonField([*filter(None, given), *EXCLUSIONS])
            asked = plural(
                "Why is this row deleted? The flow diagram prints the reason.",
                "Why are these {n} rows deleted? The flow diagram prints the reason.",
                count,
            )
            ReasonDialog(self, tr("Delete rows"), asked, tr("Delete"), field, self.editing.delete_rows).open()

    def add_row(self) -> None:
        def show() -> None:
            self.sort(None)
            self.view.setCurrentIndex(self.model.index(self.model.rowCount() - 1, 0))
            self.view.scrollToBottom()
            self.view.setFocus()

        if self.model.table.columns:
            change_data(self, self.document, lambda: [AddRows(count=1)], show)

    def sort(self, name: str | None, descending: bool = False) -> None:
        """Sorting changes what is shown, not the data. None restores the file's order."""
        table = self.model.table
        wanted = self.model.sorted_by = None if name is None else (name, descending)

        def show(order: NDArray[np.intp] | None) -> None:
            if self.model.sorted_by == wanted and len(table) == len(self.model.table):
                # An open editor or a selection would otherwise find itself on other patients.
                self.view.selectionModel().clear()
                self.model.order = order
                self._update_headers()
                self._show_status()

        if name is None:
            show(None)
        else:
            work = once_painted(self, lambda: sort_order(table[name], descending))
            compute(self, table, "sort", work, show, title=tr("Sorting…"))

    def _cycle_sort(self, position: int) -> None:
        name = self.model.table.names[position]
        self.sort(None if self.model.sorted_by == (name, True) else name, self.model.sorted_by == (name, False))

    def _column_menu(self, point: QPoint) -> None:
        header = self.view.horizontalHeader()
        if (position := header.logicalIndexAt(point)) < 0:
            return
        name, menu = self.model.table.names[position], passing_menu(self)
        menu.addAction(tr("Sort, smallest first"), lambda: self.sort(name))
        menu.addAction(tr("Sort, largest first"), lambda: self.sort(name, descending=True))
        menu.addAction(tr("Original order"), lambda: self.sort(None)).setEnabled(self.model.order is not None)
        menu.addAction(tr("Select the column"), lambda: self.view.selectColumn(position))
        menu.addSeparator()
        add_variable_actions(menu, self, self.document, name)
        menu.popup(header.mapToGlobal(point))

    def _row_menu(self, point: QPoint) -> None:
        header, menu = self.view.verticalHeader(), passing_menu(self)
        shown = header.logicalIndexAt(point)
        if shown >= 0 and not any(shown in rows for rows, _ in self.view.selected_blocks()):
            self.view.selectRow(shown)
        menu.addActions(self.view.actions())
        menu.popup(header.mapToGlobal(point))

    def current_variable(self) -> str:
        index = self.view.currentIndex()
        return self.model.table.names[index.column()] if index.isValid() else ""

    def _offer_new_variables(self) -> None:
        self._new_variable.menu().clear()
        add_derivation_actions(self._new_variable.menu(), self, self.document, self.current_variable())

    def _new_filter(self) -> None:
        FilterDialog(self, self.document, source=self.current_variable()).open()
