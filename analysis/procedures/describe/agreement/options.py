"""The options of an analysis of agreement."""

from typing import Annotated, Literal

from analysis.blocks.describing.patients import PatientOptions
from analysis.core.options import Choice, Role
from analysis.core.text import msg

Scale = Literal["auto", "nominal", "ordered", "continuous", "items"]
SCALES = {
    "auto": msg("As the variables say"),
    "nominal": msg("Categories (kappa)"),
    "ordered": msg("Ordered grades (weighted kappa)"),
    "continuous": msg("Measurements (ICC, Bland–Altman)"),
    "items": msg("Items of one score (Cronbach’s alpha)"),
}
WEIGHTINGS = {"quadratic": msg("Quadratic"), "linear": msg("Linear")}
RATERS = {True: msg("The same raters or devices for all"), False: msg("Different ones, or repeats in no order")}
GAPS = {True: msg("Is a disagreement"), False: msg("Does not matter")}
READINGS = {False: msg("One reading"), True: msg("The mean of all these readings")}
DIFFERENCES = {"absolute": msg("Differences"), "ratio": msg("Ratios")}
GRADES, MEASUREMENTS = msg("For ordered grades"), msg("For measurements")


class AgreementOptions(PatientOptions, frozen=True, kw_only=True):
    raters: Annotated[
        tuple[str, ...],
        Role(msg("Readings"), hint=msg("One column for each rater, method, occasion or item."), required=True),
    ] = ()
    scale: Annotated[Scale, Choice(msg("They are"), SCALES)] = "auto"
    weighting: Annotated[Literal["quadratic", "linear"], Choice(msg("Weights"), WEIGHTINGS, group=GRADES)] = "quadratic"
    same_raters: Annotated[bool, Choice(msg("Who measured the patients?"), RATERS, group=MEASUREMENTS)] = True
    absolute: Annotated[
        bool, Choice(msg("A rater who always reads higher"), GAPS, group=MEASUREMENTS, when=("same_raters", (True,)))
    ] = True
    averaged: Annotated[bool, Choice(msg("What is used in practice?"), READINGS, group=MEASUREMENTS)] = False
    differences: Annotated[
        Literal["absolute", "ratio"], Choice(msg("Limits of agreement as"), DIFFERENCES, group=MEASUREMENTS)
    ] = "absolute"
