"""Figures on white, at a size in centimetres: as images, SVG and PDF. It needs no window, and runs in any thread."""

import math
from abc import ABC, abstractmethod
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QImageWriter, QPageSize, QPainter, QPainterStateGuard, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from analysis.core.errors import Refusal
from analysis.core.files import write_whole
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.reports.figure_edits import Print
from analysis.results.figure import Curves, Figure, Panels
from gui.plots.composition import Composition
from gui.plots.frames import draw_frames
from gui.plots.handles import draw_handle, handles_of
from gui.plots.marks import draw_marks
from gui.plots.scale import Plot
from gui.plots.style import CENTRE, Style

DPI = 300
PIXELS_PER_INCH = 96
PIXELS_PER_CM = PIXELS_PER_INCH / 2.54
DENSITY = DPI / PIXELS_PER_INCH
USUAL_CM = 12.0
WIDE_CM = 16.0
TALLEST_CM = 21.0
USUAL_PT = 9.0
SMALL_PT = 8.0
# Beyond this, curves go into a PDF or an SVG as an image: as lines, they take megabytes and stall its readers.
MOST_DRAWN_VERTICES = 15_000
BAND_DOTS, OVERLAP_DOTS = 128, 8


class Artwork(ABC):
    """Something drawn for paper. Its size is in pixels of 1/96 inch."""

    size: QSizeF
    title: str = ""

    @abstractmethod
    def paint(self, painter: QPainter, density: float = DENSITY) -> None: ...

    @property
    def size_cm(self) -> tuple[float, float]:
        return self.size.width() / PIXELS_PER_CM, self.size.height() / PIXELS_PER_CM

    def image(self, density: float = DENSITY) -> QImage:
        image = _white_image(self.size, density)
        with QPainter(image) as painter:
            painter.scale(density, density)
            self.paint(painter, density)
        dots_per_metre = round(density * PIXELS_PER_CM * 100)
        image.setDotsPerMeterX(dots_per_metre)
        image.setDotsPerMeterY(dots_per_metre)
        return image

    def file(self, suffix: str) -> bytes:
        """The suffix (.png, .tif, .svg or .pdf) gives the format."""
        if suffix in (".svg", ".pdf"):
            return self.svg() if suffix == ".svg" else self.pdf()
        return encoded(self.image(), b"png" if suffix == ".png" else b"tiff")

    def svg(self) -> bytes:
        # SVG 1.1, unlike SVG Tiny, can clip the data to the axes.
        generator, buffer = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer()
        generator.setOutputDevice(buffer)
        generator.setResolution(PIXELS_PER_INCH)
        generator.setSize(QSize(math.ceil(self.size.width()), math.ceil(self.size.height())))
        generator.setViewBox(QRectF(0, 0, self.size.width(), self.size.height()))
        generator.setTitle(self.title)
        generator.setDescription("Clinistat")
        with QPainter(generator) as painter:
            painter.fillRect(generator.viewBoxF(), Qt.GlobalColor.white)
            self.paint(painter)
        return bytes(buffer.data().data())

    def pdf(self) -> bytes:
        buffer = QBuffer()
        writer = pdf_writer(buffer, QSizeF(*self.size_cm) * 10, self.title)
        with QPainter(writer) as painter:
            painter.scale(DENSITY, DENSITY)
            self.paint(painter)
        return bytes(buffer.data().data())


class Proof(Artwork):
    """A figure laid out for paper. In a report its title goes in the caption, so it is not `titled`."""

    def __init__(self, figure: Print, language: str, *, titled: bool) -> None:
        drawing = figure.drawing
        panelled = isinstance(drawing, Panels)
        width_cm = figure.width_cm or (
            WIDE_CM if isinstance(drawing, Panels) or drawing.wide or drawing.rows else USUAL_CM
        )
        small = panelled or width_cm < 10 or (isinstance(drawing, Figure) and drawing.beside)
        # It is laid out in the usual type and then scaled, so that lines, marks and gaps keep in step with the type.
        self._scale = (figure.font_pt or (SMALL_PT if small else USUAL_PT)) / USUAL_PT
        self._style = Style.for_print(language)
        self._composition = Composition(drawing, self._style)
        self.title = self._style.words(drawing.title)
        width = width_cm * PIXELS_PER_CM / self._scale
        self._heading = self._style.bold.wrapped(self.title, width - 8, 4) if titled and self.title else []
        self._top = len(self._heading) * self._style.bold.line + 6 * bool(self._heading)
        natural = min((self._composition.height_for(width) + self._top) * self._scale, TALLEST_CM * PIXELS_PER_CM)
        self.size = QSizeF(width_cm * PIXELS_PER_CM, figure.height_cm * PIXELS_PER_CM or natural)

    def paint(self, painter: QPainter, density: float = DENSITY) -> None:
        with QPainterStateGuard(painter):
            painter.scale(self._scale, self._scale)
            self._paint_scaled(painter, density * self._scale)

    def _paint_scaled(self, painter: QPainter, density: float) -> None:
        style, size = self._style, self.size / self._scale
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering)
        style.bold.write(painter, QRectF(0, 2, size.width(), self._top), self._heading, CENTRE, style.ink)
        painter.translate(0, self._top)
        layout = self._composition.arrange(size - QSizeF(0, self._top))
        plots = [cell.plot for cell in layout.cells]
        for plot in filter(_is_dense, plots):
            self._draw_as_image(painter, plot, density)
        draw_frames(painter, self._composition, layout)
        for plot in plots:
            if not _is_dense(plot):
                self._draw_data(painter, plot, density)
            # A ring without a label is only something to drag.
            for handle in (each for each in handles_of(plot) if each.label or each.track is None):
                draw_handle(painter, plot, handle, handle.value, style, focused=False)
        for legend in layout.legends:
            legend.draw(painter)

    def _draw_data(self, painter: QPainter, plot: Plot, density: float) -> None:
        for _ in draw_marks(painter, plot, self._style, density):
            checkpoint()

    def _draw_as_image(self, painter: QPainter, plot: Plot, density: float) -> None:
        """In bands, since Qt holds up every thread while it compresses one. Opaque, they can overlap and hide seams."""
        area = plot.area
        image = _white_image(area.size(), density)
        with QPainter(image) as inner:
            inner.setRenderHint(QPainter.RenderHint.Antialiasing)
            inner.scale(density, density)
            inner.translate(-area.topLeft())
            self._draw_data(inner, plot, density)
        for top in range(0, image.height(), BAND_DOTS):
            band = image.copy(0, top, image.width(), min(BAND_DOTS + OVERLAP_DOTS, image.height() - top))
            painter.drawImage(QRectF(area.topLeft() + QPointF(0, top / density), QSizeF(band.size()) / density), band)


def _is_dense(plot: Plot) -> bool:
    return sum(layer.y.size for layer in plot.figure.layers if isinstance(layer, Curves)) > MOST_DRAWN_VERTICES


def _white_image(size: QSizeF, density: float) -> QImage:
    image = QImage((size * density).toSize(), QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    return image


def pdf_writer(buffer: QBuffer, page_mm: QSizeF, title: str) -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(DPI)
    writer.setPageSize(QPageSize(page_mm, QPageSize.Unit.Millimeter, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator("Clinistat")
    return writer


def encoded(image: QImage, image_format: bytes = b"png") -> bytes:
    buffer = QBuffer()
    writer = QImageWriter(buffer, image_format)
    # For TIFF, LZW, which journals ask for. For PNG, zlib's second level: the default is slower for little gain.
    writer.setCompression(1 if image_format == b"tiff" else 25)
    if not writer.write(image.convertToFormat(QImage.Format.Format_RGB888)):
        raise Refusal(msg("The image could not be made ({cause}).", cause=writer.errorString()))
    return bytes(buffer.data().data())


def save_figure(figure: Print, path: Path, language: str) -> None:
    content = Proof(figure, language, titled=True).file(path.suffix.lower())
    write_whole(path, content)
