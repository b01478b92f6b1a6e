"""The range, ticks and scale of each axis, and the grid."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit

from analysis.core.number_format import format_number
from analysis.core.text import current_language, tr
from analysis.data.cells import read_number
from analysis.reports.figure_edits import AxisEdits, Drawing, Edits, figures_of
from analysis.results.figure import Axis, Figure
from analysis.results.figure_contents import Side, can_be_log
from gui.plots.editor.page import Page, select
from gui.widgets.layouts import row
from gui.widgets.messages import label


class AxisFields:
    """The rows of one axis. Percentages are typed as they are read, from 0 to 100."""

    def __init__(self, page: Page, title: str, figures: Sequence[Figure], side: Side) -> None:
        axes: list[Axis] = [getattr(figure, side) for figure in figures] or [Axis()]
        self._own, self._unit = axes[0], 100 if axes[0].percent else 1 / axes[0].per
        self.low, self.high, self.step = (QLineEdit(placeholderText=tr("Automatic")) for _ in range(3))
        self.log = QCheckBox(tr("Logarithmic"))
        names = tr("Lowest value"), tr("Highest value"), tr("Between ticks")
        for field, name in zip((self.low, self.high, self.step), names, strict=True):
            field.setAccessibleName(tr("{name}: {value}", name=title, value=name))
            field.textEdited.connect(page.changed)
        self.log.toggled.connect(self.step.setDisabled)
        self.log.toggled.connect(page.changed)
        if any(axis.ticks is not None for axis in axes):
            return
        if not all(can_be_log(figure, side) for figure in figures):
            self.log.setEnabled(False)
            self.log.setText(tr("Logarithmic (needs values above 0)"))
        page.form.addRow(label(tr("{name} (%)", name=title) if self._own.percent else title, "strong"))
        page.form.addRow(tr("Range"), row(self.low, label("–"), self.high))
        page.form.addRow(tr("Between ticks"), self.step)
        page.form.addRow("", self.log)

    def show_edits(self, edits: AxisEdits) -> None:
        for field, value in ((self.low, edits.low), (self.high, edits.high), (self.step, edits.step)):
            field.setText("" if value is None else format_number(value * self._unit, "exact", current_language()))
        self.log.setChecked(self._own.log if edits.log is None else edits.log and self.log.isEnabled())

    def _number(self, field: QLineEdit) -> float | None:
        number = read_number(field.text().replace("%", "").strip())
        return number / self._unit if number is not None and math.isfinite(number) else None

    def edits(self) -> AxisEdits:
        log = None if self.log.isChecked() == self._own.log else self.log.isChecked()
        return AxisEdits(
            low=self._number(self.low), high=self._number(self.high), step=self._number(self.step), log=log
        )

    def problem(self) -> str:
        edits = self.edits()
        for field in (self.low, self.high, self.step):
            if field.text().strip() and self._number(field) is None:
                return tr("“{text}” is not a number.", text=field.text())
        if edits.low is not None and edits.high is not None and edits.low >= edits.high:
            return tr("The range must run from a lower value to a higher one.")
        if self.log.isChecked() and any(end is not None and end <= 0 for end in (edits.low, edits.high)):
            return tr("A logarithmic axis must start above 0.")
        return tr("The distance between ticks must be above 0.") if edits.step is not None and edits.step <= 0 else ""


class AxesPage(Page):
    def __init__(self, drawing: Drawing) -> None:
        super().__init__()
        lines = {"none": tr("No lines"), "horizontal": tr("Horizontal lines"), "both": tr("Horizontal and vertical")}
        self.grid = self.add_choice(tr("Grid"), lines)
        self.horizontal = AxisFields(self, tr("Horizontal axis"), figures_of(drawing), "x")
        self.vertical = AxisFields(self, tr("Vertical axis"), figures_of(drawing), "y")
        self.problem = label(role="problem", wrap=True)
        self.form.addRow(self.problem)
        self.changed.connect(self._check)

    def _check(self) -> None:
        self.problem.setText(self.horizontal.problem() or self.vertical.problem())

    def show_edits(self, edits: Edits) -> None:
        select(self.grid, edits.grid)
        self.horizontal.show_edits(edits.x_axis)
        self.vertical.show_edits(edits.y_axis)
        self._check()

    def fields(self) -> dict[str, Any]:
        return {"grid": self.grid.currentData(), "x_axis": self.horizontal.edits(), "y_axis": self.vertical.edits()}
