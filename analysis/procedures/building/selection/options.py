"""The options of guided selection, which also hold how far the user has gone and what they overruled."""

from typing import Annotated, Literal

from analysis.core.options import Choice, Custom, Number, Role, Switch, Term, Terms, changed
from analysis.core.text import msg
from analysis.design.selection import Decision, Overrule, Plan
from analysis.models.spec import ModelSpec

BARRED = msg("Mediators and colliders")
RULES = msg("Thresholds")
Variables = tuple[str, ...]


class SelectionOptions(ModelSpec, frozen=True, kw_only=True):
    # The selection chooses them.
    terms: tuple[Term, ...] = ()
    exposure: Annotated[
        str,
        Terms(
            msg("Exposure"),
            interactions=False,
            usual=True,
            hint=msg("The variable whose effect you study. Leave it empty to look for associated factors."),
        ),
    ] = ""
    confounders: Annotated[
        Variables, Terms(msg("Known confounders"), interactions=False, hint=msg("They stay in every model."))
    ] = ()
    candidates: Annotated[Variables, Terms(msg("Candidates"), required=True, interactions=False)] = ()
    # How many steps have been taken; None runs them all.
    steps: Annotated[int | None, Custom(msg("Steps"), "selection_steps")] = None
    overrules: tuple[Overrule, ...] = ()
    mediators: Annotated[
        Variables, Role(msg("Mediators"), hint=msg("On the path from the exposure to the outcome."), group=BARRED)
    ] = ()
    colliders: Annotated[
        Variables, Role(msg("Colliders"), hint=msg("Caused by both the exposure and the outcome."), group=BARRED)
    ] = ()
    criterion: Annotated[
        Literal["p", "aic"],
        Choice(msg("Select by"), {"p": msg("p-value"), "aic": "AIC"}, group=RULES, when=("exposure", ("",))),
    ] = "p"
    screen: Annotated[
        float, Number(msg("p to pass the screen"), 0, 1, hint=msg("1 lets every candidate through."), group=RULES)
    ] = 0.2
    stay: Annotated[float, Number(msg("p to stay in the model"), 0, 1, group=RULES)] = 0.05
    change: Annotated[
        float, Number(msg("Change that marks a confounder"), 0, 10, hint=msg("0.1 stands for 10%."), group=RULES)
    ] = 0.1
    change_in: Annotated[
        Literal["effect", "coefficient"],
        Choice(
            msg("Judge that change in"),
            {"effect": msg("The ratio or difference"), "coefficient": msg("The coefficient")},
            group=RULES,
        ),
    ] = "effect"
    interactions: Annotated[bool, Switch(msg("Test the exposure’s interactions"), group=RULES)] = True
    holm: Annotated[
        bool, Switch(msg("Correct for their number (Holm)"), group=RULES, when=("interactions", (True,)))
    ] = True

    @property
    def plan(self) -> Plan:
        """A candidate that also has another role takes that role."""
        confounders = tuple(name for name in dict.fromkeys(self.confounders) if name != self.exposure)
        taken = {self.exposure, *confounders, *self.mediators, *self.colliders}
        candidates = tuple(name for name in dict.fromkeys(self.candidates) if name not in taken)
        fields = {name: getattr(self, name) for name in Plan.__struct_fields__}
        return changed(Plan(**fields), confounders=confounders, candidates=candidates)

    def overruling(self, step: int, decision: Decision, reason: str | None) -> "SelectionOptions":
        """Decide against the rule or, with no reason, follow it again. Stepping resumes from that step."""
        about = decision.stage, decision.variable
        overrules = [overrule for overrule in self.overrules if (overrule.stage, overrule.variable) != about]
        if reason:
            overrules.append(Overrule(stage=about[0], variable=about[1], keep=not decision.ground, reason=reason))
        return changed(self, overrules=tuple(overrules), steps=None if self.steps is None else step)
