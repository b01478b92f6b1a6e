"""Each student's own sample of a lesson's patients."""

import re
from hashlib import shake_256

import numpy as np

from analysis.data.describing import without_former_levels
from analysis.data.names import searchable
from analysis.data.patients import patient_numbers
from analysis.data.project import Project, replay
from analysis.data.steps import SetId
from analysis.data.table import Table
from analysis.lessons.lesson import WHOLE, Lesson


def student_key(name: str) -> str:
    """The same for “Éloïse Le-Gall” and “le gall eloise”."""
    return " ".join(sorted(re.findall(r"\w+", searchable(name))))


def sampled(project: Project, lesson: Lesson, student: str) -> Project:
    """A patient's rows stay together, and the project keeps nothing of the others."""
    if lesson.sample == WHOLE:
        return project
    table = replay(project).analysed
    patients = patient_numbers(table[table.id]) if table.id else np.arange(len(table))
    first_rows = np.unique(patients, return_index=True)[1]
    # A hash, since numpy does not promise the same draws in every version, and the teacher draws again to mark.
    stream = shake_256(f"{lesson.seed} {student_key(student)}".encode()).digest(8 * len(table))
    lots = np.frombuffer(stream, "<u8")[first_rows]
    drawn = np.argsort(lots, kind="stable")[: max(1, len(lots) * lesson.sample // WHOLE)]
    rows = np.isin(patients, drawn)
    source = Table(tuple(without_former_levels(column.take(rows)) for column in table.columns))
    return Project(source, project.origin, steps=(SetId(name=table.id),) if table.id else ())
