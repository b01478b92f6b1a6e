"""A REDCap project's data dictionary: a CSV file with a row for each field, whose columns are in a fixed order."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.readers import opening
from analysis.data.readers.checkboxes import BOX_NAME
from analysis.data.readers.delimited import encoding_of
from analysis.data.readers.records import find_separator, row_reader
from analysis.data.spelling import tidy

NAME, FORM, TYPE, LABEL, CHOICES, VALIDATION, IDENTIFIER = 0, 1, 3, 4, 5, 7, 10
# As the web site and as the API head the first column.
HEADINGS = ("variable / field name", "field_name")
MOST_BYTES = 50 * 10**6
_FIXED_CHOICES = {"yesno": "0, No | 1, Yes", "truefalse": "0, False | 1, True"}
_FILE_NAME = re.compile(r"(?i).*(?:dictionary|dictionnaire|metadata).*\.csv")
_ADDED_BY_REDCAP = re.compile(r"redcap_\w+|\w+_(?:complete|timestamp)")


@dataclass(frozen=True)
class RedcapField:
    name: str
    form: str
    type: str
    label: str
    # Each code's label, in the form's order.
    choices: dict[str, str]
    validation: str
    identifier: bool


Dictionary = dict[str, RedcapField]


def read_dictionary(path: Path) -> Dictionary:
    with opening(path):
        text = path.read_text(encoding_of(path), "replace") if path.stat().st_size < MOST_BYTES else ""
    header, *rows = list(row_reader(text, find_separator(text.partition("\n")[0]))) or [[]]
    if len(header) <= IDENTIFIER or header[NAME].strip().lower() not in HEADINGS:
        message = msg(
            "“{name}” is not a REDCap data dictionary. In REDCap, download it from the page Data Dictionary.",
            name=path.name,
        )
        raise Refusal(message)
    fields = (_field([cell.strip() for cell in row] + [""] * IDENTIFIER) for row in rows if row and row[NAME].strip())
    return {field.name: field for field in fields}


def _field(row: list[str]) -> RedcapField:
    listed = row[CHOICES] if row[TYPE] in ("radio", "dropdown", "checkbox") else _FIXED_CHOICES.get(row[TYPE], "")
    # A label may hold commas, and a code none.
    pairs = (choice.partition(",") for choice in re.split(r"\||\\n", listed) if choice.strip())
    choices = {code.strip(): _plain(label) or code.strip() for code, _, label in pairs}
    identifier = row[IDENTIFIER].lower() == "y"
    return RedcapField(row[NAME], row[FORM], row[TYPE], _plain(row[LABEL]), choices, row[VALIDATION], identifier)


def _plain(label: str) -> str:
    """The form's rich text without its tags. “< 5 or > 10” is no tag."""
    return tidy(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", label))).removesuffix(":").strip()


def box_suffix(code: str) -> str:
    """In the name of a box's column, the code −99 is _99, and the code A is a."""
    return re.sub(r"[^a-z0-9]", "_", code.lower())


def field_of(name: str, dictionary: Dictionary) -> RedcapField | None:
    box = BOX_NAME.fullmatch(name)
    return dictionary.get(name) or (dictionary.get(box["question"]) if box else None)


def coverage(dictionary: Dictionary, names: Sequence[str]) -> float:
    """The share of an export's own columns that the dictionary describes."""
    own = [name for name in names if name in dictionary or not _ADDED_BY_REDCAP.fullmatch(name)]
    return sum(field_of(name, dictionary) is not None for name in own) / max(len(own), 1)


def dictionary_beside(export: Path, names: Sequence[str]) -> Path | None:
    """The latest dictionary that has every column. Another study's, with the same names, may have other codes."""
    project = export.name.partition("_DATA_")[0] if "_DATA_" in export.name else None
    with suppress(OSError):
        for path in sorted(export.parent.iterdir(), reverse=True):
            other, by_redcap, _ = path.name.partition("_DataDictionary")
            # An export's name adds its report's title to the project's.
            is_foreign = project is not None and by_redcap and not project.startswith(other)
            if _FILE_NAME.fullmatch(path.name) and path != export and not is_foreign:
                with suppress(Refusal):
                    if coverage(read_dictionary(path), names) == 1:
                        return path
    return None
