"""A fresh wine prefix on a display of its own, with what wine 8 lacks of Windows 10."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from installer.runtime import Package, fetch
from installer.tools import BuildError, run
from installer.windows.imports import imports_of
from installer.windows.launchers import MINGW

USER = "Zoé Müller"
PATIENCE_S = 900
WINE = "/usr/lib/wine/wine64"
PROGRAMS = {"wineserver": "wine", WINE: "wine64", "Xvfb": "xvfb", "setpriv": "util-linux"}
# Without this, root could write in a read-only folder.
AS_A_USER = ("setpriv", "--bounding-set=-dac_override") if os.getuid() == 0 else ()


class Wine:
    def __init__(self, prefix: Path, display: str) -> None:
        self.drive = prefix / "drive_c"
        self.home = self.drive / "users" / USER
        self.display = display
        self._system = self.drive / "windows" / "system32"
        self.environment = {
            **{name: os.environ[name] for name in ("PATH", "HOME")},
            "DISPLAY": display,
            "LC_ALL": "C.UTF-8",
            "USER": USER,
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # wine's WMI crashes Python. The others would offer downloads, or add to the real desktop's menus.
            "WINEDLLOVERRIDES": "wbemprox,mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b",
        }

    def name_of(self, path: Path) -> str:
        """The path as Windows programs know it."""
        if path.is_relative_to(self.drive):
            return "\\".join(("C:", *path.relative_to(self.drive).parts))
        return "Z:" + str(path).replace("/", "\\")

    def start(self, *command: str | Path, **variables: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(self._words(command), env=self.environment | variables, stderr=subprocess.DEVNULL)

    def run(self, *command: str | Path, **variables: str) -> tuple[int, str]:
        """Its exit code and what it printed, through a pipe, since Python under wine cannot print to a file."""
        with TemporaryFile() as copy:
            with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=copy) as pipe:
                streams = {"stdin": subprocess.DEVNULL, "stdout": pipe.stdin, "stderr": pipe.stdin}
                words, environment = self._words(command), self.environment | variables
                code = subprocess.run(words, env=environment, timeout=PATIENCE_S, **streams).returncode
            copy.seek(0)
            return code, copy.read().decode(errors="replace")

    def registry(self, key: str, name: str) -> str | None:
        code, printed = self.run("reg", "query", key, *(("/v", name) if name else ("/ve",)))
        return None if code else printed.strip().splitlines()[-1].partition("_SZ")[2].strip()

    def stop(self) -> None:
        subprocess.run(["wineserver", "--kill"], env=self.environment)

    def _words(self, command: tuple[str | Path, ...]) -> list[str]:
        words = (self.name_of(word) if isinstance(word, Path) else word for word in command)
        return [*AS_A_USER, WINE, *words]

    def boot(self, scratch: Path) -> None:
        # Windows' services inherit the streams of the first program, and would hold a pipe open for ever.
        subprocess.run([*AS_A_USER, "wineserver", "--persistent"], env=self.environment, check=True)
        if self.start("wineboot", "--init").wait() or self.start("winecfg", "-v", "win10").wait():
            raise BuildError("wine could not make its prefix.")
        self._supply(fetch("win-64", scratch / "ucrt", "ucrt")["ucrt"], "ucrtbase.dll")

    def _supply(self, package: Package, pattern: str) -> None:
        for library in package.folder.glob(pattern):
            (self._system / library.name).unlink(missing_ok=True)
            shutil.copy(library, self._system)

    def supply_icu(self, binaries: list[Path], scratch: Path) -> None:
        """Windows has ICU under names without a version. This forwards those that the binaries import."""
        icu = fetch("win-64", scratch / "icu", "icu")["icu"]
        self._supply(icu, "Library/bin/icu*[0-9].dll")
        version = icu.version.partition(".")[0]
        names = {name for binary in binaries for name in imports_of(binary).get("icuuc.dll", ())}
        lines = (f"{name} = icuuc{version}.{name}_{version}" for name in names)
        (scratch / "icuuc.def").write_text("\n".join(("LIBRARY icuuc.dll", "EXPORTS", *lines, "")))
        run(f"{MINGW}-ld", "--shared", "-e", "0", "-o", self._system / "icuuc.dll", scratch / "icuuc.def")


@contextmanager
def fresh_windows(scratch: Path) -> Iterator[Wine]:
    screen = ("Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset")
    with subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        assert display.stdout
        (scratch / "prefix").mkdir()
        wine = Wine(scratch / "prefix", f":{display.stdout.readline().strip()}")
        try:
            wine.boot(scratch)
            yield wine
        finally:
            wine.stop()
            display.terminate()
