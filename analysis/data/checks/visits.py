"""What belongs to the patient, and yet changes from one row of an id to the next."""

from collections.abc import Iterator

import numpy as np

from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, joined, msg, plural
from analysis.data.cells import cells_of
from analysis.data.checks.finding import SAMPLED_ROWS, Finding, Fix, Gravity, Inspected, Rows, listed
from analysis.data.collapsing import Visits, filled_cells
from analysis.data.id_proposal import nested_id_steps
from analysis.data.names import is_named_like
from analysis.data.reasons import INCONSISTENT
from analysis.data.restarts import find_restart
from analysis.data.table import Column

FIXED = (
    "sex sexe gender genre dob ddn birthdate naissance birth ethnicity ethnie race arm bras randomisation "
    "randomization baseline"
)
# Under any other name: constant for this share of at least so many patients, and with too many values to be a state
# that seldom changes, such as a death.
USUALLY, FEWEST_PATIENTS, FEWEST_VALUES = 0.9, 20, 6


def findings(data: Inspected) -> Iterator[Finding]:
    if not data.visits or not data.has_visits:
        return
    first = np.flatnonzero(data.visits.patients < SAMPLED_ROWS // 4)[: 4 * SAMPLED_ROWS]
    some = Visits(data.visits.ids.take(first))
    for column in data.columns:
        checkpoint()
        if _belongs_to_patients(column.take(first), some) and (varying := data.visits.varying(column)).any():
            yield _finding(data, data.visits, column, varying)


def restarting(data: Inspected) -> Finding | None:
    table = data.table
    if not (data.visits and (restart := find_restart(table, table.id))):
        return None
    outer, witnesses = restart
    fix = Fix(msg("Yes: tell them apart by “{outer}”", outer=outer), lambda: nested_id_steps(table, outer))
    title = msg("Does “{name}” start again in each “{outer}”?", name=table.id, outer=outer)
    detail = msg("Rows with the same id differ in {names}, as different patients would.", names=witnesses[:3])
    rows = np.flatnonzero(data.visits.varying(table[outer])[data.visits.patients])
    rows = rows[np.argsort(data.visits.patients[rows], kind="stable")]
    return Finding("restart", Gravity.PATIENTS, title, detail, data.cells(rows, table.id, outer), (fix,))


def _belongs_to_patients(column: Column, visits: Visits) -> bool:
    filled = filled_cells(column)
    followed, varying = np.count_nonzero(visits.sizes(filled) > 1), np.count_nonzero(visits.varying(column))
    if is_named_like(column, FIXED):
        return bool(varying <= max(2, followed / 5) and varying < followed)
    steady = followed >= FEWEST_PATIENTS and varying <= (1 - USUALLY) * followed
    return bool(steady and len(np.unique(column.values[filled])) >= FEWEST_VALUES)


def _finding(data: Inspected, visits: Visits, column: Column, varying: np.ndarray) -> Finding:
    filled = filled_cells(column)
    rows = np.flatnonzero(varying[visits.patients] & filled)
    values = column.take(rows).as_categorical().values
    _, groups, counts = np.unique(
        visits.patients[rows] * (len(rows) + len(column.levels)) + values, return_inverse=True, return_counts=True
    )
    votes = np.full(len(column), np.nan)
    votes[rows] = counts[groups]

    def taking(label: Text, chosen: Rows) -> Fix:
        return Fix(
            label,
            lambda: [data.edit(column.name, rows, cells_of(column.take(chosen[visits.patients[rows]])), INCONSISTENT)],
        )

    commonest = visits.least(-votes, filled)
    fixes = [
        taking(msg("Use the first value"), visits.first(filled)),
        taking(msg("Use the last value"), visits.last(filled)),
    ]
    if (2 * votes[commonest[varying]] > visits.sizes(filled)[varying]).all():
        fixes = [taking(msg("Use each patient’s usual value"), commonest)]

    def told(patient: int) -> Text:
        own = rows[visits.patients[rows] == patient]
        return compose(
            "{who} ({cells})", who=data.who(own[0]), cells=joined(" / ", map(column.cell, own[:FEWEST_VALUES].tolist()))
        )

    patients = np.flatnonzero(varying)
    title = plural(
        "“{name}” changes between the visits of {n} patient",
        "“{name}” changes between the visits of {n} patients",
        len(patients),
        name=column.name,
    )
    return Finding(
        "varying",
        Gravity.VALUES,
        title,
        listed(map(told, patients.tolist())),
        data.cells(rows, column.name),
        tuple(fixes),
    )
