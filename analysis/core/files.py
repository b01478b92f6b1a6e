"""Writing a file so that a crash or a full disk leaves the old one whole, and no copy of the data behind."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import sleep
from typing import BinaryIO

from analysis.core.errors import Refusal
from analysis.core.text import msg

# An antivirus or OneDrive opens each new file for a moment, and Windows then refuses to touch it.
RETRY_SECONDS = (0.02, 0.05, 0.1, 0.25, 0.5, 1, 1)
_DRAFT = re.compile(r"(\.clinistat-[0-9a-f]{12})(\.[^.]*)?")

# Where a path cannot be reached, as on a lapsed network share, these say no. Those of `Path` raise.
exists, is_folder = os.path.exists, os.path.isdir


def real_path(path: Path) -> Path:
    """`Path.resolve` raises on a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only once it is complete and on the disk."""
    # A link keeps pointing at the file. Beside it, the draft gets the folder's access rights, and renaming is atomic.
    target = real_path(path)
    _remove_stale_drafts(target.parent)
    try:
        with _draft_for(target) as draft:
            if target.exists():
                # Renaming would overwrite a file that its owner has made read-only.
                _patiently(lambda: target.open("r+b").close())
                # USB sticks and some shared folders have no modes, and refuse to set one.
                with suppress(OSError):
                    shutil.copymode(target, draft)
            yield draft
            _patiently(lambda: _flush(draft))
            _patiently(lambda: draft.replace(target))
    except OSError as error:
        raise Refusal(
            msg(
                "“{name}” could not be saved ({cause}). Check that the disk has room, that the folder can be written "
                "to, and that no other program has the file open.",
                name=path.name,
                cause=error.strerror or str(error),
            )
        ) from error


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def _flush(path: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())


def _patiently(act: Callable[[], object]) -> None:
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            act()
            return
        sleep(seconds)
    act()


@contextmanager
def _draft_for(target: Path) -> Iterator[Path]:
    """Its lock file tells it from the draft of a program that was killed, since the system frees a dead one's locks."""
    stem = f".clinistat-{os.urandom(6).hex()}"
    draft, lock = target.parent / f"{stem}{target.suffix}", target.parent / f"{stem}.lock"
    try:
        with lock.open("xb") as held:
            _take(held)
            draft.touch(exist_ok=False)
            yield draft
    finally:
        for each in (draft, lock):
            with suppress(OSError):
                each.unlink()


def _take(lock: BinaryIO) -> bool:
    """False if another holds it. Windows needs no more than the open file, which it refuses to delete."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            # Some shared folders have no locks.
            return not isinstance(error, BlockingIOError)
    return True


def _remove_stale_drafts(folder: Path) -> None:
    with suppress(OSError):
        for draft in list(folder.glob(".clinistat-*")):
            if (named := _DRAFT.fullmatch(draft.name)) and _is_released(folder / f"{named[1]}.lock"):
                with suppress(OSError):
                    draft.unlink()


def _is_released(lock: Path) -> bool:
    try:
        with lock.open("r+b") as file:
            if not _take(file):
                return False
        lock.unlink()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True
