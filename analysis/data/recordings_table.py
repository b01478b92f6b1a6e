"""A folder's recordings as one long table, joined to a table of diagnoses."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, first_few, msg, plural, tr
from analysis.data.joining import joined_table, pair_rows
from analysis.data.names import free_name, words_of
from analysis.data.readers.numbers import unit_in_name
from analysis.data.recording_names import Identity, Names, Reading
from analysis.data.recordings import Folder, RecordingFile, about_file
from analysis.data.steps import Attached, Join
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_column

_DIAGNOSES_FILE = re.compile(r"(?i)\D*(?:diagnos|patients|participants|subjects|sujets|group)\D*")
_DIAGNOSIS_COLUMN = re.compile(r"(?i)diagnos|group|stat(?:us|ut)|malad|disease|patho")
_ID_COLUMN = re.compile(r"(?i)\bid|id\b|patient|su(?:bject|jet)|ipp")
_COVARIATE_WORDS = {"age": {"age"}, "sex": {"sex", "sexe", "gender", "genre"}}
_MOST_NAMED = 12


@dataclass(frozen=True)
class Choices:
    """An empty name, or None, leaves the choice to what the files show."""

    diagnoses: Path | None = None
    key: str = ""
    force: str = ""
    reading: Reading | None = None


@dataclass(frozen=True, eq=False)
class Assembly:
    table: Table
    # Which of the table's variables is the id, the time and so on, as an analysis of curves names them.
    roles: dict[str, str]
    choices: Choices
    summary: tuple[Message, ...]
    problems: tuple[Message, ...]


def likely_diagnoses(folder: Folder) -> Path | None:
    paths = (*(file.path for file in folder.files), *folder.unreadable)
    found = [path for path in paths if _DIAGNOSES_FILE.fullmatch(path.stem)]
    return found[0] if len(found) == 1 else None


def force_names(folder: Folder) -> list[str]:
    """The columns to choose among, where most files have several."""
    counts = Counter(column.name for file in folder.files if len(file.signals) > 1 for column in file.signals)
    return [name for name, count in counts.items() if 2 * count > len(folder.files)]


def covariate_roles(table: Table) -> dict[str, str]:
    """The variables that are named like the age and the sex, by role."""
    found = {}
    for role, words in _COVARIATE_WORDS.items():
        named = [column for column in table.columns if not words.isdisjoint(words_of(column.name)[:1])]
        if len(named) == 1 and (role == "sex" or named[0].kind is Kind.CONTINUOUS):
            found[role] = named[0].name
    return found


def name_parts(folder: Folder, diagnoses: Table | None, choices: Choices) -> tuple[Names, Reading]:
    """The recordings' names, cut up, and what each part is: as the user said, or as finds most ids in the diagnoses."""
    if len(force_names(folder)) > 1 and not choices.force:
        raise Refusal(msg("The files hold several columns of numbers. Choose the one that is the force."))
    names = Names.of(file.path for file in _forces(folder, choices)[0])
    if choices.reading and len(choices.reading) == len(names.columns):
        return names, choices.reading

    def found(reading: Reading) -> int:
        if diagnoses is None:
            return 0
        key, spelt = _best_key(names.ids(reading), diagnoses, "")
        return _matches(spelt, diagnoses, key)

    return names, max(dict.fromkeys([names.likeliest(), *names.readings()]), key=found)


def assemble(folder: Folder, diagnoses: Table | None, choices: Choices) -> Assembly:
    names, reading = name_parts(folder, diagnoses, choices)
    forces, problems = _forces(folder, choices)
    whose = names.identities(reading)
    ids = [identity.id for identity in whose.values()]
    roles: dict[str, str] = {part: part for part in ("id", "hand", "visit", "squeeze") if part in reading}
    files = Table(tuple(_part_column(part, list(whose.values())) for part in roles))
    summary = [plural("{n} recording", "{n} recordings", len(ids)), plural("{n} person", "{n} people", len(set(ids)))]
    key = ""
    if diagnoses is not None:
        key, spelt = _best_key(ids, diagnoses, choices.key)
        files, unmatched = _with_diagnoses(files, spelt, diagnoses, key)
        problems += unmatched
        if group := next(filter(_DIAGNOSIS_COLUMN.search, files.names), None):
            roles["group"] = group
        roles |= covariate_roles(files)
    by_path = {file.path: (file, force) for file, force in forces.items()}
    recordings = [by_path[path] for path in whose]
    time, value = _sample_columns(recordings, choices.force, files.names)
    owner = np.repeat(np.arange(len(ids)), [len(force) for _, force in recordings])
    table = Table((*(column.take(owner) for column in files.columns), time, value))
    roles |= {"time": time.name, "value": value.name}
    return Assembly(table, roles, replace(choices, key=key, reading=reading), tuple(summary), tuple(problems))


def _forces(folder: Folder, choices: Choices) -> tuple[dict[RecordingFile, Column], list[Message]]:
    forces, problems = {}, [problem for path, problem in folder.unreadable.items() if path != choices.diagnoses]
    for file in folder.files:
        try:
            if file.path != choices.diagnoses:
                forces[file] = file.force(choices.force)
        except Refusal as refusal:
            problems.append(about_file(file.path, refusal))
    if not forces:
        raise Refusal(msg("No file could be read as a recording. {problems}", problems=problems[:1]))
    return forces, problems


def _part_column(part: str, identities: list[Identity]) -> Column:
    cells = [getattr(identity, part) for identity in identities]
    label = {"hand": tr("Hand"), "visit": tr("Visit"), "squeeze": tr("Squeeze number")}.get(part, "")
    if part == "visit":
        return Column(part, Kind.TEXT, np.array(cells, STRINGS), label=label, natural=True).as_categorical()
    column = replace(make_column(part, cells), label=label)
    sides = {"L": tr("Left"), "R": tr("Right")} if part == "hand" else {}
    return replace(column, levels=tuple(Level(each.value, sides.get(str(each.value), "")) for each in column.levels))


def _join(spelt: list[str], diagnoses: Table, key: str) -> tuple[Table, Join]:
    return Table((make_column("id", spelt),)), Join(other=Attached(diagnoses), key="id", other_key=key)


def _matches(spelt: list[str], diagnoses: Table, key: str) -> int:
    return len(spelt) - len(pair_rows(*_join(spelt, diagnoses, key)).unmatched)


def _best_key(ids: list[str], diagnoses: Table, chosen: str) -> tuple[str, list[str]]:
    """The column that holds the ids, and their spelling there: it may leave out the words that all names start with."""
    words = {re.split(r"\d", name)[0] for name in ids}
    spellings = [ids, [name.removeprefix(*words) for name in ids]] if len(words) == 1 else [ids]
    candidates = ((key, spelt) for key in ([chosen] if chosen else diagnoses.names) for spelt in spellings)

    def merit(candidate: tuple[str, list[str]]) -> tuple[bool, int]:
        # A column of row numbers can match more names than the true ids do.
        key, spelt = candidate
        matches = _matches(spelt, diagnoses, key)
        return matches > 0 and bool(_ID_COLUMN.search(key)), matches

    return max(candidates, key=merit)


def _with_diagnoses(files: Table, spelt: list[str], diagnoses: Table, key: str) -> tuple[Table, list[Message]]:
    keys, join = _join(spelt, diagnoses, key)
    pairing = pair_rows(keys, join)

    def named(column: Column, rows: np.ndarray) -> list[Text]:
        names = [column.cell(row) for row in rows if column.present[row]]
        distinct = [name for place, name in enumerate(names) if not place or name != names[place - 1]]
        return first_few(distinct, _MOST_NAMED)

    if len(pairing.unmatched) == len(spelt):
        raise Refusal(msg("No file’s name, such as “{example}”, is an id in “{name}”.", example=spelt[0], name=key))
    if len(pairing.duplicated):
        ids = named(diagnoses[key], pairing.duplicated)
        raise Refusal(msg("The table of diagnoses has several rows for {ids}. Keep one for each person.", ids=ids))
    problems = []
    if ids := named(files["id"], pairing.unmatched):
        problems.append(msg("Not in the table of diagnoses, so treated as new patients: {ids}.", ids=ids))
    if ids := named(diagnoses[key], pairing.unused):
        problems.append(msg("In the table of diagnoses, but without a recording: {ids}.", ids=ids))
    joined, _ = joined_table(files.with_columns(keys.columns), join)
    return joined.with_columns([files["id"]]), problems


def _sample_columns(recordings: list[tuple[RecordingFile, Column]], force_name: str, taken: list[str]) -> list[Column]:
    """The times and the forces, end to end. Where a file has no clock, its samples are numbered."""
    clocks = ((file.times(), len(force)) for file, force in recordings)
    times = np.concatenate([np.arange(count) if clock is None else clock for clock, count in clocks])
    forces = np.concatenate([force.numbers for _, force in recordings])
    clock_unit = _common_unit(file.clock for file, _ in recordings)
    # A column chosen by name keeps that name, with the unit in it.
    unit = recordings[0][1].unit if force_name else _common_unit(force for _, force in recordings)
    time = make_column(free_name("time", taken), times)
    force = make_column(free_name(force_name or "force", [*taken, time.name]), forces)
    label = "" if force_name else tr("Force")
    return [replace(time, label=tr("Time"), unit=clock_unit), replace(force, label=label, unit=unit)]


def _common_unit(columns: Iterable[Column | None]) -> str:
    units = {"" if column is None else column.unit or unit_in_name(column.name) for column in columns}
    return units.pop() if len(units) == 1 else ""
