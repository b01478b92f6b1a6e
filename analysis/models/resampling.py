"""Resamples of a model's rows, for any family: what is drawn whole, and the sample that a draw stands for."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.options import changed
from analysis.data.table import make_column
from analysis.design.groups import read_groups
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.models.covariance import patient_clusters, source_rows
from analysis.models.fitted import FittedModel
from analysis.models.spec import ModelSpec

# The variable that numbers a resample's clusters. No file can give this name.
_DRAWN = "\0cluster"


def independent_units(sample: Sample, model: FittedModel[Any]) -> NDArray[np.integer] | None:
    """Whatever the standard errors take for independent is what is resampled. None stands for single patients."""
    spec = model.spec
    if spec.errors == "cluster":
        return read_groups(sample, (spec.cluster,)).codes
    if patients := patient_clusters(sample, spec):
        return patients.codes
    return source_rows(sample) if spec.trials and model.errors.kind != "model" else None


def resampled(spec: ModelSpec, sample: Sample, counts: Floats) -> tuple[ModelSpec, Sample]:
    """`counts` are frequency weights. A cluster that was drawn twice becomes two clusters."""
    clusters = read_groups(sample, (spec.cluster,)) if spec.errors == "cluster" else patient_clusters(sample, spec)
    if clusters is None or spec.errors == "model":
        return spec, replace(sample, weights=counts).take(counts > 0)
    copies = np.round(counts / sample.frequencies).astype(np.intp)
    rows = np.repeat(np.arange(len(sample)), copies)
    copy = np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
    drawn = sample.take(rows)
    table = drawn.table.with_columns([make_column(_DRAWN, copy * len(clusters) + clusters.codes[rows])])
    return changed(spec, errors="cluster", cluster=_DRAWN), replace(drawn, table=table)


def without_errors(spec: ModelSpec) -> ModelSpec:
    """For a fit of which only the estimates are read."""
    return changed(spec, errors="model", cluster="") if spec.takes("errors") else spec
