"""The place beside the builder and the result, where a lesson is followed or made."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QWidget

from analysis.core.text import Message, msg, tr
from gui.lessons.bench import Bench
from gui.widgets.layouts import column, discard, em, picture, refill, row, tab_in_reading_order
from gui.widgets.messages import ask, icon_button, label

# The most of the window's width that the panel starts with.
WIDEST_SHARE = 0.26


class LessonPanel(QDockWidget):
    """Neither it nor its window closes on unsaved work without asking `closing_question`."""

    closing_question: Message
    hides_analyses = True

    def __init__(self, window: QMainWindow, bench: Bench) -> None:
        super().__init__(window)
        self._window, self._bench = window, bench
        self.is_unsaved = False
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.setTitleBarWidget(QWidget())
        self.setWidget(holder := QWidget())
        self._holder = column(on=holder)
        # Its context menu would offer to hide the panel, with no way back.
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        bench.guard(self.may_close)

    def _lay_out(self, title: str, body: QWidget, footer: QHBoxLayout, *tools: QWidget) -> None:
        self.setAccessibleName(title)
        self._bench.enter(self.hides_analyses)
        close = icon_button("close", tr("Close the lesson"), self.leave)
        header = row(picture("lesson", em(self, 1.2)), label(title, "strong", wrap=True), *tools, close)
        header.setStretch(1, 1)
        for bar in (header, footer):
            bar.setContentsMargins(10, 6, 8, 6)
        panel = QWidget()
        column(header, body, footer, on=panel, spacing=0).setStretch(1, 1)
        refill(self._holder, panel)
        width = min(em(self, 20), round(self._window.width() * WIDEST_SHARE))
        self._window.resizeDocks([self], [width], Qt.Orientation.Horizontal)

    def save(self, then: Callable[[], object] | None = None) -> None:
        raise NotImplementedError

    def may_close(self, close: Callable[[], object]) -> bool:
        """If not, `close` is called once the work is saved or given up."""

        def give_up() -> None:
            self.is_unsaved = False
            close()

        if self.is_unsaved:
            ask(self, self.closing_question, (msg("Save"), partial(self.save, close)), (msg("Do not save"), give_up))
        return not self.is_unsaved

    def focusNextPrevChild(self, forwards: bool) -> bool:
        tab_in_reading_order(self)
        return super().focusNextPrevChild(forwards)

    def leave(self) -> None:
        """The project stays open, with the analyses that the lesson made."""
        if self.may_close(self.leave):
            self._bench.leave()
            discard(self)
