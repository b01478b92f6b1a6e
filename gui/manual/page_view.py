"""One page of the manual, typeset from its Markdown."""

import re
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QColor,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
)
from PySide6.QtWidgets import QFrame, QTextBrowser, QTextEdit

from analysis.core.text import tr
from gui.manual.pages import folded
from gui.widgets.layouts import em
from gui.widgets.theme import colours

Markdown = QTextDocument.MarkdownFeature
LINE_HEIGHT_PERCENT = 115


def _is_code(block: QTextBlock) -> bool:
    return block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage)


class PageView(QTextBrowser):
    def __init__(self) -> None:
        # Links only emit `anchorClicked`: none is followed by Qt, so none can reach the network.
        super().__init__(openLinks=False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        # A bar that comes and goes leaves the next page laid out for the wrong width.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAccessibleName(tr("Page of the manual"))
        self._anchor: QTextBlock | None = None
        self.verticalScrollBar().actionTriggered.connect(self._let_go)

    def show_page(self, markdown: str, heading: int, query: str) -> None:
        """Scrolls to a heading, given by its position, and highlights the words of `query`."""
        document = self.document()
        self._anchor = None
        document.setMarkdown(markdown, Markdown.MarkdownDialectGitHub | Markdown.MarkdownNoHTML)
        document.setDocumentMargin(em(self, 1.3))
        self._typeset()
        self.setExtraSelections(list(self._highlights(folded(query).split())))
        self._anchor = [block for block in self._blocks() if block.blockFormat().headingLevel()][heading]
        self.setTextCursor(QTextCursor(self._anchor))
        self._keep_place()

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _typeset(self) -> None:
        editing = QTextCursor(self.document())
        editing.beginEditBlock()
        for block in self._blocks():
            if not QTextCursor(block).currentTable():
                self._space(block)
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                self._rule(table)
        editing.endEditBlock()

    def _space(self, block: QTextBlock) -> None:
        style = block.blockFormat()
        is_code = _is_code(block)
        style.setTopMargin(em(self, 1.2) if style.headingLevel() > 1 else 0)
        style.setBottomMargin(0 if is_code and _is_code(block.next()) else em(self, 0.3 if block.textList() else 0.6))
        if is_code:
            style.setBackground(QColor(colours().window))
            style.setNonBreakableLines(False)
        else:
            style.setLineHeight(LINE_HEIGHT_PERCENT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        QTextCursor(block).setBlockFormat(style)

    def _rule(self, table: QTextTable) -> None:
        style = table.format()
        style.setBorder(1)
        style.setBorderCollapse(True)
        style.setBorderBrush(QColor(colours().border))
        style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        style.setCellPadding(em(self, 0.35))
        style.setBottomMargin(em(self, 0.8))
        style.setTopMargin(em(self, 0.4))
        # At 100, rounding can bring a scroll bar.
        style.setWidth(QTextLength(QTextLength.Type.PercentageLength, 99))
        style.setHeaderRowCount(0)
        table.setFormat(style)
        for position in range(table.columns()):
            cell = table.cellAt(0, position)
            shaded = cell.format()
            shaded.setBackground(QColor(colours().window))
            cell.setFormat(shaded)

    def _highlights(self, words: list[str]) -> Iterator[QTextEdit.ExtraSelection]:
        if not words:
            return
        marked, pattern = QTextCharFormat(), re.compile("|".join(map(re.escape, words)))
        marked.setBackground(QColor(colours().selection))
        for block in self._blocks():
            # Sign by sign, so that positions stay those of the page.
            for found in pattern.finditer("".join(folded(sign)[:1] or sign for sign in block.text())):
                cursor, selection = QTextCursor(block), QTextEdit.ExtraSelection()
                cursor.setPosition(block.position() + found.start())
                cursor.setPosition(block.position() + found.end(), QTextCursor.MoveMode.KeepAnchor)
                selection.cursor, selection.format = cursor, marked
                yield selection

    def _keep_place(self) -> None:
        if self._anchor:
            layout = self.document().documentLayout()
            # Asking for the size lays out the whole page, and so gives the scroll bar its range.
            layout.documentSize()
            self.verticalScrollBar().setValue(round(layout.blockBoundingRect(self._anchor).top()) - em(self, 1.3))

    def scroll_to(self, position: int) -> None:
        self._let_go()
        self.verticalScrollBar().setValue(position)

    def _let_go(self) -> None:
        self._anchor = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._keep_place()
