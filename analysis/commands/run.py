"""`clinistat run`."""

import json
import sys
from pathlib import Path

from analysis.data.readers import read_table
from analysis.options import from_json
from analysis.procedures.registry import load
from analysis.reports.text import result_text
from analysis.results.json_output import encode, result_json


def run(data: Path, analysis: Path, out: Path | None, language: str) -> None:
    asked = json.loads(analysis.read_bytes())
    procedure = load(asked.pop("analysis"))
    options = from_json(procedure.options, asked)
    result = procedure.run(read_table(data, sheet=options.sheet), options)
    if out:
        out.write_bytes(encode(result_json(result, language)))
    else:
        sys.stdout.write(result_text(result, language))
