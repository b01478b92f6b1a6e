"""Removes the parts of the libraries that Clinistat never uses. `clinistat self-test` shows that it did not."""

import re
from collections.abc import Iterator
from pathlib import Path

from installer.tools import files_in, remove

UNUSED_FOLDERS = {"tests", "include", "includes", "__pycache__"}
UNUSED_SUFFIXES = {".a", ".c", ".cc", ".cpp", ".h", ".lib", ".pxd", ".pxi", ".pyi", ".pyx", ".typed"}
UNUSED_PATTERNS = (
    "bin",
    ".lock",
    # The first would name the machine that built the installer; the second lists files that are gone.
    "*.dist-info/direct_url.json",
    "*.dist-info/RECORD",
    "*.dist-info/uv_cache.json",
    "pyqtgraph/examples",
    "pyqtgraph/opengl",
    # Python comes with a newer copy of these.
    "shiboken6/*140*.dll",
    # Arrow's servers and cloud storage, and the unversioned copies of its libraries that only a linker reads.
    "pyarrow/*flight*",
    *(f"pyarrow/{kind}{cloud}*" for kind in ("_", "arrow_", "libarrow_") for cloud in ("s3", "gcs", "azure")),
    "pyarrow/*[a-z].dylib",
    "pyarrow/*.0.0.dylib",
    "pyarrow/src",
)
# pyqtgraph imports the first three, and Qt's own libraries for macOS need the last.
QT_MODULES_NEEDED_INDIRECTLY = {"OpenGL", "OpenGLWidgets", "Test", "DBus"}
QT_PLUGINS = r"windows|cocoa|offscreen|svg|svgicon|tiff|jpeg"


def prune_libraries(libraries: Path) -> None:
    for path in list(_unused(libraries)):
        remove(path)
    qt = libraries / "PySide6"
    needed = _needed_of_qt(_qt_modules_in(libraries / "clinistat") | QT_MODULES_NEEDED_INDIRECTLY)
    for path in files_in(qt):
        if not needed.fullmatch(path.relative_to(qt).as_posix()):
            remove(path)
    for folder in sorted(libraries.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _unused(libraries: Path) -> Iterator[Path]:
    for pattern in UNUSED_PATTERNS:
        yield from libraries.glob(pattern)
    for path in libraries.rglob("*"):
        is_ours = path.is_relative_to(libraries / "clinistat")
        if not is_ours and (path.name in UNUSED_FOLDERS if path.is_dir() else path.suffix in UNUSED_SUFFIXES):
            yield path


def _qt_modules_in(sources: Path) -> set[str]:
    texts = (path.read_text("utf-8") for path in sources.rglob("*.py"))
    return {name for text in texts for name in re.findall(r"\bPySide6\.Qt(\w+)", text)}


def _needed_of_qt(modules: set[str]) -> re.Pattern[str]:
    module = f"Qt6?({'|'.join(modules)})"
    patterns = (
        r"(support/)?\w+\.py",
        rf"{module}\.(pyd|dll|abi3\.so)",
        rf"Qt/lib/{module}\.framework/.*",
        r"(lib)?pyside6\.abi3.*",
        rf"(Qt/)?plugins/\w+/(lib)?q({QT_PLUGINS})\.(dll|dylib)",
        r"(Qt/)?translations/qtbase_(en|fr)\.qm",
    )
    return re.compile("|".join(patterns))
