"""A report as a PDF. Its text can be searched, and its figures are drawings, sharp at any size."""

from PySide6.QtCore import QBuffer, QSizeF
from PySide6.QtGui import QPainter

from analysis.core.progress import checkpoint, stage
from analysis.reports.items import Outline
from gui.plots.printing import DENSITY, PIXELS_PER_CM, pdf_writer
from gui.reports.pages import Pages


def pdf_report(outline: Outline) -> bytes:
    with stage(0, 0.3):
        pages = Pages(outline)
    buffer = QBuffer()
    writer = pdf_writer(buffer, QSizeF(outline.paper.width_cm, outline.paper.height_cm) * 10, outline.title)
    with QPainter(writer) as painter:
        for index in range(len(pages)):
            checkpoint(0.3 + 0.7 * index / len(pages))
            if index:
                writer.newPage()
            painter.resetTransform()
            pages.paint(index, painter, DENSITY * PIXELS_PER_CM)
    return bytes(buffer.data().data())
