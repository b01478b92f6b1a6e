"""The project's filters, in view above every tab."""

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from analysis.core.text import plural, render, tr
from analysis.data.steps import RemoveFilter, SetFilter, Step
from gui.importing import settle
from gui.project.background import change_data
from gui.project.document import Document
from gui.widgets.layouts import FlowLayout, column, em, frame, picture, refill, row
from gui.widgets.messages import button, icon_button, label, literal, tooltip


class FilterBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "info")
        self._document = document
        self.total, self.problem = label(role="strong"), label(role="problem", wrap=True)
        self._chips = FlowLayout()
        line = row(picture("filter", 16), self.total, self._chips, spacing=10)
        line.setStretch(2, 1)
        self.remedy = button("", self._settle, "link")
        trouble = row(self.problem, self.remedy)
        trouble.setStretch(0, 1)
        column(line, trouble, on=self, margin=6, spacing=2)
        document.data_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        sheet = self._document.sheet
        selection, total = sheet.selection, len(sheet.table)
        removed = {count.name: count.removed for count in selection.counts} if selection else {}
        self.total.setText(tr("Rows kept: {kept} of {total}", kept=total - sum(removed.values()), total=total))
        blocked = selection.blocked if selection else None
        self._in_doubt = (blocked and blocked.question_on) or ""
        self.problem.setText(str(blocked or ""))
        self.problem.setVisible(blocked is not None)
        self.remedy.setText(literal(tr("Settle “{name}”…", name=self._in_doubt)))
        self.remedy.setVisible(bool(self._in_doubt))
        refill(self._chips, *(self._chip(each, removed.get(each.name)) for each in sheet.filters))
        # Showing a widget that has no parent yet would open it as a window.
        if self.parentWidget() or not sheet.filters:
            self.setVisible(bool(sheet.filters))

    def _settle(self) -> None:
        settle(self.window(), self._document, self._in_doubt)

    def _chip(self, shown: SetFilter, removed: int | None) -> QWidget:
        switch = QCheckBox(
            literal(self.fontMetrics().elidedText(shown.name, Qt.TextElideMode.ElideRight, em(self, 20)))
        )
        switch.setChecked(shown.on)
        switch.setToolTip(tooltip(shown.formula))
        switch.clicked.connect(lambda: self._toggle(switch, shown))
        count = tr("off") if removed is None else render(plural("{n} left out", "{n} left out", removed))
        edit = icon_button("edit", tr("Edit the filter"), lambda: self._edit(shown))
        remove = icon_button("close", tr("Remove the filter"), lambda: self._take(RemoveFilter(name=shown.name)))
        chip = frame("card")
        row(switch, label(f"· {count}", "muted"), edit, remove, on=chip, spacing=4).setContentsMargins(8, 1, 3, 1)
        return chip

    def _toggle(self, switch: QCheckBox, shown: SetFilter) -> None:
        # The box shows the filter as it is, until the change has gone through.
        switch.setChecked(shown.on)
        self._take(structs.replace(shown, on=not shown.on))

    def _take(self, step: Step) -> None:
        change_data(self, self._document, lambda: [step])

    def _edit(self, shown: SetFilter) -> None:
        from gui.prepare.filter_dialog import FilterDialog

        FilterDialog(self, self._document, editing=shown).open()
