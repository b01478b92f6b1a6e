"""The size at which a figure is saved and reported, and the size of its type."""

from functools import partial
from typing import Any

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QDoubleSpinBox

from analysis.core.text import current_language, tr
from analysis.reports.figure_edits import LARGEST_CM, LARGEST_PT, SMALLEST_CM, SMALLEST_PT, Edits
from gui.plots.editor.page import Page
from gui.widgets.layouts import row
from gui.widgets.messages import button, label

# Width and height in centimetres, and type in points. Journals' columns are 8 to 9 cm wide; a slide is 16:9.
ONE_COLUMN = (8.5, 0.0, 8.0)
TWO_COLUMNS = (17.5, 0.0, 9.0)
SLIDE = (25.4, 14.3, 16.0)


class SizePage(Page):
    def __init__(self) -> None:
        super().__init__()
        presets = {tr("One column"): ONE_COLUMN, tr("Two columns"): TWO_COLUMNS, tr("Slide"): SLIDE}
        self.form.addRow(row(*(button(name, partial(self._set, *sizes)) for name, sizes in presets.items())))
        self.width_cm, self.height_cm = (_Size(SMALLEST_CM, LARGEST_CM, " cm") for _ in range(2))
        self.font_pt = _Size(SMALLEST_PT, LARGEST_PT, " pt")
        names = tr("Printed width"), tr("Printed height"), tr("Font size")
        for name, field in zip(names, (self.width_cm, self.height_cm, self.font_pt), strict=True):
            self.form.addRow(name, field)
            field.valueChanged.connect(self.changed)
        self.form.addRow(label(tr("Sizes apply when the figure is copied, saved or exported."), "muted", wrap=True))

    def _set(self, width_cm: float, height_cm: float, font_pt: float) -> None:
        self.width_cm.setValue(width_cm)
        self.height_cm.setValue(height_cm)
        self.font_pt.setValue(font_pt)

    def show_edits(self, edits: Edits) -> None:
        self._set(edits.width_cm, edits.height_cm, edits.font_pt)

    def fields(self) -> dict[str, Any]:
        return {"width_cm": self.width_cm.value(), "height_cm": self.height_cm.value(), "font_pt": self.font_pt.value()}


class _Size(QDoubleSpinBox):
    """A size, or 0 for the figure's own."""

    def __init__(self, smallest: float, largest: float, suffix: str) -> None:
        super().__init__(maximum=largest, decimals=1, singleStep=0.5, suffix=suffix)
        self._smallest = smallest
        self.setSpecialValueText(tr("Automatic"))
        self.setLocale(QLocale(current_language()))

    def stepBy(self, steps: int) -> None:
        """Nothing lies between automatic and the smallest size."""
        value = self.value() + steps * self.singleStep()
        self.setValue(value if value >= self._smallest else self._smallest if steps > 0 else 0.0)
