"""What both installers carry: Python, the libraries, Clinistat, their bytecode and their licences."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from installer import runtime
from installer.licences import write_licences
from installer.pruning import prune_libraries
from installer.release import Release
from installer.tools import HERE, run, say


@dataclass(frozen=True)
class Target:
    # The system's name for conda-forge, then for uv.
    conda: str
    triple: str
    # What is taken from Python's packages, and where its modules are.
    python_files: tuple[str, ...]
    standard_library: str
    extensions: str


def assemble(release: Release, target: Target, home: Path, licences: Path, scratch: Path) -> None:
    say(f"Gathering Python and the libraries for {target.conda}")
    packages = runtime.copy_python(target.conda, scratch / "python", home, target.python_files)
    standard_library = home / target.standard_library
    runtime.prune_python(standard_library, home / target.extensions)
    libraries = standard_library / "site-packages"
    _install(target, libraries, "--require-hashes", "--requirement", release.requirements)
    write_licences(licences, packages, libraries)
    _install(target, libraries, release.wheel)
    shutil.copy(HERE / "bundled_main.py", libraries / "clinistat" / "__main__.py")
    prune_libraries(libraries)
    say("Compiling bytecode")
    runtime.compile_bytecode(standard_library, scratch / "compiler")


def _install(target: Target, libraries: Path, *what: str | Path) -> None:
    system = ("--python-platform", target.triple, "--python-version", runtime.PYTHON)
    options = ("--no-config", "--no-deps", "--only-binary", ":all:", "--link-mode", "copy", "--target", libraries)
    run("uv", "pip", "install", *system, *options, *what, MACOSX_DEPLOYMENT_TARGET=runtime.MACOS)
