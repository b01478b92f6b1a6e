"""A model's outcome: its values, the scale on which terms act on it, and the words for their effects."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal, never_varies
from analysis.core.memory import cached_property
from analysis.core.number_format import ratio_style
from analysis.core.text import Message, Text, compose, msg, number
from analysis.design.forms import require_positive
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.results.decimals import difference_style, recorded_decimals, summary_decimals
from analysis.results.result import Notice

ROWS_FOR_EACH_COEFFICIENT = 10
RARE = 0.15
RARE_OUTCOME = msg("The outcome is rare (under 15%), so the ratio was read as a risk ratio.")
COMMON_OUTCOME = msg("The outcome is common, so the square root of the odds ratio was read as a risk ratio.")


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    name: str
    # The variable's title, with its event where it has one: "Low birth weight = 1".
    title: Text
    # As they are fitted: logarithms on the log scale, 0 and 1 for an event.
    values: Floats
    unit: str = ""

    # Effects are read as ratios, by taking the exponential.
    is_multiplicative: ClassVar[bool] = False
    effect_title: ClassVar[Text]
    # The same, within a sentence, and with its article, which has a gender in French.
    effect_name: ClassVar[Text]
    the_effect: ClassVar[Text]
    # What `table_title` and `effect_sentence` fill in.
    table_wording: ClassVar[Message] = msg("Effects on {outcome}")
    effect_wording: ClassVar[Message]
    # The linear predictor's name, where it is not the prediction itself, and its formula.
    predictor_title: ClassVar[Text | None] = None
    formula: ClassVar[str] = "{y}"
    prediction_style: ClassVar[str] = "precise"
    adjusted_title: ClassVar[Text] = msg("Adjusted means")
    # The names of the ratio and the difference of two averaged predictions, where the effect is neither.
    marginal_titles: ClassVar[tuple[Text, Text] | None] = None

    def take(self, rows: NDArray[Any]) -> Self:
        arrays = {name: held[rows] for name, held in vars(self).items() if isinstance(held, np.ndarray)}
        return replace(self, **arrays)

    def equations(self) -> Sequence["Outcome"]:
        """What each equation of the fit models, where it has several."""
        return ()

    def rivals(self) -> Sequence["Outcome"]:
        """What else ends follow-up, and needs a model of its own on the same terms."""
        return ()

    def shares(self) -> Sequence["Outcome"]:
        """The categories whose shares are predicted, where it has several."""
        return ()

    @property
    def events(self) -> Floats | None:
        """The number of events in each row, for an outcome that has any."""
        return None

    @property
    def owners(self) -> NDArray[np.intp] | None:
        """Each row's patient, where rows are the successive pieces of a patient's record."""
        return None

    def headcount(self, inside: NDArray[np.bool_], weights: Floats | None) -> int:
        """The patients that these rows stand for."""
        if self.owners is not None:
            return len(np.unique(self.owners[inside]))
        return int(np.count_nonzero(inside)) if weights is None else round(float(weights @ inside))

    @property
    def has_two_values(self) -> bool:
        return not ((self.values > self.values.min()) & (self.values < self.values.max())).any()

    @property
    def subject(self) -> Text:
        """What a sentence calls it."""
        return self.title

    @property
    def title_with_unit(self) -> Text:
        return compose("{name} ({unit})", name=self.title, unit=self.unit) if self.unit else self.title

    def amount(self, size: float | Text) -> Text:
        return compose("{x}\u00a0{unit}" if self.unit else "{x}", x=size, unit=self.unit)

    @cached_property
    def _decimals(self) -> int:
        """Those of its mean."""
        return summary_decimals(recorded_decimals(self.values), float(self.values.std()))

    def effect_style(self, low: float, high: float, is_ratio: bool | None = None) -> str:
        """One for an effect and its limits, so that sentences, tables and figures print the same digits."""
        is_ratio = self.is_multiplicative if is_ratio is None else is_ratio
        return ratio_style(low, high) if is_ratio else difference_style(self._decimals, low, high)

    def written(self, value: float, low: float, high: float, is_ratio: bool | None = None) -> dict[str, Text]:
        """An effect and its limits, for a sentence."""
        style = self.effect_style(low, high, is_ratio)
        size, *limits = (number(x, style) for x in (value, low, high))
        return {"value": size if style.startswith("ratio") else self.amount(size), "low": limits[0], "high": limits[1]}

    def natural(self, predictor: Floats) -> Floats:
        """From the linear predictor to a risk, a mean or a geometric mean."""
        return predictor

    def expected(self, predictor: Floats) -> tuple[Floats, Floats]:
        """From the linear predictor to what is averaged over patients, with its derivative."""
        return predictor, np.ones(len(predictor))

    def predictor(self, expected: Floats) -> Floats:
        """The inverse of `expected`."""
        return expected

    @property
    def prediction_title(self) -> Text:
        return msg("Mean of {outcome}", outcome=self.title_with_unit)

    @property
    def table_title(self) -> Text:
        return self.table_wording.given(outcome=self.subject)

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        """An effect and its limits, on the scale on which they are read."""
        return self.effect_wording.given(opening=opening, outcome=self.title, p=p, **self.written(value, low, high))

    @abstractmethod
    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        """For an E-value: effects as they are read, turned into risk ratios, and how (VanderWeele and Ding 2017)."""

    def facts(self, weights: Floats | None) -> Iterable[Text]:
        return ()

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        """Too little information for this many coefficients."""
        count = len(self.values) if weights is None else weights.sum()
        if count >= ROWS_FOR_EACH_COEFFICIENT * slopes:
            return None
        finding = msg("There are only {ratio:.1f} rows for each coefficient.", ratio=count / slopes)
        why = msg("Below about ten, the model follows the noise of this sample, and R² flatters it. Use fewer terms.")
        return Notice("few_rows", finding, why)

    def _shift_sentence(self, opening: Text, what: Text, value: float, low: float, high: float, p: float) -> Message:
        written = self.written(abs(value), low, high)
        said = {"opening": opening, "outcome": what, "size": written.pop("value"), "p": p, **written}
        if value < 0:
            return msg(
                "{opening}, {outcome} is lower by {size} (95% CI of the change {low} to {high}; p {p:p_is}).", **said
            )
        return msg(
            "{opening}, {outcome} is higher by {size} (95% CI of the change {low} to {high}; p {p:p_is}).", **said
        )


def few_events_notice(events: float, slopes: int, why: Message | None = None) -> Notice | None:
    if events >= ROWS_FOR_EACH_COEFFICIENT * slopes:
        return None
    finding = msg("Only {ratio:.1f} events for each parameter; ten are advised.", ratio=events / slopes)
    why = why or msg("Effects tend to be exaggerated, and the model to do worse on new patients. Use fewer terms.")
    return Notice("few_events", finding, why)


class Measured(Outcome):
    effect_title = msg("Difference in means")
    effect_name = msg("difference in means")
    the_effect = msg("the difference in means")

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        return self._shift_sentence(opening, msg("the mean of {outcome}", outcome=self.title), value, low, high, p)

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        shifts = np.log(effects) if self.is_multiplicative else effects
        ratios = np.exp(0.91 * shifts / np.sqrt(np.cov(self.values, aweights=weights)))
        return ratios, msg("The difference was turned into a risk ratio as exp(0.91 × difference / SD).")


class LogMeasured(Measured):
    is_multiplicative = True
    effect_title = msg("Ratio of geometric means")
    effect_name = msg("ratio of geometric means")
    the_effect = msg("the ratio of geometric means")
    predictor_title = msg("Logarithm")
    formula = "ln({y})"

    def natural(self, predictor: Floats) -> Floats:
        return np.exp(predictor)

    @property
    def prediction_title(self) -> Text:
        return msg("Geometric mean of {outcome}", outcome=self.title_with_unit)

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        return msg(
            "{opening}, the geometric mean of {outcome} changes by {value:+.1%} "
            "(95% CI {low:+.1%} to {high:+.1%}; p {p:p_is}).",
            opening=opening,
            outcome=self.title,
            value=value - 1,
            low=low - 1,
            high=high - 1,
            p=p,
        )

    def facts(self, weights: Floats | None) -> Iterable[Text]:
        return (msg("The outcome is on the log scale: coefficients, residuals and the fit refer to its logarithm."),)


def read_measurement(sample: Sample, name: str, *, log: bool = False) -> Measured:
    column = sample[name]
    if len(column.levels) == 2 and column.has_worded_levels:
        raise Refusal(msg("“{name}” has two categories: choose a model for a yes/no outcome.", name=column.title))
    values = column.numbers
    if values.min() == values.max():
        raise never_varies(column.title)
    if not log:
        return Measured(name, column.title, values, column.unit)
    require_positive(column.title, values.min())
    return LogMeasured(name, column.title, np.log(values), column.unit)
