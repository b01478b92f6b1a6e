"""One row for each patient, for the analyses that take their rows to be independent."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.describing.groups import few_whole_numbers
from analysis.core.errors import Refusal
from analysis.core.options import MORE, Action, Choice, Options, Role, changed
from analysis.core.pieces import order_by
from analysis.core.progress import checkpoint
from analysis.core.text import Text, first_few, msg
from analysis.data.names import searchable
from analysis.data.table import Column, Kind, Table
from analysis.design.sample import Sample, declared, id_name, select_sample
from analysis.results.result import Notice

Rows = NDArray[np.intp]
PerPatient = Literal["ask", "first", "last", "mean", "rows"]
PER_PATIENT = {
    "ask": msg("Ask if their rows differ"),
    "first": msg("Take each patient’s first row"),
    "last": msg("Take each patient’s last row"),
    "mean": msg("Take each patient’s mean"),
    "rows": msg("Count every row"),
}
_TIME = r"(?<![a-z])(visite?|date|time|temps|days?|jours?|weeks?|semaines?|months?|mois|years?|annees?|age)(?![a-z])"


class PatientOptions(Options, frozen=True, kw_only=True):
    per_patient: Annotated[PerPatient, Choice(msg("Patients with several rows"), PER_PATIENT, group=MORE)] = "ask"
    row_order: Annotated[
        str,
        Role(
            msg("First and last by"),
            hint=msg("A date or a visit number. Without one, the order of the file."),
            group=MORE,
            when=("per_patient", ("first", "last")),
        ),
    ] = ""


@dataclass(frozen=True, eq=False)
class Counted:
    """A sample, and what its result must say of how patients were counted."""

    sample: Sample
    notices: tuple[Notice, ...] = ()
    methods: tuple[Text, ...] = ()


# From all the rows and the variables that change within a patient: the analyses that could use them all.
Alternatives = Callable[[Sample, list[str]], Iterable[Action]]


def one_row_each(
    table: Table,
    options: PatientOptions,
    complete: Iterable[str],
    partial: Iterable[str] = (),
    alternatives: Alternatives = lambda sample, changing: (),
) -> Counted:
    """`select_sample`, counting patients. It asks which row to take only where a patient's rows disagree."""
    required = list(filter(None, complete))
    rows = select_sample(table, options, (), [*required, *partial])
    if rows.patients is None or rows.patients.max() + 1 == len(rows):
        return Counted(rows.complete(required))
    if options.per_patient == "rows":
        return counted_rows(rows.complete(required), options)
    patients, columns = rows.patients, rows.table.columns
    filled = {column.name: _filled_rows(column, patients) for column in columns}
    changing = [column.name for column in columns if _changes(column, filled[column.name][patients])]
    if changing and options.per_patient == "ask":
        raise _question(table, options, rows, changing, required, alternatives(rows, changing))
    chosen = _chosen_rows(table, options, patients)
    taken = (
        column.take(filled[column.name])
        if column.name not in changing
        else _means(column, patients)
        if options.per_patient == "mean"
        else column.take(chosen)
        for column in columns
    )
    sample = rows.without(np.bincount(chosen, minlength=len(rows)) == 0, msg("other rows of the same patients"))
    in_file_order = replace(sample.table, columns=tuple(column.take(patients[np.sort(chosen)]) for column in taken))
    method = _method(table, options) if changing else msg("Each patient was counted once.")
    return Counted(replace(sample, table=in_file_order).complete(required), methods=(method,))


def counted_rows(sample: Sample, options: PatientOptions) -> Counted:
    """Where the user insists on rows."""
    if sample.patients is None or (patients := len(np.unique(sample.patients))) == len(sample):
        return Counted(sample)
    notice = Notice(
        "repeated_ids",
        msg("These {rows} rows come from only {n} patients.", rows=len(sample), n=patients),
        msg("Each row is counted as a patient, so intervals may be too narrow and p too small."),
        actions=(Action(msg("Count patients"), changed(options, per_patient="ask")),),
    )
    return Counted(sample, (notice,), (msg("Rows of the same patient were taken as independent."),))


def _filled_rows(column: Column, patients: Rows) -> Rows:
    """For each patient, a row that has a value if any has: age is often written at the first visit only."""
    checkpoint()
    rows, known = np.empty(patients.max() + 1, np.intp), np.flatnonzero(column.present)
    rows[patients] = np.arange(len(patients))
    rows[patients[known]] = known
    return rows


def _changes(column: Column, compared_rows: Rows) -> bool:
    return bool((column.present & (column.values != column.take(compared_rows).values)).any())


def _chosen_rows(table: Table, options: PatientOptions, patients: Rows) -> Rows:
    when = np.arange(len(patients), dtype=np.float64)
    if options.row_order and options.per_patient in ("first", "last"):
        when = _times(declared(table[options.row_order], options.variable(options.row_order)))
    # A row without a time sorts last, so it is taken only where the patient has no other.
    order = order_by(patients, -when if options.per_patient == "last" else when)
    return order[np.searchsorted(patients[order], np.arange(patients.max() + 1))]


def _times(column: Column) -> NDArray[np.float64]:
    if column.kind in (Kind.CONTINUOUS, Kind.DATE):
        return column.numbers
    codes = column.as_categorical().codes
    return np.where(codes < 0, np.nan, codes)


def _means(column: Column, patients: Rows) -> Column:
    if column.kind is not Kind.CONTINUOUS:
        raise Refusal(msg("“{name}” changes within a patient, and has no mean. Take a row instead.", name=column.title))
    totals = np.bincount(patients, np.where(column.present, column.numbers, 0))
    return replace(column, values=totals / np.bincount(patients, column.present), missing=(), unread=None)


def _method(table: Table, options: PatientOptions) -> Text:
    if options.per_patient == "mean":
        return msg("Repeated measurements were averaged, so that each patient was counted once.")
    order = table[options.row_order].title if options.row_order else msg("order of entry")
    if options.per_patient == "first":
        return msg("Each patient was counted once, at their first record (by {order}).", order=order)
    return msg("Each patient was counted once, at their last record (by {order}).", order=order)


def _question(
    table: Table,
    options: PatientOptions,
    rows: Sample,
    changing: list[str],
    required: list[str],
    others: Iterable[Action],
) -> Refusal:
    assert rows.patients is not None
    message = msg(
        "By “{id}”, these {rows} rows are {n} patients, whose rows differ in {names}. This analysis needs one value "
        "for each patient: which should it take?",
        id=table[id_name(table, options)].title,
        rows=len(rows),
        n=int(rows.patients.max() + 1),
        names=first_few((rows[name].title for name in changing), 4),
    )
    order = options.row_order or next(_time_variables(table, rows.patients), "")
    compared, replies = [rows[name] for name in changing if name in required], []
    for end in ("first", "last"):
        taking = changed(options, per_patient=end, row_order=order)
        label = (
            msg("{reply}, by {name}", reply=PER_PATIENT[end], name=table[order].title) if order else PER_PATIENT[end]
        )
        # If every first row is of the first visit, no visits are left to compare.
        if _still_vary(compared, _chosen_rows(table, taking, rows.patients)):
            replies.append(Action(label, taking))
    if all(rows[name].kind is Kind.CONTINUOUS and not few_whole_numbers(rows[name]) for name in changing):
        replies.append(Action(PER_PATIENT["mean"], changed(options, per_patient="mean")))
    replies += [*others, Action(PER_PATIENT["rows"], changed(options, per_patient="rows"))]
    return Refusal(message, replies=tuple(replies))


def _still_vary(columns: list[Column], chosen: Rows) -> bool:
    taken = (column.take(chosen) for column in columns)
    return all(len(np.unique(each.values[each.present])) > 1 for each in taken)


def _time_variables(table: Table, patients: Rows) -> Iterator[str]:
    """Numbers or dates that are named like a time, and that put each patient's rows in one order."""
    for column in table.columns:
        if column.kind is Kind.DATE or (column.kind is Kind.CONTINUOUS and re.search(_TIME, searchable(column.name))):
            order = order_by(patients, column.numbers)
            steps = np.diff(column.numbers[order])[np.diff(patients[order]) == 0]
            if np.mean(steps > 0) > 0.9:
                yield column.name
