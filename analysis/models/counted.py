"""An outcome that counts events, over a person-time or not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.core.errors import Refusal, never_varies
from analysis.core.text import Text, msg
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.models.outcome import Outcome, few_events_notice
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice


@dataclass(frozen=True, eq=False, kw_only=True)
class Count(Outcome):
    # Each row's person-time; ones where there is none.
    times: Floats
    # Predictions are for this much of it.
    per: float = 1.0

    is_multiplicative = True
    effect_title = msg("Rate ratio")
    effect_name = msg("rate ratio")
    predictor_title = msg("Logarithm")
    formula = "ln E({y})"
    marginal_titles = msg("Ratio of the adjusted figures"), msg("Difference")
    table_wording = msg("Rate ratios of {outcome}")
    effect_wording = msg(
        "{opening}, the rate of {outcome} is multiplied by {value} (95% CI {low} to {high}; p {p:p_is})."
    )

    @property
    def has_two_values(self) -> bool:
        return False

    @property
    def events(self) -> Floats:
        return self.values

    def natural(self, predictor: Floats) -> Floats:
        return self.per * np.exp(predictor)

    def expected(self, predictor: Floats) -> tuple[Floats, Floats]:
        return self.natural(predictor), self.natural(predictor)

    def predictor(self, expected: Floats) -> Floats:
        return np.log(expected / self.per)

    def _total(self, weights: Floats | None) -> float:
        return float(self.values.sum() if weights is None else weights @ self.values)

    def facts(self, weights: Floats | None) -> Iterator[Text]:
        rate = self.per * np.average(self.values, weights=weights) / np.average(self.times, weights=weights)
        yield msg(
            "Events in all: {n}. {measure}: {rate}.",
            n=round(self._total(weights)),
            measure=self.prediction_title,
            rate=rate,
        )

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        return few_events_notice(self._total(weights), slopes)

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        return effects, None


@dataclass(frozen=True, eq=False, kw_only=True)
class Rate(Count):
    time_unit: Text

    adjusted_title = msg("Adjusted rates")
    formula = "ln(E({y}) / t)"

    @property
    def prediction_title(self) -> Text:
        return msg("Rate per {per:exact} {unit} of follow-up", per=self.per, unit=self.time_unit)


def rows_with_time(sample: Sample, spec: ModelSpec) -> Sample:
    sample = sample.weighted_by(spec.weights)
    if not spec.person_time:
        return sample
    column = sample[spec.person_time]
    if (wrong := (column.numbers < 0) | ((column.numbers == 0) & (sample.counts(spec.outcome) > 0))).any():
        message = msg(
            "The person-time “{name}” must be above zero wherever there are events, and never below.", name=column.title
        )
        raise Refusal(message, rows=tuple(sample.table.rows[wrong].tolist()))
    return sample.without(column.numbers == 0, msg("no person-time"))


def read_count(sample: Sample, spec: ModelSpec) -> Count:
    name, title, values = spec.outcome, sample[spec.outcome].title, sample.counts(spec.outcome)
    if not values.any() or (values.min() == values.max() and not spec.person_time):
        raise never_varies(title)
    if not spec.person_time:
        return Count(name, title, values, times=np.ones(len(values)))
    time = sample[spec.person_time]
    rate = (sample.frequencies @ values) / (sample.frequencies @ time.numbers)
    per = next((per for per in (1, 100, 1000, 10_000, 100_000) if rate * per >= 1), 1_000_000)
    unit = time.unit or msg("units ({name})", name=time.title)
    return Rate(name, title, values, times=time.numbers, per=per, time_unit=unit)
