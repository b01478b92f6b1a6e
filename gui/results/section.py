"""A section of a result: its heading, and its blocks with figures two abreast."""

from PySide6.QtWidgets import QGridLayout, QWidget

from analysis.results.figure import Figure
from analysis.results.result import Section
from gui.results.blocks import LEADING_VIEWS, VIEWS, Context, Slot
from gui.widgets.layouts import Fold, discard, laid_out_once
from gui.widgets.messages import tooltip


class SectionView(Fold):
    def __init__(self, section: Section, context: Context, *, leads: bool = False) -> None:
        """The section that `leads` is the answer, which has no heading."""
        super().__init__(section.title, QWidget(), folded=section.folded, role="section")
        self.heading.setHidden(leads)
        self.heading.setToolTip(tooltip(section.title))
        self._leads = leads
        self.slots: dict[str, Slot] = {}
        self._context = context
        self._places: list[tuple[Slot, int, int, int]] = []
        self._grid = QGridLayout(self.body)
        self._grid.setContentsMargins(0 if leads else 4, 0, 0, 0 if leads else 14)
        self._grid.setSpacing(16)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)

    def show_section(self, section: Section) -> None:
        """Blocks keep their slot, by key. Call `arrange` afterwards."""
        before, self.slots = self.slots, {}
        for block in section.blocks:
            reusable = block.key in before and type(before[block.key].block) is type(block)
            slot = self.slots[block.key] = (
                before.pop(block.key)
                if reusable
                else Slot(block, self._context, LEADING_VIEWS if self._leads else VIEWS)
            )
            slot.block = block
        for slot in before.values():
            discard(slot)

    def arrange(self, two_abreast: bool) -> None:
        slots = list(self.slots.values())
        halves = [two_abreast and isinstance(slot.block, Figure) and not slot.block.wide for slot in slots]
        places: list[tuple[Slot, int, int, int]] = []
        line, half_filled = -1, False
        for at, slot in enumerate(slots):
            # A figure with no neighbour takes the whole width.
            half = halves[at] and any(halves[max(at - 1, 0) : at] + halves[at + 1 : at + 2])
            beside = half and half_filled
            line += not beside
            places.append((slot, line, int(beside), 1 if half else 2))
            half_filled = half and not beside
        if places == self._places:
            return
        for slot, *_ in self._places:
            self._grid.removeWidget(slot)
        self._places = places
        with laid_out_once(self._grid):
            for slot, line, side, span in places:
                self._grid.addWidget(slot, line, side, 1, span)
                slot.show()
