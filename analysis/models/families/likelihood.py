"""What the families that are fitted by `estimators.likelihood` share."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text
from analysis.design.matrix import Design, Profile
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Test
from analysis.estimators.likelihood import LikelihoodFit, logliks_without
from analysis.models.family import Family, Fitted, not_converged
from analysis.models.fitted import Estimates, FittedModel
from analysis.models.outcome import Outcome
from analysis.models.separation import limit_notice
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

# Rows times parameters squared, over all the refits. Past it, Wald's tests stand alone: they then say the same.
MOST_REFITTING = 1e9


def is_large(model: FittedModel[Any], rows: float) -> bool:
    return len(model.design.terms) * rows * len(model.fit.coefficients) ** 2 > MOST_REFITTING


class LimitFamily(Family[Fitted]):
    """Under separation, its fit is that of the likelihood's limit."""

    @abstractmethod
    def causes(self, design: Design, outcome: Any) -> Iterable[Text]:
        """Of separation, where categories show it."""

    def notices(self, model: FittedModel[Fitted]) -> Iterator[Notice]:
        if model.fit.separated is not None:
            yield limit_notice(model.design, model.fit, list(self.causes(model.design, model.outcome)))
        if not model.fit.converged:
            yield not_converged()


class LikelihoodFamily(LimitFamily[Fitted]):
    @abstractmethod
    def maximum(self, x: Floats, weights: Floats, outcome: Any, spec: ModelSpec) -> Fitted: ...

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> Fitted:
        return self.maximum(design.matrix, design.sample.frequencies, outcome, spec)

    def ratio_tests(self, model: FittedModel[Fitted], dropped: Sequence[NDArray[np.intp]]) -> list[Test] | None:
        x, weights, fit = model.design.matrix, model.design.sample.frequencies, model.fit
        if is_large(model, len(x)):
            return None
        parameters = [np.add.outer(x.shape[1] * np.arange(fit.equations), columns).ravel() for columns in dropped]
        whole = self.with_every_parameter(model)
        logliks = logliks_without(whole, parameters) if whole else np.full(len(dropped), np.nan)
        return [
            fit.against(
                replace(fit, loglik=loglik, rank=fit.rank - fit.equations * len(columns))
                if np.isfinite(loglik)
                else self.maximum(np.delete(x, columns, axis=1), weights, model.outcome, model.spec)
            )
            for columns, loglik in zip(dropped, logliks, strict=True)
        ]

    def with_every_parameter(self, model: FittedModel[Fitted]) -> LikelihoodFit | None:
        """The fit whose likelihood holds any smaller model too, if there is one."""
        return model.fit if isinstance(model.fit, LikelihoodFit) else None


class SharesFamily(LikelihoodFamily[Fitted]):
    """It predicts the share of each category: `predict` takes the models of `FittedModel.predicted`."""

    def scores(self, design: Design, outcome: Outcome, fit: Any) -> Floats:
        return fit.likelihood.scores(fit.coefficients)

    def patient(self, model: FittedModel[Fitted], profile: Profile) -> Estimates:
        return model.as_logits(*self.predict(model, profile, 1))
