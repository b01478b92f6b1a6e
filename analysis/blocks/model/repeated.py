"""Whether a model that groups its rows also allows for the patients who have several."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.building.links import open_as
from analysis.core.options import Action, changed
from analysis.core.pieces import distinct
from analysis.core.text import msg
from analysis.data.patients import count_patients
from analysis.design.groups import read_groups
from analysis.design.random_effects import RandomEffect
from analysis.design.sample import Sample
from analysis.models.family import GEE_TWINS
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice


def ungrouped_patients(sample: Sample, spec: ModelSpec, options: ModelSpec) -> Iterator[Notice]:
    if sample.patients is None or sample.ids is None or not spec.family.repeats_patients(sample, spec):
        return
    patients, name = sample.patients, sample.ids.name
    count, actions = count_patients(patients), list[Action]()
    if spec.random:
        crossings = (_crossed(sample, effect.path, patients) for effect in spec.random if effect.path)
        if any(groups == pairs == count for groups, pairs in crossings):
            return
        if spec.family.takes_several_groupings:
            wider = changed(options, random=(*options.random, RandomEffect(group=name)))
            actions.append(Action(msg("Give each patient a level of their own"), wider))
        elif not spec.weights:
            outer = spec.random[0].path[0]
            cluster = outer if _crossed(sample, (outer,), patients)[1] == count else name
            actions.append(open_as(GEE_TWINS[spec.twin_kind], msg("Allow for them with GEE"), options, cluster=cluster))
    elif spec.cluster:
        if _crossed(sample, (spec.cluster,), patients)[1] == count:
            return
        actions.append(Action(msg("Cluster the errors by patient"), changed(options, cluster=name)))
    # A control may serve in several sets, and a set may be one patient's own rows.
    elif not spec.strata or (crossed := _crossed(sample, (spec.strata,), patients))[1] in (len(sample), crossed[0]):
        return
    finding = msg(
        "Some patients ({name}) have several rows, which this model’s groups do not allow for.", name=sample.ids.title
    )
    why = msg("Intervals may then be too narrow, and p-values too small.")
    yield Notice("repeated_ids", finding, why, "problem", tuple(actions))


def _crossed(sample: Sample, path: tuple[str, ...], patients: NDArray[np.intp]) -> tuple[int, int]:
    """The number of groups, and that of the pairs of a group and a patient."""
    groups = read_groups(sample, path)
    return len(groups), len(distinct(patients * len(groups) + groups.codes)[0])
