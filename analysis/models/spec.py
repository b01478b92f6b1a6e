"""What names a model. It is the key of every cached fit, and what a button carries to another analysis."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

import msgspec

from analysis.core.errors import Refusal
from analysis.core.options import (
    SEED,
    Choice,
    Custom,
    LevelOf,
    Number,
    Options,
    Role,
    Switch,
    Term,
    Terms,
    Value,
    changed,
    controls,
    variables_used,
)
from analysis.core.text import Message, Text, msg
from analysis.data.levels import reference_index
from analysis.design.matrix import term_variables
from analysis.design.random_effects import RandomEffect
from analysis.models.controls import (
    COMPETING,
    CORRECTIONS,
    CORRELATIONS,
    COVARIANCES,
    DISTRIBUTIONS,
    ENTRY,
    ERRORS,
    ESTIMATION,
    HAZARDS,
    LANDMARK,
    LATE_ENTRY,
    LAYOUTS,
    LINKS,
    LOG_OUTCOME,
    METHODS,
    MISSING,
    MOST_IMPUTATIONS,
    ONSET,
    RESIDUALS,
    TIES,
)
from analysis.models.families import FAMILIES, load_family

if TYPE_CHECKING:
    from analysis.models.family import Family

ErrorKind = Literal["model", "robust", "cluster", "scaled"]
# A project of format 1 may hold these where they mean nothing.
_IDLE = {"event", "log_outcome"}


def used(key: str) -> Callable[["ModelSpec"], bool]:
    """For a control that shows only while the model reads its key."""
    return lambda spec: spec.uses(key)


def imputing(spec: "ModelSpec") -> bool:
    return spec.impute


def _choice(key: str, label: Text, choices: Mapping[Any, Text], **details: Any) -> Choice:
    return Choice(label, choices, when=used(key), offered=lambda spec: spec.family.offered(key, choices), **details)


def _counting(key: str, label: Text, hint: Message) -> Role:
    return Role(label, hint=hint, wants="continuous", group=ESTIMATION, when=used(key))


class ModelSpec(Options, frozen=True, kw_only=True):
    """The keys of every family, each shown only for those that take it.

    The options of an analysis extend it. One that serves a single family declares `model` again, without a control.
    """

    # What a family must be able to do for this analysis to offer it.
    needs: ClassVar[type] = object
    imputes: ClassVar[bool] = True

    model: Annotated[
        str,
        Choice(
            msg("Kind of outcome"),
            {key: title for key, (_, title) in FAMILIES.items()},
            offered=lambda spec: [key for key in FAMILIES if isinstance(load_family(key), spec.needs)],
        ),
    ] = "linear"
    layout: Annotated[Literal["long", "wide"], _choice("layout", msg("The data have"), LAYOUTS)] = "long"
    outcome: Annotated[str, Role(msg("Outcome"), required=True)] = ""
    visits: Annotated[
        tuple[str, ...],
        Role(msg("Measurement at each visit, in order"), wants="continuous", required=True, when=used("visits")),
    ] = ()
    subject: Annotated[str, Role(msg("Patient"), wants="categorical", required=True, when=used("subject"))] = ""
    visit: Annotated[str, Role(msg("Visit"), wants="categorical", required=True, when=used("visit"))] = ""
    group: Annotated[str, Role(msg("Group"), wants="categorical", usual=True, when=used("group"))] = ""
    baseline: Annotated[
        str,
        Role(
            msg("Baseline value"),
            hint=msg("The same measurement, before treatment. It is adjusted for."),
            wants="continuous",
            named=r"\b(base(line)?|bl|inclusion|initiale?|pre(op)?|avant|before|0)\b",
            when=used("baseline"),
        ),
    ] = ""
    first_is_baseline: Annotated[
        bool, Switch(msg("The first visit is the baseline"), when=used("first_is_baseline"))
    ] = False
    event: Annotated[
        Value | None,
        LevelOf(msg("Event"), "outcome", hint=msg("The value whose risk is modelled."), when=used("event")),
    ] = None
    time: Annotated[str, Role(msg("Time"), wants="continuous", required=True, when=used("time"))] = ""
    base: Annotated[
        Value | None, LevelOf(msg("Reference category"), "outcome", default=reference_index, when=used("base"))
    ] = None
    person_time: Annotated[
        str,
        Role(
            msg("Person-time"),
            hint=msg("How long each row was followed. Leave it empty if that is the same for all."),
            wants="continuous",
            named=r"\b(follow|fu\b|futime|suivi|person|py)|^(time|temps|days|jours|months|mois|years|annees)\b",
            when=used("person_time"),
        ),
    ] = ""
    terms: Annotated[tuple[Term, ...], Terms(msg("Explanatory variables"))] = ()
    competing: Annotated[tuple[Value, ...], replace(COMPETING, when=used("competing"))] = ()
    hazard: Annotated[
        Literal["cause_specific", "subdistribution"], _choice("hazard", msg("With competing events, model"), HAZARDS)
    ] = "cause_specific"
    entry: Annotated[str, replace(ENTRY, when=used("entry"))] = ""
    delayed: Annotated[
        str, Role(msg("Exposure that starts during follow-up"), group=LATE_ENTRY, when=used("delayed"))
    ] = ""
    onset: Annotated[str, replace(ONSET, required=True, when=used("onset"))] = ""
    landmark: Annotated[float | None, replace(LANDMARK, when=used("landmark"))] = None
    random: Annotated[
        tuple[RandomEffect, ...], Custom(msg("What groups the rows?"), "random_effects", when=used("random"))
    ] = ()
    residuals: Annotated[
        Literal["independent", "ar1"],
        _choice("residuals", msg("A group’s residuals"), RESIDUALS, group=ESTIMATION),
    ] = "independent"
    covariance: Annotated[
        Literal["unstructured", "ar1", "compound"],
        _choice(
            "covariance",
            msg("Covariance between visits"),
            COVARIANCES,
            hint=msg("Unstructured assumes the least. The others are for trials too small to estimate it."),
        ),
    ] = "unstructured"
    strata: Annotated[
        str,
        Role(
            msg("Strata or matched sets"),
            hint=msg("Patients are compared only with those who have the same value."),
            when=used("strata"),
        ),
    ] = ""
    log_outcome: Annotated[
        bool,
        Switch(
            LOG_OUTCOME,
            hint=msg("For a positive, skewed outcome. Effects become percent changes."),
            when=used("log_outcome"),
        ),
    ] = False
    link: Annotated[Literal["logit", "probit", "log"], _choice("link", msg("Link"), LINKS, group=ESTIMATION)] = "logit"
    ties: Annotated[Literal["efron", "breslow"], _choice("ties", msg("Tied times"), TIES, group=ESTIMATION)] = "efron"
    distribution: Annotated[
        Literal["poisson", "negative_binomial"] | None,
        _choice("distribution", msg("Distribution"), DISTRIBUTIONS, group=ESTIMATION),
    ] = None
    # None is the family's first.
    method: Annotated[
        Literal["reml", "ml", "firth"] | None, _choice("method", msg("Method"), METHODS, group=ESTIMATION)
    ] = None
    errors: Annotated[
        ErrorKind | None,
        _choice(
            "errors",
            msg("Standard errors"),
            ERRORS,
            hint=msg("Left to the data, they allow for patients with several rows, and for unequal spread."),
            group=ESTIMATION,
        ),
    ] = None
    # For analysis files: true is `"errors": "robust"`, and false forbids the switch to robust errors.
    robust: bool | None = None
    cluster: Annotated[
        str, Role(msg("What groups the rows?"), wants="categorical", required=True, when=used("cluster"))
    ] = ""
    correlation: Annotated[
        Literal["exchangeable", "ar1", "independence"],
        _choice(
            "correlation",
            msg("Correlation within a group"),
            CORRELATIONS,
            hint=msg("A working guess: the robust standard errors stay valid if it is wrong."),
        ),
    ] = "exchangeable"
    correction: Annotated[
        Literal["small_sample", "none"],
        _choice("correction", msg("Correction for few clusters"), CORRECTIONS, group=ESTIMATION),
    ] = "small_sample"
    trials: Annotated[
        str,
        _counting(
            "trials",
            msg("Out of (group size)"),
            msg("For grouped data: the outcome then counts the events among this many patients."),
        ),
    ] = ""
    weights: Annotated[
        str, _counting("weights", msg("Frequency weights"), msg("How many patients each row stands for."))
    ] = ""
    sampling_weights: Annotated[
        str,
        _counting(
            "sampling_weights",
            msg("Sampling weights"),
            msg("The inverse of each patient’s chance of being included. Standard errors are then robust."),
        ),
    ] = ""

    impute: Annotated[
        bool,
        Switch(
            msg("Impute the missing values"),
            hint=msg("Multiple imputation keeps the patients who lack an explanatory variable."),
            group=MISSING,
            when=lambda spec: spec.imputes,
        ),
    ] = False
    imputations: Annotated[
        int | None,
        Number(msg("Imputations"), 2, MOST_IMPUTATIONS, msg("As many as needed"), group=MISSING, when=imputing),
    ] = None
    auxiliary: Annotated[
        tuple[str, ...],
        Role(
            msg("Auxiliary variables"),
            hint=msg("Not in the model, but they help to guess the missing values."),
            group=MISSING,
            when=imputing,
        ),
    ] = ()
    seed: Annotated[int, SEED] = 1

    def __post_init__(self) -> None:
        if self.imputations:
            msgspec.structs.force_setattr(self, "impute", True)
        if self.visits:
            msgspec.structs.force_setattr(self, "layout", "wide")
        if self.robust:
            msgspec.structs.force_setattr(self, "errors", self.errors or "robust")
            msgspec.structs.force_setattr(self, "robust", None)

    @property
    def family_key(self) -> str:
        return self.model

    @property
    def twin_kind(self) -> str:
        """The kind of outcome for which this family is among its own twins, or ""."""
        return next((kind for kind, key in self.family.twins.items() if key == self.family_key), "")

    @property
    def family(self) -> "Family[Any]":
        return load_family(self.family_key)

    @classmethod
    def model_key(cls, family_key: str) -> str:
        """The inverse of `family_key`."""
        return family_key

    def takes(self, key: str) -> bool:
        return key in self.family.keys

    def offers(self, model: str) -> bool:
        """Whether this analysis can be switched to that model."""
        choice = controls(type(self)).get("model")
        return isinstance(choice, Choice) and model in choice.open_to(self)

    def uses(self, key: str) -> bool:
        """Whether the key bears on the model as the others now stand."""
        return self.takes(key) and self.family.uses(self, key)

    @property
    def spec(self) -> "ModelSpec":
        """The model alone: without what an analysis adds to it, nor keys that bear on nothing."""
        fields = {key: getattr(self, key) for key in _FIELDS if key not in FAMILY_KEYS or self.uses(key)}
        fields = fields if self.impute else {key: fields[key] for key in fields if key not in _IMPUTATION_KEYS}
        return changed(ModelSpec(**fields), model=self.family_key)

    @classmethod
    def of(cls, options: "ModelSpec", **fields: Any) -> Self:
        """These options, for the same model."""
        fields["model"] = cls.model_key(options.family_key)
        return cls(**msgspec.structs.asdict(options.spec) | fields)

    def check(self) -> None:
        family = self.family
        if not isinstance(family, self.needs):
            raise Refusal(msg("This analysis does not take the model “{name}”.", name=self.model))
        if self.impute and not self.imputes:
            raise Refusal(msg("This analysis cannot impute: it uses the complete cases."))
        if self.sampling_weights and (self.weights or self.trials):
            raise Refusal(msg("Sampling weights cannot be combined with counts of patients."))
        if foreign := [key for key in self._foreign() if key not in _IDLE]:
            raise Refusal(msg("The model “{name}” does not take this “{key}”.", name=self.model, key=foreign[0]))

    def _foreign(self) -> Iterator[str]:
        """The keys that are set, and that the family does not take, or not with that value."""
        for key in FAMILY_KEYS:
            value = getattr(self, key)
            is_taken = self.takes(key) and value in self.family.offered(key, [value])
            if value != getattr(_DEFAULTS, key) and not is_taken:
                yield key

    def setting(self, field: str, value: Any) -> Self:
        if field == "impute" and not value:
            return changed(self, impute=False, imputations=None, auxiliary=())
        if field == "layout" and value == "long":
            return changed(self, layout=value, visits=())
        chosen = super().setting(field, value)
        return changed(chosen, **{key: getattr(_DEFAULTS, key) for key in chosen._foreign()})

    def suited_to(self, kind: str) -> Self:
        """Where the analysis serves several families, the kind of the outcome just chosen says which it is."""
        twins = (self.family.twins.get(one) for one in (kind, "continuous")[: 1 + (kind != "binary")])
        twin = next((one for one in twins if one and isinstance(load_family(one), self.needs)), None)
        # Events over a person-time are a count, even if no one has two.
        is_open = "model" in controls(type(self)) and not (self.person_time and kind == "binary")
        return self.setting("model", self.model_key(twin)) if twin and is_open else self

    def model_variables(self) -> list[str]:
        """Those that a row must have."""
        roles = {key: getattr(self, key) for key in FAMILY_KEYS if self.uses(key) and key != "onset"}
        roles["random"] = tuple(effect for effect in roles.get("random", ()) if effect.path)
        return list(dict.fromkeys([self.outcome, *term_variables(self.terms), *variables_used(ModelSpec(**roles))]))

    def groupings(self) -> tuple[str, ...]:
        spec = self.spec
        alone = (effect.path[0] for effect in spec.random if len(effect.path) == 1)
        return tuple(filter(None, (spec.cluster, spec.subject, *alone)))

    def with_terms(self, terms: Iterable[Term]) -> Self:
        return changed(self, terms=tuple(terms))

    def with_random(self, old: RandomEffect, *new: RandomEffect) -> Self:
        parts = (new if effect == old else (effect,) for effect in self.random)
        return changed(self, random=tuple(effect for part in parts for effect in part))

    def with_slopes_of_terms(self) -> Self:
        """For a crude model: a random slope leaves with its term, or its average would be held at zero."""
        names = term_variables(self.terms)
        random = (changed(effect, slopes=tuple(filter(names.__contains__, effect.slopes))) for effect in self.random)
        return changed(self, random=tuple(random))


_IMPUTATION_KEYS = "impute", "imputations", "auxiliary", "seed"
_FIELDS, _DEFAULTS = ModelSpec.__struct_fields__, ModelSpec()
# Those that only some families take.
FAMILY_KEYS = tuple(
    key for key in _FIELDS if key not in (*Options.__struct_fields__, *_IMPUTATION_KEYS, "model", "outcome", "terms")
)
Specified = TypeVar("Specified", bound=ModelSpec)
