"""The frequency table of a categorical variable, and its bar chart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.describing import plots
from analysis.blocks.describing.groups import ALL, MOST_GROUPS, Groups
from analysis.core.text import Text, msg, plural
from analysis.data.table import Column
from analysis.estimators.algebra import Floats
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.fields import N
from analysis.results.result import Block
from analysis.results.table import STRONG, Field, ResultTable


def frequency_blocks(factor: Column, groups: Groups, options: SummariesOptions) -> Iterator[Block]:
    counted = groups.count(factor)
    counts, many = counted[:-1], len(factor.levels) > MOST_GROUPS
    shown = np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_GROUPS] if many else np.arange(len(counts))
    titles: list[Text] = [factor.levels[index].title for index in shown]
    if many:
        titles.append(plural("{n} other value", "{n} other values", len(counts) - MOST_GROUPS))
        counts = np.vstack([counts[shown], counts.sum(axis=0) - counts[shown].sum(axis=0)])
    # Values that hardly repeat are names, ids or free text.
    personal = many or factor.name == options.id or 2 * len(factor.levels) > counts.sum()
    yield _frequency_table(factor, titles, np.vstack([counts, counted[-1]]), groups, personal)
    if options.plots and not personal:
        yield plots.bar_chart(f"bars.{factor.name}", factor.title, titles, counts, groups.full_titles)


def _frequency_table(factor: Column, titles: list[Text], counts: Floats, groups: Groups, personal: bool) -> ResultTable:
    """The last row of `counts` holds the missing values."""
    several = len(groups) > 1
    counts = np.column_stack([counts, counts.sum(axis=1)]) if several else counts
    shares = counts[:-1] / counts[:-1].sum(axis=0)
    keys = [*(f"group{index}_" for index in range(len(groups) if several else 0)), ""]
    rows: list[dict[str, Any]] = [{"level": title} for title in (*titles, msg("Missing"))] + [
        {"level": msg("Total"), STRONG: True}
    ]
    for row, cells in zip(rows, np.vstack([counts, counts.sum(axis=0)]), strict=True):
        row |= {f"{key}n": int(count) for key, count in zip(keys, cells, strict=True)}
    for row, cells, running in zip(rows, shares, np.cumsum(shares[:, -1]), strict=False):
        row |= {f"{key}proportion": share for key, share in zip(keys, cells, strict=True)} | {"cumulative": running}
    fields = [N, Field("proportion", "%", "percent"), Field("cumulative", msg("Cumulative %"), "percent")]
    if several:
        fields = [
            Field(f"{key}n", title, "integer", beside=Field(f"{key}proportion", "", "percent"))
            for key, title in zip(keys, (*groups.full_titles, ALL), strict=True)
        ]
    return ResultTable(
        f"frequencies.{factor.name}",
        msg("Frequencies of {name}", name=factor.title),
        (Field("level", factor.title, "text"), *fields),
        rows,
        msg("Percentages are of the known values. Look for rare categories, and for one category spelled in two ways."),
        personal=personal,
    )
