"""The two responses that several families share, and how predictions of each are judged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.core.text import Text, msg
from analysis.design.matrix import Profile
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LOGIT
from analysis.estimators.performance import AUC, SLOPE, measured_performance, performance
from analysis.models.family import Family, Fitted
from analysis.models.fitted import FittedModel
from analysis.models.outcome import LogMeasured, Measured, Outcome, read_measurement
from analysis.models.spec import ModelSpec
from analysis.models.yes_no import BY_LINK, counted_outcome, counted_rows

# A risk that has rounded to 0 or 1 still needs a logit.
SMALLEST_RISK = 1e-15


class MeasuredFamily(Family[Fitted]):
    performance_titles: tuple[Text, ...] = (
        "R²",
        msg("Root mean squared error"),
        msg("Calibration slope"),
        msg("Mean error"),
    )
    performance_help = msg(
        "R² is the share of the variance that the predictions explain. A slope below 1 says that they are too "
        "extreme, as after overfitting. A mean error above 0 says that they are too low."
    )

    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return LogMeasured if spec.log_outcome else Measured

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_measurement(sample, spec.outcome, log=spec.log_outcome)

    def predictors(self, model: FittedModel[Any], profile: Profile, count: int) -> Floats:
        return self.predict(model, profile, count)[0]

    def performance(self, predictors: Floats, outcome: Outcome, *weightings: Floats) -> list[Floats]:
        return [measured_performance(predictors, outcome.values, weights) for weights in weightings]

    def judgement(self, how: Text, measures: Sequence[Text]) -> Text:
        return msg(
            "Judged {how}, the model had an R² of {r2} and a typical error of {error}.",
            how=how,
            r2=measures[0],
            error=measures[1],
        )


class YesNoFamily(Family[Fitted]):
    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return BY_LINK[spec.link]

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        return counted_rows(sample, spec)

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return counted_outcome(sample, spec)


class RiskFamily(YesNoFamily[Fitted]):
    """It predicts a risk, as a model of matched sets does not."""

    performance_titles: tuple[Text, ...] = (
        msg("Area under the ROC curve (AUC)"),
        msg("Brier score"),
        msg("Calibration slope"),
        msg("Calibration intercept"),
        msg("Somers’ Dxy"),
        msg("Nagelkerke’s R²"),
    )
    performance_help = msg(
        "The Brier score is the mean squared gap between risk and outcome: lower is better. A slope below 1 says that "
        "the risks are too extreme, as after overfitting. An intercept above 0 says that they are too low on average."
    )

    def predictors(self, model: FittedModel[Any], profile: Profile, count: int) -> Floats:
        risks = self.predict(model, profile, count)[0].clip(SMALLEST_RISK, 1 - SMALLEST_RISK)
        return np.round(LOGIT.predictor(risks), 11)

    def performance(self, predictors: Floats, outcome: Outcome, *weightings: Floats) -> list[Floats]:
        return performance(predictors, outcome.values, *weightings)

    def judgement(self, how: Text, measures: Sequence[Text]) -> Text:
        return msg(
            "Judged {how}, the model had an AUC of {area} and a calibration slope of {slope}.",
            how=how,
            area=measures[AUC],
            slope=measures[SLOPE],
        )
