"""The frequency table of a categorical variable, and its bar chart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.describing import plots
from analysis.blocks.describing.groups import ALL, MOST_GROUPS, Groups, event_name
from analysis.blocks.describing.wording import with_interval
from analysis.core.text import Text, msg, plural
from analysis.data.levels import default_event
from analysis.data.table import Column
from analysis.estimators.algebra import Floats
from analysis.estimators.proportions import Estimate, clopper_pearson
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.fields import N, interval, under_heading
from analysis.results.figure import Figure, category_axis, grouping
from analysis.results.result import Block
from analysis.results.table import STRONG, Field, ResultTable

MOST_TAGGED_BARS = 10
SHARE = Field("proportion", "%", "percent")


def frequency_blocks(factor: Column, groups: Groups, options: SummariesOptions, identity: str) -> Iterator[Block]:
    counted = groups.count(factor)
    counts, many = counted[:-1], len(factor.levels) > MOST_GROUPS
    shown = np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_GROUPS] if many else np.arange(len(counts))
    titles: list[Text] = [factor.level_titles[index] for index in shown]
    if many:
        titles.append(plural("{n} other value", "{n} other values", len(counts) - MOST_GROUPS))
        counts = np.vstack([counts[shown], counts.sum(axis=0) - counts[shown].sum(axis=0)])
    personal = is_personal(factor, identity)
    yield _frequency_table(factor, titles, np.vstack([counts, counted[-1]]), groups, personal)
    if personal:
        return
    if len(groups) > 1:
        yield _share_table(factor, titles, counts, groups)
    if options.plots:
        yield _chart(factor, titles, counts, groups)


def is_personal(factor: Column, identity: str) -> bool:
    """Values that hardly repeat are names, ids or free text."""
    levels = len(factor.levels)
    return levels > MOST_GROUPS or factor.name == identity or 2 * levels > int(factor.present.sum())


def reading(factor: Column) -> Text:
    """Of the event where there is one, and otherwise of the commonest category."""
    counts, event = np.bincount(factor.codes[factor.present], minlength=len(factor.levels)), default_event(factor)
    level, total = int(counts.argmax()) if event is None else event, int(counts.sum())
    share = Estimate(counts[level] / total, *clopper_pearson(counts[level], total))
    return msg(
        "“{name}” was recorded in {n} of {total} patients, or {share}.",
        name=event_name(factor, level),
        n=int(counts[level]),
        total=total,
        share=with_interval(share, "percent"),
    )


def _limits(counts: Floats, totals: Floats) -> Floats:
    pairs = zip(counts, totals, strict=True)
    return np.array([clopper_pearson(n, total) if total else (np.nan, np.nan) for n, total in pairs]).T


def _chart(factor: Column, titles: list[Text], counts: Floats, groups: Groups) -> Figure:
    key, event, totals = f"bars.{factor.name}", default_event(factor), counts.sum(axis=0)
    if len(groups) == 1 and len(titles) <= MOST_TAGGED_BARS:
        title, totals = msg("Distribution of {name}", name=factor.title), totals.repeat(len(titles))
        axis, limits = category_axis(factor.title, titles), _limits(counts[:, 0], totals)
        return plots.share_bars(key, title, axis, msg("Patients"), counts[:, 0], totals, limits)
    if len(groups) == 1 or len(titles) > MOST_TAGGED_BARS:
        return plots.bar_chart(key, factor.title, titles, counts, groups.full_titles)
    title = msg("{a} by {b}", a=factor.title, b=groups.name)
    if event is None:
        return stacked_bars(key, title, groups.full_titles, grouping(factor), counts.T, ordered=factor.ordered)
    axis, limits = category_axis(groups.name, groups.titles), _limits(counts[event], totals)
    return plots.share_bars(key, title, axis, event_name(factor, event), counts[event], totals, limits)


def _share_table(factor: Column, titles: list[Text], counts: Floats, groups: Groups) -> ResultTable:
    totals, rows = counts.sum(axis=0), []
    for title, line in zip(titles, counts, strict=True):
        cells = zip(groups.full_titles, line, totals, *_limits(line, totals), strict=True)
        own = (
            {"level": name, "n": int(n), "total": int(total), "proportion": n / total, "low": low, "high": high}
            for name, n, total, low, high in cells
        )
        rows += under_heading("level", title, own)
    fields = (
        Field("level", factor.title, "text"),
        N,
        Field("total", msg("Total"), "integer"),
        SHARE,
        interval("percent"),
    )
    title = msg("Percentages of {name} in each group", name=factor.title)
    return ResultTable(f"shares.{factor.name}", title, fields, rows, msg("The intervals are exact (Clopper–Pearson)."))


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
    for row, low, high in zip(rows, *_limits(counts[:-1, -1], counts[:-1, -1].sum().repeat(len(titles))), strict=False):
        row |= {"low": low, "high": high}
    fields = [N, SHARE, interval("percent"), Field("cumulative", msg("Cumulative %"), "percent")]
    if several:
        fields = [
            Field(f"{key}n", title, "integer", beside=Field(f"{key}proportion", "", "percent"))
            for key, title in zip(keys, (*groups.full_titles, ALL), strict=True)
        ] + [interval("percent")]
    return ResultTable(
        f"frequencies.{factor.name}",
        msg("Frequencies of {name}", name=factor.title),
        (Field("level", factor.title, "text"), *fields),
        rows,
        msg("Percentages are of the known values. Look for rare categories, and for one category spelled in two ways."),
        personal=personal,
    )
