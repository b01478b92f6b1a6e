"""A yes/no outcome, under each of its links, from single patients or from counts of events."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Action, Value, changed, with_variable
from analysis.core.text import Message, Text, compose, msg, plural
from analysis.data.levels import default_event, event_index, strays_of
from analysis.data.table import Column, Kind
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LOG, LOGIT, PROBIT, Link
from analysis.models.outcome import COMMON_OUTCOME, RARE, RARE_OUTCOME, Outcome, few_events_notice
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

FEWEST_COUNTS, MOST_CODES = 4, 20


@dataclass(frozen=True, eq=False)
class YesNo(Outcome):
    # The variable and its event. The title leaves out an event that is only “yes”.
    event_title: Text | None = None

    link: ClassVar[Link]
    prediction_style = "percent"
    adjusted_title = msg("Adjusted risks")
    marginal_titles = msg("Risk ratio"), msg("Risk difference")

    @property
    def events(self) -> Floats:
        return self.values

    def natural(self, predictor: Floats) -> Floats:
        return self.link.risk(predictor)

    def expected(self, predictor: Floats) -> tuple[Floats, Floats]:
        return self.link.risk(predictor), self.link.slope(predictor)

    def predictor(self, expected: Floats) -> Floats:
        return self.link.predictor(expected)

    @property
    def prediction_title(self) -> Text:
        return msg("Predicted risk")

    def _counts(self, weights: Floats | None) -> tuple[int, int]:
        """Of events, and of patients."""
        if weights is None:
            return round(self.values.sum()), len(self.values)
        return round(float(weights @ self.values)), round(weights.sum())

    def facts(self, weights: Floats | None) -> Iterator[Text]:
        events, count = self._counts(weights)
        if weights is not None:
            yield msg("The rows stand for {n} patients.", n=count)
        said = {"share": events / count, "event": self.event_title or self.title}
        yield plural(
            "{n} event ({share:percent}): “{event}”.", "{n} events ({share:percent}): “{event}”.", events, **said
        )

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        events, count = self._counts(weights)
        return few_events_notice(min(events, count - events), slopes)


class Odds(YesNo):
    link = LOGIT
    is_multiplicative = True
    effect_title = msg("Odds ratio")
    effect_name = msg("odds ratio")
    the_effect = msg("the odds ratio")
    predictor_title: ClassVar[Text | None] = msg("Logit")
    formula = "logit P({y})"
    table_wording = msg("Odds ratios of {outcome}")
    effect_wording = msg(
        "{opening}, the odds of “{outcome}” are multiplied by {value} (95% CI {low} to {high}; p {p:p_is})."
    )

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        if np.average(self.values, weights=weights) < RARE:
            return effects, RARE_OUTCOME
        return np.sqrt(effects), COMMON_OUTCOME


class Probit(YesNo):
    link = PROBIT
    effect_title = msg("Change in probit")
    effect_name = msg("change in probit")
    the_effect = msg("the change in probit")
    predictor_title = msg("Probit")
    formula = "probit P({y})"

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        return self._shift_sentence(opening, msg("the probit of “{outcome}”", outcome=self.title), value, low, high, p)

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        return np.exp(0.8 * effects), msg("The change in probit was turned into a risk ratio as exp(0.8 × change).")


class Risk(YesNo):
    link = LOG
    is_multiplicative = True
    effect_title = msg("Risk ratio")
    effect_name = msg("risk ratio")
    the_effect = msg("the risk ratio")
    predictor_title = msg("Logarithm")
    formula = "ln P({y})"
    marginal_titles = msg("Ratio of the adjusted risks"), msg("Risk difference")
    table_wording = msg("Risk ratios of {outcome}")
    effect_wording = msg(
        "{opening}, the risk of “{outcome}” is multiplied by {value} (95% CI {low} to {high}; p {p:p_is})."
    )

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        return effects, None


BY_LINK: dict[str, type[YesNo]] = {"logit": Odds, "probit": Probit, "log": Risk}


def read_yes_no(sample: Sample, name: str, event: Value | None, link: str = "logit") -> YesNo:
    values, event_title = sample.events(name, event)
    column = sample.factor(name)
    is_yes = len(column.levels) == 2 and default_event(column) == event_index(column, event)
    title = column.title if is_yes else compose("{name} ({event})", name=column.title, event=event_title)
    return BY_LINK[link](name, title, values, event_title=msg("{name}: {level}", name=column.title, level=event_title))


def counted_rows(sample: Sample, spec: ModelSpec) -> Sample:
    """With `trials`, each row becomes two weighted ones, its events and its non-events, so that nothing else need know
    of groups. The outcome then holds 1 and 0."""
    if spec.trials and spec.weights:
        raise Refusal(msg("Give either a group size or frequency weights, not both."))
    if not spec.trials:
        return sample.weighted_by(spec.weights)
    sample = sample.weighted_by(spec.trials)
    events, column = sample.counts(spec.outcome), sample[spec.outcome]
    counts = np.concatenate([events, sample.counts(spec.trials) - events])
    if counts.min() < 0:
        raise Refusal(
            msg("In some rows “{events}” is larger than “{size}”.", events=column.title, size=sample[spec.trials].title)
        )
    filled = np.flatnonzero(counts)
    values = (filled < len(sample)).astype(np.float64)
    if values.min() == values.max():
        raise never_varies(column.title)
    split = sample.take(filled % len(sample))
    outcome = Column(column.name, Kind.CONTINUOUS, values, label=column.label)
    return replace(split.with_columns(outcome), weights=counts[filled])


def counted_outcome(sample: Sample, spec: ModelSpec) -> YesNo:
    """Of the rows that `counted_rows` gives."""
    if not spec.trials:
        _refuse_a_count(sample, spec)
        return read_yes_no(sample, spec.outcome, spec.event, spec.link)
    return BY_LINK[spec.link](spec.outcome, sample[spec.outcome].title, sample[spec.outcome].numbers)


def _refuse_a_count(sample: Sample, spec: ModelSpec) -> None:
    """One value against those below and above it means nothing. Three values may well be a status."""
    column = sample[spec.outcome]
    if column.kind is not Kind.CONTINUOUS or np.ptp(column.numbers) < FEWEST_COUNTS - 1:
        return
    factor = sample.factor(spec.outcome)
    if len(factor.levels) < FEWEST_COUNTS or strays_of(factor):
        return
    if spec.event is not None and factor.level_index(spec.event) in (0, len(factor.levels) - 1):
        return
    message = msg(
        "“{name}” holds {n} different numbers, so it is not a yes/no outcome. Choose the model that suits it, or "
        "recode it into two groups.",
        name=column.title,
        n=len(factor.levels),
    )
    suited = Action(
        msg("Use the model that suits it"), changed(spec.setting("model", "linear").spec, model=""), "any_outcome"
    )
    codes = Action(msg("They are codes for categories"), with_variable(spec, spec.outcome, type="categorical"))
    raise Refusal(message, replies=(suited, *[codes] * (len(factor.levels) <= MOST_CODES)))
