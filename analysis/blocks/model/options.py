"""The options of every model with an outcome and terms."""

from typing import Annotated, Any, Self, TypeVar

import msgspec

from analysis.core.options import Custom, LevelOf, Names, Options, Record, Role, Switch, Term, Terms, Value, changed
from analysis.core.text import msg
from analysis.design.matrix import term_variables
from analysis.design.selection import Plan

INTERPRET = msg("Contrasts and predictions")
CRUDE = msg("Crude and adjusted table")
Settings = Annotated[dict[str, Value], Names]

BinaryOutcome = Annotated[str, Role(msg("Outcome (yes/no)"), wants="binary", required=True)]
Event = Annotated[Value | None, LevelOf(msg("Event"), "outcome", hint=msg("The value whose risk is modelled."))]


class Contrast(Record, frozen=True, kw_only=True):
    """Profile A against profile B. Risks are averaged over the sample for the variables that it leaves free."""

    compare: Settings = msgspec.field(default_factory=dict)
    with_: Settings = msgspec.field(default_factory=dict, name="with")
    # Held at the same value in both profiles.
    at: Settings = msgspec.field(default_factory=dict)
    # Profile A has this much more than profile B, whatever B has: one more year, at any age.
    increase: Annotated[dict[str, float], Names] = msgspec.field(default_factory=dict)


class TermsOptions(Options, frozen=True, kw_only=True):
    """A yes/no model declares `outcome: BinaryOutcome` and `event: Event` again, and they keep their place."""

    outcome: Annotated[str, Role(msg("Outcome"), wants="continuous", required=True)] = ""
    event: Value | None = None
    terms: Annotated[tuple[Term, ...], Terms(msg("Explanatory variables"))] = ()

    def model_variables(self) -> list[str]:
        return [self.outcome, *term_variables(self.terms)]


class ModelOptions(TermsOptions, frozen=True, kw_only=True):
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
    # None hides the calculator; a variable that it does not set takes its typical value.
    patient: Annotated[
        dict[str, Value] | None, Names, Custom(msg("Predict for one patient"), "profile", group=INTERPRET)
    ] = None
    test: Annotated[tuple[Term, ...], Terms(msg("Test these terms together"), group=INTERPRET)] = ()
    crude: Annotated[bool, Switch(CRUDE, group=INTERPRET)] = False
    selected_by: Plan | None = None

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
            against=self.against if self.against in names else "",
            by=self.by if self.by in names else "",
            patient=self.patient and kept(self.patient),
            test=tuple(term for term in self.test if set(term_variables([term])) in terms),
        )


Modelled = TypeVar("Modelled", bound=ModelOptions)


def fitting_options(options: Modelled) -> Modelled:
    """Without what only reads the fit, so that a new contrast or prediction refits nothing."""
    return changed(options, contrasts=(), against="", by="", patient=None, test=(), crude=False)


def same_terms(options: TermsOptions) -> dict[str, Any]:
    """What carries over when a button opens another kind of model."""
    return {name: getattr(options, name) for name in TermsOptions.__struct_fields__}
