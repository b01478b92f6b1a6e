"""From the patients recruited to the information that they bring, through drop-out and clusters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg
from analysis.design.sample import NO_DATA
from analysis.estimators.power import design_effect, rounded_up, smallest
from analysis.procedures.planning.study_size.options import DESIGNS, TWO_GROUPS, StudySizeOptions
from analysis.results.result import Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

FEW_CLUSTERS = 8
CURVE_POINTS = 60


@dataclass(frozen=True)
class PlannedStudy:
    options: StudySizeOptions
    # In each group, the controls first. Where only events are counted, these are events.
    analysed: tuple[float, ...]
    recruited: tuple[float, ...]

    @classmethod
    def of_total(cls, options: StudySizeOptions, total: float) -> "PlannedStudy":
        shares = np.array([1, options.ratio][: 1 + (options.design in TWO_GROUPS)])
        recruited = total * shares / shares.sum()
        return cls(options, tuple(recruited * _staying(options)), tuple(recruited))

    @classmethod
    def of_units(cls, options: StudySizeOptions, units: int) -> "PlannedStudy":
        """Of this many events; or clusters, or patients analysed, in the first group."""
        if options.counts_events:
            return cls.of_total(options, units)
        counts = [units, rounded_up(units * options.ratio)][: 1 + (options.design in TWO_GROUPS)]
        if options.together > 1:
            recruited = tuple(count * options.together for count in counts)
            return cls(options, tuple(count * _staying(options) for count in recruited), recruited)
        return cls(options, tuple(counts), tuple(rounded_up(count / _staying(options)) for count in counts))

    @classmethod
    def given(cls, options: StudySizeOptions) -> "PlannedStudy":
        study = cls.of_total(options, round(options.events if options.counts_events else options.patients))
        if not options.counts_events and min(*study.analysed, *study.clusters) < 2:
            raise Refusal(msg("That is too few: each group needs two patients, or two clusters, to analyse."))
        return study

    @classmethod
    def smallest(cls, options: StudySizeOptions, is_enough: Callable[["PlannedStudy"], bool]) -> "PlannedStudy":
        units = smallest(lambda units: is_enough(cls.of_units(options, units)), 2)
        if units is None:
            raise Refusal(msg("No study could be large enough. Check the effect, and its unit."))
        return cls.of_units(options, units)

    @property
    def total(self) -> int:
        return round(sum(self.recruited))

    @property
    def clusters(self) -> tuple[float, ...]:
        return tuple(count / self.options.together for count in self.recruited)

    @property
    def design_effect(self) -> float:
        options = self.options
        size = options.together * _staying(options)
        return design_effect(size, options.icc, options.cluster_variation) if options.together > 1 else 1

    @property
    def effective(self) -> tuple[float, ...]:
        """As many independent patients as would tell the same."""
        return tuple(count / self.design_effect for count in self.analysed)

    def df(self, otherwise: float) -> float:
        """With clusters, it is they that measure the variance."""
        return sum(self.clusters) - len(self.clusters) if self.options.together > 1 else otherwise

    def around(self) -> list["PlannedStudy"]:
        """From a small study to one of over twice this size, for a curve."""
        least = 1 if self.options.counts_events else 2 * self.options.together * len(self.recruited)
        totals = np.linspace(min(max(least, self.total / 10), self.total), 2.2 * self.total, CURVE_POINTS)
        return [self.of_total(self.options, total) for total in np.union1d(totals.round(), self.total)]


def _staying(options: StudySizeOptions) -> float:
    return 1 if options.counts_events else 1 - options.drop_out


def percent(share: float) -> Text:
    return msg("{x:short}%", x=100 * share)


def patients(counts: tuple[float, ...]) -> Text:
    first, last, total = round(counts[0]), round(counts[-1]), round(sum(counts))
    if len(counts) == 1:
        return msg("{n} patients", n=total)
    if first == last and total == 2 * first:
        return msg("{n} patients in each group ({total} in all)", n=first, total=total)
    return msg(
        "{first} controls and {last} treated patients ({total} in all)", first=first, last=total - first, total=total
    )


def allowances(study: PlannedStudy) -> Iterator[Text]:
    options = study.options
    if options.together > 1:
        yield msg(
            "This allows for {clusters:short} clusters of {size} patients, with an intraclass correlation of "
            "{icc:exact} (design effect {effect:.2f}).",
            clusters=sum(study.clusters),
            size=options.together,
            icc=options.icc,
            effect=study.design_effect,
        )
        if options.cluster_variation:
            yield msg(
                "The clusters’ sizes have a coefficient of variation of {cv:exact}.", cv=options.cluster_variation
            )
    if _staying(options) < 1:
        yield msg(
            "With a drop-out of {share}, this means recruiting {patients}.",
            share=percent(options.drop_out),
            patients=patients(study.recruited),
        )


def size_table(study: PlannedStudy, more: dict[Field, Any]) -> ResultTable:
    """A row for each group and one for all; `more` are figures of the whole study."""
    options = study.options
    columns = {
        Field("analysed", msg("To analyse"), "integer"): study.analysed * (not options.counts_events),
        Field("recruited", msg("To recruit"), "integer"): study.recruited * (_staying(options) < 1),
        Field("clusters", msg("Clusters"), "short"): study.clusters * (options.together > 1),
    }
    columns = {field: counts for field, counts in columns.items() if counts}
    names = (msg("Controls"), msg("Treated")) if columns and len(study.analysed) > 1 else ()
    rows = [
        {"group": name, **{field.key: counts[at] for field, counts in columns.items()}} for at, name in enumerate(names)
    ]
    whole = {field.key: sum(counts) for field, counts in columns.items()} | {
        field.key: cell for field, cell in more.items()
    }
    # The power is that of both groups together, yet belongs with each group's size.
    rows = [row | {key: whole[key] for key in whole if key == "power"} for row in rows]
    reading = msg(
        "These figures are as good as their assumptions: try others, and plan for the less favourable. They are for "
        "a study that is still to be done. After it, read the confidence interval."
    )
    fields = Field("group", msg("Group"), "text"), *columns, *more
    return ResultTable("size", msg("Size of the study"), fields, [*rows, {"group": msg("All"), **whole}], reading)


def planned(
    study: PlannedStudy, sentences: list[Text], blocks: list[Block], methods: list[Text], notices: list[Notice]
) -> Result:
    options = study.options
    if options.together > 1:
        methods = [*methods, msg("Variances were multiplied by the design effect of the clusters.")]
        if sum(study.clusters) < FEW_CLUSTERS:
            finding = msg("There are only {n:short} clusters.", n=sum(study.clusters))
            why = msg("So few may differ by chance, and hardly measure their own variance. Prefer more, smaller ones.")
            notices = [*notices, Notice("few_clusters", finding, why)]
    section = Section(msg("For the protocol"), (Sentences("protocol", (*sentences, *allowances(study))), *blocks))
    title = msg("Study size: {design:inline}", design=DESIGNS[options.design])
    return Result(title, NO_DATA, (section,), tuple(notices), methods=tuple(methods))
