"""A result as JSON: its tables, sentences and checks, with unrounded numbers and no plot points."""

from typing import Any

import msgspec
import numpy as np

from analysis.core.text import Message, joined, render
from analysis.results.result import Result, Sentences, exclusion_sentences
from analysis.results.table import Absent, Columnar, ResultTable

# In bytes. Nobody reads a longer document by eye, and indenting adds half to its size.
LONGEST_INDENTED = 1_000_000


def result_json(result: Result, language: str) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, Message):
            return render(value, language)
        if isinstance(value, np.generic):
            return value.item()
        return None if isinstance(value, Absent) else value

    def rows(table: ResultTable) -> list[Any]:
        if isinstance(table.rows, Columnar):
            columns = {key: cells for key, cells in table.rows.columns.items() if not key.startswith("_")}
            # Structs encode as objects too, and are built several times faster than dicts.
            row = msgspec.defstruct("Row", list(columns), gc=False)
            return list(
                map(row, *(cells.tolist() if _numeric(cells) else map(plain, cells) for cells in columns.values()))
            )
        return [{key: plain(cell) for key, cell in row.items() if not key.startswith("_")} for row in table.rows]

    notices = [
        {"code": notice.code, "level": notice.level, "message": plain(notice.finding), "why": plain(notice.why)}
        for notice in result.notices
    ]
    if excluded := exclusion_sentences(result.flow):
        notices.insert(
            0, {"code": "excluded_rows", "level": "info", "message": plain(joined(" ", excluded)), "why": None}
        )
    who = result.flow.patients
    return {
        "title": plain(result.title),
        "rows": {"used": result.flow.used, "left_out": result.flow.available - result.flow.used},
        **({"patients": {"used": who.used, "left_out": who.available - who.used}} if who else {}),
        "filters": [{"name": plain(step.reason or step.name), "removed": step.removed} for step in result.flow.filters],
        "facts": list(map(plain, result.facts)),
        "notices": notices,
        "tables": {block.key: rows(block) for block in result.blocks() if isinstance(block, ResultTable)},
        "headings": {
            block.key: {field.key: plain(field.title) for field in block.fields}
            for block in result.blocks()
            if isinstance(block, ResultTable)
        },
        "sentences": [plain(line) for block in result.blocks() if isinstance(block, Sentences) for line in block.lines],
        "methods": list(map(plain, result.methods)),
    }


def encode(document: Any) -> bytes:
    """msgspec writes NaN and infinities as null, which is how the contract spells an undefined number."""
    compact = msgspec.json.encode(document)
    return compact if len(compact) > LONGEST_INDENTED else msgspec.json.format(compact, indent=1)


def _numeric(cells: Any) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype != object
