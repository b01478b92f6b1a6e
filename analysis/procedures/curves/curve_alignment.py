"""Elastic alignment of curves: what differs in height, and what differs in timing."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.curves import differences, distances, figures, measures, modes, people
from analysis.blocks.curves.curve_set import CurveSet, build_curve_set
from analysis.blocks.curves.differences import Factor, Pair
from analysis.blocks.curves.groups import MOST_GROUPS, healthy_group, no_reference, require_few_groups
from analysis.blocks.curves.layout import read_layout
from analysis.blocks.curves.measures import Measure
from analysis.blocks.curves.options import QUANTITIES, AlignmentOptions, ClassificationOptions, CurveOptions
from analysis.blocks.curves.separation import Separation, alignment_methods, curve_facts
from analysis.core.errors import never_varies
from analysis.core.options import changed
from analysis.core.text import msg
from analysis.data.recordings_table import affected_side, covariate_roles
from analysis.data.table import Table
from analysis.estimators.curves.permutation import FEWEST_IN_A_GROUP, FEWEST_PAIRS
from analysis.estimators.curves.resampling import AT_REST
from analysis.estimators.curves.warps import compose
from analysis.procedures.base import Procedure
from analysis.results.result import Action, Answer, Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

_SECTIONS = {
    "affected": msg("The affected hand against the other"),
    "differences": msg("Groups compared"),
    "hands": msg("Hands compared"),
    "visits": msg("Visits compared"),
}
_LEADING = "affected", "differences"
_Compared = dict[str, tuple[Factor, list[Pair]]]


def compute(table: Table, options: AlignmentOptions) -> Result:
    curves = build_curve_set(read_layout(table, options), options)
    require_few_groups(curves.groups)
    healthy = healthy_group(curves.groups, options.reference)
    if healthy is None and curves.hands.other.any() and len(curves.group_names) == 2:
        healthy = 1
    separation = Separation.of(curves)
    efforts, apart = measures.efforts(curves.recordings, curves.quantity), measures.distances(separation)
    graded = [] if healthy is None else _against_the_healthy(curves, separation, efforts[0], healthy)
    scores, components = modes.principal_components(curves, separation)
    pairs, untested = _comparisons(curves, separation, healthy or 0, options.seed)
    compared = _comparison_sections(curves, pairs, efforts)
    sections = (
        *compared.values(),
        Section(msg("Alignment"), _summary(curves, separation)),
        Section(
            msg("Measures"),
            (people.summary_table(curves, [*efforts, *graded]), people.people_table(curves, [*efforts, *graded])),
        ),
        figures.aligned_section(curves, separation),
        figures.derivatives_section(curves, separation),
        figures.warps_section(curves, separation),
        *components,
        Section(msg("Distances"), _distance_blocks(curves, separation, efforts[0], apart, graded[:2])),
        figures.smoothing_section(curves, separation),
    )
    methods = list(alignment_methods(curves, separation))
    if pairs:
        methods += differences.methods(curves, [pair for _, own in pairs.values() for pair in own], options.seed)
    methods += [measures.EFFORT_METHOD] * (len(efforts) > 1)
    if graded and healthy is not None:
        methods += measures.severity_methods(curves, curves.group_names[healthy], graded)
    leading, *others = [key for key in compared if key in _LEADING] or list(compared)[:1] or ["alignment"]
    # The Methods describe an effort's measures, and journals expect them.
    also = [*others, *["measures", *(f"{key}_measures" for key in (leading, *others))] * (len(efforts) > 1)]
    return Result(
        msg("Comparison of curves") if compared else msg("Alignment of curves"),
        curves.flow,
        sections,
        notices=(
            *curves.notices,
            *_group_notices(curves, options, healthy),
            *untested,
            *_unknown_units(curves, options),
        ),
        facts=curve_facts(curves),
        methods=tuple(methods),
        savable=people.savable(curves, [*graded, *apart, *efforts, *scores]),
        actions=(
            people.open_people(curves, options, [*efforts, *graded, *apart, *scores]),
            *_next_steps(table, curves, options),
        ),
        answer=Answer(f"{leading}_reading", leading, "aligned_means", also=tuple(also)),
    )


def _against_the_healthy(curves: CurveSet, separation: Separation, peak: Measure, healthy: int) -> list[Measure]:
    cohort = curves.codes == healthy, curves.people
    found = measures.severities(separation.profiles, *cohort)
    if found and curves.traits.named:
        found += measures.placed(peak, found[1], curves.traits.covariates(with_hand=True), *cohort)
    return [each for each in found if np.isfinite(each.values).any()]


def _comparisons(curves: CurveSet, separation: Separation, reference: int, seed: int) -> tuple[_Compared, list[Notice]]:
    found, untested = {}, []
    for key, factor, base in (
        ("affected", Factor.of_hands(curves.hands), 0),
        ("differences", Factor.of(curves.groups), reference),
        ("hands", Factor.of(curves.traits.hand), 0),
        ("visits", Factor.of(curves.traits.visit), 0),
    ):
        if factor is None or len(factor.names) < 2:
            continue
        pairs = differences.compared(curves, separation, factor, base, seed) if len(factor.names) <= MOST_GROUPS else []
        if pairs:
            found[key] = factor, pairs
        if len({code for pair in pairs for code in pair.codes}) < len(factor.names):
            finding = msg("Not every value of “{name}” could be compared.", name=factor.title)
            why = msg(
                "A test needs {apart} people on each side, or {paired} on both, and {most} values at most.",
                apart=FEWEST_IN_A_GROUP,
                paired=FEWEST_PAIRS,
                most=MOST_GROUPS,
            )
            untested.append(Notice("not_compared", finding, why, "info"))
    return found, untested


def _comparison_sections(curves: CurveSet, compared: _Compared, efforts: list[Measure]) -> dict[str, Section]:
    lines = {key: list(differences.sentences(curves, pairs, efforts[0])) for key, (_, pairs) in compared.items()}
    if "affected" in lines:
        # Both are the study's answer.
        lines["affected"] += lines.pop("differences", [])
    return {
        key: Section(
            _SECTIONS[key],
            (
                *([Sentences(f"{key}_reading", tuple(lines[key]))] if key in lines else []),
                *differences.blocks(key, curves, factor, pairs, efforts),
            ),
        )
        for key, (factor, pairs) in compared.items()
    }


def _summary(curves: CurveSet, separation: Separation) -> tuple[Block, ...]:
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
    return Sentences("alignment_reading", (sentence,)), summary


def _distance_blocks(
    curves: CurveSet, separation: Separation, peak: Measure, apart: list[Measure], severities: list[Measure]
) -> tuple[Block, ...]:
    unsigned = [*apart, *severities[:1]]
    return (
        distances.by_group_table(curves, [peak, *unsigned]),
        *([distances.between_groups_table(curves, separation)] if len(curves.group_names) > 1 else []),
        *(distances.severity_figure(curves, each) for each in severities),
        distances.amplitude_phase_figure(curves, {each.key: each for each in apart}),
        distances.extremes_table(curves, unsigned),
    )


def _group_notices(curves: CurveSet, options: AlignmentOptions, healthy: int | None) -> tuple[Notice, ...]:
    if curves.groups is not None and len(curves.group_names) == 1:
        return (Notice("one_group", never_varies(curves.groups.title).message, level="info"),)
    return () if curves.groups is None or healthy is not None else (no_reference(curves.groups, options),)


def _unknown_units(curves: CurveSet, options: AlignmentOptions) -> tuple[Notice, ...]:
    """Only for curves that are forces, or that rise from rest and return to it as efforts do."""
    ends = (curves.values[:, [0, -1]].max(axis=1) - curves.values.min(axis=1)) / np.ptp(curves.values, axis=1)
    quantity = curves.quantity
    if (quantity.unit and quantity.time_unit) or not (
        quantity.is_force or (not options.value and np.median(ends) < AT_REST)
    ):
        return ()
    finding = msg("If these curves are forces, give their units to get the rate of rise, the fatigue and the area.")
    if quantity.is_force:
        finding = msg("The units of the force and of the time are not both known.")
    offered = [unit for unit in QUANTITIES if unit and quantity.unit in ("", unit)]
    actions = tuple(Action(QUANTITIES[unit], changed(options, units=unit)) for unit in offered)
    return (Notice("no_units", finding, level="info", actions=actions),)


def _next_steps(table: Table, curves: CurveSet, options: AlignmentOptions) -> Iterator[Action]:
    if curves.groups is not None and len(curves.groups.levels) > 1:
        shared = {name: getattr(options, name) for name in CurveOptions.__struct_fields__}
        yield Action(msg("Diagnose from these curves"), ClassificationOptions(**shared), "curve_classification")
        unused = {role: name for role, name in covariate_roles(table).items() if name not in options.roles}
        if unused and not curves.traits.named:
            yield Action(msg("Allow for {names}", names=list(unused.values())), changed(options, **unused))
    if options.hand and not options.affected and (side := affected_side(table)) and side not in options.roles:
        yield Action(
            msg("Compare the affected hand with the other, by {name}", name=side), changed(options, affected=side)
        )


PROCEDURE = Procedure(AlignmentOptions, compute, "grips", AlignmentOptions(id="id", group="diagnosis", units="N"))
