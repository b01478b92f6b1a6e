"""What imputation must know of grouped rows: their groupings, and the variables that belong to whole groups."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import changed, names_in
from analysis.core.pieces import distinct
from analysis.core.text import Text, msg
from analysis.data.table import Column
from analysis.design.groups import read_groups
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.likeness import Likeness
from analysis.models.family import ORDINARY
from analysis.models.spec import ModelSpec


def on_single_rows(spec: ModelSpec) -> ModelSpec:
    """The model whose likelihood guides the imputation: for a mixed model or GEE, its twin without groups."""
    return changed(spec, model=ORDINARY[spec.twin_kind]) if spec.twin_kind else spec


def groupings(sample: Sample, spec: ModelSpec) -> list[tuple[Text, Likeness]]:
    """The model's own, from the finest, then the patients where they repeat."""
    paths = [(spec.cluster,)] if spec.uses("cluster") else [effect.path for effect in spec.random if effect.path]
    own = sorted((read_groups(sample, path) for path in paths), key=len, reverse=True)
    found = [(groups.title, groups.codes) for groups in own]
    if sample.flow.repeats_patients and sample.patients is not None and sample.ids is not None:
        found.append((sample.ids.title, sample.patients))
    return [(title, Likeness(_by_first_row(codes))) for title, codes in found]


def _by_first_row(codes: NDArray[np.integer]) -> NDArray[np.intp]:
    """So that the groups' names change no draw."""
    first, ranks = distinct(codes)
    return np.argsort(np.argsort(first))[ranks]


@dataclass(frozen=True, eq=False)
class Shared:
    """A variable that has one value for each group."""

    groups: Likeness
    # NaN where none of the group's rows has it.
    known: Floats

    @property
    def unknown(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.isnan(self.known))


def shared_by(column: Column, candidates: list[Likeness]) -> Shared | None:
    """Over the largest groups within which it was never seen to differ."""
    values = column.values[column.present]
    for groups in sorted(candidates, key=lambda groups: len(groups.sizes)):
        codes, known = groups.codes[column.present], np.full(len(groups.sizes), np.nan)
        known[codes] = values
        if (known[codes] == values).all():
            return Shared(groups, known)
    return None


def require_complete_slopes(sample: Sample, spec: ModelSpec) -> None:
    """Imputation knows that groups differ in level, and would make their slopes too alike."""
    slopes = {name for effect in spec.random for name in effect.slopes}
    sloping = [*slopes, *(name for term in spec.terms if slopes & set(names_in(term)) for name in names_in(term))]
    if gapped := [sample[name].title for name in sorted(sloping) if not sample[name].present.all()]:
        message = msg(
            "“{name}” has a random slope, or interacts with a variable that has one, so it cannot be imputed. Leave "
            "out the rows that lack it with a filter: the other variables can then be imputed.",
            name=gapped[0],
        )
        raise Refusal(message)
