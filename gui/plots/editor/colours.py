"""A figure's colours. Those of a variable's levels belong to the project, and the others to the figure."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QFormLayout, QPushButton, QScrollArea, QWidget

from analysis.core.text import current_language, tr
from analysis.reports.figure_colours import Colours
from analysis.reports.figure_edits import Drawing, Edits, figures_of
from analysis.reports.written import one_line
from analysis.results.figure_contents import colours_used
from gui.plots.editor.page import Page
from gui.plots.style import LIGHT_SERIES, Style
from gui.widgets.commands import open_under, passing_menu
from gui.widgets.messages import button, label


def _swatch(colour: str) -> QIcon:
    patch = QPixmap(32, 32)
    patch.fill(QColor(colour))
    return QIcon(patch)


def _offered() -> dict[str, str]:
    """The palette, whose colours stay apart under colour blindness, and a few that journals use."""
    names = tr("Blue"), tr("Orange"), tr("Green"), tr("Pink"), tr("Sky blue"), tr("Wine"), tr("Olive"), tr("Indigo")
    return dict(zip(LIGHT_SERIES, names, strict=True)) | {
        "#d55e00": tr("Red"),
        "#808080": tr("Grey"),
        "#000000": tr("Jet black"),
    }


class ColoursPage(Page):
    def __init__(self, drawing: Drawing, colours: Colours) -> None:
        super().__init__()
        figures = figures_of(drawing)
        self._grouping = next((figure.coloured_by for figure in figures if figure.coloured_by), None)
        used = {at: each for figure in figures for at, each in colours_used(figure).items()}
        if self._grouping:
            used = {at: each for at, each in used.items() if at < len(self._grouping.levels)}
        style = Style.for_print(current_language())
        self._usual = {at: style.colour(colour).name() for at, (_, colour) in used.items()}
        self._project, self._chosen = colours, dict[int, str]()
        self.buttons: dict[int, QPushButton] = {}
        self.grey = QCheckBox(tr("Greyscale, with dashes and shapes"))
        self.grey.toggled.connect(self.changed)
        self.form.addRow(self.grey)
        swatches = QWidget()
        rows = QFormLayout(swatches, verticalSpacing=4)
        rows.setContentsMargins(0, 0, 0, 0)
        for number, at in enumerate(sorted(used), 1):
            name = one_line(used[at][0]) or tr("Colour {n}", n=number)
            self.buttons[at] = button("", partial(self._offer, at))
            self.buttons[at].setAccessibleName(name)
            rows.addRow(self.buttons[at], label(name, wrap=True))
        self.grey.toggled.connect(swatches.setDisabled)
        if self._grouping:
            kept = tr("These colours hold for “{name}” in every figure of the project.", name=self._grouping.variable)
            self.form.addRow(label(kept, "muted", wrap=True))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(swatches)
        self.form.addRow(scroll)

    def _offer(self, position: int) -> None:
        menu, opener = passing_menu(self), self.buttons[position]
        for colour, name in _offered().items():
            menu.addAction(_swatch(colour), name, partial(self._choose, position, colour)).setIconVisibleInMenu(True)
        menu.addSeparator()
        menu.addAction(tr("Another colour…"), partial(self._ask, position))
        open_under(opener, menu)

    def _ask(self, position: int) -> None:
        dialog = QColorDialog(QColor(self._chosen.get(position, self._usual[position])), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._choose(position, colour.name()))
        dialog.open()

    def _choose(self, position: int, colour: str) -> None:
        self._chosen[position] = colour
        self._show_swatches()
        self.changed.emit()

    def _show_swatches(self) -> None:
        for at, each in self.buttons.items():
            each.setIcon(_swatch(self._chosen.get(at, self._usual[at])))

    def restore(self) -> None:
        if self._grouping:
            self._project = {**self._project, self._grouping.variable: {}}

    def show_edits(self, edits: Edits) -> None:
        self.grey.setChecked(edits.grey)
        self._chosen = dict(edits.colours)
        if self._grouping:
            kept = self._project.get(self._grouping.variable, {})
            self._chosen = {at: kept[level] for at, level in enumerate(self._grouping.levels) if level in kept}
        self._show_swatches()

    def fields(self) -> dict[str, Any]:
        return {"grey": self.grey.isChecked(), "colours": {} if self._grouping else dict(self._chosen)}

    @property
    def of_project(self) -> Colours:
        if not self._grouping:
            return self._project
        name, levels = self._grouping.variable, self._grouping.levels
        chosen = {levels[at]: colour for at, colour in self._chosen.items()}
        return {**self._project, name: {**self._project.get(name, {}), **chosen}}
