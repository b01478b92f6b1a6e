"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from analysis.core.errors import Refusal
from analysis.core.text import msg


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only once it is complete and on the disk."""
    # A link keeps pointing at the file. Beside it, the draft gets the folder's access rights, and renaming is atomic.
    target = Path(os.path.realpath(path))
    draft = target.parent / f".clinistat-{uuid4().hex[:12]}{target.suffix}"
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            # Renaming would overwrite a file that its owner has made read-only.
            target.open("r+b").close()
            # USB sticks and some shared folders have no modes, and refuse to set one.
            with suppress(OSError):
                shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise Refusal(
            msg(
                "“{name}” could not be saved ({cause}). Check that the disk has room, that the folder can be written "
                "to, and that no other program has the file open.",
                name=path.name,
                cause=error.strerror or str(error),
            )
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
