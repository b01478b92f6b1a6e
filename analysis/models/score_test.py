"""Rao's score test, which keeps its level where an empty cell makes the likelihood ratio's too high."""

from typing import Any

from analysis.design.matrix import Design
from analysis.estimators.algebra import gram, independent_columns, inverse
from analysis.estimators.counts import CorrectedFit
from analysis.estimators.fit import Test
from analysis.models.family import WorkingModel
from analysis.models.fitted import FittedModel


def score_test(smaller: FittedModel[Any], larger: Design) -> Test:
    """Of the columns that the larger design adds, on the same rows. Those of separated rows alone count for no df."""
    assert isinstance(smaller.family, WorkingModel)
    slopes, curvatures = smaller.family.working(smaller.design, smaller.outcome, smaller.fit)
    weights = larger.sample.frequencies
    information = gram(larger.matrix, weights * curvatures)
    kept, _ = independent_columns(information)
    own, _ = independent_columns(gram(smaller.design.matrix, weights * curvatures))
    score = ((weights * slopes) @ larger.matrix)[kept]
    statistic = float(score @ inverse(information[kept][:, kept]) @ score)
    factor = smaller.fit.factor if isinstance(smaller.fit, CorrectedFit) else 1
    df = int(kept.sum() - own.sum())
    return Test(statistic / factor if df else float("nan"), df)
