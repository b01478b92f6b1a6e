"""An example's own labels follow the language. What the user has changed stays as it is."""

import re
from dataclasses import replace
from typing import Any

from msgspec import structs

from analysis.core.text import LANGUAGES, Text, render
from analysis.data.examples import EXAMPLES, Example
from analysis.data.project import Project
from analysis.data.table import Column


def in_language(project: Project, language: str) -> Project:
    """The same object, unless it was opened from an example in another language."""
    example = next((each for each in EXAMPLES.values() if each.path.name == project.origin), None)
    # A file of the user's may have the same name, but not the example's labels.
    if example is None or not any(
        _is_one_of(each.label, example.labels.get(each.name)) for each in project.source.columns
    ):
        return project
    titles = {title for titles in example.levels.values() for title in titles}
    levels = {render(title, other): render(title, language) for title in titles for other in LANGUAGES}
    levels = {old: new for old, new in levels.items() if old != new}
    # A step or a formula may quote a category, and must keep its meaning.
    written = repr([project.steps, [each.options.get("filter") for each in project.analyses]]).casefold()
    if not {old.casefold() for old in levels}.isdisjoint(re.findall(r"\w+", written)):
        levels = {}
    columns = [_relabelled(each, example, levels, language) for each in project.source.columns]
    if all(new is old for new, old in zip(columns, project.source.columns, strict=True)):
        return project
    analyses = tuple(structs.replace(each, options=_renamed(each.options, levels)) for each in project.analyses)
    source = project.source.with_columns(columns)
    return replace(project, source=source, analyses=analyses, colours=_renamed(project.colours, levels))


def _is_one_of(words: str, message: Text | None) -> bool:
    return message is not None and any(words == render(message, language) for language in LANGUAGES)


def _relabelled(column: Column, example: Example, levels: dict[str, str], language: str) -> Column:
    def translated(words: str, message: Text | None) -> str:
        return render(message, language) if message and _is_one_of(words, message) else words

    label, unit = (
        translated(column.label, example.labels.get(column.name)),
        translated(column.unit, example.units.get(column.name)),
    )
    named = tuple(replace(level, label=levels.get(level.label, level.label)) for level in column.levels)
    unchanged = (label, unit, named) == (column.label, column.unit, column.levels)
    return column if unchanged else replace(column, label=label, unit=unit, levels=named)


def _renamed(value: Any, levels: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {_renamed(key, levels): _renamed(each, levels) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_renamed(each, levels) for each in value)
    return levels.get(value, value) if isinstance(value, str) else value
