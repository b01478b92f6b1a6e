"""What a logistic result says of itself: its facts, and its methods for a report."""

from collections.abc import Iterator

from analysis.blocks.roc.blocks import AUC_METHOD
from analysis.core.text import Text, msg
from analysis.estimators.patterns import RiskGroups
from analysis.procedures.regression.logistic.analysed import Analysed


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
        yield msg("Each term was tested as a whole by Wald and likelihood-ratio tests.")
    if groups is not None and groups.hosmer_lemeshow.df:
        yield msg("Fit was assessed by the Hosmer–Lemeshow test ({groups} groups).", groups=len(groups.trials))
    if len(analysed.patterns):
        yield msg("Residuals and influence were examined over covariate patterns.")
    yield AUC_METHOD
    if analysed.roc.clustered:
        yield msg("The intervals of the area and of the measures of accuracy were widened by their design effects.")
