"""Check the data: the findings beside the grid, with the user's rules and the log."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QTabWidget, QWidget

from analysis.core.text import plural, render, tr
from analysis.data.checks import check_data
from analysis.data.checks.columns import QUESTION
from analysis.data.checks.finding import Finding, Gravity
from analysis.data.sheet import Sheet
from gui.importing import settle, short_answers
from gui.prepare.log_list import LogList
from gui.prepare.patients import IdDialog
from gui.prepare.rule_list import RuleList
from gui.project.background import INSTANT_CELLS, change_data
from gui.project.document import Document
from gui.widgets.jobs import once_painted, runner_of
from gui.widgets.layouts import FlowLayout, TallScroll, column, picture, refill, row
from gui.widgets.messages import button, icon_button, label

MOST_CARDS = 30
SYMBOLS = {Gravity.PATIENTS: "problem", Gravity.VALUES: "warning", Gravity.DOUBT: "help", Gravity.CLUTTER: "info"}


class Checker(QObject):
    """The findings on the data as they stand. They are only sought for someone who is looking."""

    found = Signal()
    stopped = Signal()

    def __init__(self, owner: QWidget, document: Document) -> None:
        super().__init__(owner)
        self._owner, self._document = owner, document
        self._latest: tuple[Sheet, list[Finding]] | None = None
        document.data_changed.connect(self._forget)

    @property
    def findings(self) -> list[Finding] | None:
        return self._latest[1] if self._latest and self._latest[0] is self._document.sheet else None

    def _forget(self) -> None:
        self._latest = None
        runner_of(self._owner).cancel(self)

    def _abandoned(self, slot: object) -> None:
        if slot is self:
            self.stopped.emit()

    def seek(self) -> None:
        sheet, runner = self._document.sheet, runner_of(self._owner)
        runner.abandoned.connect(self._abandoned, Qt.ConnectionType.UniqueConnection)

        def keep(findings: list[Finding]) -> None:
            self._latest = sheet, findings
            self.found.emit()

        if self.findings is None and not runner.is_running(self):
            work = once_painted(self, partial(check_data, sheet))
            runner.submit(self, work, keep, title=tr("Checking the data…"), owner=self)


class Card(QFrame):
    def __init__(self, finding: Finding, show: Callable[[], object], *buttons: QWidget) -> None:
        super().__init__()
        self.finding, self._show = finding, show
        self.setProperty("role", "card")
        actions, holder = FlowLayout(), QWidget()
        holder.setLayout(actions)
        for each in buttons:
            actions.addWidget(each)
        heading = row(label(finding.title, "strong", wrap=True))
        heading.setStretch(0, 1)
        if finding.cells:
            heading.addWidget(button(tr("Show"), show, "link"), alignment=Qt.AlignmentFlag.AlignTop)
        words = column(heading, label(finding.detail, "muted", wrap=True), holder, spacing=4)
        row(
            column(picture(SYMBOLS[finding.gravity], 16), None, margin=3), words, on=self, margin=8, spacing=8
        ).setStretch(1, 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._show()


class FindingList(QWidget):
    shown = Signal(object)

    def __init__(self, document: Document, checker: Checker) -> None:
        super().__init__()
        self._document, self._checker = document, checker
        self.summary, self._cards, self._page = label(role="strong", wrap=True), column(spacing=8), QWidget()
        self.no_id = button(
            tr("Choose the patient id, to check it too…"), lambda: IdDialog(self, document).open(), "link"
        )
        self.retry = button(tr("Check again"), self._refresh, "link")
        self.covered = label(
            tr(
                "Checked: duplicates, spellings, impossible values and units, dates, what should not change "
                "between visits, empty columns, and your rules. A value that is wrong but plausible goes unseen."
            ),
            "muted",
            wrap=True,
        )
        column(self._cards, self.covered, row(self.no_id, None), None, on=self._page, spacing=8).setContentsMargins(
            8, 0, 8, 8
        )
        # It keeps the keyboard while the cards are made anew, so that Tab goes on to the next finding.
        self._scroll = TallScroll(self._page)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._scroll.setAccessibleName(tr("Findings"))
        column(row(self.summary, self.retry, margin=8), self._scroll, on=self, spacing=0)
        checker.found.connect(self._refresh)
        document.data_changed.connect(self._refresh)
        checker.stopped.connect(self.retry.show)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        findings = self._checker.findings
        # The rows that an outdated fix names may have moved.
        if self._page.isAncestorOf(self.window().focusWidget()) and findings is None:
            self._scroll.setFocus()
        self._page.setEnabled(findings is not None)
        self.retry.hide()
        self.no_id.setVisible(not self._document.table.id)
        if findings is None:
            self.summary.setText(tr("Checking the data…"))
            self._checker.seek()
            return
        more = " " + tr("The first {count} are listed.", count=MOST_CARDS) if len(findings) > MOST_CARDS else ""
        self.summary.setText(verdict(findings) + more)
        refill(self._cards, *map(self._card, findings[:MOST_CARDS]))

    def _card(self, finding: Finding) -> Card:
        document, sheet = self._document, self._document.sheet
        take, show = partial(change_data, self, document), partial(self.shown.emit, finding)
        buttons = [button(fix.label, partial(take, fix.steps)) for fix in finding.fixes]
        if finding.check == QUESTION:
            name = next(iter(finding.cells))
            answers = short_answers(sheet.table[name])
            buttons += [button(title, partial(take, steps.copy)) for title, steps in answers]
            buttons += [] if answers else [button(tr("Settle this…"), partial(settle, self.window(), document, name))]
        elif finding.cells and not finding.fixes:
            buttons.append(button(tr("Correct in “{name}”", name=next(iter(finding.cells))), show))
        if finding.cells and finding.check != QUESTION:
            buttons.append(button(tr("Leave as it is"), partial(take, lambda: [finding.confirmation(sheet.table)])))
        return Card(finding, show, *buttons)


def verdict(findings: list[Finding]) -> str:
    if not findings:
        return tr("Nothing needs a look.")
    return render(plural("{n} thing needs a look.", "{n} things need a look.", len(findings)))


class CheckPanel(QTabWidget):
    closed = Signal()

    def __init__(self, document: Document, checker: Checker) -> None:
        super().__init__()
        self.findings, self.rules, self.log = FindingList(document, checker), RuleList(document), LogList(document)
        self.addTab(self.findings, tr("Findings"))
        self.addTab(self.rules, tr("Your rules"))
        self.addTab(self.log, tr("Log"))
        self.tabBar().setAccessibleName(tr("Check the data"))
        self.setCornerWidget(icon_button("close", tr("Close the check"), self.closed.emit))


class CheckOffer(QFrame):
    """What follows an import: the id that was taken, and what the check has found."""

    accepted = Signal()

    def __init__(self, document: Document, checker: Checker) -> None:
        super().__init__()
        self._document, self._checker = document, checker
        self._checked: str | None = None
        self.setProperty("role", "info")
        self.patients, self.verdict = label(), label(role="strong")
        self.patients.setMinimumWidth(1)
        self.change = button("", lambda: IdDialog(self, document).open(), "link")
        check = button(tr("Check the data"), self.accepted.emit, "primary")
        row(
            self.patients,
            self.change,
            None,
            self.verdict,
            check,
            icon_button("close", tr("Not now"), self.hide),
            on=self,
            margin=6,
            spacing=10,
        )
        checker.found.connect(self._refresh)
        document.data_changed.connect(self._refresh)
        self.hide()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        table, findings = self._document.table, self._checker.findings
        self.patients.setText(
            tr("Patients are told apart by “{name}”.", name=table.id) if table.id else tr("No patient id was found.")
        )
        self.change.setText(tr("Change…") if table.id else tr("Choose…"))
        self.verdict.setText("" if findings is None else verdict(findings))
        # Unasked, it is run once for each id, and not on a table so large that it would slow the user down.
        if self.isVisible() and self._checked != table.id and len(table) * len(table.columns) <= INSTANT_CELLS:
            self._checked = table.id
            self._checker.seek()
