"""New patients' curves from files: single recordings, or a table laid out like the data."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from analysis.blocks.curves.layout import holds_several, read_layout, timed_columns
from analysis.blocks.curves.options import CurveOptions, NewCurve, Squeeze
from analysis.blocks.curves.traits import Traits
from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import msg, render
from analysis.data.questions import require_settled
from analysis.data.readers import read_table
from analysis.data.recording_names import Names
from analysis.data.recordings import RecordingFile, about_file
from analysis.data.table import Table
from analysis.estimators.curves import Floats


def read_new_curves(paths: Sequence[Path], options: CurveOptions) -> tuple[NewCurve, ...]:
    squeezes: dict[tuple[str, str, str], list[Squeeze]] = defaultdict(list)
    curves: list[NewCurve] = []
    names = Names.of(paths)
    # One patient's files are too few to show what a number is, so the analysis's own roles decide.
    readings = names.readings()[: 1 + bool(options.squeeze) * (1 + bool(options.visit))]
    for path, (patient, visit, hand, squeeze) in names.identities(readings[-1]).items():
        table = read_table(path)
        try:
            if own_roles := _roles_in(table, options):
                curves += _table_curves(table, own_roles, path.stem)
            else:
                occasion = visit if options.combines or "squeeze" not in readings[-1] else f"{visit} {squeeze}".strip()
                squeezes[patient, hand, occasion].append(_single_squeeze(RecordingFile.of(path, table), options.value))
        except Refusal as refusal:
            raise Refusal(about_file(path, refusal)) from refusal
    for (patient, hand, visit), own in squeezes.items():
        curves.append(NewCurve(name=patient, hand=hand, visit=visit, squeezes=tuple(own)))
    return tuple(curves)


def _single_squeeze(file: RecordingFile, force_name: str) -> Squeeze:
    times, force = file.times(), file.force(force_name)
    require_settled(force)
    if times is not None and holds_several(times[np.isfinite(times)], numbered=True):
        raise Refusal(msg("Its times start again, as in several recordings. Save each in a file of its own."))
    return _squeeze(times, force.numbers)


def _roles_in(table: Table, options: CurveOptions) -> CurveOptions | None:
    """The options that read this table, unless it is a single recording."""
    absent = [role for role in ("id", "squeeze", "hand", "visit", "age", "sex") if getattr(options, role) not in table]
    roles = changed(options, group="", affected="", **dict.fromkeys(absent, ""))
    if all(name in table for name in (options.id, options.time, options.value)):
        return roles
    return changed(roles, time="", value="") if timed_columns(table, roles) else None


def _table_curves(table: Table, options: CurveOptions, file_name: str) -> list[NewCurve]:
    layout = read_layout(table, options)
    traits, curves = Traits.of(layout.sample, options, layout.curves), []
    for place, curve in enumerate(layout.curves):
        patient, who = render(layout.sample.members.label(curve.rows[0])), traits.who(place)
        curves.append(
            NewCurve(
                name=patient if options.id else f"{file_name} {patient}",
                squeezes=tuple(_squeeze(each.times, each.values) for each in curve.squeezes),
                hand=who.hand,
                visit=render(traits.visit.cell(place)) if traits.visit else "",
                age=who.age,
                sex=who.sex,
            )
        )
    return curves


def _squeeze(times: Floats | None, values: Floats) -> Squeeze:
    """JSON has no NaN, so missing samples are dropped or, without a clock to show the gap, bridged."""
    known = np.isfinite(values if times is None else values + times)
    if times is not None:
        return Squeeze(times=tuple(times[known].tolist()), values=tuple(values[known].tolist()))
    places = np.flatnonzero(known)
    return Squeeze(values=tuple(np.interp(np.arange(places[0], places[-1] + 1), places, values[known]).tolist()))
