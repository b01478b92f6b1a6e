"""How well a logistic model fits as a whole."""

import numpy as np
from scipy.special import chdtri

from analysis.blocks.model.likelihood import criteria
from analysis.core.text import Text, msg
from analysis.estimators.fit import Test
from analysis.estimators.logistic import null_loglik
from analysis.estimators.patterns import RiskGroups, risk_groups
from analysis.estimators.roc import roc_curve
from analysis.models.comparing import ratio_tests
from analysis.models.families.logistic import estimated_parameters
from analysis.models.mixed_fit import LOGISTIC_VARIANCE
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.results.fields import DF, P, figures_table, test_cells
from analysis.results.result import Section
from analysis.results.table import Field, ResultTable

# Below this many patients for each pattern, on average, Pearson's statistic and the deviance are not chi-square.
PATIENTS_PER_PATTERN = 5
# Nor is the part of a pattern whose count has less variance than this.
LEAST_VARIANCE = 0.1
LOW_POWER = 400


def goodness_of_fit(analysed: Analysed, group_count: int) -> tuple[Section, RiskGroups | None]:
    """The section, and the groups of risk that it tests: none in clusters, or under complete separation."""
    groups = grouped_risks(analysed, group_count) if len(analysed.patterns) else None
    tables = (
        fit_tests_table(analysed, groups),
        *([risk_groups_table(groups)] if groups else []),
        likelihood_table(analysed),
        *([fitstat_table(analysed)] if analysed.model.design.terms and not analysed.model.fit.profiled else []),
    )
    return Section(msg("Goodness of fit"), tables), None if analysed.roc.clustered else groups


def has_large_patterns(analysed: Analysed) -> bool:
    return analysed.patterns.trials.sum() >= PATIENTS_PER_PATTERN * len(analysed.patterns)


def bears_pearson(analysed: Analysed) -> bool:
    """One unlikely patient alone in a pattern can make χ² any size, which says nothing of the others."""
    patterns = analysed.patterns
    variances = patterns.trials * patterns.risk * (1 - patterns.risk)
    gaps = patterns.events - patterns.trials * patterns.risk
    terms = np.divide(gaps**2, variances, out=np.zeros(len(patterns)), where=variances > 0)
    return has_large_patterns(analysed) and terms[variances < LEAST_VARIANCE].sum() <= terms.sum() / 2


def grouped_risks(analysed: Analysed, groups: int) -> RiskGroups:
    patterns, roc = analysed.patterns, analysed.roc
    if analysed.model.fit.separated is not None:
        roc = roc_curve(patterns.risk, patterns.events, patterns.trials - patterns.events)
    return risk_groups(roc, groups)


def likelihood_table(analysed: Analysed) -> ResultTable:
    fit, title = analysed.model.fit, msg("Likelihood")
    if fit.profiled:
        reading = msg("Firth’s penalty depends on the terms, so this figure cannot be compared between models.")
        return figures_table("likelihood", title, [(msg("Penalised log-likelihood"), fit.loglik, "statistic")], reading)
    null = _null_loglik(analysed)
    rows: list[tuple[Text, float, str]] = [
        (msg("Log-likelihood"), fit.loglik, "statistic"),
        (msg("Log-likelihood of the intercept alone"), null, "statistic"),
        *criteria(fit),
        (msg("McFadden’s R²"), 1 - fit.loglik / null, "z.4f"),
        (msg("Nagelkerke’s R²"), np.expm1(2 * (null - fit.loglik) / fit.n) / np.expm1(2 * null / fit.n), "z.4f"),
    ]
    reading = msg(
        "Between models fitted on the same rows, the lower AIC or BIC is the better. These R² are not shares of "
        "variance: low values are usual, even for useful models."
    )
    return figures_table("likelihood", title, rows, reading)


def fitstat_table(analysed: Analysed) -> ResultTable:
    """The rest of what Long and Freese's `fitstat` prints in Stata."""
    model, roc, null = analysed.model, analysed.roc, _null_loglik(analysed)
    fit, events, others = model.fit, roc.true_positives[0], roc.false_positives[0]
    n, ratio, half = fit.n, 2 * (fit.loglik - null), roc.position(0.5)
    right, commoner = roc.true_positives[half] + others - roc.false_positives[half], max(events, others)
    squared_error = roc.events @ (1 - roc.scores) ** 2 + roc.others @ roc.scores**2
    slopes, noise = model.coefficients[1:], LOGISTIC_VARIANCE if model.spec.link == "logit" else 1.0
    explained = slopes @ model.design.gram[1:, 1:] @ slopes / (n - 1) if fit.separated is None else np.nan
    rows: list[tuple[Text, float, str]] = [
        (msg("Deviance, −2 ln L"), -2 * fit.loglik, "statistic"),
        (msg("McFadden’s adjusted R²"), 1 - (fit.loglik - fit.rank) / null, "z.4f"),
        (msg("Cox and Snell’s R²"), -np.expm1(-ratio / n), "z.4f"),
        (msg("McKelvey and Zavoina’s R²"), explained / (explained + noise), "z.4f"),
        (msg("Efron’s R²"), 1 - squared_error * n / (events * others), "z.4f"),
        (msg("Tjur’s D"), roc.events @ roc.scores / events - roc.others @ roc.scores / others, "z.4f"),
        (msg("Count R²"), right / n, "z.4f"),
        (msg("Adjusted count R²"), (right - commoner) / (n - commoner), "z.4f"),
        (msg("Variance of the latent outcome"), explained + noise, "z.4f"),
        (msg("Variance of its error"), noise, "z.4f"),
        ("AIC / n", fit.aic / n, "z.4f"),
        (msg("BIC, from the deviance"), -2 * fit.loglik - (n - fit.rank) * np.log(n), "statistic"),
        (msg("BIC′, against the intercept alone"), (fit.rank - 1) * np.log(n) - ratio, "statistic"),
    ]
    reading = msg(
        "No R² of a yes/no outcome is the one right measure: report one, and say which. The count R² is the share of "
        "patients classified correctly at a risk of one half. A negative BIC′ favours the model over no model."
    )
    return figures_table("fitstat", msg("Other measures of fit"), rows, reading)


def _null_loglik(analysed: Analysed) -> float:
    return null_loglik(analysed.roc.true_positives[0], analysed.roc.false_positives[0])


def _model_test(analysed: Analysed) -> tuple[Text, Test]:
    model = analysed.model
    slopes = np.arange(1, len(model.coefficients))
    if model.errors.kind != "model":
        return msg("Model against the intercept alone (Wald)"), _as_chi_square(model.joint_test(slopes))
    name = msg("Model against the intercept alone (likelihood ratio)")
    if model.fit.profiled and (tests := ratio_tests(model, [slopes])):
        return name, tests[0]
    return name, Test(2 * (model.fit.loglik - _null_loglik(analysed)), len(slopes))


def _as_chi_square(test: Test) -> Test:
    """The one with the same p, for a table of chi-squares."""
    return test if np.isinf(test.denominator_df) else Test(float(chdtri(test.df, test.p)), test.df)


def fit_tests_table(analysed: Analysed, groups: RiskGroups | None) -> ResultTable:
    patterns, rows, notes = analysed.patterns, [], list[Text]()
    if len(analysed.model.coefficients) > 1:
        name, test = _model_test(analysed)
        rows.append({"test": name, **test_cells(test)})
    if analysed.roc.clustered:
        notes.append(msg("The tests of Hosmer–Lemeshow and of Pearson need independent rows, so they are not given."))
    elif groups is not None:
        if groups.hosmer_lemeshow.df:
            rows.append({"test": msg("Hosmer–Lemeshow"), **test_cells(groups.hosmer_lemeshow)})
            notes += _cautions(groups)
        df, count = len(patterns) - estimated_parameters(analysed.model.fit), int(patterns.trials.sum())
        is_sparse = not has_large_patterns(analysed)
        for name, residuals in (
            (msg("Pearson, over covariate patterns"), patterns.pearson),
            (msg("Deviance, over covariate patterns"), patterns.deviance),
        ):
            cells = test_cells(Test(float(residuals @ residuals), df))
            rows.append({"test": name, **cells, **({"p": None} if is_sparse else {})})
        if is_sparse:
            notes.append(
                msg(
                    "With {patterns} covariate patterns for {count} patients, Pearson’s statistic and the deviance do "
                    "not follow a chi-square law, so they have no p-value.",
                    patterns=len(patterns),
                    count=count,
                )
            )
    fields = Field("test", msg("Test"), "text"), Field("statistic", "χ²", "statistic"), DF, P
    reading = msg(
        "For the first test, a small p says that the terms together predict the outcome. For the others, a small p "
        "says that the model fits badly; a large one does not prove that it fits well. A covariate pattern is a set "
        "of patients with the same values of every variable."
    )
    return ResultTable("fit_tests", msg("Tests of fit"), fields, rows, reading, tuple(notes))


def _cautions(groups: RiskGroups) -> list[Text]:
    cautions: list[Text] = []
    small = int((groups.expected < 5).sum() + (groups.trials - groups.expected < 5).sum())
    if small > 1:
        cautions.append(msg("{n} expected counts are below 5, so the Hosmer–Lemeshow p-value is approximate.", n=small))
    if groups.trials.sum() <= LOW_POWER:
        cautions.append(msg("With 400 patients or fewer, the Hosmer–Lemeshow test has little power."))
    return cautions


def risk_groups_table(groups: RiskGroups) -> ResultTable:
    columns = zip(groups.highest_risk, groups.trials, groups.events, groups.expected, strict=True)
    rows = [
        {
            "group": number,
            "highest_risk": risk,
            "events": events,
            "expected_events": expected,
            "others": total - events,
            "expected_others": total - expected,
            "total": total,
        }
        for number, (risk, total, events, expected) in enumerate(columns, 1)
    ]
    fields = (
        Field("group", msg("Group"), "integer"),
        Field("highest_risk", msg("Risk up to"), ".4f"),
        Field("events", msg("Events"), "integer"),
        Field("expected_events", msg("Expected"), ".1f"),
        Field("others", msg("Non-events"), "integer"),
        Field("expected_others", msg("Expected"), ".1f"),
        Field("total", msg("Total"), "integer"),
    )
    reading = msg(
        "Patients are grouped by predicted risk. In a model that fits, each count is close to the one expected."
    )
    return ResultTable("risk_groups", msg("Hosmer–Lemeshow: observed and expected"), fields, rows, reading)
