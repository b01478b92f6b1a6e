"""Puts the real setup program through a user's and a lab's life with it, under wine."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, sleep

from analysis.core.options import to_json
from analysis.data import project_file
from analysis.data.examples import EXAMPLES
from analysis.data.project import Analysis, Project
from analysis.procedures import registry
from installer.release import committed_version
from installer.tools import DIST, WORK, BuildError, emptied, require, run, say
from installer.windows import setup, wine

PROGRAMS = {**wine.PROGRAMS, **setup.PROGRAMS, "xdotool": "xdotool", "import": "imagemagick"}
ENTRY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Clinistat"
MACHINE_ENVIRONMENT = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
# Longer than NSIS's strings, which have cut many a PATH short.
USERS_PATH = ";".join(rf"%USERPROFILE%\tools\{number}" for number in range(60))
IN_USE = 32
TIME_TO_DRAW_S = 15


def check_windows() -> None:
    require(PROGRAMS)
    version = committed_version()
    if not setup.setup_path(version).exists():
        raise BuildError("There is no setup program yet: run installer/build windows.")
    scratch = WORK / "wine"
    if scratch.exists():
        run("chmod", "-R", "u+w", scratch)
    with wine.fresh_windows(emptied(scratch)) as windows:
        trial = Trial(windows, version, scratch)
        trial.install_an_older_version()
        trial.upgrade()
        with read_only(trial.folder):
            trial.self_test()
            trial.start_from_the_menu()
        trial.uninstall()
        trial.deploy_to_a_lab()
    say("The setup program passed under wine.")


def confirm(claim: str, holds: object, details: object = "") -> None:
    if not holds:
        raise BuildError(f"✗ {claim}\n{details}")
    say(f"✓ {claim}")


def eventually(condition: Callable[[], object]) -> bool:
    deadline = monotonic() + wine.PATIENCE_S
    while not condition():
        if monotonic() > deadline:
            return False
        sleep(0.5)
    return True


@contextmanager
def read_only(folder: Path) -> Iterator[None]:
    run("chmod", "-R", "a-w", folder)
    try:
        yield
    finally:
        run("chmod", "-R", "u+w", folder)


class Trial:
    def __init__(self, windows: wine.Wine, version: str, scratch: Path) -> None:
        self.windows, self.version, self.scratch = windows, version, scratch
        self.setup = setup.setup_path(version)
        self.folder = windows.home / "AppData/Local/Programs/Clinistat"
        self.shortcut = windows.home / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Clinistat.lnk"
        self.settings = windows.home / "AppData/Roaming/Clinistat/Clinistat.ini"
        # The worst place for a user to save it.
        self.project = self.folder / "runtime" / "Étude pilote.clinistat"

    def install_an_older_version(self) -> None:
        tree = emptied(self.scratch / "older")
        stale = emptied(tree / "runtime" / "withdrawn") / "stale.py"
        stale.write_text("")
        setup.pack(tree, "0.0.1", self.scratch / "older.exe", self.scratch)
        self.windows.run("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", USERS_PATH, "/f")
        self.windows.run(self.scratch / "older.exe", "/S")
        confirm("An older version is installed", (self.folder / stale.relative_to(tree)).exists())
        logistic = registry.load("logistic")
        analysis = Analysis(id="1", procedure="logistic", options=to_json(logistic.example_options))
        project_file.save(Project(EXAMPLES[logistic.example].read(), analyses=(analysis,)), self.project)

    def upgrade(self) -> None:
        windows = self.windows
        confirm(f"The setup runs silently for {wine.USER}", windows.run(self.setup, "/S")[0] == 0)
        confirm("The older version's files are gone", not (self.folder / "runtime" / "withdrawn").exists())
        confirm("Windows lists the new version", windows.registry(rf"HKCU\{ENTRY}", "DisplayVersion") == self.version)
        confirm("Nothing is listed for all users", windows.registry(rf"HKLM\{ENTRY}", "DisplayVersion") is None)
        folder = windows.name_of(self.folder)
        for suffix in (".clinistat", ".handin"):
            kind = windows.registry(rf"HKCU\Software\Classes\{suffix}", "")
            command = windows.registry(rf"HKCU\Software\Classes\{kind}\shell\open\command", "")
            confirm(f"{suffix} files are associated with it", command == rf'"{folder}\Clinistat.exe" "%1"', command)
        path = windows.registry(r"HKCU\Environment", "Path")
        confirm("The command line is added to a long PATH", path == rf"{USERS_PATH};{folder}\bin", path)
        sources = set(self.folder.glob("runtime/Lib/**/*.py"))
        bare = [path for path in sources if not any(path.parent.glob(f"__pycache__/{path.stem}.*.pyc"))]
        confirm("Every module has its bytecode", sources and not bare, bare)
        confirm("Qt's licence is there", (self.folder / "Licences/PySide6_Essentials/LGPL-3.txt").exists())

    def self_test(self) -> None:
        windows = self.windows
        windows.run("cmd", "/c", "mkdir", self.folder / "trespass")
        confirm("The folder is read-only", not (self.folder / "trespass").exists())
        other = emptied(windows.drive / "OtherPython")
        for module in ("os", "numpy", "sitecustomize", "clinistat", "main"):
            (other / f"{module}.py").write_text("raise SystemExit('Another Python was imported.')")
        hostile = dict.fromkeys(("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE"), windows.name_of(other))
        code, printed = windows.run(self.folder / "bin/clinistat.exe", "self-test", PYTHONINSPECT="1", **hostile)
        confirm("The self-test passes, despite another Python's variables", code == 0, printed)
        say(f"  {printed.splitlines()[-1]}")
        traces = [*windows.home.glob("AppData/*/Clinistat"), *windows.home.rglob("clinistat-self-test-*")]
        confirm("It leaves no settings, autosaves or temporary files", not traces, traces)
        code, printed = windows.run(self.folder / "bin/clinistat.exe", "run", self.project, "--lang", "fr")
        confirm("The command line runs a project, in French", code == 0 and "Régression logistique" in printed, printed)

    def start_from_the_menu(self) -> None:
        with self._window_of(self.shortcut, "^Clinistat$", "The Start menu's entry opens the window"):
            sleep(TIME_TO_DRAW_S)

    def uninstall(self) -> None:
        windows, kept = self.windows, (self.project, self.settings)
        before = [path.read_bytes() for path in kept]
        self._uninstall(self.folder, "HKCU")
        left = sorted(self.folder.rglob("*"))
        confirm("Uninstalling leaves only the user's project", left == [self.project.parent, self.project], left[:20])
        confirm("The project and the settings are untouched", [path.read_bytes() for path in kept] == before)
        associated = any(windows.registry(rf"HKCU\Software\Classes\{each}", "") for each in (".clinistat", ".handin"))
        confirm("The shortcut and the associations are gone", not self.shortcut.exists() and not associated)
        confirm("The user's long PATH is as it was", windows.registry(r"HKCU\Environment", "Path") == USERS_PATH)

    def deploy_to_a_lab(self) -> None:
        windows, folder = self.windows, self.windows.drive / "Program Files/Clinistat"
        path = windows.registry(MACHINE_ENVIRONMENT, "Path")
        code, _ = windows.run(self.setup, "/S", "/AllUsers")
        shortcut = windows.drive / "ProgramData/Microsoft/Windows/Start Menu/Programs/Clinistat.lnk"
        confirm("/AllUsers installs in Program Files", code == 0 and folder.exists() and shortcut.exists())
        _, printed = windows.run("cmd", "/c", "clinistat", "--version")
        confirm("That copy runs from the PATH", printed.strip() == f"Clinistat {self.version}", printed)
        self._open_the_project()
        self._uninstall(folder, "HKLM")
        confirm("Uninstalling it leaves nothing", not folder.exists() and not shortcut.exists())
        confirm("The machine's PATH is as it was", windows.registry(MACHINE_ENVIRONMENT, "Path") == path)

    def _open_the_project(self) -> None:
        """wine honours only the associations that are made for all users."""
        with self._window_of(self.project, "pilote.clinistat", "A project opens by its file association"):
            sleep(TIME_TO_DRAW_S)
            screenshot = DIST / "windows-screenshot.png"
            run("import", "-window", "root", screenshot, DISPLAY=self.windows.display)
            say(f"  Look at {screenshot.relative_to(DIST.parent)}")
            code = self.windows.start(self.setup, "/S", "/AllUsers").wait()
            confirm("The setup refuses to replace a running copy", code == IN_USE, code)

    def _uninstall(self, folder: Path, hive: str) -> None:
        # It carries on from a temporary copy of itself, and removes its entry last.
        self.windows.run(folder / "Uninstall.exe", "/S")
        unlisted = eventually(lambda: self.windows.registry(rf"{hive}\{ENTRY}", "DisplayName") is None)
        confirm("Windows no longer lists Clinistat", unlisted)

    @contextmanager
    def _window_of(self, opened: Path, title: str, claim: str) -> Iterator[None]:
        """Double-clicks a file, and quits with the keyboard afterwards."""

        def xdotool(*actions: str) -> str:
            search = ("xdotool", "search", "--onlyvisible", "--name", title, *actions)
            return subprocess.run(search, env=self.windows.environment, capture_output=True, text=True).stdout.strip()

        starter = self.windows.start("start", "/wait", opened)
        confirm(claim, eventually(xdotool))
        process = Path("/proc", xdotool("getwindowpid"), "exe")
        yield
        confirm("It stays open", process.exists())
        xdotool("windowfocus", "--sync", "sleep", "1", "key", "--window", "0", "ctrl+q")
        confirm("It quits", eventually(lambda: not process.exists()))
        code = starter.wait()
        # Through a shortcut, wine's `start` neither waits nor learns the exit code.
        if opened != self.shortcut:
            confirm("Its exit code is 0", code == 0, code)
