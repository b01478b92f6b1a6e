"""What a result's buttons make beside analyses: a project from its table, or patients' sheets."""

from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QWidget

from analysis.core.files import write_whole
from analysis.core.text import current_language, render, tr
from analysis.reports.settings import read_settings
from analysis.results.outputs import OpenData, SaveHandouts
from gui.shell.derived_data import open_derived
from gui.shell.host import Host
from gui.widgets.messages import announce
from gui.widgets.save_dialog import ask_where_to_save


def deliver(page: QWidget, action: OpenData | SaveHandouts) -> None:
    window = cast(Host, page.window())
    if isinstance(action, OpenData):
        open_derived(window, action)
    else:
        formats = {".pdf": tr("PDF document")}
        folder = window.saver.path and window.saver.path.parent
        ask_where_to_save(
            window, render(action.label), render(action.name), formats, partial(_save, window, action), folder
        )


def _save(window: Host, action: SaveHandouts, path: Path) -> None:
    from analysis.reports.handouts import handouts_outline
    from gui.reports.pdf import pdf_report

    language, paper = current_language(), read_settings(window.document.project.report).paper

    def write() -> None:
        content = pdf_report(handouts_outline(action.make(), language, paper))
        write_whole(path, content)

    def saved(_: None) -> None:
        announce(window, tr("Saved as “{name}”.", name=path.name))

    window.runner.submit(object(), write, saved, title=render(action.label), vital=True)
