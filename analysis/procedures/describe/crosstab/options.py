"""The options of a cross-table."""

from typing import Annotated, Literal

from analysis.blocks.describing.margin import NO_MARGIN, NON_INFERIORITY, Worse
from analysis.blocks.describing.patients import PatientOptions
from analysis.blocks.describing.typed import FROM_DATA, SOURCE, typed_count
from analysis.blocks.describing.wording import TREND, TREND_HINT
from analysis.core.options import MORE, SEED, Choice, LevelOf, Percentage, Role, Switch, Value
from analysis.core.text import msg
from analysis.data.levels import reference_index

Percentages = Literal["row", "column", "both", "total"]
PERCENTAGES = {
    "row": msg("Of each row"),
    "column": msg("Of each column"),
    "both": msg("Of rows, and of columns"),
    "total": msg("Of the whole table"),
}
WORSE = {"higher": msg("A higher risk"), "lower": msg("A lower risk (the event is a success)")}


def _compares_rows(options: "CrosstabOptions") -> bool:
    return options.source == "data" and not options.paired


class CrosstabOptions(PatientOptions, frozen=True, kw_only=True):
    source: Annotated[Literal["data", "counts"], SOURCE] = "data"
    rows: Annotated[str, Role(msg("Rows (exposure)"), wants="categorical", required=True, when=FROM_DATA)] = ""
    reference: Annotated[
        Value | None, LevelOf(msg("Reference row"), "rows", when=_compares_rows, default=reference_index)
    ] = None
    columns: Annotated[str, Role(msg("Columns (outcome)"), wants="categorical", required=True, when=FROM_DATA)] = ""
    event: Annotated[
        Value | None, LevelOf(msg("Event"), "columns", hint=msg("The value whose risk is compared."), when=FROM_DATA)
    ] = None
    strata: Annotated[
        str,
        Role(
            msg("Strata"),
            hint=msg("Adjusts for this variable, by Mantel–Haenszel."),
            wants="categorical",
            when=_compares_rows,
        ),
    ] = ""
    exposed_events: Annotated[int, typed_count(msg("Exposed, with the event"))] = 0
    exposed_others: Annotated[int, typed_count(msg("Exposed, without it"))] = 0
    unexposed_events: Annotated[int, typed_count(msg("Unexposed, with the event"))] = 0
    unexposed_others: Annotated[int, typed_count(msg("Unexposed, without it"))] = 0
    percentages: Annotated[Percentages, Choice(msg("Percentages"), PERCENTAGES)] = "row"
    paired: Annotated[
        bool,
        Switch(msg("Paired answers (McNemar)"), hint=msg("Rows and columns ask the same patients the same question.")),
    ] = False
    trend: Annotated[bool, Switch(TREND, hint=TREND_HINT, when=_compares_rows)] = False
    margin: Annotated[
        float | None,
        Percentage(msg("Margin, in percentage points"), 0, 1, NO_MARGIN, group=NON_INFERIORITY),
    ] = None
    worse: Annotated[Worse, Choice(msg("What is worse"), WORSE, group=NON_INFERIORITY)] = "higher"
    weights: Annotated[
        str,
        Role(
            msg("Counts"),
            hint=msg("How many patients each row stands for."),
            wants="continuous",
            group=MORE,
            when=FROM_DATA,
        ),
    ] = ""
    seed: Annotated[int, SEED] = 1
