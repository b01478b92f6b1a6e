"""The options of the missing-data view, and the check by which a model leads to it."""

from typing import Annotated

from analysis.core.options import Action, Options, Role, Variable, changed
from analysis.core.text import msg, plural
from analysis.design.matrix import term_variables
from analysis.design.sample import Sample
from analysis.models.imputation import is_imputable
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice, incomplete

# Below this share, leaving out incomplete rows seldom moves an estimate.
NOTABLE_SHARE = 0.05


class MissingDataOptions(Options, frozen=True, kw_only=True):
    names: Annotated[
        tuple[str, ...],
        Role(msg("Variables of the model"), hint=msg("A row is left out if it lacks any. Empty: every variable.")),
    ] = ()
    others: Annotated[tuple[str, ...], Role(msg("Also compare on"))] = ()


def left_out_notices(sample: Sample, options: Options) -> tuple[Notice, ...]:
    count = incomplete(sample.flow)
    if not count:
        return ()
    share, patients = count / sample.flow.available, sample.flow.patients
    finding = plural(
        "{n} row ({share:percent}) is left out for a missing value.",
        "{n} rows ({share:percent}) are left out for missing values.",
        count,
        share=share,
    )
    if patients and patients.available == sample.flow.available:
        finding = plural(
            "{n} patient ({share:percent}) is left out for a missing value.",
            "{n} patients ({share:percent}) are left out for missing values.",
            count,
            share=share,
        )
    why = msg("If the patients left out differ from those analysed, the results may not hold for everyone.")
    names = tuple(column.name for column in sample.table.columns if column.present.all())
    declared = {
        name: Variable(type=said.type, missing=said.missing, real=said.real) for name, said in options.variables.items()
    }
    view = MissingDataOptions(names=names, id=options.id, variables=declared)
    compare = Action(msg("Compare them with those analysed"), view, "missing_data")
    actions = compare, *_impute_actions(sample, options)
    return (Notice("missing_values", finding, why, "warning" if share > NOTABLE_SHARE else "info", actions),)


def _impute_actions(sample: Sample, options: Options) -> tuple[Action, ...]:
    """Where a term has gaps, and the model can impute them."""
    if not isinstance(options, ModelSpec) or options.impute or not is_imputable(sample, options):
        return ()
    titles = {sample[name].title for name in term_variables(options.terms) if name in sample.table}
    has_gaps = any(title in titles for title, _ in sample.flow.missing)
    return (Action(msg("Impute the missing values"), changed(options, impute=True)),) * has_gaps
