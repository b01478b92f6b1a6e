"""A table leaves the window: for Word, or as numbers for a spreadsheet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QMimeData
from PySide6.QtWidgets import QApplication, QWidget

from analysis.core.files import write_whole
from analysis.core.text import render, tr
from analysis.reports.spreadsheet import numbers_tsv, workbook
from analysis.reports.tables import table_html, table_tsv
from analysis.results.table import ResultTable
from analysis.results.withholding import withheld
from gui.widgets.jobs import runner_of
from gui.widgets.messages import announce
from gui.widgets.save_dialog import ask_where_to_save


def copy_table(widget: QWidget, table: ResultTable, language: str) -> None:
    def written() -> tuple[str, str]:
        shared = withheld(table)
        return table_html(shared, language), table_tsv(shared, language)

    _copy(widget, written, tr("Table copied: paste it into Word or Excel."))


def copy_numbers(widget: QWidget, table: ResultTable, language: str) -> None:
    mark = QLocale.system().decimalPoint()
    _copy(
        widget, lambda: ("", numbers_tsv(withheld(table), language, mark)), tr("Numbers copied: paste them into Excel.")
    )


def _copy(widget: QWidget, written: Callable[[], tuple[str, str]], said: str) -> None:
    done = partial(_put_on_clipboard, widget.window(), said)
    runner_of(widget).submit("copy", written, done, title=tr("Copying the table"))


def _put_on_clipboard(window: QWidget, said: str, written: tuple[str, str]) -> None:
    data, (html, text) = QMimeData(), written
    if html:
        data.setHtml(html)
    data.setText(text)
    QApplication.clipboard().setMimeData(data)
    announce(window, said)


def save_as_workbook(widget: QWidget, table: ResultTable, language: str) -> None:
    window, sheet = widget.window(), tr("Table")

    def write(path: Path) -> None:
        content = workbook([(sheet, withheld(table))], language)
        write_whole(path, content)

    def save(path: Path) -> None:
        said = tr("“{name}” is ready.", name=path.name)
        runner_of(window).submit(
            path, partial(write, path), lambda _: announce(window, said), title=tr("Saving the table"), vital=True
        )

    ask_where_to_save(window, tr("Save the table"), render(withheld(table.title)), {".xlsx": "Excel"}, save)
