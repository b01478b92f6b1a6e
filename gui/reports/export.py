"""Writing a report to a file. It needs no display, and runs in any thread."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication

from analysis.core.errors import Refusal
from analysis.core.files import replacing
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.reports.flow import FlowChart
from analysis.reports.outline import FigureItem, Outline, Picture, outline
from analysis.reports.reported import Reported
from analysis.reports.web_page import html_report
from gui.plots.printing import Artwork, Proof, encoded
from gui.plots.style import PRINT_FAMILIES
from gui.reports.flow_diagram import FlowDiagram
from gui.reports.pdf import pdf_report

MOST_THREADS = 4
FORMATS = {".docx": msg("Word document"), ".pdf": msg("PDF document"), ".html": msg("Web page")}


def export_report(
    path: Path, analyses: Sequence[Reported], language: str, *, title: str = "", notes: str = "", personal: bool = False
) -> None:
    """The suffix gives the format. Only with `personal` does the report name patients."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise Refusal(msg("A report's name must end with one of {suffixes}.", suffixes=list(FORMATS)))
    _start_qt()
    content = _written(outline(analyses, language, title=title, notes=notes, personal=personal), suffix)
    checkpoint(1.0)
    with replacing(path) as draft:
        draft.write_bytes(content)


def _start_qt() -> None:
    """Text needs Qt's fonts. On Windows only the native platform has any, and it needs no screen."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["clinistat", "-platform", "windows" if sys.platform == "win32" else "offscreen"])
    if not QFontMetrics(QFont(PRINT_FAMILIES)).inFontUcs4(ord("a")):
        raise Refusal(msg("A report needs a font, and this computer has none. Install one, such as Liberation Sans."))


def _written(report: Outline, suffix: str) -> bytes:
    if suffix == ".pdf":
        return pdf_report(report, partial(_artwork, language=report.language))
    figures = [item for item in report.items if isinstance(item, FigureItem)]
    # Most of the time goes in compressing the pictures, which Qt does without holding up other threads.
    pool = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        pictures = {item: pool.submit(_picture, item, report.language) for item in figures}
        if suffix == ".html":
            return html_report(report, lambda item: pictures[item].result())
        from analysis.reports.word import word_report

        return word_report(report, lambda item: pictures[item].result())
    finally:
        pool.shutdown(cancel_futures=True)


def _artwork(item: FigureItem, language: str) -> Artwork:
    if isinstance(item.figure, FlowChart):
        return FlowDiagram(item.figure, language)
    return Proof(item.figure, language, titled=False)


def _picture(item: FigureItem, language: str) -> Picture:
    artwork = _artwork(item, language)
    return Picture(encoded(artwork.image()), *artwork.size_cm)
