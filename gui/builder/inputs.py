"""Drop-down lists and number fields that hold plain Python values."""

import math
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QPaintEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QStyle, QStyledItemDelegate, QStyleOptionComboBox, QStylePainter

from analysis.core.number_format import format_number
from analysis.core.text import Text, current_language, render, tr
from analysis.data.cells import read_number
from gui.widgets.layouts import ProjectUndo, em
from gui.widgets.messages import tooltip

TYPING_PAUSE_MS = 500
MOST_LINES = 3


class Chooser(QComboBox):
    """A choice too long for its width takes more lines."""

    chosen = Signal(object)

    def __init__(self, name: Text) -> None:
        super().__init__()
        self._choices: list[tuple[Any, str]] = []
        self.setAccessibleName(render(name))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(3)
        self.setMaxVisibleItems(16)
        self.setPlaceholderText(tr("Choose…"))
        self.activated.connect(self._choose)

    def offer(self, choices: Iterable[tuple[Any, Text]], current: Any) -> None:
        written = [(value, render(title)) for value, title in choices]
        if written != self._choices:
            self._choices = written
            self.clear()
            self.addItems([title for _, title in written])
        self.setCurrentIndex(next((index for index, (value, _) in enumerate(written) if value == current), -1))
        self.setToolTip(tooltip(self.currentText()))
        self._make_room()

    def _text_area(self) -> tuple[QStyleOptionComboBox, QRect]:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, part = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        return option, self.style().subControlRect(control, option, part, self).adjusted(1, 0, -1, 0)

    @property
    def lines(self) -> int:
        option, area = self._text_area()
        if not option.currentIcon.isNull():
            return 1
        wrapped = self.fontMetrics().boundingRect(area, Qt.TextFlag.TextWordWrap, self.currentText())
        return min(max(round(wrapped.height() / self.fontMetrics().lineSpacing()), 1), MOST_LINES)

    def _make_room(self) -> None:
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.setMinimumHeight(self.sizeHint().height() + (self.lines - 1) * self.fontMetrics().lineSpacing())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.lines == 1:
            super().paintEvent(event)
            return
        (option, area), flags = self._text_area(), Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawItemText(
                area, flags, self.palette(), self.isEnabled(), self.currentText(), QPalette.ColorRole.Text
            )

    def _choose(self, index: int) -> None:
        self.chosen.emit(self._choices[index][0])

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + em(self, 2), em(self, 36)))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the builder must not change the model.
        event.ignore()


class NumberField(QLineEdit):
    """It announces a valid number once typing pauses, and turns red while its text is not one."""

    entered = Signal(object)

    def __init__(self, name: Text, empty: Text | None = None) -> None:
        """`empty` says what an empty field means; without it, a number is required."""
        super().__init__()
        self.minimum, self.maximum, self.whole = -math.inf, math.inf, False
        self._optional = empty is not None
        self._value: Any = None
        self.setAccessibleName(render(name))
        self.setPlaceholderText(render(empty or ""))
        self.installEventFilter(ProjectUndo(self))
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._announce)
        self.textEdited.connect(self._typed)
        self.editingFinished.connect(self._finish)

    def show_value(self, value: Any) -> None:
        if value != self._value or not self.hasFocus():
            self._value = value
            self._pause.stop()
            self._rewrite()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            # Typing 9 over 5 must not give 59. The click itself, which comes next, would undo the selection.
            QTimer.singleShot(0, self, self.selectAll)

    def _write(self, value: Any) -> str:
        return format_number(value, "exact", current_language())

    def _number(self, text: str) -> float | None:
        return read_number(text)

    def _read(self, text: str) -> Any:
        number = self._number(text)
        if number is None or not self.minimum <= number <= self.maximum or (self.whole and not number.is_integer()):
            raise ValueError(text)
        return int(number) if self.whole else number

    def _typed(self) -> None:
        self._pause.start()

    def _announce(self) -> None:
        self._pause.stop()
        try:
            value = None if self._optional and not self.text().strip() else self._read(self.text())
        except ValueError:
            self._mark(invalid=True)
            return
        self._mark(invalid=False)
        if value != self._value:
            self._value = value
            self.entered.emit(value)

    def _finish(self) -> None:
        if self.isModified():
            self._announce()
            self._rewrite()

    def _rewrite(self) -> None:
        self.setText("" if self._value is None else self._write(self._value))
        if not self.hasFocus():
            # A number too long for the field must show its first digits.
            self.setCursorPosition(0)
        self._mark(invalid=False)

    def _mark(self, *, invalid: bool) -> None:
        if invalid != bool(self.property("invalid")):
            self.setProperty("invalid", invalid)
            self.style().polish(self)


class PercentField(NumberField):
    """Its value and its limits are proportions."""

    def _write(self, value: Any) -> str:
        return super()._write(round(100 * value, 10))

    def _number(self, text: str) -> float | None:
        number = super()._number(text.strip().removesuffix("%"))
        return None if number is None else round(number / 100, 12)


class NumbersField(NumberField):
    """A rising list of numbers, separated by spaces or semicolons."""

    def __init__(self, name: Text, empty: Text, counts: range) -> None:
        super().__init__(name, empty)
        self._counts = counts

    def _write(self, value: Any) -> str:
        return "; ".join(map(super()._write, value))

    def _read(self, text: str) -> Any:
        numbers = sorted(map(super()._read, text.replace(", ", " ").replace(";", " ").split()))
        if len(numbers) not in self._counts:
            raise ValueError(text)
        return tuple(numbers)
