"""The data dictionary: a line for each variable, which says what it holds and names nobody."""

from pathlib import Path

import numpy as np

from analysis.core.files import replacing
from analysis.core.progress import checkpoint
from analysis.core.text import Text, compose, first_few, joined, msg, render, tr
from analysis.data.derived import sources
from analysis.data.describing import KINDS
from analysis.data.export.spreadsheets import write_csv, write_excel
from analysis.data.identifying import identifies, may_quote_patients
from analysis.data.sheet import Sheet
from analysis.data.step_titles import rule_text
from analysis.data.steps import Formula
from analysis.data.table import STRINGS, Column, Kind, Level, Table, make_column, shown_date

MOST_LISTED = 50


def export_dictionary(sheet: Sheet, path: Path) -> None:
    with replacing(path) as draft:
        if path.suffix.lower() == ".csv":
            write_csv(dictionary(sheet), draft)
        else:
            write_excel(dictionary(sheet), draft, tr("Variables"))


def dictionary(sheet: Sheet) -> Table:
    """In the current language, over all the rows, whatever the filters."""
    columns = sheet.table.columns

    def words(title: str, cells: list[Text]) -> Column:
        return Column(title, Kind.TEXT, np.array(list(map(render, cells)), STRINGS))

    filled = np.array([np.count_nonzero(column.present) for column in columns])
    unlisted = [identifies(column) or column.name == sheet.table.id for column in columns]
    listed = list(zip(columns, unlisted, strict=True))
    return Table(
        (
            words(tr("Name"), [column.name for column in columns]),
            words(tr("Label"), [column.label for column in columns]),
            words(tr("Type"), list(map(_kind, columns))),
            words(tr("Unit"), [column.unit for column in columns]),
            words(tr("Values"), ["" if hidden else _values(column) for column, hidden in listed]),
            words(tr("Missing codes"), ["" if hidden else _codes(column) for column, hidden in listed]),
            make_column(tr("Filled in"), filled),
            make_column(tr("Missing"), len(sheet.table) - filled),
            words(tr("Definition"), [_definition(sheet, column.name) for column in columns]),
            words(tr("Identifies a person"), [msg("Yes") if identifies(column) else "" for column in columns]),
        )
    )


def _kind(column: Column) -> Text:
    if column.several:
        return msg("Several answers")
    return msg("Ordered categories") if column.ordered else KINDS[column.kind]


def _codes(column: Column) -> Text:
    return joined("; ", (Level(code).title for code in column.missing))


def _values(column: Column) -> Text:
    checkpoint()
    if column.kind is Kind.TEXT or not column.present.any():
        return ""
    if column.kind is Kind.CATEGORICAL:
        # A category that no cell holds any more may be a text that the user has removed.
        counts = np.bincount(column.values[column.present], minlength=len(column.levels)).tolist()
        held = (_category(level, count) for level, count in zip(column.levels, counts, strict=True) if count)
        return joined("; ", first_few(held, MOST_LISTED))
    ends = float(np.nanmin(column.numbers)), float(np.nanmax(column.numbers))
    low, high = (
        shown_date(end) if column.kind is Kind.DATE else compose("{x:exact}", x=float(f"{end:.8g}")) for end in ends
    )
    return msg("{low} to {high}", low=low, high=high)


def _category(level: Level, count: int) -> Text:
    coded = level.label and not isinstance(level.value, str)
    name = compose("{code:exact} = {label}", code=level.value, label=level.label) if coded else level.title
    return compose("{name} ({n})", name=name, n=count)


def _definition(sheet: Sheet, name: str) -> Text:
    if name not in sheet.derived:
        return ""
    rule = sheet.derived[name].rule
    if may_quote_patients(sources(rule), sheet.table):
        return msg("Computed from {names}.", names=sources(rule))
    return rule.text if isinstance(rule, Formula) else rule_text(rule)
