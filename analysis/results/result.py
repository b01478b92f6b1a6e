"""What an analysis returns: plain data, unrounded and untranslated."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.core.options import Action
from analysis.core.text import Message, Text, msg, plural
from analysis.design.sample import NO_DATA, Flow, Members
from analysis.results.figure import Figure, Panels
from analysis.results.table import ResultTable


@dataclass(frozen=True)
class Notice:
    """A check: what it found, why that matters, and the remedy."""

    code: str
    finding: Text
    why: Text | None = None
    level: Literal["info", "warning", "problem"] = "warning"
    actions: tuple[Action, ...] = ()
    # It names individual patients, so reports leave it out unless the user asks.
    personal: bool = False
    # The rows of the grid that it names, to which the window offers to go.
    rows: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Sentences:
    """Plain words that read a result, one line each."""

    key: str
    lines: tuple[Text, ...]
    actions: tuple[Action, ...] = ()


Block = ResultTable | Figure | Panels | Sentences


@dataclass(frozen=True, eq=False)
class Section:
    title: Text
    blocks: tuple[Block, ...]
    folded: bool = False
    # Its rows, where they are the complete cases of an imputed result.
    flow: Flow | None = None


@dataclass(frozen=True, eq=False)
class Savable:
    """Values that the user can add to the data as a column: one for each point of `members`."""

    name: str
    label: Text
    values: NDArray[np.float64]
    members: Members

    def spread(self, grid_length: int) -> NDArray[np.float64]:
        column = np.full(grid_length, np.nan)
        owner = self.members.owner
        column[self.members.grid_rows] = self.values if owner is None else self.values[owner]
        return column


@dataclass(frozen=True)
class Answer:
    """The keys of the blocks that the pane opens on and that a manuscript prints.

    Left empty, or where no block has the key, each is the first of its kind in the open sections. None leaves it out.
    """

    sentence: str | None = ""
    table: str | None = ""
    figure: str | None = ""
    # It prepares or checks another analysis, so a manuscript puts it in the appendix unless the user moves it.
    supporting: bool = False
    # Details that journals ask for, which a manuscript prints with the answer.
    also: tuple[str, ...] = ()
    # The figure tells the story, and the table is for looking up.
    figure_first: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    title: Text
    flow: Flow
    sections: tuple[Section, ...]
    notices: tuple[Notice, ...] = ()
    # Short facts that follow the count of rows: the event, events per parameter, the number of groups.
    facts: tuple[Text, ...] = ()
    # Sentences for a report's methods paragraph, in the past tense, on what was really run.
    methods: tuple[Text, ...] = ()
    savable: tuple[Savable, ...] = ()
    # What to do next, such as the crude-and-adjusted table.
    actions: tuple[Action, ...] = ()
    answer: Answer = Answer()

    @property
    def has_data(self) -> bool:
        return self.flow != NO_DATA

    @property
    def main_sentences(self) -> Sentences | None:
        return self._main(self.answer.sentence, Sentences)

    @property
    def main_table(self) -> ResultTable | None:
        return self._main(self.answer.table, ResultTable)

    @property
    def main_figure(self) -> Figure | Panels | None:
        return self._main(self.answer.figure, (Figure, Panels))

    @property
    def main_blocks(self) -> tuple[Block, ...]:
        """The answer, in the order in which it is read. Every other block is a detail."""
        shown = self.main_table, self.main_figure
        return tuple(filter(None, (self.main_sentences, *(shown[::-1] if self.answer.figure_first else shown))))

    def _main(self, key: str | None, kind: type | tuple[type, ...]) -> Any:
        if key is None:
            return None
        named = (block for block in self.blocks() if block.key == key)
        shown = (block for section in self.sections if not section.folded for block in section.blocks)
        return next((block for block in chain(named, filter(_can_lead, shown)) if isinstance(block, kind)), None)

    @property
    def gravest_first(self) -> list[Notice]:
        """The checks as they are shown, so that no remark pushes a warning out of sight."""
        return sorted(self.notices, key=lambda notice: ("problem", "warning", "info").index(notice.level))

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def __getitem__(self, key: str) -> Any:
        return {block.key: block for block in self.blocks()}[key]


def _can_lead(block: Block) -> bool:
    if isinstance(block, ResultTable):
        return len(block.rows) > 0 and not block.personal
    return not isinstance(block, Sentences) or bool(block.lines)


def flow_sentences(flow: Flow) -> list[Message]:
    """Who was analysed and who was left out, in words: in patients, where an id tells them apart."""
    lines = [_analysed(flow)] * (flow != NO_DATA)
    for step in flow.filters:
        patients = step.patients if flow.patients else None
        if step.cause:
            lines.append(_left_out(step.removed, patients, step.cause))
        elif patients:
            lines.append(_left_out(step.removed, patients, msg("outside the filter “{name}”", name=step.name)))
        else:
            lines.append(
                plural(
                    "The filter “{name}” left out {n} row.",
                    "The filter “{name}” left out {n} rows.",
                    step.removed,
                    name=step.name,
                )
            )
    return lines + exclusion_sentences(flow)


def _analysed(flow: Flow) -> Message:
    if flow.patients is None:
        return plural(
            "{n} row analysed, of {total}.", "{n} rows analysed, of {total}.", flow.used, total=imported(flow)
        )
    count, total = flow.patients.used, imported(flow.patients)
    if not flow.repeats_patients and count == total:
        return plural("{n} patient was analysed.", "All {n} patients were analysed.", count)
    if not flow.repeats_patients:
        return plural("{n} patient analysed, of {total}.", "{n} patients analysed, of {total}.", count, total=total)
    if flow.units:
        return plural(
            "{n} patient analysed, of {total} ({units}).",
            "{n} patients analysed, of {total} ({units}).",
            count,
            total=total,
            units=flow.units,
        )
    return plural(
        "{n} patient analysed, of {total} ({rows} rows).",
        "{n} patients analysed, of {total} ({rows} rows).",
        count,
        total=total,
        rows=flow.used,
    )


def imported(flow: Flow) -> int:
    return flow.available + sum(step.removed for step in flow.filters)


def incomplete(flow: Flow) -> int:
    return flow.available - flow.used - sum(count for _, count in flow.set_aside)


def _left_out(rows: int, patients: int | None, why: Text) -> Message:
    if not patients:
        return plural("{n} row left out: {why}.", "{n} rows left out: {why}.", rows, why=why)
    if patients == rows:
        return plural("{n} patient left out: {why}.", "{n} patients left out: {why}.", rows, why=why)
    return plural(
        "{rows} rows left out, and with them {n} patient: {why}.",
        "{rows} rows left out, and with them {n} patients: {why}.",
        patients,
        rows=rows,
        why=why,
    )


def exclusion_sentences(flow: Flow) -> list[Message]:
    lost = dict(flow.patients.set_aside) if flow.patients else {}
    lines = [_left_out(count, lost.get(why), why) for why, count in flow.set_aside]
    if flow.units and flow.repeats_patients:
        # A count of samples would mean nothing.
        lines = [_left_out(count, count, why) for why, count in lost.items()]
    if rows := incomplete(flow):
        counts = [msg("{name}: {n}", name=name, n=count) for name, count in flow.missing]
        gaps = plural("a missing value ({counts})", "missing values ({counts})", rows, counts=counts)
        unnamed = plural(
            "{n} row left out for a missing value ({counts}).",
            "{n} rows left out for missing values ({counts}).",
            rows,
            counts=counts,
        )
        patients = incomplete(flow.patients) if flow.patients else 0
        lines.insert(0, _left_out(rows, patients, gaps) if patients else unnamed)
    return lines
