"""Non-inferiority: a difference's interval against a margin that was fixed beforehand."""

from typing import Literal

from analysis.blocks.describing.wording import number
from analysis.core.text import Message, Text, msg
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
    said = {"name": name, "margin": number(bound, style), "limit": number(limit, style)}
    if limit < bound if worse == "higher" else limit > bound:
        return msg(
            "“{name}” was non-inferior: the confidence limit of the difference ({limit}) stayed within the margin "
            "({margin}).",
            **said,
        )
    return msg(
        "Non-inferiority of “{name}” was not shown: the confidence limit of the difference ({limit}) did not stay "
        "within the margin ({margin}).",
        **said,
    )
