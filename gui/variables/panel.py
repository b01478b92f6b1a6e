"""The properties of one variable."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from analysis.core.options import Value
from analysis.core.text import Message, msg, render, tr
from analysis.data.browsing import Summary
from analysis.data.cells import number_or_word
from analysis.data.describing import KINDS
from analysis.data.identifying import identifies
from analysis.data.step_titles import rule_text
from analysis.data.steps import Describe, Description, Rename
from analysis.data.table import Column, Kind, Level
from gui.builder.columns import level_choices, level_named
from gui.builder.inputs import Chooser
from gui.prepare.fields import form, split_list, text_field
from gui.project.background import change_data
from gui.project.document import Document
from gui.variables.levels import LevelsEditor
from gui.widgets.layouts import column, frame, row
from gui.widgets.messages import button, label

TYPES: dict[str, Message] = {
    Kind.CONTINUOUS: KINDS[Kind.CONTINUOUS],
    Kind.CATEGORICAL: KINDS[Kind.CATEGORICAL],
    "ordered": msg("Ordered categories"),
    "several": msg("Several answers"),
    Kind.DATE: KINDS[Kind.DATE],
    Kind.TEXT: KINDS[Kind.TEXT],
}


class VariablePanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._column: Column | None = None
        self._question_on: str | None = None
        self.name, self.label, self.unit = map(text_field, (tr("Name"), tr("Label"), tr("Unit")))
        self.label.setPlaceholderText(tr("Shown in results"))
        self.codes = text_field(tr("Missing codes"), tr("For example: 999; ND"))
        self.kind, self.reference = Chooser(tr("Type")), Chooser(tr("Reference"))
        self.levels = LevelsEditor()
        self._form = form(self.name, self.label, self.unit, self.kind, self.codes, self.reference)
        self.identifying = QCheckBox(tr("Identifies a person"))
        self.identifying.setToolTip(tr("Its values stay out of reports, copied tables and saved figures."))
        self.identifying.clicked.connect(lambda ticked: self._describe(Description(identifying=ticked)))
        self._form.addRow("", self.identifying)
        self.question, self.definition = label(wrap=True), label(wrap=True, selectable=True)
        self.settle = button(tr("Settle this…"), self._settle)
        self._doubt, self._derived = frame("warning"), frame("info")
        column(self.question, row(self.settle, None), on=self._doubt, margin=8)
        column(
            self.definition, row(button(tr("Edit the definition…"), self._redefine), None), on=self._derived, margin=8
        )
        layout = column(self._doubt, self._form, self._derived, self.levels, on=self, margin=12, spacing=10)
        layout.setStretchFactor(self.levels, 1)
        layout.addStretch(0)
        for field in (self.name, self.label, self.unit, self.codes):
            field.editingFinished.connect(self.commit)
        self.kind.chosen.connect(self._convert)
        self.reference.chosen.connect(lambda value: self._describe(Description(reference=value)))
        self.levels.described.connect(self._describe)

    def show_variable(self, shown: Column | None, summary: Summary | None) -> None:
        before, self._column = self._column, shown
        self.setEnabled(shown is not None)
        if shown is None:
            return
        # A renaming may go through while the next field is being typed.
        same = before is not None and (shown.name == before.name or shown.values is before.values)
        codes = "; ".join(render(Level(code).title) for code in shown.missing)
        texts = {self.name: shown.name, self.label: shown.label, self.unit: shown.unit, self.codes: codes}
        for field, text in texts.items():
            # A summary that arrives while the user types must not wipe the typing.
            if not (same and field.isModified()):
                field.setText(text)
        self.kind.offer(TYPES.items(), _type_of(shown))
        self.identifying.setChecked(identifies(shown))
        self._show_levels(shown, summary)
        doubt = summary and summary.doubt
        self._question_on = doubt.question_on if doubt else None
        self._doubt.setVisible(bool(doubt))
        self.settle.setVisible(bool(self._question_on))
        self.question.setText(render(doubt.message) if doubt else "")
        derivation = self._document.sheet.derived.get(shown.name)
        self._derived.setVisible(derivation is not None)
        self.definition.setText(render(rule_text(derivation.rule)) if derivation else "")

    def _show_levels(self, shown: Column, summary: Summary | None) -> None:
        categorical = shown.kind is Kind.CATEGORICAL
        self._form.setRowVisible(self.reference, categorical and not shown.several)
        self.levels.setVisible(categorical)
        if categorical:
            self.reference.offer([(None, msg("Automatic")), *level_choices(shown)], level_named(shown, shown.reference))
            self.levels.show_levels(shown, summary)

    def commit(self) -> None:
        """Apply what has been typed and not yet entered."""
        for field in (self.label, self.unit, self.codes, self.name):
            if field.isModified() and self._column is not None:
                field.setModified(False)
                self._enter(field, self._column, field.text().strip())

    def _enter(self, field: QLineEdit, shown: Column, text: str) -> None:
        if field is self.name:
            if text != shown.name:
                step = Rename(name=shown.name, to=text)
                change_data(self, self._document, lambda: [step], otherwise=self._restore_name)
        elif field is self.codes:
            self._describe(Description(missing=_codes(shown, text)))
        elif text != (shown.label if field is self.label else shown.unit):
            self._describe(Description(label=text) if field is self.label else Description(unit=text))

    def _restore_name(self) -> None:
        if self._column is not None:
            self.name.setText(self._column.name)

    def _describe(self, changes: Description) -> None:
        if self._column is not None:
            step = Describe(name=self._column.name, changes=changes)
            change_data(self, self._document, lambda: [step])

    def _convert(self, chosen: str) -> None:
        if self._column is None or chosen == _type_of(self._column):
            return
        # The list shows the new type only once the change has gone through.
        self.kind.offer(TYPES.items(), _type_of(self._column))
        kind = Kind.CATEGORICAL if chosen in ("ordered", "several") else Kind(chosen)
        self._describe(Description(kind=kind, ordered=chosen == "ordered", several=chosen == "several"))

    def _settle(self) -> None:
        from gui.importing import settle

        if self._question_on:
            settle(self, self._document, self._question_on)

    def _redefine(self) -> None:
        from gui.prepare.actions import redefine

        if self._column is not None:
            redefine(self, self._document, self._column.name)


def _type_of(shown: Column) -> str:
    return "several" if shown.several else "ordered" if shown.ordered else shown.kind


def _codes(shown: Column, text: str) -> tuple[Value, ...]:
    """Among words, a code stays as it is typed: 099 is not 99."""
    words = shown.kind is Kind.TEXT or shown.has_worded_levels
    return tuple(code if words else number_or_word(code) for code in split_list(text))
