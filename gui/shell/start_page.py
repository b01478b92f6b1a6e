"""The first thing that a user sees. It imports nothing heavy, and its French is in start.po."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from analysis.core.text import current_language, msg, render, tr
from analysis.data.examples import EXAMPLES
from analysis.lessons.catalogue import bundled
from gui.widgets import preferences
from gui.widgets.buttons import ENTER
from gui.widgets.layouts import column, em, frame, picture, row
from gui.widgets.messages import button, label, tooltip
from gui.widgets.theme import icon

# The analyses that need no data: for each, its title here and its starting options.
CALCULATORS = {
    "study_size": (msg("Study size and power"), {}),
    "crosstab": (msg("Cross-table from four counts"), {"source": "counts"}),
    "diagnostic": (msg("Diagnostic test from four counts"), {"source": "counts"}),
}


class Shelf(QFrame):
    """A titled list, whose items open with one click or Enter."""

    chosen = Signal(str)

    def __init__(
        self,
        title: str,
        icon_name: str,
        items: Iterable[tuple[str, str, str]],
        empty: str = "",
        link: QWidget | None = None,
    ) -> None:
        """Each item is a key, a name and a tooltip."""
        super().__init__()
        self.setProperty("role", "card")
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setProperty("role", "bare")
        self.list.setAccessibleName(title)
        self.list.setIconSize(QSize(em(self, 1), em(self, 1)))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        # Asking for its viewport would make PySide load the classes of all widgets, which delays the start.
        self.list.setCursor(Qt.CursorShape.PointingHandCursor)
        for key, name, detail in items:
            item = QListWidgetItem(icon(icon_name), name, self.list)
            item.setData(Qt.ItemDataRole.UserRole, key)
            item.setToolTip(tooltip(detail))
        excuse = [] if self.list.count() else [label(empty, "muted", wrap=True)]
        column(
            label(title, "heading"),
            *excuse,
            self.list,
            *([row(link, None)] if link else []),
            on=self,
            margin=16,
            spacing=8,
        )
        self.list.setEnabled(not excuse)
        self.list.itemClicked.connect(self._choose)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER and self.list.currentItem():
            self._choose(self.list.currentItem())
        else:
            super().keyPressEvent(event)

    def _choose(self, item: QListWidgetItem) -> None:
        self.chosen.emit(item.data(Qt.ItemDataRole.UserRole))


class StartPage(QWidget):
    open_requested = Signal()
    paste_requested = Signal()
    recordings_requested = Signal()
    lesson_requested = Signal()
    path_chosen = Signal(str)
    example_chosen = Signal(str)
    calculator_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        recent = ((str(path), path.name, str(path)) for path in preferences.recent_files())
        examples = ((key, render(each.title), render(each.credit)) for key, each in EXAMPLES.items())
        self.recent = Shelf(tr("Recent files"), "file", recent, tr("The files that you open will be listed here."))
        self.examples = Shelf(tr("Examples"), "table", examples)
        lessons = ((str(each.path), each.title, each.summary) for each in bundled(current_language()))
        self.lessons = Shelf(
            tr("Lessons"),
            "lesson",
            lessons,
            link=button(tr("Open your teacher’s lesson…"), self.lesson_requested.emit, "link"),
        )
        self.lessons.chosen.connect(self.path_chosen)
        self.recent.chosen.connect(self.path_chosen)
        self.examples.chosen.connect(self.example_chosen)
        self.shelves = row(spacing=16)
        self.shelves.addLayout(column(self._make_opener(), self._make_calculators(), self.recent, spacing=16), 1)
        self.shelves.addWidget(self.examples, 1)
        self.shelves.addWidget(self.lessons, 1)
        name = column(
            label("Clinistat", "display"),
            label(tr("From the ward’s spreadsheet to a model that you can publish."), "muted"),
            spacing=0,
        )
        page = QWidget()
        page.setMaximumSize(em(self, 76), em(self, 42))
        banner = row(picture("clinistat", em(self, 4.2)), name, None, spacing=14)
        column(banner, self.shelves, on=page, spacing=22).setStretch(1, 1)
        row(page, on=self, margin=28)

    def _make_calculators(self) -> QFrame:
        card = frame("card")
        self.calculators = {
            key: button(title, partial(self.calculator_chosen.emit, key), "link")
            for key, (title, _) in CALCULATORS.items()
        }
        links = (row(link, None) for link in self.calculators.values())
        column(label(tr("Without data"), "heading"), *links, on=card, margin=16, spacing=4)
        return card

    def _make_opener(self) -> QFrame:
        opener = frame("drop")
        self.open_button = button(tr("Open a file…"), self.open_requested.emit, "primary")
        self.paste_button = button(tr("Paste from a spreadsheet"), self.paste_requested.emit)
        formats = tr("Or drop a file on this window: Excel, CSV, Stata, SPSS, SAS, R, or a Clinistat project.")
        parts = (row(self.open_button, self.paste_button, None, spacing=8), label(formats, "muted", wrap=True))
        recordings = row(button(tr("Open a folder of recordings…"), self.recordings_requested.emit, "link"), None)
        column(label(tr("Your data"), "heading"), *parts, recordings, on=opener, margin=16, spacing=12)
        return opener
