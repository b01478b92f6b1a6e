"""The list of variables, beside the properties of the selected one."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QScrollArea, QSplitter, QTableView, QWidget

from analysis.core.text import tr
from analysis.data.browsing import Summary, summarise
from analysis.data.names import searchable
from gui.prepare.actions import add_derivation_actions, add_variable_actions, delete_variables
from gui.project.background import compute
from gui.project.document import Document
from gui.variables.model import HISTOGRAM, NAME, HistogramDelegate, VariablesModel
from gui.variables.panel import VariablePanel
from gui.variables.widths import fit_columns
from gui.widgets.commands import passing_menu
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import button, search_field


class VariablesTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.model = VariablesModel(self)
        self.view = self._make_view()
        self.panel = VariablePanel(document)
        self.search = search_field(tr("Search variables"))
        self.search.setFixedWidth(em(self, 14))
        self._new = button(tr("New variable"), lambda: None, "menu")
        self._new.setMenu(QMenu(self._new))
        delete = button(tr("Delete"), lambda: delete_variables(self, document, self._selected()))
        listing, properties, splitter = QWidget(), QScrollArea(widgetResizable=True), QSplitter(handleWidth=1)
        column(row(self.search, None, self._new, delete, margin=8, spacing=8), self.view, on=listing, spacing=0)
        properties.setWidget(self.panel)
        properties.setMinimumWidth(em(self, 22))
        splitter.addWidget(listing)
        splitter.addWidget(properties)
        splitter.setStretchFactor(0, 1)
        splitter.setChildrenCollapsible(False)
        column(splitter, on=self)
        self._new.menu().aboutToShow.connect(self._offer_new_variables)
        self.search.textChanged.connect(self._hide_others)
        self.view.selectionModel().currentRowChanged.connect(self._leave_variable)
        self.view.doubleClicked.connect(lambda: self.panel.label.setFocus(Qt.FocusReason.TabFocusReason))
        self.view.customContextMenuRequested.connect(self._variable_menu)
        document.data_changed.connect(self._refresh)
        self._refresh()

    def _make_view(self) -> QTableView:
        view = QTableView(showGrid=False)
        view.setTabKeyNavigation(False)
        view.setFrameShape(QTableView.Shape.NoFrame)
        view.setAccessibleName(tr("Variables"))
        view.setProperty("role", "sheet")
        view.setModel(self.model)
        view.setItemDelegateForColumn(HISTOGRAM, HistogramDelegate(self.model))
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(em(self, 2.1))
        view.horizontalHeader().setSectionsClickable(False)
        view.viewport().installEventFilter(self)
        return view

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            fit_columns(self.view, self.model)
        return False

    def current_variable(self) -> str:
        index = self.view.currentIndex()
        return self.model.sheet.table.names[index.row()] if index.isValid() else ""

    def select(self, name: str) -> None:
        self.view.selectRow(self.model.sheet.table.names.index(name))

    def _selected(self) -> list[str]:
        return [self.model.sheet.table.names[index.row()] for index in self.view.selectionModel().selectedRows()]

    def _refresh(self) -> None:
        before, current = self.model.sheet.table, self.view.currentIndex().row()
        self.model.show(self.document.sheet)
        count = self.model.rowCount()
        if count != len(before.columns):
            added = before.columns and count == len(before.columns) + 1
            self.view.setCurrentIndex(self.model.index(count - 1 if added else min(max(current, 0), count - 1), NAME))
        fit_columns(self.view, self.model)
        self._hide_others()
        self._show_variable()
        if self.isVisible():
            self._summarise()

    def showEvent(self, event: QShowEvent) -> None:
        self._summarise()

    def _summarise(self) -> None:
        table = self.model.sheet.table
        pending = [each for each in table.columns if each not in self.model.summaries]

        def show(summaries: list[Summary]) -> None:
            self.model.summaries.update(zip(pending, summaries, strict=True))
            self.view.viewport().update()
            self._show_variable()

        if pending:
            compute(self, table, "summaries", lambda: list(map(summarise, pending)), show)

    def _leave_variable(self) -> None:
        self.panel.commit()
        self._show_variable()

    def _show_variable(self) -> None:
        name = self.current_variable()
        shown = self.model.sheet.table[name] if name else None
        self.panel.show_variable(shown, None if shown is None else self.model.summaries.get(shown))

    def _hide_others(self) -> None:
        sought = searchable(self.search.text().strip())
        for position, each in enumerate(self.model.sheet.table.columns):
            self.view.setRowHidden(position, bool(sought) and sought not in searchable(f"{each.name} {each.label}"))

    def _offer_new_variables(self) -> None:
        self._new.menu().clear()
        add_derivation_actions(self._new.menu(), self, self.document, self.current_variable())

    def _variable_menu(self, point: QPoint) -> None:
        if self.view.indexAt(point).isValid():
            menu = passing_menu(self)
            add_variable_actions(menu, self, self.document, self.current_variable())
            menu.popup(self.view.viewport().mapToGlobal(point))
