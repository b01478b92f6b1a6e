"""Whether a table that an analysis made, and that is now a project of its own, still matches that analysis."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np

from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import to_json
from analysis.core.progress import checkpoint
from analysis.data.project import Analysis, MadeFrom, Project, replay
from analysis.data.project_file import load, names_analysis
from analysis.data.table import Table
from analysis.procedures.registry import read_options


def fingerprint(analysed: Table, source: Analysis, ignored: Iterable[str]) -> str:
    options = to_json(read_options(source.procedure, source.options))
    bearing = {key: options[key] for key in options.keys() - set(ignored)}
    return sha256(remembered(analysed, _digest, analysed) + msgspec.json.encode(bearing, order="sorted")).hexdigest()


def _digest(table: Table) -> bytes:
    digest = sha256(table.id.encode())
    for column in table.columns:
        checkpoint()
        values, levels = column.values, [(level.value, level.label) for level in column.levels]
        digest.update(repr((column.name, column.label, column.unit, column.missing, levels)).encode())
        if values.dtype.kind in "fiub":
            # A missing number has several spellings in bytes.
            digest.update(np.where(np.isnan(values), np.nan, values).data)
        else:
            digest.update(repr(values.tolist()).encode())
    return digest.digest()


def source_in(project: Project, made: MadeFrom) -> Analysis | None:
    return next((each for each in project.analyses if each.id == made.analysis), None)


def matches(made: MadeFrom, analysed: Table, source: Analysis) -> bool:
    return fingerprint(analysed, source, made.ignored) == made.fingerprint


def matches_saved(made: MadeFrom, paths: Iterable[Path]) -> bool | None:
    """By the first of these projects that has the analysis. None if none has."""
    for path in (each for each in paths if names_analysis(each, made.analysis)):
        with suppress(Refusal):
            project = load(path)
            if source := source_in(project, made):
                return matches(made, replay(project).analysed, source)
    return None
