"""Cox's and Fine and Gray's regressions."""

from typing import Annotated, Literal

import numpy as np

from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.options import Role
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.estimators.survival.concordance import concordance
from analysis.estimators.survival.proportional import drift_tests
from analysis.models.families.cox import CoxModel
from analysis.models.spec import LATE_ENTRY, Status
from analysis.procedures.modelling import model_procedure
from analysis.results.fields import DF, TERM, P, figures_table, test_cells
from analysis.results.table import Field, ResultTable


class CoxOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["cox"] = "cox"
    outcome: Status = ""
    strata: Annotated[str, Role(msg("Strata"), wants="categorical", group=LATE_ENTRY)] = ""


def describe(table: Table, options: CoxOptions, model: CoxModel) -> Details:
    fit, design = model.fit, model.design
    rows = [
        (msg("Partial log-likelihood"), fit.loglik, "statistic"),
        (msg("Harrell’s C"), concordance(fit.point.predictors, fit.partial.sets), ".3f"),
    ]
    tests = drift_tests(fit, [*design.columns.values(), np.arange(len(fit.kept))])
    names = [*map(design.term_title, design.columns), msg("All")]
    drifts = [{"term": name, **test_cells(test)} for name, test in zip(names, tests, strict=True)]
    fields = TERM, Field("statistic", "χ²", "statistic"), DF, P
    return Details(
        coefficients=(
            figures_table("fit", msg("Fit"), rows, msg("Fit")),
            ResultTable(
                "proportional_hazards", msg("Proportional hazards"), fields, drifts, msg("Proportional hazards")
            ),
        )
    )


PROCEDURE = model_procedure(
    CoxOptions, describe, "lung", CoxOptions(outcome="status", time="time", terms=("age", "sex", "wt.loss"))
)
