"""The room that a figure wants: for the words around its plot, and in height."""

from analysis.results.figure import Bars, Figure
from gui.plots.brackets import Brackets
from gui.plots.style import Style
from gui.plots.text_tables import MOST_ROWS, Below, Beside

# The most that the names on a vertical axis may take of the width.
TICK_LABEL_SHARE = 0.42


class Margins:
    """The words around one plot, apart from its axes."""

    def __init__(self, figure: Figure, style: Style, width: float) -> None:
        self._figure, self._style, self._width = figure, style, width
        self.beside, self.below = Beside(figure, style, width), Below(figure, style, width)
        self.brackets = Brackets(figure, style)
        self.above = self.beside.header + self.brackets.height

    def height(self, shared_rows: int) -> float:
        """The height at which the figure reads best. `shared_rows` counts the rows of panels that share its axes."""
        return self.plot_height(shared_rows) + self.above + self.below.height

    def plot_height(self, shared_rows: int) -> float:
        figure, width, em = self._figure, self._width, self._style.em
        # A page has less room to give than a pane that scrolls.
        tallest = (26 if self._style.on_paper else 36) * em
        if figure.beside:
            return max(self.beside.height, em) + 4.8 * em
        if figure.rows:
            return 36 * em if figure.rows > MOST_ROWS else (5.5 + max(figure.rows, 2) * self._pitch()) * em
        if shared_rows:
            least, most = (8 * em, 0.73 * tallest) if shared_rows > 1 else (16 * em, tallest)
            return min(max(0.8 * width, least), most)
        if figure.square:
            # The y axis takes more of the width than the x axis takes of the height.
            return min(width - 2 * em, tallest + 3 * em)
        # With its numbers at risk, a figure should still fit a small screen under the result's sentences.
        return min(max(0.66 * width, 20 * em), 26 * em if figure.below else tallest)

    def _pitch(self) -> float:
        """The height of a named row, in ems."""
        figure, style = self._figure, self._style
        if any(isinstance(layer, Bars) and layer.labels for layer in figure.layers):
            return 3.6
        names = [style.words(name) for _, name in figure.y.ticks or ()]
        if style.body.widest(names) > TICK_LABEL_SHARE * self._width:
            return 2.8
        return 1.9 if figure.rows <= 12 else 1.35
