"""The bundled user manual. The start page imports this."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from gui.widgets.layouts import children_of

if TYPE_CHECKING:
    from gui.manual.pages import Place

# Where several analyses share a page: the English heading of each that is not at its top.
HEADINGS = {
    "summaries": "Summaries and plots",
    "table_one": "Table 1",
    "crosstab": "Cross-table",
    "compare_groups": "Compare groups",
    "correlation": "Scatter plot and correlation",
    "binary_relation": "See the relation",
    "biomarker": "A measurement as a test",
    "missing_data": "Missing values",
    "robustness": "How robust is my result?",
    "selection": "Guided selection",
    "functional_form": "Functional form",
    "comparison": "Compare models",
    "crude_adjusted": "Crude and adjusted table",
    "penalised": "Lasso and elastic net",
    "mixed_logistic": "Yes/no outcomes",
    "gee": "Yes/no outcomes",
    "conditional_logistic": "Matched sets",
    "curve_alignment": "Align and compare",
    "curve_classification": "Diagnose",
}


def help_keys() -> list[QKeySequence]:
    """On macOS, the system's key for help is not F1."""
    return list(dict.fromkeys([QKeySequence("F1"), *QKeySequence.keyBindings(QKeySequence.StandardKey.HelpContents)]))


def show_manual(owner: QWidget, place: "Place") -> None:
    from gui.manual.viewer import ManualWindow

    opened = (child for child in children_of(owner) if isinstance(child, ManualWindow))
    (next(opened, None) or ManualWindow(owner)).open_at(place)
