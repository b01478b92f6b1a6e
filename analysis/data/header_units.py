"""The unit that a header ends on, as in “Hb (g/dL)”."""

import re
from collections import Counter
from dataclasses import replace

from analysis.core.memory import remembered
from analysis.data.spelling import UNIT
from analysis.data.table import Column, Kind, Table

# No unit holds a bracket, which would make two of “Dose (mg/kg) (day 1)”.
_ENDING = re.compile(rf"[(\[](?=[^(\[]*$)({UNIT})[)\]]$")
_BRACKETED = re.compile(r"[(\[][^(\[]*[)\]]$")
# Spelt like units, these are more often a side, a code, a visit or a vertebra: (L), (M/F), (G/D), (M3), (L2).
_LOOKALIKE = re.compile(r"[^%gh]|[A-Z][23](?:/.+)?|[A-Z]/[A-KM-Z]|m/f|l/r")


def unit_in_name(name: str) -> str:
    found = _ENDING.search(name)
    return found[1] if found else ""


def with_header_unit(column: Column, table: Table) -> Column:
    """As results call it: a sentence says “Hb”, and an effect “+1 g/dL”.

    The header stays whole where only its ending tells it from another, as in “FEV1 (L/s)” beside “FEV1 (%)”.
    """
    unit = unit_in_name(column.name) if column.kind is Kind.CONTINUOUS and not (column.label or column.unit) else ""
    if not unit or _LOOKALIKE.fullmatch(unit) or not (stem := _stem(column.name)):
        return column
    is_shared = remembered(table, _stems, table)[stem.casefold()] > 1
    return column if is_shared else replace(column, label=stem, unit=unit)


def _stem(title: str) -> str:
    return _BRACKETED.sub("", title).strip(" _")


def _stems(table: Table) -> Counter[str]:
    return Counter(_stem(column.title).casefold() for column in table.columns)
