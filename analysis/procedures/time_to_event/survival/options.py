"""The options of survival curves."""

from dataclasses import replace
from typing import Annotated, Literal

from analysis.blocks.describing.patients import PatientOptions
from analysis.core.options import Choice, Custom, Duration, Role, Switch, Value, changed, with_variable
from analysis.core.text import msg
from analysis.models.controls import COMPETING, ENTRY, LANDMARK, LATE_ENTRY, ONSET, Event, Status
from analysis.models.spec import ModelSpec

READING = msg("Times and figure")
_SHOWN = {"survival": msg("Survival, falling"), "incidence": msg("Cumulative incidence, rising")}
_COMPARED = {"hazard_ratio": msg("The hazard ratio"), "restricted_mean": msg("The restricted mean")}


class SurvivalOptions(PatientOptions, frozen=True, kw_only=True):
    outcome: Status = ""
    event: Event = None
    time: Annotated[str, Role(msg("Time"), wants="continuous", required=True)] = ""
    group: Annotated[str, Role(msg("One curve for each"), wants="categorical")] = ""
    competing: Annotated[tuple[Value, ...], COMPETING] = ()
    at: Annotated[tuple[float, ...], Custom(msg("Read the curves at"), "times", group=READING)] = ()
    horizon: Annotated[
        float | None, Duration(msg("Horizon of the restricted mean"), 0, 1e9, msg("Automatic"), group=READING)
    ] = None
    compare: Annotated[
        Literal["hazard_ratio", "restricted_mean"], Choice(msg("Compare groups by"), _COMPARED, group=READING)
    ] = "hazard_ratio"
    show: Annotated[
        Literal["survival", "incidence"], Choice(msg("Show"), _SHOWN, group=READING, when=("competing", ((),)))
    ] = "survival"
    until: Annotated[float | None, Duration(msg("Stop the curves at"), 0, 1e9, msg("The end"), group=READING)] = None
    bands: Annotated[bool, Switch(msg("Confidence bands"), group=READING)] = True
    entry: Annotated[str, ENTRY] = ""
    strata: Annotated[
        str, Role(msg("Strata"), hint=msg("Tests compare patients within each."), wants="categorical", group=LATE_ENTRY)
    ] = ""
    onset: Annotated[str, replace(ONSET, label=msg("Patients join their group at"))] = ""
    landmark: Annotated[float | None, LANDMARK] = None

    @property
    def compares_incidence(self) -> bool:
        """Gray's test and Fine and Gray's model need everyone followed from the origin."""
        return bool(self.competing) and not self.entry and not (self.group and self.onset and self.landmark is None)

    @property
    def spec(self) -> ModelSpec:
        """The model that compares the groups."""
        keys = "id", "filter", "variables", "outcome", "event", "time", "competing", "entry", "strata", "landmark"
        spec = ModelSpec(model="cox", **{key: getattr(self, key) for key in keys})
        if not self.group:
            return spec
        return changed(
            with_variable(spec, self.group, type="categorical"),
            terms=(self.group,),
            delayed=self.onset and self.group,
            onset=self.onset,
            hazard="subdistribution" if self.compares_incidence else "cause_specific",
        )
