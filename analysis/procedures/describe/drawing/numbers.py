"""The numbers behind a drawn figure, one row for each of its groups."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.charts.boxes import Box
from analysis.blocks.describing.groups import written
from analysis.core.text import msg
from analysis.data.table import Kind
from analysis.estimators.means import Moments
from analysis.procedures.describe.drawing.estimates import error_bars, estimate
from analysis.procedures.describe.drawing.scene import Cell, Scene
from analysis.results.fields import N, interval
from analysis.results.table import GRID_ROWS, Field, ResultTable


def numbers_table(scene: Scene) -> ResultTable:
    splits = {"panel": scene.panels, "x": scene.places, "colour": scene.colours}
    fields = [Field(key, groups.name, "text") for key, groups in splits.items() if groups.name]
    counted = scene.counted and scene.plot in ("bars", "means")
    bounded = scene.plot in ("bars", "means") and error_bars(scene) == "interval"
    one_level = scene.level is not None and scene.x is not None
    if counted:
        fields += [Field("level", scene.y.title, "text"), N, Field("total", msg("Total"), "integer")]
        fields += [Field("share", "%", "percent"), *[interval("percent")] * (bounded and one_level)]
    else:
        fields += [N, Field("mean", msg("Mean")), Field("sd", msg("SD")), *[interval()] * bounded]
        fields += [Field("median", msg("Median")), Field("q1", "Q1"), Field("q3", "Q3")]
    rows = []
    for cell in scene.cells:
        places = zip(splits.items(), (cell.panel, cell.place, cell.colour), strict=True)
        names = {key: groups.titles[at] for (key, groups), at in places if groups.name}
        if bounded and (one_level or not counted):
            names |= _interval(scene, cell)
        found = _shares(scene, cell, one_level) if counted else [_summary(scene, cell)]
        rows += [{**names, **each, GRID_ROWS: scene.sample.members.grid_rows[cell.rows]} for each in found]
    personal = bool(scene.identity) and scene.identity in (scene.options.x, scene.options.colour, scene.options.panels)
    reading = msg("One row for each group of the figure. No test is made.")
    return ResultTable("numbers", msg("By group"), tuple(fields), rows, reading, personal=personal)


def _interval(scene: Scene, cell: Cell) -> dict[str, Any]:
    found = estimate(scene, cell)
    return {"low": found.low, "high": found.high}


def _shares(scene: Scene, cell: Cell, one_level: bool) -> Iterator[dict[str, Any]]:
    levels, total = scene.categories.levels, len(cell.rows)
    for at, n in enumerate(np.bincount(scene.categories.codes[cell.rows], minlength=len(levels)).tolist()):
        if not one_level or at == scene.level:
            yield {"level": levels[at].title, "n": n, "total": total, "share": n / total}


def _summary(scene: Scene, cell: Cell) -> dict[str, Any]:
    values = scene.values[cell.rows]
    moments, box = Moments.of(values), Box.of(values)
    centres: dict[str, Any] = {"mean": moments.mean, "median": box.median, "q1": box.q1, "q3": box.q3}
    if scene.y.kind is Kind.DATE:
        centres = {key: written(scene.y, value, "number") for key, value in centres.items()}
    return {"n": moments.n, "sd": moments.sd, **centres}
