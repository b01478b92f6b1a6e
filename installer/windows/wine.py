"""A fresh wine prefix on a display of its own."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from installer.tools import BuildError
from installer.windows.wine_libraries import supply_missing_libraries

USER = "Zoé Müller"
PATIENCE_S = 1200
WINE = "/usr/lib/wine/wine64"
PROGRAMS = {"wineserver": "wine", WINE: "wine64", "Xvfb": "xvfb", "setpriv": "util-linux"}
# Without this, root could write in a read-only folder.
AS_A_USER = ("setpriv", "--bounding-set=-dac_override") if os.getuid() == 0 else ()


class Wine:
    def __init__(self, prefix: Path, display: str) -> None:
        self.drive = prefix / "drive_c"
        self.home = self.drive / "users" / USER
        self.display = display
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

    def run(self, *command: str | Path, encoding: str = "utf-8", **variables: str) -> tuple[int, str]:
        """Its exit code and what it printed, through a pipe, since Python under wine cannot print to a file."""
        done = subprocess.run(
            self._words(command),
            env=self.environment | variables,
            input=b"",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=PATIENCE_S,
        )
        return done.returncode, done.stdout.decode(encoding, errors="replace")

    def registry(self, key: str, name: str) -> str | None:
        code, printed = self.run("reg", "query", key, *(("/v", name) if name else ("/ve",)), encoding="cp437")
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
        supply_missing_libraries(self.drive / "windows" / "system32", scratch)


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
