"""The options of the two analyses of curves."""

from typing import Annotated

from analysis.blocks.curves.groups import healthy_index, ill_index
from analysis.core.options import MORE, SEED, Custom, LevelOf, Number, Options, Record, Role, Switch, Value
from analysis.core.text import msg

_LONG = msg("Only where the table has one row for each sample. Leave it empty where each row is a whole curve.")
_SEVERAL = msg("Only where a person has several recordings. They are joined into one curve, in this order.")


class CurveOptions(Options, frozen=True, kw_only=True):
    id: Annotated[str, Role(msg("Patient id"), hint=msg("Names the curves, and keeps each person’s together."))] = ""
    group: Annotated[str, Role(msg("Diagnosis"), wants="categorical")] = ""
    time: Annotated[str, Role(msg("Time (long tables only)"), wants="continuous", hint=_LONG)] = ""
    value: Annotated[str, Role(msg("Force (long tables only)"), wants="continuous", hint=_LONG)] = ""
    squeeze: Annotated[str, Role(msg("Squeeze number"), hint=_SEVERAL)] = ""
    combine: Annotated[bool, Switch(msg("Join each person’s squeezes into one curve"), group=MORE)] = True
    smoothing: Annotated[float | None, Number(msg("Smoothing (% of duration)"), 0, 10, automatic=msg("Automatic"))] = (
        None
    )

    @property
    def combines(self) -> bool:
        return self.combine and bool(self.squeeze)


class AlignmentOptions(CurveOptions, frozen=True, kw_only=True):
    reference: Annotated[Value | None, LevelOf(msg("Healthy group"), "group", default=healthy_index)] = None


class Squeeze(Record, frozen=True, kw_only=True):
    values: tuple[float, ...]
    # Empty where the samples are evenly spaced and the file gave no clock.
    times: tuple[float, ...] = ()


class NewCurve(Record, frozen=True, kw_only=True):
    """A new patient's recordings. They are kept with the analysis, so a project does not depend on their files."""

    name: str
    squeezes: tuple[Squeeze, ...]


class ClassificationOptions(CurveOptions, frozen=True, kw_only=True):
    group: Annotated[str, Role(msg("Diagnosis"), wants="binary", required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Diagnosis to detect"), "group", default=ill_index)] = None
    repeats: Annotated[int, Number(msg("Random splits"), 1, 1000, hint=msg("Use 100 for a publication."))] = 20
    new_curves: Annotated[tuple[NewCurve, ...], Custom(msg("New patients"), "new_curves")] = ()
    seed: Annotated[int, SEED] = 1
