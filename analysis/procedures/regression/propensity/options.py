"""The options of a comparison by propensity score."""

from dataclasses import replace
from typing import Annotated, Any, Self, cast

import msgspec

from analysis.core.errors import Refusal
from analysis.core.options import MORE, Choice, Duration, LevelOf, Number, Role, Term, Terms, Value, changed, controls
from analysis.core.text import msg
from analysis.design.matrix import term_variables
from analysis.models.families import FAMILIES, load_family
from analysis.models.family import ERROR_KEYS
from analysis.models.propensity.scores import Method, Scheme, default_treated
from analysis.models.spec import ModelSpec, used

METHODS = {
    "matching": msg("Match the treated"),
    "ate": msg("Weight for everyone (ATE)"),
    "att": msg("Weight for the treated (ATT)"),
    "overlap": msg("Weight for the overlap (ATO)"),
}
MATCHING = msg("Matching")
_MATCHES = "balancing", ("matching",)
# The design gives the weights and the errors, and its effect is that of whole groups.
_NOT_TAKEN = {*ERROR_KEYS, "robust", "method", "trials", "weights", "strata", "link", "distribution"}


def _offered(options: Any) -> list[str]:
    return [key for key in FAMILIES if "errors" in load_family(key).keys]


class PropensityOptions(ModelSpec, frozen=True, kw_only=True):
    leading = "exposure", "treated", "terms", "balancing", "outcome", "model"

    exposure: Annotated[str, Role(msg("Treatment"), wants="binary", required=True)] = ""
    treated: Annotated[
        Value | None,
        LevelOf(msg("Treated group"), "exposure", default=default_treated, hint=msg("The other group is the control.")),
    ] = None
    terms: Annotated[
        tuple[Term, ...],
        Terms(msg("Confounders"), hint=msg("Known before the treatment, and related to the outcome."), required=True),
    ] = msgspec.field(default=(), name="confounders")
    balancing: Annotated[Method, Choice(msg("Make the groups alike"), METHODS)] = msgspec.field(
        default="matching", name="method"
    )
    method: None = msgspec.field(default=None, name="estimation")
    outcome: Annotated[str, Role(msg("Outcome"), hint=msg("Add it last, once the groups are alike."))] = ""
    model: Annotated[str, replace(cast(Choice, controls(ModelSpec)["model"]), offered=_offered)] = "linear"
    horizon: Annotated[
        float | None, Duration(msg("Compare the risks at time"), 0, 1e15, msg("A round time"), when=used("time"))
    ] = None
    ratio: Annotated[int, Number(msg("Controls for each treated patient"), 1, 10, group=MATCHING, when=_MATCHES)] = 1
    caliper: Annotated[
        float | None,
        Number(
            msg("Caliper"),
            0,
            10,
            msg("Automatic"),
            hint=msg(
                "The widest gap allowed in a pair, in standard deviations of the logit of the score. Left empty, it is "
                "0.2, narrowed until the two groups’ scores are alike."
            ),
            group=MATCHING,
            when=_MATCHES,
        ),
    ] = None
    exact: Annotated[
        tuple[str, ...], Role(msg("Match exactly on"), wants="categorical", group=MATCHING, when=_MATCHES)
    ] = ()
    started: Annotated[
        str,
        Role(
            msg("Date of the treatment"),
            hint=msg("Checks that no confounder is dated after it. Left empty, it is looked for by its name."),
            group=MORE,
        ),
    ] = ""

    @classmethod
    def of(cls, options: ModelSpec, **fields: Any) -> Self:
        """Without the ways of fitting that a comparison of whole groups does not have."""
        defaults = {key: getattr(ModelSpec(), key) for key in _NOT_TAKEN}
        return super().of(changed(options.spec, **defaults), **fields)

    def takes(self, key: str) -> bool:
        return super().takes(key) and key not in _NOT_TAKEN

    def uses(self, key: str) -> bool:
        return bool(self.outcome) and super().uses(key)

    def check(self) -> None:
        if "errors" not in self.family.keys:
            raise Refusal(msg("This analysis does not take the model “{name}”.", name=self.model))
        super().check()
        adjusted = {*term_variables(self.terms), *self.scheme.exact}
        if self.exposure in {self.outcome, *adjusted} - {""} or adjusted & set(
            self.spec.with_terms(()).model_variables()
        ):
            raise Refusal(msg("The treatment, the outcome and the confounders must be different variables."))

    @property
    def scheme(self) -> Scheme:
        scheme = Scheme(self.exposure, self.terms, self.balancing, self.treated, seed=self.seed)
        if self.balancing != "matching":
            return scheme
        return replace(scheme, ratio=self.ratio, caliper=self.caliper, exact=self.exact)

    @property
    def rows_spec(self) -> ModelSpec:
        """The model that chooses the rows and imputes their gaps: the outcome's or, until there is one, the score's."""
        exact = [name for name in self.scheme.exact if name not in self.terms]
        if self.outcome:
            return self.spec.with_terms((self.exposure, *self.terms, *exact))
        return changed(self.spec, model="logistic", outcome=self.exposure, terms=(*self.terms, *exact))
