"""Compare two treatments in observational data, by matching or weighting on the propensity score."""

from dataclasses import replace

from analysis.blocks.describing.groups import Groups
from analysis.blocks.model import e_value as e_values
from analysis.blocks.model.checks import design_notices
from analysis.blocks.model.imputed import imputation_facts
from analysis.blocks.model.propensity_wording import group_names, methods, whom
from analysis.blocks.survival.checks import censoring_notices, competing_notices
from analysis.blocks.survival.times import usual_horizon
from analysis.core.memory import remembered
from analysis.core.options import changed
from analysis.core.progress import stage
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.sample import Flow, select_sample
from analysis.models.fitting import model_sample
from analysis.models.propensity.balance import AFTER
from analysis.models.propensity.scores import Scheme, read_treatment
from analysis.models.propensity.study import Study, compare_treatments
from analysis.models.spec import ModelSpec
from analysis.models.time_to_event import Hazard
from analysis.procedures.base import Procedure
from analysis.procedures.regression.propensity.balance import balance_table, largest_differences, love_plot
from analysis.procedures.regression.propensity.checks import study_notices
from analysis.procedures.regression.propensity.effects import curves, e_value, effect_sentences, effect_table
from analysis.procedures.regression.propensity.options import PropensityOptions
from analysis.procedures.regression.propensity.overlap import overlap_figure, savable, sizes_table
from analysis.procedures.regression.propensity.timing import timing_notices
from analysis.results.result import Answer, Block, Result, Section, Sentences

# Of the checks of a model's design, those that bear on a score, whose coefficients nobody reads.
DESIGN_CHECKS = {"collinear", "maybe_categorical", "missing_values"}


def compute(table: Table, options: PropensityOptions) -> Result:
    spec = options.rows_spec
    if not options.outcome:
        factor, level = read_treatment(select_sample(table, options, [options.exposure]), options.scheme)
        spec = changed(spec, event=factor.levels[level].value)
    with stage(0, 0.9):
        study = remembered(table, _study, table, spec, options.scheme, bool(options.outcome), options.horizon)
    outcome, sensitivity = study.outcome, e_value(study)
    lines = [_design_sentence(study), *(effect_sentences(study) if outcome else ())]
    reading = Sentences("conclusion", (*lines, *([sensitivity.sentence] if sensitivity else [])))
    effects: list[Block] = [effect_table(study)] if outcome else []
    effects += [curves(study, outcome)] if isinstance(outcome, Hazard) else []
    effects += [sensitivity.table] if sensitivity else []
    sections = (
        Section(msg("Effect"), (reading, *effects)),
        Section(msg("Overlap"), (overlap_figure(study), sizes_table(study))),
        Section(msg("Balance"), (love_plot(study), balance_table(study))),
    )
    notices = (
        *timing_notices(table, study, options),
        *(competing_notices(study.sample, options) if isinstance(outcome, Hazard) else ()),
        *(censoring_notices(table, study.sample, outcome, options) if outcome else ()),
        *study_notices(study, options),
        *(notice for notice in design_notices(study.design, options) if notice.code in DESIGN_CHECKS),
    )
    name, figure = study.factor.title, "curves" if isinstance(outcome, Hazard) else "love"
    return Result(
        msg("Propensity scores: {name} and {outcome}", name=name, outcome=outcome.subject)
        if outcome
        else msg("Propensity scores: {name}", name=name),
        _flow(study),
        sections,
        notices,
        (whom(study), *imputation_facts(study.sample)),
        (*methods(study, spec), *[e_values.METHOD] * bool(sensitivity)),
        savable(study),
        answer=Answer(table="effects", figure=figure, also=("balance", "love"))
        if outcome
        else Answer(table="balance", figure="overlap"),
    )


def _study(table: Table, spec: ModelSpec, scheme: Scheme, with_outcome: bool, horizon: float | None) -> Study:
    with stage(0, 0.6):
        sample = remembered(table, model_sample, table, spec)
    if not horizon and isinstance(outcome := spec.family.outcome(sample, spec), Hazard):
        groups = Groups.of(read_treatment(sample, scheme)[0])
        horizon = min(usual_horizon(outcome.take(rows)) for rows in groups.rows)
    with stage(0.6, 1):
        return compare_treatments(sample, spec, scheme, with_outcome=with_outcome, horizon=horizon)


def _flow(study: Study) -> Flow:
    sample = replace(study.sample, table=replace(study.sample.table, columns=study.sample.table.columns[:1]))
    why = msg("no match") if study.scheme.method == "matching" else msg("no counterpart in the other group")
    if sample.imputed is None:
        return sample.without(study.kept == 0, why).flow
    # Who is left out differs from one data set to the next.
    flow, lost = sample.flow, len(sample) - sum(study.kept_sizes)
    why = msg("{why} (mean over the imputations)", why=why)
    patients = flow.patients and flow.patients.less(why, lost)
    return replace(flow.less(why, lost), patients=patients, rows=None) if lost else flow


def _design_sentence(study: Study) -> Text:
    (treated, control), (before, after) = group_names(study), largest_differences(study)
    said = {"treated": treated, "control": control, "before": before, "after": after}
    if study.scheme.method == "matching":
        (first, second), (of_first, of_second) = study.kept_sizes, study.sizes
        return msg(
            "Of {of_first} patients in the group “{treated}”, {first} were matched with {second} of the {of_second} in "
            "the group “{control}”. The largest standardised difference went from {before:.2f} to {after:.2f}.",
            first=first,
            second=second,
            of_first=of_first,
            of_second=of_second,
            **said,
        )
    (first, second), (own, other) = study.kept_sizes, study.balance.effective[AFTER]
    return msg(
        "Weighting kept {first} patients in the group “{treated}” and {second} in the group “{control}” (effective "
        "sizes {own:integer} and {other:integer}). The largest standardised difference went from {before:.2f} "
        "to {after:.2f}.",
        first=first,
        second=second,
        own=own,
        other=other,
        **said,
    )


PROCEDURE = Procedure(
    PropensityOptions,
    compute,
    "rotterdam",
    PropensityOptions(
        exposure="hormon",
        terms=("age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"),
        model="logistic",
        outcome="recur",
    ),
)
