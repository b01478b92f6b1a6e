"""Defining a follow-up once: its time and its status, from dates or from a duration."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import structs
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from analysis.core.errors import Refusal
from analysis.core.number_format import format_number
from analysis.core.options import Variable
from analysis.core.text import current_language, msg, render, tr
from analysis.data.follow_up import (
    SNAGS,
    UNITS,
    endpoint_name,
    ends_of,
    follow_up_with,
    guessed_rule,
    is_death,
    natural_unit,
    rule_of,
    unit_of,
)
from analysis.data.identifying import is_birth
from analysis.data.levels import default_event
from analysis.data.names import free_name, require_free
from analysis.data.previews import Preview
from analysis.data.steps import Derive, Describe, Description, FollowUp, Step
from analysis.data.table import Column, Kind
from gui.builder.columns import factor, level_choices, level_named
from gui.prepare.fields import Pick, form, number_in, text_field, tick_list, ticked_in
from gui.prepare.step_dialog import StepDialog
from gui.project.document import Document
from gui.widgets.layouts import em

LINES_IN_A_LIST = 4


class _Ticks(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)

    def offer(self, names: Sequence[str], ticked: Sequence[str]) -> None:
        tick_list(self, names)
        for index, name in enumerate(names):
            if name in ticked:
                self.item(index).setCheckState(Qt.CheckState.Checked)
        self.setFixedHeight(max(self.sizeHintForRow(0), em(self, 1)) * min(max(len(names), 1), LINES_IN_A_LIST) + 8)

    def tick(self, name: str, ticked: bool) -> None:
        with QSignalBlocker(self):
            for item in self.findItems(name, Qt.MatchFlag.MatchExactly):
                item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)


class FollowUpDialog(StepDialog):
    manual_page = "survival"
    manual_heading = "Define the follow-up"
    defined = Signal()

    def __init__(self, parent: QWidget, document: Document, source: str = "", editing: str = "") -> None:
        super().__init__(parent, document, tr("Define follow-up"), tr("Save") if editing else tr("Define"))
        table = self.table
        self._editing, self._edited = editing, follow_up_with(table, editing)
        self._is_unit_chosen = bool(editing)
        rule = rule_of(table.get(editing)) or guessed_rule(table)
        columns = [column for column in table.columns if not rule_of(column)]
        dates = [column.name for column in columns if column.kind is Kind.DATE]
        numbers = [column.name for column in columns if column.kind is Kind.CONTINUOUS]
        statuses = [column.name for column in columns if column.kind in (Kind.CATEGORICAL, Kind.CONTINUOUS)]
        ways = (True, tr("Dates")), (False, tr("A duration and a status"))
        self.way = Pick(tr("From"), ways, bool(dates) and not rule.duration)
        self.start = Pick(tr("Date of entry"), zip(dates, dates, strict=True), rule.start)
        self.last = Pick(tr("Date of last news"), zip(dates, dates, strict=True), rule.last)
        self.events, self.rivals = _Ticks(tr("Dates of the event")), _Ticks(tr("Dates of competing events"))
        self._offer_ends(rule.events, rule.rivals)
        for pick in (self.start, self.last):
            pick.chosen.connect(lambda: self._offer_ends(ticked_in(self.events), ticked_in(self.rivals)))
        self.events.itemChanged.connect(self._event_ticked)
        self.rivals.itemChanged.connect(self._rival_ticked)
        self.duration = Pick(tr("Duration"), zip(numbers, numbers, strict=True), rule.duration)
        self.duration_unit = Pick(tr("Recorded in"), UNITS.items(), rule.duration_unit if rule.duration else None)
        self.status = Pick(tr("Status"), [("", tr("None")), *zip(statuses, statuses, strict=True)], rule.status)
        self.event_value, self.competing = Pick(tr("Event")), _Ticks(tr("Competing events"))
        self.unit, self.horizon = (
            Pick(tr("Count in"), UNITS.items(), rule.unit),
            text_field(tr("Stop follow-up at"), tr("Never")),
        )
        self.horizon.setText(format_number(rule.horizon, "exact", current_language()) if rule.horizon else "")
        self.name = text_field(tr("Name of the event"))
        self.answers = {
            key: Pick(snag.finding, snag.answers.items(), getattr(rule, key)) for key, snag in SNAGS.items()
        }
        self._of_dates = self.start, self.events, self.last, self.rivals
        self._of_duration = self.duration, self.duration_unit
        picks = (
            self.way,
            self.start,
            self.last,
            *self._of_duration,
            self.status,
            self.event_value,
            self.unit,
            *self.answers.values(),
        )
        self._form = form(
            self.way,
            *self._of_dates,
            *self._of_duration,
            self.status,
            self.event_value,
            self.competing,
            self.unit,
            self.horizon,
            self.name,
            *self.answers.values(),
        )
        self._form.setRowVisible(self.name, not self._edited)
        self._list_values(rule)
        for signal in (self.unit.chosen, self.horizon.textEdited):
            signal.connect(self._keep_unit)
        self.status.chosen.connect(lambda: self._list_values(FollowUp()))
        self.duration.chosen.connect(lambda name: self.duration_unit.choose(unit_of(table[name])))
        explanation = tr(
            "This adds a time and a status, which follow later corrections. With several dates for the event, the "
            "first counts."
        )
        ticks = (each.itemChanged for each in (self.events, self.rivals, self.competing))
        watched = [*(pick.chosen for pick in picks), *ticks, self.horizon.textEdited, self.name.textEdited]
        self.lay_out(explanation, self._form, None, watched=watched)

    def _offer_ends(self, events: Sequence[str], rivals: Sequence[str]) -> None:
        taken = self.start.value, self.last.value
        dates = (each for each in self.table.columns if each.kind is Kind.DATE and each.name not in taken)
        names = [each.name for each in dates if not is_birth(each) or each.name in (*events, *rivals)]
        self.events.offer(names, events)
        self.rivals.offer(names, rivals)

    def _event_ticked(self, item: QListWidgetItem) -> None:
        """A death that is not the event still ends follow-up, and prevents the event."""
        if item.checkState() == Qt.CheckState.Checked:
            self.rivals.tick(item.text(), False)
        elif is_death(self.table[item.text()]):
            self.rivals.tick(item.text(), True)

    def _rival_ticked(self, item: QListWidgetItem) -> None:
        if item.checkState() == Qt.CheckState.Checked:
            self.events.tick(item.text(), False)

    def _keep_unit(self) -> None:
        self._is_unit_chosen = True

    def _levels(self) -> Column | None:
        return factor(self.table[self.status.value], Variable()) if self.status.value else None

    def _list_values(self, rule: FollowUp) -> None:
        levels = self._levels()
        choices = level_choices(levels) if levels else []
        usual = default_event(levels) if levels else None
        chosen = level_named(levels, rule.event) if levels and rule.event is not None else None
        self.event_value.offer(choices, chosen if chosen is not None or usual is None else choices[usual][0])
        self._values = {render(title): value for value, title in choices}
        self.competing.offer(
            list(self._values), [title for title, value in self._values.items() if value in rule.competing]
        )

    def _sources(self) -> dict[str, Any]:
        if not self.way.value:
            if not (self.duration.value and self.duration_unit.value and self.status.value):
                raise Refusal(msg("Choose the duration, its unit and the status."))
            return {"duration": self.duration.value, "duration_unit": self.duration_unit.value}
        events, rivals = tuple(ticked_in(self.events)), tuple(ticked_in(self.rivals))
        if not (self.start.value and self.last.value and (events or self.status.value or not (rivals or self._edited))):
            raise Refusal(msg("Choose the dates of entry and of last news, and the event’s date or a status."))
        if self.start.value == self.last.value:
            raise Refusal(msg("A date has one role. If it ends every follow-up, it is the last news: add the status."))
        return {"start": self.start.value, "last": self.last.value, "events": events, "rivals": rivals}

    def _rule(self) -> FollowUp:
        sources, horizon = self._sources(), number_in(self.horizon.text()) if self.horizon.text().strip() else None
        if horizon is not None and horizon <= 0:
            raise Refusal(msg("Follow-up must stop after it starts."))
        if self.status.value and self.event_value.value is None:
            raise Refusal(msg("Say which value of the status is the event."))
        answers: dict[str, Any] = {key: pick.value or "ask" for key, pick in self.answers.items()}
        return FollowUp(
            **sources,
            status=self.status.value or "",
            event=self.event_value.value,
            competing=tuple(self._values[title] for title in ticked_in(self.competing) if len(self._values) > 2),
            unit=self.unit.value,
            horizon=horizon,
            language=current_language(),
            **answers,
        )

    def refresh(self) -> None:
        snags = set[str]()
        with suppress(Refusal):
            rule = self._rule()
            self.name.setPlaceholderText(render(endpoint_name(rule, self.table)))
            ends = ends_of(rule, self.table)
            snags = set(ends.snags)
            if not self._is_unit_chosen:
                self.unit.choose(natural_unit(ends.days))
        shown = dict.fromkeys(self._of_dates, self.way.value) | dict.fromkeys(self._of_duration, not self.way.value)
        shown |= {self.event_value: bool(self.status.value), self.competing: len(self._values) > 2}
        for field, is_shown in (shown | {pick: key in snags for key, pick in self.answers.items()}).items():
            self._form.setRowVisible(field, is_shown)
        super().refresh()

    def take(self, steps: Sequence[Step], shown: Preview) -> None:
        super().take(steps, shown)
        self.defined.emit()

    def steps(self) -> Sequence[Step]:
        rule = self._rule()
        if not (rule.events or rule.status):
            return [Derive(name=self._editing or free_name(tr("Follow-up"), self.table), rule=rule)]
        typed, proposed = self.name.text().strip(), self.name.placeholderText()
        status = self._edited["outcome"] if self._edited else typed or free_name(proposed, self.table)
        time = (
            self._edited["time"]
            if self._edited
            else self._editing or free_name(tr("time_{name}", name=status), self.table)
        )
        defined = Derive(name=time, rule=rule), Derive(name=status, rule=structs.replace(rule, part="status"))
        if self._edited:
            return defined
        require_free(status, self.table)
        labels = {time: tr("Follow-up")} | ({} if status in (typed, proposed) else {status: proposed})
        return *defined, *(Describe(name=name, changes=Description(label=label)) for name, label in labels.items())
