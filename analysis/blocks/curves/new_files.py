"""New patients' curves from files: single recordings, or a table laid out like the data."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from analysis.blocks.curves.layout import holds_several, read_layout, timed_columns
from analysis.blocks.curves.options import CurveOptions, NewCurve, Squeeze
from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import msg, render
from analysis.data.questions import require_settled
from analysis.data.readers import read_table
from analysis.data.recordings import RecordingFile, about_file, identities
from analysis.data.table import Table
from analysis.estimators.curves import Floats


def read_new_curves(paths: Sequence[Path], options: CurveOptions) -> tuple[NewCurve, ...]:
    squeezes: dict[str, list[Squeeze]] = defaultdict(list)
    curves: list[NewCurve] = []
    for path, (patient, _) in identities(paths, numbered=options.combines).items():
        table = read_table(path)
        try:
            if own_roles := _roles_in(table, options):
                curves += _table_curves(table, own_roles, path.stem)
            else:
                squeezes[patient].append(_single_squeeze(RecordingFile.of(path, table), options.value))
        except Refusal as refusal:
            raise Refusal(about_file(path, refusal)) from refusal
    return (*curves, *(NewCurve(name=patient, squeezes=tuple(own)) for patient, own in squeezes.items()))


def _single_squeeze(file: RecordingFile, force_name: str) -> Squeeze:
    times, force = file.times(), file.force(force_name)
    require_settled(force)
    if times is not None and holds_several(times[np.isfinite(times)], numbered=True):
        raise Refusal(msg("Its times start again, as in several recordings. Save each in a file of its own."))
    return _squeeze(times, force.numbers)


def _roles_in(table: Table, options: CurveOptions) -> CurveOptions | None:
    """The options that read this table, unless it is a single recording."""
    roles = changed(
        options, group="", **{role: "" for role in ("id", "squeeze") if getattr(options, role) not in table}
    )
    if all(name in table for name in (options.id, options.time, options.value)):
        return roles
    return changed(roles, time="", value="") if timed_columns(table, roles) else None


def _table_curves(table: Table, options: CurveOptions, file_name: str) -> list[NewCurve]:
    return [
        NewCurve(
            name=render(curve.name) if options.id else f"{file_name} {render(curve.name)}",
            squeezes=tuple(_squeeze(each.times, each.values) for each in curve.squeezes),
        )
        for curve in read_layout(table, options).curves
    ]


def _squeeze(times: Floats | None, values: Floats) -> Squeeze:
    """JSON has no NaN, so missing samples are dropped or, without a clock to show the gap, bridged."""
    known = np.isfinite(values if times is None else values + times)
    if times is not None:
        return Squeeze(times=tuple(times[known].tolist()), values=tuple(values[known].tolist()))
    places = np.flatnonzero(known)
    return Squeeze(values=tuple(np.interp(np.arange(places[0], places[-1] + 1), places, values[known]).tolist()))
