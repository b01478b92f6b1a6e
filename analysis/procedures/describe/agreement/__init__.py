"""Agreement between raters, methods or items. The kind of variable chooses the method."""

from dataclasses import replace

import numpy as np

from analysis.blocks.describing.groups import FEW_VALUES, few_whole_numbers
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.roc.options import MOST_TESTS, as_tests
from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Action, changed
from analysis.core.text import first_few, msg
from analysis.data.table import Column, Kind, Table
from analysis.procedures.base import Procedure
from analysis.procedures.describe.agreement.categories import are_findings, kappa_result
from analysis.procedures.describe.agreement.items import alpha_result
from analysis.procedures.describe.agreement.measurements import icc_result
from analysis.procedures.describe.agreement.options import SCALES, AgreementOptions, Scale
from analysis.results.result import Notice, Result

MOST_RATERS = 100
FEWEST_PATIENTS = 3


def compute(table: Table, options: AgreementOptions) -> Result:
    names = list(dict.fromkeys(options.raters))
    if len(names) == 1:
        raise Refusal(msg("Add a second reading: that of another rater, method or occasion."))
    if not 2 <= len(names) <= MOST_RATERS:
        raise Refusal(msg("Choose from two to {n} readings.", n=MOST_RATERS))
    counted = one_row_each(table, options, names)
    sample = counted.sample
    if len(sample) < FEWEST_PATIENTS:
        raise Refusal(msg("Agreement needs at least {n} patients with every reading.", n=FEWEST_PATIENTS))
    columns = [sample[name] for name in names]
    scale = scale_of(columns, options)
    constant = [column.title for column in columns if (column.values == column.values[0]).all()]
    if constant and (scale in ("continuous", "items") or len(constant) == len(columns)):
        raise never_varies(constant[0])
    notices = [*counted.notices]
    if constant:
        finding = msg("The same answer was given for every patient by: {names}.", names=constant)
        notices.append(Notice("constant_rater", finding, msg("Kappa then says nothing of their agreement.")))
    if options.scale == "auto" and scale == "ordered" and not any(column.ordered for column in columns):
        others = tuple(
            Action(SCALES[each], changed(options, scale=each)) for each in ("nominal", "continuous", "items")
        )
        finding = msg("The readings are a few whole numbers, and are taken as ordered grades.")
        notices.append(Notice("scale_assumed", finding, level="info", actions=others))
    title = msg("Agreement: {names}", names=first_few((column.title for column in columns), 3))
    shown = Result(title, sample.flow, (), tuple(notices), methods=counted.methods)
    if scale == "items":
        return alpha_result(replace(shown, title=msg("Internal consistency")), columns)
    if scale == "continuous":
        return icc_result(shown, columns, sample.members, options)
    shown = replace(shown, actions=_against_a_standard(columns, options))
    return kappa_result(shown, columns, options.weighting if scale == "ordered" else "none")


def _against_a_standard(columns: list[Column], options: AgreementOptions) -> tuple[Action, ...]:
    if len(columns) > MOST_TESTS or not are_findings(columns):
        return ()
    tests = as_tests(options, tests=tuple(column.name for column in columns))
    return (Action(msg("Compare them with a reference standard"), tests, "diagnostic"),)


def scale_of(columns: list[Column], options: AgreementOptions) -> Scale:
    if options.scale != "auto":
        return options.scale
    if all(column.kind is Kind.CONTINUOUS for column in columns):
        if not all(map(few_whole_numbers, columns)):
            return "continuous"
        count = len(np.unique([column.numbers for column in columns]))
        return "continuous" if count > FEW_VALUES else "ordered" if count > 2 else "nominal"
    return "ordered" if any(column.ordered for column in columns) else "nominal"


PROCEDURE = Procedure(AgreementOptions, compute, "readers", AgreementOptions(raters=("size_a", "size_b")))
