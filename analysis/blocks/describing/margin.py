"""Non-inferiority: a difference's interval against a margin that was fixed beforehand."""

from typing import Literal

from analysis.blocks.describing.wording import in_points, with_interval
from analysis.core.text import Message, Text, msg, number
from analysis.estimators.proportions import Estimate

Worse = Literal["higher", "lower"]
NON_INFERIORITY = msg("Non-inferiority")
MARGIN = msg("Non-inferiority margin")
NO_MARGIN = msg("None")
MARGIN_METHOD = msg(
    "Non-inferiority was concluded where the 95% interval of the difference excluded the margin (one-sided 2.5% level)."
)


def margin_sentence(name: Text, difference: Estimate, margin: float, worse: Worse, style: str) -> Message:
    bound, limit = (margin, difference.high) if worse == "higher" else (-margin, difference.low)
    said = {"name": name, "difference": with_interval(difference, style), "margin": number(bound, style)}
    if style == "points":
        said |= {"difference": in_points(difference), "margin": number(100 * bound, "short")}
    if limit < bound if worse == "higher" else limit > bound:
        return msg("“{name}” was non-inferior: the difference was {difference}, for a margin of {margin}.", **said)
    return msg(
        "Non-inferiority of “{name}” was not shown: the difference was {difference}, for a margin of {margin}.", **said
    )
