"""Every correction, formula and exclusion of a preparation, in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from msgspec import UNSET

from analysis.core.text import Text, compose, first_few, msg, plural, render
from analysis.data import steps
from analysis.data.corrections import Taken
from analysis.data.formula.syntax import names_in, tokens
from analysis.data.identifying import identifies
from analysis.data.personal import personal
from analysis.data.project import Project, replay
from analysis.data.reasons import reason_text
from analysis.data.sheet import Sheet
from analysis.data.step_titles import SUMMARIES, rule_text
from analysis.data.table import Column, Kind, Level

MOST_LISTED = 6
Topic = Literal["correction", "formula", "exclusion", "shape", "check"]
TOPICS: dict[Topic, Text] = {
    "correction": msg("Correction"),
    "formula": msg("New variable"),
    "exclusion": msg("Exclusion"),
    "shape": msg("Shape of the data"),
    "check": msg("Check"),
}


@dataclass(frozen=True, eq=False)
class LogEntry:
    """Whatever could single out a patient is `Personal`, so that `withheld` takes it out."""

    step: steps.Step
    topic: Topic
    what: Text
    # The ids, or else the numbers, of the rows concerned.
    who: Text = ""
    reason: Text = ""


def preparation_log(project: Project, sheet: Sheet | None = None) -> list[LogEntry]:
    """In the order taken. `sheet` is the project's replay, where it has already been made."""
    sheet = sheet or replay(project)
    # Going backwards, a variable marked as identifying at the end is known as such under its earlier names.
    open_names = {each.name for each in sheet.table.columns if not identifies(each) and each.name != sheet.table.id}
    closed_names = set(sheet.table.names) - open_names
    entries: list[LogEntry] = []
    superseded: set[tuple[str, str]] = set()
    for taken in reversed(sheet.history):
        step = taken.step
        if isinstance(step, steps.Rename):
            for names in (open_names, closed_names):
                names.symmetric_difference_update({step.to, step.name} if step.to in names else ())
        elif key := _definition(step):
            if key in superseded:
                continue
            superseded.add(key)
        for topic, what in _said(taken, open_names):
            reason = _reason(taken, sheet)
            if isinstance(reason, str) and not closed_names.isdisjoint(re.findall(r"\w+", reason)):
                reason = personal(reason)
            entries.append(LogEntry(step, topic, what, _who(taken), reason))
    return entries[::-1]


def _reason(taken: Taken, sheet: Sheet) -> Text:
    if isinstance(taken.step, steps.SetFilter) and sheet.selection:
        return next((each.reason for each in sheet.selection.counts if each.name == taken.step.name), "")
    return taken.reason or reason_text(getattr(taken.step, "reason", ""))


def _definition(step: steps.Step) -> tuple[str, str] | None:
    """Of the steps that define one thing, only the last has a bearing on the results."""
    if isinstance(step, steps.SetFilter | steps.RemoveFilter):
        return "filter", step.name
    if isinstance(step, steps.SetRule | steps.RemoveRule):
        return "rule", step.name
    return None


def _who(taken: Taken) -> Text:
    if not taken.rows:
        return ""
    named = ((taken.ids and taken.ids.cell(at)) or f"#{row + 1}" for at, row in enumerate(taken.rows))
    return personal(compose("{ids}", ids=first_few(named, MOST_LISTED)))


def _said(taken: Taken, open_names: set[str]) -> Iterator[tuple[Topic, Text]]:
    step = taken.step
    match step:
        case steps.EditCells() | steps.ReplaceValues() | steps.RecodeInPlace() if taken.before and taken.after:
            changes = _changes(taken.before, taken.after, step.name in open_names)
            yield (
                "correction",
                plural(
                    "“{name}”, {n} cell: {changes}",
                    "“{name}”, {n} cells: {changes}",
                    taken.count,
                    name=step.name,
                    changes=changes,
                ),
            )
        case steps.Describe() if step.changes.missing is not UNSET and step.changes.missing:
            codes = compose("{codes}", codes=[Level(code).title for code in step.changes.missing])
            yield (
                "correction",
                msg(
                    "“{name}”: {codes} counted as missing",
                    name=step.name,
                    codes=codes if step.name in open_names else personal(codes),
                ),
            )
        case steps.Describe() if step.changes.answer:
            yield "correction", msg("“{name}”: a question on how to read it was answered", name=step.name)
        case steps.Derive():
            yield (
                "formula",
                compose(
                    "{name} {rule}" if isinstance(step.rule, steps.Formula) else "{name} – {rule}",
                    name=step.name,
                    rule=_rule(step.rule, open_names),
                ),
            )
        case steps.DeleteRows():
            yield "exclusion", plural("{n} row deleted", "{n} rows deleted", taken.count)
        case steps.SetFilter() if step.on:
            yield "exclusion", msg("Rows kept where {condition}", condition=_formula(step.formula, open_names))
        case steps.DeleteColumns():
            yield "shape", msg("Variables deleted: {names}", names=list(step.names))
        case steps.AddRows():
            yield "shape", plural("{n} row added by hand", "{n} rows added by hand", step.count)
        case steps.Rename():
            yield "shape", msg("“{name}” renamed “{other}”", name=step.name, other=step.to)
        case steps.Reshape():
            yield (
                "shape",
                msg(
                    "One row for each visit, from {names}",
                    names=[name for each in step.stacks for name in each.columns],
                ),
            )
        case steps.Collapse():
            yield (
                "shape",
                msg("One row for each patient: {summaries}", summaries=list(map(summary_text, step.summaries)) or "–"),
            )
        case steps.Join():
            yield "shape", msg("A second sheet joined by “{name}”", name=step.key)
        case steps.Append():
            yield (
                "shape",
                plural(
                    "{n} row appended from a second file", "{n} rows appended from a second file", len(step.other.table)
                ),
            )
        case steps.SetRule():
            yield "check", msg("Rule checked: {condition}", condition=_formula(step.formula, open_names))
        case steps.Confirm():
            yield (
                "check",
                msg("A finding was reviewed and left as it is: {names}", names=first_few(step.names, MOST_LISTED)),
            )


def _changes(before: Column, after: Column, is_open: bool) -> list[Text]:
    hidden = not is_open or before.kind in (Kind.TEXT, Kind.DATE)
    empty = msg("(empty)")
    changes = (
        compose("{old} → {new}", old=before.cell(row) or empty, new=after.cell(row) or empty)
        for row in range(len(before))
    )
    distinct = {render(change, "en"): change for change in changes}.values()
    return (
        [personal(compose("{changes}", changes=first_few(distinct, MOST_LISTED)))]
        if hidden
        else first_few(distinct, MOST_LISTED)
    )


def _formula(formula: str, open_names: set[str]) -> Text:
    """`age(birth; inclusion)` names nobody, and `surname ≠ "Martin"` does."""
    quotes = any(token.kind in ("number", "text") for token in tokens(formula))
    return personal(formula) if quotes and not open_names.issuperset(names_in(formula)) else formula


def _rule(rule: steps.Rule, open_names: set[str]) -> Text:
    if isinstance(rule, steps.Formula):
        return compose("= {formula}", formula=_formula(rule.text, open_names))
    if isinstance(rule, steps.Recode) and rule.source in open_names:
        pairs = [
            compose("{old} → {new}", old=Level(old).title, new=new or msg("(empty)"))
            for old, new in rule.names
            if old != new
        ]
        return compose("{rule} {pairs}", rule=rule_text(rule), pairs=pairs)
    return rule_text(rule)


def summary_text(summary: steps.Summary) -> Text:
    how = SUMMARIES[summary.how]
    if summary.at is None:
        return msg("{name} ({source}: {how})", name=summary.name, how=how, source=summary.source)
    return msg("{name} ({source} at {visit})", name=summary.name, source=summary.source, visit=Level(summary.at).title)
