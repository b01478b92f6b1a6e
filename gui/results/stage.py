"""One figure of a result, as large as the page, and following each new result."""

from PySide6.QtWidgets import QFrame, QWidget

from analysis.core.text import tr
from analysis.results.figure import Figure, Panels
from gui.results.blocks import Context, FigureBlock
from gui.widgets.layouts import column, discard, refill
from gui.widgets.messages import button


class EnlargedFigure(FigureBlock):
    def __init__(self, block: Figure | Panels, context: Context) -> None:
        super().__init__(block, context)
        self.figure.fill(True)

    def _make_size_button(self) -> QWidget:
        return button(tr("Back to the result (Esc)"), lambda: self._context.enlarged.emit(""))


class Stage(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.key = ""
        self.view: EnlargedFigure | None = None
        self._context = context
        self._column = column(on=self, margin=12)

    def show_figure(self, key: str) -> bool:
        """False, and nothing is shown, if the result has no such figure."""
        result = self._context.result
        block = next((each for each in result.blocks() if each.key == key), None) if result else None
        if not isinstance(block, Figure | Panels):
            if self.view:
                discard(self.view)
            self.key, self.view = "", None
            return False
        if key != self.key or self.view is None:
            self.key, self.view = key, EnlargedFigure(block, self._context)
            refill(self._column, self.view)
        self.view.show_block(block, self._context.figure_edits.get(key, {}))
        return True
