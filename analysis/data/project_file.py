"""The .clinistat file: a zip of JSON and Parquet. docs/project-format.md describes it."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec
import numpy as np

from analysis.core.errors import Refusal
from analysis.core.files import replacing
from analysis.core.options import Record
from analysis.core.text import msg
from analysis.data.erasing import erased
from analysis.data.identifying import with_proposals
from analysis.data.project import Analysis, MadeFrom, Project
from analysis.data.readers import opening
from analysis.data.steps import Attached, Cut, Derive, Rescale, Step
from analysis.data.stored_table import StoredColumn, read_cells, stored_columns, write_cells
from analysis.data.table import Table

SUFFIX = ".clinistat"
FORMAT = 2
MANIFEST = "project.json"
MOST_MANIFEST_BYTES = 256 * 2**20
# zipfile, msgspec and pyarrow each have several ways of saying that bytes make no sense.
DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    msgspec.MsgspecError,
)
_AS_THEY_ARE = "origin", "settings", "steps", "analyses", "notes", "report", "colours", "made_from"


class _Version(msgspec.Struct):
    format: int


class _Tables(msgspec.Struct):
    tables: list[list[StoredColumn]]


class _Manifest(Record, frozen=True, kw_only=True):
    format: int
    source: Attached
    origin: str
    settings: dict[str, Any]
    steps: tuple[Step, ...]
    analyses: tuple[Analysis, ...]
    notes: str
    report: dict[str, Any] = msgspec.field(default_factory=dict)
    colours: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)
    made_from: MadeFrom | None = None
    tables: list[list[StoredColumn]] = msgspec.field(default_factory=list)


def save(project: Project, path: Path, beside: dict[str, bytes] | None = None) -> None:
    """`beside` are other members for the archive, by name."""
    project = erased(project)
    tables: list[Table] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        tables.append(value.table)
        return len(tables) - 1

    fields = {name: getattr(project, name) for name in _AS_THEY_ARE}
    manifest = msgspec.to_builtins(_Manifest(format=FORMAT, source=Attached(project.source), **fields), enc_hook=plain)
    manifest["tables"] = list(map(stored_columns, tables))
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(manifest, enc_hook=plain), ZIP_DEFLATED)
        for name, member in (beside or {}).items():
            archive.writestr(name, member)
        for index, table in enumerate(tables):
            with archive.open(_member(index), "w", force_zip64=True) as file:
                write_cells(table, file)


def _member(index: int) -> str:
    return f"tables/{index}.parquet"


def load(path: Path) -> Project:
    with opening(path):
        file = path.open("rb")
    try:
        with file, ZipFile(file) as archive:
            return _read(archive, path)
    except MemoryError as error:
        raise Refusal(msg("“{name}” is too large to open, or is damaged.", name=path.name)) from error
    except DAMAGE as error:
        raise Refusal(msg("“{name}” is damaged, or is not a Clinistat project.", name=path.name)) from error


def names_analysis(path: Path, identity: str) -> bool:
    """A quick look, which reads no cells."""
    try:
        with ZipFile(path) as archive:
            return b'"id":' + msgspec.json.encode(identity) in content(
                archive, MANIFEST, ZIP_DEFLATED, MOST_MANIFEST_BYTES
            )
    except DAMAGE:
        return False


def _read(archive: ZipFile, path: Path) -> Project:
    text = content(archive, MANIFEST, ZIP_DEFLATED, MOST_MANIFEST_BYTES)
    require_known_format(text, FORMAT, path)
    tables = {
        index: Attached(
            with_proposals(read_cells(content(archive, _member(index), ZIP_STORED, path.stat().st_size), columns))
        )
        for index, columns in enumerate(msgspec.json.decode(text, type=_Tables).tables)
    }
    manifest = msgspec.json.decode(text, type=_Manifest, dec_hook=lambda _, index: tables[index])
    if len({analysis.id for analysis in manifest.analyses}) < len(manifest.analyses):
        raise ValueError("two analyses have one id")
    if manifest.format == 1:
        manifest = msgspec.structs.replace(manifest, steps=tuple(map(_over_all_rows, manifest.steps)))
    return Project(manifest.source.table, **{name: getattr(manifest, name) for name in _AS_THEY_ARE})


def require_known_format(manifest: bytes, latest: int, path: Path) -> None:
    if msgspec.json.decode(manifest, type=_Version).format > latest:
        message = msg(
            "“{name}” was saved by a newer version of Clinistat. Update Clinistat to open it.", name=path.name
        )
        raise Refusal(message)


def _over_all_rows(step: Step) -> Step:
    """Format 1 took quantiles and means over every row, whatever the filters."""
    if isinstance(step, Derive) and isinstance(step.rule, Cut | Rescale):
        return msgspec.structs.replace(step, rule=msgspec.structs.replace(step.rule, among=""))
    return step


def content(archive: ZipFile, name: str, compression: int, most: int) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (ZIP_STORED, compression):
        raise ValueError("an unknown compression")
    if member.file_size > most:
        raise MemoryError
    with archive.open(member) as file:
        return file.read(member.file_size)
