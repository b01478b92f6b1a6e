"""Elastic alignment of curves: what differs in force, and what differs in timing."""

import numpy as np

from analysis.blocks.curves import distances, figures
from analysis.blocks.curves.curve_set import CurveSet, build_curve_set
from analysis.blocks.curves.distances import Measure
from analysis.blocks.curves.groups import healthy_index
from analysis.blocks.curves.layout import read_layout
from analysis.blocks.curves.options import AlignmentOptions, ClassificationOptions, CurveOptions
from analysis.blocks.curves.separation import Separation, alignment_methods, curve_facts, savable_severity
from analysis.core.errors import Refusal, never_varies
from analysis.core.options import changed
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.estimators.curves.warps import compose
from analysis.procedures.base import Procedure
from analysis.results.result import Action, Block, Notice, Result, Savable, Section, Sentences
from analysis.results.table import Field, ResultTable

_MOST_GROUPS = 8


def compute(table: Table, options: AlignmentOptions) -> Result:
    curves = build_curve_set(read_layout(table, options), options)
    if len(curves.group_names) > _MOST_GROUPS:
        raise Refusal(
            msg(
                "“{name}” has {n} different values. Curves can be compared in {most} groups at most.",
                name=options.group,
                n=len(curves.group_names),
                most=_MOST_GROUPS,
            )
        )
    healthy = _healthy(curves, options)
    separation = Separation.of(curves)
    found = distances.measures(curves, separation, healthy)
    sections = (
        Section(msg("Alignment"), _summary(curves, separation, _next_steps(curves, options, healthy))),
        figures.aligned_section(curves, separation),
        Section(msg("Distances"), _distance_blocks(curves, separation, found)),
        figures.warps_section(curves, separation),
        figures.smoothing_section(curves, separation),
        Section(msg("Details"), (distances.extremes_table(curves, list(found.values())),), folded=True),
    )
    savable = [Savable(key, found[key].title, found[key].values, curves.first_rows) for key in ("amplitude", "phase")]
    methods = alignment_methods(curves, separation)
    if healthy is not None:
        name = curves.group_names[healthy]
        savable.insert(0, savable_severity(curves, found["severity"].values, name))
        definition = msg(
            "Severity was the relative L2 distance between a curve’s square-root velocity, read at the aligned "
            "times, and its mean in “{group}”.",
            group=name,
        )
        methods += (definition,)
    return Result(
        msg("Alignment of curves"),
        curves.flow,
        sections,
        notices=(*curves.notices, *_group_notices(curves, options, healthy)),
        facts=curve_facts(curves),
        methods=methods,
        savable=tuple(savable),
    )


def _healthy(curves: CurveSet, options: AlignmentOptions) -> int | None:
    if curves.groups is None:
        return None
    return healthy_index(curves.groups) if options.reference is None else curves.groups.level_index(options.reference)


def _summary(curves: CurveSet, separation: Separation, next_steps: tuple[Action, ...]) -> tuple[Block, ...]:
    # On the curves as recorded, so that smoothing takes none of the credit.
    before, after = (each.var(axis=0).sum() for each in (curves.values, compose(curves.values, separation.warps)))
    ratio = after / before if np.ptp(curves.values, axis=0).any() else np.nan
    row = {"curves": len(curves), "points": len(curves.times), "smoothing": separation.width, "variance_ratio": ratio}
    fields = (
        Field("curves", msg("Curves"), "integer"),
        Field("points", msg("Points in each"), "integer"),
        Field("smoothing", msg("Smoothing"), "percent"),
        Field("variance_ratio", msg("Variance left after alignment"), "percent"),
    )
    reading = msg(
        "The variance between curves, summed over time, after alignment as a share of what it was before. It does not "
        "measure differences in timing: curves that keep rising, such as heights, can spread further once their spurts "
        "are aligned. The warping functions show the timing."
    )
    sentence = msg(
        "After alignment, the variance between the curves was {ratio:percent} of what it was before.", ratio=ratio
    )
    summary = ResultTable("alignment", msg("Effect of alignment"), fields, [row], help=reading)
    return summary, Sentences("alignment_reading", (sentence,), actions=next_steps)


def _distance_blocks(curves: CurveSet, separation: Separation, found: dict[str, Measure]) -> tuple[Block, ...]:
    blocks: list[Block] = [distances.by_group_table(curves, list(found.values()))]
    if len(curves.group_names) > 1:
        blocks.append(distances.between_groups_table(curves, separation))
    if "severity" in found:
        blocks.append(distances.severity_figure(curves, found["severity"].values))
    return (*blocks, distances.amplitude_phase_figure(curves, found))


def _group_notices(curves: CurveSet, options: AlignmentOptions, healthy: int | None) -> tuple[Notice, ...]:
    if curves.groups is not None and len(curves.groups.levels) == 1:
        finding = never_varies(curves.groups.title).message
        return (Notice("one_group", finding, level="info"),)
    if curves.groups is None or healthy is not None:
        return ()
    actions = tuple(
        Action(msg("“{group}” is healthy", group=level.title), changed(options, reference=level.name))
        for level in curves.groups.levels
    )
    why = msg("Severity is each curve’s distance from that group’s mean.")
    return (Notice("no_reference", msg("Say which group is healthy to get a severity score."), why, "info", actions),)


def _next_steps(curves: CurveSet, options: AlignmentOptions, healthy: int | None) -> tuple[Action, ...]:
    if curves.groups is None or len(curves.groups.levels) != 2 or healthy is None:
        return ()
    ill = curves.groups.levels[1 - healthy]
    shared = {name: getattr(options, name) for name in CurveOptions.__struct_fields__}
    classify = ClassificationOptions(**shared, event=ill.name)
    return (Action(msg("Diagnose from these curves"), classify, "curve_classification"),)


PROCEDURE = Procedure(AlignmentOptions, compute, "grips", AlignmentOptions(id="id", group="diagnosis"))
