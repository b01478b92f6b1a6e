"""The random slopes that a model lacks and that its data support."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.core.errors import Refusal
from analysis.design.coding import Coding
from analysis.design.forms import make_coding
from analysis.estimators.mixed.identifiable import is_identifiable
from analysis.estimators.mixed.slopes import slope_heterogeneity
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit, RandomTest
from analysis.models.random_part import RandomPart

LEVEL = 0.05
# A slope is worth a fit where the groups' slopes vary this much more than expected, and the score test leans that way.
SMALLEST_EXCESS, SMALLEST_Z = 1.15, 1.0
MOST_FITS, WIDEST_TERM = 3, 2


def missing_slopes(model: FittedModel[MixedFit]) -> list[RandomTest]:
    """For the groupings that differ in level only: the likelihood-ratio tests that pass Bonferroni's correction."""
    fit = model.fit
    candidates = sorted(_screened(model), key=lambda candidate: -candidate[0])
    found = []
    for _, part, name in [candidate for candidate in candidates if candidate[0] > SMALLEST_Z][:MOST_FITS]:
        wider = replace(part, slopes={name: _coding(model, part, name)})
        if not is_identifiable(wider.grouping, with_residual=fit.log_sigma_error is not None):
            continue
        try:
            loglik = fit.refit([wider.grouping if other is part else other.grouping for other in fit.parts])
        except Refusal:
            continue
        added = wider.grouping.parameter_count - part.grouping.parameter_count
        found.append(RandomTest(wider, name, 2 * (loglik - fit.loglik), added))
    return sorted((test for test in found if test.p * len(candidates) < LEVEL), key=lambda test: test.p)


def _coding(model: FittedModel[MixedFit], part: RandomPart, name: str) -> Coding:
    if part.groups.sample is model.design.sample:
        return model.design.codings[name]
    return make_coding(part.groups.sample, name, model.spec.variable(name))


def _screened(model: FittedModel[MixedFit]) -> Iterator[tuple[float, RandomPart, str]]:
    """Each variable that could have a slope, after its score test's z: zero where the excess is slight."""
    fit = model.fit
    means, slopes = (
        (fit.fitted, fit.residual_variance) if fit.log_sigma_error is not None else model.outcome.expected(fit.fitted)
    )
    counts = np.ones(len(fit.y)) if fit.weights is None else fit.weights
    residuals, variances = counts * (fit.y - means), counts * slopes
    rows = slice(None) if fit.separated is None else ~fit.separated
    for part in (part for part in fit.parts if not part.slopes):
        for name, coding in model.design.codings.items():
            if coding.width <= WIDEST_TERM and not part.groups.is_constant(observed := coding.observed[rows]):
                tests = (
                    slope_heterogeneity(each, part.groups.codes, residuals, variances)
                    for each in coding.basis(observed)
                )
                yield max(z if excess > SMALLEST_EXCESS else 0 for excess, z in tests), part, name
