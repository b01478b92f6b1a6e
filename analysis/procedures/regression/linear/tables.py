"""A linear model's own tables."""

from collections.abc import Mapping

import numpy as np

from analysis.blocks.model.likelihood import criteria
from analysis.blocks.model.profiles import settings_of
from analysis.core.options import Value
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import critical_value
from analysis.models.families.linear import total_sum
from analysis.procedures.regression.linear.fit import Diagnosis
from analysis.results.fields import figures_table
from analysis.results.result import Savable
from analysis.results.table import GRID_ROWS, Field, ResultTable

FITTED = msg("Fitted value")
RESIDUAL = msg("Residual")
STUDENTISED = msg("Studentised residual")
LEVERAGE = msg("Leverage")
COOK = msg("Cook’s distance")


def fit_table(linear: Diagnosis) -> ResultTable:
    fit, unexplained = linear.fit, linear.fit.residual_sum / total_sum(linear.model)
    rows: list[tuple[Text, float, str]] = [
        ("R²", 1 - unexplained, "z.3f"),
        (msg("Adjusted R²"), 1 - unexplained * (fit.n - 1) / fit.residual_df, "z.3f"),
        (msg("Residual SD"), linear.residual_sd, "precise"),
    ]
    if fit.rank > 1:
        test = linear.model.joint_test(np.arange(1, fit.rank))
        name = msg(
            "F of the model ({df} and {residual} df)",
            df=test.df,
            residual=round(test.denominator_df) if test.p >= 0 else "–",
        )
        rows += (name, test.statistic, "statistic"), (msg("p of the model"), test.p, "p")
    rows += (
        (msg("Log-likelihood"), fit.loglik, "statistic"),
        *criteria(fit),
    )
    reading = msg(
        "R² is the share of the outcome's variance that the model explains; the adjusted R² allows for the number of "
        "terms. The residual SD is the typical distance between a patient and the prediction. AIC and BIC only "
        "compare models of the same outcome on the same rows."
    )
    return figures_table("fit", msg("Fit of the model"), rows, reading)


def extremes_table(linear: Diagnosis) -> ResultTable:
    found, members = linear.influence, linear.design.sample.members
    chosen = np.unique(np.concatenate(list(linear.extremes.values())))
    rows = [
        {
            "id": members.label(row),
            "observed": linear.outcome.values[row],
            "fitted": linear.fitted[row],
            "studentised": found.studentised[row],
            "leverage": found.leverage[row],
            "cook": found.cook[row],
            GRID_ROWS: members.rows_of(row),
        }
        for row in chosen[np.argsort(-found.cook[chosen], kind="stable")]
    ]
    fields = (
        Field("id", msg("Observation"), "text"),
        Field("observed", msg("Observed value"), "precise"),
        Field("fitted", FITTED, "precise"),
        Field("studentised", STUDENTISED, "statistic"),
        Field("leverage", LEVERAGE),
        Field("cook", COOK),
    )
    reading = msg(
        "The ten most extreme rows on each measure. A studentised residual beyond ±3 is far from the prediction. A "
        "high leverage marks an unusual profile. Cook's distance joins both: above 0.5, the row moves the coefficients."
    )
    return ResultTable("extreme_rows", msg("Most extreme rows"), fields, rows, reading, personal=True)


def prediction_limits(linear: Diagnosis, rows: Floats) -> tuple[Floats, Floats]:
    """Where 95% of individual outcomes should fall, in the outcome's own units."""
    mean = linear.model.wald(rows)
    margin = critical_value(linear.fit.residual_df) * np.hypot(mean.se, linear.residual_sd)
    return linear.outcome.natural(mean.value - margin), linear.outcome.natural(mean.value + margin)


def individual_table(linear: Diagnosis, values: Mapping[str, Value]) -> ResultTable:
    design = linear.design
    (low,), (high,) = prediction_limits(linear, design.rows(design.typical | settings_of(design, values)))
    return ResultTable(
        "individual",
        msg("Range for that patient"),
        (Field("outcome", msg("Outcome"), "text"), Field("low", msg("95% prediction interval"), "precise", "high")),
        [{"outcome": linear.outcome.title, "low": low, "high": high}],
        msg("95 in 100 such patients should fall in this range, if the residuals are normal with a constant spread."),
    )


def savable(linear: Diagnosis) -> tuple[Savable, ...]:
    found = linear.influence
    columns = (
        ("predicted", linear.outcome.prediction_title, linear.outcome.natural(linear.fitted)),
        ("residual", RESIDUAL, linear.fit.residuals),
        ("studentised", STUDENTISED, found.studentised),
        ("leverage", LEVERAGE, found.leverage),
        ("cook", COOK, found.cook),
    )
    return tuple(Savable(*column, linear.design.sample.members) for column in columns)
