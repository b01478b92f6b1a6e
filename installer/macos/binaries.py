"""Reads a bundle's Mach-O files, to check on Linux what macOS will ask of them."""

import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from macholib import mach_o
from macholib.MachO import MachO

from installer.tools import BuildError, files_in

CPU_TYPES = {"arm64": 0x0100000C, "x86_64": 0x01000007}
THIN, UNIVERSAL = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
SYSTEM_FOLDERS = ("/usr/lib/", "/System/Library/")
CODE_DIRECTORY = 0xFADE0C02
DIGESTS = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}


@dataclass(frozen=True)
class Binary:
    path: Path
    cpu_type: int
    libraries: list[str]
    search_paths: list[str]
    oldest_system: tuple[int, int]
    signature_offset: int | None


def keep_one_architecture(bundle: Path, architecture: str) -> None:
    """Each part of a universal file is a whole binary, with its own signature."""
    for path in _starting_with(UNIVERSAL, bundle):
        part = next((each for each in _headers(path) if each.header.cputype == CPU_TYPES[architecture]), None)
        if part is None:
            raise BuildError(f"{path} has no part for {architecture}.")
        path.write_bytes(path.read_bytes()[part.offset : part.offset + part.size])


def binaries_in(bundle: Path) -> list[Binary]:
    return [read_binary(path) for path in _starting_with(THIN, bundle)]


def read_binary(path: Path) -> Binary:
    (header,) = _headers(path)
    commands = {load.cmd: command for load, command, _ in header.commands}
    build, signature = commands.get(mach_o.LC_BUILD_VERSION), commands.get(mach_o.LC_CODE_SIGNATURE)
    oldest = build.minos if build else commands[mach_o.LC_VERSION_MIN_MACOSX].version
    return Binary(
        path,
        header.header.cputype,
        libraries=[name for _, _, name in header.walkRelocatables()],
        search_paths=[text.rstrip(b"\0").decode() for load, _, text in header.commands if load.cmd == mach_o.LC_RPATH],
        oldest_system=(oldest >> 16, oldest >> 8 & 0xFF),
        signature_offset=signature.dataoff if signature else None,
    )


def problems(bundle: Path, executable: Path, architecture: str) -> Iterator[str]:
    launcher = read_binary(executable)
    for binary in binaries_in(bundle):
        name = binary.path.relative_to(bundle)
        if binary.cpu_type != CPU_TYPES[architecture]:
            yield f"{name} is not for {architecture}"
        for library in binary.libraries:
            if not library.startswith(SYSTEM_FOLDERS) and not _is_inside(bundle, _places(library, binary, launcher)):
                yield f"{name} needs {library}, which is not in the bundle"
        if binary.signature_offset is None:
            if architecture == "arm64":
                yield f"{name} is not signed, so Apple silicon would not load it"
        elif not _signature_holds(binary.path.read_bytes(), binary.signature_offset):
            yield f"{name} has changed since it was signed"
    for link in (path for path in bundle.rglob("*") if path.is_symlink()):
        if link.readlink().is_absolute() or not _is_inside(bundle, [link]):
            yield f"{link.relative_to(bundle)} points to nothing in the bundle"


def _places(library: str, binary: Binary, launcher: Binary) -> list[Path]:
    """Where the loader looks, in its order."""

    def expanded(name: str, loader: Binary) -> Path:
        name = name.replace("@loader_path", str(loader.path.parent))
        return Path(name.replace("@executable_path", str(launcher.path.parent)))

    if not library.startswith("@rpath/"):
        return [expanded(library, binary)]
    folders = (expanded(folder, loader) for loader in (binary, launcher) for folder in loader.search_paths)
    return [folder / library.removeprefix("@rpath/") for folder in folders]


def _is_inside(bundle: Path, places: list[Path]) -> bool:
    return any(place.exists() and place.resolve().is_relative_to(bundle.resolve()) for place in places)


def _signature_holds(content: bytes, start: int) -> bool:
    """A signature lists blobs. Those that are code directories hold a digest of each page of the file."""
    (count,) = struct.unpack_from(">I", content, start + 8)
    blobs = [start + offset for _, offset in struct.iter_unpack(">2I", content[start + 12 : start + 12 + 8 * count])]
    directories = [blob for blob in blobs if struct.unpack_from(">I", content, blob) == (CODE_DIRECTORY,)]
    return bool(directories) and all(_pages_match(content, directory) for directory in directories)


def _pages_match(content: bytes, directory: int) -> bool:
    first, pages, limit, size, kind, page_bits = struct.unpack_from(">16xI8x2I2BxB", content, directory)
    code, page = memoryview(content)[:limit], 1 << page_bits
    found = (hashlib.new(DIGESTS[kind], code[at : at + page]).digest()[:size] for at in range(0, limit, page))
    return b"".join(found) == content[directory + first : directory + first + pages * size]


def _headers(path: Path) -> list[Any]:
    return MachO(str(path), allow_unknown_load_commands=True).headers


def _starting_with(magic: bytes, folder: Path) -> Iterator[Path]:
    for path in files_in(folder):
        with path.open("rb") as file:
            start = file.read(len(magic))
        if start == magic:
            yield path
