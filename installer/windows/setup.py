"""Lays out the installed folder, and packs it into one setup program."""

import shutil
from pathlib import Path

from installer.icons import windows_icon
from installer.payload import Target, assemble
from installer.release import Release, make_release
from installer.tools import DIST, WORK, emptied, files_in, refuse_any, remove, report_size, require, run, say
from installer.windows import imports
from installer.windows.launchers import HERE, MINGW, PYTHON_DLL, build_launchers

MOST_MB = 100
PROGRAMS = {"makensis": "nsis", "clang-14": "clang-14", f"{MINGW}-ld": "binutils-mingw-w64-x86-64"}
LINKED = ("ffi-*.dll", "libbz2.dll", "libexpat.dll", "liblzma.dll", "zlib.dll")
TARGET = Target(
    "win-64",
    "x86_64-pc-windows-msvc",
    python_files=(
        *("Lib", "DLLs/*.pyd", "python*.dll", "pythonw.exe", "vcruntime140*.dll", "msvcp140*.dll"),
        *(f"Library/bin/{name}" for name in LINKED),
    ),
    standard_library="Lib",
    extensions="DLLs",
)


def setup_path(version: str) -> Path:
    return DIST / f"Clinistat-{version}-windows-setup.exe"


def build_windows() -> None:
    require(PROGRAMS)
    scratch = emptied(WORK / "windows")
    release = make_release(scratch)
    tree = lay_out(release, scratch)
    say("Compressing the setup program")
    DIST.mkdir(exist_ok=True)
    pack(tree, release.version, setup_path(release.version), scratch)
    report_size(setup_path(release.version), tree, MOST_MB)


def lay_out(release: Release, scratch: Path) -> Path:
    tree = scratch / "Clinistat"
    home = tree / "runtime"
    assemble(release, TARGET, home, tree / "Licences", scratch)
    # conda finds these through the PATH, which is not ours to rely on.
    for library in files_in(home / "Library"):
        library.rename(home / library.name)
    remove(home / "Library")
    # With this file, Python takes no path from the registry or the environment.
    (home / PYTHON_DLL).with_suffix("._pth").write_text("Lib\nDLLs\nLib\\site-packages\n")
    shutil.copy(HERE / "search_path.py", home)
    build_launchers(tree, release.version, emptied(scratch / "launchers"))
    refuse_any("The installed folder would not work on Windows.", imports.problems(tree))
    return tree


def pack(tree: Path, version: str, output: Path, scratch: Path) -> None:
    icon, script = scratch / "setup.ico", scratch / "removals.nsh"
    icon.write_bytes(windows_icon())
    script.write_text(removals(tree), "utf-8")
    size_kb = sum(path.stat().st_size for path in files_in(tree)) // 1024
    values = {"VERSION": version, "TREE": tree, "SIZE_KB": size_kb, "ICON": icon, "OUTPUT": output, "REMOVALS": script}
    definitions = (f"-D{name}={value}" for name, value in values.items())
    run("makensis", "-WX", "-V2", "-INPUTCHARSET", "UTF8", *definitions, HERE / "setup.nsi", LC_ALL="C.UTF-8")


def removals(tree: Path) -> str:
    """The uninstaller's lines: each folder comes after its contents."""
    lines = []
    for path in sorted(tree.rglob("*"), reverse=True):
        name = "\\".join(path.relative_to(tree).parts).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)
