"""What the analysis of any model adds to its spec: the ways of reading the fit."""

from typing import Annotated, Any, Self, TypeVar

import msgspec

from analysis.blocks.model.multiplicity import ADJUSTMENTS, Adjustment
from analysis.core.errors import Refusal
from analysis.core.options import (
    Choice,
    Custom,
    Names,
    Number,
    Percentage,
    Record,
    Role,
    Switch,
    Term,
    Terms,
    Value,
    changed,
)
from analysis.core.text import Text, msg
from analysis.design.matrix import term_variables
from analysis.design.selection import Plan
from analysis.models.controls import MISSING
from analysis.models.family import Performance
from analysis.models.spec import ModelSpec, imputing

INTERPRET = msg("Contrasts and predictions")
CRUDE = msg("Crude and adjusted table")
VALIDATION = msg("Validation")
Settings = Annotated[dict[str, Value], Names]


class Contrast(Record, frozen=True, kw_only=True):
    """Profile A against profile B. Risks are averaged over the sample for the variables that it leaves free."""

    compare: Settings = msgspec.field(default_factory=dict)
    with_: Settings = msgspec.field(default_factory=dict, name="with")
    # Held at the same value in both profiles.
    at: Settings = msgspec.field(default_factory=dict)
    # Profile A has this much more than profile B, whatever B has: one more year, at any age.
    increase: Annotated[dict[str, float], Names] = msgspec.field(default_factory=dict)


class ExternalData(Record, frozen=True, kw_only=True):
    """Other patients to test the model on. The analysis holds their values, so it never reads their file again."""

    origin: str
    # What each stored column is now called in the project.
    names: Annotated[tuple[str, ...], Names]
    # As `data.stored_table` writes them: the columns' descriptions in JSON, and their cells.
    columns: bytes
    cells: bytes
    # For each row, as 32-bit numbers that name no one: its patient, and its cluster by the variable `clustered_by`.
    patients: bytes = b""
    clusters: bytes = b""
    clustered_by: str = ""


def _validates(spec: ModelSpec) -> bool:
    return isinstance(spec.family, Performance) and not spec.sampling_weights


def _validation(label: Text, minimum: float, maximum: float) -> Number:
    return Number(label, minimum, maximum, msg("None"), group=VALIDATION, when=_validates)


def _predicts(spec: ModelSpec) -> bool:
    return spec.family.has_intercept


Candidates = Annotated[
    tuple[str, ...],
    Terms(
        msg("Also list, unadjusted only"),
        hint=msg("Candidates that the model did not retain."),
        interactions=False,
        group=CRUDE,
    ),
]
SameRows = Annotated[
    bool,
    Switch(
        msg("Same rows in both columns"),
        hint=msg("Otherwise each crude effect uses every row that has its variable."),
        group=CRUDE,
    ),
]


class ModelOptions(ModelSpec, frozen=True, kw_only=True):
    exposure: Annotated[
        str, Role(msg("Exposure"), hint=msg("The conclusion then speaks of this variable alone."), group=INTERPRET)
    ] = ""
    subgroups: Annotated[
        tuple[str, ...],
        Role(
            msg("Subgroups"),
            hint=msg("The exposure’s effect in each, as a forest plot."),
            wants="categorical",
            group=INTERPRET,
        ),
    ] = ()
    pairs: Annotated[str, Role(msg("Compare every pair of"), wants="categorical", group=INTERPRET)] = ""
    adjustment: Annotated[Adjustment, Choice(msg("Adjust many p-values by"), ADJUSTMENTS, group=INTERPRET)] = "holm"
    contrasts: Annotated[tuple[Contrast, ...], Custom(msg("Compare two profiles"), "contrasts", group=INTERPRET)] = ()
    against: Annotated[
        str,
        Role(
            msg("Draw against"),
            hint=msg("Draws the prediction, and each contrast, against this variable."),
            group=INTERPRET,
        ),
    ] = ""
    by: Annotated[str, Role(msg("One curve for each"), wants="categorical", group=INTERPRET)] = ""
    on_predictor: Annotated[
        bool,
        Switch(
            msg("On the model’s own scale (logit)"),
            hint=msg("Lines are parallel there, unless there is an interaction."),
            group=INTERPRET,
            when=lambda spec: _predicts(spec) and spec.family.scale(spec).predictor_title is not None,
        ),
    ] = False
    # None hides the calculator; a variable that it does not set takes its typical value.
    patient: Annotated[
        dict[str, Value] | None,
        Names,
        Custom(msg("Predict for one patient"), "profile", group=INTERPRET, when=_predicts),
    ] = None
    test: Annotated[tuple[Term, ...], Terms(msg("Test these terms together"), group=INTERPRET)] = ()
    crude: Annotated[bool, Switch(msg("Show the crude effects"), group=CRUDE)] = False
    candidates: Candidates = ()
    same_rows: SameRows = False
    bootstrap: Annotated[int | None, _validation(msg("Bootstrap resamples"), 0, 10_000)] = None
    folds: Annotated[int | None, _validation(msg("Cross-validation folds"), 2, 100)] = None
    test_share: Annotated[
        float | None,
        Percentage(msg("Held out for testing (%)"), 0.05, 0.95, msg("None"), group=VALIDATION, when=_validates),
    ] = None
    external: Annotated[
        ExternalData | None, Custom(msg("External data"), "external_data", group=VALIDATION, when=_validates)
    ] = None
    shifted: Annotated[
        str,
        Role(
            msg("Shift the imputed values of"),
            hint=msg("Shows how far from “missing at random” the conclusion holds."),
            group=MISSING,
            when=imputing,
        ),
    ] = ""
    selected_by: Plan | None = None

    def check(self) -> None:
        super().check()
        if (self.bootstrap or self.folds or self.test_share or self.external) and not _validates(self):
            if self.sampling_weights:
                raise Refusal(msg("A model with sampling weights cannot be validated here."))
            raise Refusal(msg("This model predicts nothing for a new patient, so it cannot be validated."))

    def within_terms(self) -> Self:
        """Without the contrasts, curves and tests that speak of what is no longer in the model."""
        names, terms = set(term_variables(self.terms)), [set(term_variables([term])) for term in self.terms]

        def kept(values: dict[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in values.items() if name in names}

        contrasts = (
            Contrast(compare=kept(each.compare), with_=kept(each.with_), at=kept(each.at), increase=kept(each.increase))
            for each in self.contrasts
        )
        return changed(
            self,
            contrasts=tuple(each for each in contrasts if each.compare or each.increase),
            exposure=self.exposure if self.exposure in names else "",
            subgroups=self.subgroups if self.exposure in names else (),
            pairs=self.pairs if self.pairs in names else "",
            against=self.against if self.against in names else "",
            by=self.by if self.by in names else "",
            patient=self.patient and kept(self.patient),
            test=tuple(term for term in self.test if set(term_variables([term])) in terms),
        )


Modelled = TypeVar("Modelled", bound=ModelOptions)
