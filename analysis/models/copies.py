"""What is known once for each patient, in data that have a row for each visit."""

import numpy as np

from analysis.core.text import msg
from analysis.data.table import Column
from analysis.design.sample import Sample
from analysis.models.spec import ModelSpec


def without_copies(sample: Sample, spec: ModelSpec) -> Sample:
    """Copies would count each event once for each visit, and weigh patients by their visits."""
    is_grouped = spec.groupings() or spec.weights or spec.trials or spec.errors not in (None, "robust")
    if is_grouped or sample.patients is None or not sample.flow.repeats_patients:
        return sample
    rows, first = np.arange(len(sample)), np.full(sample.patients.max() + 1, len(sample))
    np.minimum.at(first, sample.patients, rows)
    originals = first[sample.patients]

    def is_copied(column: Column) -> bool:
        return np.array_equal(column.values, column.values[originals], equal_nan=column.values.dtype.kind == "f")

    if not all(map(is_copied, sample.table.columns)):
        return sample
    return sample.without(originals != rows, msg("other rows of the same patients"))
