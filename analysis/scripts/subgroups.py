"""The script of a model's subgroups: one more model for each variable, with its interaction."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from analysis.blocks.model.effects import effects_of
from analysis.blocks.model.subgroups import with_interaction
from analysis.core.memory import remembered
from analysis.data.table import Table
from analysis.models.fitting import fit_on_table
from analysis.results.result import Result
from analysis.results.table import INDENT
from analysis.scripts.frame import NoEqual
from analysis.scripts.models import ModelScript
from analysis.scripts.part import Part


def subgroup_parts(table: Table, options: Any, result: Result, language: str) -> Iterator[Part]:
    """Where the exposure makes one comparison, and nothing else modifies it."""
    model, printed = remembered(table, fit_on_table, table, options.spec), result["subgroups"]
    if len(_compared(model, options.exposure)) * model.fit.equations != 1:
        return
    runs = [list(rows) for is_level, rows in groupby(printed.rows, lambda row: bool(row.get(INDENT))) if is_level]
    for name, rows in zip(options.subgroups, runs, strict=True):
        both, part = with_interaction(table, model, options.exposure, name)[0], Part(language, options.id)
        part.say(printed.title)
        # The main model stays checked even where R has no equal to one of these.
        with suppress(NoEqual):
            ModelScript.fitted(both, part).effects(printed.title, _compared(both, options.exposure), rows)
            yield part


def _compared(model: Any, exposure: str) -> list[Any]:
    return [effect for effect in effects_of(model.design, [exposure]) if not effect.is_reference]
