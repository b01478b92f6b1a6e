"""A REDCap export, completed from its data dictionary, with each patient's forms brought together."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from analysis.core.errors import Refusal
from analysis.core.text import first_few, msg, plural
from analysis.data.patients import count_patients, patient_numbers
from analysis.data.readers.redcap.dictionary import Dictionary, coverage, dictionary_beside, read_dictionary
from analysis.data.readers.redcap.fields import with_fields, with_missing_codes, with_types
from analysis.data.readers.redcap.rows import EVENT, INSTANCE, INSTRUMENT, gathered, structural
from analysis.data.readers.settings import Imported, Note, Settings
from analysis.data.steps import SetId
from analysis.data.table import Table


def completed(imported: Imported, path: Path, settings: Settings, read: Callable[[Settings], Imported]) -> Imported:
    """`read` reads the export again, once the dictionary has given its columns their types."""
    names = imported.table.names
    found = _dictionary(path, names, settings)
    if found:
        source, dictionary = found
        imported = read(with_types(settings, names, dictionary))
        table = with_fields(imported.table, dictionary)
        message = msg("Labels, types and identifiers come from the REDCap dictionary “{name}”.", name=source.name)
        notes = [Note(message, "use_dictionary")]
    else:
        table, notes = Table(tuple(map(with_missing_codes, imported.table.columns))), []
    before = {column.name: set(column.missing) for column in imported.table.columns}
    codes = {str(code).removesuffix(".0") for each in table.columns for code in set(each.missing) - before[each.name]}
    if codes:
        notes.append(
            Note(msg("REDCap’s missing data codes are read as missing: {codes}", codes=first_few(sorted(codes), 8)))
        )
    is_spread = any(structural(table, each) for each in (EVENT, INSTRUMENT, INSTANCE))
    # A report may leave the record's id out.
    has_id = names[0] == next(iter(found[1])) if found else is_spread and names[0] not in (*EVENT, *INSTRUMENT)
    if is_spread and has_id and settings.gather_rows and len(table):
        table = gathered(table)
        message = plural(
            "REDCap’s rows belong to {n} patient. What was entered once is repeated on each of that patient’s rows.",
            "REDCap’s rows belong to {n} patients. What was entered once is repeated on each of a patient’s rows.",
            count_patients(patient_numbers(table.columns[0])),
        )
        notes.append(Note(message, "gather_rows"))
    steps = (SetId(name=names[0]),) if has_id else ()
    return replace(imported, table=table, notes=(*notes, *imported.notes), steps=steps, redcap=True)


def _dictionary(export: Path, names: list[str], settings: Settings) -> tuple[Path, Dictionary] | None:
    if not settings.use_dictionary:
        return None
    chosen = export.parent / settings.dictionary if settings.dictionary else None
    # Next month's export comes with next month's dictionary.
    source = chosen if chosen and chosen.exists() else dictionary_beside(export, names) or chosen
    if source is None:
        return None
    dictionary = read_dictionary(source)
    if coverage(dictionary, names) <= 0.5:
        message = msg(
            "“{name}” does not describe this file. Choose the same project’s dictionary, and export the data as "
            "“CSV / Microsoft Excel (raw data)”.",
            name=source.name,
        )
        raise Refusal(message)
    return source, dictionary
