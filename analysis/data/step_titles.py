"""Each step in a few words, for the Undo command and for reports on new data."""

from analysis.core.text import Message, Text, msg, plural
from analysis.data import steps
from analysis.data.follow_up import follow_up_sources

SUMMARIES: dict[steps.How, Message] = {
    "only": msg("its value"),
    "first": msg("first"),
    "last": msg("last"),
    "min": msg("minimum"),
    "max": msg("maximum"),
    "mean": msg("mean"),
    "count": msg("count"),
    "any": msg("ever yes"),
}


def step_title(step: steps.Step) -> Message:
    match step:
        case steps.EditCells() | steps.ReplaceValues():
            return msg("Edit “{name}”", name=step.name)
        case steps.RecodeInPlace():
            return msg("Recode “{name}”", name=step.name)
        case steps.SetRule() | steps.RemoveRule():
            return msg("Change the rule “{name}”", name=step.name)
        case steps.Confirm():
            return msg("Leave a finding as it is")
        case steps.Collapse():
            return msg("Reduce to one row for each patient")
        case steps.Append():
            return plural("Append {n} row", "Append {n} rows", len(step.other.table))
        case steps.AddRows():
            return plural("Add {n} row", "Add {n} rows", step.count)
        case steps.DeleteRows():
            return plural("Delete {n} row", "Delete {n} rows", len(step.rows))
        case steps.AddColumn():
            return msg("Add {names}", names=[step.name])
        case steps.SaveColumn():
            return msg("Add {names}", names=step.saved.table.names)
        case steps.DeleteColumns():
            return msg("Delete {names}", names=step.names[:5])
        case steps.Rename():
            return msg("Rename “{name}” to “{other}”", name=step.name, other=step.to)
        case steps.Describe():
            return msg("Describe “{name}”", name=step.name)
        case steps.Derive():
            return msg("Compute “{name}”", name=step.name)
        case steps.SetFilter() | steps.RemoveFilter():
            return msg("Change the filter “{name}”", name=step.name)
        case steps.Reshape():
            return msg("Reshape to one row for each visit")
        case steps.Join():
            return msg("Join a second sheet by “{name}”", name=step.key)
        case steps.SetId():
            return msg("Choose the patient id")


def rule_text(rule: steps.Rule) -> Text:
    """How a derived variable is computed."""
    match rule:
        case steps.Formula():
            return f"= {rule.text}"
        case steps.Recode():
            return msg("Recoded from “{name}”.", name=rule.source)
        case steps.Cut() if rule.thresholds:
            return msg("“{name}” cut at {thresholds:exact}.", name=rule.source, thresholds=rule.thresholds)
        case steps.Cut():
            return msg("“{name}” cut into {count} groups of equal size.", name=rule.source, count=rule.groups)
        case steps.FollowUp():
            return msg("Follow-up, from {names}.", names=follow_up_sources(rule))
        case steps.Rescale():
            return msg("“{name}”, centred or rescaled.", name=rule.source)
