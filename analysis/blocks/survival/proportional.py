"""Whether hazard ratios hold over time, and what they are period by period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from analysis.blocks.model.crude import interval_fields, prefixed
from analysis.blocks.model.effect_blocks import TERM_NAME, effect_cells, effect_rows
from analysis.blocks.model.effects import effects_of
from analysis.core.errors import Refusal
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action
from analysis.core.text import Message, Text, msg
from analysis.design.matrix import Product
from analysis.estimators.fit import Test
from analysis.estimators.survival.proportional import drift_tests
from analysis.models.covariance import with_errors_of
from analysis.models.families.cox import CoxModel, hazard_of, is_fine_gray
from analysis.models.fitting import fit_outcome
from analysis.results.evidence import shown_in
from analysis.results.fields import DF, TERM, P, test_cells
from analysis.results.result import Notice
from analysis.results.table import STRONG, STYLE, Field, ResultTable

# With fewer events than this for each coefficient, the test rejects too often to give a verdict.
EVENTS_FOR_A_VERDICT = 5


@dataclass(frozen=True, eq=False)
class Proportionality:
    model: CoxModel
    terms: dict[Product, Test]
    overall: Test

    @property
    def _has_verdict(self) -> bool:
        events = hazard_of(self.model).event_count(self.model.design.sample.weights)
        return bool(np.isfinite(self.overall.p)) and events >= EVENTS_FOR_A_VERDICT * self.overall.df

    @property
    def method(self) -> Message:
        method = msg("Proportional hazards were checked by Grambsch and Therneau’s test on Schoenfeld residuals.")
        finding = msg("{test}: p {p:p_is}", test=msg("Test of proportional hazards"), p=self.overall.p)
        return shown_in(method, "proportional_hazards", "schoenfeld", finding=finding if self._has_verdict else "")

    @property
    def failing(self) -> list[Product]:
        """The worst first. Terms are named only if the model as a whole fails, so many do not make an alarm likely."""
        if not (self._has_verdict and self.overall.p < SIGNIFICANCE):
            return []
        ranked = sorted((term for term, test in self.terms.items() if test.df), key=lambda term: self.terms[term].p)
        return [term for term in ranked if self.terms[term].p < SIGNIFICANCE] or ranked[:1]

    def notice(self, actions: Sequence[Action]) -> Notice:
        finding = msg(
            "{effect:opening} changes over time for {terms} (overall test, p {p:p_is}).",
            effect=self.model.outcome.the_effect,
            terms=list(map(self.model.design.term_title, self.failing[:4])),
            p=self.overall.p,
        )
        why = msg(
            "Hazards are not proportional, so one ratio is only an average over this follow-up. In a very large "
            "sample, a trivial drift is enough."
        )
        return Notice("not_proportional", finding, why, actions=tuple(actions))

    def table(self) -> ResultTable:
        rows = [{"term": self.model.design.term_title(term), **test_cells(test)} for term, test in self.terms.items()]
        rows += [{"term": msg("All terms"), STRONG: True, **test_cells(self.overall)}] * (len(rows) > 1)
        reading = msg(
            "A small p says that the hazard ratio changes with time. A large one does not prove that it is constant: "
            "with few events, the test sees little."
        )
        fields = TERM, Field("statistic", "χ²", "statistic"), DF, P
        return ResultTable("proportional_hazards", msg("Test of proportional hazards"), fields, rows, reading)


def proportionality(model: CoxModel) -> Proportionality:
    columns, clusters = model.design.columns, model.errors.clusters
    fit = model.fit
    *tests, overall = drift_tests(
        fit, [*columns.values(), np.arange(len(fit.kept))], None if clusters is None else clusters.codes
    )
    return Proportionality(model, dict(zip(columns, tests, strict=True)), overall)


def periods_table(model: CoxModel, cuts: tuple[float, ...]) -> ResultTable:
    """Each period's fit has the events of that period alone, in the same risk sets."""
    if is_fine_gray(model.spec):
        raise Refusal(msg("Time can be split only for the cause-specific hazard."))
    outcome, effects = hazard_of(model), effects_of(model.design)
    contrasts = np.array([effect.contrast for effect in effects])
    cells: list[dict[str, Any]] = [{} for _ in effects]
    fields, notes = [TERM_NAME], list[Text]()
    for index, (start, end) in enumerate(pairwise([-np.inf, *sorted(set(cuts)), np.inf])):
        within = replace(outcome, values=outcome.values * ((start < outcome.time) & (outcome.time <= end)))
        title = (
            msg("Up to {time}", time=outcome.duration(end))
            if end < np.inf
            else msg("After {time}", time=outcome.duration(start))
        )
        if not (count := within.event_count(model.design.sample.weights)):
            raise Refusal(msg("One period has no event ({period}). Split time elsewhere.", period=title))
        estimates = fit_outcome(with_errors_of(model), model.design, within).estimate(contrasts)
        key = f"period{index + 1}_"
        for at, own in enumerate(cells):
            own |= prefixed(key, effect_cells(outcome, estimates, at)) | {STYLE: "ratio"}
        fields += interval_fields(key, title)
        notes.append(msg("{period}: {n} events.", period=title, n=count))
    reading = msg(
        "Hazard ratios with their 95% intervals. A later period compares those who were still at risk at its start."
    )
    title = msg("{effects}, by period", effects=outcome.table_title)
    return ResultTable("periods", title, tuple(fields), effect_rows(effects, cells), reading, tuple(notes))
