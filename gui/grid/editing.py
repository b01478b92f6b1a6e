"""Typing, clearing, copying and pasting in the grid."""

import csv
import io
import json
from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import current_language, msg, render, tr
from analysis.data.cells import cells_of, typed_cells
from analysis.data.spelling import inert
from analysis.data.steps import MOST_ADDED_ROWS, AddRows, DeleteRows, EditCells, Step
from analysis.data.table import Column, Kind, Table
from gui.grid.view import GridView
from gui.project.background import change_data, compute
from gui.project.document import Document
from gui.widgets.messages import show_refusal

# The copied cells as they are, for pasting back: the plain text has marks that keep spreadsheets from running it.
OWN_FORMAT = "application/x-clinistat-cells"
MOST_COPIED_CELLS = 2_000_000


class Editing(QObject):
    def __init__(self, view: GridView, document: Document) -> None:
        super().__init__(view)
        self._view, self._model, self._document = view, view.source, document
        self._model.typed.connect(self._enter)

    def _enter(self, row: int, position: int, text: str) -> None:
        column = self._model.table.columns[position]
        step = EditCells(name=column.name, rows=(row,), values=typed_cells(column, [text], current_language()))
        change_data(self._view, self._document, lambda: [step])

    def clear(self) -> None:
        self._fill("")

    def _fill(self, text: str, language: str | None = None) -> None:
        table, derived, blocks = self._model.table, self._model.derived, self._view.selected_blocks()
        order = self._model.table_rows(table.rows)
        # Across whole rows, the computed variables look after themselves.
        columns = [position for position in self._view.selected_columns() if table.names[position] not in derived]

        def edit(position: int) -> Step:
            column = table.columns[position]
            rows = np.concatenate([order[rows.start : rows.stop] for rows, across in blocks if position in across])
            return EditCells(
                name=column.name, rows=tuple(np.unique(rows).tolist()), values=typed_cells(column, [text], language)
            )

        positions = columns or self._view.selected_columns()
        change_data(self._view, self._document, lambda: list(map(edit, positions)))

    def delete_rows(self, reason: str = "") -> None:
        if len(rows := np.sort(self._view.selected_rows())):
            change_data(self._view, self._document, lambda: [DeleteRows(rows=tuple(rows.tolist()), reason=reason)])

    def restore(self) -> None:
        """Give the selected cells that were corrected their former values."""
        sheet, blocks = self._document.sheet, self._view.selected_blocks()
        order = self._model.table_rows(sheet.table.rows)

        def edits() -> Iterator[Step]:
            for position, name in enumerate(sheet.table.names):
                chosen = [order[rows.start : rows.stop] for rows, across in blocks if position in across]
                if chosen and (corrected := sheet.corrected(name)) is not None:
                    rows = np.intersect1d(np.concatenate(chosen), np.flatnonzero(corrected))
                    if len(rows):
                        yield EditCells(
                            name=name, rows=tuple(rows.tolist()), values=cells_of(sheet.former[name].take(rows))
                        )

        change_data(self._view, self._document, lambda: list(edits()))

    def copy(self, *, with_names: bool = False) -> None:
        rows = self._view.selected_rows()
        columns = [self._model.table.columns[position] for position in self._view.selected_columns()]
        if len(rows) * len(columns) > MOST_COPIED_CELLS:
            message = msg("At most {most} cells can be copied. Export the data instead.", most=MOST_COPIED_CELLS)
            show_refusal(self._view, Refusal(message))
        elif columns:
            block = Table(tuple(column.take(rows) for column in columns))
            compute(self._view, block, "copy", lambda: _written(block, with_names), _to_clipboard, title=tr("Copying…"))

    def paste(self) -> None:
        """From the top left of the selection. One cell fills the selection, and rows are added as needed."""
        from analysis.data.readers import pasted_rows

        held, blocks = QGuiApplication.clipboard().mimeData(), self._view.selected_blocks()
        if not held or not blocks:
            return
        own = bytes(held.data(OWN_FORMAT).data())
        lines = json.loads(own) if own else pasted_rows(held.text())
        language = current_language() if own else None
        if len(lines) == 1 and len(lines[0]) == 1:
            self._fill(lines[0][0], language)
        elif lines:
            table, top = self._model.table, min(rows.start for rows, _ in blocks)
            below = self._model.table_rows(table.rows[top : top + len(lines)]).tolist()
            columns = table.columns[self._view.selected_columns()[0] :]
            derived = self._model.derived
            change_data(self._view, self._document, lambda: _pasting(lines, language, columns, below, derived))


def _pasting(
    lines: list[list[str]], language: str | None, columns: Sequence[Column], rows: list[int], derived: frozenset[str]
) -> list[Step]:
    width, added, length = max(map(len, lines)), len(lines) - len(rows), len(columns[0])
    if width > len(columns):
        raise Refusal(msg("The pasted block is wider than the columns to the right. Add variables first."))
    if added > MOST_ADDED_ROWS:
        raise Refusal(msg("Pasting can add at most {most} rows. Open the block as new data.", most=MOST_ADDED_ROWS))
    targets = (*rows, *range(length, length + added))
    edits = [
        EditCells(
            name=column.name, rows=targets, values=typed_cells(column, [_at(line, offset) for line in lines], language)
        )
        for offset, column in enumerate(columns[:width])
        if width == 1 or column.name not in derived
    ]
    return [AddRows(count=added), *edits] if added else [*edits]


def _at(line: list[str], offset: int) -> str:
    return line[offset] if offset < len(line) else ""


def _written(block: Table, with_names: bool) -> tuple[str, bytes]:
    cells, guarded = [], []
    for index, column in enumerate(block.columns):
        checkpoint(index / len(block.columns))
        cells.append([render(column.cell(row)) for row in range(len(block))])
        numbers = ~np.isnan(column.values) if column.kind is Kind.CONTINUOUS else np.zeros(len(block), bool)
        guarded.append([cell if number else inert(cell) for cell, number in zip(cells[-1], numbers, strict=True)])
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([map(inert, block.names)] if with_names else [])
    writer.writerows(zip(*guarded, strict=True))
    return text.getvalue(), json.dumps(list(zip(*cells, strict=True))).encode()


def _to_clipboard(written: tuple[str, bytes]) -> None:
    held = QMimeData()
    held.setText(written[0])
    held.setData(OWN_FORMAT, written[1])
    QGuiApplication.clipboard().setMimeData(held)
