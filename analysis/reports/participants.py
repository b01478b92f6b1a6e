"""Who was studied, in a report's words and in its flow diagram."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from analysis.core.text import Text, msg
from analysis.design.sample import Flow
from analysis.reports.captions import how_many, kept_by
from analysis.reports.flow import Arms, Cohort, FlowChart, flow_charts, reason, reasons
from analysis.reports.study import Study


class Participants:
    def __init__(self, flows: Sequence[Flow], study: Study) -> None:
        self._flows, self._population = flows, study.settings.population.strip()
        self.cohort = Cohort.of(flows, len(study.table.filters) if study.sheet else None)
        self._arms = Arms.of(study.table, study.arms)

    @property
    def title(self) -> Text:
        return msg("Flow of patients") if self.cohort.in_patients else msg("Flow of observations")

    def charts(self, named: Callable[[list[int]], str], language: str) -> list[FlowChart]:
        return list(flow_charts(self.cohort, [flow.rows for flow in self._flows], self._arms, named, language))

    def sentences(self) -> Iterator[Text]:
        cohort = self.cohort
        start, size = cohort.count(cohort.start), cohort.count(cohort.size)
        if why := reasons(cohort.shared):
            causes = [reason(step) for step in cohort.shared if step.removed]
            yield msg(
                "The data held {start}. After the exclusion of {n} ({reasons}), the study included {size}.",
                start=start,
                n=cohort.start - cohort.size,
                reasons=why if len(why) > 1 else causes,
                size=size,
            )
        else:
            whole = [flow for flow, own in zip(self._flows, cohort.flows, strict=True) if own.used == cohort.size]
            yield msg("The study included {count}.", count=how_many(whole[0]) if whole else size)
        if self._arms and (sizes := cohort.arm_sizes(self._arms)):
            groups = [
                msg("“{level}” (n\u00a0=\u00a0{n}; {share:percent})", level=level, n=n, share=n / cohort.size)
                for level, n in sizes
            ]
            yield msg("The groups by {name} were {groups}.", name=self._arms.column.title, groups=groups)

    def of_analysis(self, position: int, previous: int | None = None) -> Text | None:
        """Who one analysis had, unless that was everyone. `previous` is the one that the reader has just left."""
        flow = self.cohort.flows[position]
        if flow.used == self.cohort.size_for(flow) or not (why := self.cohort.losses(flow)):
            return None
        if previous is not None and self._are_same(position, previous):
            return msg("This analysis was based on the same {count}.", count=self.cohort.count(flow.used))
        return msg(
            "This analysis was based on {count}, out of {total} ({reasons}).",
            count=self.cohort.count(flow.used),
            total=self.cohort.size_for(flow),
            reasons=why,
        )

    def _are_same(self, first: int, second: int) -> bool:
        rows, others = self._flows[first].rows, self._flows[second].rows
        return rows is not None and others is not None and np.array_equal(rows, others)

    def whom(self, position: int) -> tuple[Text, ...]:
        own = self.cohort.flows[position].filters[len(self.cohort.shared) :]
        return self._population, *map(kept_by, own)
