"""The searchable list of the data's variables."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from analysis.core.options import Options, Term
from analysis.core.text import tr
from analysis.data.names import searchable
from analysis.data.table import Table
from gui.builder.columns import icon_of
from gui.builder.term_list import TermList, TermLook
from gui.widgets.layouts import ProjectUndo, column
from gui.widgets.theme import icon


class VariableList(QWidget):
    # The user double-clicked the selection, or pressed Enter.
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._table, self._options = Table(), Options()
        self.search = QLineEdit(placeholderText=tr("Search"), clearButtonEnabled=True)
        self.search.setAccessibleName(tr("Search variables"))
        self.search.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.list = TermList("", tr("Variables"), self._look)
        self.list.placeholder = tr("No variable matches.")
        column(self.search, self.list, on=self)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._pick_match)
        self.search.installEventFilter(self)
        self.search.installEventFilter(ProjectUndo(self))
        self.list.doubleClicked.connect(self.picked)
        self.list.entered_terms.connect(self.picked)

    def show_options(self, table: Table, options: Options) -> None:
        self._table, self._options = table, options
        self.list.show_terms(self._matches())

    def _look(self, term: Term) -> TermLook:
        name = str(term)
        label = self._table[name].label
        repeats_name = label.replace(" – ", ": ") == name
        return TermLook(icon_of(self._table, self._options, name), name, "" if repeats_name else label)

    def _matches(self) -> list[str]:
        """The exact name first, then names that start with the words sought, then the rest."""
        sought = searchable(self.search.text().strip())
        # One answer among several can be an outcome or a group.
        offered = [each for column in self._table.columns for each in (column, *column.answers)]
        if not sought:
            return [each.name for each in offered]
        found = [each.name for each in offered if sought in searchable(f"{each.name} {each.label}")]
        return sorted(found, key=lambda name: (searchable(name) != sought, not searchable(name).startswith(sought)))

    def _search(self, text: str) -> None:
        matches = self._matches()
        self.list.show_terms(matches)
        if text:
            self.list.select(matches[:1])

    def _pick_match(self) -> None:
        if self.search.text():
            self.picked.emit()
            self.search.clear()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Down:
            self.list.setFocus(Qt.FocusReason.TabFocusReason)
            return True
        return False
