"""The options of a cross-table."""

from typing import Annotated, Literal

from analysis.core.options import MORE, SEED, Choice, LevelOf, Options, Role, Switch, Value
from analysis.core.text import msg
from analysis.data.levels import reference_index

Percentages = Literal["row", "column", "both", "total"]
PERCENTAGES = {
    "row": msg("Of each row"),
    "column": msg("Of each column"),
    "both": msg("Of rows, and of columns"),
    "total": msg("Of the whole table"),
}
UNPAIRED = ("paired", (False,))


class CrosstabOptions(Options, frozen=True, kw_only=True):
    rows: Annotated[str, Role(msg("Rows (exposure)"), wants="categorical", required=True)] = ""
    reference: Annotated[
        Value | None, LevelOf(msg("Reference row"), "rows", when=UNPAIRED, default=reference_index)
    ] = None
    columns: Annotated[str, Role(msg("Columns (outcome)"), wants="categorical", required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Event"), "columns", hint=msg("The value whose risk is compared."))] = (
        None
    )
    strata: Annotated[
        str,
        Role(
            msg("Strata"),
            hint=msg("Adjusts for this variable, by Mantel–Haenszel."),
            wants="categorical",
            when=UNPAIRED,
        ),
    ] = ""
    percentages: Annotated[Percentages, Choice(msg("Percentages"), PERCENTAGES)] = "row"
    paired: Annotated[
        bool,
        Switch(msg("Paired answers (McNemar)"), hint=msg("Rows and columns ask the same patients the same question.")),
    ] = False
    weights: Annotated[
        str, Role(msg("Counts"), hint=msg("How many patients each row stands for."), wants="continuous", group=MORE)
    ] = ""
    seed: Annotated[int, SEED] = 1
