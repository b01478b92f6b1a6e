"""Variables side by side across groups, in the layout of a paper's first table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from analysis.blocks.describing import wording
from analysis.blocks.describing.association import Association, occupied
from analysis.blocks.describing.groups import ALL, Groups, is_measured, limited_factor, most_listed, named, written
from analysis.core.progress import checkpoint
from analysis.core.quantiles import quantiles
from analysis.core.text import Message, Text, compose, msg
from analysis.data.levels import default_event
from analysis.data.table import Column, Kind
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, standardised_difference, welch_anova
from analysis.estimators.ranks import kruskal_wallis, mann_whitney
from analysis.results.table import INDENT, Field, ResultTable

Summary = Literal["auto", "mean", "median"]
Row = dict[str, Any]

SKEWED = 1.0
MARKS = "ᵃᵇᶜᵈᵉᶠᵍ"


@dataclass(frozen=True)
class Presentation:
    summary: Summary = "auto"
    # Variables shown as median and quartiles whatever `summary` says.
    medians: tuple[str, ...] = ()
    overall: bool = True
    tests: bool = False
    differences: bool = False
    seed: int = 1


def comparison_table(
    key: str,
    title: Text,
    columns: Sequence[Column],
    groups: Groups,
    presentation: Presentation,
    help: Message | None = None,
) -> ResultTable:
    """A row holds each group's cell as text under `group0`, `group1`… and `all`, with its raw numbers beside it."""
    builder = _Builder(groups, presentation)
    rows: list[Row] = []
    for position, column in enumerate(columns):
        checkpoint(position / len(columns))
        rows += builder.measurement(column) if is_measured(column) else builder.categories(column)
    return ResultTable(key, title, builder.fields(), rows, help=help, notes=builder.notes(rows))


@dataclass
class _Builder:
    groups: Groups
    presentation: Presentation
    tests_used: list[Message] = field(default_factory=list)

    @property
    def compares(self) -> bool:
        return len(self.groups) > 1

    @property
    def keys(self) -> list[str]:
        """The groups' columns, then the column of all rows."""
        return [*(f"group{index}" for index in range(len(self.groups))), "all"]

    def fields(self) -> tuple[Field, ...]:
        titles, sizes = [*self.groups.full_titles, ALL], [*self.groups.sizes, len(self.groups.codes)]
        *by_group, overall = (
            Field(key, compose("{title} (n\u00a0=\u00a0{n})", title=title, n=size), "number")
            for key, title, size in zip(self.keys, titles, sizes, strict=True)
        )
        fields = [Field("variable", msg("Characteristic"), "text")]
        if not self.compares:
            return *fields, *by_group
        fields += [overall, *by_group] if self.presentation.overall else by_group
        fields += [Field("smd", msg("SMD"), "statistic")] if self.presentation.differences else []
        return *fields, *([Field("p_marked", "p", "p")] if self.presentation.tests else [])

    def notes(self, rows: list[Row]) -> tuple[Text, ...]:
        notes: list[Text] = []
        if any(row.get("all_missing") for row in rows):
            notes.append(msg("Percentages and summaries leave out the missing values."))
        if self.compares and self.presentation.differences:
            two = msg("SMD: absolute standardised mean difference.")
            more = msg("SMD: absolute standardised mean difference, averaged over all pairs of groups.")
            notes.append(two if len(self.groups) == 2 else more)
        marked = zip(MARKS, self.tests_used, strict=False)
        return *notes, *(compose("{mark}\u00a0{test}.", mark=mark, test=test) for mark, test in marked)

    def measurement(self, column: Column) -> list[Row]:
        parts = [*self.groups.split(column.numbers), column.numbers[column.present]]
        moments = [Moments.of(values) for values in parts]
        by_median = self._by_median(column, moments[-1])
        style = _style(moments[-1].sd, whole=by_median and not (parts[-1] % 1).any())
        name = column.title_with_unit
        row: Row = {
            "variable": msg("{name}, median [IQR]", name=name) if by_median else msg("{name}, mean (SD)", name=name)
        }
        for key, values, moment in zip(self.keys, parts, moments, strict=True):
            row |= _median_cell(key, column, values, style) if by_median else _mean_cell(key, moment, style)
        filled = [index for index, values in enumerate(parts[:-1]) if len(values)]
        if len(filled) > 1 and self.presentation.tests:
            ranked, averaged = [parts[index] for index in filled], [moments[index] for index in filled]
            row |= self._tested(*(_rank_test(ranked) if by_median else _test_of_means(averaged)))
        if len(filled) > 1 and self.presentation.differences:
            shapes = [(np.array([moments[index].mean]), np.array([[moments[index].variance]])) for index in filled]
            row["smd"] = standardised_difference(shapes)
        return [row, *self._missing(self.groups.sizes - [moment.n for moment in moments[:-1]])]

    def _by_median(self, column: Column, overall: Moments) -> bool:
        if column.kind is Kind.DATE or column.name in self.presentation.medians:
            return True
        return (
            abs(overall.skewness) > SKEWED
            if self.presentation.summary == "auto"
            else self.presentation.summary == "median"
        )

    def categories(self, column: Column) -> list[Row]:
        factor = limited_factor(column, most_listed(len(column.values)))
        counted = self.groups.count(factor)
        counts = np.column_stack([counted[:-1], counted[:-1].sum(axis=1)])
        levels = [self._count_cells(row, counts.sum(axis=0)) for row in counts]
        heading = {"variable": msg("{name}, n (%)", name=factor.title), **self._compared(occupied(counted[:-1]))}
        event = default_event(factor)
        if event is not None:
            heading["variable"] = msg("{name}, n (%)", name=named(factor, event))
            return [heading | levels[event], *self._missing(counted[-1])]
        indented = (
            {"variable": level.title, INDENT: True, **cells} for level, cells in zip(factor.levels, levels, strict=True)
        )
        return [heading, *indented, *self._missing(counted[-1])]

    def _count_cells(self, counts: Floats, totals: Floats) -> Row:
        cells: Row = {}
        for key, count, share in zip(self.keys, counts, counts / totals, strict=True):
            text = compose("{n:integer} ({share:percent})", n=count, share=share)
            cells |= {key: text, f"{key}_n": int(count), f"{key}_proportion": share}
        return cells

    def _compared(self, counts: Floats) -> Row:
        row: Row = {}
        if min(counts.shape) > 1 and self.presentation.tests:
            row |= self._tested(*Association(counts, self.presentation.seed).preferred)
        if min(counts.shape) > 1 and self.presentation.differences:
            shares = (counts / counts.sum(axis=0)).T
            row["smd"] = standardised_difference([(p[1:], (np.diag(p) - np.outer(p, p))[1:, 1:]) for p in shares])
        return row

    def _tested(self, test: Message, p: float) -> Row:
        if math.isnan(p):
            return {"p": p, "p_marked": p}
        if test not in self.tests_used:
            self.tests_used.append(test)
        mark = MARKS[self.tests_used.index(test)]
        return {"p": p, "test": test, "p_marked": compose("{p:p}\u00a0{mark}", p=p, mark=mark)}

    def _missing(self, counts: Floats) -> list[Row]:
        if not counts.any():
            return []
        row: Row = {"variable": msg("Missing"), INDENT: True}
        for key, count in zip(self.keys, map(int, [*counts, counts.sum()]), strict=True):
            row |= {key: compose("{n}", n=count), f"{key}_missing": count}
        return [row]


def _style(sd: float, whole: bool) -> str:
    """One number of decimals for a whole row: enough to show two digits of its spread."""
    if whole or not sd > 0:
        return "short"
    return f"z,.{0 if sd >= 100 else max(1, 1 - math.floor(math.log10(sd)))}f"


def _mean_cell(key: str, moments: Moments, style: str) -> Row:
    text = compose(f"{{mean:{style}}} ({{sd:{style}}})", mean=moments.mean, sd=moments.sd)
    return {key: text if moments.n else np.nan, f"{key}_mean": moments.mean, f"{key}_sd": moments.sd}


def _median_cell(key: str, column: Column, values: Floats, style: str) -> Row:
    if not len(values):
        return {key: np.nan}
    figures = dict(zip(("q1", "median", "q3"), quantiles(values, (1, 2, 3), 4), strict=True))
    text = msg("{median} [{q1}, {q3}]", **{name: written(column, value, style) for name, value in figures.items()})
    return {key: text} | {f"{key}_{name}": value for name, value in figures.items()}


def _rank_test(groups: list[Floats]) -> tuple[Message, float]:
    if len(groups) == 2:
        return wording.MANN_WHITNEY, mann_whitney(*groups).p
    return wording.KRUSKAL_WALLIS, kruskal_wallis(groups).p


def _test_of_means(groups: list[Moments]) -> tuple[Message, float]:
    return wording.WELCH if len(groups) == 2 else wording.WELCH_ANOVA, welch_anova(groups).p
