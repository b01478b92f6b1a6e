"""Files that hold one recording each: their clock and their force."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.progress import nth_stage
from analysis.core.text import Message, msg
from analysis.data.questions import require_settled
from analysis.data.readers import SUFFIXES, opening, read_table
from analysis.data.table import Column, Kind, Table

_TIME_NAME = re.compile(r"(?i)(?:t|time|temps|s|ms|sec|seconds?|secondes?)(?![^\W_])")
_SECONDS_IN_A_DAY = 86400
# The size of each unit, in lower case.
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "secondes": 1.0, "ms": 0.001}
NEWTONS = {"n": 1.0, "dan": 10.0, "kn": 1000.0, "kg": 9.80665, "kgf": 9.80665}
NEWTONS |= dict.fromkeys(("lb", "lbs", "lbf"), 0.45359237 * NEWTONS["kg"])


@dataclass(frozen=True, eq=False)
class RecordingFile:
    path: Path
    # None where the file holds the force alone.
    clock: Column | None
    signals: tuple[Column, ...]

    @classmethod
    def of(cls, path: Path, table: Table) -> "RecordingFile":
        numeric = [column for column in table.columns if column.kind is Kind.CONTINUOUS and column.present.any()]
        clocks = [column for column in table.columns if _is_clock(column)]
        signals = [column for column in numeric if column not in clocks]
        if not signals:
            raise Refusal(msg("No column of forces was found."))
        # A sample counter often comes before the time, and a constant, such as the patient's number, beside the force.
        clock = max(reversed(clocks), key=lambda column: bool(_TIME_NAME.match(column.name)), default=None)
        varying = [column for column in signals if np.nanmin(column.numbers) < np.nanmax(column.numbers)]
        return cls(path, clock, tuple(varying or signals[-1:]))

    def times(self) -> NDArray[np.float64] | None:
        if self.clock is None:
            return None
        times = self.clock.numbers
        return (times - np.nanmin(times)) * _SECONDS_IN_A_DAY if self.clock.kind is Kind.DATE else times

    def force(self, name: str) -> Column:
        """The only column that can be the force, or else the one with this name."""
        found = self.signals if len(self.signals) == 1 else [each for each in self.signals if each.name == name]
        if not found:
            names = [column.name for column in self.signals[:6]]
            raise Refusal(msg("Several columns could be the force: {names}.", names=names))
        if found[0].unread is not None and (found[0].unread != "").any():
            require_settled(found[0])
        return found[0]


def _is_clock(column: Column) -> bool:
    if column.kind not in (Kind.CONTINUOUS, Kind.DATE):
        return False
    steps = np.diff(column.numbers[column.present])
    rises = len(steps) > 0 and (steps >= 0).all() and (steps > 0).mean() > 0.5
    return bool(rises or (_TIME_NAME.match(column.name) and steps.any()))


def about_file(path: Path, refusal: Refusal) -> Message:
    return msg("{file}: {cause}", file=path.name, cause=refusal.message)


@dataclass(frozen=True, eq=False)
class Folder:
    files: tuple[RecordingFile, ...]
    unreadable: dict[Path, Message]


def read_folder(folder: Path) -> Folder:
    known = {suffix for suffixes in SUFFIXES.values() for suffix in suffixes}
    with opening(folder):
        # The system's hidden files, and Excel's locks.
        paths = sorted(
            path for path in folder.iterdir() if path.suffix.lower() in known and not path.name.startswith((".", "~$"))
        )
    if not paths:
        raise Refusal(msg("“{name}” holds no data file. Its subfolders are not searched.", name=folder.name))
    files, unreadable = [], {}
    for done, path in enumerate(paths):
        with nth_stage(done, len(paths)):
            try:
                files.append(RecordingFile.of(path, read_table(path)))
            except Refusal as refusal:
                unreadable[path] = about_file(path, refusal)
    return Folder(tuple(files), unreadable)
