"""The options of logistic regression."""

from typing import Annotated, Literal

from analysis.blocks.model.options import ModelOptions
from analysis.core.options import Choice, Custom, Names, Number, Record, Role
from analysis.core.text import msg
from analysis.models.spec import BinaryOutcome

DIAGNOSTICS = msg("Diagnostics and cut-off")
VALIDATION = msg("Validation")

_REFITS = {
    "none": msg("No refit"),
    "poorly_fitted": msg("Patterns with ΔX² or ΔD above 4"),
    "influential": msg("Patterns with Δβ above 1"),
    "ids": msg("The patterns of chosen patients"),
}


class ExternalData(Record, frozen=True, kw_only=True):
    """Other patients to test the model on. The analysis holds their values, so it never reads their file again."""

    origin: str
    # What each stored column is now called in the project.
    names: Annotated[tuple[str, ...], Names]
    # As `data.stored_table` writes them: the columns' descriptions in JSON, and their cells.
    columns: bytes
    cells: bytes


class LogisticOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["logistic"] = "logistic"
    outcome: BinaryOutcome = ""

    cutoff: Annotated[float, Number(msg("Cut-off"), 0, 1, group=DIAGNOSTICS)] = 0.5
    target_sensitivity: Annotated[float, Number(msg("Target sensitivity"), 0, 1, group=DIAGNOSTICS)] = 0.9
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

    bootstrap: Annotated[int | None, Number(msg("Bootstrap resamples"), 0, 10_000, msg("None"), group=VALIDATION)] = (
        None
    )
    folds: Annotated[int | None, Number(msg("Cross-validation folds"), 2, 100, msg("None"), group=VALIDATION)] = None
    test_share: Annotated[
        float | None, Number(msg("Share held out for testing"), 0.05, 0.95, msg("None"), group=VALIDATION)
    ] = None
    external: Annotated[ExternalData | None, Custom(msg("External data"), "external_data", group=VALIDATION)] = None
    seed: Annotated[int, Number(msg("Random seed"), 0, 2**31 - 1, group=VALIDATION)] = 1
