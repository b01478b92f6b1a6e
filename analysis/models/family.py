"""What a family of models provides, and the capabilities on which features are offered."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from analysis.core.options import Term
from analysis.core.text import Message, Text, msg
from analysis.data.table import Table
from analysis.design.matrix import Design, Profile
from analysis.design.sample import Sample, select_sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit, Test
from analysis.estimators.subsets import Subsets
from analysis.models.copies import without_copies
from analysis.models.outcome import Outcome
from analysis.models.separation import separation_notice
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

if TYPE_CHECKING:
    from analysis.estimators.elastic_net.path import Path
    from analysis.models.fitted import Estimates, FittedModel

Fitted = TypeVar("Fitted", bound=Fit)
# The keys of a family whose rows are independent unless the errors say otherwise.
ERROR_KEYS = frozenset({"errors", "cluster", "correction", "sampling_weights"})

# For each kind of outcome, the families that stand in for each other: on independent rows, and on grouped ones.
ORDINARY: Mapping[Any, str] = MappingProxyType(
    {"binary": "logistic", "continuous": "linear", "count": "count", "ordered": "ordinal", "categories": "multinomial"}
)
MIXED_TWINS = MappingProxyType({"binary": "mixed_logistic", "continuous": "mixed", "count": "mixed_count"})
GEE_TWINS = MappingProxyType({"binary": "gee_logistic", "continuous": "gee_linear", "count": "gee_count"})


class Family(ABC, Generic[Fitted]):
    # The registry key of the analysis that shows this model in full.
    analysis: str
    # The fields of `ModelSpec` that it takes beyond the outcome and the terms and, where not all, their values.
    keys: frozenset[str] = frozenset()
    choices: Mapping[str, Sequence[Any]] = MappingProxyType({})
    # The family to take in its place for each `OutcomeKind`.
    twins: Mapping[str, str] = MappingProxyType({})
    has_intercept = True
    # Of a mixed model.
    takes_several_groupings = True
    # How to read its effects, such as "subject-specific": a note under the tables that hold them.
    caveat: Message | None = None

    def offered(self, key: str, values: Iterable[Any]) -> list[Any]:
        """Of the values that a key can have, those that it takes, its default first."""
        if key == "errors" and not isinstance(self, Dispersion):
            return [value for value in values if value != "scaled"]
        return list(self.choices.get(key, values))

    def uses(self, spec: ModelSpec, key: str) -> bool:
        """Of a key that it takes."""
        return spec.errors == "cluster" if key == "cluster" else True

    def sample(self, table: Table, spec: ModelSpec) -> Sample:
        return self.select(table, spec, spec.model_variables())

    def select(self, table: Table, spec: ModelSpec, complete: Iterable[str], partial: Iterable[str] = ()) -> Sample:
        return self.rows(without_copies(select_sample(table, spec, complete, partial), spec), spec)

    def with_own_terms(self, spec: ModelSpec) -> ModelSpec:
        """With the terms that its roles bring, which every model of the family has."""
        return spec

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        """Of the complete rows, those that it analyses, with their weights."""
        return sample.weighted_by(spec.weights)

    @abstractmethod
    def scale(self, spec: ModelSpec) -> type[Outcome]:
        """What `outcome` will give, known before any data are read."""

    @abstractmethod
    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome: ...

    @abstractmethod
    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> Fitted:
        """`start`, a guess at the columns' coefficients, may be ignored."""

    def comparable(self, spec: ModelSpec) -> ModelSpec:
        """The spec under which models with different terms are compared."""
        return spec

    def repeats_patients(self, sample: Sample, spec: ModelSpec) -> bool:
        """Whether several rows of one patient make them dependent. Successive spells of follow-up do not."""
        return sample.flow.repeats_patients

    def needs_robust_errors(self, model: "FittedModel[Fitted]") -> bool:
        """Whether the data call for them, where the user has left the choice."""
        return False

    def patient(self, model: "FittedModel[Fitted]", profile: Profile) -> "Estimates":
        """The prediction for patients with this whole profile, on the model's scale."""
        return model.wald(model.design.rows(profile))

    def predict(self, model: "FittedModel[Fitted]", profile: Profile, count: int) -> tuple[Floats, Floats]:
        """For `count` rows: what is averaged over patients, and its Jacobian with respect to the parameters."""
        rows = model.rows(profile, count)
        values, slopes = model.outcome.expected(model.values(rows))
        return values, model.placed(rows * slopes[:, None])

    @abstractmethod
    def title(self, model: "FittedModel[Fitted]") -> Text: ...

    @abstractmethod
    def methods(self, model: "FittedModel[Fitted]") -> Iterable[Text]:
        """How it was fitted, for a report. The terms and the errors speak for themselves."""

    def measures(self, model: "FittedModel[Fitted]") -> Iterable[tuple[Text, float]]:
        """Shares explained, such as R², to set beside other models."""
        return ()

    def facts(self, model: "FittedModel[Fitted]") -> Iterable[Text]:
        return model.outcome.facts(model.design.sample.repeats)

    def notices(self, model: "FittedModel[Fitted]") -> Iterator[Notice]:
        """What is wrong with the fit itself, in whichever analysis shows it."""
        if model.fit.separated is not None:
            yield separation_notice(model.design, model.outcome, model.fit)
        if not model.fit.converged:
            yield not_converged()


def not_converged() -> Notice:
    return Notice(
        "not_converged",
        msg("The fit did not converge."),
        msg("These figures must not be reported. Remove terms, or merge rare categories."),
        "problem",
    )


@runtime_checkable
class RowScores(Protocol):
    """Robust and cluster errors."""

    def scores(self, design: Design, outcome: Outcome, fit: Any) -> Floats:
        """What one patient of each row adds to the gradient of the log-likelihood: rows by parameters."""


@runtime_checkable
class WorkingModel(Protocol):
    """The same, with a bias-reduced sandwich, for a fit that is a weighted least squares at its optimum."""

    def working(self, design: Design, outcome: Outcome, fit: Any) -> tuple[Floats, Floats]:
        """For one patient of each row: the slope of the log-likelihood in the linear predictor, and its curvature."""

    def bread(self, fit: Any) -> Floats:
        """The inverse of the sum of those curvatures times xx'."""


@runtime_checkable
class OwnSandwich(Protocol):
    """Robust errors that hold their level better than the plain sandwich."""

    def robust_covariance(self, model: "FittedModel[Any]") -> Floats: ...


@runtime_checkable
class Dispersion(Protocol):
    """Errors scaled for overdispersion."""

    def dispersion(self, model: "FittedModel[Any]") -> Test | None:
        """Pearson's chi-square; None where these data cannot measure it."""


@runtime_checkable
class Performance(Protocol):
    """Validation: by bootstrap, by cross-validation, on a split sample and on other patients."""

    # The titles of the columns of `performance`, and how to read them.
    performance_titles: tuple[Text, ...]
    performance_help: Message

    def predictors(self, model: "FittedModel[Any]", profile: Profile, count: int) -> Floats:
        """For `count` new patients, on the scale that `performance` takes."""

    def performance(self, predictors: Floats, outcome: Outcome, *weightings: Floats) -> list[Floats]:
        """For each weighting, the measures of each row of predictors on the same row of weights."""

    def judgement(self, how: Text, measures: Sequence[Text]) -> Text:
        """The sentence that reports a validation, from its measures in words."""


@runtime_checkable
class Ranks(Protocol):
    """An interval for the first measure of `Performance`, where that is a concordance."""

    def rank_limits(
        self, predictors: Floats, outcome: Outcome, weights: Floats, clusters: NDArray[np.integer] | None
    ) -> tuple[float, float]: ...


@runtime_checkable
class RowLikelihood(Protocol):
    """Imputation."""

    def row_likelihood(
        self, model: "FittedModel[Any]", parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        """From some rows, and predictors for them (equations by candidates by rows), to each one's log-likelihood.

        `parameters` were drawn around the fit's. Any other, such as a residual variance, is drawn here.
        """


@runtime_checkable
class Risks(Protocol):
    """ROC curves and calibration."""

    def risks(self, model: "FittedModel[Any]") -> Floats:
        """Of each analysed row."""


@runtime_checkable
class RatioTests(Protocol):
    """Likelihood-ratio tests beside Wald's."""

    def ratio_tests(self, model: "FittedModel[Any]", dropped: Sequence[NDArray[np.intp]]) -> list[Test] | None:
        """The model against itself without each set of columns. None where this fit has no such tests."""


@runtime_checkable
class FastRefits(Protocol):
    """A quicker way through the many models of a selection. It must decide as plain refits do."""

    def subsets(self, design: Design, outcome: Outcome, spec: ModelSpec, columns: Mapping[Term, Any]) -> Subsets | None:
        """None where this spec has no such way."""


@runtime_checkable
class FastResamples(Protocol):
    """A quicker way to refit one model on many resamples. It must predict as plain refits do."""

    def learner(self, model: "FittedModel[Any]") -> Callable[[Floats], Floats] | None:
        """From rows of frequency weights to rows of `Performance.predictors`; None where this spec has no such way."""


@runtime_checkable
class Penalties(Protocol):
    """The lasso and elastic net."""

    # The model, within a sentence.
    penalised_name: Message

    def path(
        self, design: Design, outcome: Outcome, penalised: NDArray[np.bool_], mix: float, folds: int, seed: int
    ) -> "Path": ...
