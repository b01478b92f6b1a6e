"""An outcome that counts events, over a person-time or not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.core.errors import Refusal, never_varies
from analysis.core.text import Text, msg, plural
from analysis.data.follow_up import unit_of
from analysis.data.names import words_of
from analysis.data.table import Column, Kind
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.models.outcome import Outcome, few_events_notice
from analysis.models.person_time import no_duration
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

_PERSON_TIME = {
    "days": (msg("person-day"), msg("person-days")),
    "weeks": (msg("person-week"), msg("person-weeks")),
    "months": (msg("person-month"), msg("person-months")),
    "years": (msg("person-year"), msg("person-years")),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Count(Outcome):
    # Each row's person-time; ones where there is none.
    times: Floats
    # Predictions are for this much of it.
    per: float = 1.0

    is_multiplicative = True
    effect_title = msg("Rate ratio")
    effect_name = msg("rate ratio")
    the_effect = msg("the rate ratio")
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

    @property
    def denominator(self) -> Text:
        return msg("on average")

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
        yield plural(
            "There was {n} event: {rate} {per}.",
            "There were {n} events: {rate} {per}.",
            round(self._total(weights)),
            rate=rate,
            per=self.denominator,
        )

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        return few_events_notice(self._total(weights), slopes)

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        return effects, None


@dataclass(frozen=True, eq=False, kw_only=True)
class Rate(Count):
    # One of them, and several.
    time_unit: tuple[Text, Text]

    adjusted_title = msg("Adjusted rates")
    formula = "ln(E({y}) / t)"

    @property
    def denominator(self) -> Text:
        if self.per == 1:
            return msg("per {unit}", unit=self.time_unit[0])
        return msg("per {per:integer} {unit}", per=self.per, unit=self.time_unit[1])

    @property
    def prediction_title(self) -> Text:
        return msg("Rate {per}", per=self.denominator)


def rows_with_time(sample: Sample, spec: ModelSpec) -> Sample:
    sample = sample.weighted_by(spec.weights)
    if not spec.person_time:
        return sample
    column = sample[spec.person_time]
    if column.kind is Kind.DATE:
        raise no_duration(column)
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
    return Rate(name, title, values, times=time.numbers, per=per, time_unit=_time_unit(time))


def _time_unit(time: Column) -> tuple[Text, Text]:
    """Catheter-days are not person-days."""
    if len(words_of(time.unit)) < 2 and (unit := unit_of(time)):
        return _PERSON_TIME[unit]
    if time.unit:
        return time.unit.removesuffix("s"), time.unit
    return msg("unit of {name}", name=time.title), msg("units of {name}", name=time.title)
