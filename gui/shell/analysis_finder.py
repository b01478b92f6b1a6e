"""New analysis: it asks what the user wants to know and about which variables, and proposes the analyses that fit."""

import re

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from analysis.core.options import Variable
from analysis.core.text import Text, compose, msg, plural, render, tr
from analysis.data.identifying import identifies
from analysis.data.names import searchable
from analysis.data.table import Column, Kind
from analysis.procedures.finding import Chosen, named, proposals
from analysis.procedures.registry import QUESTIONS, Holds
from gui.builder.columns import counts_events, reads_both_ways, type_icon
from gui.builder.inputs import Chooser
from gui.project.document import Document
from gui.shell.analysis_cards import AnalysisCards
from gui.widgets.layouts import column, em, row
from gui.widgets.messages import label, search_field

_DURATION = r"time|temps|duree|duration|delai|suivi|follow|surv|(?<![a-z])(days|jours|months|mois|os|pfs)(?![a-z])"
_BY_ICON = {"binary": Holds.YES_NO, "categorical": Holds.CATEGORIES, "text": Holds.CATEGORIES}


def holds(variable: Column) -> Holds:
    if found := _BY_ICON.get(type_icon(variable, Variable())):
        return found
    found = Holds.MEASUREMENT
    if variable.kind is Kind.CONTINUOUS:
        found |= Holds.CATEGORIES if reads_both_ways(variable) else found
        found |= Holds.COUNT if counts_events(variable) else found
        found |= Holds.DURATION if re.search(_DURATION, searchable(f"{variable.name} {variable.label}")) else found
    return found


class AnalysisFinder(QWidget):
    chosen = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._names = document, ["", ""]
        self.search = search_field(tr("Search by name: chi-square, Kaplan–Meier, kappa…"))
        self.questions = QListWidget()
        self.questions.setProperty("role", "questions")
        self.questions.setAccessibleName(tr("What would you like to find out?"))
        self.questions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.questions.setWordWrap(True)
        self.questions.addItems([tr("All the analyses"), *map(render, QUESTIONS)])
        self.questions.setCurrentRow(0)
        self.questions.setFixedWidth(em(self, 15))
        self.outcome, self.against = (
            Chooser(msg("Outcome, or main variable")),
            Chooser(msg("Groups, or other variable")),
        )
        self.cards, self._count = AnalysisCards(), label(role="muted", wrap=True)
        pickers = (column(label(each.accessibleName(), "strong"), each, spacing=3) for each in self._pickers)
        proposed = column(row(*pickers, spacing=12), self._count, self.cards, spacing=8)
        proposed.setStretch(2, 1)
        heading = row(label(tr("What would you like to find out?"), "title"), None, self.search, spacing=12)
        heading.setStretch(2, 1)
        column(heading, row(self.questions, proposed, spacing=16), on=self, margin=18, spacing=14).setStretch(1, 1)
        self._listen()

    @property
    def _pickers(self) -> tuple[Chooser, Chooser]:
        return self.outcome, self.against

    def _listen(self) -> None:
        self.search.textChanged.connect(self._propose)
        self.search.returnPressed.connect(self.cards.choose_current)
        self.search.installEventFilter(self)
        self.questions.currentRowChanged.connect(self._ask)
        self.questions.itemClicked.connect(self._ask)
        self.outcome.chosen.connect(lambda name: self._pick(0, name))
        self.against.chosen.connect(lambda name: self._pick(1, name))
        self.cards.chosen.connect(self.chosen)
        self._document.data_changed.connect(self._follow_data)

    def start(self) -> None:
        self.search.clear()
        self.search.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._offer_variables()

    def _follow_data(self) -> None:
        if self.isVisible():
            self._offer_variables()

    def _offer_variables(self) -> None:
        table = self._document.table
        offered: dict[str, Text] = {"": msg("Any")}
        for each in (each for each in table.columns if each.name != table.id and not identifies(each)):
            offered[each.name] = compose("{a} ({b})", a=each.label, b=each.name) if each.label else each.name
        self._names = [name if name in offered else "" for name in self._names]
        for picker, name in zip(self._pickers, self._names, strict=True):
            picker.offer(offered.items(), name)
        self._propose()

    def _pick(self, place: int, name: str) -> None:
        """One variable cannot stand on both sides."""
        self._names = ["" if held == name else held for held in self._names]
        self._names[place] = name
        self._offer_variables()

    def _ask(self) -> None:
        self.search.clear()
        self._propose()

    def _propose(self) -> None:
        variables = [Chosen(name, holds(self._document.table[name])) if name else None for name in self._names]
        if sought := self.search.text().strip():
            found = named(sought, *variables)
            said = plural("{n} analysis goes by that name.", "{n} analyses go by that name.", len(found))
            none = msg("No analysis goes by that name. Try another word, or choose a question.")
        else:
            found = proposals((None, *QUESTIONS)[self.questions.currentRow()], *variables)
            said = msg("Choose an analysis, or name your variables to see only those that suit them.")
            if any(variables):
                said = plural("{n} analysis suits these variables.", "{n} analyses suit these variables.", len(found))
            none = msg("No analysis for this question suits these variables. Try them the other way round.")
        self.cards.show_proposals(found)
        self.cards.setCurrentRow(0 if sought else -1)
        self._count.setText(render(said if found else none))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Down:
            self.cards.setCurrentRow(max(self.cards.currentRow(), 0))
            self.cards.setFocus(Qt.FocusReason.TabFocusReason)
            return True
        return False
