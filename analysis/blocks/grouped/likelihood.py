"""The tables drawn from a mixed model's likelihood: its fit, and the tests of its random effects."""

from typing import Any

from analysis.blocks.model.likelihood import criteria
from analysis.core.text import Text, msg
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import RandomTest
from analysis.results.fields import P, figures_table
from analysis.results.table import Field, ResultTable


def random_test_table(tests: list[RandomTest]) -> ResultTable:
    rows = []
    for test in tests:
        group = test.part.groups.title
        if test.variable is None:
            question = msg("In level ({group})", group=group)
        else:
            question = msg("In the slope of {name} ({group})", name=test.part.slopes[test.variable].title, group=group)
        mixture = f"½ χ²({test.parameters - 1}) + ½ χ²({test.parameters})"
        rows.append({"question": question, "statistic": test.statistic, "mixture": mixture, "p": test.p})
    fields = (
        Field("question", msg("Difference"), "text"),
        Field("statistic", msg("Likelihood-ratio χ²"), "statistic"),
        Field("mixture", msg("Compared with"), "text"),
        P,
    )
    reading = msg(
        "Each row compares the model with the same model without that random effect. A small p means that the groups "
        "differ by more than chance explains. A variance cannot be negative, so the usual χ² would give too large a "
        "p; the mixture corrects for that."
    )
    return ResultTable("random_tests", msg("Do the groups really differ?"), fields, rows, reading)


def fit_table(model: FittedModel[Any]) -> ResultTable:
    fit = model.fit
    rows: list[tuple[Text, float, str]] = [
        (msg("Log-likelihood") if fit.comparable else msg("Restricted log-likelihood"), fit.loglik, "statistic"),
        (msg("Parameters"), fit.parameters, "integer"),
        *criteria(fit),
    ]
    reading = msg(
        "Between models fitted on the same rows, the lower AIC or BIC is the better. Under REML they compare only "
        "models with the same explanatory variables: to compare others, choose maximum likelihood."
    )
    return figures_table("fit", msg("Fit"), rows, reading)
