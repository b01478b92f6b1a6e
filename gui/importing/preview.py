"""The import preview: how a file was read, with every choice open to correction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QScrollArea, QSpinBox, QWidget

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import Message, Text, msg, plural, render, tr
from analysis.data.identifying import identifies
from analysis.data.questions import Question, open_question
from analysis.data.readers.settings import TOP_ROWS, ColumnSettings, Imported, Note, Settings
from analysis.data.table import Table
from gui.importing.preview_table import PreviewTable
from gui.importing.question import reading_choices
from gui.manual.dialog import Dialog
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, em, picture, refill, row
from gui.widgets.messages import button, label
from gui.widgets.open_dialog import ask_what_to_open

Reader = Callable[[Settings], Imported]
SEPARATORS = {",": msg("Comma"), ";": msg("Semicolon"), "\t": msg("Tab"), "|": msg("Vertical bar"), " ": msg("Space")}
MOST_LINES = 200
FILE_SWITCHES = ("units_row", "drop_footer", "fill_merged", "gather_boxes", "use_dictionary", "gather_rows")


@dataclass(frozen=True)
class ImportPreview:
    imported: Imported
    questions: dict[str, Question]


def previewed(read: Reader, settings: Settings) -> ImportPreview:
    imported = read(settings)
    return ImportPreview(
        imported, {each.name: asked for each in imported.table.columns if (asked := open_question(each))}
    )


class PreviewDialog(Dialog):
    chosen = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        title: str,
        read: Reader,
        settings: Settings,
        first: ImportPreview | Refusal,
        *,
        several_sheets: bool,
        folder: Path | None = None,
    ) -> None:
        super().__init__(parent, tr("Import {name}", name=title), "opening-data", "Checking the preview")
        self._read, self._settings, self._runner = read, settings, runner_of(parent)
        self._imported: Imported | None = None
        self._folder = folder
        # What the user has undone or answered, with the settings that take it back.
        self._reversible: list[tuple[Message, Callable[[], None]]] = []
        self.sheet, self.separator, self.header_row = QComboBox(), QComboBox(), QSpinBox()
        self.table, self.summary = PreviewTable(), label(role="muted")
        self.problem = label(role="problem", wrap=True, selectable=True)
        self._hint = label(msg("Several sheets hold data. Choose the one to import."), "strong")
        self._remarks, self._lines = QScrollArea(), column(spacing=2)
        self.accept_button = button(msg("Import"), self.accept, "primary")
        self.dictionary = button(msg("REDCap dictionary…"), self._ask_for_dictionary)
        self._lay_out()
        self._hint.setVisible(several_sheets)
        self._connect()
        if isinstance(first, Refusal):
            self._show_refusal(first)
        else:
            self._show(first)

    def _lay_out(self) -> None:
        for separator, title in SEPARATORS.items():
            self.separator.addItem(render(title), separator)
        self.header_row.setRange(0, TOP_ROWS)
        self.header_row.setSpecialValueText(tr("No header"))
        self.header_row.setKeyboardTracking(False)
        self.sheet.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        captions = {self.sheet: msg("Sheet"), self.separator: msg("Separator"), self.header_row: msg("Header row")}
        self._fields = {control: _captioned(caption, control) for control, caption in captions.items()}
        page = QWidget()
        column(self._lines, None, on=page, margin=6)
        self._remarks.setWidget(page)
        self._remarks.setWidgetResizable(True)
        buttons = QDialogButtonBox()
        buttons.addButton(self.accept_button, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(button(msg("Cancel"), self.reject), QDialogButtonBox.ButtonRole.RejectRole)
        self.accept_button.setDefault(True)
        fields, foot = row(*self._fields.values(), None, self.dictionary, spacing=18), row(self.summary, None, buttons)
        layout = column(
            self._hint, fields, self.problem, self.table, self._remarks, foot, on=self, margin=14, spacing=10
        )
        layout.setStretchFactor(self.table, 1)
        self._fields[self.sheet].hide()
        self.dictionary.hide()
        self.resize(em(self, 56), em(self, 36))

    def _connect(self) -> None:
        self.sheet.textActivated.connect(lambda name: self._start_over(Settings(sheet=name)))
        self.separator.activated.connect(lambda: self._start_over(Settings(separator=self.separator.currentData())))
        self.header_row.valueChanged.connect(
            lambda number: self._start_over(changed(self._settings, header_row=number, columns={}))
        )
        self.table.type_chosen.connect(lambda name, kind: self._change(name, type=kind))
        self._runner.abandoned.connect(self._abandoned)

    def done(self, result: int) -> None:
        self._runner.abandoned.disconnect(self._abandoned)
        self._runner.cancel(self)
        super().done(result)
        if result == QDialog.DialogCode.Accepted and self._imported:
            self.chosen.emit(self._imported)

    def _abandoned(self, slot: object) -> None:
        if slot is self:
            self.reject()

    def _ask_for_dictionary(self) -> None:
        def chosen(path: Path) -> None:
            self._change(None, dictionary=str(path), use_dictionary=True)

        ask_what_to_open(self, tr("Choose the REDCap data dictionary"), "CSV (*.csv)", chosen, folder=self._folder)

    def _start_over(self, settings: Settings) -> None:
        self._reversible.clear()
        self._reread(changed(settings, **dict.fromkeys(FILE_SWITCHES, True)))

    def _change(self, name: str | None, **changes: Any) -> None:
        """Change a column's settings or, without a name, the file's."""
        if name is not None:
            own = changed(self._settings.columns.get(name, ColumnSettings()), **changes)
            changes = {"columns": {**self._settings.columns, name: own}}
        self._reread(changed(self._settings, **changes))

    def _reread(self, settings: Settings) -> None:
        self._settings, self._imported = settings, None
        self.accept_button.setEnabled(False)
        self._remarks.setEnabled(False)
        self.summary.setText(tr("Reading…"))
        work = partial(previewed, self._read, settings)
        self._runner.submit(self, work, self._show, self._show_refusal, title=self.windowTitle(), owner=self)

    def _show_refusal(self, refusal: Refusal) -> None:
        self.problem.setText(str(refusal))
        self.problem.show()
        self.summary.clear()
        if self._settings.dictionary:
            self.dictionary.show()
        self.accept_button.setEnabled(False)
        self._show_lines([])

    def _show(self, preview: ImportPreview) -> None:
        imported = self._imported = preview.imported
        self.problem.hide()
        self.accept_button.setEnabled(True)
        self._show_choices(imported)
        self.table.show_table(imported.table)
        self.summary.setText(render(_size(imported.table)))
        questions = [partial(self._question_line, *asked) for asked in preview.questions.items()]
        notes = [partial(self._note_line, note) for note in imported.notes]
        self._show_lines([make() for make in (*questions, *_identifying_lines(imported.table), *notes)[:MOST_LINES]])

    def _show_choices(self, imported: Imported) -> None:
        self.dictionary.setVisible(imported.redcap)
        self.sheet.clear()
        self.sheet.addItems(imported.sheets)
        self.sheet.setCurrentText(imported.sheet or "")
        self.separator.setCurrentIndex(self.separator.findData(imported.separator))
        with QSignalBlocker(self.header_row):
            self.header_row.setValue(imported.header_row or 0)
        self._fields[self.sheet].setVisible(len(imported.sheets) > 1)
        self._fields[self.separator].setVisible(imported.separator is not None)
        self._fields[self.header_row].setVisible(imported.header_row is not None)

    def _show_lines(self, lines: list[QWidget]) -> None:
        for entry in self._reversible:
            lines.append(_line("undo", entry[0], button(msg("Change back"), partial(self._take_back, entry), "link")))
        refill(self._lines, *lines)
        self._remarks.setEnabled(True)
        self._remarks.setVisible(bool(lines))
        wrapped = sum(max(line.heightForWidth(self.width() - em(self, 4)), em(self, 1.7)) + 2 for line in lines[:7])
        self._remarks.setFixedHeight(em(self, 1.2) + min(wrapped, em(self, 11.4)))

    def _question_line(self, name: str, question: Question) -> QWidget:
        if question.kind == "uncomputed":
            return _line("warning", question.message)
        if question.kind not in ("decimal", "dates", "doubt"):
            later = msg(
                "“{name}” holds {values:exact}. You will be asked what that means when an analysis uses it.",
                name=name,
                values=question.values[:5],
            )
            return _line("warning", later)
        key, before = ("answer", "") if question.kind == "doubt" else (question.kind, None)
        answers = []
        for setting, title in reading_choices(question).items():
            said = msg("In “{name}”: {answer}", name=name, answer=title)
            answers.append(button(title, partial(self._decide, said, name, key, setting, before), "link"))
        return _line("warning", question.message, *answers)

    def _note_line(self, note: Note) -> QWidget:
        if note.switch is None:
            return _line("info", note.message)
        said = msg("Undone: {change}", change=note.message)
        undo = partial(self._decide, said, note.column, note.switch, False, True)
        return _line("info", note.message, button(msg("Undo this"), undo, "link"))

    def _decide(self, said: Message, name: str | None, key: str, value: object, before: object) -> None:
        self._reversible.append((said, partial(self._change, name, **{key: before})))
        self._change(name, **{key: value})

    def _take_back(self, entry: tuple[Message, Callable[[], None]]) -> None:
        self._reversible.remove(entry)
        entry[1]()


def _identifying_lines(table: Table) -> list[partial[QWidget]]:
    names = [column.name for column in table.columns if identifies(column)]
    said = msg(
        "Taken to identify a person, and kept out of reports: {names}. The Variables tab lets you change that.",
        names=names,
    )
    return [partial(_line, "identifying", said)] if names else []


def _size(table: Table) -> Message:
    rows = plural("{n} row", "{n} rows", len(table))
    return plural("{rows} and {n} column", "{rows} and {n} columns", len(table.columns), rows=rows)


def _captioned(caption: Message, control: QWidget) -> QWidget:
    holder, title = QWidget(), label(caption)
    title.setBuddy(control)
    control.setAccessibleName(render(caption))
    row(title, control, on=holder)
    return holder


def _line(symbol: str, text: Text, *actions: QWidget) -> QWidget:
    holder, words = QWidget(), label(text, wrap=True)
    row(picture(symbol, 16), words, *actions, on=holder, margin=2, spacing=8).setStretchFactor(words, 1)
    return holder
