"""A step made from the cell that a teacher clicks: where its answer lies, and how a student gets there."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from analysis.blocks.building.forms import FORMS
from analysis.core.errors import Refusal
from analysis.core.options import (
    Choice,
    Control,
    Options,
    Percentage,
    Role,
    Switch,
    Variable,
    from_json,
    names_in,
)
from analysis.core.text import Message, Text, compose, current_language, msg, render, tr
from analysis.data.project import Analysis
from analysis.data.table import Kind, Level, Table
from analysis.lessons.checking import stored_controls
from analysis.lessons.finding import find_cell
from analysis.lessons.lesson import Cell, LessonStep
from analysis.procedures import registry
from analysis.reports.table_edits import has_named_rows
from analysis.results.result import Result
from analysis.results.table import INDENT, Absent, Field, ResultTable, Row, cell_text
from analysis.results.withholding import withheld

MOST_LEVELS = 50


def step_at(analysis: Analysis, result: Result, data: Table, shown: ResultTable, row: int, column: int) -> LessonStep:
    """`shown` is one of the result's tables, as the user may have renamed, grouped or hidden its parts."""
    table, field = result[shown.key], shown.fields[column]
    position = _position(table, shown.rows[row], row)
    if position is None or isinstance(table.rows[position].get(field.key), Absent | None):
        raise Refusal(msg("This cell is empty. Click one that holds an answer."))
    cell = next(each for each in _addresses(table, position, field, data) if _leads_to(each, position, result, data))
    options = {key: value for key, value in analysis.options.items() if (key, value) != ("id", data.id)}
    return LessonStep(
        title=render(_title(withheld(table), position, cell)),
        clicks=instructions(analysis.procedure, options),
        analysis=analysis.procedure,
        options=options,
        question=render(_question(withheld(table), position, field, cell)),
        answer=cell,
    )


def _position(table: ResultTable, shown: Row, likely: int) -> int | None:
    def figures(row: Row) -> list[str]:
        return [repr(row.get(field.key)) for field in table.fields[1:]]

    nearest_first = sorted(range(len(table.rows)), key=lambda at: abs(at - likely))
    return next((at for at in nearest_first if figures(table.rows[at]) == figures(shown)), None)


def _addresses(table: ResultTable, position: int, field: Field, data: Table) -> Iterator[Cell]:
    """The surest first: a variable's name holds in any order of terms, and a position in none."""

    def at(row: str | int | None, level: float | str | None = None) -> Cell:
        return Cell(table=table.key, column=field.key, row=row, level=level)

    if len(table.rows) == 1:
        yield at(None)
    names = table.fields[0]
    title = table.rows[position].get(names.key)
    if has_named_rows(table) and field.key != names.key and withheld(title) == title:
        heading = cell_text(names, _heading(table, position), "en")
        written = cell_text(names, table.rows[position], "en")
        # A title with figures in it, such as a quantile's limits, is another in each sample.
        is_stable = isinstance(title, str) or not any(map(str.isdigit, written))
        for variable in (each for each in data.columns if heading.startswith(each.title)):
            is_level = table.rows[position].get(INDENT) and variable.kind is not Kind.TEXT
            levels = variable.as_categorical().levels if is_level else ()
            meant = (level for level in levels[:MOST_LEVELS] if is_stable or render(level.title, "en") == written)
            yield from (at(variable.name, level.value) for level in meant)
            yield at(variable.name)
        if written and is_stable:
            yield at(written)
    yield at(position + 1)


def _heading(table: ResultTable, position: int) -> Row:
    return next((row for row in table.rows[position::-1] if not row.get(INDENT)), table.rows[position])


def _leads_to(cell: Cell, position: int, result: Result, data: Table) -> bool:
    with suppress(Refusal):
        return find_cell(result, cell, data)[1] == position
    return False


def _title(table: ResultTable, position: int, cell: Cell) -> Text:
    """With the row's name, which tells apart the steps on one table."""
    if not isinstance(cell.row, str):
        return table.title
    return msg(
        "{name}: {n}", name=table.title, n=cell_text(table.fields[0], _heading(table, position), current_language())
    )


def _question(table: ResultTable, position: int, field: Field, cell: Cell) -> Message:
    column = msg("{title}, lower limit", title=field.title) if field.upper else field.title
    names, language = table.fields[0], current_language()
    if len(table.rows) == 1:
        return msg("In the table “{table}”, what is the value under “{column}”?", table=table.title, column=column)
    titles = dict.fromkeys(cell_text(names, row, language) for row in (_heading(table, position), table.rows[position]))
    has_figures = any(map(str.isdigit, cell_text(names, table.rows[position], language)))
    if not has_named_rows(table) or field.key == names.key or (isinstance(cell.row, int) and has_figures):
        return msg(
            "In the table “{table}”, what is the value under “{column}”, on line {n} from the top?",
            table=table.title,
            column=column,
            n=position + 1,
        )
    return msg(
        "In the table “{table}”, what is the value under “{column}” for “{row}”?",
        table=table.title,
        column=column,
        row=" – ".join(titles),
    )


def instructions(analysis: str, stored: dict[str, Any]) -> tuple[str, ...]:
    entry, record = registry.REGISTRY[analysis], registry.load(analysis).options
    options: Options = from_json(record, stored)
    lines = [tr("Choose **{menu} ▸ {analysis}**.", menu=entry.menu, analysis=entry.title)]
    for key, control in stored_controls(record).items():
        if stored.get(key) is not None and control.applies(options):
            lines.append(_line(control.label, _setting(control, stored[key])))
    for name, variable in options.variables.items():
        if settings := list(_settings(variable)):
            lines.append(tr("For `{name}`: {settings}.", name=name, settings=settings))
    if options.filter:
        lines.append(_line(msg("Analyse a subgroup"), f"`{options.filter}`"))
    return tuple(lines)


def _line(option: Text, setting: Any) -> str:
    return tr("**{option}**: {setting}.", option=option, setting=setting)


def _setting(control: Control, value: Any) -> Any:
    if isinstance(control, Switch):
        return msg("Yes") if value else msg("No")
    if isinstance(control, Choice):
        return control.choices[value]
    if isinstance(control, Percentage):
        return compose("{share:exact}", share=100 * value)
    if isinstance(control, Role):
        terms = [value] if isinstance(value, str) else value
        return [" × ".join(f"`{name}`" for name in names_in(term)) for term in terms]
    return list(_values(value))


def _values(value: Any) -> Iterator[Text]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values(each)
    elif value is not None:
        yield Level(value).title


def _settings(variable: Variable) -> Iterator[Text]:
    if variable.type:
        yield msg("Categorical") if variable.type == "categorical" else msg("Continuous")
    if variable.form != "linear":
        yield FORMS[variable.form]
    titles = {
        "reference": msg("Reference"),
        "center": msg("Centring"),
        "per": msg("Effect per"),
        "knots": msg("Knots"),
        "powers": msg("Powers"),
        "groups": msg("Groups"),
        "missing": msg("Missing codes"),
    }
    for key, title in titles.items():
        if (value := getattr(variable, key)) != getattr(Variable(), key):
            setting = msg("Mean") if (key, value) == ("center", "mean") else list(_values(value))
            yield compose("**{title}** = {setting}", title=title, setting=setting)
