"""Each step in a few words, for the Undo command and for reports on new data."""

from analysis.data import steps
from analysis.text import Message, msg, plural


def step_title(step: steps.Step) -> Message:
    match step:
        case steps.EditCells() | steps.ReplaceValues():
            return msg("Edit “{name}”", name=step.name)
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
