"""What a report's methods must say of the numbers that stand for results beyond an assay's limits."""

import re
from collections.abc import Iterable

from analysis.core.text import Text, msg
from analysis.data.steps import DeleteColumns, Rename, ReplaceValues, Step
from analysis.data.table import Table

# Any other text in a cell could name a patient, so it is never quoted.
_BEYOND_A_LIMIT = re.compile(r"[<>≤≥]=?\s*[-−]?[\d.,\s]+[\w%µ/]{0,8}")


def substitution_methods(steps: Iterable[Step], table: Table) -> tuple[Text, ...]:
    return tuple(
        msg(
            "In {name}, results beyond the limits of measurement were replaced: {changes}.",
            name=table[name].title if name in table else name,
            changes=changes,
        )
        for name, changes in _changes_by_variable(steps).items()
        if changes
    )


def _changes_by_variable(steps: Iterable[Step]) -> dict[str, list[Text]]:
    changes: dict[str, list[Text]] = {}
    for step in steps:
        match step:
            case ReplaceValues():
                limits = [(old, new) for old, new in step.pairs if _BEYOND_A_LIMIT.fullmatch(str(old))]
                changes.setdefault(step.name, []).extend(_change(str(old), new) for old, new in limits)
            case Rename():
                changes[step.to] = changes.pop(step.name, [])
            case DeleteColumns():
                changes = {name: each for name, each in changes.items() if name not in step.names}
    return changes


def _change(limit: str, value: float | str | None) -> Text:
    if value is None:
        return msg("“{limit}” by a missing value", limit=limit)
    return msg("“{limit}” by {value:exact}", limit=limit, value=value)
