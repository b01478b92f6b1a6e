"""Which of a folder's files are the study's recordings, all in the same units."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg, plural
from analysis.data.header_units import unit_in_name
from analysis.data.recordings import NEWTONS, SECONDS, Folder, RecordingFile, about_file
from analysis.data.table import Column, Kind

_COPY = re.compile(r"(?i)^(?:copy of|copie de) |(?:[ _-]*(?:\(\d+\)|cop(?:y|ie)(?: \d+)?))+$")
_DISOWNED = re.compile(
    r"(?i)(?<![^\W\d_])(?:false.?start|faux.?d[ée]part|abort|invalid|discard|practice|warm.?up|calibrat|annul[ée])"
)
# No protocol varies so much in length: the clock is in another unit.
_OTHER_CLOCK = 100


@dataclass(frozen=True, eq=False)
class Samples:
    times: NDArray[np.float64]
    forces: NDArray[np.float64]
    time_unit: str
    force_unit: str

    @classmethod
    def of(cls, file: RecordingFile, force: Column) -> "Samples":
        """Where a file has no clock, its samples are numbered."""
        times = file.times()
        time_unit = "" if file.clock is None else "s" if file.clock.kind is Kind.DATE else _unit(file.clock)
        return cls(np.arange(float(len(force))) if times is None else times, force.numbers, time_unit, _unit(force))

    @property
    def duration(self) -> float:
        return float(np.nanmax(self.times) - np.nanmin(self.times))


def _unit(column: Column) -> str:
    return column.unit or unit_in_name(column.name)


def recordings_in(folder: Folder, force: str, other_than: Path | None) -> tuple[dict[Path, Samples], list[Message]]:
    """With what was left out or converted, in words."""
    found, remarks = {}, [problem for path, problem in folder.unreadable.items() if path != other_than]
    for file in folder.files:
        try:
            if file.path != other_than:
                found[file.path] = Samples.of(file, file.force(force))
        except Refusal as refusal:
            remarks.append(about_file(file.path, refusal))
    if not found:
        raise Refusal(msg("No file could be read as a recording. {problems}", problems=remarks[:1]))
    found, converted = _in_one_unit(found)
    unwanted = _unwanted(found)
    remarks += [msg("{file}: {cause}", file=path.name, cause=why) for path, why in unwanted.items()]
    return {path: each for path, each in found.items() if path not in unwanted}, remarks + converted


def _unwanted(found: Mapping[Path, Samples]) -> dict[Path, Message]:
    disowned = {path for path in found if _DISOWNED.search(path.stem)}
    usual, unwanted = np.median([each.duration for each in found.values()]), {}
    for path, each in found.items():
        original = path.with_name(_COPY.sub("", path.stem) + path.suffix)
        if original != path and original in found and np.array_equal(found[original].forces, each.forces, True):
            unwanted[path] = msg("Left out, as a copy of {file}.", file=original.name)
        elif path in disowned and 2 * len(disowned) < len(found):
            unwanted[path] = msg("Left out, since its name says that it does not count.")
        elif each.duration > _OTHER_CLOCK * usual or 0 < _OTHER_CLOCK * each.duration < usual:
            unwanted[path] = msg(
                "Left out: it lasts {own}, and most last {usual}. If its unit differs, write it in the heading, as in "
                "“Time (ms)”.",
                own=each.duration,
                usual=usual,
            )
    return unwanted


def _in_one_unit(found: Mapping[Path, Samples]) -> tuple[dict[Path, Samples], list[Message]]:
    time_unit, of_times, said = _conversions((each.time_unit for each in found.values()), SECONDS)
    force_unit, of_forces, more = _conversions((each.force_unit for each in found.values()), NEWTONS)
    converted = {
        path: replace(
            each,
            times=each.times * of_times[each.time_unit],
            forces=each.forces * of_forces[each.force_unit],
            time_unit=time_unit,
            force_unit=force_unit,
        )
        for path, each in found.items()
    }
    return converted, said + more


def _conversions(units: Iterable[str], sizes: Mapping[str, float]) -> tuple[str, dict[str, float], list[Message]]:
    """The commonest unit, which files without one are taken to share, and what to multiply each of the others by."""
    counts = Counter(units)
    usual, *others = [unit for unit, _ in counts.most_common() if unit] or [""]
    factors, said = dict.fromkeys(counts, 1.0), []
    for unit in others:
        if unit.casefold() == usual.casefold():
            continue
        if not {unit.casefold(), usual.casefold()} <= sizes.keys():
            raise Refusal(
                msg("Some files are in {one} and some in {other}. Give them one unit.", one=usual, other=unit)
            )
        factors[unit] = sizes[unit.casefold()] / sizes[usual.casefold()]
        if factors[unit] != 1:
            said.append(
                plural(
                    "{n} file in {unit} was converted to {usual}.",
                    "{n} files in {unit} were converted to {usual}.",
                    counts[unit],
                    unit=unit,
                    usual=usual,
                )
            )
    if usual and counts[""]:
        said.append(
            plural(
                "{n} file names no unit, and is taken to be in {usual}.",
                "{n} files name no unit, and are taken to be in {usual}.",
                counts[""],
                usual=usual,
            )
        )
    return usual, factors, said
