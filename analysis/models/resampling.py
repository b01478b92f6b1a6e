"""Resamples of a model's rows, for any family: what is drawn whole, and the sample that a draw stands for."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import msg
from analysis.data.table import make_column
from analysis.design.groups import read_groups
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.models.covariance import patient_clusters, source_rows
from analysis.models.fitted import FittedModel
from analysis.models.spec import ModelSpec

# The variables that number a resample's clusters, and the copies of each. No file can give these names.
_DRAWN, _COPY = "\0cluster", "\0copy"


def independent_units(sample: Sample, model: FittedModel[Any]) -> NDArray[np.integer] | None:
    """Whatever the standard errors take for independent is what is resampled. None stands for single patients."""
    spec = model.spec
    if spec.cluster:
        return read_groups(sample, (spec.cluster,)).codes
    if groupings := [read_groups(sample, effect.path) for effect in spec.random if effect.path]:
        outermost = min(groupings, key=len)
        if not all(groups.is_constant(outermost.codes) for groups in groupings):
            raise Refusal(msg("The groupings are crossed, so no part of the data is independent of the rest."))
        return outermost.codes
    if patients := patient_clusters(sample, spec):
        return patients.codes
    if model.outcome.owners is not None:
        return spec.family.outcome(sample, spec).owners
    return source_rows(sample) if spec.trials and model.errors.kind != "model" else None


def resampled(
    spec: ModelSpec, sample: Sample, units: NDArray[np.integer] | None, counts: Floats
) -> tuple[ModelSpec, Sample]:
    """`counts` are frequency weights. A unit that was drawn twice becomes two units."""
    if units is None:
        return spec, replace(sample, weights=counts).take(counts > 0)
    copies = np.round(counts / sample.frequencies).astype(np.intp)
    rows = np.repeat(np.arange(len(sample)), copies)
    copy = np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
    drawn = sample.take(rows)
    numbers = make_column(_DRAWN, copy * len(sample) + units[rows]), make_column(_COPY, copy)
    random = tuple(changed(effect, group=(_COPY, *effect.path)) for effect in spec.random if effect.path)
    spec = changed(spec, random=random, cluster=_DRAWN if spec.takes("cluster") else "")
    if spec.takes("errors") and spec.errors != "model":
        spec = changed(spec, errors="cluster")
    return spec, drawn.with_columns(*numbers)


def without_errors(spec: ModelSpec) -> ModelSpec:
    """For a fit of which only the estimates are read."""
    return changed(spec, errors="model", cluster="") if spec.takes("errors") else spec
