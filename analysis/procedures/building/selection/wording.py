"""Each decision of a selection in words."""

import math

from analysis.core.text import Message, Text, compose, msg
from analysis.design.selection import Decision, Plan, Stage

STAGES: dict[Stage, Message] = {
    "screen": msg("Univariable screen"),
    "backward": msg("Backward steps"),
    "retry": msg("Second chance"),
    "interaction": msg("Interactions"),
}
# What becomes of a term that is left out, and of one that is kept.
_VERDICTS: dict[Stage, tuple[Message, Message]] = {
    "screen": (msg("screened out"), msg("goes on")),
    "backward": (msg("removed"), msg("stays")),
    "retry": (msg("stays out"), msg("comes back")),
    "interaction": (msg("not added"), msg("added")),
}


def verdict(decision: Decision) -> Text:
    if decision.ground == "confounder" and decision.kept:
        return msg("kept as a confounder")
    return _VERDICTS[decision.stage][decision.kept]


def reason(decision: Decision, plan: Plan) -> Text:
    evidence = _evidence(decision, plan)
    if decision.change is not None:
        moves = {"evidence": evidence, "change": decision.change, "limit": plan.change}
        if decision.change > plan.change:
            evidence = msg("{evidence}; the exposure moves by {change:percent}, over {limit:percent}", **moves)
        else:
            evidence = msg("{evidence}; the exposure moves by {change:percent}, within {limit:percent}", **moves)
    if decision.overrule:
        return msg("Overruled: “{reason}” ({evidence})", reason=decision.overrule.reason, evidence=evidence)
    return evidence


def _evidence(decision: Decision, plan: Plan) -> Text:
    if math.isnan(decision.p):
        return msg("It adds nothing that can be tested")
    if plan.by_aic and decision.stage != "screen":
        if decision.aic_change < 0:
            return msg("It lowers the AIC by {size:statistic}", size=-decision.aic_change)
        return msg("It raises the AIC by {size:statistic}", size=decision.aic_change)
    limit = plan.screen if decision.stage == "screen" else plan.stay
    if decision.p > limit:
        return msg("p {p:p_is}, above {limit:exact}", p=decision.p, limit=limit)
    return compose("p {p:p_is}", p=decision.p)
