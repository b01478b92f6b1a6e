"""An analysis file: which analysis to run, with which options, and how to read the data."""

import json
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import msg
from analysis.data.readers import opening
from analysis.data.readers.settings import Settings
from analysis.procedures.registry import REGISTRY


@dataclass(frozen=True)
class Request:
    procedure: str
    options: dict[str, Any]
    settings: Settings


def read_request(path: Path) -> Request:
    options = _read_json(path)
    if not isinstance(options, dict) or not isinstance(options.get("analysis"), str):
        raise Refusal(
            msg("“{name}” must have the key “analysis”, with one of {names}.", name=path.name, names=list(REGISTRY))
        )
    options = {key: value for key, value in options.items() if value is not None}
    procedure, settings = options.pop("analysis"), options.pop("import", {})
    if isinstance(settings, dict) and "sheet" in options:
        settings["sheet"] = options["sheet"]
    return Request(procedure, options, from_json(Settings, settings))


def _read_json(path: Path) -> Any:
    with opening(path):
        content = path.read_bytes()
    try:
        # Given bytes, json also takes the byte-order marks and UTF-16 that Notepad and PowerShell write.
        document = json.loads(content, object_pairs_hook=_without_repeats)
        # Columns’ names are read with composed accents, which macOS does not always write.
        return json.loads(
            unicodedata.normalize("NFC", json.dumps(document, ensure_ascii=False, allow_nan=False)).encode()
        )
    except json.JSONDecodeError as error:
        place = {"line": error.lineno, "column": error.colno}
        message = msg("“{name}” is not valid JSON: see line {line}, column {column}.", name=path.name, **place)
        raise Refusal(message) from error
    except (ValueError, RecursionError) as error:
        raise Refusal(msg("“{name}” is not a JSON file in UTF-8, with finite numbers.", name=path.name)) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise Refusal(msg("The analysis file has the key “{key}” twice.", key=key))
        found[key] = value
    return found
