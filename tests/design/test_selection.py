"""The rules of guided selection, on made-up figures."""

import math

from analysis.design.selection import Overrule, Plan, select, selected_model


class Script:
    """Each term has one p-value alone and one beside others, and shifts the exposure's coefficients."""

    def __init__(self, alone=(), together=(), shifts=(), gains=()):
        self.alone, self.together, self.shifts, self.gains = map(dict, (alone, together, shifts, gains))

    def compare(self, smaller, larger):
        (term,) = set(larger) - set(smaller)
        p = (self.together if smaller else self.alone).get(term, 0.001 if isinstance(term, str) else 0.9)
        return p, -self.gains.get(term, 0)

    def effect(self, model):
        return [1.0, 1 + sum(self.shifts.get(term, 0) for term in model)]


def plan(**changes):
    return Plan(**{"exposure": "x", "candidates": ("a", "b", "c"), **changes})


def log(plan, fits):
    return [[(d.stage, d.variable, d.kept) for d in step.decisions] for step in select(plan, fits)]


def test_the_stages_follow_the_course():
    assert log(plan(confounders=("k",)), Script(alone={"a": 0.3}, together={"a": 0.4, "b": 0.6, "k": 0.99})) == [
        [("screen", "a", False), ("screen", "b", True), ("screen", "c", True)],
        [("backward", "b", False)],
        [("backward", "c", True)],
        [("retry", "a", False)],
        [("interaction", "k", False), ("interaction", "c", False)],
    ]


def test_a_variable_that_moves_any_coefficient_of_the_exposure_returns_as_a_confounder():
    fits = Script(together={"a": 0.9, "b": 0.5}, shifts={"a": 0.25})
    decision = list(select(plan(), fits))[1].decisions[0]
    assert (decision.variable, decision.ground) == ("a", "confounder")
    assert math.isclose(decision.change, 0.2)
    assert selected_model(plan(), fits) == ("x", "a", "c")
    assert selected_model(plan(change=0.21), fits) == ("x", "c")


def test_a_screened_out_variable_returns_if_significant_or_confounding():
    fits = Script(alone=dict.fromkeys("abc", 0.5), together={"a": 0.01, "b": 0.5, "c": 0.5}, shifts={"b": 0.2})
    assert selected_model(plan(), fits) == ("x", "a", "b")


def test_a_significant_interaction_is_kept():
    fits = Script(together={("x", "b"): 0.01})
    assert selected_model(plan(), fits) == ("x", "a", "b", "c", ("x", "b"))
    assert selected_model(plan(interactions=False), fits) == ("x", "a", "b", "c")


def test_every_kind_of_decision_can_be_overruled():
    def after(fits, stage, variable, keep):
        return selected_model(plan(overrules=(Overrule(stage=stage, variable=variable, keep=keep, reason="r"),)), fits)

    assert after(Script(), "screen", "a", False) == ("x", "b", "c")
    assert after(Script(), "backward", "b", False) == ("x", "a", "c")
    assert after(Script(together={"b": 0.9}), "backward", "b", True) == ("x", "a", "b", "c")
    assert after(Script(together={"b": 0.9}, shifts={"b": 1}), "backward", "b", False) == ("x", "a", "c")
    assert after(Script(alone={"a": 0.9}, together={"a": 0.9}), "retry", "a", True) == ("x", "a", "b", "c")
    assert after(Script(), "interaction", "c", True)[-1] == ("x", "c")


def test_without_an_exposure_aic_may_decide():
    fits = Script(together={"a": 0.1, "b": 0.3}, gains={"a": 0.7, "b": -0.9, "c": 9})
    assert selected_model(plan(exposure="", criterion="aic"), fits) == ("a", "c")
    assert selected_model(plan(exposure=""), fits) == ("c",)


def test_a_term_that_adds_nothing_leaves_first():
    assert log(plan(), Script(together={"a": 0.99, "b": math.nan}))[1] == [("backward", "b", False)]
