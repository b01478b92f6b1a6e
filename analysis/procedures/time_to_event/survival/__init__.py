"""Kaplan–Meier and cumulative incidence curves, by group."""

from analysis.blocks.building.links import open_model
from analysis.blocks.describing.groups import groups_of, require_distinct, varying
from analysis.blocks.describing.patients import Counted, one_row_each
from analysis.blocks.survival.curves import GroupCurves
from analysis.core.errors import never_varies
from analysis.core.options import changed
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.models.families.cox import COX, is_fine_gray
from analysis.models.fitting import fit_model, model_sample
from analysis.models.spells import onset_variables
from analysis.models.time_to_event import read_follow_up
from analysis.procedures.base import Procedure
from analysis.procedures.time_to_event.survival.analysed import AnalysedCurves
from analysis.procedures.time_to_event.survival.conclusion import conclusion, on_the_figure
from analysis.procedures.time_to_event.survival.options import SurvivalOptions
from analysis.procedures.time_to_event.survival.tables import groups_table, rates_table, reached
from analysis.results.fields import figures_table
from analysis.results.result import Answer, Block, Result, Section

MOST_CURVES = 12


def followed(table: Table, options: SurvivalOptions) -> Counted:
    spec = options.spec
    sample = model_sample(table, spec)
    if not COX.repeats_patients(sample, spec):
        return Counted(sample)
    found = one_row_each(
        table, changed(options, variables=spec.variables), spec.model_variables(), onset_variables(table, spec)
    )
    return Counted(COX.rows(found.sample, spec), found.notices, found.methods)


def compute(table: Table, options: SurvivalOptions) -> Result:
    require_distinct(options.outcome, options.time, options.group, options.entry, options.strata)
    counted, spec = followed(table, options), options.spec
    sample = counted.sample
    varying(sample[options.time])
    groups = groups_of(sample, options.group, MOST_CURVES)
    if options.group and len(groups) < 2:
        raise never_varies(groups.name)
    curves = GroupCurves(sample, read_follow_up(sample, spec), groups, options.show == "incidence")
    found = AnalysedCurves(options, curves, fit_model(spec, sample) if len(groups) > 1 else None)
    model, tests = found.model, found.tests
    ratio_title = model.outcome.effect_title if model else ""
    main = (
        conclusion(found),
        groups_table(curves, found.ratios, ratio_title),
        curves.figure(list(on_the_figure(found)), options.until, bands=options.bands),
    )
    compared: list[Block] = [tests.table()] if model else []
    compared += [tests.pairs_table()] if tests.has_pairs else []
    years = curves.outcome.clock.in_years(found.follow_up)
    follow_up = figures_table(
        "follow_up",
        curves.outcome.time_title,
        [
            (msg("Median follow-up"), reached(found.follow_up), "number"),  # type: ignore[list-item]
            *([(msg("Median follow-up, in years"), years, ".1f")] if years else []),
        ],
        msg("How long patients would have been followed without their event: the reverse Kaplan–Meier median."),
    )
    read = (
        curves.times_table(found.times),
        curves.means_table(found.horizon, found.reference),
        rates_table(curves),
        follow_up,
    )
    sections = Section(msg("Curves"), main), Section(msg("Readings and tests"), (*compared, *read))
    label = (
        msg("Adjust for other variables (Fine–Gray)") if is_fine_gray(spec) else msg("Adjust for other variables (Cox)")
    )
    adjust = open_model(label, spec, crude=True, exposure=options.group)
    return Result(
        curves.title,
        sample.flow,
        sections,
        (*counted.notices, *found.notices(table)),
        tuple(curves.outcome.facts(None)),
        (*counted.methods, *found.methods()),
        actions=(adjust,),
        answer=Answer(table="restricted_mean" if options.compare == "restricted_mean" else "groups"),
    )


PROCEDURE = Procedure(SurvivalOptions, compute, "lung", SurvivalOptions(outcome="status", time="time", group="sex"))
