"""The unit that a header ends on, as in “Hb (g/dL)”."""

import re
from dataclasses import replace

from analysis.data.spelling import UNIT
from analysis.data.table import Column, Kind

# No unit holds a bracket, which would make two of “Dose (mg/kg) (day 1)”.
_ENDING = re.compile(rf"[(\[](?=[^(\[]*$)({UNIT})[)\]]$")


def unit_in_name(name: str) -> str:
    found = _ENDING.search(name)
    return found[1] if found else ""


def with_header_unit(column: Column) -> Column:
    """As results call it: a sentence says “Hb”, and an effect “+1 g/dL”."""
    found = _ENDING.search(column.name) if column.kind is Kind.CONTINUOUS and not column.label else None
    stem = column.name[: found.start()].strip(" _") if found else ""
    # A lone letter may as well tell two variables apart, as in “Left (L)”, “Count (n)” or “Score (M)”.
    if not (found and stem) or column.unit or (len(found[1]) == 1 and found[1] not in "%gh"):
        return column
    return replace(column, label=stem, unit=found[1])
