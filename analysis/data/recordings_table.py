"""A folder's recordings as one long table, joined to a table of diagnoses."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, first_few, msg, plural, render, tr
from analysis.data.header_units import unit_in_name
from analysis.data.joining import joined_table, pair_rows
from analysis.data.names import free_name, words_of
from analysis.data.readers import read_table
from analysis.data.recording_files import Samples, recordings_in
from analysis.data.recording_names import Identity, Names, Reading, id_key, side_of
from analysis.data.recordings import Folder
from analysis.data.steps import Attached, Join
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_column

_DIAGNOSES_FILE = re.compile(r"(?i)\D*(?:diagnos|patients|participants|subjects|sujets|group)\D*")
_DIAGNOSIS_COLUMN = re.compile(r"(?i)diagnos|group|stat(?:us|ut)|malad|disease|patho")
_ID_COLUMN = re.compile(r"(?i)\bid|id\b|patient|su(?:bject|jet)|ipp")
_COVARIATE_WORDS = {"age": {"age"}, "sex": {"sex", "sexe", "gender", "genre"}}
_AFFECTED_COLUMN = re.compile(
    r"(?i)(?<!un)(?<!non.)(?:affect|injur|involv|op[eé]r|fract|sympt|atteint|l[eé]s[eé]|par[eé]ti)|^(?:side|c[oô]t[eé])$"
)
_MOST_NAMED = 12
_MOST_TRIED = 5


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


def likely_diagnoses(folder: Folder) -> tuple[Path, Table] | None:
    """The one file that is named like a list of patients or, unlike the recordings in shape, holds their ids."""
    shapes = {file.path: (file.clock is None, len(file.signals)) for file in folder.files}
    usual = Counter(shapes.values()).most_common(1)[0][0] if shapes else None
    paths = [*shapes, *folder.unreadable]
    named = [path for path in paths if _DIAGNOSES_FILE.fullmatch(path.stem)]
    odd = [path for path in paths if shapes.get(path) != usual]
    found = []
    for path in named if len(named) == 1 else odd[:_MOST_TRIED]:
        with suppress(Refusal):
            table, others = read_table(path), [other for other in shapes if other != path]
            if [path] == named or (others and _best_reading(Names.of(others), table)[1] > len(others) / 2):
                found.append((path, table))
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


def affected_side(table: Table) -> str:
    """The one variable that is named like it, and holds left or right."""

    def holds_sides(column: Column) -> bool:
        return column.kind is Kind.CATEGORICAL and any(side_of(str(each.name)) in ("L", "R") for each in column.levels)

    named = [column.name for column in table.columns if _AFFECTED_COLUMN.search(column.title) and holds_sides(column)]
    return named[0] if len(named) == 1 else ""


def name_parts(folder: Folder, diagnoses: Table | None, choices: Choices) -> tuple[Names, Reading]:
    """The recordings' names, cut up, and what each part is: as the user said, or as finds most ids in the diagnoses."""
    if len(force_names(folder)) > 1 and not choices.force:
        raise Refusal(msg("The files hold several columns of numbers. Choose the one that is the force."))
    names = Names.of(recordings_in(folder, choices.force, choices.diagnoses)[0])
    if choices.reading and len(choices.reading) == len(names.columns):
        return names, choices.reading
    return names, names.likeliest() if diagnoses is None else _best_reading(names, diagnoses)[0]


def _best_reading(names: Names, diagnoses: Table) -> tuple[Reading, int]:
    """With the number of files whose id it finds in the table."""
    found = {}
    for reading in dict.fromkeys([names.likeliest(), *names.readings()]):
        key, spelt = _best_key(names.ids(reading), diagnoses, "")
        found[reading] = _matches(spelt, diagnoses, key)
    return max(found.items(), key=lambda item: item[1])


def assemble(folder: Folder, diagnoses: Table | None, choices: Choices) -> Assembly:
    names, reading = name_parts(folder, diagnoses, choices)
    samples, problems = recordings_in(folder, choices.force, choices.diagnoses)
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
        if "hand" in roles and (affected := affected_side(files)):
            roles["affected"] = affected
    recordings = [samples[path] for path in whose]
    time, value = _sample_columns(recordings, choices.force, files.names)
    owner = np.repeat(np.arange(len(ids)), [len(each.forces) for each in recordings])
    table = Table((*(column.take(owner) for column in files.columns), time, value))
    roles |= {"time": time.name, "value": value.name}
    return Assembly(table, roles, replace(choices, key=key, reading=reading), tuple(summary), tuple(problems))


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
    keys = [chosen] if chosen else diagnoses.names
    candidates = ((key, spelt) for key in keys for spelt in _as_in(diagnoses[key], spellings))

    def merit(candidate: tuple[str, list[str]]) -> tuple[bool, int]:
        # A column of row numbers can match more names than the true ids do.
        key, spelt = candidate
        matches = _matches(spelt, diagnoses, key)
        return matches > 0 and bool(_ID_COLUMN.search(key)), matches

    return max(candidates, key=merit)


def _as_in(column: Column, spellings: list[list[str]]) -> list[list[str]]:
    """With the zeros that the table gives them."""
    written = [render(column.cell(row)) for row in np.flatnonzero(column.present).tolist()]
    padded, exact = {id_key(each): each for each in written}, set(written)
    return [[each if each in exact else padded.get(id_key(each), each) for each in ids] for ids in spellings]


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


def _sample_columns(recordings: list[Samples], force_name: str, taken: list[str]) -> list[Column]:
    """The times and the forces, end to end."""
    first = recordings[0]
    time = make_column(free_name("time", taken), np.concatenate([each.times for each in recordings]))
    forces = np.concatenate([each.forces for each in recordings])
    force = make_column(free_name(force_name or "force", [*taken, time.name]), forces)
    # A column chosen by name keeps that name, and the unit if that is in it.
    label, unit = "" if force_name else tr("Force"), "" if unit_in_name(force_name) else first.force_unit
    return [replace(time, label=tr("Time"), unit=first.time_unit), replace(force, label=label, unit=unit)]
