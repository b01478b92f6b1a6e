"""The wheel and the locked requirements of the last commit. Uncommitted changes never reach an installer."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from installer.tools import CHECKOUT, emptied, run, say


@dataclass(frozen=True)
class Release:
    version: str
    wheel: Path
    requirements: Path


def committed_version() -> str:
    return tomllib.loads(run("git", "show", "HEAD:pyproject.toml", cwd=CHECKOUT))["project"]["version"]


def make_release(folder: Path) -> Release:
    version, commit = committed_version(), run("git", "rev-parse", "--short", "HEAD", cwd=CHECKOUT).strip()
    say(f"Clinistat {version}, from commit {commit}")
    source, archive, requirements = emptied(folder / "source"), folder / "source.tar", folder / "requirements.txt"
    run("git", "archive", "--output", archive, commit, cwd=CHECKOUT)
    run("tar", "--extract", "--file", archive, cwd=source)
    run("uv", "build", "--wheel", "--out-dir", folder, cwd=source)
    run("uv", "export", "--locked", "--no-dev", "--no-emit-project", "--output-file", requirements, cwd=source)
    return Release(version, next(folder.glob("*.whl")), requirements)
