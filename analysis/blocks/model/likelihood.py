"""The likelihood of a fit, and the criteria that come from it."""

from typing import Any

from analysis.core.text import Text, msg
from analysis.estimators.fit import Fit
from analysis.models.fitted import FittedModel
from analysis.results.fields import figures_table
from analysis.results.table import ResultTable


def criteria(fit: Fit) -> list[tuple[Text, float, str]]:
    return [("AIC", fit.aic, "statistic"), ("BIC", fit.bic, "statistic")]


def likelihood_tables(model: FittedModel[Any], *more: tuple[Text, float, str]) -> tuple[ResultTable, ...]:
    """None under sampling weights, which leave no likelihood."""
    fit = model.fit
    rows = [*more, (msg("Log-likelihood"), fit.loglik, "statistic"), *criteria(fit)]
    reading = msg("AIC and BIC compare models of the same outcome on the same rows: lower is better.")
    return (figures_table("fit", msg("Fit of the model"), rows, reading),) * fit.comparable
