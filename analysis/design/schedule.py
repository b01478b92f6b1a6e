"""When each row of a group was measured, for a correlation that fades with time."""

from dataclasses import dataclass

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.pieces import distinct, order_by
from analysis.core.text import Text, msg
from analysis.data.table import Kind
from analysis.design.groups import Clusters
from analysis.design.sample import Sample


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each row's time, in steps over which the correlation falls from 1 to α."""

    times: np.ndarray
    step: Text


def read_schedule(sample: Sample, name: str, groups: Clusters) -> Schedule:
    """Visits where the groups share their times, as in geepack; otherwise the time elapsed, in median gaps."""
    column = sample[name]
    values = column.numbers
    order = order_by(groups.codes, values)
    same_group = np.diff(groups.codes[order]) == 0
    gaps = np.diff(values[order])[same_group]
    if not gaps.all():
        group = groups.names[groups.codes[order][1:][same_group][np.argmin(gaps)]]
        raise Refusal(
            msg(
                "The group “{group}” has two rows with the same “{name}”. An autoregressive correlation needs distinct "
                "times: correct the data, or choose another correlation.",
                group=group,
                name=column.title,
            )
        )
    visits, ranks = distinct(values)
    if len(visits) <= 2 * groups.sizes.max():
        return Schedule(ranks.astype(np.float64), msg("one visit"))
    gap = float(np.median(gaps))
    unit = msg("days") if column.kind is Kind.DATE else column.unit or column.title
    return Schedule(values / gap, msg("{gap:short} ({unit})", gap=gap, unit=unit))
