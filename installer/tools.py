"""Folders, outside programs and errors, for every part of the build."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping
from os import environ
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent
WORK = CHECKOUT / "build"
DIST = CHECKOUT / "dist"


class BuildError(Exception):
    """Its message is all that the person who builds needs to read."""


def say(step: str) -> None:
    print(step, flush=True)


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    """Returns what the program printed."""
    done = subprocess.run(command, cwd=cwd, env=environ | variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def require(packages: Mapping[str, str]) -> None:
    """`packages` gives the Debian package of each program, or of each file named by its absolute path."""
    needed = {"git": "git", **packages}
    absent = {package for name, package in needed.items() if not (shutil.which(name) or Path("/", name).is_file())}
    remedies = [f"Debian packages are missing: sudo apt install {' '.join(sorted(absent))}"] if absent else []
    if not shutil.which("micromamba"):
        remedies.append("micromamba is missing: see https://mamba.readthedocs.io")
    refuse_any("The build cannot start.", remedies)


def refuse_any(heading: str, problems: Iterable[str]) -> None:
    if found := list(problems):
        raise BuildError("\n  ".join((heading, *found)))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def emptied(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def report_size(product: Path, tree: Path, most_mb: int) -> None:
    size, installed = product.stat().st_size / 1e6, sum(path.stat().st_size for path in files_in(tree)) / 1e6
    if size > most_mb:
        raise BuildError(f"{product.name} takes {size:.1f} MB, and may take {most_mb}.")
    say(f"{product.relative_to(CHECKOUT)}: {size:.1f} MB, {installed:.0f} MB installed")
