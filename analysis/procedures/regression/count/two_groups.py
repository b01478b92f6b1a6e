"""The answer for two groups, one of which may have no event at all, as in a trial's adverse events."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.core.text import Text, msg, number
from analysis.estimators.counts import ratio_without_events
from analysis.models.counted import Count, Rate
from analysis.models.fitted import FittedModel
from analysis.results.decimals import with_even_decimals
from analysis.results.result import Sentences
from analysis.results.table import Field, ResultTable, cell_style

EXACT = msg(
    "Since one group had no event, the rate ratio has an exact conditional interval and test, on the number of events "
    "divided by any overdispersion."
)


def with_exact_ratio(model: FittedModel[Any], table: ResultTable) -> ResultTable:
    """The model has no estimate there, but the split of the events between the groups still gives a limit and a p."""
    if len(table.rows) != 2 or len(model.design.codings) > 1 or all(row["events"] for row in table.rows):
        return table
    empty, other = sorted(table.rows, key=lambda row: row["events"])
    limit, p = ratio_without_events(other["effective"], empty["time"] / other["time"])
    ratio = (0.0, 0.0, limit) if "p" in empty else (np.inf, 1 / limit, np.inf)
    cells = dict(zip(("estimate", "low", "high", "p"), (*ratio, p), strict=True))
    return replace(table, rows=[{**row, **cells} if "p" in row else row for row in table.rows], notes=(EXACT,))


def rate_sentences(model: FittedModel[Any], table: ResultTable) -> tuple[Sentences, ...]:
    outcome = model.outcome
    assert isinstance(outcome, Count)
    if len(table.rows) != 2 or len(model.design.codings) > 1:
        return ()
    reference, compared = sorted(with_even_decimals(table).rows, key=lambda row: "p" in row)
    if compared["p"] is None or np.isnan(compared["p"]):
        return ()
    (coding,) = model.design.codings.values()
    names: list[Text] = [row["group"] for row in (compared, reference)]
    if not coding.column.has_worded_levels:
        names = [msg("{name} = {level}", name=coding.title, level=name) for name in names]
    said = {"outcome": outcome.title, "group": names[0], "reference": names[1], "p": compared["p"]}
    first, second = (number(row["rate"], cell_style(Field("rate", ""), row)) for row in (compared, reference))
    said |= {"first": first, "second": second}
    said |= outcome.written(compared["estimate"], compared["low"], compared["high"])
    ratio = msg("rate ratio {value}, 95% CI {low} to {high}; p {p:p_is}", **said)
    if isinstance(outcome, Rate):
        line = msg(
            "For {outcome}, the rate was {first} {per} with {group} and {second} with {reference} ({ratio}).",
            **said,
            per=outcome.denominator,
            ratio=ratio,
        )
    else:
        line = msg(
            "The mean of {outcome} was {first} with {group} and {second} with {reference} ({ratio}).",
            **said,
            ratio=ratio,
        )
    return (Sentences("rates", (line,)),)
