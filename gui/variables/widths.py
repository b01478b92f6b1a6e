"""How the list of variables shares its width: names first, then labels, and what is left to the values."""

from heapq import nlargest

from PySide6.QtWidgets import QTableView

from gui.variables.model import HISTOGRAM, LABEL, MISSING, NAME, VALUES, VariablesModel
from gui.widgets.layouts import em

MOST_MEASURED = 20


def fit_columns(view: QTableView, model: VariablesModel) -> None:
    columns = model.sheet.table.columns

    def needed(part: int, texts: list[str], spare: float) -> int:
        widest = max(map(view.fontMetrics().horizontalAdvance, nlargest(MOST_MEASURED, texts, key=len)), default=0)
        return max(widest + em(view, spare), view.horizontalHeader().sectionSizeHint(part))

    widths = {HISTOGRAM: em(view, 7.5), MISSING: em(view, 7.5)}
    room = view.viewport().width() - sum(widths.values()) - (least_values := em(view, 7))
    name = needed(NAME, [each.name for each in columns], 2.8)
    label = needed(LABEL, [f"{each.label} ({each.unit})" if each.unit else each.label for each in columns], 1.4)
    widths[NAME] = max(min(name, room - min(label, room // 3)), em(view, 5))
    widths[LABEL] = max(min(label, room - widths[NAME]), em(view, 3))
    widths[VALUES] = least_values + max(room - widths[NAME] - widths[LABEL], 0)
    for part, width in widths.items():
        view.setColumnWidth(part, width)
