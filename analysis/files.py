"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import Refusal
from analysis.text import msg


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only once it is complete and on the disk."""
    try:
        # A link keeps pointing at the file, and the draft is on the same disk, where renaming is atomic.
        target = Path(os.path.realpath(path))
        if target.exists():
            # Renaming would overwrite a file that its owner has made read-only.
            target.open("r+b").close()
        with TemporaryDirectory(prefix=".clinistat-", dir=target.parent, ignore_cleanup_errors=True) as folder:
            draft = Path(folder) / target.name
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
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
