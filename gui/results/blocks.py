"""The widget of each kind of block, and the slot that makes it only once it comes near the view."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from analysis.core.journals import notation
from analysis.core.text import Text, current_language, render, tr
from analysis.reports.captions import captioned
from analysis.reports.figure_edits import companions
from analysis.reports.places import PLACES, parts_of
from analysis.reports.project_results import ProjectResults, no_other_analyses
from analysis.reports.settings import JOURNAL_TITLES, ReportSettings
from analysis.reports.table_edits import presented
from analysis.results.figure import Figure, Panels
from analysis.results.result import Block, Result, Sentences
from analysis.results.table import ResultTable
from gui.plots import FigureView
from gui.results.notices import ActionRow, help_button
from gui.results.paragraph import ParagraphView
from gui.results.table_dialog import TableDialog
from gui.results.table_output import copy_numbers, copy_table, save_as_workbook
from gui.results.table_view import ROWS_IN_VIEW, ResultTableView
from gui.widgets.choice_menu import ChoiceMenu
from gui.widgets.commands import open_under, passing_menu
from gui.widgets.layouts import Fold, column, discard, em, refill, row
from gui.widgets.messages import icon_button

MOST_SENTENCES_IN_VIEW = 20
MOST_SENTENCES_OF_ANSWER = 4


class Context(QObject):
    """What a result's blocks share: the result itself, and what the user asks for from within them."""

    action_taken = Signal(object)
    rows_clicked = Signal(object)
    # A table as it is shown, and the row and the column of one of its cells.
    cell_chosen = Signal(object, int, int)
    # The user asks to see these rows in the grid.
    rows_sought = Signal(object)
    # The key of the figure that is to fill the window, or "" for the whole result again.
    enlarged = Signal(str)
    option_dragged = Signal(str, float)
    option_set = Signal(str, object)
    figure_edited = Signal(str, object)
    journal_chosen = Signal(str)
    # A block's key, and its new place in the manuscript.
    placed = Signal(str, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self.figure_edits: dict[str, Any] = {}
        self.elsewhere: Callable[[], ProjectResults] = no_other_analyses
        self.settings = ReportSettings()
        self.places: dict[str, str] = {}

    @property
    def language(self) -> str:
        return notation(current_language(), self.settings.journal)

    def place_menu(self, parent: QWidget, key: str) -> QMenu:
        def place() -> str | None:
            parts = parts_of(self.result, self.places, self.settings) if self.result else []
            return next((part.place for part in parts if part.key == key), None)

        return ChoiceMenu(parent, tr("In the manuscript"), PLACES, place, partial(self.placed.emit, key))

    def siblings(self) -> tuple[dict[str, Figure], ProjectResults]:
        return companions(self.result, self.figure_edits) if self.result else {}, self.elsewhere()


class _Explained(QWidget):
    """A block with its “How to read this”."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.help = ParagraphView("help")
        self.help_button = help_button(self.help)

    def _explain(self, block: ResultTable | Figure | Panels) -> None:
        self.help.setText(render(block.help or ""))
        self.help_button.setVisible(block.help is not None)


class TableBlock(_Explained):
    def __init__(self, block: ResultTable, context: Context) -> None:
        super().__init__(context)
        self._block = block
        self.title = ParagraphView("strong")
        self.table = ResultTableView()
        self.notes = ParagraphView("muted")
        self.copy_button = icon_button("copy", tr("Copy the table, for Word or Excel"), self._copy)
        self.menu_button = icon_button(
            "more", tr("Copy, save or edit the table"), lambda: open_under(self.menu_button, self._menu())
        )
        heading = row(self.title, self.copy_button, self.menu_button, self.help_button, spacing=2)
        heading.setStretchFactor(self.title, 1)
        column(heading, self.help, self.table, self.notes, on=self, spacing=4)
        self.table.rows_clicked.connect(context.rows_clicked)
        self.table.cell_chosen.connect(self._tell_of_cell)
        self.table.option_set.connect(context.option_set)
        self.table.copy_pressed.connect(self._copy)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)

    def show_block(self, block: ResultTable, edits: dict[str, Any]) -> None:
        self._block, shown, language = block, presented(block, edits), self._context.language
        self._explain(block)
        self.title.setText(render(shown.title, language))
        self.table.show_table(shown, language)
        self.notes.setText("\n".join(render(note, language) for note in shown.notes))
        self.notes.setVisible(bool(shown.notes))

    def _tell_of_cell(self, row: int, column: int) -> None:
        self._context.cell_chosen.emit(self.table.table, row, column)

    def _menu(self) -> QMenu:
        menu, context = passing_menu(self), self._context
        menu.addAction(tr("Copy the table, for Word or Excel"), self._copy)
        menu.addAction(tr("Copy as numbers, one in each cell"), partial(self._send, copy_numbers))
        menu.addAction(tr("Save as an Excel workbook…"), partial(self._send, save_as_workbook))
        menu.addSeparator()
        menu.addAction(tr("Rename, group or hide…"), self._edit)
        styles = JOURNAL_TITLES, lambda: context.settings.journal, context.journal_chosen.emit
        menu.addMenu(ChoiceMenu(menu, tr("Journal style"), *styles))
        menu.addMenu(context.place_menu(menu, self._block.key))
        return menu

    def _show_menu(self, position: QPoint) -> None:
        self._menu().popup(self.table.viewport().mapToGlobal(position))

    def _copy(self) -> None:
        self._send(copy_table)

    def _send(self, send: Callable[[QWidget, ResultTable, str], None]) -> None:
        table, context = self.table.table, self._context
        shown = captioned(table, context.result, context.settings.population) if context.result else table
        send(self, shown, context.language)

    def _edit(self) -> None:
        key = self._block.key
        dialog = TableDialog(self, self._block, self._context.figure_edits.get(key, {}))
        dialog.edited.connect(partial(self._context.figure_edited.emit, key))
        dialog.open()


class FigureBlock(_Explained):
    def __init__(self, block: Figure | Panels, context: Context) -> None:
        super().__init__(context)
        self._block = block
        self.figure = FigureView(block, context.figure_edits.get(block.key), self)
        self.figure.siblings = context.siblings
        self.figure.addAction(context.place_menu(self, block.key).menuAction())
        self.figure.header.addWidget(self.help_button)
        self.figure.header.addWidget(self._make_size_button())
        column(self.figure, self.help, on=self, spacing=4)
        self.figure.rows_clicked.connect(context.rows_clicked)
        self.figure.option_dragged.connect(context.option_dragged)
        self.figure.edited.connect(self._edited)

    def _make_size_button(self) -> QWidget:
        return icon_button("enlarge", tr("Enlarge the figure"), lambda: self._context.enlarged.emit(self._block.key))

    def show_block(self, block: Figure | Panels, edits: dict[str, Any]) -> None:
        self._explain(block)
        if block is not self._block:
            self._block = block
            self.figure.set_figure(block)
        self.figure.set_edits(edits)
        self.figure.canvas.set_journal(self._context.settings.journal)

    def _edited(self, edits: dict[str, Any]) -> None:
        self._context.figure_edited.emit(self._block.key, edits)


class SentencesBlock(QWidget):
    role, most_in_view = "reading", MOST_SENTENCES_IN_VIEW

    def __init__(self, block: Sentences, context: Context) -> None:
        super().__init__()
        self._context = context
        self._lines: list[ParagraphView] = []
        self._text, self._buttons = column(spacing=6), ActionRow(context.action_taken.emit)
        self._rest = ParagraphView("reading")
        self._unwritten: Sequence[Text] = ()
        self._more = Fold(tr("The other sentences"), self._rest)
        self._more.heading.toggled.connect(self._write_rest)
        column(self._text, self._more, self._buttons, on=self)

    def show_block(self, block: Sentences, edits: dict[str, Any]) -> None:
        lines, rest = block.lines[: self.most_in_view], block.lines[self.most_in_view :]
        if len(lines) != len(self._lines):
            self._lines = self._lines[: len(lines)]
            self._lines += [ParagraphView(self.role) for _ in lines[len(self._lines) :]]
            refill(self._text, *self._lines)
        for widget, line in zip(self._lines, lines, strict=True):
            widget.setText(render(line, self._context.language))
        self._unwritten = rest
        self._write_rest(self._more.heading.isChecked())
        self._more.setVisible(bool(rest))
        self._buttons.show_actions(block.actions)

    def _write_rest(self, unfolded: bool) -> None:
        lines = self._unwritten if unfolded else ()
        self._rest.setText("\n".join(render(line, self._context.language) for line in lines))


class AnswerBlock(SentencesBlock):
    role, most_in_view = "answer", MOST_SENTENCES_OF_ANSWER


Views = dict[type, Callable[[Any, Context], QWidget]]
VIEWS: Views = {
    ResultTable: TableBlock,
    Figure: FigureBlock,
    Panels: FigureBlock,
    Sentences: SentencesBlock,
}
LEADING_VIEWS: Views = {**VIEWS, Sentences: AnswerBlock}


class Slot(QWidget):
    """Holds a block's place, and brings its widget up to date when asked."""

    def __init__(self, block: Block, context: Context, views: Views) -> None:
        super().__init__()
        self._views = views
        self.block = block
        self.view: Any = None
        self._context, self._column = context, column(None, on=self, spacing=0)
        self._shown: tuple[Block, dict[str, Any], str] | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMinimumHeight(em(self, _likely_lines(block)))

    @property
    def edits(self) -> dict[str, Any]:
        return self._context.figure_edits.get(self.block.key, {})

    @property
    def is_current(self) -> bool:
        return self._shown == (self.block, self.edits, self._context.settings.journal)

    def bring_up_to_date(self) -> None:
        # Marked first: a block that fails to draw must not be tried again at every scroll.
        self._shown = self.block, self.edits, self._context.settings.journal
        if self.view is None:
            self.view = self._views[type(self.block)](self.block, self._context)
            self._column.insertWidget(0, self.view)
            self.setMinimumHeight(0)
        try:
            self.view.show_block(self.block, self.edits)
        except Exception:
            # It still holds the figures of an earlier result.
            self.view.hide()
            raise
        self.view.show()

    def release(self) -> None:
        """Keep the place, and give up the widget until it is next wanted."""
        self.setMinimumHeight(self.height())
        discard(self.view)
        self.view = self._shown = None


def _likely_lines(block: Block) -> float:
    if isinstance(block, ResultTable):
        return 3.5 + 1.5 * min(len(block.rows), ROWS_IN_VIEW)
    return 1.5 * min(len(block.lines), MOST_SENTENCES_IN_VIEW) if isinstance(block, Sentences) else 19
