"""The options of the two analyses of curves."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from analysis.blocks.curves.groups import healthy_index, ill_index
from analysis.core.options import MORE, SEED, Choice, Custom, LevelOf, Number, Options, Record, Role, Switch, Value
from analysis.core.text import msg

_LONG = msg("Only where the table has one row for each sample. Leave it empty where each row is a whole curve.")
_SEVERAL = msg("Only where a person has several recordings. They are joined into one curve, in this order.")
_APART = msg("Each gets a curve of its own, and they are compared within each person.")
_AFFECTED = msg("Left, right or both, for each patient. The affected hand is then compared with the other one.")
_NORMS = msg("Comparisons of groups, centiles and diagnoses then allow for it.")
_EVENT = msg("With three diagnoses or more, leave it empty to tell them all apart.")
QUANTITIES = {
    "": msg("As the data say"),
    "N": msg("Force in N, time in seconds"),
    "kg": msg("Force in kg, time in seconds"),
}


def _has_hands(options: "CurveOptions") -> bool:
    return bool(options.hand)


class CurveOptions(Options, frozen=True, kw_only=True):
    id: Annotated[str, Role(msg("Patient id"), hint=msg("Names the curves, and keeps each person’s together."))] = ""
    group: Annotated[str, Role(msg("Diagnosis"), wants="categorical")] = ""
    time: Annotated[str, Role(msg("Time (long tables only)"), wants="continuous", hint=_LONG)] = ""
    value: Annotated[str, Role(msg("Measurement (long tables only)"), wants="continuous", hint=_LONG)] = ""
    squeeze: Annotated[str, Role(msg("Squeeze number"), hint=_SEVERAL)] = ""
    hand: Annotated[str, Role(msg("Hand"), wants="categorical", hint=_APART)] = ""
    affected: Annotated[str, Role(msg("Affected side"), wants="categorical", hint=_AFFECTED, when=_has_hands)] = ""
    visit: Annotated[str, Role(msg("Visit"), hint=_APART)] = ""
    age: Annotated[str, Role(msg("Age"), wants="continuous", hint=_NORMS)] = ""
    sex: Annotated[str, Role(msg("Sex"), wants="categorical", hint=_NORMS)] = ""
    reference: Annotated[Value | None, LevelOf(msg("Healthy group"), "group", default=healthy_index)] = None
    units: Annotated[Literal["", "N", "kg"], Choice(msg("Units"), QUANTITIES)] = ""
    combine: Annotated[bool, Switch(msg("Join each person’s squeezes into one curve"), group=MORE)] = True
    smoothing: Annotated[float | None, Number(msg("Smoothing (% of duration)"), 0, 10, automatic=msg("Automatic"))] = (
        None
    )
    seed: Annotated[int, SEED] = 1

    @property
    def roles(self) -> list[str]:
        """The variables that have one."""
        names = self.id, self.group, self.age, self.sex, self.hand, self.visit, self.time, self.value, self.squeeze
        return [name for name in (*names, self.affected_side) if name]

    @property
    def affected_side(self) -> str:
        return self.affected if self.hand else ""

    @property
    def combines(self) -> bool:
        return self.combine and bool(self.squeeze)


class AlignmentOptions(CurveOptions, frozen=True, kw_only=True):
    pass


class Squeeze(Record, frozen=True, kw_only=True):
    values: tuple[float, ...]
    # Empty where the samples are evenly spaced and the file gave no clock.
    times: tuple[float, ...] = ()


class NewCurve(Record, frozen=True, kw_only=True):
    """A new patient's recordings. They are kept with the analysis, so a project does not depend on their files."""

    name: str
    squeezes: tuple[Squeeze, ...]
    hand: str = ""
    visit: str = ""
    age: float | None = None
    sex: Value | None = None


class ClassificationOptions(CurveOptions, frozen=True, kw_only=True):
    group: Annotated[str, Role(msg("Diagnosis"), wants="categorical", required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Diagnosis to detect"), "group", default=ill_index, hint=_EVENT)] = None
    repeats: Annotated[int, Number(msg("Random splits"), 1, 1000, hint=msg("Use 100 for a publication."))] = 20
    new_curves: Annotated[tuple[NewCurve, ...], Custom(msg("New patients"), "new_curves")] = ()
    # The position of the curve that a click in the list of the misclassified has opened.
    opened: int | None = None


def carried_over(options: Mapping[str, Any]) -> dict[str, Any]:
    """Of an analysis's stored options, those that say how the curves are read."""
    return {name: value for name, value in options.items() if name in CurveOptions.__struct_fields__}
