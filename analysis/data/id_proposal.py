"""The variable that seems to tell patients apart."""

from collections.abc import Iterator

import numpy as np

from analysis.core.text import Message, joined, plural
from analysis.data.formula.syntax import written_name
from analysis.data.identifying import holds_names, identifies
from analysis.data.names import free_name, words_of
from analysis.data.patients import patient_numbers
from analysis.data.steps import Derive, Formula, SetId, Step
from analysis.data.table import Column, Kind, Table

SAMPLED_ROWS = 5_000
FEWEST_REPEATED_PATIENTS = 5
_PERSON = {"patient", "patiente", "participant", "participante", "subject", "sujet", "pat", "sub", "subj", "malade"}
_NUMBER = {"id", "identifiant", "identifier", "n", "no", "num", "numero", "number", "nr", "code"}
_WHOLE = {
    "id",
    "identifiant",
    "ipp",
    "nip",
    "mrn",
    "patid",
    "ptid",
    "pid",
    "subjid",
    "usubjid",
    "patientid",
    "subjectid",
    "idpatient",
}
_RECORD = {"record", "study", "dossier", "inclusion", "anonymat", "etude", "child", "enfant", "person"}
_LINKS = {"de", "d", "du", "of", "unique"}


def _likeness(name: str) -> int:
    """0 for “centre id” or “patient age”: every word must speak of a patient or of a number."""
    words = set(words_of(name)) - _LINKS
    if not words <= _PERSON | _NUMBER | _WHOLE | _RECORD:
        return 0
    if words & _PERSON or words & _WHOLE - {"id", "identifiant"}:
        return 3
    return (
        2
        if words & _WHOLE or (words & _RECORD and words & _NUMBER) or words == {"dossier"}
        else int(bool(words) and words <= {"n", "no", "num", "numero"})
    )


def _rank(column: Column, table: Table) -> float:
    """Namesakes would count as one patient, so names come after numbers, unless those only count the visits."""
    rank = _likeness(column.name)
    if not (rank and identifies(column) and holds_names(column)):
        return rank
    sample = column.take(slice(SAMPLED_ROWS))
    people = patient_numbers(sample)
    for other in table.columns:
        if identifies(other) and (other.kind is Kind.DATE or holds_names(other)):
            own = other.take(slice(SAMPLED_ROWS))
            pairs = np.unique(np.stack([people, patient_numbers(own)])[:, own.present], axis=1)
            if len(np.unique(pairs[0])) < pairs.shape[1]:
                return 0
    return 1.5 if 3 * len(np.unique(people)) <= 2 * len(people) else 0.5


def _holds_ids(column: Column, must_be_distinct: bool) -> bool:
    sample = column.take(slice(SAMPLED_ROWS))
    filled = int(np.count_nonzero(sample.present))
    if column.kind is Kind.DATE or 2 * filled <= len(sample):
        return False
    if column.kind is Kind.CONTINUOUS and np.nansum(sample.numbers % 1):
        return False
    distinct = len(np.unique(patient_numbers(sample)[sample.present]))
    return distinct >= (0.9 * filled if must_be_distinct else min(FEWEST_REPEATED_PATIENTS, filled))


def possible_ids(table: Table) -> Iterator[str]:
    """The variables that are both named like an id and filled like one, the likeliest first."""
    ranked = sorted(((_rank(each, table), each) for each in table.columns), key=lambda pair: -pair[0])
    # “N” may also be a count of patients.
    return (
        each.name for rank, each in ranked if rank and _holds_ids(each, rank == 1) and (rank > 1 or _counts_up(each))
    )


def proposed_id(table: Table) -> str:
    return next(possible_ids(table), "")


def with_proposed_id(table: Table, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """A new project's first steps."""
    name = "" if any(isinstance(step, SetId) for step in steps) else proposed_id(table)
    return (SetId(name=name), *steps) if name else steps


def _counts_up(column: Column) -> bool:
    return column.kind is not Kind.CONTINUOUS or np.mean(np.diff(column.numbers[:SAMPLED_ROWS]) == 1) > 0.8


def size_in_words(table: Table) -> Message:
    """312 patients, 1,212 rows."""
    rows = plural("{n} row", "{n} rows", len(table))
    if not table.id:
        return rows
    patients = int(patient_numbers(table[table.id]).max(initial=-1)) + 1
    return joined(", ", (plural("{n} patient", "{n} patients", patients), rows))


def nested_id_steps(table: Table, outer: str) -> tuple[Step, Step]:
    """Make the project's id one that tells apart the patients of each centre."""
    name, inner = free_name(f"{outer}_{table.id}", table), written_name(table.id)
    formula = Formula(text=f'if(present({inner}); join({written_name(outer)}; "/"; {inner}); "")')
    return Derive(name=name, rule=formula), SetId(name=name)
