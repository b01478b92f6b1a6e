"""Guided selection of terms, as pure logic over fits that all use the same rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Protocol

from analysis.options import Names, Record, Term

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
    criterion: Literal["p", "aic"] = "p"
    screen: float = 0.2
    stay: float = 0.05
    change: float = 0.1
    interactions: bool = True
    overrules: tuple[Overrule, ...] = ()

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
    def p_value(self, smaller: Model, larger: Model) -> float:
        """NaN where the larger model has nothing more to estimate."""

    def aic(self, model: Model) -> float: ...

    def effect(self, model: Model) -> list[float]:
        """The exposure's coefficients."""


@dataclass(frozen=True)
class Decision:
    stage: Stage
    variable: str
    p: float
    # AIC with the term minus AIC without it.
    aic_change: float
    # The largest relative move of the exposure's coefficients; None where it was not looked at.
    change: float | None
    # Why the rule would keep the term; None where it would not.
    ground: Literal["associated", "confounder"] | None
    overrule: Overrule | None = None

    @property
    def kept(self) -> bool:
        return self.overrule.keep if self.overrule else self.ground is not None


@dataclass(frozen=True)
class Step:
    """Decisions that are taken together, and the model that they leave."""

    decisions: tuple[Decision, ...]
    model: Model

    @property
    def stage(self) -> Stage:
        return self.decisions[0].stage


def select(plan: Plan, fits: Fits) -> Iterator[Step]:
    """Each step is computed when it is asked for."""
    return _Selection(plan, fits).steps()


def selected_model(plan: Plan, fits: Fits) -> Model:
    return [plan.forced, *(step.model for step in select(plan, fits))][-1]


class _Selection:
    def __init__(self, plan: Plan, fits: Fits) -> None:
        self.plan, self.fits = plan, fits
        self.model: Model = plan.forced
        self.by_aic = plan.criterion == "aic" and not plan.exposure
        self.overrules = {(overrule.stage, overrule.variable): overrule for overrule in plan.overrules}

    def steps(self) -> Iterator[Step]:
        screened = [self._decide("screen", name, (), (name,)) for name in self.plan.candidates]
        if screened:
            yield self._take(screened)
        yield from self._backward([decision.variable for decision in screened if decision.kept])
        for name in (decision.variable for decision in screened if not decision.kept and not decision.overrule):
            yield self._take([self._decide("retry", name, self.model, self._with(name))])
        yield from self._interactions()

    def _backward(self, undecided: list[str]) -> Iterator[Step]:
        while undecided:
            decisions = [self._decide("backward", name, self._without(name), self.model) for name in undecided]
            doubtful = [decision for decision in decisions if decision.ground != "associated"]
            doubtful = doubtful or [decision for decision in decisions if not decision.kept]
            if not doubtful:
                yield self._take(decisions)
                return
            weakest = max(doubtful, key=self._weakness)
            undecided.remove(weakest.variable)
            yield self._take([weakest])

    def _interactions(self) -> Iterator[Step]:
        """Each is tested against the model of main effects, so that their order does not matter."""
        products = [term for term in self.plan.terms if isinstance(term, tuple) and term[1] in self.model]
        if products:
            yield self._take([self._decide("interaction", term[1], self.model, self._with(term)) for term in products])

    def _weakness(self, decision: Decision) -> float:
        if math.isnan(decision.p):
            return math.inf
        return decision.aic_change if self.by_aic else decision.p

    def _decide(self, stage: Stage, name: str, smaller: Model, larger: Model) -> Decision:
        p, aic_change = self.fits.p_value(smaller, larger), self.fits.aic(larger) - self.fits.aic(smaller)
        change = None
        if self.plan.exposure and stage in ("backward", "retry"):
            change = self._largest_move(smaller if stage == "backward" else larger)
        if stage == "screen":
            associated = p <= self.plan.screen
        else:
            associated = not math.isnan(p) and (aic_change < 0 if self.by_aic else p <= self.plan.stay)
        confounds = change is not None and change > self.plan.change
        decision = Decision(
            stage, name, p, aic_change, change, "associated" if associated else "confounder" if confounds else None
        )
        overrule = self.overrules.get((stage, name))
        return replace(decision, overrule=overrule) if overrule and overrule.keep != decision.kept else decision

    def _largest_move(self, tried: Model) -> float:
        pairs = zip(self.fits.effect(self.model), self.fits.effect(tried), strict=True)
        return max((abs(new / old - 1) if old else math.inf for old, new in pairs if new != old), default=0.0)

    def _take(self, decisions: list[Decision]) -> Step:
        for decision in decisions:
            term = (self.plan.exposure, decision.variable) if decision.stage == "interaction" else decision.variable
            self.model = self._with(term) if decision.kept else self._without(term)
        return Step(tuple(decisions), self.model)

    def _with(self, added: Term) -> Model:
        return tuple(term for term in self.plan.terms if term == added or term in self.model)

    def _without(self, removed: Term) -> Model:
        return tuple(term for term in self.model if term != removed)
