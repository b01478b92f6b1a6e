"""Files into tables. Each format's libraries are imported only when such a file is opened."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from analysis.core.errors import Refusal
from analysis.core.files import is_folder
from analysis.core.options import changed, to_json
from analysis.core.text import msg
from analysis.data.readers.limits import check_bytes
from analysis.data.readers.settings import Imported, Settings

if TYPE_CHECKING:
    from analysis.data.table import Table

# Each module of this package that reads a format, and that format's suffixes.
SUFFIXES = {
    "delimited": (".csv", ".tsv", ".txt", ".tab", ".dat"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "labelled": (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"),
    "r_data": (".rds", ".rdata", ".rda"),
    "parquet": (".parquet",),
}
REDCAP_NAME = re.compile(r"record_id|redcap_\w+|[a-z]\w*_complete|[a-z]\w*___\w+|Event Name|Repeat Instance")
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_table(path: Path, *, sheet: str | None = None) -> "Table":
    return read_file(path, Settings(sheet=sheet)).table


def read_file(path: Path, settings: Settings) -> Imported:
    with opening(path):
        check_bytes(path.stat().st_size)
        read = partial(load_reader(path).read, path)
        imported = read(settings)
        if settings.dictionary or any(map(REDCAP_NAME.fullmatch, imported.table.names)):
            from analysis.data.readers.redcap import completed

            imported = completed(imported, path, settings, read)
    if settings.dictionary:
        settings = changed(settings, dictionary=_from_folder(settings.dictionary, path.parent))
    return _finished(replace(imported, origin=path.name), settings)


def _from_folder(name: str, folder: Path) -> str:
    """A project is moved and shared, so it keeps no path that leads through someone's own folders."""
    way = Path(os.path.normpath(folder.absolute() / name))
    near = folder.absolute().parent
    return Path(os.path.relpath(way, folder)).as_posix() if way.is_relative_to(near) else way.name


def load_reader(path: Path) -> ModuleType:
    with opening(path):
        return import_module(f"{__name__}.{_format(path)}")


def read_pasted(text: str, settings: Settings) -> Imported:
    from analysis.data.readers.delimited import read_text

    return _finished(read_text(text, settings), settings)


def pasted_rows(text: str) -> list[list[str]]:
    """The cells of a block copied from a spreadsheet."""
    from analysis.data.readers.pasted import copied_rows

    return copied_rows(text)


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turn the system's reasons for not reading a file into plain messages."""
    try:
        yield
    except FileNotFoundError as error:
        raise Refusal(msg("The file “{name}” was not found.", name=str(path))) from error
    except OSError as error:
        if is_folder(path):
            raise Refusal(msg("“{name}” is a folder, not a file.", name=str(path))) from error
        message = msg(
            "“{name}” could not be opened ({cause}). If another program has it open, close it there and try again.",
            name=path.name,
            cause=error.strerror or str(error),
        )
        raise Refusal(message) from error
    except MemoryError as error:
        raise Refusal(msg("This computer has too little free memory to open “{name}”.", name=path.name)) from error


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Around a library's parser, which may fail in any way on a damaged file."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except UnicodeDecodeError as error:
        message = msg(
            "“{name}” is damaged, or holds accents in an encoding that it does not name. Save it in UTF-8, or as CSV.",
            name=path.name,
        )
        raise Refusal(message) from error
    except Exception as error:
        message = msg(
            "“{name}” cannot be read: it is damaged, cut short, or not a {suffix} file. Save or copy it again.",
            name=path.name,
            suffix=path.suffix,
        )
        raise Refusal(message) from error


def protected(path: Path) -> Refusal:
    return Refusal(msg("“{name}” is protected by a password. Save a copy without one, and open that.", name=path.name))


def from_numbers(path: Path) -> Refusal:
    return Refusal(
        msg(
            "“{name}” is a Numbers document. In Numbers, choose File ▸ Export To ▸ Excel, and open that.",
            name=path.name,
        )
    )


def _format(path: Path) -> str:
    # Numbers may save a document as a folder.
    if path.suffix.lower() == ".numbers" and path.is_dir():
        raise from_numbers(path)
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise Refusal(msg("“{name}” is empty.", name=path.name))
    # Hospital systems export text under the name .xls, and people rename workbooks to .csv.
    if start.startswith((ZIP, COMPOUND_FILE)):
        return "workbook"
    suffix = path.suffix.lower()
    return next((name for name, known in SUFFIXES.items() if suffix in known and suffix != ".xls"), "delimited")


def _finished(imported: Imported, settings: Settings) -> Imported:
    from analysis.data.doubts import asked_of, with_answer
    from analysis.data.identifying import with_proposals

    if not len(imported.table):
        raise Refusal(msg("No rows of data were found."))
    columns = (with_answer(column, settings.column(column.name).answer) for column in imported.table.columns)
    kept = (replace(column, natural=True, doubt=column.doubt if asked_of(column) else None) for column in columns)
    imported = replace(imported, table=with_proposals(imported.table.with_columns(kept)), settings=to_json(settings))
    if settings.gather_boxes and any("___" in name or "(choice=" in name for name in imported.table.names):
        from analysis.data.readers.checkboxes import with_boxes_gathered

        return with_boxes_gathered(imported)
    return imported
