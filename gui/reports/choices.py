"""The fields of a manuscript's settings."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from analysis.core.text import Text, msg, render, tr
from analysis.data.table import Kind, Table
from analysis.reports.flow import MOST_ARMS, can_be_arms
from analysis.reports.settings import JOURNAL_TITLES, ReportSettings
from gui.widgets.layouts import em


def menu(choices: Mapping[Any, Text]) -> QComboBox:
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumWidth(em(box, 7))
    for value, title in choices.items():
        box.addItem(render(title), value)
    return box


def arm_choices(table: Table) -> dict[str | None, Text]:
    groups = (each for each in table.columns if each.kind is Kind.CATEGORICAL and 1 < len(each.levels) <= MOST_ARMS)
    return {
        None: msg("The groups of Table 1"),
        "": msg("No arms"),
        **{column.name: column.title for column in groups if can_be_arms(column)},
    }


class ReportChoices(QObject):
    """Each field edits the setting under whose name it is kept."""

    changed = Signal()

    def __init__(self, parent: QWidget, settings: ReportSettings, table: Table) -> None:
        super().__init__(parent)
        self.settings = settings
        self.fields: dict[str, Any] = {
            "full": menu({False: msg("Manuscript"), True: msg("Full report: every table and figure")}),
            "title": QLineEdit(placeholderText=tr("Statistical report")),
            "design": menu(
                {
                    "": msg("Not stated"),
                    "cohort": msg("Cohort"),
                    "case_control": msg("Case-control"),
                    "cross_sectional": msg("Cross-sectional"),
                    "trial": msg("Clinical trial"),
                }
            ),
            "population": QLineEdit(placeholderText=tr("adults admitted for sepsis")),
            "arms": menu(arm_choices(table)),
            "journal": menu(JOURNAL_TITLES),
            "paper": menu({"a4": "A4", "letter": "Letter"}),
            "contents": QCheckBox(tr("Contents page")),
            "figure_files": menu({"": msg("No"), ".png": "PNG", ".tif": "TIFF", ".pdf": "PDF", ".svg": "SVG"}),
            "diagnostics": QCheckBox(tr("Diagnostics and other details")),
            "log": QCheckBox(tr("Cleaning log")),
            "notes": QCheckBox(tr("The project’s notes")),
            "checklist": menu({"": msg("None"), "strobe": "STROBE", "tripod": "TRIPOD", "stard": "STARD"}),
        }
        for name, widget in self.fields.items():
            _show(widget, getattr(settings, name))
            signal = {QComboBox: "currentIndexChanged", QCheckBox: "toggled", QLineEdit: "textEdited"}[type(widget)]
            getattr(widget, signal).connect(self._read)

    def form(self, *rows: tuple[str, str | QWidget]) -> QWidget:
        """A page of fields, each with its label and given by its setting's name."""
        page = QWidget()
        form = QFormLayout(page)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, field in rows:
            form.addRow(title, self.fields[field] if isinstance(field, str) else field)
        return page

    def set(self, **changes: Any) -> None:
        self.settings = structs.replace(self.settings, **changes)
        self.changed.emit()

    def _read(self) -> None:
        name, widget = next(pair for pair in self.fields.items() if pair[1] is self.sender())
        if isinstance(widget, QComboBox):
            self.set(**{name: widget.currentData()})
        else:
            self.set(**{name: widget.isChecked() if isinstance(widget, QCheckBox) else widget.text()})


def _show(widget: QComboBox | QCheckBox | QLineEdit, value: Any) -> None:
    if isinstance(widget, QComboBox):
        values = [widget.itemData(index) for index in range(widget.count())]
        widget.setCurrentIndex(values.index(value) if value in values else 0)
    elif isinstance(widget, QCheckBox):
        widget.setChecked(value)
    else:
        widget.setText(value)
