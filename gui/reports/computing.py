"""The project's analyses, ready to be reported."""

from collections.abc import Callable

from analysis.core.errors import Refusal
from analysis.core.progress import nth_stage
from analysis.data.project import Analysis
from analysis.reports.project_results import ProjectResults
from analysis.reports.reported import Reported
from analysis.results.result import Result
from gui.project.document import Document

# Gives the outcomes that the window already has, which need not be computed again.
Known = Callable[[Analysis], Result | Refusal | None]


def all_reported(document: Document, known: Known) -> Callable[[], dict[str, Reported]]:
    """The work of a job, which gives them by their ids."""
    project = document.project
    results = ProjectResults(project.analyses, document.analysed, known, project.colours)

    def work() -> dict[str, Reported]:
        done = {}
        for position, analysis in enumerate(project.analyses):
            with nth_stage(position, len(project.analyses)):
                done[analysis.id] = results.reported(analysis)
        return done

    return work
