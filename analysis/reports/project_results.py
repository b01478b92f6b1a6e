"""A project's results, for the figures that take panels from other analyses."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from analysis.core.errors import Refusal
from analysis.data.project import Analysis
from analysis.data.table import Table
from analysis.reports.figure_colours import Colours, coloured, coloured_result
from analysis.reports.figure_edits import Drawing, Edits, Print, companions, printed, read_edits
from analysis.reports.reported import Reported, reported
from analysis.results.figure import Figure
from analysis.results.result import Result
from analysis.results.withholding import withheld

SEPARATOR = "/"


class ProjectResults:
    """An analysis whose outcome is not `known` is run when it is first needed: ask for figures in a job."""

    def __init__(
        self,
        analyses: Iterable[Analysis],
        table: Table,
        known: Callable[[Analysis], Result | Refusal | None] = lambda _: None,
        colours: Colours | None = None,
    ) -> None:
        self._colours = colours or {}
        self.analyses = {analysis.id: analysis for analysis in analyses}
        self._table = table
        self._outcomes = {identity: known(analysis) for identity, analysis in self.analyses.items()}

    def _run(self, analysis: Analysis) -> Reported:
        alone = reported(analysis, self._table, self._outcomes.get(analysis.id))
        self._outcomes[analysis.id] = alone.result
        return (
            replace(alone, result=coloured_result(alone.result, self._colours))
            if isinstance(alone.result, Result)
            else alone
        )

    def reported(self, analysis: Analysis) -> Reported:
        keys = (key for stored in analysis.figures.values() for key in read_edits(stored).combined_with)
        return replace(self._run(analysis), borrowed=self.panels(keys))

    def figures(self, identity: str) -> dict[str, Figure]:
        """An analysis's figures, by the keys that name them from another analysis."""
        analysis = self.analyses[identity]
        result = self._run(analysis).result
        own = companions(result, analysis.figures) if isinstance(result, Result) else {}
        return {f"{identity}{SEPARATOR}{key}": figure for key, figure in own.items()}

    def panels(self, keys: Iterable[str]) -> dict[str, Figure]:
        """The figures of the analyses that these keys name. One that has been deleted gives none."""
        lenders = {key.partition(SEPARATOR)[0] for key in keys} & self.analyses.keys()
        return {key: figure for identity in lenders for key, figure in self.figures(identity).items()}


class Companions:
    """A figure, and those that can join it as panels: its analysis's `own`, and those `elsewhere` in the project."""

    def __init__(self, drawing: Drawing, own: dict[str, Figure], elsewhere: ProjectResults) -> None:
        self.drawing, self.elsewhere = drawing, elsewhere
        self.own = {key: figure for key, figure in own.items() if key != drawing.key}
        self.exist = isinstance(drawing, Figure) and bool(self.own or elsewhere.analyses)

    def printed(self, edits: Edits, colours: Colours) -> Print:
        figure = printed(self.drawing, edits, self.elsewhere.panels(edits.combined_with) | self.own)
        return withheld(replace(figure, drawing=coloured(figure.drawing, colours)))


def no_other_analyses() -> ProjectResults:
    return ProjectResults((), Table())
