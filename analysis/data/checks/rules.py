"""The user's own rules."""

from collections.abc import Iterator

import numpy as np

from analysis.core.text import msg, plural
from analysis.data.checks.finding import Finding, Fix, Gravity, Inspected
from analysis.data.filters import judge
from analysis.data.formula.syntax import names_in
from analysis.data.identifying import may_quote_patients
from analysis.data.reasons import BROKEN_RULE, INCONSISTENT
from analysis.data.steps import RemoveRule, SetRule

MOST_EMPTIED = 2


def findings(data: Inspected) -> Iterator[Finding]:
    return filter(None, (_finding(data, rule) for rule in data.sheet.rules))


def _finding(data: Inspected, rule: SetRule) -> Finding | None:
    """A row that cannot be judged, for a missing value, breaks no rule."""
    verdict = judge(f"not ({rule.formula})", data.table)
    if verdict.failure:
        title = msg("The rule “{name}” cannot be checked", name=rule.name)
        remove = Fix(msg("Remove the rule"), lambda: [RemoveRule(name=rule.name)])
        return Finding(f"rule {rule.name}", Gravity.DOUBT, title, verdict.failure, {}, (remove,))
    rows, names = np.flatnonzero(verdict.keeps), names_in(rule.formula)
    if not len(rows):
        return None
    editable = [name for name in names if name not in data.sheet.derived][:MOST_EMPTIED]
    # The flow diagram prints it, and a rule without a name of its own goes by its formula.
    reason = BROKEN_RULE.template if may_quote_patients(names, data.table) else rule.name
    fixes = (
        *(data.emptying(msg("Make “{name}” missing", name=name), name, rows, INCONSISTENT) for name in editable),
        data.deleting(plural("Exclude this row", "Exclude these rows", len(rows)), rows, reason),
    )
    title = plural("{n} row breaks the rule “{name}”", "{n} rows break the rule “{name}”", len(rows), name=rule.name)
    detail = data.quoted(rows, *(data.table[name] for name in names[:MOST_EMPTIED]))
    return Finding(f"rule {rule.name}", Gravity.VALUES, title, detail, data.cells(rows, *names), fixes)
