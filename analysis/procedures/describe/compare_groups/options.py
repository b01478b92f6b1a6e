"""The options of a comparison of groups."""

from typing import Annotated, Literal

from analysis.blocks.describing.margin import MARGIN, NO_MARGIN, NON_INFERIORITY, Worse
from analysis.blocks.describing.patients import PatientOptions
from analysis.blocks.describing.testing import Summary
from analysis.blocks.describing.wording import TREND, TREND_HINT
from analysis.core.options import Choice, LevelOf, Number, Role, Switch, Value
from analysis.core.text import msg
from analysis.data.levels import reference_index

DESIGNS = {
    "independent": msg("Different patients in each group"),
    "paired_columns": msg("Paired, in columns"),
    "paired_rows": msg("Paired, in rows"),
}
SUMMARIES = {"auto": msg("Means, or medians if skewed"), "mean": msg("Means"), "median": msg("Medians and ranks")}
WORSE = {"higher": msg("Higher values"), "lower": msg("Lower values")}
GROUPED = ("design", ("independent", "paired_rows"))


class CompareOptions(PatientOptions, frozen=True, kw_only=True):
    design: Annotated[Literal["independent", "paired_columns", "paired_rows"], Choice(msg("Design"), DESIGNS)] = (
        "independent"
    )
    outcome: Annotated[str, Role(msg("Measurement"), wants="continuous", required=True)] = ""
    baseline: Annotated[
        str,
        Role(
            msg("Compared with"),
            hint=msg("It is subtracted from the measurement."),
            wants="continuous",
            required=True,
            when=("design", ("paired_columns",)),
        ),
    ] = ""
    later: Annotated[
        tuple[str, ...],
        Role(
            msg("Further measurements"),
            hint=msg("With three or more, the test is Friedman’s or Cochran’s."),
            wants="continuous",
            when=("design", ("paired_columns",)),
        ),
    ] = ()
    group: Annotated[str, Role(msg("Groups"), wants="categorical", required=True, when=GROUPED)] = ""
    reference: Annotated[
        Value | None, LevelOf(msg("Reference group"), "group", when=GROUPED, default=reference_index)
    ] = None
    pair: Annotated[
        str, Role(msg("Patient or pair"), wants="categorical", required=True, when=("design", ("paired_rows",)))
    ] = ""
    summary: Annotated[Summary, Choice(msg("Compare"), SUMMARIES)] = "auto"
    trend: Annotated[bool, Switch(TREND, hint=TREND_HINT, when=("design", ("independent",)))] = False
    margin: Annotated[
        float | None, Number(MARGIN, 0, 1e15, NO_MARGIN, hint=msg("In the measurement’s unit."), group=NON_INFERIORITY)
    ] = None
    worse: Annotated[Worse, Choice(msg("What is worse"), WORSE, group=NON_INFERIORITY)] = "higher"

    @property
    def chosen_summary(self) -> Summary:
        """A margin is fixed beforehand for a difference in means, whatever the data then look like."""
        return "mean" if self.summary == "auto" and self.margin is not None else self.summary

    def groupings(self) -> tuple[str, ...]:
        return (self.pair,) if self.design == "paired_rows" else ()
