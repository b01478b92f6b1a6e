"""The options of logistic regression."""

from typing import Annotated, Literal

from analysis.blocks.model.options import VALIDATION, ModelOptions
from analysis.blocks.roc.classification import TARGET
from analysis.core.options import Choice, Custom, Number, Percentage, Role, Switch
from analysis.core.text import msg
from analysis.models.controls import BinaryOutcome

DIAGNOSTICS = msg("Diagnostics and cut-off")

_REFITS = {
    "none": msg("No refit"),
    "poorly_fitted": msg("Patterns with ΔX² or ΔD above 4"),
    "influential": msg("Patterns with Δβ above 1"),
    "ids": msg("The patterns of chosen patients"),
}


class LogisticOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["logistic"] = "logistic"
    outcome: BinaryOutcome = ""

    cutoff: Annotated[float, Number(msg("Cut-off"), 0, 1, group=DIAGNOSTICS)] = 0.5
    target_sensitivity: Annotated[float, Percentage(TARGET, 0, 1, group=DIAGNOSTICS)] = 0.9
    risk_groups: Annotated[int, Number(msg("Hosmer–Lemeshow groups"), 3, 100, group=DIAGNOSTICS)] = 10
    residuals_against: Annotated[
        str, Role(msg("Residuals against"), hint=msg("The predicted probability, if left empty."), group=DIAGNOSTICS)
    ] = ""
    refit: Annotated[
        Literal["none", "poorly_fitted", "influential", "ids"], Choice(msg("Refit without"), _REFITS, group=DIAGNOSTICS)
    ] = "none"
    refit_ids: Annotated[
        tuple[str, ...], Custom(msg("Patients’ ids"), "id_list", group=DIAGNOSTICS, when=("refit", ("ids",)))
    ] = ()

    score: Annotated[
        bool,
        Switch(
            msg("Points score"), hint=msg("The model as points that a clinician adds up on paper."), group=VALIDATION
        ),
    ] = False
