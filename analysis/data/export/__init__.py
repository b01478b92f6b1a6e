"""Tables into files for other programs."""

from pathlib import Path

from analysis.core.errors import Refusal
from analysis.core.files import replacing
from analysis.core.text import msg
from analysis.data.export.labelled import write_spss, write_stata
from analysis.data.export.spreadsheets import write_csv, write_excel
from analysis.data.table import Table

WRITERS = {".xlsx": write_excel, ".csv": write_csv, ".dta": write_stata, ".sav": write_spss}


def export_table(table: Table, path: Path) -> None:
    """The format follows the suffix, which is a key of WRITERS."""
    if not len(table):
        raise Refusal(msg("There are no rows to export."))
    for column in table.columns:
        column.require_unblocked()
    with replacing(path) as draft:
        WRITERS[path.suffix.lower()](table, draft)
