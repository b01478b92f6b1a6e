"""A result: its answer, then its details, folded.

A new result updates it in place, and only the blocks near the view are drawn.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from math import inf
from time import perf_counter
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from analysis.core.text import render, tr
from analysis.results.result import Notice, Result, Section, flow_sentences
from gui.results.blocks import Context, Slot
from gui.results.details import DetailsHeading, keyed_details
from gui.results.notices import ActionRow, NoticeView
from gui.results.paragraph import ParagraphView
from gui.results.section import SectionView
from gui.widgets.layouts import column, em, frame, laid_out_once, refill, settle_layouts
from gui.widgets.messages import label

# How long blocks may be drawn before the window gets its turn again.
TURN_SECONDS = 0.02
# A result may have a section for each of hundreds of variables.
MOST_NEW_SECTIONS = 10
# Below this, each of two figures would be too small to read.
TWO_ABREAST_FROM_EM = 60
# The block that has the focus, its neighbour, sentences with nothing to press, and the next.
SLOTS_AHEAD = 4
# Several screens' worth. Hundreds of plots would fill the memory, and take a second to delete.
MOST_BLOCKS_KEPT = 40


class ResultPane(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.context = Context(self)
        self.notices: list[NoticeView] = []
        self._sections: dict[tuple[str, int], SectionView] = {}
        self._waiting: deque[tuple[tuple[str, int], Section]] = deque()
        # The slot or section at the top of the view, and how far above the view it starts.
        self._anchor: tuple[QWidget, int] | None = None
        self._keeping_place = False
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self.title = ParagraphView("title")
        self.flow = ParagraphView()
        self.facts = ParagraphView("muted")
        self.answer = SectionView(Section("", ()), self.context, leads=True)
        self._checks, self._remarks, self._body = column(), column(), column(spacing=2)
        self._details_heading = DetailsHeading(lambda: self.sections, self._body)
        self._next_heading, self._next_steps = (
            label(tr("Next steps"), "heading"),
            ActionRow(self.context.action_taken.emit),
        )
        self._page = frame("paper")
        # The likeliest next step, such as the table of crude and adjusted effects, is one click from the top.
        self._first_step = ActionRow(self.context.action_taken.emit, "link")
        head = column(self.title, self.flow, self.facts, self._first_step, spacing=2)
        foot = column(self._next_heading, self._next_steps)
        parts = head, self._checks, self.answer, self._remarks, foot, self._details_heading, self._body, None
        column(*parts, on=self._page, spacing=12).setContentsMargins(16, 10, 12, 24)
        self.setWidget(self._page)
        self.setAccessibleName(tr("Result"))
        self.setProperty("role", "result")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._next_turn.timeout.connect(self._draw_some)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.verticalScrollBar().rangeChanged.connect(self._keep_place)

    @property
    def slots(self) -> dict[str, Slot]:
        return {key: slot for section in (self.answer, *self.sections) for key, slot in section.slots.items()}

    @property
    def sections(self) -> list[SectionView]:
        """Those of the details."""
        return list(self._sections.values())

    def show_result(self, result: Result, figure_edits: dict[str, Any]) -> None:
        before, self.context.result = self.context.result, result
        self.flow.setText(" ".join(map(render, flow_sentences(result.flow))))
        self.facts.setText(" ".join(map(render, result.facts)))
        self.facts.setVisible(bool(result.facts))
        self._show_notices(result.gravest_first)
        self._next_heading.setVisible(len(result.actions) > 1)
        self._first_step.show_actions(result.actions[:1])
        self._next_steps.show_actions(result.actions[1:])
        self.answer.show_section(Section("", result.main_blocks))
        self._show_sections(result)
        self.show_edits(figure_edits)
        if before is not None:
            self._draw_some()

    def _show_notices(self, notices: Sequence[Notice]) -> None:
        before, spare, self.notices = self.notices, list(self.notices), []
        for notice in notices:
            if view := next((each for each in spare if each.suits(notice)), None):
                spare.remove(view)
                view.show_notice(notice)
            self.notices.append(
                view or NoticeView(notice, self.context.action_taken.emit, self.context.rows_sought.emit)
            )
        if self.notices != before:
            # A remark does not change how the answer is read, so it follows it.
            refill(self._checks, *(view for view in self.notices if view.notice.level != "info"))
            refill(self._remarks, *(view for view in self.notices if view.notice.level == "info"))

    def show_edits(self, figure_edits: dict[str, Any]) -> None:
        self.context.figure_edits = figure_edits
        self._next_turn.start()

    def reveal(self, key: str) -> Any:
        """Unfold a block's section, draw the block and scroll to it. Returns its widget."""
        while self._waiting and key not in self.slots:
            self._add_waiting_sections()
        section = next(section for section in (self.answer, *self.sections) if key in section.slots)
        section.heading.setChecked(True)
        slot = section.slots[key]
        if not slot.is_current:
            slot.bring_up_to_date()
        settle_layouts()
        self._anchor = slot, -em(self, 2.5)
        self._keep_place()
        return slot.view

    def bring_new_into_view(self, before: Result) -> None:
        known = {block.key for block in before.blocks()}
        for section in self.sections:
            if not known.issuperset(section.slots):
                section.heading.setChecked(True)
        top = self.verticalScrollBar().value()
        settle_layouts()
        new = [slot for key, slot in self.slots.items() if key not in known]
        if new and new[0] not in self._slots_between(top, top + self.viewport().height() * 2 // 3):
            self.reveal(new[0].block.key)

    def go_to_top(self) -> None:
        self.verticalScrollBar().setValue(0)

    def go_to(self, section: SectionView) -> None:
        section.heading.setChecked(True)
        settle_layouts()
        self._anchor = section, 0
        self._keep_place()
        section.heading.setFocus()

    def _show_sections(self, result: Result) -> None:
        before, self._sections = self._sections, {}
        self._waiting, made = deque(keyed_details(result)), 0
        self._details_heading.setVisible(bool(self._waiting))
        # A first result waits for the next turn: this one may have built the whole page.
        while self._waiting and before and made < MOST_NEW_SECTIONS:
            key, section = self._waiting.popleft()
            made += key not in before
            view = self._sections[key] = before.get(key) or SectionView(section, self.context)
            view.show_section(section)
        if list(before) != list(self._sections):
            refill(self._body, *self._sections.values())
        self._arrange()
        if self._anchor and self._anchor[0] not in (*self.slots.values(), *self.sections):
            self._anchor = None

    def _add_waiting_sections(self) -> None:
        started = perf_counter()
        with laid_out_once(self._body):
            while self._waiting and perf_counter() - started < TURN_SECONDS:
                key, section = self._waiting.popleft()
                view = self._sections[key] = SectionView(section, self.context)
                view.show_section(section)
                view.arrange(self._two_abreast)
                self._body.addWidget(view)
                view.show()

    @property
    def _two_abreast(self) -> bool:
        return self.width() >= em(self, TWO_ABREAST_FROM_EM)

    def _arrange(self) -> None:
        for section in (self.answer, *self.sections):
            section.arrange(self._two_abreast)

    def _top_of(self, widget: QWidget) -> int:
        return widget.mapTo(self._page, QPoint(0, 0)).y()

    def _slots_between(self, top: int, bottom: int) -> list[Slot]:
        unfolded = (section for section in (self.answer, *self.sections) if section.body.isVisible())
        shown = [slot for section in unfolded for slot in section.slots.values()]
        first = bisect_right(shown, top, key=lambda slot: self._top_of(slot) + slot.height())
        return shown[first : bisect_left(shown, bottom, key=self._top_of)]

    def _near(self) -> list[Slot]:
        """Those in view, then those that a little scrolling would bring."""
        top, height = self.verticalScrollBar().value(), self.viewport().height()
        near = (*self._slots_between(top, top + height), *self._slots_between(top - height // 2, top + 3 * height // 2))
        return list(dict.fromkeys(near))

    @property
    def is_drawn(self) -> bool:
        return not self._next_turn.isActive()

    def _draw_some(self) -> None:
        started = perf_counter()
        settle_layouts()
        overdue = [slot for slot in self._near() if not slot.is_current]
        if self._waiting:
            self._next_turn.start()
            if not overdue:
                self._add_waiting_sections()
        for slot in overdue:
            self._next_turn.start()
            slot.bring_up_to_date()
            if perf_counter() - started > TURN_SECONDS:
                break
        self._release_distant_blocks()
        self._details_heading.name_button()
        settle_layouts()

    def _release_distant_blocks(self) -> None:
        drawn = [slot for slot in self.slots.values() if slot.view]
        if len(drawn) > MOST_BLOCKS_KEPT:
            top, near = self.verticalScrollBar().value(), self._near()
            drawn.sort(key=lambda slot: abs(self._top_of(slot) - top) if slot.isVisible() else inf)
            for slot in drawn[MOST_BLOCKS_KEPT:]:
                if slot not in near:
                    slot.release()

    def _scrolled(self, top: int) -> None:
        if not self._keeping_place:
            slot = next(iter(self._slots_between(top, top + self.viewport().height())), None) if top else None
            # Folded sections may lie between: one that the user unfolds must open downwards.
            slot = slot if slot and self._top_of(slot) <= top + em(self, 3) else None
            self._anchor = (slot, top - self._top_of(slot)) if slot else None
        self._next_turn.start()

    def _keep_place(self) -> None:
        """What the user is reading stays put when blocks above it change height."""
        if self._anchor and self._anchor[0].isVisible():
            self._keeping_place = True
            self.verticalScrollBar().setValue(self._top_of(self._anchor[0]) + self._anchor[1])
            self._keeping_place = False

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Tab must not skip the blocks that are not drawn yet."""
        focused = self.window().focusWidget()
        if focused and self._page.isAncestorOf(focused):
            top = self._top_of(focused)
            ahead = self._slots_between(top, self._page.height()) if forwards else self._slots_between(0, top)[::-1]
            for slot in ahead[:SLOTS_AHEAD]:
                if not slot.is_current:
                    slot.bring_up_to_date()
            settle_layouts()
        return super().focusNextPrevChild(forwards)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            bar = self.verticalScrollBar()
            bar.setValue(0 if event.key() == Qt.Key.Key_Home else bar.maximum())
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A scroll area already watches its page.
        if event.type() == QEvent.Type.LayoutRequest:
            self._next_turn.start()
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        super().resizeEvent(event)
        self._next_turn.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._next_turn.start()
