"""The ordinary fit that starts a model of grouped rows and, for a yes/no outcome, finds any separation."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.model.outcome import Outcome
from analysis.blocks.model.regression import fit_regression
from analysis.blocks.model.separation import separation_notice
from analysis.core.errors import Refusal
from analysis.core.text import compose
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import gram, independent_columns
from analysis.estimators.fit import Fit
from analysis.estimators.logistic import fit_binary
from analysis.results.result import Notice


@dataclass(frozen=True, eq=False)
class Start:
    """The rows that are not predicted without error, and the columns that still differ among them."""

    sample: Sample
    x: np.ndarray
    y: np.ndarray
    kept: np.ndarray
    fit: Fit
    undetermined: np.ndarray | None = None
    notices: tuple[Notice, ...] = ()


def ordinary_start(design: Design, outcome: Outcome) -> Start:
    x, y = design.matrix, outcome.values
    ordinary = fit_regression(design, outcome)
    fit, separated = ordinary.fit, ordinary.separated
    if separated is None:
        return Start(design.sample, x, y, np.ones(x.shape[1], bool), fit)
    notice = separation_notice(ordinary, separated)
    if separated.all():
        raise Refusal(compose("{finding}", finding=notice.finding))
    rows = ~separated
    kept, undetermined = independent_columns(gram(x[rows]))
    x, y = x[np.ix_(rows, kept)], y[rows]
    return Start(design.sample.take(rows), x, y, kept, fit_binary(x, y), undetermined, (notice,))
