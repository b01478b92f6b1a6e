"""Cronbach's alpha of a score's items."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.blocks.charts.forest import forest_plot
from analysis.blocks.describing.wording import measure_row, with_interval
from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.levels import default_event
from analysis.data.table import Column
from analysis.estimators.agreement import MeanSquares
from analysis.estimators.algebra import Floats
from analysis.estimators.ranks import pearson
from analysis.procedures.describe.agreement.categories import common_levels
from analysis.results.fields import MEASURE_FIELDS, interval
from analysis.results.result import Notice, Result, Section, Sentences
from analysis.results.table import STYLE, Field, ResultTable

ITEM, WITH_THE_REST = Field("item", msg("Item"), "text"), msg("Correlation with the other items")
HELP = msg(
    "Alpha is high where the items go together; from 0.7 is often asked of a score. It also rises with the number of "
    "items, and does not show that they measure one thing."
)


def item_scores(columns: list[Column]) -> Floats:
    """Answers in words score their rank, where they have an order."""
    if not any(column.has_worded_levels for column in columns):
        return np.column_stack([column.numbers for column in columns])
    if unordered := [each.title for each in columns if not each.ordered and default_event(each) is None]:
        raise Refusal(
            msg("The answers of “{name}” have no order. Order its levels in the Variables tab.", name=unordered[0])
        )
    return common_levels(columns, ordered=True)[1].astype(np.float64)


def alpha_result(shown: Result, columns: list[Column]) -> Result:
    values, count = item_scores(columns), len(columns)
    alpha, total, variances = (
        MeanSquares.of(values).icc("consistency", True),
        values.sum(axis=1),
        values.var(axis=0, ddof=1),
    )
    rows: list[dict[str, Any]] = []
    for column, own, variance in zip(columns, values.T, variances, strict=True):
        rest, found = (total - own).var(ddof=1), pearson(own, total - own)
        without = (count - 1) / (count - 2) * (1 - (variances.sum() - variance) / rest) if count > 2 else np.nan
        rows.append({"item": column.title, "mean": own.mean(), "sd": np.sqrt(variance), "alpha_without": without})
        rows[-1] |= {"estimate": found.r, "low": found.low, "high": found.high, "p": found.p}
    fields = (
        ITEM,
        Field("mean", msg("Mean (SD)"), beside=Field("sd", "")),
        Field("estimate", WITH_THE_REST, "statistic", beside=interval("statistic")),
        Field("alpha_without", msg("Alpha without it"), ".3f"),
    )
    name, value = msg("Cronbach’s alpha"), with_interval(alpha, ".3f")
    help = msg("An item that goes little with the others, or whose removal raises alpha, may not belong in the score.")
    drawn = [row | {STYLE: "statistic"} for row in rows]
    lead = (
        Sentences("reading", (msg("Cronbach’s alpha of the {n} items was {value}.", n=count, value=value),)),
        ResultTable(
            "items", msg("The items of the score"), fields, rows, help, (msg("{name}: {n}", name=name, n=value),)
        ),
        forest_plot("correlations", WITH_THE_REST, "r", drawn, ratios=False, left=(ITEM,), right=()),
    )
    table = ResultTable("alpha", name, MEASURE_FIELDS, [measure_row(name, alpha, ".3f")], HELP)
    return replace(
        shown,
        sections=(Section(msg("Agreement"), lead), Section(msg("The whole score"), (table,))),
        notices=(*shown.notices, *_checks(rows)),
        methods=(*shown.methods, msg("Internal consistency was measured by Cronbach’s alpha, with Feldt’s interval.")),
    )


def _checks(rows: list[dict[str, Any]]) -> Iterator[Notice]:
    if against := [row["item"] for row in rows if row["high"] < 0]:
        finding = msg("These items go against the others: {names}.", names=against)
        yield Notice("reversed_items", finding, msg("If they are worded the other way, reverse their scores first."))
