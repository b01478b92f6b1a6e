"""Changing what a project says of its manuscript, as one step that can be undone."""

from dataclasses import replace
from typing import Any

from msgspec import structs, to_builtins

from analysis.core.text import tr
from analysis.data.project import Analysis
from analysis.reports.settings import read_settings
from gui.project.document import Document


def change_report(document: Document, analyses: tuple[Analysis, ...] | None = None, **settings: Any) -> None:
    project = document.project
    report = to_builtins(structs.replace(read_settings(project.report), **settings))
    changed = replace(project, report=report, analyses=analyses or project.analyses)
    if (changed.report, changed.analyses) != (project.report, project.analyses):
        document.change(tr("Change the manuscript"), changed)
