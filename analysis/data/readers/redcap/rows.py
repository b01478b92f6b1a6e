"""REDCap spreads a record over a row for each event and each repeated form, and leaves the other forms' cells empty."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.data.describing import described
from analysis.data.patients import patient_numbers
from analysis.data.steps import Description
from analysis.data.table import Column, Kind, Table

# In a raw export, and in one with labels.
EVENT = ("redcap_event_name", "Event Name")
INSTRUMENT = ("redcap_repeat_instrument", "Repeat Instrument")
INSTANCE = ("redcap_repeat_instance", "Repeat Instance")

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def structural(table: Table, names: tuple[str, str]) -> Column | None:
    return next((table[name] for name in names if name in table), None)


def gathered(table: Table) -> Table:
    """Each row with all that is known of its patient at that event. The first column is the record's id."""
    event, instrument, instance = (structural(table, names) for names in (EVENT, INSTRUMENT, INSTANCE))
    records = patient_numbers(table.columns[0])
    events = _numbered(event, len(table))
    visits = np.unique(records * (events.max() + 1) + events, return_inverse=True)[1]
    own_form = _filled(instrument, len(table))
    repeated = own_form | _filled(instance, len(table))
    periods = _periods(event, events)
    columns = []
    for column, form in zip(table.columns, _form_statuses(table), strict=True):
        if column not in (table.columns[0], event, instrument, instance):
            filled = ~column.blank
            # A form filled in at one event alone describes the patient, as sex and the outcome do.
            offered = filled | _filled(form, len(table))
            once = not (offered & repeated).any() and len(np.unique(periods[offered])) == 1
            is_constant = once and np.bincount(records[offered]).max() == 1
            column = column.take(_sources(filled, filled & ~repeated, records if is_constant else visits))
        columns.append(_in_order_of_visits(column, records) if column is event else column)
    # A row whose cells now stand beside each repeat of a form has nothing left to add.
    kept = repeated | ~np.isin(visits, visits[own_form])
    return Table(tuple(column.take(kept) for column in columns))


def _form_statuses(table: Table) -> list[Column | None]:
    """Each column's form ends with its status, which is exported at every event that has the form."""
    statuses: list[Column | None] = []
    status = None
    for column in reversed(table.columns):
        status = column if re.fullmatch(r"\w+_complete|Complete\?(?:_\d+)?", column.name) else status
        statuses.append(status)
    return statuses[::-1]


def _filled(column: Column | None, rows: int) -> Mask:
    return np.zeros(rows, bool) if column is None else ~column.blank


def _numbered(column: Column | None, rows: int) -> Numbers:
    return np.zeros(rows, np.intp) if column is None else column.as_categorical().values.astype(np.intp) + 1


def _periods(event: Column | None, events: Numbers) -> Numbers:
    """The events, those of the same name in different arms being one."""
    if event is None:
        return events
    names = [str(level.value).rpartition("_arm_")[0] or str(level.value) for level in event.as_categorical().levels]
    stems = [name.partition(" (Arm ")[0] for name in names]
    return np.unique(["", *stems], return_inverse=True)[1][events]


def _sources(filled: Mask, giving: Mask, groups: Numbers) -> Numbers:
    """For each row, itself or, if its cell is empty, the row of its group that gives a value."""
    givers = np.full(groups.max() + 1, -1)
    givers[groups[giving]] = np.flatnonzero(giving)
    return np.where(filled | (givers[groups] < 0), np.arange(len(filled)), givers[groups])


def _in_order_of_visits(event: Column, records: Numbers) -> Column:
    """REDCap lists a record's events as the study defines them, though a record may lack some."""
    if event.kind is not Kind.CATEGORICAL:
        return event
    seen: dict[int, dict[int, None]] = {}
    for record, code in zip(records.tolist(), event.values.tolist(), strict=True):
        seen.setdefault(record, {})[code] = None
    order: list[int] = []
    for codes in sorted(dict.fromkeys(map(tuple, seen.values())), key=len, reverse=True):
        for position, code in enumerate(codes):
            if code not in order:
                later = [order.index(each) for each in codes[position:] if each in order]
                order.insert(min(later, default=len(order)), code)
    ranked = tuple(event.levels[code].value for code in order if code >= 0)
    return replace(described(event, Description(order=ranked)), ordered=False)
