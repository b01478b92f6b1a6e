"""The project's analyses, ready to be reported."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.core.errors import Refusal
from analysis.core.progress import nth_stage
from analysis.data.example_labels import in_language
from analysis.data.project import Analysis, replay
from analysis.reports.project_results import ProjectResults
from analysis.reports.reported import Reported
from analysis.reports.study import Study
from analysis.results.result import Result
from gui.project.document import Document

# Gives the outcomes that the window already has, which need not be computed again.
Known = Callable[[Analysis], Result | Refusal | None]


@dataclass(frozen=True)
class Computed:
    study: Study
    # By their ids.
    analyses: dict[str, Reported]


def computing(document: Document, known: Known, language: str) -> Callable[[], Computed]:
    """The work of a job."""
    project, name = in_language(document.project, language), document.path.stem if document.path else ""
    sheet = document.sheet if project is document.project else None
    outcomes = {analysis.id: known(analysis) for analysis in project.analyses if sheet}

    def work() -> Computed:
        study = Study.of(project, sheet or replay(project), name)
        results = ProjectResults(project.analyses, study.table, lambda each: outcomes.get(each.id), project.colours)
        done = {}
        for position, analysis in enumerate(project.analyses):
            with nth_stage(position, len(project.analyses)):
                done[analysis.id] = results.reported(analysis)
        return Computed(study, done)

    return work
