"""What a report says beside the analyses: the project's settings, notes and preparation."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from msgspec import structs

from analysis.data.steps import Rename
from analysis.data.table import Table
from analysis.reports.settings import ReportSettings, read_settings

if TYPE_CHECKING:
    from analysis.data.project import Project
    from analysis.data.sheet import Sheet

TABLE_ONE = "table_one"


@dataclass(frozen=True, eq=False)
class Study:
    settings: ReportSettings = field(default_factory=ReportSettings)
    # The title, where the settings have none.
    name: str = ""
    # A single analysis of a data file has neither.
    project: "Project | None" = None
    sheet: "Sheet | None" = None

    @classmethod
    def of(cls, project: "Project", sheet: "Sheet", name: str = "") -> "Study":
        return cls(read_settings(project.report), name, project, sheet)

    def with_options(self, *, full: bool, appendix: bool, figures: str | None, paper: str | None) -> "Study":
        """The command line's options, over the project's settings."""
        changes: dict[str, object] = {"full": True} if full else {}
        if appendix:
            changes |= {"diagnostics": True, "log": True, "checklist": self.settings.checklist or "strobe"}
        if figures:
            changes["figure_files"] = f".{figures}"
        return replace(self, settings=structs.replace(self.settings, paper=paper or self.settings.paper, **changes))

    @property
    def table(self) -> Table:
        return self.sheet.analysed if self.sheet else Table()

    @property
    def notes(self) -> str:
        return self.project.notes if self.project else ""

    @property
    def arms(self) -> str:
        if (name := self.settings.arms) is None:
            return self.baseline_groups
        # The variable may have been renamed since it was chosen.
        for step in self.project.steps if self.project and name not in self.table else ():
            name = step.to if isinstance(step, Rename) and step.name == name else name
        return name

    @property
    def baseline_groups(self) -> str:
        analyses = self.project.analyses if self.project else ()
        groups = (each.options.get("group") for each in analyses if each.procedure == TABLE_ONE)
        return str(next(filter(None, groups), ""))


FULL_REPORT = Study(ReportSettings(full=True))
