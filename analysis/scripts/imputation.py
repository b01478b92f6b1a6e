"""Imputation in R: Clinistat's imputations pooled again, which is exact, and mice's own, which are not the same."""

from collections.abc import Sequence
from textwrap import indent
from typing import Any

import numpy as np

from analysis.core.text import msg
from analysis.models.categories import Unordered
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Measured
from analysis.models.yes_no import YesNo
from analysis.scripts.frame import Frame, NoEqual
from analysis.scripts.part import Part
from analysis.scripts.terms import is_straight

WITH_OWN = "mice_fits"
MOST_ROWS = 2_000_000


def pool_in_r(model: FittedModel[Any], part: Part, fitting: Sequence[str]) -> None:
    """Leaves the fits in `fits` and, if mice is alike, in `WITH_OWN`."""
    sample = model.design.sample
    assert sample.imputed is not None
    if len(sample) * len(sample.imputed) > MOST_ROWS:
        raise NoEqual(msg("Its imputed data sets hold over {n} rows in all.", n=MOST_ROWS))
    if (model.pooling and model.pooling.complete) or model.errors.clusters or sample.is_sampled:
        raise NoEqual(msg("Scripts do not cover the imputation of grouped or weighted rows."))
    frames, gaps = [Frame(part.language) for _ in range(len(sample.imputed))], sample.imputed.gaps
    copies = list(zip(sample.copies(), frames, strict=True))
    for name in dict.fromkeys([*model.design.codings, *model.spec.auxiliary]):
        drawn = np.array([frame[frame.variable(copy[name])].values for copy, frame in copies])
        # A variable that is computed from imputed ones has no gaps of its own on record.
        empty = np.ptp(drawn, axis=0) > 0
        empty[gaps.get(name, [])] = True
        part.data.blank(part.data.variable(sample[name]), empty)
    part.data.stack(frames)
    part.run("analyse <- function(d) {", indent("\n".join(fitting), "  "), "  list(estimates, covariance)", "}")
    part.say(msg("Imputation 0 holds the data with their gaps. The others are Clinistat’s, which R fits and pools."))
    part.run("fits <- lapply(split(d, d$imputation)[-1], analyse)")
    if not mice_is_alike(model):
        unlike = msg(
            "The imputations themselves are not checked. They follow this very model, which mice cannot do with "
            "interactions, curves, or this kind of outcome."
        )
        part.say(unlike)
        return
    part.say(
        msg(
            "R also imputes by itself. The draws are random, so this comparison is looser: a quarter of each "
            "interval’s width."
        )
    )
    part.run(
        'imputed <- mice::mice(d[d$imputation == 0, names(d) != "imputation"], m = 40, seed = 1, printFlag = FALSE)',
        f'{WITH_OWN} <- lapply(mice::complete(imputed, "all"), analyse)',
    )


def mice_is_alike(model: FittedModel[Any]) -> bool:
    """Its imputations agree with the model only where straight terms explain a measurement or categories."""
    design, outcome = model.design, model.outcome
    has_plain_outcome = type(outcome) is Measured or isinstance(outcome, YesNo | Unordered)
    return has_plain_outcome and is_straight(design)
