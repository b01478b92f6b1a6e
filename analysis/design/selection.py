"""Guided selection of terms, as pure logic over fits that all use the same rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Protocol

import numpy as np

from analysis.core.options import Names, Record, Term
from analysis.estimators.means import holm

Stage = Literal["screen", "backward", "retry", "interaction"]
Model = tuple[Term, ...]


class Overrule(Record, frozen=True, kw_only=True):
    """The user's own decision on a variable at one stage, in place of the rule's."""

    stage: Stage
    variable: Annotated[str, Names]
    keep: bool
    reason: str


class Plan(Record, frozen=True, kw_only=True):
    """All that is needed to repeat a selection on other rows."""

    exposure: Annotated[str, Names] = ""
    confounders: Annotated[tuple[str, ...], Names] = ()
    candidates: Annotated[tuple[str, ...], Names] = ()
    # They play no part in it, and are here so that the model can say why it lacks them.
    mediators: Annotated[tuple[str, ...], Names] = ()
    colliders: Annotated[tuple[str, ...], Names] = ()
    criterion: Literal["p", "aic"] = "p"
    screen: float = 0.2
    stay: float = 0.05
    change: float = 0.1
    # What must change by that much: the effect as it is read (a ratio, or a difference), or each coefficient.
    change_in: Literal["effect", "coefficient"] = "effect"
    interactions: bool = True
    holm: bool = True
    overrules: tuple[Overrule, ...] = ()

    @property
    def by_aic(self) -> bool:
        return self.criterion == "aic" and not self.exposure

    @property
    def without_rules(self) -> "Plan":
        """What shapes the fits, so that they are kept while the thresholds change."""
        shaping = "exposure", "confounders", "candidates", "interactions", "change_in"
        return Plan(**{field: getattr(self, field) for field in shaping})

    @property
    def forced(self) -> tuple[str, ...]:
        return (self.exposure, *self.confounders) if self.exposure else self.confounders

    @property
    def terms(self) -> Model:
        """Every term that the selection may reach, in the order in which models list them."""
        others = (*self.confounders, *self.candidates)
        products = [(self.exposure, name) for name in others] if self.exposure and self.interactions else []
        return (*self.forced, *self.candidates, *products)


class Fits(Protocol):
    def compare(self, smaller: Model, larger: Model) -> tuple[float, float]:
        """The p-value of the term that `larger` adds (NaN where it adds nothing), and what it adds to the AIC."""

    def effect(self, model: Model) -> list[float]:
        """The exposure's effects, NaN for those that do not exist."""


@dataclass(frozen=True)
class Decision:
    stage: Stage
    variable: str
    p: float
    # AIC with the term minus AIC without it.
    aic_change: float
    # Why the rule would keep the term; None where it would not.
    ground: Literal["associated", "confounder"] | None
    # The largest relative move of the exposure's effects; None where it was not looked at.
    change: float | None = None
    overrule: Overrule | None = None

    @property
    def kept(self) -> bool:
        return self.overrule.keep if self.overrule else self.ground is not None

    def term(self, exposure: str) -> Term:
        return (exposure, self.variable) if self.stage == "interaction" else self.variable


@dataclass(frozen=True)
class SelectionStep:
    """Decisions that are taken together, and the model that they leave."""

    decisions: tuple[Decision, ...]
    model: Model

    @property
    def stage(self) -> Stage:
        return self.decisions[0].stage


def select(plan: Plan, fits: Fits) -> Iterator[SelectionStep]:
    """Each step is computed when it is asked for."""
    return _Selection(plan, fits).steps()


def selected_model(plan: Plan, fits: Fits) -> Model:
    return [plan.forced, *(step.model for step in select(plan, fits))][-1]


class _Selection:
    def __init__(self, plan: Plan, fits: Fits) -> None:
        self.plan, self.fits = plan, fits
        self.order = plan.terms
        self.model: Model = plan.forced
        self.overrules = {(overrule.stage, overrule.variable): overrule for overrule in plan.overrules}

    def steps(self) -> Iterator[SelectionStep]:
        screened = [self._test("screen", name, (), (name,)) for name in self.plan.candidates]
        if screened:
            yield self._take(screened)
        yield from self._backward([decision.variable for decision in screened if decision.kept])
        for name in (decision.variable for decision in screened if not decision.kept and not decision.overrule):
            tried = self._with(name)
            yield self._take([self._watch_exposure(self._test("retry", name, self.model, tried), tried)])
        yield from self._interactions()

    def _backward(self, undecided: list[str]) -> Iterator[SelectionStep]:
        while undecided:
            decisions = [self._test("backward", name, self._without(name), self.model) for name in undecided]
            doubtful = [decision for decision in decisions if decision.ground is None]
            doubtful = doubtful or [decision for decision in decisions if not decision.kept]
            if not doubtful:
                yield self._take(decisions)
                return
            weakest = max(doubtful, key=self._weakness)
            undecided.remove(weakest.variable)
            yield self._take([self._watch_exposure(weakest, self._without(weakest.variable))])

    def _interactions(self) -> Iterator[SelectionStep]:
        """Each is tested against the model of main effects, so that their order does not matter."""
        products = [term for term in self.order if isinstance(term, tuple) and term[1] in self.model]
        if not products:
            return
        p, aic_changes = zip(*(self.fits.compare(self.model, self._with(term)) for term in products), strict=True)
        corrected = holm(np.array(p)).tolist() if self.plan.holm else p
        tried = zip(products, corrected, aic_changes, strict=True)
        yield self._take([self._decided("interaction", term[1], *evidence) for term, *evidence in tried])

    def _weakness(self, decision: Decision) -> float:
        if math.isnan(decision.p):
            return math.inf
        return decision.aic_change if self.plan.by_aic else decision.p

    def _test(self, stage: Stage, name: str, smaller: Model, larger: Model) -> Decision:
        return self._decided(stage, name, *self.fits.compare(smaller, larger))

    def _decided(self, stage: Stage, name: str, p: float, aic_change: float) -> Decision:
        if stage == "screen":
            associated = p <= self.plan.screen
        else:
            associated = not math.isnan(p) and (aic_change < 0 if self.plan.by_aic else p <= self.plan.stay)
        return self._judged(Decision(stage, name, p, aic_change, "associated" if associated else None))

    def _watch_exposure(self, decision: Decision, tried: Model) -> Decision:
        if not self.plan.exposure:
            return decision
        pairs = zip(self.fits.effect(self.model), self.fits.effect(tried), strict=True)
        moves = (abs(new / old - 1) if old else math.inf for old, new in pairs if abs(new - old) > 0)
        change = max(moves, default=0.0)
        ground = decision.ground or ("confounder" if change > self.plan.change else None)
        return self._judged(replace(decision, change=change, ground=ground))

    def _judged(self, decision: Decision) -> Decision:
        """An overrule counts only where the rule says otherwise."""
        overrule = self.overrules.get((decision.stage, decision.variable))
        return replace(decision, overrule=overrule if overrule and overrule.keep != bool(decision.ground) else None)

    def _take(self, decisions: list[Decision]) -> SelectionStep:
        for decision in decisions:
            term = decision.term(self.plan.exposure)
            self.model = self._with(term) if decision.kept else self._without(term)
        return SelectionStep(tuple(decisions), self.model)

    def _with(self, added: Term) -> Model:
        wanted = {added, *self.model}
        return tuple(term for term in self.order if term in wanted)

    def _without(self, removed: Term) -> Model:
        return tuple(term for term in self.model if term != removed)
