"""A report's pages, as they will be printed. Only those in view are painted, and never on the window's thread."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import render, tr
from analysis.reports.items import Outline
from gui.plots.style import faded
from gui.reports.pages import Pages
from gui.widgets.jobs import once_painted, runner_of
from gui.widgets.layouts import em
from gui.widgets.theme import colours

GAP = 12
IMAGES_KEPT = 12


class PagePreview(QAbstractScrollArea):
    laid_out = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName(tr("Preview of the pages"))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumWidth(em(self, 20))
        self.pages: Pages | None = None
        self.images: dict[int, QImage] = {}
        self._runner, self._word = runner_of(parent), tr("Computing…")
        self._laying_out = False
        self._soon = QTimer(self, singleShot=True, interval=30)
        self._soon.timeout.connect(self._paint_missing)

    def show_outline(self, make: Callable[[], Outline]) -> None:
        """The earlier pages stay in view until the new ones are ready."""
        wanted, width = self._in_view(), self._dots

        def work() -> tuple[Pages, dict[int, QImage]]:
            pages = Pages(make())
            return pages, {index: pages.image(index, width) for index in wanted if index < len(pages)}

        self._laying_out = True
        self._runner.submit(self, once_painted(self, work), self._take_pages, self._say, title="", owner=self)

    def stop(self) -> None:
        self._soon.stop()
        self._runner.cancel(self)

    def _take_pages(self, made: tuple[Pages, dict[int, QImage]]) -> None:
        (self.pages, self.images), self._laying_out = made, False
        self._fit()
        self.laid_out.emit()

    def _say(self, refusal: Refusal) -> None:
        self.pages, self._word, self._laying_out = None, render(refusal.message), False
        self._fit()

    @property
    def _width(self) -> int:
        return max(self.viewport().width() - 2 * GAP, GAP)

    @property
    def _dots(self) -> int:
        return round(self._width * self.devicePixelRatio())

    @property
    def _step(self) -> int:
        paper = self.pages.outline.paper if self.pages else None
        return round(self._width * (paper.height_cm / paper.width_cm if paper else 1)) + GAP

    def _in_view(self) -> range:
        top = self.verticalScrollBar().value()
        return range(top // self._step, (top + self.viewport().height()) // self._step + 1)

    def _fit(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, len(self.pages or ()) * self._step + GAP - height))
        bar.setPageStep(height)
        bar.setSingleStep(em(self, 2))
        self.viewport().update()

    def _missing(self) -> list[int]:
        shown = (index for index in self._in_view() if index < len(self.pages or ()))
        return [index for index in shown if index not in self.images or self.images[index].width() != self._dots]

    def _paint_missing(self) -> None:
        pages, wanted, width = self.pages, self._missing(), self._dots
        if pages and wanted and not self._laying_out:
            self._runner.submit(
                self, lambda: {index: pages.image(index, width) for index in wanted}, self._take, title="", owner=self
            )

    def _take(self, images: dict[int, QImage]) -> None:
        kept = [(index, image) for index, image in self.images.items() if index not in images]
        self.images = dict(kept[-IMAGES_KEPT:]) | images
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), faded(QColor(colours().muted), 0.25))
            if self.pages is None:
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(self.viewport().rect(), flags, self._word)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for index in (index for index in self._in_view() if index < len(self.pages)):
                sheet = QRect(
                    GAP, GAP + index * self._step - self.verticalScrollBar().value(), self._width, self._step - GAP
                )
                painter.fillRect(sheet, Qt.GlobalColor.white)
                if index in self.images:
                    painter.drawImage(sheet, self.images[index])
        if self._missing() and not self._runner.is_running(self):
            self._soon.start()
