"""Exporting an R script, of one analysis or of the whole project."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.core.text import Message, current_language, joined, msg, tr
from analysis.data.project import Analysis
from analysis.scripts.export import SUFFIX, Asked, data_folder, export_script
from gui.project.document import Document
from gui.widgets.jobs import runner_of
from gui.widgets.messages import announce, ask, inform
from gui.widgets.save_dialog import ask_where_to_save


def ask_for_script(window: QWidget, document: Document, current: str | None) -> None:
    analyses = document.project.analyses
    shown = [each for each in analyses if each.id == current]
    if not analyses:
        inform(window, msg("Make an analysis first: the script computes it again in R."))
    elif len(analyses) == 1 or not shown:
        save_script(window, document, analyses)
    else:
        ask(
            window,
            msg("The script computes the figures again in R, and says whether they agree. Which should it hold?"),
            (msg("The analysis shown"), lambda: save_script(window, document, shown)),
            (msg("The whole project"), lambda: save_script(window, document, analyses)),
        )


def save_script(window: QWidget, document: Document, analyses: Sequence[Analysis]) -> None:
    asked, own = [Asked(each.procedure, each.options, each.name) for each in analyses], document.path

    def write(path: Path) -> None:
        sheet, language = document.sheet, current_language()

        def report(remarks: list[Message]) -> None:
            said = msg("Saved “{name}”, with its data in “{folder}”.", name=path.name, folder=data_folder(path).name)
            (inform if remarks else announce)(window, joined("\n\n", (said, *remarks)))

        runner_of(window).submit(
            ("script", path),
            lambda: export_script(path, sheet.analysed, asked, language),
            report,
            title=tr("Saving “{name}”…", name=path.name),
            vital=True,
        )

    name = Path(own or document.project.origin).stem
    ask_where_to_save(window, tr("Export an R script"), name, {SUFFIX: tr("R script")}, write, own and own.parent)
