"""Rao's score test, which keeps its level where an empty cell makes the likelihood ratio's too high."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from analysis.estimators.algebra import Floats, gram, independent_columns, inverse
from analysis.estimators.counts import CorrectedFit
from analysis.estimators.fit import Test
from analysis.estimators.newton import Evaluation
from analysis.models.family import WorkingModel
from analysis.models.fitted import FittedModel


@runtime_checkable
class Extensible(Protocol):
    def evaluate_with(self, added: Floats) -> Evaluation: ...


def has_score_test(model: FittedModel[Any]) -> bool:
    return isinstance(model.family, WorkingModel) or isinstance(model.fit, Extensible)


def score_test(model: FittedModel[Any], added: Floats) -> Test:
    """Of these further columns, on the same rows. Those of separated rows alone count for no df."""
    (score, information), (_, own) = _derivatives(model, added), _derivatives(model, added[:, :0])
    kept = independent_columns(information)[0]
    statistic = float(score[kept] @ inverse(information[kept][:, kept]) @ score[kept])
    factor = model.fit.factor if isinstance(model.fit, CorrectedFit) else 1
    df = int(kept.sum() - independent_columns(own)[0].sum())
    return Test(statistic / factor if df else np.nan, df)


def _derivatives(model: FittedModel[Any], added: Floats) -> tuple[Floats, Floats]:
    if not isinstance(model.family, WorkingModel):
        return model.fit.evaluate_with(added)[1:]
    slopes, curvatures = model.family.working(model.design, model.outcome, model.fit)
    x, weights = np.hstack([model.design.matrix, added]), model.design.sample.frequencies
    return (weights * slopes) @ x, gram(x, weights * curvatures)
