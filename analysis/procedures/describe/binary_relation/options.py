"""The options of the plot of a yes/no outcome against a measurement."""

from typing import Annotated, Literal

from analysis.blocks.describing.patients import PatientOptions
from analysis.blocks.describing.wording import GROUP_ROLE
from analysis.core.options import MORE, Choice, Number, Role, Switch
from analysis.core.text import msg
from analysis.models.controls import BinaryOutcome, Event

SCALES = {"probability": msg("Probability"), "logit": msg("Logit")}
LOWESS = msg("Lowess")
FITS = {"linear": msg("Linear fit"), "logit": msg("Logistic fit"), "probit": msg("Probit fit")}


class RelationOptions(PatientOptions, frozen=True, kw_only=True):
    outcome: BinaryOutcome = ""
    event: Event = None
    measurement: Annotated[str, Role(msg("Measurement"), wants="continuous", required=True)] = ""
    group: Annotated[str, GROUP_ROLE] = ""
    scale: Annotated[Literal["probability", "logit"], Choice(msg("Scale"), SCALES)] = "probability"
    proportions: Annotated[bool, Switch(msg("Proportions by quantile"))] = True
    lowess: Annotated[bool, Switch(LOWESS)] = True
    linear: Annotated[bool, Switch(FITS["linear"])] = False
    logit: Annotated[bool, Switch(FITS["logit"])] = True
    probit: Annotated[bool, Switch(FITS["probit"])] = False
    quantiles: Annotated[int, Number(msg("Quantile groups"), 2, 50, group=MORE)] = 9
    bandwidth: Annotated[float, Number(msg("Lowess bandwidth"), 0.05, 1, group=MORE)] = 0.8
    jitter: Annotated[bool, Switch(msg("Jitter the points"), group=MORE)] = True
