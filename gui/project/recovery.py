"""Where autosaved work is kept, and the offer to recover it after a crash."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from PySide6.QtCore import QLockFile, QStandardPaths
from PySide6.QtWidgets import QMessageBox, QWidget

from analysis.core.text import msg, tr
from gui.widgets.messages import message_box


def recovery_folder() -> Path:
    """On this computer only: a roaming profile would copy patients' data to a server."""
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "recovery"


class Autosave:
    """One window's private folder. Its lock tells a window that is still open from one that crashed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.project_file = folder / "autosave.clinistat"
        self._path_file, self._name_file = folder / "path.txt", folder / "name.txt"
        self._lock = QLockFile(str(folder / "lock"))
        # A lock goes stale when its process is gone, however old it is.
        self._lock.setStaleLockTime(0)

    @classmethod
    def create(cls) -> "Autosave":
        recovery_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        autosave = cls(Path(mkdtemp(dir=recovery_folder())))
        autosave.claim()
        return autosave

    def claim(self) -> bool:
        if self._lock.tryLock(0):
            return True
        # A power cut leaves a lock that names no process, which Qt would respect for ever.
        process, _, _ = self._lock.getLockInfo()
        return not process and self._lock.removeStaleLockFile() and self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def path(self) -> Path | None:
        """The project's own file, if it had been saved."""
        return Path(written) if (written := _read(self._path_file)) else None

    @path.setter
    def path(self, path: Path | None) -> None:
        self._path_file.write_text(str(path or ""), "utf-8", "surrogateescape")

    @property
    def name(self) -> str:
        """What its window called it, if anything."""
        return self.path.stem if self.path else _read(self._name_file)

    @name.setter
    def name(self, name: str) -> None:
        self._name_file.write_text(name, "utf-8", "surrogateescape")


def _read(file: Path) -> str:
    with suppress(OSError):
        # A power cut can also leave it full of zeros.
        return file.read_text("utf-8", "surrogateescape").strip("\0")
    return ""


def abandoned_autosaves() -> list[Autosave]:
    """Those of windows that are gone, each now claimed."""
    found = []
    with suppress(OSError):
        for autosave in filter(Autosave.claim, map(Autosave, sorted(recovery_folder().glob("*")))):
            if autosave.project_file.exists():
                found.append(autosave)
            else:
                autosave.remove()
    return found


def offer_recovery(parent: QWidget, recover: Callable[[Autosave], object]) -> None:
    for autosave in abandoned_autosaves():
        _offer(parent, autosave, recover)


def _offer(parent: QWidget, autosave: Autosave, recover: Callable[[Autosave], object]) -> None:
    question = msg(
        "Clinistat stopped before “{name}” was saved. Your work as of {time} can be recovered.",
        name=autosave.name or msg("Untitled"),
        time=f"{datetime.fromtimestamp(autosave.project_file.stat().st_mtime):%Y-%m-%d %H:%M}",
    )
    box = message_box(parent, question, QMessageBox.Icon.Question)
    accept = box.addButton(tr("Recover"), QMessageBox.ButtonRole.AcceptRole)
    accept.clicked.connect(lambda: recover(autosave))
    box.addButton(tr("Delete it"), QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: autosave.remove())
    box.addButton(tr("Later"), QMessageBox.ButtonRole.RejectRole).clicked.connect(lambda: autosave.release())
    box.setDefaultButton(accept)
    box.open()
