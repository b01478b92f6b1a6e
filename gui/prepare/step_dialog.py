"""The frame of a preparation dialog: its fields on the left, and on the right what they would do."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QDialog, QDialogButtonBox, QFrame, QListWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, tr
from analysis.data.previews import Preview, preview
from analysis.data.steps import Step
from analysis.data.table import Table
from gui.grid.view import GridView
from gui.manual.dialog import Dialog
from gui.project.background import compute
from gui.project.document import Document
from gui.widgets.buttons import ENTER
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import Part, column, em, refill, row, tab_in_reading_order
from gui.widgets.messages import label, literal

TYPING_PAUSE_MS = 200


def dialog_buttons(dialog: QDialog, verb: str) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.button(QDialogButtonBox.StandardButton.Ok).setText(literal(verb))
    buttons.button(QDialogButtonBox.StandardButton.Cancel).setText(tr("Cancel"))
    # It is bold once it is the default, and must be measured so.
    buttons.button(QDialogButtonBox.StandardButton.Ok).setProperty("role", "primary")
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


class Banner(QFrame):
    """Lines of text on a coloured ground. It hides while there are none."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self._lines = column(on=self, margin=8, spacing=5)
        self.hide()

    def say(self, lines: Sequence[Text]) -> None:
        refill(self._lines, *(label(line, wrap=True, selectable=True) for line in lines))
        self.setVisible(bool(lines))


class StepDialog(Dialog):
    manual_page = "preparing-data"
    manual_heading = "New variables"

    def __init__(self, parent: QWidget, document: Document, title: str, verb: str) -> None:
        super().__init__(parent.window(), title, self.manual_page, self.manual_heading)
        self.document, self.table = document, document.table
        self.grid, self.facts, self.warnings = GridView(tr("Preview")), Banner("info"), Banner("warning")
        self._buttons = dialog_buttons(self, verb)
        self.ok = self._buttons.button(QDialogButtonBox.StandardButton.Ok)
        # The steps of the fields as they stand, and what they give; None while that is being worked out.
        self._ready: tuple[Sequence[Step], Preview] | None = None
        self._accepting = False
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.refresh)
        document.data_changed.connect(self.reject)

    def steps(self) -> Sequence[Step]:
        """What the fields ask for. Raises Refusal while they are incomplete."""
        raise NotImplementedError

    def lay_out(self, explanation: str, *parts: Part, watched: Sequence[SignalInstance]) -> None:
        fields = QWidget()
        self.explanation = label(explanation, "muted", wrap=True)
        column(self.explanation, *parts, on=fields, spacing=10)
        shown = column(label(tr("Preview"), "strong"), self.warnings, self.facts, self.grid)
        shown.setStretchFactor(self.grid, 1)
        sides = row(fields, shown, spacing=18)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        column(sides, self._buttons, on=self, margin=16, spacing=12)
        self.resize(em(self, 62), em(self, 31))
        # Until it is polished, a list has rows without their padding, which would move at the first click.
        for listed in self.findChildren(QListWidget):
            listed.ensurePolished()
            listed.doItemsLayout()
        for signal in watched:
            signal.connect(self.changed)
        self.refresh()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        tab_in_reading_order(self)
        return super().focusNextPrevChild(forwards)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # In a list or a table, Enter picks or edits; it must not also close the dialog.
        entered = event.key() in ENTER
        if not (entered and isinstance(self.focusWidget(), QAbstractItemView | QComboBox)):
            super().keyPressEvent(event)

    def changed(self) -> None:
        self._ready, self._accepting = None, False
        runner_of(self).cancel("preview")
        self.ok.setEnabled(True)
        self._pause.start()

    def refresh(self) -> None:
        self._pause.stop()
        sheet = self.document.sheet
        try:
            steps = self.steps()
        except Refusal as refusal:
            self._show((), Preview(None, Table(), facts=[refusal.message]))
            return
        compute(
            self,
            sheet.table,
            "preview",
            lambda: preview(sheet, steps),
            lambda shown: self._show(steps, shown),
            lambda refusal: self._show((), Preview(None, Table(), warnings=[refusal.message])),
        )

    def _show(self, steps: Sequence[Step], shown: Preview) -> None:
        self._ready = steps, shown
        self.grid.source.show(shown.table, shown.keeps)
        self.grid.fit_columns()
        self.facts.say(shown.facts)
        self.warnings.say(shown.warnings)
        self.ok.setEnabled(shown.outcome is not None)
        if self._accepting:
            self.accept()

    def accept(self) -> None:
        """If the preview is behind the fields, the dialog closes once it has caught up."""
        self._accepting = self._ready is None
        if self._ready is None:
            self.refresh()
        elif self._ready[1].outcome:
            steps, shown = self._ready
            super().accept()
            self.take(steps, shown)

    def take(self, steps: Sequence[Step], shown: Preview) -> None:
        self.document.apply(*steps, sheet=shown.outcome)

    def done(self, result: int) -> None:
        if self.isVisible():
            self._pause.stop()
            runner_of(self).cancel("preview")
        super().done(result)
