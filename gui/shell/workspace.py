"""An open project: its analyses and notes, beside the Data, Variables and Results tabs."""

from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.text import tr
from analysis.results.result import Result
from gui.plots.links import Links
from gui.prepare import FilterBar
from gui.project.document import Document
from gui.project.outcomes import Outcomes
from gui.results.placeholder import Placeholder
from gui.shell.analysis_finder import AnalysisFinder
from gui.shell.analysis_page import AnalysisPage
from gui.shell.data_tab import DataTab
from gui.shell.sidebar import Sidebar
from gui.variables import VariablesTab
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import Enclosure, column, discard, em

DATA, VARIABLES, RESULTS = range(3)
# Pages keep their scroll position and zoom, but also their result, which can be large.
PAGES_KEPT = 4
# Deleting a page takes about as long as painting one, so it waits until the new one is drawn.
TIDYING_MS = 1000


class Workspace(QSplitter):
    result_shown = Signal()
    analysis_requested = Signal(object)

    def __init__(self, document: Document, outcomes: Outcomes) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._document, self._outcomes = document, outcomes
        self._known = {analysis.id: analysis for analysis in document.project.analyses}
        self._pages: dict[str, AnalysisPage] = {}
        self._tidying = QTimer(self, interval=TIDYING_MS)
        self._tidying.timeout.connect(self._drop_oldest_page)
        self.current: str | None = None
        self._before_finding: str | None = None
        self._room_is_lent = False
        self.links = Links(self, document)
        self.sidebar = self._make_sidebar()
        self.addWidget(self.sidebar)
        self.addWidget(self._make_tabs())
        self.setStretchFactor(1, 1)
        self._share_width()
        document.analyses_changed.connect(self._follow_analyses)
        document.needs_checking.connect(self.check_data)
        self.go_to(next(iter(self._known), None), RESULTS if self._known else DATA)

    def check_data(self, log: bool = False) -> None:
        self.focus_tab(DATA)
        self.data_tab.check(log)

    def _make_sidebar(self) -> Sidebar:
        sidebar = Sidebar(self._document)
        self.new_button, self.analyses = sidebar.new_button, sidebar.analyses
        self.notes, self.notes_fold = sidebar.notes, sidebar.notes_fold
        self.analyses.chosen.connect(self.show_analysis)
        self.new_button.clicked.connect(self.find_analysis)
        sidebar.reshaped.connect(self._share_width)
        return sidebar

    def _share_width(self) -> None:
        self.setSizes([self.sidebar.liked_width, max(self.width() - self.sidebar.liked_width, em(self, 40))])

    def _make_tabs(self) -> QWidget:
        self.data_tab = DataTab(self._document)
        self.data_tab.view.selectionModel().selectionChanged.connect(self._mark_selected_rows)
        self._document.data_changed.connect(self._mark_selected_rows)
        self._variables_holder = QWidget()
        self._chooser_holder, self._unreadable = QWidget(), Placeholder()
        self._results = QStackedWidget()
        self._results.addWidget(self._chooser_holder)
        self._results.addWidget(self._unreadable)
        self.tabs = QTabWidget()
        # As a stand-in for its bar, it would send Tab back there from the end of the page, and never to the sidebar.
        self.tabs.setFocusProxy(None)  # type: ignore[arg-type]
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.addTab(Enclosure(self.data_tab), tr("Data"))
        self.tabs.addTab(self._variables_holder, tr("Variables"))
        self.tabs.addTab(Enclosure(self._results), tr("Results"))
        for tab in (DATA, VARIABLES):
            self.tabs.setTabVisible(tab, bool(self._document.project.source.columns))
        self.tabs.tabBar().setAccessibleName(tr("Data, variables and results"))
        self._tools = QStackedWidget()
        self._tools.addWidget(QWidget())
        self.tabs.setCornerWidget(self._tools)
        self.tabs.currentChanged.connect(self._follow_place)
        holder = QWidget()
        column(FilterBar(self._document), self.tabs, on=holder, spacing=0).setStretch(1, 1)
        return holder

    @cached_property
    def variables_tab(self) -> VariablesTab:
        tab = VariablesTab(self._document)
        column(tab, on=self._variables_holder)
        return tab

    @cached_property
    def chooser(self) -> AnalysisFinder:
        chooser = AnalysisFinder(self._document)
        chooser.chosen.connect(self.analysis_requested)
        column(chooser, on=self._chooser_holder)
        return chooser

    def _follow_place(self) -> None:
        """A tab's content is made when it first comes into view."""
        tab = self.tabs.currentIndex()
        if tab == VARIABLES:
            self.variables_tab.show()
        elif tab == RESULTS and self.current is None:
            self.chooser.show()
        page = self.page if tab == RESULTS else None
        self._tools.setCurrentIndex(self._tools.indexOf(page.tools) if page else 0)
        self.sidebar.follow_width()
        self.sidebar.setHidden(self._room_is_lent or bool(page and page.is_enlarged))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.sidebar.follow_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.page and self.page.isVisible() and self.page.is_enlarged:
            self.page.enlarge("")
        elif (
            event.key() == Qt.Key.Key_Escape
            and self._chooser_holder.isVisible()
            and self._before_finding in self._known
        ):
            self.go_to(self._before_finding, RESULTS)
        else:
            super().keyPressEvent(event)

    @property
    def page(self) -> AnalysisPage | None:
        return self._pages.get(self.current or "")

    @property
    def result(self) -> Result | None:
        return self.page.result if self.page else None

    def find_analysis(self) -> None:
        self._before_finding = self.current or self._before_finding
        self.go_to(None, RESULTS)
        self.chooser.start()

    def show_analysis(self, identity: str) -> None:
        self.go_to(identity, RESULTS)

    def go_to(self, identity: str | None, tab: int) -> None:
        self._choose(identity)
        self.tabs.setCurrentIndex(tab if self.tabs.isTabVisible(tab) else RESULTS)

    def focus_tab(self, tab: int) -> None:
        tab = tab if self.tabs.isTabVisible(tab) else RESULTS
        self.tabs.setCurrentIndex(tab)
        if self.page and tab == RESULTS and self.page.builder.isVisible():
            self.page.builder.take_focus()
        elif self.page and tab == RESULTS:
            self.page.pane.setFocus()
        else:
            (self.data_tab.view if tab == DATA else self.tabs.tabBar()).setFocus()

    def focus_result(self) -> None:
        self.tabs.setCurrentIndex(RESULTS)
        if self.page:
            self.page.focus_result()

    def list_sections(self) -> None:
        self.focus_result()
        if self.page and self.page.tools.outline_button.isVisible():
            self.page.tools.outline_button.showMenu()

    def toggle_sidebar(self) -> None:
        if self.sidebar.isHidden():
            self._room_is_lent = False
            self.sidebar.show()
        else:
            self.sidebar.toggle()

    def lend_room(self, lent: bool) -> None:
        """A lesson takes the place of the list of analyses."""
        self._room_is_lent = lent
        self._follow_place()

    def toggle_builder(self) -> None:
        if self.page:
            self.page.tools.options_button.toggle()

    def _choose(self, identity: str | None) -> None:
        self.current = identity
        self.analyses.show_analyses(identity)
        self.notes.show_text(self._document.project.notes)
        self._results.setCurrentWidget(self._chooser_holder if identity is None else self._page_of(identity))
        self._drop_pages([key for key in self._pages if key not in self._known])
        self._tidying.start()
        self._follow_place()

    def _drop_oldest_page(self) -> None:
        """One at a time, and never beside a job: each of its widgets would wait for the interpreter."""
        if len(self._pages) <= PAGES_KEPT:
            self._tidying.stop()
        elif not runner_of(self).busy:
            self._drop_pages([next(iter(self._pages))])

    def _drop_pages(self, identities: list[str]) -> None:
        for page in map(self._pages.pop, identities):
            discard(page)
            discard(page.tools)

    def _page_of(self, identity: str) -> QWidget:
        try:
            page = self._pages.pop(identity, None) or self._make_page(identity)
        except Refusal as refusal:
            self._unreadable.say("warning", refusal.message)
            return self._unreadable
        self._pages[identity] = page
        return page

    def _make_page(self, identity: str) -> AnalysisPage:
        page = AnalysisPage(self._document, self._outcomes, identity, self._results)
        page.result_shown.connect(self.result_shown)
        page.enlarged.connect(self._follow_place)
        page.rows_clicked.connect(self._select_rows)
        page.picked.grid_requested.connect(self._show_grid)
        self._results.addWidget(page)
        self._tools.addWidget(page.tools)
        return page

    def _follow_analyses(self) -> None:
        """Go to the analysis that was added or changed, so that an undo never acts out of sight."""
        before, self._known = self._known, {analysis.id: analysis for analysis in self._document.project.analyses}
        added = [key for key in self._known if key not in before]
        edited = [key for key in self._known if key in before and before[key] != self._known[key]]
        if added:
            self.show_analysis(added[0])
        elif edited and self.current not in edited:
            self._choose(edited[0])
        elif self.current in self._known:
            self._choose(self.current)
        else:
            position = list(before).index(self.current) if self.current in before else 0
            self._choose(next(reversed(list(self._known)[: position + 1]), None))

    def _select_rows(self, rows: Any) -> None:
        self.data_tab.select_rows(rows)
        # The grid may not hold them all.
        self.links.select(rows)

    def _mark_selected_rows(self) -> None:
        view = self.data_tab.view
        self.links.select(view.selected_rows() if view.selectionModel().hasSelection() else ())

    def _show_grid(self) -> None:
        self.tabs.setCurrentIndex(DATA)
