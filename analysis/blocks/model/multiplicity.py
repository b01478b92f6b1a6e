"""Adjusted p-values, for a family of comparisons."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from analysis.core.text import Text, msg
from analysis.estimators.means import holm
from analysis.results.table import Field, Row

Adjustment = Literal["holm", "bonferroni", "none"]
ADJUSTMENTS: dict[str, Text] = {"holm": "Holm", "bonferroni": "Bonferroni", "none": msg("No adjustment")}
ADJUSTED = "adjusted_p"
MANY_COMPARISONS = msg(
    "Among many comparisons, some raw p-values fall below 0.05 by chance. The adjusted ones allow for the whole "
    "table: judge by them. The intervals are not adjusted."
)


def adjust(family: Iterable[dict[str, Any]], method: Adjustment, key: str = "p") -> None:
    """Add the adjusted p to each of these rows that has a p, if there are several."""
    tested = [row for row in family if isinstance(row.get(key), float) and not np.isnan(row[key])]
    if len(tested) > 1 and method != "none":
        p = np.array([row[key] for row in tested])
        for row, adjusted in zip(tested, holm(p) if method == "holm" else np.minimum(p * len(p), 1), strict=True):
            row[ADJUSTED] = adjusted


def adjusted_fields(rows: Sequence[Row], method: Adjustment) -> tuple[Field, ...]:
    field = Field(ADJUSTED, msg("p ({method})", method=ADJUSTMENTS[method]), "p")
    return (field,) * any(ADJUSTED in row for row in rows)


def adjustment_methods(blocks: Iterable[Any], method: Adjustment) -> Iterator[Text]:
    if not any(field.key == ADJUSTED for block in blocks for field in getattr(block, "fields", ())):
        return
    if method == "holm":
        yield msg("Within each family of comparisons, p-values were also adjusted by Holm’s method.")
    else:
        yield msg("Within each family of comparisons, p-values were also adjusted by Bonferroni’s method.")
