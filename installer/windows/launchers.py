"""Compiles Clinistat.exe and bin/clinistat.exe."""

import shutil
from pathlib import Path
from string import Template

from installer.icons import windows_icon
from installer.runtime import PYTHON
from installer.tools import run

HERE = Path(__file__).parent
MINGW = "x86_64-w64-mingw32"
PYTHON_DLL = f"python{PYTHON.replace('.', '')}.dll"
IMPORTS = {
    "kernel32": (
        "AddDllDirectory ExitProcess GetCommandLineW GetModuleFileNameW GetProcAddress LoadLibraryExW lstrcatW lstrcpyW"
    ),
    "shell32": "CommandLineToArgvW",
    "user32": "MessageBoxW",
}
# Every thread's default too, and OpenBLAS needs more than the usual megabyte.
STACK_BYTES = 8 * 2**20


def build_launchers(tree: Path, version: str, scratch: Path) -> None:
    (scratch / "clinistat.ico").write_bytes(windows_icon())
    shutil.copy(HERE / "launcher.manifest", scratch)
    resources = Template((HERE / "launcher.rc").read_text())
    (scratch / "launcher.rc").write_text(resources.substitute(version=version, numbers=version.replace(".", ",")))
    run(f"{MINGW}-windres", "--preprocessor=cat", "launcher.rc", "resources.o", cwd=scratch)
    for library, names in IMPORTS.items():
        (scratch / f"{library}.def").write_text("\n".join((f"LIBRARY {library}.dll", "EXPORTS", *names.split(), "")))
        run(f"{MINGW}-dlltool", "--input-def", f"{library}.def", "--output-lib", f"{library}.a", cwd=scratch)
    _link(tree / "Clinistat.exe", scratch, console=False)
    # In a folder of its own, so that putting it on the PATH exposes no DLL to other programs.
    _link(tree / "bin" / "clinistat.exe", scratch, console=True)


def _link(program: Path, scratch: Path, *, console: bool) -> None:
    program.parent.mkdir(exist_ok=True)
    macros = (f"-DCONSOLE={console:d}", f'-DPYTHON_DLL=L"{PYTHON_DLL}"')
    options = (f"--target={MINGW}", "-ffreestanding", "-O1", "-Wall", "-Werror")
    run("clang-14", *options, *macros, "-c", HERE / "launcher.c", cwd=scratch)
    subsystem = f"--subsystem={'console' if console else 'windows'}:6.2"
    inputs = ("launcher.o", "resources.o", *(f"{library}.a" for library in IMPORTS))
    run(f"{MINGW}-ld", "--entry=start", subsystem, f"--stack={STACK_BYTES}", "-s", "-o", program, *inputs, cwd=scratch)
