"""Which recordings can be used, how they become curves, and what is said of the others."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.blocks.curves.layout import FoundCurves, Recorded
from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, compose, joined, msg, plural
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.resampling import AT_REST, MIN_SAMPLES, Fault, Recording, Usual, combine, false_starts
from analysis.results.result import Notice

_FAULTS = {
    Fault.SHORT: msg("the recording is too short"),
    Fault.FLAT: msg("the recording is flat"),
    Fault.GAP: msg("the recording has a long gap"),
    Fault.CUT: msg("the recording is cut off in mid-squeeze"),
    Fault.FALSE_START: msg("the recording is a false start"),
}
_SPARE = msg("it is a spare squeeze")
# The same reasons, for a list.
_WORDS = {
    _FAULTS[Fault.SHORT]: msg("too short"),
    _FAULTS[Fault.FLAT]: msg("flat"),
    _FAULTS[Fault.GAP]: msg("long gap"),
    _FAULTS[Fault.CUT]: msg("cut off"),
    _FAULTS[Fault.FALSE_START]: msg("false start"),
    _SPARE: msg("spare squeeze"),
}


@dataclass(frozen=True)
class Grid:
    """How recordings become curves. New patients' recordings follow the same rules."""

    usual: Usual
    squeezes: int

    @classmethod
    def of(cls, curves: Sequence[Recorded]) -> "Grid":
        usual = Usual.among([squeeze for curve in curves for squeeze in curve.squeezes])
        if usual is None:
            raise Refusal(msg("Every curve is flat or has fewer than {n} samples.", n=MIN_SAMPLES))
        counts = Counter(len(curve.squeezes) for curve in curves)
        return cls(usual, max(counts, key=lambda squeezes: (counts[squeezes], squeezes)))

    def faults(self, squeezes: Sequence[Recording]) -> list[Message | None]:
        """For each squeeze, why it is not used."""
        checkpoint()
        found = [fault and _FAULTS[fault] for fault in map(self.usual.fault, squeezes)]
        sound = [at for at, fault in enumerate(found) if not fault]
        if self.usual.unrest < AT_REST:
            for at, is_false in zip(sound, false_starts([squeezes[at].area for at in sound]), strict=True):
                found[at] = _FAULTS[Fault.FALSE_START] if is_false else None
        for at in [at for at in sound if not found[at]][self.squeezes :]:
            found[at] = _SPARE
        return found

    def objection(self, faults: Sequence[Message | None]) -> Message | None:
        """Half of the usual squeezes are enough for a curve."""
        if 2 * faults.count(None) >= self.squeezes:
            return None
        return next(filter(None, faults), msg("it has too few of the {n} squeezes", n=self.squeezes))

    def curve(self, squeezes: Sequence[Recording]) -> Floats:
        """The last squeeze stands in for those that are lacking."""
        checkpoint()
        whole = [*squeezes, *[squeezes[-1]] * (self.squeezes - len(squeezes))]
        return combine(whole, self.usual.steps_each(self.squeezes))


@dataclass(frozen=True, eq=False)
class Unused:
    name: Text
    rows: Integers
    person: int


@dataclass(eq=False)
class Screened:
    layout: FoundCurves
    grid: Grid
    kept: list[Recorded] = field(default_factory=list)
    # By reason: whole curves, and single squeezes of the curves that are kept.
    curves: dict[Message, list[Unused]] = field(default_factory=lambda: defaultdict(list))
    squeezes: dict[Message, list[Unused]] = field(default_factory=lambda: defaultdict(list))

    def leave_out(self, curve: Recorded, why: Message) -> None:
        self.curves[why].append(Unused(curve.name, curve.rows, curve.person))

    def add(self, curve: Recorded, squeeze_name: str) -> None:
        faults = self.grid.faults(curve.squeezes)
        if why := self.grid.objection(faults):
            self.leave_out(curve, why)
            return
        self.kept.append(curve.with_only([at for at, fault in enumerate(faults) if not fault]))
        for fault, rows in zip(faults, curve.parts, strict=True):
            if fault:
                name = joined(" · ", (curve.name, self.layout.sample[squeeze_name].cell(rows[0])))
                self.squeezes[fault].append(Unused(name, rows, curve.person))

    def notice(self, finding: Text, advice: Text | None, unused: Sequence[Unused]) -> Notice:
        rows = self.layout.sample.table.rows[np.concatenate([each.rows for each in unused])]
        return Notice("unusable_curves", finding, advice, personal=True, rows=tuple(rows.tolist()))

    def notices(self, unremarkable: Sequence[Message]) -> Iterator[Notice]:
        for why, curves in self.curves.items():
            if why not in unremarkable:
                finding = plural(
                    "{n} curve left out because {why}: {names}.",
                    "{n} curves left out because {why}: {names}.",
                    len(curves),
                    why=why,
                    names=[curve.name for curve in curves],
                )
                advice = msg(
                    "Such a curve would distort the mean and the distances. Check the recording, or take it again."
                )
                yield self.notice(finding, advice if why in _FAULTS.values() else None, curves)
        if unused := [each for own in self.squeezes.values() for each in own]:
            names = [
                compose("{name} ({why})", name=each.name, why=_WORDS[why])
                for why, own in self.squeezes.items()
                for each in own
            ]
            finding = plural(
                "{n} squeeze left out: {names}.", "{n} squeezes left out: {names}.", len(names), names=names
            )
            yield self.notice(finding, None, unused)
        if short := [curve.name for curve in self.kept if len(curve.squeezes) < self.grid.squeezes]:
            finding = msg("Measured on fewer than {n} squeezes: {names}.", n=self.grid.squeezes, names=short)
            why = msg("In the joined curve, the last squeeze stands in for the one that is lacking.")
            yield Notice("fewer_squeezes", finding, why, "info", personal=True)

    def methods(self) -> Iterator[Message]:
        both = [(why, own) for unused in (self.curves, self.squeezes) for why, own in unused.items()]
        counts = Counter(why for why, own in both for _ in own if why in _WORDS)
        if counts:
            kinds = [msg("{name}: {n}", name=_WORDS[why], n=count) for why, count in counts.items()]
            yield plural(
                "Screening left out {n} recording ({kinds}).",
                "Screening left out {n} recordings ({kinds}).",
                counts.total(),
                kinds=kinds,
            )
        if short := sum(len(curve.squeezes) < self.grid.squeezes for curve in self.kept):
            yield plural(
                "In {n} curve with too few squeezes, the last was repeated; its measures came from those recorded.",
                "In {n} curves with too few squeezes, the last was repeated; their measures came from those recorded.",
                short,
            )
