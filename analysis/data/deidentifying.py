"""A copy of a project that can be shared: the prepared data alone, without what leads back to a patient."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.text import msg, tr
from analysis.data import steps
from analysis.data.cells import within_calendar
from analysis.data.describing import without_former_levels
from analysis.data.filters import judge
from analysis.data.forgetting import without_labelled_ids, without_quotes
from analysis.data.formula.operands import TRUTH
from analysis.data.formula.syntax import names_in, written_name
from analysis.data.id_proposal import possible_ids
from analysis.data.identifying import identifies
from analysis.data.names import free_name
from analysis.data.patients import patient_numbers
from analysis.data.project import Analysis, Project
from analysis.data.questions import EVERY_SUSPECT, require_settled
from analysis.data.quoting import masked
from analysis.data.sheet import Sheet
from analysis.data.table import STRINGS, Column, Kind, Table

# Whole weeks, so that a weekend admission stays one.
MOST_WEEKS = 52
_CAPTIONS = ("title", "x_label", "y_label")
_WRITTEN_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d/\d\d/\d\d")


@dataclass(frozen=True)
class SharingPlan:
    """What becomes of each variable, by name. The others are copied as they are."""

    id: str
    removed: tuple[str, ...]
    renumbered: tuple[str, ...]
    shifted: tuple[str, ...]


def plan(table: Table, id_name: str, groupings: Collection[str] = ()) -> SharingPlan:
    """`groupings` are the variables by which analyses tell patients apart: they get new numbers, like the id."""
    # A study number beside the id leads back to the ward's list just as well.
    ids = {
        id_name,
        table.id,
        *(name for name in possible_ids(table) if name not in groupings and not identifies(table[name])),
    }
    renumbered = tuple(
        column.name
        for column in table.columns
        if column.name in ids
        or (
            column.name in groupings
            and column.kind is not Kind.DATE
            and (identifies(column) or column.kind is Kind.TEXT)
        )
    )
    others = [column for column in table.columns if column.name not in renumbered]
    removed = tuple(column.name for column in others if identifies(column) or _holds_written_dates(column))
    shifted = tuple(column.name for column in others if column.kind is Kind.DATE and column.name not in removed)
    return SharingPlan(id_name, removed, renumbered, shifted)


def _holds_written_dates(column: Column) -> bool:
    """Dates kept as words cannot be shifted, and would give the shift of the others away."""
    written = column.values[:1000].tolist() if column.kind is Kind.TEXT else [level.name for level in column.levels]
    dates = [bool(_WRITTEN_DATE.match(text)) for text in written if text and isinstance(text, str)]
    return 2 * sum(dates) > len(dates)


def deidentified(
    project: Project, sheet: Sheet, chosen: SharingPlan, reworded: Callable[[Analysis, Table], Analysis]
) -> Project:
    """The new numbers and the shifts are drawn afresh and kept nowhere. Derived variables keep their present values."""
    table, random = sheet.table, np.random.default_rng()
    patients = patient_numbers(table[chosen.id]) if chosen.id else np.arange(len(table))
    weeks = random.integers(1, MOST_WEEKS + 1, len(table)) * random.choice([-1, 1], len(table))
    columns = []
    for column in table.columns:
        if column.name in chosen.renumbered:
            columns.append(_renumbered(column, random))
        elif column.name not in chosen.removed:
            column.require_unblocked()
            columns.append(
                _shifted(column, 7 * weeks[patients])
                if column.name in chosen.shifted
                else without_former_levels(column)
            )
    if not columns:
        raise Refusal(msg("The data must keep at least one variable."))
    copy = _Copy(table, Table(tuple(columns)), {*chosen.removed, *chosen.renumbered, *chosen.shifted})
    filters = [copy.filter(each) for each in sheet.filters]
    analyses = tuple(copy.analysis(reworded(each, copy.table)) for each in project.analyses)
    taken: tuple[steps.Step, ...] = (*([steps.SetId(name=table.id)] if table.id else []), *filters)
    return Project(copy.table, steps=taken, analyses=analyses)


def _renumbered(column: Column, random: np.random.Generator) -> Column:
    numbers = random.permutation(len(column))[patient_numbers(column)]
    texts = np.strings.add("P", (np.unique(numbers, return_inverse=True)[1] + 1).astype(STRINGS))
    texts[~(column.present if column.unread is None else column.as_categorical().present)] = ""
    return Column(column.name, Kind.TEXT, texts, label=column.label, natural=True, identifying=False)


def _shifted(column: Column, days: np.ndarray) -> Column:
    # A date in doubt, or one that stands for “missing”, could not be told once it has moved.
    require_settled(column)
    return replace(column, values=within_calendar(column.numbers + days), unread=None, missing=(), real=EVERY_SUSPECT)


class _Copy:
    """A condition on a variable that has changed or gone is kept as its verdicts, in a column of their own."""

    def __init__(self, original: Table, table: Table, altered: set[str]) -> None:
        self._original, self.table, self._altered = original, table, altered

    def _condition(self, formula: str) -> str:
        if self._altered.isdisjoint(names_in(formula)):
            return formula
        name, verdict = free_name(tr("kept"), self.table), judge(formula, self._original)
        if verdict.failure:
            raise Refusal(verdict.failure)
        kept = Column(name, Kind.CATEGORICAL, verdict.keeps.astype(np.int32), TRUTH, identifying=False)
        self.table = self.table.with_columns([kept])
        return f"{written_name(name)} = 1"

    def filter(self, step: steps.SetFilter) -> steps.SetFilter:
        formula, left_out = self._condition(step.formula), np.flatnonzero(~judge(step.formula, self._original).keeps)
        # Its name usually spells out its condition.
        is_plain = formula == step.formula and masked(step.name, self._original, left_out) == step.name
        reason = masked(step.reason, self._original, left_out)
        return structs.replace(step, name=step.name if is_plain else formula, formula=formula, reason=reason)

    def analysis(self, analysis: Analysis) -> Analysis:
        if condition := analysis.options.get("filter"):
            analysis = structs.replace(analysis, options=analysis.options | {"filter": self._condition(condition)})
        analysis = without_quotes(analysis, {name: self._original[name] for name in self._altered})
        options = dict(analysis.options)
        if options.get("variables"):
            options["variables"] = {name: each for name, each in options["variables"].items() if name in self.table}
        figures = {key: self._edits(edits) for key, edits in without_labelled_ids(analysis).figures.items()}
        name = masked(analysis.name, self._original)
        return structs.replace(analysis, name=name, options=options, figures=figures, note="")

    def _edits(self, edits: dict[str, Any]) -> dict[str, Any]:
        return {key: masked(each, self._original) if key in _CAPTIONS else each for key, each in edits.items()}
