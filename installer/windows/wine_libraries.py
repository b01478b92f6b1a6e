"""Parts of Windows 10 that wine 8 lacks. They go in the test prefix alone, never in the setup program."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from installer.runtime import fetch
from installer.tools import run
from installer.windows.launchers import MINGW


def supply_missing_libraries(system: Path, scratch: Path) -> None:
    packages = fetch("win-64", scratch / "libraries", "ucrt", "icu")
    version = packages["icu"].version.partition(".")[0]
    icu = packages["icu"].folder / "Library" / "bin"
    common, calendars, data = (icu / f"icu{part}{version}.dll" for part in ("uc", "in", "dt"))
    # numpy needs the C library's complex numbers.
    for library in (packages["ucrt"].folder / "ucrtbase.dll", common, calendars, data):
        (system / library.name).unlink(missing_ok=True)
        shutil.copy(library, system)
    # Qt takes encodings from the first, Arrow time zones from the second, and Rust random numbers from the third.
    _forward(system / "icuuc.dll", _unversioned(common, version), scratch)
    _forward(system / "icu.dll", _unversioned(common, version) | _unversioned(calendars, version), scratch)
    _forward(system / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"}, scratch)


def _unversioned(library: Path, version: str) -> dict[str, str]:
    """Windows' ICU has no version in the names of its functions."""
    names = re.findall(rf"\] (u\w+)_{version}$", run(f"{MINGW}-objdump", "--private-headers", library), re.MULTILINE)
    return {name: f"{library.stem}.{name}_{version}" for name in names}


def _forward(library: Path, targets: Mapping[str, str], scratch: Path) -> None:
    lines = (f"LIBRARY {library.name}", "EXPORTS", *(f"{name} = {target}" for name, target in targets.items()), "")
    (scratch / "forwarded.def").write_text("\n".join(lines))
    run(f"{MINGW}-ld", "--shared", "--entry=0", "-o", library, scratch / "forwarded.def")
