"""Named filters, and the rows that they keep."""

import re
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, msg
from analysis.data.conditions import clauses_of, failing, failing_formula
from analysis.data.derived import first_doubt, inputs_of
from analysis.data.formula.evaluate import evaluate
from analysis.data.formula.operands import truth
from analysis.data.formula.syntax import equalities, names_in
from analysis.data.identifying import identifies
from analysis.data.names import likely_id, searchable
from analysis.data.patients import patient_numbers, patients_lost
from analysis.data.questions import EVERY_SUSPECT, open_question
from analysis.data.quoting import guarded_reason, masked
from analysis.data.steps import SetFilter
from analysis.data.table import Column, FilterCount, Kind, Table

SAMPLED_ROWS = 10_000
# With more different values than this, a variable is not a grouping.
MOST_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Verdict:
    """What one filter says of each row. A row that it cannot judge, for a missing value, is left out."""

    keeps: NDArray[np.bool_]
    undecided: int = 0
    failure: Message | None = None


def judge(formula: str, table: Table) -> Verdict:
    try:
        true, false = truth(evaluate(formula, table))
    except Refusal as refusal:
        return Verdict(np.ones(len(table), bool), failure=refusal.message)
    return Verdict(true, len(table) - int(np.count_nonzero(true | false)))


@dataclass(frozen=True, eq=False)
class Selection:
    """The outcome of the filters that are on. It lasts for as long as they and the columns they read stay the same."""

    key: tuple[object, ...]
    verdicts: dict[str, Verdict]
    keeps: NDArray[np.bool_]
    rows: NDArray[np.intp]
    # In order: each filter counts the rows that the earlier ones had kept.
    counts: tuple[FilterCount, ...]
    blocked: Refusal | None
    _taken: WeakKeyDictionary[Column, Column] = field(default_factory=WeakKeyDictionary)

    def of(self, table: Table) -> Table:
        return Table(tuple(map(self._take, table.columns)), self.rows, self.counts, table.id)

    def _take(self, column: Column) -> Column:
        if column not in self._taken:
            # A mask is the quicker way through strings, and positions through numbers.
            taken = column.take(self.keeps if column.kind is Kind.TEXT else self.rows)
            # What is beyond doubt among all the rows is so among a few: 99 is an age, even beside only 60 to 65.
            real = column.real if open_question(column) else (*column.real, *EVERY_SUSPECT)
            self._taken[column] = replace(taken, real=real, blocked=self.blocked or column.blocked)
        return self._taken[column]


def select(filters: tuple[SetFilter, ...], table: Table, previous: Selection | None) -> Selection | None:
    active = tuple(step for step in filters if step.on)
    if not active:
        return None
    inputs = inputs_of((name for step in active for name in names_in(step.formula)), table)
    key = (active, len(table), table.get(table.id), *inputs)
    if previous and previous.key == key:
        return previous
    verdicts = {step.name: judge(step.formula, table) for step in active}
    keeps, counts, blocked = np.ones(len(table), bool), [], first_doubt(inputs)
    patients = patient_numbers(table[table.id]) if table.id else None
    for step, (name, verdict) in zip(active, verdicts.items(), strict=True):
        left_out = np.flatnonzero(~verdict.keeps)
        personal = not verdict.failure and (_names_patients(step, table) or masked(name, table, left_out) != name)
        reason = guarded_reason(step.reason, table, left_out)
        lost = None if patients is None else patients_lost(patients[keeps], [verdict.keeps[keeps]])[0]
        failed, is_valueless = ("", False) if personal else _who_failed(step, verdict, table)
        removed = int(np.count_nonzero(keeps & ~verdict.keeps))
        counts.append(FilterCount(name, removed, personal, lost, reason, failed, is_valueless))
        keeps &= verdict.keeps
        if verdict.failure:
            blocked = Refusal(filter_failure(name, verdict.failure))
    return Selection(key, verdicts, keeps, np.flatnonzero(keeps), tuple(counts), blocked)


def _who_failed(step: SetFilter, verdict: Verdict, table: Table) -> tuple[Text, bool]:
    if verdict.failure:
        return "", False
    repeats_formula = step.name.split() == step.formula.split()
    if (simple := clauses_of(step.formula, table)) is None:
        read = [table[name] for name in names_in(step.formula)]
        is_open = not any(each.kind is Kind.TEXT or each.name == table.id or identifies(each) for each in read)
        quotes_a_date = any(table[name].kind is Kind.DATE for name, _ in equalities(step.formula))
        if is_open and not quotes_a_date and repeats_formula:
            return failing_formula(step.formula, table, undecided=verdict.undecided > 0), False
        return "", False
    first = re.escape(simple[0][0].name)
    is_unnamed = repeats_formula or re.match(rf"{first} [=≠<≤>≥a-z]", step.name)
    # Comparing two variables quotes nobody's value.
    quoting = [each for each in simple[0] if len(each.names) == 1]
    columns = [table[each.name] for each in quoting]
    # One date is one patient's, where a limit is nobody's.
    is_one_date = any(table[each.name].kind is Kind.DATE and each.test in ("=", "≠") for each in quoting)
    if not is_unnamed or is_one_date or any(each.kind is Kind.TEXT or identifies(each) for each in columns):
        return "", False
    return failing(*simple, table, undecided=verdict.undecided > 0), not quoting


def _names_patients(step: SetFilter, table: Table) -> bool:
    """Whether the name, as “record ≠ 1043” does, repeats a value that the formula uses to single out patients."""
    name = searchable(step.name)
    for variable, value in equalities(step.formula):
        column = table.get(variable)
        # A number or a date can be written in several ways.
        quoted = searchable(value) in name or (value[:1].isdigit() and any(map(str.isdigit, name)))
        if quoted and (column is None or _tells_patients_apart(column)):
            return True
    return False


def _tells_patients_apart(column: Column) -> bool:
    if column.kind in (Kind.TEXT, Kind.DATE) or likely_id([column.name]) or identifies(column):
        return True
    sample = column.values[:SAMPLED_ROWS]
    return len(np.unique(sample)) > min(MOST_GROUPS, len(sample) // 2)


def filter_failure(name: str, cause: Message) -> Message:
    return msg("The filter “{name}” cannot be applied: correct it or turn it off. {cause}", name=name, cause=cause)
