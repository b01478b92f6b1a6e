"""Variables side by side across groups, in the layout of a paper's first table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from analysis.blocks.describing.association import Association, occupied
from analysis.blocks.describing.groups import ALL, Groups, event_name, is_measured, limited_factor, most_listed, written
from analysis.blocks.describing.statistics import mean_style, median_style
from analysis.blocks.describing.testing import Samples, Summary
from analysis.core.progress import checkpoint
from analysis.core.quantiles import quantiles
from analysis.core.text import Message, Text, compose, msg
from analysis.data.levels import default_event
from analysis.data.table import AnswerColumn, Column, Kind
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, standardised_difference
from analysis.results.table import INDENT, Field, ResultTable

Row = dict[str, Any]

MARKS = "ᵃᵇᶜᵈᵉᶠᵍʰⁱ"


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
    for question, run in groupby(columns, lambda column: column.question if isinstance(column, AnswerColumn) else None):
        together = list(run)
        if question is not None:
            rows += builder.answers(question, [each for each in together if isinstance(each, AnswerColumn)])
            continue
        for column in together:
            checkpoint(columns.index(column) / len(columns))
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
        as_median = column.kind is Kind.DATE or column.name in self.presentation.medians
        samples = Samples(
            [part for part in parts[:-1] if len(part)], "median" if as_median else self.presentation.summary
        )
        if samples.method == "ranks":
            row: Row = {"variable": msg("{name}, median [IQR]", name=column.title_with_unit)}
            row |= _median_cells(self.keys, column, parts)
        else:
            row = {"variable": msg("{name}, mean (SD)", name=column.title_with_unit)}
            style = mean_style(parts[-1], samples.overall.sd)
            for key, values in zip(self.keys, parts, strict=True):
                row |= _mean_cell(key, Moments.of(values), style)
        if len(samples.parts) > 1 and self.presentation.tests:
            row |= self._tested(*samples.test())
        if len(samples.parts) > 1 and self.presentation.differences:
            shapes = [(np.array([each.mean]), np.array([[each.variance]])) for each in samples.moments]
            row["smd"] = standardised_difference(shapes)
        return [row, *self._missing(self.groups.sizes - [len(part) for part in parts[:-1]])]

    def categories(self, column: Column) -> list[Row]:
        factor = limited_factor(column, most_listed(len(column.values)))
        counted = self.groups.count(factor)
        counts = np.column_stack([counted[:-1], counted[:-1].sum(axis=1)])
        levels = [self._count_cells(row, counts.sum(axis=0)) for row in counts]
        heading = {"variable": msg("{name}, n (%)", name=factor.title), **self._compared(occupied(counted[:-1]))}
        event = default_event(factor)
        if event is not None:
            heading["variable"] = msg("{name}, n (%)", name=event_name(factor, event))
            return [heading | levels[event], *self._missing(counted[-1])]
        indented = (
            {"variable": level.title, INDENT: True, **cells} for level, cells in zip(factor.levels, levels, strict=True)
        )
        return [heading, *indented, *self._missing(counted[-1])]

    def answers(self, question: str, answers: list[AnswerColumn]) -> list[Row]:
        """A line for each answer, with its own test: a patient may have given several."""
        rows: list[Row] = [{"variable": msg("{name}, n (%)", name=question)}]
        for answer in answers:
            checkpoint()
            counted = self.groups.count(answer)
            counts = np.column_stack([counted[:-1], counted[:-1].sum(axis=1)])
            cells = self._count_cells(counts[1], counts.sum(axis=0))
            rows.append({"variable": answer.word, INDENT: True, **self._compared(occupied(counted[:-1])), **cells})
        return [*rows, *self._missing(counted[-1])]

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


def _mean_cell(key: str, moments: Moments, style: str) -> Row:
    text = compose(f"{{mean:{style}}} ({{sd:{style}}})", mean=moments.mean, sd=moments.sd)
    return {key: text if moments.n else np.nan, f"{key}_mean": moments.mean, f"{key}_sd": moments.sd}


def _median_cells(keys: list[str], column: Column, parts: list[Floats]) -> Row:
    found = {key: quantiles(values, (1, 2, 3), 4) for key, values in zip(keys, parts, strict=True) if len(values)}
    style = median_style(parts[-1], np.concatenate(list(found.values())).tolist()) if found else ""
    cells: Row = dict.fromkeys(keys, np.nan)
    for key, quartiles in found.items():
        figures = dict(zip(("q1", "median", "q3"), quartiles, strict=True))
        texts = {name: written(column, value, style) for name, value in figures.items()}
        cells |= {key: msg("{median} [{q1}, {q3}]", **texts)} | {f"{key}_{name}": x for name, x in figures.items()}
    return cells
