"""From several rows for each patient to one, and a second file's rows under the data's own."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg, plural, render, tr
from analysis.data.appending import likely_pairs
from analysis.data.collapsing import MOST_VISITS, Layout, layout_of, likely_time, suitable_summaries, visits_in
from analysis.data.id_proposal import proposed_id
from analysis.data.names import free_name
from analysis.data.step_titles import SUMMARIES
from analysis.data.steps import Append, Attached, Collapse, How, Step, Summary
from analysis.data.table import Kind, Level, Table
from gui.prepare.choice_table import ChoiceTable
from gui.prepare.fields import Pick, VariablePick, form, tick_list, ticked_in
from gui.prepare.step_dialog import StepDialog
from gui.project.background import compute
from gui.project.document import Document
from gui.widgets.layouts import row
from gui.widgets.messages import button, label


class _OneRowDialog(StepDialog):
    """The variables that never change for a patient are kept. A subclass says what becomes of the others."""

    manual_heading = "One row for each patient"

    def __init__(self, parent: QWidget, document: Document, title: str, untimed: Sequence[tuple[str, Text]]) -> None:
        super().__init__(parent, document, title, tr("Reshape"))
        self._layout: Layout | None = None
        self.id = VariablePick(tr("Patient id"), self.table, self.table.id or proposed_id(self.table))
        timed = ((each.name, each.name) for each in self.table.columns if each.kind is not Kind.TEXT)
        self.time = Pick(tr("Visit or date"), [*untimed, *timed], "")
        self.kept = label(role="muted", wrap=True)
        self.id.chosen.connect(self._sort_variables)
        self.time.chosen.connect(self._show_variables)

    def _sort_variables(self) -> None:
        self._layout = None
        self.changed()
        if self.id.value:
            compute(self, self.table, "layout", partial(layout_of, self.table, self.id.value), self._sorted)

    def _sorted(self, layout: Layout) -> None:
        self._layout = layout
        self.time.choose(likely_time(self.table[name] for name in layout.varying))
        self.kept.setText(
            render(
                plural(
                    "{n} variable never changes for a patient, and is kept as it is.",
                    "{n} variables never change for a patient, and are kept as they are.",
                    len(layout.constant),
                )
            )
        )
        self._show_variables()

    def _show_variables(self) -> None:
        if self._layout:
            time = self.table.get(self.time.value or "")
            self.show_variables(self._layout.varying, () if time is None else visits_in(time))
            self.changed()

    def show_variables(self, names: Sequence[str], visits: Sequence[Level]) -> None:
        raise NotImplementedError

    def summaries(self) -> Sequence[tuple[str, How, Level | None, str]]:
        """Each with its source, and the ending of its name."""
        raise NotImplementedError

    def steps(self) -> Sequence[Step]:
        name = self.id.column.name
        if self._layout is None:
            raise Refusal(msg("Comparing each patient’s rows…"))
        if not self._layout.repeats:
            raise Refusal(msg("Each value of “{name}” already has a single row.", name=name))
        taken, summaries = {name, *self._layout.constant}, []
        for source, how, visit, ending in self.summaries():
            made = free_name(f"{source}_{ending}".replace(" ", "_"), taken)
            taken.add(made)
            summaries.append(Summary(name=made, source=source, how=how, at=visit.value if visit else None))
        return [Collapse(id=name, time=self.time.value or "", kept=self._layout.constant, summaries=tuple(summaries))]


class CollapseDialog(_OneRowDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, tr("One row for each patient"), [("", msg("The order of the file"))])
        self.choices = ChoiceTable(tr("Variables that change"), tr("Keep"))
        again = button(tr("Keep another summary of the selected variable"), self.choices.repeat_current, "link")
        explanation = tr(
            "Say what to keep of each variable that changes between a patient’s rows. Empty cells are passed over."
        )
        self.lay_out(
            explanation,
            form(self.id, self.time),
            self.choices,
            row(again, None),
            self.kept,
            watched=[self.choices.chosen],
        )
        self._sort_variables()

    def show_variables(self, names: Sequence[str], visits: Sequence[Level]) -> None:
        def offered(name: str) -> list[tuple[Any, Text]]:
            at = () if name == self.time.value else visits
            hows = ((how, SUMMARIES[how]) for how in suitable_summaries(self.table[name]))
            return [*hows, *((visit, msg("at {visit}", visit=visit.title)) for visit in at), (None, msg("nothing"))]

        self.choices.offer((name, offered(name), "first") for name in names)

    def summaries(self) -> Sequence[tuple[str, How, Level | None, str]]:
        chosen = dict.fromkeys(pair for pair in self.choices.values() if pair[1] is not None)
        return [
            (name, "only", choice, render(choice.title))
            if isinstance(choice, Level)
            else (name, choice, None, _ending(choice))
            for name, choice in chosen
        ]


def _ending(how: How) -> str:
    return {"min": "min", "max": "max", "count": "n", "any": tr("ever")}.get(how) or render(SUMMARIES[how])


class WidenDialog(_OneRowDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, tr("One column for each visit"), [])
        self._visits: Sequence[Level] = ()
        self.columns = QListWidget()
        self.columns.setAccessibleName(tr("Variables that change"))
        choices = [("only", msg("Ask me")), ("first", msg("Keep the first")), ("last", msg("Keep the last"))]
        self.repeats = Pick(tr("Two values at one visit"), choices, "only")
        explanation = tr(
            "Each ticked variable gets a column for each visit, as paired tests and changes from baseline need."
        )
        watched = (self.columns.itemChanged, self.repeats.chosen)
        self.lay_out(explanation, form(self.id, self.time, self.repeats), self.columns, self.kept, watched=watched)
        self._sort_variables()

    def show_variables(self, names: Sequence[str], visits: Sequence[Level]) -> None:
        self._visits = visits
        tick_list(self.columns, [name for name in names if name != self.time.value], ticked=True)

    def summaries(self) -> Sequence[tuple[str, How, Level | None, str]]:
        if not self._visits:
            raise Refusal(
                msg("Choose the variable that names the visit, with at most {most} values.", most=MOST_VISITS)
            )
        return [
            (name, self.repeats.value, visit, render(visit.title))
            for name in ticked_in(self.columns)
            for visit in self._visits
        ]


class AppendDialog(StepDialog):
    manual_heading = "A second file’s rows"

    def __init__(self, parent: QWidget, document: Document, other: Table, origin: str) -> None:
        super().__init__(parent, document, tr("Append a second file’s rows"), tr("Append"))
        self._other = Attached(other)
        first = PurePath(document.project.origin).stem or "1"
        self._titles = first, free_name(PurePath(origin).stem or "2", [first])
        names = [name for name in self.table.names if name not in document.sheet.derived]
        pairs = likely_pairs(names, other)
        offered: list[tuple[str | None, Text]] = [(None, msg("a new variable")), *((name, name) for name in names)]
        self.choices = ChoiceTable(tr("In the second file"), tr("Goes under"))
        self.choices.offer((name, offered, pairs.get(name)) for name in other.names)
        self.marked = QCheckBox(tr("Add a variable that says which file a row is from"))
        explanation = tr("Columns are paired by name. Check the pairs, and change those that are named differently.")
        self.lay_out(explanation, self.choices, self.marked, watched=(self.choices.chosen, self.marked.toggled))

    def steps(self) -> Sequence[Step]:
        pairs = tuple((theirs, mine) for theirs, mine in self.choices.values() if mine)
        targets = [mine for _, mine in pairs]
        for name in (name for name in targets if targets.count(name) > 1):
            raise Refusal(msg("Two columns cannot both go under “{name}”.", name=name))
        origin = free_name(tr("file"), [*self.table.names, *self._other.table.names]) if self.marked.isChecked() else ""
        return [Append(other=self._other, pairs=pairs, origin=origin, titles=self._titles)]
