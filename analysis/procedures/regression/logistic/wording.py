"""What a logistic result says of itself: its facts, and its methods for a report."""

from collections.abc import Iterator

from analysis.blocks.roc.blocks import AUC_METHOD
from analysis.core.text import Text, msg
from analysis.estimators.patterns import RiskGroups
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.results.evidence import shown_in


def events_per_parameter(analysed: Analysed) -> float:
    """Counted on the rarer outcome, the intercept aside."""
    roc = analysed.roc
    return min(roc.true_positives[0], roc.false_positives[0]) / (len(analysed.model.coefficients) - 1)


def facts(analysed: Analysed) -> Iterator[Text]:
    if len(analysed.model.coefficients) > 1:
        yield msg("{ratio:.1f} events for each parameter.", ratio=events_per_parameter(analysed))


def methods(analysed: Analysed, groups: RiskGroups | None) -> Iterator[Text]:
    model = analysed.model
    if model.design.terms and model.is_comparable:
        yield shown_in(msg("Each term was tested as a whole by Wald and likelihood-ratio tests."), "term_tests")
    if groups is not None and groups.hosmer_lemeshow.df:
        yield shown_in(
            msg("Fit was assessed by the Hosmer–Lemeshow test ({groups} groups).", groups=len(groups.trials)),
            "fit_tests",
            finding=msg("{test}: p {p:p_is}", test=msg("Hosmer–Lemeshow test"), p=groups.hosmer_lemeshow.p),
        )
    if len(analysed.patterns):
        yield shown_in(
            msg("Residuals and influence were examined over covariate patterns."),
            "delta_chi2",
            "delta_deviance",
            "delta_beta",
            "bubbles",
            "extreme_patterns",
            "pearson_residuals",
            "deviance_residuals",
            "leverage",
        )
    yield AUC_METHOD
    if analysed.roc.clustered:
        yield shown_in(
            msg("The intervals of the area and of the measures of accuracy were widened by their design effects."),
            "auc",
            "accuracy",
            "roc",
            "roc_sentences",
        )
