"""Columns that are the boxes of one question. They stay, and a variable computed from them gathers their answers."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from analysis.core.text import first_few, msg
from analysis.data.formula.syntax import written_name, written_text
from analysis.data.levels import truth_of
from analysis.data.names import free_name
from analysis.data.readers.settings import Imported, Note
from analysis.data.steps import Derive, Describe, Description, Formula, Step
from analysis.data.table import Column, Kind

# As REDCap names a box in a raw export, and in one with labels.
BOX_NAME = re.compile(r"(?P<question>.+?)___(?P<answer>\w+)")
BOX_LABEL = re.compile(r"(?P<question>.+?) \(choice=(?P<answer>.+)\)")


def with_boxes_gathered(imported: Imported) -> Imported:
    groups: dict[str, list[tuple[Column, re.Match[str]]]] = defaultdict(list)
    for column in imported.table.columns:
        if (named := BOX_NAME.fullmatch(column.name) or BOX_LABEL.fullmatch(column.name)) and _is_box(column):
            groups[named["question"]].append((column, BOX_LABEL.fullmatch(column.label) or named))
    steps: list[Step] = []
    notes = []
    for question, boxes in groups.items():
        if len(boxes) < 2:
            continue
        name, label = free_name(question, imported.table), boxes[0][1]["question"]
        pairs = (f"{written_text(named['answer'])}; {written_name(column.name)}" for column, named in boxes)
        steps.append(Derive(name=name, rule=Formula(text=f"answers({'; '.join(pairs)})")))
        if label != question:
            steps.append(Describe(name=name, changes=Description(label=label)))
        shown = first_few((column.name for column, _ in boxes), 3)
        message = msg("The new variable “{name}” gathers the boxes {boxes}.", name=name, boxes=shown)
        notes.append(Note(message, "gather_boxes"))
    return replace(imported, steps=(*imported.steps, *steps), notes=(*imported.notes, *notes))


def _is_box(column: Column) -> bool:
    if column.kind is Kind.CATEGORICAL:
        return None not in map(truth_of, column.without_unused_levels().levels)
    return column.kind is Kind.CONTINUOUS and bool(np.isin(column.numbers[column.present], (0, 1)).all())
