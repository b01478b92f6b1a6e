"""What a data dictionary makes of an export's columns: types, labels, choices, missing codes and identifiers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.core.options import changed
from analysis.core.text import render
from analysis.data.cells import with_cells
from analysis.data.describing import described
from analysis.data.readers.checkboxes import BOX_NAME
from analysis.data.readers.redcap.dictionary import Dictionary, RedcapField, box_suffix, field_of
from analysis.data.readers.settings import ColumnSettings, Settings
from analysis.data.readers.typed import with_value_labels
from analysis.data.steps import Description
from analysis.data.table import Column, Kind, Level, Table

# A project picks its missing data codes, by default among these of HL7. The dictionary does not list them.
MISSING_CODES = (
    *("NI", "INV", "UNK", "NASK", "ASKU", "NAV", "MSK", "NA", "NAVU"),
    *("NP", "QS", "QI", "TRC", "UNC", "DER", "PINF", "NINF", "OTH"),
)
FORM_STATUS = {"0": "Incomplete", "1": "Unverified", "2": "Complete"}


def with_types(settings: Settings, names: Sequence[str], dictionary: Dictionary) -> Settings:
    """The dictionary's types, under those that the user chose."""
    columns = dict(settings.columns)
    for name in names:
        field, own = _described_by(name, dictionary), columns.get(name, ColumnSettings())
        if field and own.type is None:
            columns[name] = _typed(field, own)
    return changed(settings, columns=columns)


def _described_by(name: str, dictionary: Dictionary) -> RedcapField | None:
    form = name.removesuffix("_complete")
    if name not in dictionary and form != name and any(field.form == form for field in dictionary.values()):
        return RedcapField(name, form, "status", "", FORM_STATUS, "", False)
    return field_of(name, dictionary)


def _typed(field: RedcapField, own: ColumnSettings) -> ColumnSettings:
    if field.choices:
        return changed(own, type="categorical", merge_spellings=False, missing_words=False)
    if field.type == "slider" or re.match("integer|number|int$|float$", field.validation):
        return changed(own, type="continuous", decimal="," if "comma" in field.validation else ".")
    if field.validation.startswith("date"):
        return changed(own, type="date")
    if field.type in ("notes", "file") or re.match("email|phone|zip|postal|ssn|mrn", field.validation):
        return changed(own, type="text")
    return changed(own, decimal=own.decimal or ".") if field.type == "calc" else own


def with_fields(table: Table, dictionary: Dictionary) -> Table:
    columns = []
    for column in table.columns:
        field = _described_by(column.name, dictionary)
        columns.append(_with_field(column, field) if field else column)
    return _without_unanswered_boxes(Table(tuple(columns)), dictionary)


def _with_field(column: Column, field: RedcapField) -> Column:
    label, choices = field.label, field.choices
    if field.type == "checkbox":
        answers = {box_suffix(code): answer for code, answer in choices.items()}
        suffix = column.name.removeprefix(f"{field.name}___")
        label, choices = f"{label or field.name} (choice={answers.get(suffix, suffix)})", {"0": "No", "1": "Yes"}
    column = replace(column, label=label, identifying=field.identifier or None)
    if not choices or column.kind is not Kind.CATEGORICAL:
        return with_missing_codes(column)
    written = {render(level.title, "en"): level.value for level in column.levels}
    # A radio button cannot take a value outside its choices, unless that is a missing data code.
    codes = tuple(value for code, value in written.items() if code not in choices and _is_missing_code(code))
    order = tuple(written[code] for code in choices if code in written)
    column = described(replace(column, missing=codes, real=tuple(order)), Description(order=order))
    return with_value_labels(column, dict(choices.items()), always=True)


def _is_missing_code(code: str) -> bool:
    return code.upper() in MISSING_CODES or bool(re.fullmatch(r"-\d+|9+[5-9]", code))


def with_missing_codes(column: Column) -> Column:
    """Among numbers and dates, where no word is an answer."""
    if column.unread is None:
        return column
    held = set(column.unread[column.unread != ""].tolist())
    return replace(column, missing=(*column.missing, *(code for code in MISSING_CODES if code in held)))


def _without_unanswered_boxes(table: Table, dictionary: Dictionary) -> Table:
    """A box is exported as 0 where its form was never opened, and where the question has a missing data code."""
    columns = {column.name: column for column in table.columns}
    forms: dict[str, np.ndarray] = {}
    for column in table.columns[1:]:
        if (field := _described_by(column.name, dictionary)) and field.type != "calc":
            entered = ~column.blank & ~(_is_zero(column) & (field.type in ("checkbox", "status")))
            forms[field.form] = forms.get(field.form, False) | entered
    for field in dictionary.values():
        if field.type != "checkbox":
            continue
        boxes = list(_boxes(table, field))
        suffixes = set(map(box_suffix, field.choices))
        coded = [box for box, suffix in boxes if suffix not in suffixes and _is_missing_code(suffix.replace("_", "-"))]
        unanswered = np.zeros(len(table), bool)
        # Without the form's status, an export cannot tell an unopened form from one with nothing ticked.
        if f"{field.form}_complete" in table:
            unanswered |= ~forms[field.form]
        for box in coded:
            unanswered |= ~box.blank & ~_is_zero(box)
            del columns[box.name]
        for box, _ in boxes:
            if box not in coded:
                columns[box.name] = with_cells(box, np.flatnonzero(unanswered), [None])
    return Table(tuple(columns.values()))


def _boxes(table: Table, field: RedcapField) -> Iterator[tuple[Column, str]]:
    for column in table.columns:
        if (named := BOX_NAME.fullmatch(column.name)) and named["question"] == field.name:
            yield column, named["answer"]


def _is_zero(column: Column) -> np.ndarray:
    if column.kind is Kind.CATEGORICAL:
        return np.array([*(Level(level.value).is_named(0) for level in column.levels), False])[column.values]
    return column.values == 0 if column.kind is Kind.CONTINUOUS else np.zeros(len(column), bool)
