"""The parts of the recordings' names, side by side: the values that each takes, and what it is."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from analysis.core.text import first_few, joined, msg, render
from analysis.data.recording_names import PARTS, Names, Part, Reading
from gui.builder.inputs import Chooser
from gui.widgets.layouts import column, refill, row
from gui.widgets.messages import label

MOST_VALUES_SHOWN = 3


class NameParts(QWidget):
    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.choosers: list[Chooser] = []
        self._values: list[QLabel] = []
        self._reading: Reading = ()
        self._row = row(on=self)

    def show_reading(self, names: Names, reading: Reading) -> None:
        if len(reading) != len(self.choosers):
            self.choosers, self._values = [], []
            refill(self._row, *map(self._part, range(len(reading))))
        self._reading = reading
        for chooser, shown, values, part in zip(self.choosers, self._values, names.columns, reading, strict=True):
            chooser.offer(PARTS.items(), part)
            shown.setText(render(joined(", ", first_few(sorted(values), MOST_VALUES_SHOWN))))

    def _part(self, place: int) -> QWidget:
        chooser, values, holder = Chooser(msg("Part {n} of the names", n=place + 1)), label(wrap=True), QWidget()
        chooser.chosen.connect(partial(self._choose, place))
        column(chooser, values, None, on=holder, spacing=4)
        holder.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.choosers.append(chooser)
        self._values.append(values)
        return holder

    def _choose(self, place: int, part: Part) -> None:
        self.changed.emit((*self._reading[:place], part, *self._reading[place + 1 :]))
