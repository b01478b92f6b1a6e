"""The options of a Cox regression."""

from typing import Annotated, Literal

from analysis.blocks.model.options import INTERPRET, ModelOptions
from analysis.core.options import Custom, Duration, Names, Role, Value
from analysis.core.text import msg
from analysis.models.controls import LATE_ENTRY, Status


class CoxOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["cox"] = "cox"
    outcome: Status = ""
    strata: Annotated[
        str, Role(msg("Strata"), hint=msg("Each has its own baseline hazard."), wants="categorical", group=LATE_ENTRY)
    ] = ""
    by: Annotated[str, Role(msg("Adjusted curves for each"), wants="categorical", group=INTERPRET)] = ""
    patient: Annotated[
        dict[str, Value] | None, Names, Custom(msg("Predict for one patient"), "profile", group=INTERPRET)
    ] = None
    horizon: Annotated[
        float | None,
        Duration(
            msg("Horizon of the predictions"),
            0,
            1e9,
            msg("Automatic"),
            hint=msg("Setting it also gives the calibration and the AUC at that time."),
            group=INTERPRET,
        ),
    ] = None
    periods: Annotated[tuple[float, ...], Custom(msg("Split time at"), "times", group=LATE_ENTRY)] = ()
