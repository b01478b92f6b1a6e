"""The options of a comparison of groups."""

from typing import Annotated, Literal

from analysis.core.options import Choice, LevelOf, Options, Role, Value
from analysis.core.text import msg
from analysis.data.levels import reference_index

DESIGNS = {
    "independent": msg("Different patients in each group"),
    "paired_columns": msg("Paired, in two columns"),
    "paired_rows": msg("Paired, in two rows for each patient"),
}
GROUPED = ("design", ("independent", "paired_rows"))


class CompareOptions(Options, frozen=True, kw_only=True):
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
    group: Annotated[str, Role(msg("Groups"), wants="categorical", required=True, when=GROUPED)] = ""
    reference: Annotated[
        Value | None, LevelOf(msg("Reference group"), "group", when=GROUPED, default=reference_index)
    ] = None
    pair: Annotated[
        str, Role(msg("Patient or pair"), wants="categorical", required=True, when=("design", ("paired_rows",)))
    ] = ""
