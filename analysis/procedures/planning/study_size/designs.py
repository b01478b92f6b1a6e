"""Each planned test: its statistic, the effect that it looks for, and its words."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from analysis.core.options import changed
from analysis.core.text import Text, compose, msg
from analysis.estimators.power import Statistic, null_risks, risk_difference_se
from analysis.procedures.planning.study_size.options import RAREST, StudySizeOptions
from analysis.procedures.planning.study_size.recruiting import PlannedStudy, percent

Span = tuple[float, float]


@dataclass(frozen=True)
class PlannedTest(ABC):
    options: StudySizeOptions

    @abstractmethod
    def statistic(self, study: PlannedStudy) -> Statistic: ...

    @property
    @abstractmethod
    def spans(self) -> list[Span]:
        """On each side: from no effect, or no margin, to the largest that is possible."""

    @abstractmethod
    def with_target(self, value: float) -> StudySizeOptions:
        """With this effect or, for non-inferiority, this margin."""

    @property
    @abstractmethod
    def effect(self) -> Text:
        """Within a sentence."""

    @property
    def margin(self) -> Text:
        return compose("{x:short}", x=self.options.margin)

    @property
    @abstractmethod
    def method(self) -> Text: ...

    def rarest_count(self, study: PlannedStudy) -> float:
        """The smallest of the expected counts on which a normal approximation rests."""
        return np.inf

    def power(self, study: PlannedStudy) -> float:
        return self.statistic(study).power(self.options.alpha, two_sided=not self.options.has_margin)

    def _distance(self, effect: float, margin: float) -> float:
        harm = effect if self.options.worse == "higher" else -effect
        return margin - harm if self.options.has_margin else abs(effect)


class TwoMeans(PlannedTest):
    def statistic(self, study: PlannedStudy) -> Statistic:
        se = self.options.sd * np.sqrt(sum(1 / count for count in study.effective))
        df = study.df(sum(study.analysed) - len(study.analysed))
        return Statistic(self._distance(self.options.difference, self.options.margin), se, se, df)

    @property
    def spans(self) -> list[Span]:
        return [(0, abs(self.options.difference) + 1000 * self.options.sd)]

    def with_target(self, value: float) -> StudySizeOptions:
        return changed(self.options, **{"margin" if self.options.has_margin else "difference": value})

    @property
    def effect(self) -> Text:
        said = {"difference": self.options.difference, "sd": self.options.sd}
        if self.options.design == "means":
            return msg("a difference in means of {difference:short} (standard deviation {sd:short})", **said)
        return msg("a mean difference of {difference:short} (standard deviation of the differences {sd:short})", **said)

    @property
    def method(self) -> Text:
        if self.options.design == "means":
            return msg("The study’s size was calculated for Student’s t test, from the noncentral t distribution.")
        return msg("The study’s size was calculated for the paired t test, from the noncentral t distribution.")


class Proportions(PlannedTest):
    def statistic(self, study: PlannedStudy) -> Statistic:
        options, sizes = self.options, (study.effective[0], study.effective[1])
        risks, gap = options.risks, options.has_margin * options.risk_margin * (1 if options.worse == "higher" else -1)
        se, null_se = (risk_difference_se(each, sizes) for each in (risks, null_risks(risks, sizes, gap)))
        return Statistic(self._distance(risks[1] - risks[0], options.risk_margin), se, null_se, study.df(np.inf))

    @property
    def spans(self) -> list[Span]:
        control = self.options.risks[0]
        return [(0, 0.99)] if self.options.has_margin else [(control, RAREST), (control, 1 - RAREST)]

    def with_target(self, value: float) -> StudySizeOptions:
        if self.options.has_margin:
            return changed(self.options, risk_margin=value)
        return changed(self.options, risks=(self.options.risks[0], value))

    @property
    def effect(self) -> Text:
        control, treated = map(percent, self.options.risks)
        return msg("a risk of {treated} against {control} in controls", treated=treated, control=control)

    @property
    def margin(self) -> Text:
        return msg("{x:short} percentage points", x=100 * self.options.risk_margin)

    @property
    def method(self) -> Text:
        if self.options.has_margin:
            return msg("The study’s size was calculated for Farrington and Manning’s score test of two proportions.")
        return msg("The study’s size was calculated for the chi-square test, without continuity correction.")

    def rarest_count(self, study: PlannedStudy) -> float:
        risk = float(np.average(self.options.risks, weights=study.analysed))
        return min(study.analysed) * min(risk, 1 - risk)


class PairedProportions(PlannedTest):
    def statistic(self, study: PlannedStudy) -> Statistic:
        (first, second), (pairs,) = self.options.discordant, study.effective
        se, null_se = np.sqrt(np.array([first + second - (first - second) ** 2, first + second]) / pairs)
        return Statistic(abs(first - second), se, null_se, study.df(np.inf))

    @property
    def spans(self) -> list[Span]:
        first = self.options.discordant[0]
        return [(first, RAREST), (first, 1 - first)] if first < 0.5 else [(1 - first, RAREST)]

    def with_target(self, value: float) -> StudySizeOptions:
        return changed(self.options, discordant=(self.options.discordant[0], value))

    @property
    def effect(self) -> Text:
        first, second = map(percent, self.options.discordant)
        return msg(
            "a change from no to yes in {second} of pairs against {first} from yes to no", first=first, second=second
        )

    @property
    def method(self) -> Text:
        return msg("The study’s size was calculated for McNemar’s test, by Connor’s formula.")

    def rarest_count(self, study: PlannedStudy) -> float:
        return study.analysed[0] * sum(self.options.discordant) / 2


class Survival(PlannedTest):
    def events(self, study: PlannedStudy) -> float:
        """Expected, under proportional hazards."""
        risk = self.options.control_risk
        return float(
            np.dot(study.analysed, (1, 1) if risk is None else (risk, 1 - (1 - risk) ** self.options.hazard_ratio))
        )

    def statistic(self, study: PlannedStudy) -> Statistic:
        options, share, effect = (
            self.options,
            study.analysed[0] / sum(study.analysed),
            np.log(self.options.hazard_ratio),
        )
        se = np.sqrt(study.design_effect / (self.events(study) * share * (1 - share)))
        distance = np.log(options.hazard_margin) - effect if options.has_margin else abs(effect)
        return Statistic(distance, se, se, study.df(np.inf))

    @property
    def spans(self) -> list[Span]:
        return [(1, 100)] if self.options.has_margin else [(1, 0.01), (1, 100)]

    def with_target(self, value: float) -> StudySizeOptions:
        return changed(self.options, **{"hazard_margin" if self.options.has_margin else "hazard_ratio": value})

    @property
    def effect(self) -> Text:
        ratio, risk = self.options.hazard_ratio, self.options.control_risk
        if risk is None:
            return msg("a hazard ratio of {ratio:.3g}", ratio=ratio)
        return msg(
            "a hazard ratio of {ratio:.3g} (with the event in {risk} of controls)", ratio=ratio, risk=percent(risk)
        )

    @property
    def margin(self) -> Text:
        return compose("{x:.3g}", x=self.options.hazard_margin)

    @property
    def method(self) -> Text:
        return msg("The study’s size was calculated for the log-rank test, by Schoenfeld’s formula.")

    def rarest_count(self, study: PlannedStudy) -> float:
        return self.events(study) * min(study.analysed) / sum(study.analysed) / 2


TESTS: dict[str, type[PlannedTest]] = {
    "means": TwoMeans,
    "paired_means": TwoMeans,
    "proportions": Proportions,
    "paired_proportions": PairedProportions,
    "survival": Survival,
}
