"""What kind of outcome a variable looks like, from which a family is proposed."""

from dataclasses import replace
from typing import Literal

import numpy as np

from analysis.core.options import Chosen, Variable, changed, controls
from analysis.data.follow_up import follow_up_with
from analysis.data.names import words_of
from analysis.data.table import Column, Kind, Table
from analysis.design.sample import is_categorical
from analysis.models.family import ORDINARY
from analysis.models.spec import ModelSpec, Specified

OutcomeKind = Literal["binary", "continuous", "count", "ordered", "categories"]

# The builder asks too, and cannot wait: a long column is judged on this many rows.
GLANCED_ROWS = 20_000
# A scale from 0 to 10 is the longest that is taken for grades.
MOST_GRADES = 11
THIN_TAIL, SKEWED = 0.02, 0.75
COUNTING = {"n", "nb", "nbr", "num", "number", "nombre", "count", "counts"}
GRADING = {"grade", "stage", "stade", "class", "classe", "score", "scale", "rankin", "mrs", "nyha", "ecog", "asa"}


def outcome_kind(column: Column, variable: Variable) -> OutcomeKind:
    seen = column.take(slice(None, None, max(1, len(column) // GLANCED_ROWS) | 1))
    seen = replace(seen, missing=(*column.missing, *(variable.missing or ())), unread=None)
    values = seen.codes if seen.kind is Kind.CATEGORICAL else seen.values
    distinct, sizes = np.unique(values[seen.present], return_counts=True)
    if len(distinct) == 2 and variable.type != "continuous":
        return "binary"
    words = set(words_of(f"{column.name} {column.label}"))
    if is_categorical(column, variable):
        is_graded = column.ordered or variable.ordered or (words & GRADING and not column.has_worded_levels)
        return "ordered" if is_graded and column.kind is not Kind.TEXT else "categories"
    if column.kind is not Kind.CONTINUOUS or len(distinct) < 3 or distinct[0] < 0 or (distinct % 1).any():
        return "continuous"
    return _of_whole_numbers(distinct, sizes / sizes.sum(), words, bool(column.unit))


def _of_whole_numbers(distinct: np.ndarray, shares: np.ndarray, words: set[str], has_unit: bool) -> OutcomeKind:
    """In doubt they are grades, since that model is right for counts too."""
    if has_unit:
        return "continuous"
    if words & COUNTING:
        return "count"
    if distinct[-1] < MOST_GRADES:
        tails_off = distinct[0] == 0 and shares[-1] < THIN_TAIL and shares.argmax() <= 1
        return "count" if tails_off and not words & GRADING else "ordered"
    deviations = distinct - shares @ distinct
    is_skewed = shares @ deviations**3 > SKEWED * (shares @ deviations**2) ** 1.5
    return "count" if distinct[0] == 0 and is_skewed and not words & GRADING else "continuous"


def as_followed(options: Chosen, table: Table) -> Chosen | None:
    """Where the outcome is the status or the time of a follow-up, and the analysis can take it as one."""
    defined = follow_up_with(table, getattr(options, "outcome", ""))
    if not defined or "competing" not in controls(type(options)):
        return None
    if isinstance(options, ModelSpec) and not options.takes("competing"):
        if options.person_time or not options.offers("cox"):
            return None
        return changed(options.setting("model", options.model_key("cox")), **defined)
    return changed(options, **defined)


def with_proposed_model(options: Specified, table: Table) -> Specified:
    """For options whose `model` is left to the outcome."""
    if options.model:
        return options
    kind = outcome_kind(table[options.outcome], options.variable(options.outcome))
    followed = as_followed(options, table)
    if followed is None:
        return changed(options, model=ORDINARY["count" if options.person_time else kind])
    if options.event is None or followed.outcome != options.outcome:
        return followed
    # The user's own event stands, and the follow-up's other end then competes with it.
    status = table[followed.outcome]
    ends = (level.value for at, level in enumerate(status.levels) if at not in (0, status.level_index(options.event)))
    return changed(followed, event=options.event, competing=options.competing or tuple(ends))
