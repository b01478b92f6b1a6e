"""Python itself, from conda-forge's builds."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from installer.tools import remove, run

PYTHON = "3.12"
# Apart from micromamba's usual cache, which any other installation locks while it runs.
DOWNLOADS = Path.home() / ".cache" / "clinistat-installer"
# The oldest system that wheels and packages are chosen for. The build fails if a binary needs a newer one.
MACOS = "12.0"
# Clinistat uses no network, database, terminal library or Tk, so their packages stay behind (readline is GPL).
SHIPPED = {"python", "bzip2", "libexpat", "libffi", "liblzma", "libzlib", "vc14_runtime"}
UNUSED_EXTENSIONS = ("_ssl", "_hashlib", "_sqlite3", "_tkinter", "_curses", "readline", "_test", "_ctypes_test", "xx")
UNUSED_MODULES = ("test", "idlelib", "tkinter", "turtle*", "ensurepip", "venv", "lib2to3", "pydoc_data", "config-*")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    # As published. Installing rewrites the paths inside binaries, which breaks their macOS signatures.
    folder: Path


def fetch(platform: str, prefix: Path, *wanted: str) -> dict[str, Package]:
    """Installs into `prefix`, downloading only what is not in the cache."""
    remove(prefix)
    channel = ("--override-channels", "--channel", "conda-forge")
    create = ("micromamba", "create", "--yes", "--no-pyc", "--platform", platform, "--prefix", prefix)
    run(*create, *channel, *wanted, CONDA_OVERRIDE_OSX=MACOS, CONDA_PKGS_DIRS=str(DOWNLOADS))
    records = (json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json")))
    return {
        each["name"]: Package(each["name"], each["version"], each["license"], Path(each["extracted_package_dir"]))
        for each in records
    }


def copy_python(platform: str, scratch: Path, destination: Path, wanted: tuple[str, ...]) -> list[Package]:
    """Copies what matches the patterns of `wanted`, and returns the packages that it came from."""
    packages = [each for each in fetch(platform, scratch, f"python={PYTHON}").values() if each.name in SHIPPED]
    for package in packages:
        for path in (path for pattern in wanted for path in package.folder.glob(pattern)):
            copy = destination / path.relative_to(package.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
            else:
                shutil.copy(path, copy, follow_symlinks=False)
    return packages


def prune_python(standard_library: Path, extensions: Path) -> None:
    for name in UNUSED_EXTENSIONS:
        for path in extensions.glob(f"{name}*"):
            remove(path)
    for pattern in UNUSED_MODULES:
        for path in standard_library.glob(pattern):
            remove(path)


def compile_bytecode(standard_library: Path, scratch: Path) -> None:
    """Bytecode is the same on every system. It is unchecked, since installers do not keep the sources' dates."""
    fetch("linux-64", scratch, f"python={PYTHON}")
    options = ("-q", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", standard_library)
    run(scratch / "bin" / "python", "-I", "-m", "compileall", *options, standard_library)
