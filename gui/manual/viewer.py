"""The manual's window: contents, search, and the page."""

from pathlib import PurePosixPath

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSplitter, QWidget

from analysis.core.text import current_language, tr
from gui.manual.page_view import PageView
from gui.manual.pages import INDEX, Place, pages, place_of, search
from gui.widgets import preferences, theme
from gui.widgets.layouts import column, em, refill, row
from gui.widgets.messages import icon_button, label

Key = QKeySequence.StandardKey
PLACE = Qt.ItemDataRole.UserRole


class ManualWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.place = Place(INDEX)
        # Places that were left, each with how far it had been scrolled.
        self._behind: list[tuple[Place, int]] = []
        self._ahead: list[tuple[Place, int]] = []
        self._holder = column(on=self)
        self._build()
        self.resize(QSize(em(self, 68), em(self, 46)).boundedTo(self.screen().availableSize() * 0.85))
        for keys, act in ((Key.Back, self.back), (Key.Forward, self.forward), (Key.Find, self._start_searching)):
            QShortcut(keys, self, act)
        for closing in ("Esc", "Ctrl+W"):
            QShortcut(QKeySequence(closing), self, self.close)
        preferences.restyled.connect(self._build)
        theme.changed.connect(self._show_page)

    def _build(self) -> None:
        self.setWindowTitle(tr("Clinistat manual"))
        self.back_button = icon_button("left", tr("Previous page"), self.back)
        self.forward_button = icon_button("right", tr("Next page"), self.forward)
        self.search = QLineEdit(placeholderText=tr("Search the manual"), clearButtonEnabled=True)
        self.search.setAccessibleName(tr("Search the manual"))
        self.nothing_found = label(tr("No page has all these words."), "muted", wrap=True)
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setProperty("role", "bare")
        self.contents.setAccessibleName(tr("Contents"))
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.setIconSize(QSize(em(self, 0.7), em(self, 0.7)))
        self.page = PageView()
        side, halves = QWidget(), QSplitter(childrenCollapsible=False, handleWidth=1)
        bar = row(self.back_button, self.forward_button, self.search, spacing=2)
        column(bar, self.nothing_found, self.contents, on=side, margin=8, spacing=8)
        halves.addWidget(side)
        halves.addWidget(self.page)
        halves.setStretchFactor(1, 1)
        halves.setSizes([em(self, 17), em(self, 30)])
        refill(self._holder, halves)
        self.search.textChanged.connect(self._list_contents)
        self.search.returnPressed.connect(self._open_first_found)
        self.contents.currentItemChanged.connect(self._choose)
        self.page.anchorClicked.connect(self._follow)
        self._list_contents()
        self._show_page()

    def open_at(self, place: Place) -> None:
        self.search.clear()
        if not self.isVisible():
            self.place = place
            self._behind.clear()
        self.show()
        self.raise_()
        self.activateWindow()
        self.go_to(place)
        self.page.setFocus()

    def go_to(self, place: Place) -> None:
        if place != self.place:
            self._behind.append(self._here())
        self._ahead.clear()
        self._show(place)

    def back(self) -> None:
        self._travel(self._behind, self._ahead)

    def forward(self) -> None:
        self._travel(self._ahead, self._behind)

    def _here(self) -> tuple[Place, int]:
        return self.place, self.page.verticalScrollBar().value()

    def _travel(self, towards: list[tuple[Place, int]], away: list[tuple[Place, int]]) -> None:
        if towards:
            away.append(self._here())
            place, scrolled = towards.pop()
            self._show(place)
            self.page.scroll_to(scrolled)

    def _show(self, place: Place) -> None:
        self.place = place
        self._show_page()
        self._list_contents()

    def _show_page(self) -> None:
        self.page.show_page(pages(current_language())[self.place.page].markdown, self.place.heading, self.search.text())
        self.back_button.setEnabled(bool(self._behind))
        self.forward_button.setEnabled(bool(self._ahead))

    def _entries(self) -> list[tuple[Place, str]]:
        """What was found or, without a search, every page and the headings of the one shown."""
        manual = pages(current_language())
        if query := self.search.text().strip():
            found = search(query, current_language())
            return [
                (each.place, f"{manual[each.place.page].title} ▸ " * bool(each.place.heading) + each.title)
                for each in found
            ]
        listed = (page.passages[: None if name == self.place.page else 1] for name, page in manual.items())
        return [(each.place, each.title) for passages in listed for each in passages]

    def _list_contents(self) -> None:
        entries, searching = self._entries(), bool(self.search.text().strip())
        self.nothing_found.setVisible(not entries)
        scrolled, strong = self.contents.verticalScrollBar().value(), self.contents.font()
        strong.setBold(True)
        with QSignalBlocker(self.contents):
            self.contents.clear()
            for place, title in entries:
                item = QListWidgetItem(title, self.contents)
                item.setData(PLACE, place)
                if not searching and place.heading:
                    item.setIcon(theme.icon("right"))
                elif not searching:
                    item.setFont(strong)
                if place == self.place:
                    self.contents.setCurrentItem(item)
        self.contents.doItemsLayout()
        self.contents.verticalScrollBar().setValue(scrolled)
        self.contents.scrollTo(self.contents.currentIndex())

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item:
            place = item.data(PLACE)
            # Later, since going there replaces the items that Qt is still handling.
            QTimer.singleShot(0, self, lambda: self.go_to(place))

    def _open_first_found(self) -> None:
        if self.contents.count():
            self.go_to(self.contents.item(0).data(PLACE))
            self.contents.setFocus()

    def _start_searching(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _follow(self, link: QUrl) -> None:
        page = PurePosixPath(link.path()).stem or self.place.page
        if link.isRelative() and page in pages(current_language()):
            self.go_to(place_of(page, link.fragment(), current_language()))
