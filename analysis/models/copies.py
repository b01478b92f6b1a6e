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
    # What is known once is often typed once, so the row that stays is a patient's first with the fewest gaps.
    rows, gaps = np.arange(len(sample)), sum(~column.present for column in sample.table.columns)
    fullest = np.full(sample.patients.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(fullest, sample.patients, gaps * len(rows) + rows)
    originals = fullest[sample.patients] % len(rows)

    def is_copied(column: Column) -> bool:
        return bool(((column.values == column.values[originals]) | ~column.present).all())

    if not all(map(is_copied, sample.table.columns)):
        return sample
    return sample.without(originals != rows, msg("other rows of the same patients"))
