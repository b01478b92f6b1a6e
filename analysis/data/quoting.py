"""Names, record numbers and birth dates in what the user has typed, such as the reason for an exclusion."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text
from analysis.data.describing import as_texts
from analysis.data.identifying import holds_names, identifies
from analysis.data.names import searchable
from analysis.data.personal import HIDDEN, personal
from analysis.data.reasons import reason_text
from analysis.data.table import Column, Kind, Table

# A reason is searched only for the few patients whom it concerns: among thousands, someone is called Low or Young.
MOST_ROWS, MOST_PATIENTS = 1000, 12
_TOKEN = re.compile(r"\d+[-/.]\d+[-/.]\d+|[^\W_]+")
_PARTICLES = {"des", "les", "van", "von", "der", "den", "mme", "mrs"}


def masked(text: str, table: Table, rows: NDArray[np.intp] | None = None) -> str:
    """The text without what identifies the patients of these rows, or of any row."""
    if not text:
        return text
    secrets = {word for each in table.columns if identifies(each) for word in _secrets(each, rows)}
    return _TOKEN.sub(lambda found: HIDDEN if searchable(found[0]) in secrets else found[0], text)


def guarded_reason(stored: str, table: Table, rows: NDArray[np.intp]) -> Text:
    """It shows as typed, and leaves the window masked."""
    reason = reason_text(stored)
    alias = masked(reason, table, rows) if isinstance(reason, str) else stored
    return reason if alias == stored else personal(reason, alias)


def _secrets(column: Column, rows: NDArray[np.intp] | None) -> Iterable[str]:
    cells = set(as_texts(column if rows is None else column.take(rows[:MOST_ROWS])).tolist()) - {""}
    if rows is not None and len(cells) > MOST_PATIENTS:
        return ()
    if column.kind is Kind.DATE:
        days = (cell[:10].split("-") for cell in cells if re.match(r"\d{4}-\d\d-\d\d", cell))
        return (
            sign.join(parts)
            for year, month, day in days
            for parts in ((year, month, day), (day, month, year), (month, day, year), (day, month, year[2:]))
            for sign in "-/."
        )
    words = set(_TOKEN.findall(searchable(" ".join(cells))))
    if holds_names(column):
        return (word for word in words - _PARTICLES if len(word) > 2)
    # The words of a comment are ordinary ones.
    return (word for word in words if re.search(r"\d{5}", word))
