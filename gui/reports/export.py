"""Writing a report to a file. It needs no display, and runs in any thread."""

import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication

from analysis.core.errors import Refusal
from analysis.core.files import write_whole
from analysis.core.progress import checkpoint, stage
from analysis.core.text import msg
from analysis.reports.items import Contents, FigureItem, Outline, Picture, TableItem
from analysis.reports.outline import outline
from analysis.reports.reported import Reported
from analysis.reports.study import FULL_REPORT, Study
from analysis.reports.web_page import html_report
from gui.plots.printing import encoded
from gui.plots.style import PRINT_FAMILIES
from gui.reports.pages import Pages
from gui.reports.pdf import pdf_report
from gui.reports.typesetter import artwork_of

MOST_THREADS = 4
FORMATS = {
    ".docx": msg("Word document"),
    ".pdf": msg("PDF document"),
    ".html": msg("Web page"),
    ".xlsx": msg("Excel workbook of the tables"),
}
_FIGURE_FILE = re.compile(r"Figure A?\d+")


def export_report(
    path: Path, analyses: Sequence[Reported], language: str, study: Study = FULL_REPORT, *, personal: bool = False
) -> None:
    """The suffix gives the format. Only with `personal` does the report name patients."""
    suffix, figure_suffix = path.suffix.lower(), study.settings.figure_files
    if suffix not in FORMATS:
        raise Refusal(msg("A report's name must end with one of {suffixes}.", suffixes=list(FORMATS)))
    _start_qt()
    report, share = outline(analyses, language, study, personal=personal), 0.6 if figure_suffix else 1.0
    with stage(0, share):
        content = _written(report, suffix)
    with stage(share, 1.0):
        figures = _figure_files(report, figure_suffix) if figure_suffix else {}
    checkpoint(1.0)
    write_whole(path, content)
    if figures:
        _save_figures(figures, figure_folder(path), figure_suffix)


def figure_folder(report: Path) -> Path:
    return report.with_name(f"{report.stem} - figures")


def _start_qt() -> None:
    """Text needs Qt's fonts. On Windows only the native platform has any, and it needs no screen."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["clinistat", "-platform", "windows" if sys.platform == "win32" else "offscreen"])
    if not QFontMetrics(QFont(PRINT_FAMILIES)).inFontUcs4(ord("a")):
        raise Refusal(msg("A report needs a font, and this computer has none. Install one, such as Liberation Sans."))


def _written(report: Outline, suffix: str) -> bytes:
    if suffix == ".pdf":
        return pdf_report(report)
    if suffix == ".xlsx":
        from analysis.reports.spreadsheet import workbook

        tables = (item for item in report.items if isinstance(item, TableItem))
        return workbook(((item.caption.name, item.source) for item in tables), report.language)
    # Most of the time goes in compressing the pictures, which Qt does without holding up other threads.
    pool = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        pictures = {item: pool.submit(_picture, item, report.language) for item in report.figures}
        if suffix == ".html":
            return html_report(report, lambda item: pictures[item].result())
        from analysis.reports.word import word_report

        with stage(0, 0.1):
            numbers = Pages(report).numbers if any(isinstance(item, Contents) for item in report.items) else {}
        with stage(0.1, 1):
            return word_report(report, lambda item: pictures[item].result(), numbers)
    finally:
        pool.shutdown(cancel_futures=True)


def _picture(item: FigureItem, language: str) -> Picture:
    artwork = artwork_of(item.figure, language)
    return Picture(encoded(artwork.image()), *artwork.size_cm)


def _figure_files(report: Outline, suffix: str) -> dict[str, bytes]:
    files = {}
    for position, item in enumerate(report.figures):
        checkpoint(position / len(report.figures))
        files[f"Figure {item.caption.label}"] = artwork_of(item.figure, report.language).file(suffix)
    return files


def _save_figures(figures: dict[str, bytes], folder: Path, suffix: str) -> None:
    try:
        folder.mkdir(exist_ok=True)
        # A number that an earlier export had, and this one has not, could be sent to a journal by mistake.
        for earlier in folder.glob(f"*{suffix}"):
            if _FIGURE_FILE.fullmatch(earlier.stem) and earlier.stem not in figures:
                earlier.unlink()
    except OSError as error:
        cause = error.strerror or str(error)
        raise Refusal(
            msg("The figures could not be saved in “{name}” ({cause}).", name=folder.name, cause=cause)
        ) from error
    for name, content in figures.items():
        write_whole(folder / f"{name}{suffix}", content)
