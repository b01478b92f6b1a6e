"""Files into tables."""

from pathlib import Path

import numpy as np

from analysis.data.table import Table, make_column


def read_table(path: Path, *, sheet: str | None = None) -> Table:
    import pyarrow as pa
    from pyarrow import csv

    source = csv.read_csv(path, convert_options=csv.ConvertOptions(strings_can_be_null=True))
    return Table(
        tuple(
            make_column(name, [cell or "" for cell in cells.to_pylist()])
            if pa.types.is_string(cells.type)
            else make_column(name, np.array(cells.to_pylist(), np.float64))
            for name, cells in zip(source.column_names, source.columns, strict=True)
        )
    )
