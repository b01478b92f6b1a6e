"""The colours, type and language in which a figure is drawn. Lengths are in pixels of 1/96 inch."""

from collections.abc import Mapping
from copy import copy

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetricsF, QPainter, QPen, qGray

from analysis.core.text import Text
from analysis.reports.written import one_line
from analysis.results.figure import Colour, Dash, Figure, Marker, Shade
from analysis.results.figure_contents import colours_used, palette_position
from gui.widgets import theme

# After Okabe and Ito, whose colours stay apart under the common kinds of colour blindness.
LIGHT_SERIES = ("#0072b2", "#e08e00", "#009e73", "#cc79a7", "#56b4e9", "#882255", "#999933", "#332288")
DARK_SERIES = ("#56b4e9", "#f0a830", "#2fc49a", "#e096c0", "#b5e0f7", "#c9628f", "#d6d26a", "#9488e8")
# Ordered grades run from pale to dark, which reads the same without colour.
GRADES = ("#eef4fa", "#a9cde6", "#4f9bcb", "#1c62a5", "#0a2a5c")
DASHES: dict[Dash, list[float]] = {"solid": [], "dashed": [4.0, 3.0], "dotted": [1.2, 2.2]}
GREY_MARKERS: tuple[Marker, ...] = ("dot", "ring", "triangle", "square", "diamond")
PRINT_FAMILIES = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
PRINT_PIXELS = 12

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


class Type:
    """A font, and plain text measured and written in it. QPainter reads no markup."""

    def __init__(self, font: QFont, pixels: int, *, bold: bool = False) -> None:
        self.font = QFont(font)
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        # Unhinted text keeps its width at every resolution, so one layout serves all formats.
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        # With ligatures, “effect” could not be found in a PDF, nor copied from it.
        self.font.setFeature(QFont.Tag("liga"), 0)
        self.metrics = QFontMetricsF(self.font)
        self.line = pixels * 1.25

    def width(self, text: str) -> float:
        return self.metrics.horizontalAdvance(text)

    def widest(self, texts: list[str]) -> float:
        return max(map(self.width, texts), default=0.0)

    def elided(self, text: str, width: float) -> str:
        """The middle gives way: labels that start alike differ at the end."""
        return self.metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width + 1)

    def wrapped(self, text: str, width: float, most_lines: int | None = None) -> list[str]:
        """With `most_lines`, what does not fit is elided; without, a long word is broken."""
        if self.width(text) <= width:
            return [text]
        words = text.split(" ")
        if not most_lines:
            words = [piece for word in words for piece in self._pieces(word, width)]
        lines: list[str] = []
        for word in words:
            if lines and (len(lines) == most_lines or self.width(f"{lines[-1]} {word}") <= width):
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return [self.elided(line, width) for line in lines] if most_lines else lines

    def _pieces(self, word: str, width: float) -> list[str]:
        if self.width(word) <= width:
            return [word]
        pieces = [""]
        for letter in word:
            if pieces[-1] and self.width(pieces[-1] + letter) > width:
                pieces.append("")
            pieces[-1] += letter
        return pieces

    def write(self, painter: QPainter, box: QRectF, lines: list[str], align: Qt.AlignmentFlag, colour: QColor) -> None:
        """Write lines centred vertically on the box, which does not clip them."""
        painter.setFont(self.font)
        painter.setPen(colour)
        share = {LEFT: 0.0, RIGHT: 1.0}.get(align, 0.5)
        baseline = box.center().y() - (len(lines) - 1) * self.line / 2 + self.metrics.capHeight() / 2
        for line in lines:
            slack = box.width() - self.width(line) if share else 0.0
            painter.drawText(QPointF(box.left() + share * slack, baseline), line)
            baseline += self.line


class Style:
    def __init__(self, font: QFont, pixels: int, colours: theme.Colours, language: str, *, on_paper: bool) -> None:
        self.language = language
        self.on_paper = on_paper
        self.em = float(pixels)
        self.body = Type(font, pixels)
        self.bold = Type(font, pixels, bold=True)
        self.small = Type(font, round(pixels * 0.9))
        self.paper = QColor(colours.paper)
        self.ink = QColor("black" if on_paper else colours.ink)
        self.muted = QColor(colours.muted)
        self.grid = faded(self.muted, 0.14)
        self._series = DARK_SERIES if colours.dark else LIGHT_SERIES
        self._parts = {"ink": self.ink, "muted": faded(self.muted, 0.8)}
        self._parts["alert"] = QColor("#ff7b54" if colours.dark else "#cf3f00")
        self.highlight = QColor("#9a7b00" if colours.dark else "#ffd83d")
        self._chosen: Mapping[int, str] = {}
        # In greyscale, the positions in the palette that the figure uses.
        self._greys: list[int] | None = None

    def of(self, figure: Figure) -> "Style":
        """With the figure's own colours."""
        own = copy(self)
        own._chosen = figure.look.palette
        own._greys = list(colours_used(figure)) if figure.look.grey else None
        if figure.look.grey:
            own.muted = QColor(*[qGray(self.muted.rgb())] * 3)
            own.grid = faded(own.muted, 0.14)
            own._parts = {"ink": self.ink, "muted": faded(own.muted, 0.8), "alert": self.ink}
        return own

    @classmethod
    def for_screen(cls, font: QFont, language: str) -> "Style":
        return cls(font, max(11, QFontInfo(font).pixelSize() - 1), theme.colours(), language, on_paper=False)

    @classmethod
    def for_print(cls, language: str, pixels: int = PRINT_PIXELS) -> "Style":
        return cls(QFont(PRINT_FAMILIES), pixels, theme.LIGHT, language, on_paper=True)

    @property
    def zoom(self) -> float:
        """How much larger than usual marks and lines are: they grow with the type."""
        return self.em / PRINT_PIXELS

    def words(self, text: Text) -> str:
        return one_line(text, self.language)

    def colour(self, colour: Colour) -> QColor:
        position = palette_position(colour)
        if position is not None and self._greys is not None:
            if isinstance(colour, Shade):
                return self.paler(self.ink, 0.04 + 0.86 * position / max(colour.count - 1, 1))
            others = len(self._greys) - 1
            return self.paler(
                self.ink, 1 - min(0.45 + 0.08 * others, 0.75) * self._rank(colour) / others if others > 0 else 0.7
            )
        if position is not None and QColor.isValidColorName(self._chosen.get(position, "")):
            return QColor(self._chosen[position])
        if isinstance(colour, Shade):
            stops = np.array([QColor(each).getRgb() for each in GRADES], float)
            place = colour.position / max(colour.count - 1, 1) * (len(GRADES) - 1)
            return QColor(*(round(np.interp(place, range(len(GRADES)), channel)) for channel in stops.T))
        return self._parts[colour] if isinstance(colour, str) else QColor(self._series[colour % len(self._series)])

    def _rank(self, colour: Colour) -> int:
        """In greyscale, which of the figure's series it is: each has its own dashes and marker."""
        return self._greys.index(colour) if self._greys and isinstance(colour, int) and colour in self._greys else 0

    def marker(self, marker: Marker, colour: Colour) -> Marker:
        return GREY_MARKERS[self._rank(colour) % len(GREY_MARKERS)] if marker == "dot" else marker

    def outline(self, fill: QColor, *, solid: bool = False) -> QPen:
        return self.pen(self.muted if solid else fill if self._greys is None else self.ink, 0.9)

    def paler(self, colour: QColor, strength: float) -> QColor:
        """The colour mixed with the paper's, and opaque."""
        share = strength * colour.alphaF()
        ink, paper = (np.array([each.red(), each.green(), each.blue()]) for each in (colour, self.paper))
        return QColor(*np.rint(share * ink + (1 - share) * paper).astype(int).tolist())

    def pen(self, colour: QColor, width: float = 1.0, dash: Dash = "solid") -> QPen:
        pen = QPen(colour, width * self.zoom)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dash != "solid":
            pen.setDashPattern(DASHES[dash])
        return pen

    def line_pen(self, colour: Colour, dash: Dash) -> QPen:
        """Once the palette comes round again, dashes tell lines of one colour apart."""
        if isinstance(colour, int) and dash == "solid":
            turn = colour // len(self._series) if self._greys is None else self._rank(colour)
            dash = list(DASHES)[turn % len(DASHES)]
        return self.pen(self.colour(colour), 1.1 if colour == "muted" else 1.8, dash)


def legible_on(fill: QColor) -> QColor:
    return QColor("black" if qGray(fill.rgb()) > 135 else "white")


def faded(colour: QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(colour.alphaF() * opacity)
    return result
