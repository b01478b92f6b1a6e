"""Rows entered twice, ids on several rows, and one person under two ids."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.core.text import Message, Text, first_few, joined, msg, plural
from analysis.data.cells import cells_of
from analysis.data.checks.alike import copies, later_ones, likeness, near_copies
from analysis.data.checks.dates import BIRTH
from analysis.data.checks.finding import (
    MOST_QUOTED,
    SAMPLED_ROWS,
    Finding,
    Fix,
    Gravity,
    Inspected,
    Rows,
    listed,
)
from analysis.data.collapsing import TIMES, filled_cells
from analysis.data.describing import as_texts
from analysis.data.identifying import identifies
from analysis.data.matching import group_rows
from analysis.data.names import is_named_like, words_of
from analysis.data.reasons import DUPLICATE, NO_ID
from analysis.data.steps import Step
from analysis.data.table import Column, Kind

# Of all a table's pairs of rows, how many may be expected to agree that well by chance.
CHANCE_OF_COPIES, CHANCE_OF_NEAR_COPIES = 2e-3, 1e-5
MOST_DIFFERING = 0.2
# Up to this many cases each get a finding, since each may need another answer.
MOST_APART = 8
NAMES = "name surname lastname firstname forename nom prenom patient initials initiales identite"
RECORD_NUMBERS = "ipp nip mrn nir nss ssn nhs avs"


def findings(data: Inspected) -> Iterator[Finding]:
    length = len(data.table)
    # A column that numbers the lines differs between copies.
    columns = [each for each in data.columns if not _numbers_lines(each)]
    if not columns:
        return
    first, second = copies(columns, length)
    patients = data.visits.patients if data.visits else None
    named_rows = np.zeros(length, bool) if data.ids is None else filled_cells(data.ids)
    own = np.zeros(len(first), bool) if patients is None else patients[first] == patients[second]
    chance = CHANCE_OF_NEAR_COPIES if len(first) and _come_in_families(columns, length) else CHANCE_OF_COPIES
    telling = likeness(columns, first, second).log_chance < np.log(2 / length**2 * chance)
    # Where visits carry no date, a patient's rows can be alike by chance.
    exact = telling | own if _time_of(data) or not data.has_visits else telling
    exact &= own | ~(named_rows[first] & named_rows[second])
    if exact.any():
        yield _copied(data, first[exact], second[exact])
    left = np.ones(length, bool)
    left[second[exact]] = False
    yield from _repeated(data, left)
    yield from _same_people(data, columns, left, (first[telling], second[telling]))
    if data.ids is not None and len(rows := np.flatnonzero(~named_rows & left)):
        yield _without_id(data, rows)


def _come_in_families(columns: list[Column], length: int) -> bool:
    """Matched controls, or a patient's visits, share much by design, so that agreeing in the rest means less."""
    alike = likeness(columns, *near_copies(columns, length))
    return bool(np.count_nonzero((alike.differing > 0) & (alike.log_chance < np.log(2 / length**2))) > length / 10)


def _numbers_lines(column: Column) -> bool:
    return (
        column.kind is Kind.CONTINUOUS
        and len(column) > 2
        and all((np.diff(part) == 1).all() for part in (column.values[:3], column.values))
    )


def _copied(data: Inspected, first: Rows, second: Rows) -> Finding:
    title = plural("{n} row is a copy of another", "{n} rows are copies of others", len(second))
    fix = data.deleting(plural("Delete the copy", "Delete the copies", len(second)), second, DUPLICATE.template)
    detail = listed(_rows_of(data, pair) for pair in zip(first, second, strict=True))
    return _about_rows(data, "copy", title, detail, np.union1d(first, second), (fix,))


def _rows_of(data: Inspected, rows: Sequence[int] | Rows) -> Message:
    numbers = [str(row + 1) for row in data.table.rows[list(rows[:MOST_QUOTED])]]
    if data.ids is None or not data.ids.cell(rows[0]):
        return joined(" = ", map(data.who, rows[:MOST_QUOTED]))
    return msg("{who} (rows {numbers})", who=data.who(rows[0]), numbers=numbers)


def _about_rows(data: Inspected, check: str, title: Text, detail: Text, rows: Rows, fixes: tuple[Fix, ...]) -> Finding:
    cells = data.cells(rows, data.table.id or data.table.names[0])
    return Finding(check, Gravity.PATIENTS, title, detail, cells, fixes, whole_rows=True)


def _without_id(data: Inspected, rows: Rows) -> Finding:
    title = plural("{n} row has no id", "{n} rows have no id", len(rows))
    detail = msg("Each counts as a patient: {rows}.", rows=data.quoted(rows))
    fix = data.deleting(plural("Exclude this row", "Exclude these rows", len(rows)), rows, NO_ID.template)
    return Finding("no id", Gravity.DOUBT, title, detail, data.cells(rows, data.table.id), (fix,))


def _time_of(data: Inspected) -> Column | None:
    """With visits, the variable that nearly always tells a patient's rows apart."""
    if not data.has_visits:
        return None
    for column in data.columns:
        if column.kind is not Kind.TEXT and (column.kind is Kind.DATE or is_named_like(column, TIMES)):
            rows = np.flatnonzero(column.present[:SAMPLED_ROWS])
            if len(rows) and len(_repeats(data, rows, column)[1]) <= 0.05 * len(rows):
                return column
    return None


def _repeats(data: Inspected, rows: Rows, time: Column | None) -> tuple[Rows, Rows]:
    assert data.visits
    groups = data.visits.patients[rows]
    if time is not None:
        groups = groups * len(rows) + np.unique(time.values[rows], return_inverse=True)[1]
    return later_ones(rows, groups)


def _repeated(data: Inspected, left: np.ndarray) -> Iterator[Finding]:
    time = _time_of(data)
    if data.visits is None or data.visits.count == len(left) or (data.has_visits and time is None):
        return
    first, second = _repeats(data, np.flatnonzero(left if time is None else left & time.present), time)
    for ours, theirs in _apart(first, second):
        if len(np.unique(ours)) > 1:
            count = len(np.unique(ours))
            title = (
                msg("{count} ids are on several rows", count=count)
                if time is None
                else msg("{count} visits are on several rows", count=count)
            )
            detail: Text = listed(_rows_of(data, pair) for pair in zip(ours, theirs, strict=True))
        else:
            rows = np.append(ours[0], theirs)
            assert data.ids is not None
            if time is None:
                title = msg("Patient {id} is on {count} rows", id=data.ids.cell(ours[0]), count=len(rows))
            else:
                title = msg(
                    "Patient {id} has {count} rows at {name} {time}",
                    id=data.ids.cell(ours[0]),
                    count=len(rows),
                    name=time.name,
                    time=time.cell(ours[0]),
                )
            detail = _compared(data, rows[0], rows[1])
        yield _about_rows(data, "repeated", title, detail, np.union1d(ours, theirs), _keeping_one(data, ours, theirs))


def _apart(first: Rows, second: Rows) -> list[tuple[Rows, Rows]]:
    cases = np.unique(first)
    return (
        [(first, second)]
        if len(cases) > MOST_APART
        else [(first[first == each], second[first == each]) for each in cases]
    )


def _compared(data: Inspected, first: int, second: int) -> Message:
    """What two rows differ in."""
    empty, numbers = msg("(empty)"), [str(row + 1) for row in data.table.rows[[first, second]]]
    cells = ((each.name, each.cell(first), each.cell(second)) for each in data.columns)
    differences = [
        msg("{name} {one} / {other}", name=name, one=one or empty, other=other or empty)
        for name, one, other in cells
        if one != other
    ]
    if not differences:
        return msg("Rows {first} and {second} are the same in everything else.", first=numbers[0], second=numbers[1])
    told = plural(
        "Rows {first} and {second} differ in {n} variable: {cells}",
        "Rows {first} and {second} differ in {n} variables: {cells}",
        len(differences),
        first=numbers[0],
        second=numbers[1],
        cells=first_few(differences, MOST_QUOTED),
    )
    strangers = msg("If they are two people, correct an id instead.")
    return joined("\n", (told, strangers)) if 2 * len(differences) > len(data.columns) > MOST_QUOTED else told


def _keeping_one(data: Inspected, first: Rows, second: Rows) -> tuple[Fix, ...]:
    last = np.zeros(len(data.table), np.intp)
    np.maximum.at(last, first, second)
    return (
        data.deleting(msg("Keep the first"), second, DUPLICATE.template),
        data.deleting(msg("Keep the last"), np.setdiff1d(np.union1d(first, second), last[first]), DUPLICATE.template),
    )


def _same_people(
    data: Inspected, columns: list[Column], left: np.ndarray, copied: tuple[Rows, Rows]
) -> Iterator[Finding]:
    length = len(data.table)
    first, second = near_copies(columns, length)
    alike = likeness(columns, first, second)
    close = alike.differing <= MOST_DIFFERING * (alike.agreeing + alike.differing)
    close &= alike.log_chance + alike.differing * np.log(len(columns)) < np.log(2 / length**2 * CHANCE_OF_NEAR_COPIES)
    # Without an id, rows that differ in a few variables may be one patient's visits.
    near = (first[close], second[close]) if data.ids is not None else (first[:0], second[:0])
    found = np.concatenate([copied, near, *(_namesakes(data) if data.ids is not None else ())], axis=1)
    patients = data.visits.patients if data.visits else np.arange(length)
    found = found[:, left[found].all(axis=0) & (patients[found[0]] != patients[found[1]])]
    first, second = found[:, np.unique(patients[found], axis=1, return_index=True)[1]]
    for ours, theirs in _apart(first, second):
        if len(ours) == 1:
            title = msg(
                "The same person twice? {first} and {second}", first=data.who(ours[0]), second=data.who(theirs[0])
            )
            detail: Text = _compared(data, ours[0], theirs[0])
        else:
            title = msg("{count} people may each be there twice", count=len(ours))
            detail = listed(joined(" = ", map(data.who, pair)) for pair in zip(ours, theirs, strict=True))
        fixes = (_one_id(data, ours, theirs),) if data.has_visits else _keeping_one(data, ours, theirs)
        yield _about_rows(data, "person", title, detail, np.union1d(ours, theirs), fixes)


def _one_id(data: Inspected, first: Rows, second: Rows) -> Fix:
    def steps() -> list[Step]:
        assert data.visits and data.ids is not None
        partners = np.full(data.visits.count, -1)
        partners[data.visits.patients[second]] = first
        rows = np.flatnonzero(partners[data.visits.patients] >= 0)
        return [
            data.edit(data.ids.name, rows, cells_of(data.ids.take(partners[data.visits.patients[rows]])), DUPLICATE)
        ]

    return Fix(msg("Give both the first id"), steps)


def _namesakes(data: Inspected) -> Iterator[tuple[Rows, Rows]]:
    """Rows with the same hospital number, or with the same name and date of birth."""
    identifying = [each for each in data.columns if identifies(each)]
    for column in (each for each in identifying if is_named_like(each, RECORD_NUMBERS)):
        rows = np.flatnonzero(column.present)
        yield later_ones(rows, group_rows([(column.take(rows), column.take(rows[:0]))], (len(rows), 0)).left)
    names = [each for each in identifying if is_named_like(each, NAMES) and each.kind is not Kind.DATE]
    birth = next((each for each in identifying if each.kind is Kind.DATE and is_named_like(each, BIRTH)), None)
    if names and birth is not None and data.visits:
        rows = data.visits.first_rows[birth.present[data.visits.first_rows]]
        rows = np.union1d(*later_ones(rows, birth.values[rows]))
        # “DUPONT Marie” is “Marie Dupont”.
        written = zip(*(as_texts(each.take(rows)).tolist() for each in names), strict=True)
        words = (" ".join(sorted(words_of(" ".join(parts).lower()))) for parts in written)
        keys = np.array(
            [
                hash((each, day)) if each else -row
                for each, day, row in zip(words, birth.values[rows].tolist(), rows.tolist(), strict=True)
            ],
            np.intp,
        )
        yield later_ones(rows, keys)
