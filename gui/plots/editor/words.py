"""A figure's title, the labels of its axes, its legend and the ids of its points."""

import re
from typing import Any

from PySide6.QtWidgets import QLineEdit, QSpinBox

from analysis.core.text import Text, plural, render, tr
from analysis.reports.figure_edits import Drawing, Edits, figures_of
from analysis.reports.written import one_line
from analysis.results.figure import Panels, Points
from analysis.results.figure_contents import has_patients, named_colours
from gui.plots.editor.page import Page, select
from gui.widgets.messages import label


class WordsPage(Page):
    def __init__(self, drawing: Drawing) -> None:
        super().__init__()
        figures = figures_of(drawing)
        layers = [layer for figure in figures for layer in figure.layers]
        self._members = [layer.members for layer in layers if isinstance(layer, Points) and layer.members]
        self.title = self._add_text(tr("Title"), drawing.title)
        self.x_label = self._add_text(tr("Horizontal axis"), figures[0].x.label if figures else "")
        self.y_label = self._add_text(tr("Vertical axis"), figures[0].y.label if figures else "")
        self.form.setRowVisible(self.y_label, not any(figure.beside for figure in figures))
        places = {
            "above": tr("Above the plot"),
            "below": tr("Below the plot"),
            "right": tr("To the right"),
            "inside": tr("Inside the plot"),
            "none": tr("No legend"),
        }
        self.legend = self.add_choice(tr("Legend"), places)
        self.form.setRowVisible(self.legend, any(any(named_colours(layer)) for layer in layers))
        self._add_ids(drawing)
        self._offer_details()

    def _add_text(self, title: str, own: Text) -> QLineEdit:
        field = QLineEdit(placeholderText=one_line(own))
        field.textEdited.connect(self.changed)
        self.form.addRow(title, field)
        return field

    def _add_ids(self, drawing: Drawing) -> None:
        figures = figures_of(drawing)
        choices = {"flagged": tr("Those that stand out"), "none": tr("No ids")}
        if any(map(has_patients, figures)):
            choices |= {"all": tr("Every point"), "largest": tr("The largest"), "chosen": tr("Those that I name")}
        self.labelled = self.add_choice(tr("Patient ids"), choices)
        personal = any(each.x.personal or each.y.personal or has_patients(each) for each in figures)
        self.form.setRowVisible(self.labelled, personal or (isinstance(drawing, Panels) and drawing.personal))
        self.count = QSpinBox(minimum=1, maximum=100)
        self.count.valueChanged.connect(self.changed)
        self.form.addRow(tr("How many"), self.count)
        self.ids = self._add_text(tr("Ids"), tr("Separated by commas; #12 is row 12"))
        self.unknown = label(role="problem", wrap=True)
        self.form.addRow("", self.unknown)
        self.changed.connect(self._offer_details)

    def _offer_details(self) -> None:
        kind = self.labelled.currentData()
        self.form.setRowVisible(self.count, kind == "largest")
        self.form.setRowVisible(self.ids, kind == "chosen")
        named = self._ids() if kind == "chosen" else ()
        absent = [name for name in named if not any(len(each.points_named(name)) for each in self._members)]
        finding = plural("No point has the id {ids}.", "No point has the ids {ids}.", len(absent), ids=absent)
        self.unknown.setText(render(finding) if absent else "")

    def _ids(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, re.split("[,;]", self.ids.text()))))

    def show_edits(self, edits: Edits) -> None:
        for field, text in ((self.title, edits.title), (self.x_label, edits.x_label), (self.y_label, edits.y_label)):
            field.setText(text)
        self.ids.setText(", ".join(edits.labelled_ids))
        self.count.setValue(edits.labelled_count)
        select(self.legend, edits.legend)
        select(self.labelled, "none" if edits.hide_ids else edits.labelled)

    def fields(self) -> dict[str, Any]:
        kind = self.labelled.currentData() or "flagged"
        fields = {
            "title": self.title.text().strip(),
            "x_label": self.x_label.text().strip(),
            "y_label": self.y_label.text().strip(),
            "legend": self.legend.currentData(),
        }
        details: dict[str, dict[str, Any]] = {
            "none": {"hide_ids": True, "labelled": "flagged"},
            "largest": {"labelled_count": self.count.value()},
            "chosen": {"labelled_ids": self._ids()},
        }
        return {**fields, "labelled": kind, **details.get(kind, {})}
